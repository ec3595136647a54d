"""The running summary: notes in the speakers' own words, and after them a model's gist.

The notes never pass through the model, so a poor one cannot lose them.
"""

import asyncio
import logging
from collections.abc import Sequence

from bots.memory.history import Line, Shares
from bots.memory.notes import Notes
from bots.model.chat import ChatModel
from bots.model.errors import ModelError
from bots.model.tokens import MESSAGE_TOKENS, clip, estimate_tokens
from bots.model.types import ChatMessage, ChatRequest
from bots.text.formatting import fill
from bots.wording.prompts import MemoryPrompts

log = logging.getLogger(__name__)

_GIST = "> "
# Rebuilding the summary of a long conversation must not cost a call for every page of it.
_MOST_CALLS = 3


def due(history: Sequence[Line], context_tokens: int) -> Sequence[Line]:
    """The oldest lines, once the history is within a turn of outgrowing the room that prompts keep for it."""
    shares = Shares.of(context_tokens)
    costs = [shares.cost(line) for line in history]
    left = sum(costs)
    limit = shares.history - 2 * (shares.line + MESSAGE_TOKENS)
    if left <= limit:
        return ()
    count = 0
    # Many lines at once make it rare; stopping at a member's line keeps a question with its answer.
    while count < len(history) and (left > limit // 2 or history[count].role != "user"):
        if left <= limit and len(history) - count <= 2:
            break
        left -= costs[count]
        count += 1
    return history[:count]


async def fold(
    summary: str,
    lines: Sequence[Line],
    *,
    model: ChatModel | None,
    context_tokens: int,
    prompts: MemoryPrompts,
) -> str:
    tokens = Shares.of(context_tokens).summary
    gist = next((row.removeprefix(_GIST) for row in summary.split("\n") if row.startswith(_GIST)), "")
    if model:
        gist = await _retell(gist, lines, model, tokens // 3, prompts)
    gist = clip(_GIST + gist, tokens // 3) if gist else ""
    room = tokens - estimate_tokens(gist)
    notes = await asyncio.to_thread(
        Notes.read(summary).extended, lines, opening_tokens=tokens // 2, tokens=room
    )
    return f"{notes}\n{gist}".strip()


async def _retell(
    gist: str, lines: Sequence[Line], model: ChatModel, tokens: int, prompts: MemoryPrompts
) -> str:
    instruction = ChatMessage(role="system", content=fill(prompts.summarise, words=tokens // 2))
    for page in _last_pages(lines, model.context_tokens // 2):
        text = fill(prompts.summarise_input, summary=gist or "-", lines=page)
        request = ChatRequest(
            messages=(instruction, ChatMessage(role="user", content=text)), max_tokens=2 * tokens
        )
        try:
            reply = await model.complete(request)
        except ModelError as error:
            log.warning("The summary goes on without the model: %s", error)
            break
        gist = clip(" ".join(reply.text.split()), tokens) or gist
    return gist


def _last_pages(lines: Sequence[Line], tokens: int) -> list[str]:
    pages: list[list[str]] = []
    room = 0
    for line in reversed(lines):
        row = clip(f"{line.speaker}: {' '.join(line.text.split())}", tokens // 4)
        cost = estimate_tokens(row) + 1
        if cost > room:
            if len(pages) == _MOST_CALLS:
                break
            pages.append([])
            room = tokens
        pages[-1].append(row)
        room -= cost
    return ["\n".join(reversed(page)) for page in reversed(pages)]
