"""What every kind of remote source does: go through its documents, and say how each stands."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from bots.knowledge.reading.formats import MEGABYTE
from storage.remote_sources import Entry

MOST_DOCUMENTS = 50_000
MOST_BYTES = 2048 * MEGABYTE
MOST_SECONDS = 6 * 3600
USER_AGENT = "Walkon (a self-hosted chat bot that reads documentation)"


class SourceFailed(Exception):
    """The run cannot go on. The text is a clause for an admin, and holds no secret."""


@dataclass(frozen=True, kw_only=True)
class Before:
    """What earlier runs left."""

    entries: Mapping[str, Entry]
    """Only those that need not be fetched again if they are unchanged."""
    version: str
    """Of the whole source, if all of that version is stored."""
    links: Callable[[str], Awaitable[list[str]]]
    """Those that were stored with a path."""


@dataclass(frozen=True, kw_only=True)
class Fetched:
    """A document's bytes."""

    path: str
    filename: str
    """Its ending tells the format."""
    data: bytes
    digest: str
    address: str = ""
    version: str = ""
    links: tuple[str, ...] = ()
    if_empty: str = ""
    """The likely cause, should it hold no text."""


@dataclass(frozen=True)
class Unchanged:
    """A document that is as it was stored."""

    path: str


@dataclass(frozen=True)
class Unavailable:
    """A document that cannot be had for now, so what is stored of it stays."""

    path: str
    cause: str


@dataclass(frozen=True)
class LeftOut:
    """A document that is gone or not to be read, so what is stored of it goes."""

    path: str
    cause: str


@dataclass(frozen=True, kw_only=True)
class End:
    """The last thing that a run yields."""

    complete: bool = True
    """Whether a document that was not named can be taken as gone."""
    version: str = ""
    """If it is the one in `Before`, no document need have been named."""


Finding = Fetched | Unchanged | Unavailable | LeftOut | End


class Origin(Protocol):
    """A place that documents are fetched from."""

    def read(self, before: Before) -> AsyncGenerator[Finding, None]:
        """Names each path once. Raises SourceFailed."""
