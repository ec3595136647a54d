"""Which files are read, and how large they may be. Imports no parser."""

from typing import Literal

from bots.knowledge.reading.errors import Unreadable

Format = Literal[
    "markdown", "mdx", "text", "rst", "html", "pdf", "docx", "csv", "xlsx", "json", "yaml", "zip"
]

MEGABYTE = 1024 * 1024
LARGEST_FILE = 100 * MEGABYTE
LARGEST_TEXT = 20 * MEGABYTE
LARGEST_UNPACKED = 100 * MEGABYTE
MOST_PAGES = 3000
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
}
_BARE_NAMES = ("readme", "faq")
# Left behind by Office, editors and archivers.
_LITTER_STARTS = (".", "~$")
_LITTER = ("__MACOSX", "__pycache__", "node_modules", "Thumbs.db", "desktop.ini")
_SAVE_AS = {
    **dict.fromkeys(("doc", "odt", "rtf", "pages", "gdoc"), "DOCX"),
    **dict.fromkeys(("xls", "xlsb", "ods", "numbers", "gsheet"), "XLSX"),
    **dict.fromkeys(("ppt", "pptx", "odp", "epub", "gslides"), "PDF"),
}


def _extension(name: str) -> str:
    _, dot, extension = name.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def format_of(name: str) -> Format | None:
    return "text" if name.rpartition("/")[2].lower() in _BARE_NAMES else _FORMATS.get(_extension(name))


def is_zip(name: str) -> bool:
    return _extension(name) == "zip"


def is_hidden(name: str) -> bool:
    return (name.startswith(_LITTER_STARTS) and name != "..") or name in _LITTER or name.endswith("~")


def is_convertible(name: str) -> bool:
    """True of a document in a format that is not read, as opposed to a picture or a script."""
    return _extension(name) in _SAVE_AS


def unsupported_cause(name: str) -> str:
    if is_convertible(name):
        return f".{_extension(name)} files are not read; save it as {_SAVE_AS[_extension(name)]}"
    return "this kind of file is not read; use Markdown, text, RST, HTML, PDF, DOCX, CSV, XLSX, JSON or YAML"


def too_large(limit: int) -> str:
    return f"it is larger than {limit // MEGABYTE} MB; split it into several files"


def check(name: str, size: int) -> Format:
    """Refuses what can be refused without opening the file."""
    kind = "zip" if is_zip(name) else format_of(name)
    if kind is None:
        raise Unreadable(unsupported_cause(name))
    limit = LARGEST_FILE if kind in ("pdf", "docx", "xlsx", "zip") else LARGEST_TEXT
    if size > limit:
        raise Unreadable(too_large(limit))
    return kind
