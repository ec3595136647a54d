"""Rewrites a Word part's ticks, fields and equations as the plain text that Word shows for them."""

from collections.abc import Collection
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from bots.knowledge.reading.archives import SPACES, find, string
from bots.knowledge.reading.drawings import PAGE_NUMBER, equation
from bots.knowledge.reading.ticks import as_drawn, box, is_mark

W = f"{{{SPACES['w']}}}"
ON = "[not(@*[local-name()='val'][.='0' or .='false' or .='off'])]"
"""Of a switch, which is on unless it says otherwise."""

_PAGE_FIELDS = ("PAGE", "NUMPAGES", "SECTIONPAGES")


def text_run(text: str) -> Any:
    run = etree.Element(f"{W}r")
    etree.SubElement(run, f"{W}t").text = text
    return run


def hiding_styles(styles: Any) -> set[str]:
    """The ids of those that hide their text, themselves or through the style that they are based on."""
    found = list(find(styles, f"w:style[w:rPr/w:vanish{ON}]/@w:styleId"))
    heirs: dict[str, list[str]] = {}
    for style in find(styles, "w:style[w:basedOn][not(w:rPr/w:vanish)]"):
        heirs.setdefault(string(style, "w:basedOn/@w:val"), []).append(string(style, "@w:styleId"))
    for name in found:
        found.extend(heirs.pop(name, ()))
    return set(found)


def spell_out(root: Any, hiding: Collection[str]) -> None:
    hidden = find(root, f"//w:r[w:rPr/w:vanish{ON}][not(w:fldChar)]")
    for run in find(root, "//w:r[not(w:rPr/w:vanish or w:fldChar)]") if hiding else ():
        if any(
            each in hiding for each in find(run, "(w:rPr/w:rStyle | ancestor::w:p[1]/w:pPr/w:pStyle)/@w:val")
        ):
            hidden.append(run)
    for run in hidden:
        run.clear()
    _symbols(root)
    _content_controls(root)
    _form_fields(root)
    for formula in find(root, "//m:oMathPara | //m:oMath[not(ancestor::m:oMathPara or ancestor::m:oMath)]"):
        run = text_run(equation(formula))
        formula.getparent().replace(formula, run)
        if run.getparent().tag in (f"{W}body", f"{W}tc"):
            run.addprevious(own := etree.Element(f"{W}p"))
            own.append(run)
    # mammoth drops these wrappers with their text.
    etree.strip_elements(root, f"{W}rt", f"{W}rubyPr")
    etree.strip_tags(root, *(W + name for name in ("fldSimple", "dir", "bdo", "ruby", "rubyBase")))


def mark_page_numbers(root: Any) -> None:
    for field in find(root, "//w:fldSimple"):
        if _is_page_field(field.get(f"{W}instr", "")):
            field[:] = [text_run(PAGE_NUMBER)]
    inside = False
    for each in find(root, "//w:instrText | //w:t | //w:fldChar[@w:fldCharType='end']"):
        if each.tag == f"{W}instrText":
            inside = inside or _is_page_field(each.text or "")
        elif inside and each.tag == f"{W}t":
            each.text = ""
        elif inside:
            each.getparent().addnext(text_run(PAGE_NUMBER))
            inside = False


def _is_page_field(instruction: str) -> bool:
    return instruction.strip().partition(" ")[0].upper() in _PAGE_FIELDS


def _symbols(root: Any) -> None:
    for symbol in find(root, "//w:sym[@w:char]"):
        if is_mark(mark := as_drawn(chr(int(symbol.get(f"{W}char"), 16)), symbol.get(f"{W}font", ""))):
            symbol.clear()
            symbol.tag, symbol.text = f"{W}t", mark
    for font in find(root, "//w:r/w:rPr/w:rFonts[@w:ascii]"):
        for text in font.getparent().itersiblings(f"{W}t"):
            text.text = as_drawn(text.text or "", font.get(f"{W}ascii"))


def _content_controls(root: Any) -> None:
    for control in find(root, f"//w:sdt[w:sdtPr/w14:checkbox or w:sdtPr/w:showingPlcHdr{ON}]"):
        texts = find(control, "w:sdtContent//w:t")
        # "Choose an item" is no answer.
        for text in texts:
            text.text = ""
        for state in find(control, "w:sdtPr/w14:checkbox"):
            mark = box(bool(find(state, f"w14:checked{ON}")))
            state.getparent().remove(state)
            if texts:
                texts[0].text = mark
            else:
                control.addprevious(text_run(mark))


def _form_fields(root: Any) -> None:
    """The older kind, whose state is in no text."""
    for field in find(root, "//w:ffData/w:checkBox | //w:ffData/w:ddList"):
        if field.tag == f"{W}checkBox":
            shown = box(bool(find(field, f"w:checked{ON} | w:default{ON}[not(../w:checked)]")))
        else:
            chosen = int(string(field, "w:result/@w:val") or string(field, "w:default/@w:val") or 0)
            shown = string(field, f"w:listEntry[{chosen + 1}]/@w:val")
        for run in find(field, "ancestor::w:r[1]"):
            run.addprevious(text_run(shown))
    # Or mammoth would add a box of its own.
    for instruction in find(root, "//w:instrText[contains(., 'FORMCHECKBOX')]"):
        instruction.text = ""
