"""Text from bytes, however an editor saved it."""

import codecs
import re

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WIDE = {"utf-32-le": 4, "utf-32-be": 4, "utf-16-le": 2, "utf-16-be": 2}
_SAMPLE = 65536
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_ACCENTED = re.compile(r"[À-ÖØ-öø-ÿ]")
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0•–—…·]{4,}|[A-Za-z][¹³¥£¾¼¿¶±¯][a-z]")
_LEGACY = ("cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "koi8_r", "iso8859_2")
_LEGACY_CJK = ("cp932", "euc_jp", "gb18030", "big5", "cp949")


class NotText(ValueError):
    """The bytes are an image, an archive or the like."""


def decode(data: bytes) -> str:
    """The text, with `\\n` for every line break and no byte order mark."""
    text = _decode(data).rstrip("\x00\x1a")
    if _is_binary(text[:_SAMPLE]):
        raise NotText("it is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").replace("\x00", "")


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _mostly_utf8(data) if encoding == "utf-8" else data.decode(encoding, "replace")
    if wide := _wide_encoding(data[:_SAMPLE]):
        return data.decode(wide, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        pass
    lenient = data.decode(errors="replace")
    broken = lenient.count("\ufffd")
    well_formed = len(lenient) - len(lenient.encode("ascii", "ignore")) - broken
    if well_formed >= 2 * broken:
        return _mostly_utf8(data)
    return data.decode(_legacy_encoding(data[:_SAMPLE]), "replace")


def _is_binary(sample: str) -> bool:
    return len(_CONTROL.findall(sample)) > max(1, len(sample) // 100)


def _wide_encoding(sample: bytes) -> str | None:
    """UTF-16 or UTF-32 with no mark: the byte order that yields the most plain ASCII."""
    if sample.rstrip(b"\x00").count(0) == 0:
        return None

    def ascii_share(encoding: str) -> float:
        text = sample.decode(encoding, "replace")
        if _is_binary(text) or text.count("\ufffd") > 1:
            return 0
        return len(text.encode("ascii", "ignore")) / len(text)

    best = max(_WIDE, key=ascii_share)
    is_whole = len(sample) % _WIDE[best] == 0
    return best if is_whole and ascii_share(best) > 0.02 else None


def _mostly_utf8(data: bytes) -> str:
    """UTF-8 into which a Windows editor has put a few bytes of its own."""
    return re.sub(
        "[\udc80-\udcff]",
        lambda stray: bytes([ord(stray[0]) - 0xDC00]).decode("cp1252", "replace"),
        data.decode(errors="surrogateescape"),
    )


def _legacy_encoding(sample: bytes) -> str:
    """Windows-1252, unless it reads as gibberish: detectors mistake short Western texts for others."""
    western = sample.decode("cp1252", "replace")
    odd = sum(map(len, _NOT_WESTERN.findall(western)))
    if _is_binary(western) or odd < max(6, len(_ACCENTED.findall(western)) // 4):
        return "cp1252"
    from charset_normalizer import from_bytes

    whole_lines = sample[: sample.rfind(b"\n") + 1] if len(sample) == _SAMPLE else sample
    best = from_bytes(whole_lines or sample, cp_isolation=[*_LEGACY, *_LEGACY_CJK]).best()
    return best.encoding if best else "cp1252"
