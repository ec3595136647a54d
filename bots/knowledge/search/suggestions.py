"""The few sections that may help, when none is sure to answer."""

from dataclasses import dataclass

from bots.knowledge.passage import Passage
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.findings import Findings, WeighedPart

_MOST = 3
# In ranking scores. A page's second section gives way to another page that is nearly as good.
_SAME_PAGE = 0.1
_WITHIN_REACH = 0.3
_TELLING_CHARACTERS = 20


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """A section that may help."""

    passage: Passage
    line: str
    """Its most telling sentence, as plain text."""


async def suggest(finder: Finder, findings: Findings) -> list[Suggestion]:
    if not (findings.on_subject and findings.query):
        return []
    weighed = {each.passage: each.parts for each in findings.contenders}
    suggestions = []
    for passage in _sections(findings):
        parts = weighed.get(passage) or await finder.weigh_parts(findings.means, findings.query, passage)
        suggestions.append(Suggestion(passage=passage, line=_telling(parts)))
    return suggestions


def _sections(findings: Findings) -> list[Passage]:
    hits = [hit for hit in findings.hits if hit.score >= findings.hits[0].score - _WITHIN_REACH]
    chosen = [each.passage for each in findings.contenders[:1]]
    while len(chosen) < _MOST:
        hits = [hit for hit in hits if all(hit.passage.section != each.section for each in chosen)]
        if not hits:
            break
        pages = [each.document for each in chosen]
        chosen.append(
            max(hits, key=lambda hit: hit.score - _SAME_PAGE * pages.count(hit.passage.document)).passage
        )
    return chosen


def _telling(parts: tuple[WeighedPart, ...]) -> str:
    """A sentence reads better on one line than code or a scrap does."""

    def merit(each: WeighedPart) -> tuple[bool, float]:
        return each.part.kind != "code" and len(each.part.plain) >= _TELLING_CHARACTERS, each.chance

    if not parts:
        return ""
    place = max(range(len(parts)), key=lambda place: merit(parts[place]))
    line = parts[place].part.plain
    # "You can do this with:" tells nothing without what follows.
    follows = parts[place + 1 : place + 2] if line.endswith(":") else ()
    return " ".join([line, *(" ".join(each.part.plain.split()) for each in follows)])
