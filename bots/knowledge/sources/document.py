"""A document that has been read, and its passages as the database and the worker hold them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from bots.knowledge.passage import Passage

STILL_IN_USE = " (its last good version is still in use)"


@dataclass(frozen=True, kw_only=True, slots=True)
class Document:
    """What was read from one file."""

    digest: str
    """Of the bytes last tried; empty if they should be tried again."""
    passages: tuple[Passage, ...] = ()
    """Of the last version that could be read."""
    fault: str = ""
    gap: str = ""
    """What is missing from the passages, as a clause for an admin."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that was left out, and why."""

    document: str
    cause: str


def pack(passages: Iterable[Passage]) -> str:
    return json.dumps(
        [[each.headings, each.text, each.page, each.link] for each in passages], ensure_ascii=False
    )


def unpack(name: str, packed: str) -> tuple[Passage, ...]:
    return tuple(
        Passage(document=name, position=position, headings=tuple(headings), text=text, page=page, link=link)
        for position, (headings, text, page, link) in enumerate(json.loads(packed))
    )
