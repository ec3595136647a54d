"""What else the search found for an answer. It is kept with the answer's button, for a down-vote."""

from collections.abc import Iterable, Sequence

from bots.conversation.buttons import Reference, Shown, ShowPassages
from bots.knowledge.limits import Reader
from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.search.parts import parts_of
from bots.knowledge.shelf import Shelf
from bots.text.formatting import escaped, shorten

_OFFERED = 3
_TITLE_WIDTH = 120
_OPENING_WIDTH = 140


def references(passages: Sequence[Passage]) -> tuple[Reference, ...]:
    """Without their text: who may see it is settled when they are offered."""
    return tuple(map(_reference, passages))


def still_visible(shelf: Shelf, persona: str, reader: Reader, kept: Sequence[Reference]) -> list[Passage]:
    """The best few of those that this reader may see, and that are still where they were."""
    visible, documents = shelf.visible(persona, reader), {each.document for each in kept}
    found = [
        passage
        for row, passage in enumerate(shelf.index.passages)
        if passage.document in documents and visible[row] and _reference(passage) in kept
    ]
    return sorted(found, key=lambda passage: kept.index(_reference(passage)))[:_OFFERED]


def listed(shelf: Shelf, persona: str, passages: Iterable[Passage]) -> str:
    lines = []
    for passage in passages:
        title, url = escaped(shorten(passage.title, _TITLE_WIDTH)), shelf.url(persona, passage)
        parts = (
            each.plain if each.header else each.text for each in parts_of(without_addresses(passage.text))
        )
        opening = escaped(shorten(" ".join(parts).replace("**", ""), _OPENING_WIDTH))
        lines.append(f"- [{title}]({url}): {opening}" if url else f"- **{title}**: {opening}")
    return "\n".join(lines)


def in_full(passages: Iterable[Passage], *, private: bool) -> ShowPassages:
    return ShowPassages(
        passages=tuple(Shown(title=each.title, text=each.text) for each in passages), private=private
    )


def _reference(passage: Passage) -> Reference:
    return Reference(document=passage.document, position=passage.position, title=passage.title)
