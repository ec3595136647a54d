"""The marks by which players step out of a story: "((brb))", "ooc: …", "// …"."""

import re

_WHOLE = re.compile(
    r"[\s*_|]*(?:[(\[{]* ?ooc\b|//|\(\((?!.*\)\))|\([^()]*\)[\s*_|]*\Z)", re.IGNORECASE | re.DOTALL
)
_PIECE = re.compile(
    r"\(\((?:(?!\(\(|\)\)).)*\)\)+|\[\[[^\[\]]*\]\]|\(ooc\b[^()]*\)|\[ooc\b[^\[\]]*\]|^(?:ooc:|//)[^\n]*",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)


def in_character(text: str) -> str:
    """What is left of a line without its marked parts. Empty if all of it is marked."""
    if _WHOLE.match(text):
        return ""
    left = _PIECE.sub("", text).strip()
    return left if left == text.strip() or any(map(str.isalnum, left)) else ""
