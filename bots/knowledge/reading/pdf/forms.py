"""What was filled in or typed over a PDF's page, which is no part of the page's own text."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

from bots.knowledge.reading.ticks import box

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD, _PUSH_BUTTON = 1 << 13, 1 << 16
# In points. Anything taller is a figure or a whole page.
_TALLEST_FIELD = 60


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A field's value or tick, or a typed note."""

    text: str
    name: str
    """What the form calls it, for where the page has no label."""
    bounds: tuple[float, float, float, float]


def entries(document: Any, page: Any) -> Iterator[Entry]:
    form = document.formenv.raw if document.formenv else None
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note, place = raw.FPDFPage_GetAnnot(page.raw, index), raw.FS_RECTF()
        try:
            if raw.FPDFAnnot_GetFlags(note) & _UNSEEN or not raw.FPDFAnnot_GetRect(note, place):
                continue
            kind, text, name = raw.FPDFAnnot_GetSubtype(note), "", ""
            if kind == raw.FPDF_ANNOT_FREETEXT:
                text = _key(note, b"Contents")
            elif kind == raw.FPDF_ANNOT_WIDGET:
                text = _value(form, note)
                name = _key(note, b"TU") or _key(note, b"T")
                name = name or _text(raw.FPDFAnnot_GetFormFieldName, form, note)
            if text := " ".join(text.split()):
                yield Entry(text=text, name=name, bounds=(place.left, place.bottom, place.right, place.top))
        finally:
            raw.FPDFPage_CloseAnnot(note)


def flattened(page: Any) -> set[int]:
    """The addresses of text that was stamped on the page in small boxes, as a flattened form's values are."""
    found = set()
    for stamp in page.get_objects([raw.FPDF_PAGEOBJ_FORM], max_depth=1):
        _, bottom, _, top = stamp.get_bounds()
        if top - bottom < _TALLEST_FIELD:
            texts = page.get_objects([raw.FPDF_PAGEOBJ_TEXT], form=stamp, level=1)
            found |= {ctypes.addressof(text.raw.contents) for text in texts}
    return found


def _value(form: Any, note: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, note)
    if kind < 0:
        # A page that was copied out of its form keeps its fields, but is in no list of them.
        flags = ctypes.c_float()
        raw.FPDFAnnot_GetNumberValue(note, b"Ff", flags)
        if int(flags.value) & (_PASSWORD | _PUSH_BUTTON):
            return ""
        state, value = _key(note, b"AS"), _key(note, b"V")
        return box((state or value) not in ("", "Off")) if state or _key(note, b"FT") == "Btn" else value
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        state = _key(note, b"AS")
        if not state and kind == raw.FPDF_FORMFIELD_CHECKBOX:
            state = _key(note, b"V")
        return box(state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(form, note)))
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON or raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD:
        return ""
    # A choice's value may be a code for the words that are shown.
    chosen = (
        _text(raw.FPDFAnnot_GetOptionLabel, form, note, at)
        for at in range(raw.FPDFAnnot_GetOptionCount(form, note))
        if raw.FPDFAnnot_IsOptionSelected(form, note, at)
    )
    return ", ".join(chosen) or _text(raw.FPDFAnnot_GetFormFieldValue, form, note)


def _key(note: Any, key: bytes) -> str:
    return _text(raw.FPDFAnnot_GetStringValue, note, key)


def _text(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
