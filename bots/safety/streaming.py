"""Lets a reply through sentence by sentence, while the model is still writing it."""

from bots.safety.outgoing import Flag, OutgoingFilter
from bots.text.sentences import settled_ends

# Text that is held back is read again only once it has grown by this factor, which keeps the cost linear.
_GROWTH = 1.25


class StreamGuard:
    """Decides at sentence ends alone, so that how the text was chunked changes nothing."""

    def __init__(self, filter: OutgoingFilter) -> None:
        self.flag: Flag | None = None
        """Once set, nothing more is released."""
        self._filter = filter
        self._text = ""
        self._released = 0
        self._ends: list[int] = []
        self._last_end = 0
        self._next_look = 0

    def feed(self, chunk: str, *, ends: bool = False) -> str:
        """The text that may now be shown, after what was released before. `ends`: it ends a sentence."""
        if self.flag:
            return ""
        before, scanned = self._released, len(self._text)
        self._text += chunk
        for end in (*settled_ends(self._text, scanned), *[len(self._text)] * ends):
            if end > self._last_end and not self.flag:
                blank = self._text[self._last_end : end].isspace()
                self._last_end = end
                self._ends.append(end)
                if end >= self._next_look and not blank:
                    self._look(end)
        return self._text[before : self._released]

    def finish(self) -> str:
        """The rest, if the whole reply passes."""
        self.flag = self.flag or self._filter.check(self._text)
        if self.flag:
            return ""
        before, self._released = self._released, len(self._text)
        return self._text[before:]

    def _look(self, end: int) -> None:
        cleared = self._filter.clear(self._text[:end], self._released)
        if isinstance(cleared, Flag):
            self.flag = cleared
            return
        self._released = max((at for at in self._ends if at <= cleared), default=self._released)
        self._ends = [at for at in self._ends if at > self._released]
        self._next_look = self._released + int((end - self._released) * _GROWTH)
