"""From a model's raw text to the text for a member, the same however it is cut into pieces."""

from bots.model.template import TemplateReader
from bots.model.types import ChatRequest, ToolCall
from bots.model.written_calls import runnable

_MOST_REPEATS = 8


class VisibleText:
    """Leaves out the template's markup and leading space, and starts with the prefill exactly once."""

    def __init__(self, request: ChatRequest, *, expect_bare_reasoning: bool = False) -> None:
        self._request = request
        self._template = TemplateReader(
            tools=[tool.name for tool in request.tools],
            wants_json=request.response_format is not None,
            expect_bare_reasoning=expect_bare_reasoning,
        )
        self._prefill = request.prefill.lstrip()
        self._undecided = expect_bare_reasoning
        self._held: list[str] = []
        self._shown: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._shown).strip()

    @property
    def saw_reasoning(self) -> bool:
        return self._template.saw_reasoning

    @property
    def saw_bare_reasoning(self) -> bool:
        """A closing tag came with no opening one: the template had opened it."""
        return self._template.saw_bare_reasoning

    @property
    def wrote_call(self) -> bool:
        """A tool call was left in the text, whether or not it can be run."""
        return bool(self._template.calls)

    def calls(self) -> tuple[ToolCall, ...]:
        """Those left in the text that can be run."""
        return runnable(self._template.calls, self._request)

    def feed(self, piece: str) -> str:
        """What can be shown now."""
        return self._take(piece, last=False)

    def finish(self, *, whole: bool) -> str:
        """What was held back. Unless the reply is whole, that may be reasoning which never closed."""
        shown = self._take("", last=True)
        if self._undecided and not whole:
            return ""
        return shown if self._shown else self._open(final=True)

    def _take(self, piece: str, *, last: bool) -> str:
        knew = self.saw_bare_reasoning
        text = self._template.feed(piece, last=last)
        if self.saw_bare_reasoning and not knew:
            self._held, self._shown = [], []
        self._undecided &= not self._template.saw_reasoning
        if self._shown:
            self._shown.append(text)
            return text
        self._held.append(text)
        return "" if self._undecided or not text.strip() else self._open(final=False)

    def _open(self, *, final: bool) -> str:
        """The reply's start, once it is clear whether the server or the model repeats the prefill."""
        seed, rest = self._prefill.rstrip(), "".join(self._held)
        for _ in range(_MOST_REPEATS if seed else 0):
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
