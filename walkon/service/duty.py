"""Which share of the work one process does."""

import re
from dataclasses import dataclass

from adapters.registry import Shards


def parse_shards(text: str) -> Shards:
    found = re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?/([0-9]{1,5})", text.strip())
    if not found or not int(found[1]) <= int(found[2] or found[1]) < int(found[3]):
        raise ValueError("Write FIRST-LAST/TOTAL or ID/TOTAL, counting from 0: 0-3/8 and 4-7/8 cover eight.")
    return Shards(ids=range(int(found[1]), int(found[2] or found[1]) + 1), total=int(found[3]))


@dataclass(frozen=True, kw_only=True)
class Duty:
    """Whether a process listens, takes turns, or both."""

    listens: bool = True
    works: bool = True
    shards: Shards | None = None
    monitor: str | None = None
    """Processes on one machine share their settings, but not a port."""
    web: str | None = None
