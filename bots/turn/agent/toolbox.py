"""The tools that one persona has in one turn, and the checks that every call passes."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from pydantic import ValidationError

from bots.conversation import trace as steps
from bots.knowledge.passage import Passage
from bots.model.tokens import clip
from bots.model.types import ToolCall, ToolSpec
from bots.text.formatting import fill
from bots.tools.tool import BadArguments, Result, Tool, failure
from bots.turn.agent.journal import once
from bots.turn.agent.offering import offer
from bots.turn.turn import Turn

MOST_CALLS = 24
_FAULTS = 5
_ECHOED_TOKENS = 60


class Toolbox:
    """The tools of one persona, and what their calls have given so far."""

    def __init__(self, turn: Turn, tools: Iterable[Tool] = ()) -> None:
        self._turn = turn
        self._tools: dict[str, Tool] = {}
        self.passages: list[Passage] = []
        """What its searches have found, latest first."""
        self.results: list[str] = []
        """Of the calls that worked. An answer may rest on them."""
        self.calls: list[tuple[ToolCall, Result]] = []
        self.on_call: Callable[[ToolCall, Result], None] = lambda _call, _result: None
        self.add(tools)

    @property
    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self._tools.values()]

    @property
    def has_remote_tools(self) -> bool:
        return any(tool.is_remote for tool in self._tools.values())

    def may_end(self, name: str) -> bool:
        return name in self._tools and self._tools[name].may_end

    async def call(self, call: ToolCall) -> Result:
        if self.may_end(call.name):
            tool = self._tools.pop(call.name)
            return await tool.run(tool.read(call.arguments))
        result = await self.run(call.name, call.arguments)
        self.calls.append((call, result))
        self.on_call(call, result)
        return result

    def add(self, tools: Iterable[Tool]) -> None:
        """Of two with one name, the first stays."""
        for tool in tools:
            self._tools.setdefault(tool.name, tool)

    async def run(self, name: str, arguments: str) -> Result:
        turn = self._turn
        # A guest's reply would carry what the call leaves for it, such as a file or a confirmation.
        turn.audience.narrow(to_asker=turn.speaker.private)
        result = await self._checked(name, arguments)
        tool = self._tools.get(name)
        turn.trace.note(
            steps.ToolUse(name=(tool.title or name) if tool else "(unknown)", failed=result.failed)
        )
        turn.part.active_item = result.item or turn.part.active_item
        if result.file:
            turn.output.files.append(result.file)
        self.passages = list(dict.fromkeys((*result.passages, *self.passages)))
        if not result.failed:
            self.results.append(result.text)
        return result

    async def _checked(self, name: str, written: str) -> Result:
        turn, prompts, tool = self._turn, self._turn.phrasebook.tool_prompts, self._tools.get(name)
        if tool is None:
            known = ", ".join(self._tools) or "none"
            return failure(fill(prompts.no_such_tool, name=clip(name, _ECHOED_TOKENS), tools=known))
        turn.tool_state.tool_calls += 1
        if turn.tool_state.tool_calls > MOST_CALLS:
            return failure(prompts.too_many_calls)
        written = _mended(written)
        try:
            given = tool.read(written)
        except ValidationError as error:
            faults = [(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()]
            return failure(fill(prompts.bad_arguments, name=name, faults=_worded(faults)))
        except BadArguments as error:
            return failure(fill(prompts.bad_arguments, name=name, faults=_worded(error.faults)))
        except Exception as error:  # From a validator of the admin's own.
            return failure(fill(prompts.bad_arguments, name=name, faults=type(error).__name__))
        if tool.confirm:
            return await offer(turn, tool, json.loads(written))
        if tool.has_effects:
            return await once(turn, tool, json.loads(written), partial(tool.run, given))
        return await tool.run(given)


def _mended(written: str) -> str:
    """Small models get quotes and commas wrong. Arguments that were cut off are not guessed at."""
    import json_repair

    written = written.strip()
    if written in ("", "null"):
        return "{}"
    if written.endswith("}"):
        with suppress(ValueError, RecursionError):
            return json.dumps(json_repair.loads(written), allow_nan=False)
        return ""
    return written


def _worded(faults: Sequence[tuple[str, str]]) -> str:
    return " ".join(clip(f"{at or 'arguments'}: {what}.", _ECHOED_TOKENS) for at, what in faults[:_FAULTS])
