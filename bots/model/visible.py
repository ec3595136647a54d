"""From a model's raw text to the text for a member, the same however it is cut into pieces."""

import re

_NAMES = ("think", "thinking", "thought")
_TAGS = tuple(f"<{slash}{name}>" for name in _NAMES for slash in ("", "/"))
_TAG = re.compile("|".join(_TAGS))


class VisibleText:
    """Leaves out reasoning and leading space, and starts with the prefill exactly once."""

    def __init__(self, *, prefill: str = "", expect_bare_reasoning: bool = False) -> None:
        self.saw_bare_reasoning = False
        """A closing tag came with no opening one: the template had opened it."""
        self._prefill = prefill.lstrip()
        self._undecided = expect_bare_reasoning
        self._thinking = False
        self._tagged = False
        self._unread = ""
        self._previous = ""
        self._held = ""
        self._shown: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._shown).strip()

    def feed(self, piece: str) -> str:
        """What can be shown now."""
        raw, self._unread = self._unread + piece, ""
        shown, start = "", 0
        for tag in _TAG.finditer(raw):
            before = raw[tag.start() - 1] if tag.start() else self._previous
            if before == "`" and not self._thinking:
                continue  # The answer is about the tag.
            shown += self._take(raw[start : tag.start()])
            start = tag.end()
            closing = tag[0].startswith("</")
            if closing and not self._tagged:
                self.saw_bare_reasoning = True
                shown, self._held, self._shown = "", "", []
            self._thinking, self._tagged, self._undecided = not closing, True, False
        end = raw.rfind("<", start)
        if end < 0 or not any(tag.startswith(raw[end:]) for tag in _TAGS):
            end = len(raw)
        self._unread, self._previous = raw[end:], raw[:end][-1:] or self._previous
        return shown + self._take(raw[start:end])

    def finish(self, *, whole: bool) -> str:
        """What was held back. Unless the reply is whole, that may be reasoning which never closed."""
        if self._undecided and not whole:
            return ""
        rest, self._unread, self._undecided = self._unread, "", False
        shown = self._take(rest)
        return shown if self._shown else self._open(final=True)

    def _take(self, text: str) -> str:
        if self._thinking or not text:
            return ""
        if self._shown:
            self._shown.append(text)
            return text
        self._held += text
        return "" if self._undecided else self._open(final=False)

    def _open(self, *, final: bool) -> str:
        """The reply's start, once it is clear whether the server or the model repeats the prefill."""
        seed, rest = self._prefill.rstrip(), self._held
        while seed:
            start = rest.lstrip()
            if not final and seed.lower().startswith(start.lower()):
                return ""
            if start[: len(seed)].lower() != seed.lower():
                break
            rest = start[len(seed) :]
            if (seed[-1].isalpha() and rest[:1].islower()) or (seed[-1].isdigit() and rest[:1].isdigit()):
                return self._begin(seed + rest)  # The prefill ended inside a word or a number.
        return self._begin(self._seeded(rest)) if rest.strip() else ""

    def _begin(self, text: str) -> str:
        self._shown.append(text)
        return text

    def _seeded(self, rest: str) -> str:
        seed = self._prefill.rstrip()
        if seed != self._prefill or not seed:
            return self._prefill + rest.lstrip()
        runs_together = seed[-1].isascii() and (seed[-1].isalnum() or seed[-1] in ",.:;!?")
        return f"{seed} {rest}" if runs_together and rest[0].isalnum() else seed + rest
