"""A number as Excel's format shows it, but without thousands separators, which differ by country."""

import re
from decimal import ROUND_HALF_UP, Decimal

# Excel allows no more.
_LONGEST_STYLE = 255
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[0#?][0#?,.]*|.', re.I)


def shown_number(value: float, style: str) -> str:
    if len(style) > _LONGEST_STYLE:
        return f"{value:.15g}"
    tokens = _TOKEN.findall(re.split(r';(?=(?:[^"]*"[^"]*")*[^"]*$)', style)[0])
    places = [at for at, token in enumerate(tokens) if token[0] in "0#?" or token.lower() == "general"]
    number = Decimal(f"{abs(value):.15g}") * (100 if "%" in tokens else 1)
    # Conditions, fractions and exponents: the plain value is never wrong.
    if not places or re.search(r"\[[<>=]|[?#]/|[0#]E[+-]", style, re.I):
        return f"{value:.15g}"
    if len(places) > 1:
        return _in_groups(number, tokens, places) or f"{value:.15g}"
    (at,) = places
    before, after = ("".join(map(_literal, side)) for side in (tokens[:at], tokens[at + 1 :]))
    return f"{'-' if value < 0 else ''}{before.lstrip()}{_digits(number, tokens[at])}{after}".strip()


def _digits(number: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{number:f}"
    # Each comma at the end divides by a thousand.
    number /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    whole, _, decimals = pattern.replace(",", "").partition(".")
    rounded = number.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP).scaleb(-len(decimals))
    units, _, fraction = f"{rounded:.{len(decimals)}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{units.zfill(whole.count('0'))}.{fraction}".rstrip(".")


def _in_groups(number: Decimal, tokens: list[str], places: list[int]) -> str:
    """Telephone numbers and postcodes, filled in from the right."""
    if number != int(number) or any("." in tokens[at] for at in places):
        return ""
    digits = str(int(number)).zfill(sum(tokens[at].count("0") for at in places))
    shown = [_literal(token) for token in tokens]
    for at in reversed(places):
        cut = 0 if at == places[0] else -len(tokens[at])
        digits, shown[at] = digits[:cut], digits[cut:]
    return "".join(shown).strip()


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    # These two only pad the cell.
    return "" if token[0] in "_*" else token.strip('"').removeprefix("\\")
