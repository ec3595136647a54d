"""What a file's first bytes say it is, which outweighs its extension."""

import contextlib
import io
import re
import zipfile

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import Format

_REFUSED = {
    # Office wraps an encrypted file in its old binary container.
    bytes.fromhex("d0cf11e0"): "it is encrypted, or in an old Office format; "
    "save it as DOCX or XLSX, with no password",
    b"{\\rtf": "it is an RTF file, whatever its name says; save it as DOCX",
    b"version https://git-lfs.": "it is only a Git LFS pointer; run `git lfs pull`",
}
_MAIN_PARTS: dict[str, Format] = {"word/document.xml": "docx", "xl/workbook.xml": "xlsx"}
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.I)


def true_format(named: Format, data: bytes) -> Format:
    for start, cause in _REFUSED.items():
        if data.startswith(start):
            raise Unreadable(cause)
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"PK\x03\x04"):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            return next((_MAIN_PARTS[part] for part in archive.namelist() if part in _MAIN_PARTS), named)
    if named in ("pdf", "docx", "xlsx"):
        if not data:
            raise Unreadable("it is empty; save or download it again")
        if _WEB_PAGE.match(data):
            raise Unreadable(
                "it is a web page, perhaps one that asks to sign in; download it again, or name it .html"
            )
    return named
