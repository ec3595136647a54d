"""The few sentences, steps, rows or lines of code that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import east_asian_width

from bots.knowledge.passage import Passage
from bots.knowledge.search.excerpt import Excerpt, leads_on
from bots.knowledge.search.findings import Contender
from bots.knowledge.search.parts import Part, parts_of
from bots.knowledge.search.query import Query
from bots.knowledge.search.subject import Subject
from bots.text.formatting import escaped, shorten

# In characters. Only a procedure or a command that must stay whole makes a quotation longer.
_LONGEST = 1180
_SHORT = 500
_STUB = 120
_HEADING_WIDTH = 80
_MOST_PASSAGES = 3
# A further passage, or part, is quoted if it is at least this likely, as a share of the likeliest one.
_RIVAL_PASSAGE, _RIVAL_PART = 0.2, 0.12


@dataclass(frozen=True, kw_only=True)
class Quotation:
    """What is posted from the documents, word for word."""

    text: str
    """Markdown. Lines from a further passage come under its heading."""
    passages: tuple[Passage, ...]
    """The likeliest first."""
    whole: bool
    """Nothing of the first passage was left out."""
    share: float
    """The chance that it holds the answer, if any contender does."""


def quote(query: Query | None, contenders: Sequence[Contender]) -> Quotation | None:
    """None if there is nothing to quote that the member has not just been given."""
    if query is None:
        return None
    quotation = _compose(query, contenders, without_given=False)
    if quotation and query.was_given(quotation.text):
        quotation = _compose(query, contenders, without_given=True)
    return None if quotation and query.was_given(quotation.text) else quotation


def _compose(query: Query, contenders: Sequence[Contender], *, without_given: bool) -> Quotation | None:
    chances = {
        (rank, place): contender.chance * each.chance
        for rank, contender in enumerate(contenders)
        for place, each in enumerate(contender.parts)
        if each.chance and not (without_given and query.was_given(each.part.text))
    }
    ranks = list(dict.fromkeys(rank for rank, _ in chances))[:_MOST_PASSAGES]
    if not ranks:
        return None
    lead, likeliest = ranks[0], max(chances.values())
    excerpts = {lead: _excerpt(contenders[lead])}
    best = max((key for key in chances if key[0] == lead), key=chances.__getitem__)
    excerpts[lead] = _start(query, contenders[lead], excerpts[lead], best[1], fresh=not without_given)
    if _has_code(query, contenders[lead], best[1]) and not query.rambles:
        # What stands beside an error code's own sentence is about other codes.
        return _quotation(contenders, excerpts, chances)
    # The likeliest for their length first: a member reads only so much.
    for rank, place in sorted(chances, key=lambda key: -chances[key] / _length(contenders, *key)):
        is_rival = rank in ranks and contenders[rank].chance >= _RIVAL_PASSAGE * contenders[lead].chance
        if not is_rival or chances[rank, place] < _RIVAL_PART * likeliest:
            continue
        if not _bears_on_it(contenders[rank], place):
            continue
        if rank != lead and contenders[rank].parts[place].part.text in excerpts[lead].text:
            continue
        longer = excerpts | {rank: (excerpts.get(rank) or _excerpt(contenders[rank])).with_part(place)}
        if len(_text(contenders, longer)) <= _LONGEST:
            excerpts = longer
    for rank, excerpt in excerpts.items():
        longer = excerpts | {rank: excerpt.rounded_off()}
        if len(_text(contenders, longer)) <= _LONGEST:
            excerpts = longer
    return _quotation(contenders, excerpts, chances)


def _quotation(
    contenders: Sequence[Contender], excerpts: dict[int, Excerpt], chances: dict[tuple[int, int], float]
) -> Quotation:
    lead = excerpts[min(excerpts)]
    return Quotation(
        text=_text(contenders, excerpts),
        passages=tuple(contenders[rank].passage for rank in sorted(excerpts)),
        whole=len(lead.chosen) == len(lead.parts),
        share=sum(chances.get((rank, place), 0) for rank in excerpts for place in excerpts[rank].chosen),
    )


def _has_code(query: Query, contender: Contender, place: int) -> bool:
    """The part has the code or the flag that was asked about, and the section as a whole is not about it."""
    in_heading = query.has_code_in(" ".join(contender.passage.headings))
    return bool(contender.parts[place].signs["has_code"]) and not in_heading


def _bears_on_it(contender: Contender, place: int) -> bool:
    """A part's length alone gives it some chance."""
    signs = contender.parts[place].signs
    follows_an_echo = any(each.echoes for each in contender.parts[:place])
    return bool(signs["own_coverage"] or signs["own_cosine"] or follows_an_echo)


def _excerpt(contender: Contender) -> Excerpt:
    echoes = frozenset(place for place, each in enumerate(contender.parts) if each.echoes)
    return Excerpt([each.part for each in contender.parts], echoes=echoes)


def _length(contenders: Sequence[Contender], rank: int, place: int) -> int:
    return len(contenders[rank].parts[place].part.text) + 40


def _start(query: Query, contender: Contender, excerpt: Excerpt, best: int, *, fresh: bool) -> Excerpt:
    """The part that is likeliest to answer, and the section's opening where all of it is asked for."""
    excerpt = excerpt.with_part(best)
    if not fresh or _has_code(query, contender, best):
        return excerpt
    subject, passage = Subject(query), contender.passage
    if _is_short(excerpt.parts) or subject.is_task_of(passage) or subject.is_named_by(passage):
        longer = excerpt.with_opening()
        return (
            longer
            if len(longer.text) <= _LONGEST or "step" in (each.kind for each in longer.parts)
            else excerpt
        )
    return excerpt.with_first_list() if query.wants_list else excerpt


def _is_short(parts: Sequence[Part]) -> bool:
    """A Chinese, Japanese or Korean character says about as much as three letters."""
    size = sum(3 if east_asian_width(letter) == "W" else 1 for part in parts for letter in part.plain)
    return size <= _SHORT and not any(part.header for part in parts)


def _text(contenders: Sequence[Contender], excerpts: dict[int, Excerpt]) -> str:
    """Pieces of one section stand in the page's order, and each further section under its heading."""
    sections: dict[object, list[int]] = {}
    for rank in sorted(excerpts):
        sections.setdefault(contenders[rank].passage.section, []).append(rank)
    quoted = {contenders[rank].passage for rank in excerpts}
    blocks: list[str] = []
    for ranks in sections.values():
        if blocks:
            blocks.append(_heading(contenders[ranks[0]].passage))
        for rank in sorted(ranks, key=lambda rank: contenders[rank].passage.position):
            blocks.append(excerpts[rank].text)
            if contenders[rank].following not in quoted:
                blocks += _sequel(contenders[rank], excerpts[rank])
    return "\n\n".join(blocks)


def _sequel(contender: Contender, excerpt: Excerpt) -> list[str]:
    """The start of the next passage, where this one only leads up to it."""
    passage, following, last = contender.passage, contender.following, contender.parts[-1]
    if following is None or not (len(excerpt.parts) - 1 in excerpt.chosen or last.echoes):
        return []
    if following.headings == passage.headings:
        # A long list was parted from its introduction, or an error from its fix.
        return (
            [Excerpt(parts_of(following.text)).with_opening().text]
            if leads_on(last.part) or last.echoes
            else []
        )
    is_stub = len(excerpt.parts) == 1 and last.part.kind == "sentence" and len(last.part.plain) <= _STUB
    if last.echoes or (is_stub and following.headings[:-1] == passage.headings):
        return [_heading(following), Excerpt(parts_of(following.text)).with_opening().text]
    return []


def _heading(passage: Passage) -> str:
    headings = passage.headings[-2:]
    if len(" › ".join(headings)) > _HEADING_WIDTH:
        headings = headings[-1:]
    return f"**{escaped(shorten(' › '.join(headings).replace('`', ''), _HEADING_WIDTH))}**"
