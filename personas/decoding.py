"""Text from bytes, however an editor saved it."""

import re
from contextlib import suppress

_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class NotText(ValueError):
    """The bytes are an image, an archive or the like."""


def decode(data: bytes) -> str:
    """The text, with `\\n` for every line break and no byte order mark."""
    import chardet

    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(data) or 1,
    )["encoding"]
    if encoding is None:
        raise NotText("it is not a text file")
    return _tidy(data.decode(encoding, "replace").rstrip("\x1a"))


def decode_plain(data: bytes) -> str:
    """The same, for a file that declares no encoding. UTF-8 is spared the detector and its 22 MB."""
    if not _CONTROL.search(data):
        with suppress(UnicodeDecodeError):
            return _tidy(data.decode())
    return decode(data)


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").replace("\x00", "")
