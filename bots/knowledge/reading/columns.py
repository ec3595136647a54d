"""Tells a FAQ from any other table, and what each of its columns is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from bots.knowledge.reading.inline import is_address
from bots.knowledge.reading.prose import is_question

Row = Sequence[str]

_QUESTION = re.compile(
    r"q|faqs?|query|prompt|(.* )?(questions?|fragen?|preguntas?|perguntas?|domand[ae]|vraag"
    r"|pytanie|fråga|вопросы?)( text| title)?|问题|問題|質問|질문"
)
_ANSWER = re.compile(
    r"a|(.* )?(answers?|reply|responses?|antwort(en)?|r[ée]ponses?|respuestas?|respostas?|rispost[ae]"
    r"|antwoord|odpowiedź|svar|ответы?)( text| html| body)?|答案|回答|답변"
)
# These name a question and its answer only where the second is prose.
_SUBJECT = re.compile(r"title|subject|topic|issue|problem|symptom|term|heading|titel|thema|input")
_BODY = re.compile(
    r"text|body|content|solution|resolution|fix|definition|explanation|details|description|lösung|output"
)
_CATEGORY = re.compile(r"category|section|topic|group|kategorie|catégorie|categor[ií]a|thema")
_LINK = re.compile(r"(.* )?(url|link|source|quelle|more info)")
_PUBLIC_LINK = re.compile(r"(html|public|web) url|permalink")
# What a help desk's export says about an article, and no member asks.
_METADATA = re.compile(
    r"(created|updated|edited|modified) at|(author|section|category|folder|parent|workspace|user segment"
    r"|permission group|content tag) ids?|vote (sum|count)|(source )?locale|outdated( locales)?"
    r"|comments disabled|promoted|(is )?draft"
)
_UNPUBLISHED = re.compile(r"(is )?draft=(true|yes|1)|(status|state)=draft|(is )?published=(false|no|0)")
_BOOKKEEPING = re.compile(r"|(qna |faq |question )?id|no|nr|index|position|unnamed \d+")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which column of a table of questions holds what."""

    question: int
    answer: int
    category: int | None = None
    link: int | None = None
    others: tuple[int, ...] = ()


def _name(cell: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\([^()]*\)", " ", cell)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _find(pattern: re.Pattern[str], header: Row, taken: Sequence[int | None] = ()) -> int | None:
    named = (at for at, cell in enumerate(header) if at not in taken and len(cell) < 40)
    return next((at for at in named if pattern.fullmatch(_name(header[at]))), None)


def names_a_faq(row: Row) -> bool:
    found = _find(_QUESTION, row), _find(_ANSWER, row)
    return None not in found and not any(is_question(row[at]) for at in found if at is not None)


def _length(rows: Sequence[Row], column: int) -> float:
    return mean([len(row[column]) for row in rows if row[column] and not is_address(row[column])] or [0])


def asking_column(rows: Sequence[Row]) -> int | None:
    """The column in which at least half of the cells are questions."""
    counts = [
        sum(is_question(cell) and len(cell) > 3 for cell in column) for column in zip(*rows, strict=True)
    ]
    return counts.index(max(counts)) if counts and 2 * max(counts) >= len(rows) else None


def faq_columns(header: Row, rows: Sequence[Row]) -> Columns | None:
    """Rows are as wide as the header, which is blank if the table has none."""
    question = _find(_QUESTION, header)
    if question is None:
        question = asking_column(rows)
    if question is None and list(header) == ["", ""]:
        question = int(_length(rows, 1) < _length(rows, 0))
    answer = _find(_ANSWER, header, [question])
    if question is None:
        question = _find(_SUBJECT, header)
        answer = _find(_BODY, header) if answer is None else answer
        if answer is None or _length(rows, answer) < 30:
            return None
        if question is None and len(header) == 2:
            question = 1 - answer
    rest = [at for at in range(len(header)) if at != question]
    if question is None or not rest:
        return None
    if answer is None:
        answer = max(rest, key=lambda at: _length(rows, at))
    category = _find(_CATEGORY, header, [question, answer])
    link = _find(_LINK, header, [question, answer])
    unsaid = [answer, category, *(at for at in rest if _METADATA.fullmatch(_name(header[at])))]
    if (public := _find(_PUBLIC_LINK, header, [question, answer])) is not None:
        # The plain `url` beside it is the API's.
        unsaid.append(link)
        link = public
    others = (at for at in rest if at not in unsaid and not _only_counts(header, rows, at))
    return Columns(question=question, answer=answer, category=category, link=link, others=tuple(others))


def is_draft(header: Row, row: Row) -> bool:
    short = ((name, cell) for name, cell in zip(header, row, strict=True) if 0 < len(cell) <= len("false"))
    return any(_UNPUBLISHED.fullmatch(f"{_name(name)}={cell.lower()}") for name, cell in short)


def _only_counts(header: Row, rows: Sequence[Row], column: int) -> bool:
    """Row numbers are noise, but an id such as E1042 is what a member would ask about."""
    numbers = all(re.fullmatch(r"\d{0,3}", row[column]) for row in rows[:100])
    return numbers and bool(_BOOKKEEPING.fullmatch(_name(header[column])))
