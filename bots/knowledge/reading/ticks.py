"""Ticks and boxes, which every format has its own way to draw."""

TICKED, UNTICKED = "☒", "☐"
MARKS = "☒☑☐✓✔✗✘"

# These fonts draw a mark where others have a letter.
_SYMBOLS = {
    "wingdings": {"o": "☐", "p": "☐", "q": "☐", "r": "☐", "¨": "☐", "x": "☒", "ý": "☒", "þ": "☑"}
    | {"û": "✗", "ü": "✓"},
    "wingdings2": {"£": "☐", "*": "☐", "O": "✗", "P": "✓", "Q": "☒", "R": "☑", "S": "☒", "T": "☒"},
    "webdings": {"a": "✓", "r": "✗", "c": "☐"},
    "marlett": {"a": "✓", "b": "✓", "r": "✗"},
    "zapfdingbats": {"3": "✓", "4": "✔", "5": "✗", "6": "✗", "7": "✗", "8": "✘"} | dict.fromkeys("opqr", "☐"),
}
# Office stores a symbol either as the letter, or 0xF000 above it.
_TABLES = {
    font: {ord(letter) + shift: mark for letter, mark in marks.items() for shift in (0, 0xF000)}
    for font, marks in _SYMBOLS.items()
}


def box(ticked: bool) -> str:
    return TICKED if ticked else UNTICKED


def is_mark(text: str) -> bool:
    return len(text) == 1 and text in MARKS


def as_drawn(text: str, font: str) -> str:
    """The text with the marks that a symbol font shows in place of its letters."""
    # A PDF names a font like ABCDEF+Wingdings-Regular.
    name = font.lower().rpartition("+")[2].replace("regular", "")
    return text.translate(_TABLES.get("".join(filter(str.isalnum, name)), {}))
