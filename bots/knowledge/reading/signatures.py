"""What a file's first bytes say it is, which outweighs its extension."""

import contextlib
import io
import re
import zipfile

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import BINARY, Format

_OLD_OFFICE = bytes.fromhex("d0cf11e0")
# A message may hold a Word file, and a Word file a workbook, so the order matters.
_STREAMS: dict[Format, str] = {"msg": "__substg1.0_", "doc": "WordDocument", "xls": "Workbook"}
_MAIN_PARTS: dict[str, Format] = {
    "word/document.xml": "docx",
    "xl/workbook.xml": "xlsx",
    "ppt/presentation.xml": "pptx",
}
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.I)
_MAIL = re.compile(rb"([\w-]+: .*\n){0,10}MIME-Version: ", re.I)


def true_format(named: Format, data: bytes) -> Format:
    if data.startswith(b"version https://git-lfs."):
        raise Unreadable("it is only a Git LFS pointer; run `git lfs pull`")
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"{\\rtf"):
        return "rtf"
    if data.startswith(_OLD_OFFICE):
        return _old_office_format(named, data)
    if data.startswith(b"PK\x03\x04"):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            return next((_MAIN_PARTS[part] for part in archive.namelist() if part in _MAIN_PARTS), named)
    # Wikis and reporting tools give these names to pages, so that Office opens them.
    if named in ("doc", "xls") and _WEB_PAGE.match(data):
        return "html"
    if named == "doc" and _MAIL.match(data):
        return "eml"
    if named in BINARY:
        if not data:
            raise Unreadable("it is empty; save or download it again")
        if _WEB_PAGE.match(data):
            raise Unreadable(
                "it is a web page, perhaps one that asks to sign in; download it again, or name it .html"
            )
    return "text" if named == "rtf" else named


def _old_office_format(named: Format, data: bytes) -> Format:
    found = [kind for kind, stream in _STREAMS.items() if stream.encode("utf-16-le") in data]
    # Office wraps an encrypted file of a newer format in this container too.
    if not found or ("PowerPoint Document".encode("utf-16-le") in data and named not in found):
        raise Unreadable(
            "it is encrypted, or in an old Office format; save it as DOCX, XLSX or PPTX, with no password"
        )
    return named if named in found else found[0]
