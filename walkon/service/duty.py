"""Which share of the work one process does."""

import re
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, kw_only=True)
class Shards:
    ids: range
    total: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?/([0-9]{1,5})", text.strip())
        if not found or not int(found[1]) <= int(found[2] or found[1]) < int(found[3]):
            raise ValueError(
                "Write FIRST-LAST/TOTAL or ID/TOTAL, counting from 0: 0-3/8 and 4-7/8 cover eight."
            )
        return cls(ids=range(int(found[1]), int(found[2] or found[1]) + 1), total=int(found[3]))

    def __str__(self) -> str:
        return f"{self.ids[0]}-{self.ids[-1]}/{self.total}"

    def covers(self, server: str) -> bool:
        """By Discord's formula."""
        return (int(server) >> 22) % self.total in self.ids


@dataclass(frozen=True, kw_only=True)
class Duty:
    listens: bool = True
    works: bool = True
    shards: Shards | None = None
    monitor: str | None = None
    """Processes on one machine share their settings, but not a port."""
