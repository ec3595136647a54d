"""Text from bytes, however an editor saved it."""

import chardet


class NotText(ValueError):
    """The bytes are an image, an archive or the like."""


def decode(data: bytes) -> str:
    """The text, with `\\n` for every line break and no byte order mark."""
    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(data) or 1,
    )["encoding"]
    if encoding is None:
        raise NotText("it is not a text file")
    text = data.decode(encoding, "replace").rstrip("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").replace("\x00", "")
