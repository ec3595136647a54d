"""LaTeX, which no chat platform draws, as people would type it."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

_FORMULA = re.compile(
    r"\\\((?P<inline>(?:(?!\\\().){1,600}?)\\\)"
    r"|\\\[(?P<display>(?:(?!\\\[).){1,2000}?)\\\]"
    r"|\$\$(?P<doubled>(?:\\.|[^$\\]){1,2000}+)\$\$"
    r"|(?<![\w\\$])\$(?P<single>(?:\\.|[^$\\\n]){1,300}+)(?<!\s)\$(?!\w)"
    r"|(?P<boxed>\\boxed\{(?:[^{}]|\{[^{}]{0,200}\}){1,200}+\})",
    re.DOTALL,
)
# Dollars are mostly money, and "\[1\]" is Markdown for brackets.
_MATHS = re.compile(r"\\[a-z]{2}|\\%|[=^]|\d [-+*/] \d")
_COMMAND = re.compile(r"\\[a-z]{2}|\\%|\w\^[\d{]")
_PIECE = re.compile(r"\\(?:begin|end)\{\w{1,20}\*?\}|\\[A-Za-z]+|\\?.", re.DOTALL)
_SIGNS = dict(
    pair.split(":")
    for pair in """
    times:× cdot:· div:÷ pm:± approx:≈ sim:~ le:≤ leq:≤ ge:≥ geq:≥ ne:≠ neq:≠ lt:< gt:> to:→ rightarrow:→
    leftarrow:← Rightarrow:⇒ implies:⇒ infty:∞ sum:Σ prod:Π int:∫ in:∈ circ:° degree:° euro:€ pounds:£ dots:…
    ldots:… cdots:… lfloor:⌊ rfloor:⌋ lceil:⌈ rceil:⌉ lambda:λ left: right: big: Big: displaystyle: limits: !:
    """.split()  # noqa: SIM905
) | {**dict.fromkeys((",", ";", ":", "quad", "qquad"), " "), "\\": "\n"}
_STYLES = re.compile(r"(?:text|math)\w*|boxed|operatorname|mbox|underline")
_RAISED = str.maketrans("0123456789-n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ")
_DEEPEST = 20


def plain_maths(prose: str) -> str:
    return _FORMULA.sub(_written_out, prose)


def _written_out(found: re.Match[str]) -> str:
    kind = str(found.lastgroup)
    if kind != "inline" and not (_COMMAND if kind == "single" else _MATHS).search(found[kind]):
        return found[0]
    # The space keeps 1\frac{1}{2} from reading as eleven halves.
    formula = re.sub(r"(?<=[\d}])(?=\\[dt]?frac)", " ", " ".join(found[kind].split()))
    text = _group(iter(_PIECE.findall(formula)), 0)
    return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())


def _group(pieces: Iterator[str], depth: int, closer: str = "}") -> str:
    parts = []
    for piece in pieces:
        if piece == closer and depth:
            break
        parts.append(_term(piece, pieces, depth))
    return "".join(parts)


def _term(piece: str, pieces: Iterator[str], depth: int) -> str:
    def argument() -> str:
        return _term(next((each for each in pieces if each != " "), ""), pieces, depth + 1).strip()

    name = piece[1:]
    if depth > _DEEPEST:
        return piece
    if piece == "{":
        return _group(pieces, depth + 1)
    if piece == "^":
        power = argument()
        return power.translate(_RAISED) if re.fullmatch(r"-?[\dn°]+", power) else f"^{_bracketed(power)}"
    if piece == "_":
        return f"_{_bracketed(argument())}"
    if not piece.startswith("\\"):
        return {"&": "", "~": " ", "*": "×"}.get(piece, piece)
    if name in ("frac", "dfrac", "tfrac"):
        return f"{_bracketed(argument())}/{_bracketed(argument())}"
    if name == "sqrt":
        first = argument()
        root, first = (_group(pieces, depth + 1, "]"), argument()) if first == "[" else ("", first)
        return f"{root.translate(_RAISED)}√{_bracketed(first)}"
    if _STYLES.fullmatch(name) or name.startswith(("begin{", "end{")):
        return ""
    return _SIGNS.get(name, _greek(name))


def _greek(name: str) -> str:
    with suppress(KeyError):
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name}")
    return name


def _bracketed(term: str) -> str:
    return term if re.fullmatch(r"[\d.,]+|[A-Za-zα-ωΑ-Ω]+", term) else f"({term})"
