"""A model server that takes a set time over one fixed answer."""

import asyncio
import re
from itertools import chain

from tests.fakes.model import FakeModel, Say

ANSWER = (
    "The handbook covers that, and the section on it gives the exact figures [1]. "
    "Follow the steps there, and allow a few working days for any request. "
    "If your case is unusual, the person named in that section can make an exception."
)
_WORDS = re.findall(r"\s*\S+", ANSWER)


class TimedModel(FakeModel):
    """It streams a chunk for each word: all at the end, or with `paced` spread over the second half."""

    def __init__(self, seconds: float, *, paced: bool = False) -> None:
        super().__init__(answer=self._say)
        self.seconds, self._paced = seconds, paced

    def _say(self, body: dict) -> Say:
        self.requests.clear()
        if not (self._paced and body.get("stream")):
            return Say(self.seconds, *_WORDS)
        # Each at its own moment: pauses one after another would add up their lateness.
        moments = (self.seconds / 2 * (1 + place / len(_WORDS)) for place in range(1, len(_WORDS) + 1))
        return Say(*chain.from_iterable(zip(map(_after, moments), _WORDS, strict=True)))


def _after(seconds: float) -> asyncio.Event:
    due = asyncio.Event()
    asyncio.get_running_loop().call_later(seconds, due.set)
    return due
