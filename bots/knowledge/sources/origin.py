"""What every kind of remote source does: go through its documents, and say how each stands."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from bots.knowledge.reading.formats import MEGABYTE
from storage.remote_sources import Entry

USER_AGENT = "Walkon (a self-hosted chat bot that reads documentation)"


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """How far one run through a source may go."""

    documents: int
    megabytes: int
    minutes: int
    depth: int = 1000
    public_only: bool
    """Whether even the address that was given must be a public one."""
    advice: str
    """What to do about a source that is beyond them."""

    @property
    def bytes(self) -> int:
        return self.megabytes * MEGABYTE

    def passed(self, how: str) -> "SourceFailed":
        return SourceFailed(f"{how}; {self.advice}", will_recur=True)


OF_THE_FOLDER = Bounds(
    documents=50_000, megabytes=2048, minutes=360, public_only=False, advice="name a part, or use `exclude`"
)
FROM_CHAT = Bounds(
    documents=10_000, megabytes=500, minutes=60, public_only=True, advice="give the address of a part"
)


class SourceFailed(Exception):
    """The run cannot go on. The text is a clause for an admin, and holds no secret."""

    def __init__(self, cause: str, *, wait: float = 0, will_recur: bool = False) -> None:
        """`wait`: the seconds for which the server wants no request."""
        super().__init__(cause)
        self.wait = wait
        self.will_recur = will_recur


@dataclass(frozen=True, kw_only=True)
class Before:
    """What earlier runs left."""

    entries: Mapping[str, Entry]
    """One that must be read again, changed or not, has no digest."""
    version: str = ""
    """Of the whole source, if all of that version is stored."""
    skipped: Collection[str] = ()
    """The paths that the last run could not read."""
    links: Callable[[Sequence[str]], Awaitable[dict[str, str]]]
    """Those that were stored with some paths, one a line."""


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
    links: Sequence[str] = ()
    if_empty: str = ""
    """The likely cause, should it hold no text."""
    refusal: str = ""
    """Why its text is not to be read, though its links count."""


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


@dataclass(frozen=True)
class Version:
    """Of the whole source. If it is the one in `Before`, no document need be named."""

    version: str


Finding = Fetched | Unchanged | Unavailable | LeftOut | Version


class Origin(Protocol):
    """A place that documents are fetched from."""

    def read(self, before: Before) -> AsyncGenerator[Finding, None]:
        """Names each path once; one that it has not named by its end is gone. Raises SourceFailed."""
