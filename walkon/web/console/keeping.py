"""What the console holds in memory between requests: conversations in the playground, and pending changes."""

import secrets
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from aiohttp import web

if TYPE_CHECKING:
    from bots.admin.playground import Playground
    from walkon.web.console.pages.previews import Pending

T = TypeVar("T")


class Recent(Generic[T]):
    """The last few that were used. Each is found only by the one for whom it was kept."""

    def __init__(self, most: int, most_each: int, on_drop: Callable[[T], object] = lambda _: None) -> None:
        self._most, self._most_each, self._on_drop = most, most_each, on_drop
        self._items: OrderedDict[tuple[Hashable, str], T] = OrderedDict()

    def add(self, owner: Hashable, item: T) -> str:
        """Makes room among the owner's own first, so that one admin cannot push out everyone else's."""
        own = [key for key in self._items if key[0] == owner]
        if len(own) >= self._most_each or len(self._items) >= self._most:
            self.drop(*(own[0] if len(own) >= self._most_each else next(iter(self._items))))
        id = secrets.token_hex(8)
        self._items[owner, id] = item
        return id

    def get(self, owner: Hashable, id: str) -> T | None:
        if (owner, id) in self._items:
            self._items.move_to_end((owner, id))
        return self._items.get((owner, id))

    def drop(self, owner: Hashable, id: str) -> None:
        if (item := self._items.pop((owner, id), None)) is not None:
            self._on_drop(item)


@dataclass(kw_only=True)
class Kept:
    """Of one web server."""

    is_demo: bool
    playgrounds: "Recent[Playground]" = field(default_factory=lambda: Recent(100, 10))
    # Few, since each may hold uploaded files.
    changes: "Recent[Pending]" = field(default_factory=lambda: Recent(12, 3, lambda each: each.cancel()))


KEPT = web.AppKey("kept", Kept)
