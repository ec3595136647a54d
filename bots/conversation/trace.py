"""The account of a turn, which `why` shows. It holds verdicts and scores, not the member's text."""

import time
from dataclasses import dataclass, field

from storage.tables import Json


@dataclass
class Trace:
    steps: list[Json] = field(default_factory=list)
    outcome: str = "ignored"
    tokens: int = 0
    cost: float = 0.0
    _last: float = field(default_factory=time.perf_counter)

    def note(self, stage: str, **details: object) -> None:
        """A step takes the time since the one before it."""
        now = time.perf_counter()
        said = {name: value for name, value in details.items() if value not in (None, "", [], {}, ())}
        self.steps.append({"stage": stage, "ms": round((now - self._last) * 1000, 1), **said})
        self._last = now
