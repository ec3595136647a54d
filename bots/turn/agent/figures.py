"""The figures in a text, however they are written, and the sums that can be made of them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from text_to_num import alpha2digit

from bots.text.languages import ENGLISH, FUNCTION_WORDS, detect
from bots.text.sentences import sentences_of

_SPELLED = {
    ENGLISH: "en",
    "german": "de",
    "french": "fr",
    "spanish": "es",
    "portuguese": "pt",
    "italian": "it",
    "dutch": "nl",
    "danish": "da",
}
_DAY = 86400
# A unit's kind, its sizes in the kind's smallest unit (a week has seven days, or five at work), its words.
_UNIT_ROWS: tuple[tuple[str, tuple[float, ...], str], ...] = (
    ("time", (0.001,), "ms millisecond"),
    ("time", (1,), "s sec second sekunde sekunden seconde segundo"),
    ("time", (60,), "min minute minuten minuto minuti"),
    ("time", (3600,), "h hr hour hourly stunde stunden heure hora ore uur"),
    ("time", (_DAY,), "day daily night tag tage tagen jour día dia giorno giorni dag dagen"),
    ("time", (7 * _DAY, 5 * _DAY), "week weekly woche wochen semaine semana settimana settimane weken"),
    ("time", (30 * _DAY,), "month monthly monat monate monaten monatlich mois mes meses mês mese mesi maand"),
    ("time", (90 * _DAY,), "quarter quarterly quartal trimestre"),
    (
        "time",
        (365 * _DAY, 360 * _DAY, 364 * _DAY),
        "year yearly annual annually jahr jahre jahren jährlich année año ano anno anni jaar",
    ),
    ("data", (1,), "byte"),
    *(("data", (1000**n, 1024**n), f"{p}b {p}ib {p}o") for n, p in enumerate("kmg", 1)),
    ("data", (1000**4, 1024**4), "tb tib"),
    ("money", (1,), "cent"),
    ("money", (100,), "$ € £ ¥ ₹ usd eur gbp chf dollar euro pound"),
    ("share", (1,), "% percent prozent"),
)
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "mio": 1e6, "bn": 1e9, "billion": 1e9}
_IMPLIED = {"half": "0.5 50% 30 minutes 6 months", "dozen": "12", "fortnight": "2 weeks", "twice": "2"}
_IMPLIED |= {"noon": "12:00", "midnight": "0:00", "double": "2", "once": "1", "single": "1"}
_WORD = re.compile(r"[^\W\d_]+|[$€£¥₹%=+×]")
_FIGURE = re.compile(
    r"""
    (?P<date> \d{4}-\d\d-\d\d | \d\d?(?P<mark>[./])\d\d?(?P=mark)\d{4} ) (?!\d)
    | (?P<hour>[012]?\d)
      (?: [:h](?P<minute>[0-5]\d)(?::00)?(?!\d) | (?:\.(?P<dotted>[0-5]\d))?(?=\ ?[ap]\.?m\b) )
      (?: \ ?(?P<half>[ap])\.?m\b )?
    | (?P<digits> \d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?(?!\d) | \d+(?:[.,]\d+)* )
      (?P<scale> k\b | (?-i:M)\b | bn\b | \ (?:thousand|million|billion|mio)(?:s|en)?\b )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# text2num would read "1.5 million" as two numbers, and "per second" as an ordinal.
_KEPT_AS_WORDS = re.compile(r"((?<=\d) (?:thousand|[mb]illion)\w*|\bse[cg][ou]nd[eo]?s?\b)", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3})+(?:\.\d+)?")
_CONTINENTAL = str.maketrans(",.", ".,")
_NAME_START = re.compile(r"(?:[A-Za-uw-z]|[A-Za-z]v|[A-Z]-)$")


@dataclass(frozen=True, slots=True)
class Unit:
    """What a figure counts."""

    kind: str
    sizes: tuple[float, ...]


_UNITS = {word: Unit(kind, sizes) for kind, sizes, words in _UNIT_ROWS for word in words.split()}
_PERCENT = _UNITS["%"]


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    """What stands around a figure."""

    words: frozenset[str]
    topic: frozenset[str]
    """The starts of its words, without function words and units."""
    periods: frozenset[Unit]


@dataclass(frozen=True, slots=True, eq=False)
class Figure:
    """A number, time, date or version as it stands in a sentence."""

    text: str
    readings: frozenset[float | str]
    """All that it may mean. Two figures agree if they share one."""
    parts: tuple[float | str, ...]
    """Of a date, its numbers from the smallest unit to the year; of a version, its shorter forms."""
    amount: float | None
    """None for what cannot be added up."""
    unit: Unit | None
    before: str
    after: str
    sentence: Sentence

    @property
    def measures(self) -> set[tuple[str, float]]:
        """Its amount in the smallest unit of its kind, so that 2 weeks meets 14 days."""
        if self.unit is None or self.amount is None:
            return set()
        return {(self.unit.kind, round(self.amount * size, 3)) for size in self.unit.sizes}

    @property
    def is_in_name(self) -> bool:
        """As in S3, IPv6 or 2FA."""
        glued = _NAME_START.search(self.before) or (self.after[:1].isupper() and not self.unit)
        return bool(glued) and len(self.text) < 3 and self.text.isdigit()


def figures_of(text: str, *, generous: bool) -> list[Figure]:
    """`generous` is for a source: it keeps every number word, and adds what "a week" or "half" implies."""
    language = _SPELLED.get(detect(_WORD.findall(text.lower())) or ENGLISH, "en")
    found: list[Figure] = []
    for written in sentences_of(text):
        pieces = _KEPT_AS_WORDS.split(written)
        pieces[::2] = [alpha2digit(piece, language, 0) for piece in pieces[::2]]
        line = re.sub(r"(?<=\d) and a half", ".5", "".join(pieces))
        words = _WORD.findall(line.lower())
        if generous:
            implied = [_IMPLIED[word] for word in words if word in _IMPLIED]
            implied += re.findall(r"(?i)(?<=\ba )(?:minute|hour|day|week|month|year)\b|(?<=\ban )hour", line)
            line += "".join(f" ; {each if each[0].isdigit() else f'1 {each}'}" for each in implied)
        if matches := list(_FIGURE.finditer(line)):
            periods = frozenset(unit for word in words if (unit := _unit(word)) and unit.kind == "time")
            sentence = Sentence(frozenset(words), topic_of(written), periods)
            figures = (_figure(match, sentence) for match in matches)
            digits = set(re.findall(r"\d+", written))
            found += (each for each in figures if generous or not _is_manner_of_speech(each, digits))
    return found


def _is_manner_of_speech(figure: Figure, digits: set[str]) -> bool:
    """A small number word that measures nothing, as in "one of the two" or "the first day"."""
    is_small_word = figure.text in ("1", "2", "3") and figure.text not in digits
    return is_small_word and not (figure.unit and figure.after.startswith(" "))


def topic_of(text: str) -> frozenset[str]:
    words = _WORD.findall(text.lower())
    common = FUNCTION_WORDS[detect(words) or ENGLISH]
    telling = (word for word in words if len(word) > 2 and word not in common and not _unit(word))
    return frozenset(word.removesuffix("s")[:5] for word in telling)


def _unit(word: str) -> Unit | None:
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s")) if len(word) > 2 else None)


def _figure(match: re.Match[str], sentence: Sentence) -> Figure:
    before = match.string[max(match.start() - 16, 0) : match.start()]
    after = match.string[match.end() : match.end() + 40]
    readings: list[float | str] = [match[0]]
    parts: list[float | str] = []
    amount = unit = None
    if match["date"]:
        numbers = [float(each) for each in re.findall(r"\d+", match[0])]
        parts += reversed(numbers) if "-" in match[0] else numbers
    elif match["hour"]:
        hour, minute = int(match["hour"]), int(match["minute"] or match["dotted"] or 0)
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"].lower() == "p")
        for each in (hour, hour % 12 or 12):
            readings.append(f"{each}:{minute:02}" if minute else float(each))
    elif amounts := _amounts(match["digits"]):
        name = (match["scale"] or "").strip().lower()
        scale = _SCALES.get(name) or _SCALES.get(name[:7], 1)
        readings += (round(each * scale, 6) for each in amounts)
        readings.append(match[0].replace(".", ":"))  # 17.30 may be a time
        parts += (amounts[0], *(float(each) for each in match["digits"].split(" ") if each.isdigit()))
        amount, unit = amounts[0] * scale, _unit_around(before, after)
    else:
        pieces = re.split("[.,]", match["digits"])[:8]
        parts += map(float, pieces) if "," in match[0] else (".".join(pieces[:2]), float(pieces[0]))
    return Figure(match[0], frozenset(readings), tuple(parts), amount, unit, before, after, sentence)


def _amounts(digits: str) -> list[float]:
    """The likelier first: 1,500 is fifteen hundred, or one and a half."""
    digits = re.sub("[ '’]", "", digits)
    if len(digits) > 24:
        return []
    forms = (digits, digits.translate(_CONTINENTAL))
    amounts = [float(form.replace(",", "")) for form in forms if _GROUPED.fullmatch(form)]
    if not digits.endswith((",000", ".000")):
        amounts += (float(form) for form in forms if re.fullmatch(r"\d+(?:\.\d+)?", form))
    return amounts


def _unit_around(before: str, after: str) -> Unit | None:
    if before.rstrip().endswith(tuple("$€£¥₹")):
        return _UNITS["$"]
    # Up to two words may come between, as in "20 paid vacation days".
    for word in _WORD.findall(re.split(r"[\d,.;:()/]", after.lower())[0])[:3]:
        if unit := _unit(word):
            return unit
        if word in FUNCTION_WORDS[ENGLISH] or word in ("per", "pro", "par", "por"):
            break
    return None


def follows(figure: Figure, firsts: Sequence[Figure], seconds: Sequence[Figure]) -> bool:
    """Whether one step of arithmetic, on a figure from each list, gives this one."""
    results = (
        result
        for first, second in product(firsts, seconds)
        if first is not second
        for a, b in ((first, second), (second, first))
        for result in _results(a, b, figure.unit)
    )
    return any(_rounds_to(result, figure) for result in results)


def is_restated_rate(figure: Figure, rates: Sequence[Figure]) -> bool:
    """Whether it is one of these for another period, as $600 a year is $50 a month."""
    return any(
        _rounds_to(rate.amount * new / old, figure)
        for rate in rates
        if rate.amount and rate.unit == figure.unit
        for source, target in product(rate.sentence.periods, figure.sentence.periods)
        if source != target and figure.unit not in (source, target)
        for old, new in product(source.sizes, target.sizes)
    )


def is_total(figure: Figure, earlier: Sequence[Figure]) -> bool:
    """Whether it adds up the last few figures of its unit."""
    total = 0.0
    for count, each in enumerate((each for each in reversed(earlier) if each.unit == figure.unit), 1):
        total += each.amount or 0
        if count > 1 and _rounds_to(total, figure):
            return True
    return False


def _results(first: Figure, second: Figure, unit: Unit | None) -> Iterator[float]:
    a, b = first.amount, second.amount
    if not (a and b):
        return
    if len({first.unit, second.unit, unit} - {None}) <= 1:
        yield from (a + b, a - b)
    if unit == _PERCENT and first.unit != _PERCENT:
        yield from (100 * a / b, 100 * abs(a - b) / b)
    elif second.unit == _PERCENT and unit in (first.unit, None):
        yield from (a * b / 100, a + a * b / 100, a - a * b / 100)
    elif unit in (first.unit, None):
        yield from (a * b, a / b)
    elif first.unit == second.unit:
        yield a / b


def _rounds_to(result: float, figure: Figure) -> bool:
    amount = figure.amount or 0
    if decimals := re.search(r"[.,](\d\d?)$", figure.text):
        return abs(result - amount) <= 0.51 / 10.0 ** len(decimals[1])
    roughly = re.search(r"(?i)(?:about|around|roughly|approx\w*\.?|[~≈])\W*$", figure.before)
    return math.isclose(result, amount, rel_tol=0.03 if roughly else 1e-9)
