"""What the console holds in memory between requests: conversations in the playground, and pending changes."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from aiohttp import web

if TYPE_CHECKING:
    from bots.admin.playground import Playground
    from walkon.web.console.pages.previews import Pending

T = TypeVar("T")

_KEPT_SECONDS = 24 * 3600


class Recent(Generic[T]):
    """The last few that were used, for a day. Each is found only by the one for whom it was kept."""

    def __init__(self, most: int, most_each: int, on_drop: Callable[[T], object] = lambda _: None) -> None:
        self._most, self._most_each, self._on_drop = most, most_each, on_drop
        self._items: OrderedDict[tuple[Hashable, str], tuple[float, T]] = OrderedDict()

    def add(self, owner: Hashable, item: T) -> str:
        """Makes room among the owner's own first, so that one admin cannot push out everyone else's."""
        self._drop_old()
        own = [key for key in self._items if key[0] == owner]
        if len(own) >= self._most_each or len(self._items) >= self._most:
            self.drop(*(own[0] if len(own) >= self._most_each else next(iter(self._items))))
        id = secrets.token_hex(8)
        self._items[owner, id] = time.time(), item
        return id

    def get(self, owner: Hashable, id: str) -> T | None:
        self._drop_old()
        if (owner, id) not in self._items:
            return None
        self._items.move_to_end((owner, id))
        return self._items[owner, id][1]

    def drop(self, owner: Hashable, id: str) -> None:
        if kept := self._items.pop((owner, id), None):
            self._on_drop(kept[1])

    def _drop_old(self) -> None:
        for key in [key for key, (at, _) in self._items.items() if time.time() - at > _KEPT_SECONDS]:
            self.drop(*key)


@dataclass(kw_only=True)
class Kept:
    """Of one web server."""

    is_demo: bool
    playgrounds: "Recent[Playground]" = field(default_factory=lambda: Recent(100, 10))
    # Few, since each may hold uploaded files.
    changes: "Recent[Pending]" = field(default_factory=lambda: Recent(12, 3, lambda each: each.cancel()))


KEPT = web.AppKey("kept", Kept)
