"""The one loop in which a persona's model writes and calls tools, as the speaker or as a specialist."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bots.knowledge.passage import Passage
from bots.model.chat import ChatModel
from bots.model.errors import ContextOverflow
from bots.model.types import ChatMessage, ChatReply
from bots.turn.agent.chaining import Chaining
from bots.turn.agent.prompting import SHRINKING, Asking, Task, ask
from bots.turn.agent.retrieving import rest_on
from bots.turn.agent.toolbox import Toolbox
from bots.turn.turn import Turn
from storage import journal
from storage.errors import StorageError

_LOOK_SECONDS = 2.0

Write = Callable[[Asking], Awaitable[ChatReply]]
"""Makes one model call. The speaker's shows drafts meanwhile."""


@dataclass(frozen=True, kw_only=True)
class Round:
    """One reply of the model."""

    asking: Asking
    reply: ChatReply


async def rounds(
    turn: Turn,
    model: ChatModel,
    task: Task,
    toolbox: Toolbox,
    passages: Sequence[Passage],
    *,
    write: Write,
    most: int,
    chaining: Chaining | None = None,
) -> AsyncGenerator[Round, None]:
    """Yields each reply before its calls are run. It ends early after a call that ends the work."""
    rest_on(turn, task.persona, passages)
    if toolbox.has_remote_tools:
        task = replace(
            task, instructions=[*task.instructions, turn.phrasebook.tool_prompts.remote_tools_prompt]
        )
    tail: list[ChatMessage] = []

    async def call_model(*, last: bool) -> tuple[Asking, ChatReply]:
        known = list(dict.fromkeys((*toolbox.passages, *passages)))
        for share in SHRINKING:
            tools = toolbox.specs if model.takes_tools else ()
            tokens = int(model.context_tokens * share)
            asking = ask(turn, task, passages=known, tools=tools, tail=tail, context_tokens=tokens)
            if last and asking.request.tools:
                asking = replace(asking, request=replace(asking.request, tool_choice="none"))
            if chaining:
                asking = replace(asking, request=chaining.continued(asking.request))
            try:
                return asking, await _while_wanted(turn, write(asking))
            except ContextOverflow:
                if share == SHRINKING[-1]:
                    raise
        raise AssertionError("The last share returns or raises.")

    for left in reversed(range(most)):
        asking, reply = await call_model(last=not left)
        if chaining:
            chaining.advance(reply)
        yield Round(asking=asking, reply=reply)
        if not (reply.tool_calls and left):
            return
        tail.append(reply.message)
        # What may end the work comes last, so that an item which is saved beside it is there for the guest.
        for call in sorted(reply.tool_calls, key=lambda call: toolbox.may_end(call.name)):
            result = await toolbox.call(call)
            if result.ends:
                return
            tail.append(ChatMessage(role="tool", content=result.said, tool_call_id=call.id, name=call.name))


async def _while_wanted(turn: Turn, call: Awaitable[ChatReply]) -> ChatReply:
    """Hangs up, and raises Superseded, once the question is deleted. Another process may hear of that."""
    writing = asyncio.ensure_future(call)
    try:
        while not (await asyncio.wait([writing], timeout=_LOOK_SECONDS))[0]:
            with suppress(StorageError):
                async with turn.core.database.read(brief=True) as connection:
                    await journal.require_not_erased(connection, turn.inbox_id)
        return writing.result()
    finally:
        writing.cancel()
        await asyncio.gather(writing, return_exceptions=True)
