"""Searching and reading documents for a program. Both see only what `Shelf.visible` shows its caller."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bots.knowledge.passage import Passage
from bots.programs.caller import Caller
from bots.programs.errors import BadRequest, NoSuchDocument
from bots.text.formatting import code
from personas.schema import Persona

_PAGE_CHARACTERS = 20_000


@dataclass(frozen=True, kw_only=True)
class Found:
    """A passage, and a persona through which the caller may read its document."""

    passage: Passage
    persona: str
    url: str | None


@dataclass(frozen=True, kw_only=True)
class Results:
    """What a search found, the best first."""

    found: Sequence[Found]
    answers: bool
    """A persona with no model would be sure enough to quote from them."""


@dataclass(frozen=True, kw_only=True)
class Page:
    """A stretch of a document, as Markdown."""

    first: Found
    text: str
    next: int | None
    """The position at which the document goes on."""


async def search(caller: Caller, query: str, persona: str | None, limit: int) -> Results:
    """With no persona, in all that the caller's personas have, as one search so that scores compare."""
    personas, snapshot = _among(caller, persona), caller.workspace.snapshot
    await caller.count_request()
    shelf = snapshot.library.shelf
    visible, priorities = (
        np.zeros(len(shelf.index.passages), bool),
        np.zeros(len(shelf.index.passages), np.int8),
    )
    synonyms: dict[str, tuple[str, ...]] = {}
    owners = np.zeros(len(visible), int)
    # Backwards, so that where two disagree about a document or a word, the default persona has its way.
    for number, each in reversed(list(enumerate(personas))):
        own, theirs = shelf.visible(each.id, caller.reader), shelf.priorities(each.id)
        visible |= own
        owners[own] = number
        priorities[own] = 0 if theirs is None else theirs[own]
        synonyms |= each.synonyms
    if not visible.any():
        return Results(found=(), answers=False)
    findings = await snapshot.finder.find(
        shelf.index,
        visible,
        query,
        synonyms=synonyms,
        priorities=priorities if priorities.any() else None,
        limit=limit,
    )
    # By identity, since an upload and a file may have the same name.
    hits = {id(hit.passage) for hit in findings.hits}
    rows = {id(each): row for row, each in enumerate(shelf.index.passages) if id(each) in hits}
    found = []
    for passage in (hit.passage for hit in findings.hits):
        owner = personas[owners[rows[id(passage)]]]
        found.append(Found(passage=passage, persona=owner.id, url=shelf.url(owner.id, passage)))
    return Results(found=found, answers=findings.answers)


async def read(caller: Caller, document: str, persona: str | None, start: int) -> Page:
    """`document` is a name in the index, and is never opened as a path."""
    personas, shelf = _among(caller, persona), caller.workspace.snapshot.library.shelf
    await caller.count_request()
    for owner in personas:
        if passages := shelf.read(owner.id, caller.reader, document):
            break
    else:
        raise NoSuchDocument(f"There is no document {code(document)}. Give a `document` that `search` gave.")
    rest = [passage for passage in passages if passage.position >= start]
    if not rest:
        raise BadRequest(f"That document's last position is {passages[-1].position}.", "start")
    text, following = _as_markdown(rest)
    first = Found(passage=rest[0], persona=owner.id, url=shelf.url(owner.id, rest[0]))
    return Page(first=first, text=text, next=following)


def _among(caller: Caller, persona: str | None) -> tuple[Persona, ...]:
    return (caller.persona(persona),) if persona else caller.personas


def _as_markdown(passages: Sequence[Passage]) -> tuple[str, int | None]:
    """As many as fill a page, each under the headings that are new. Also the position of the next."""
    blocks: list[str] = []
    above: tuple[str, ...] = ()
    size = 0
    for passage in passages:
        if size and size + len(passage.text) > _PAGE_CHARACTERS:
            return "\n\n".join(blocks), passage.position
        for depth, heading in enumerate(passage.headings, 1):
            if passage.headings[:depth] != above[:depth]:
                blocks.append(f"{'#' * min(depth, 6)} {heading}")
                size += len(heading)
        blocks.append(passage.text)
        above, size = passage.headings, size + len(passage.text)
    return "\n\n".join(blocks), None
