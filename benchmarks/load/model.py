"""A model server that takes a set time over one fixed answer."""

import re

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
        pause = self.seconds / 2 / len(_WORDS)
        return Say(self.seconds / 2, *(piece for word in _WORDS for piece in (pause, word)))
