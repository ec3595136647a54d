"""Which files are read, and how large they may be. Imports no parser."""

import functools
from importlib import metadata
from typing import Literal

from bots.knowledge.reading.errors import Unreadable
from storage.extras import needs

Format = Literal[
    "markdown", "mdx", "text", "rst", "html", "pdf", "docx", "csv", "xlsx", "json", "yaml", "eml", "ipynb",
    "pptx", "odt", "epub", "rtf", "doc", "xls", "msg", "picture", "zip",
]  # fmt: skip
Extra = Literal["formats", "ocr"]

CONVERTED: tuple[Format, ...] = ("pptx", "odt", "epub", "rtf", "doc", "xls", "msg")
_OF_THE_EXTRA: tuple[Format, ...] = (*CONVERTED, "eml", "ipynb")
"""The last two need no library. But mail lies in many folders, and is read only once an operator opts in."""
BINARY: tuple[Format, ...] = ("pdf", "docx", "xlsx", "zip", *CONVERTED)

MEGABYTE = 1024 * 1024
LARGEST_FILE = 100 * MEGABYTE
LARGEST_TEXT = 20 * MEGABYTE
LARGEST_UNPACKED = 100 * MEGABYTE
MOST_PAGES = 3000
MOST_SCANNED_PAGES = 300
MOST_PIXELS = 64_000_000
MOST_PASSAGES = 50_000
NO_TEXT = "it holds no text"

_FORMATS: dict[str, Format] = {
    "md": "markdown",
    "markdown": "markdown",
    "mdx": "mdx",
    "txt": "text",
    "text": "text",
    "rst": "rst",
    "html": "html",
    "htm": "html",
    "xhtml": "html",
    "pdf": "pdf",
    "docx": "docx",
    "csv": "csv",
    "tsv": "csv",
    "xlsx": "xlsx",
    "xlsm": "xlsx",
    "json": "json",
    "jsonl": "json",
    "ndjson": "json",
    "yaml": "yaml",
    "yml": "yaml",
    "eml": "eml",
    "ipynb": "ipynb",
    **{kind: kind for kind in CONVERTED},
    **dict.fromkeys(("png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff"), "picture"),
}
_LIBRARIES: dict[Extra, str] = {"formats": "kreuzberg", "ocr": "rapidocr"}
_BARE_NAMES = ("readme", "faq")
# Left behind by Office, editors and archivers.
_LITTER_STARTS = (".", "~$")
_LITTER = ("__MACOSX", "__pycache__", "node_modules", "Thumbs.db", "desktop.ini")
_SAVE_AS = {
    **dict.fromkeys(("pages", "gdoc"), "DOCX"),
    **dict.fromkeys(("xlsb", "ods", "numbers", "gsheet"), "XLSX"),
    **dict.fromkeys(("ppt", "odp", "gslides"), "PPTX or PDF"),
}


def _extension(name: str) -> str:
    _, dot, extension = name.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


@functools.cache
def installed_versions() -> dict[Extra, str]:
    """Of the extras' libraries."""
    return {
        extra: each.version
        for extra, name in _LIBRARIES.items()
        for each in metadata.distributions(name=name)
    }


def is_installed(extra: Extra) -> bool:
    return extra in installed_versions()


def missing_extra(kind: Format | None) -> str:
    """Why that format cannot be read here, or an empty string."""
    if kind in _OF_THE_EXTRA and not is_installed("formats"):
        return needs("formats", f"reading {kind.upper()}")
    return needs("ocr", "reading a picture") if kind == "picture" and not is_installed("ocr") else ""


def format_of(name: str) -> Format | None:
    """None also if it needs an extra that is not installed."""
    kind = "text" if name.rpartition("/")[2].lower() in _BARE_NAMES else _FORMATS.get(_extension(name))
    return None if missing_extra(kind) else kind


def is_picture(name: str) -> bool:
    return _FORMATS.get(_extension(name)) == "picture"


def is_zip(name: str) -> bool:
    return _extension(name) == "zip"


def is_hidden(name: str) -> bool:
    return (name.startswith(_LITTER_STARTS) and name != "..") or name in _LITTER or name.endswith("~")


def is_convertible(name: str) -> bool:
    """True of a document in a format that is not read here, as opposed to a picture or a script."""
    return _extension(name) in _SAVE_AS or (_extension(name) in CONVERTED and not is_installed("formats"))


def unsupported_cause(name: str) -> str:
    if cause := missing_extra(_FORMATS.get(_extension(name))):
        return cause
    if is_convertible(name):
        return f".{_extension(name)} files are not read; save it as {_SAVE_AS[_extension(name)]}"
    return "this kind of file is not read; use Markdown, text, RST, HTML, PDF, DOCX, CSV, XLSX, JSON or YAML"


def check(name: str, size: int) -> Format:
    """Refuses what can be refused without opening the file."""
    kind = "zip" if is_zip(name) else format_of(name)
    if kind is None:
        raise Unreadable(unsupported_cause(name))
    limit = LARGEST_FILE if kind in (*BINARY, "eml", "ipynb") else LARGEST_TEXT
    if size > limit:
        raise Unreadable(f"it is larger than {limit // MEGABYTE} MB; split it into several files")
    return kind
