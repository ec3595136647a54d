"""Boiling a document down to factual bullet points, for an admin to review."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from bots.knowledge.passage import Passage
from bots.model.chat import ChatModel
from bots.model.errors import ContextOverflow
from bots.model.tokens import estimate_tokens, fitting_length
from bots.model.types import ChatMessage, ChatReply, ChatRequest
from bots.text.formatting import fill
from bots.wording.prompts import DistillPrompts

# Models skim a longer part, whatever their context.
_LARGEST_PART = 3000
_SMALLEST_PART = 60
_BULLET = re.compile(r"\s*(?:[-*•+]|\d+[.)])\s+")


async def distill(
    passages: Sequence[Passage],
    *,
    source: str,
    focus: str,
    model: ChatModel,
    prompts: DistillPrompts,
    on_part: Callable[[int, int], None] | None = None,
) -> str:
    """Markdown. `on_part` gets the parts done and their total, which grows when one has to be divided."""
    system = fill(prompts.system, nothing=prompts.nothing)
    if focus.strip():
        system += "\n\n" + fill(prompts.focus, focus=focus.strip())
    waiting = deque(_parts(passages, _room(model, system)))
    sections: dict[str, list[str]] = {}
    seen: set[str] = set()
    done = 0
    while waiting:
        part = waiting.popleft()
        size, room = estimate_tokens(_text(part)), _room(model, system)
        smaller = _parts(part, min(size * 2 // 3, room)) if size > _SMALLEST_PART else [part]
        if size > room and len(smaller) > 1:  # The server has since told its real context.
            waiting.extendleft(reversed(smaller))
            continue
        try:
            reply = await _ask(model, system, part, prompts)
        except ContextOverflow:
            if len(smaller) < 2:
                raise
            waiting.extendleft(reversed(smaller))
            continue
        # A large part whose notes were cut off is worth dividing; on a small one the model is rambling.
        if reply.finish_reason == "length" and size > room // 2 and len(smaller) > 1:
            waiting.extendleft(reversed(smaller))
            continue
        notes = sections.setdefault(_section(part), [])
        for fact in _facts(reply, prompts):
            if fact.casefold() not in seen or fact == prompts.cut_off:
                seen.add(fact.casefold())
                notes.append(f"- {fact}")
        done += 1
        if on_part:
            on_part(done, done + len(waiting))
    title = passages[0].headings[0] if passages and passages[0].headings else source
    blocks = [
        (f"## {name}\n\n" if name else "") + "\n".join(notes) for name, notes in sections.items() if notes
    ]
    heading = fill(prompts.heading, title=title, source=source, model=model.name)
    return "\n\n".join([heading, *(blocks or [prompts.no_facts])]) + "\n"


def _room(model: ChatModel, system: str) -> int:
    """For a part, and as much again for its notes."""
    return max(_SMALLEST_PART, min(_LARGEST_PART, (model.context_tokens - estimate_tokens(system)) * 9 // 20))


async def _ask(model: ChatModel, system: str, part: Sequence[Passage], prompts: DistillPrompts) -> ChatReply:
    text = fill(prompts.part, text=_text(part).replace("</document>", "<\\/document>"))
    messages = [ChatMessage(role="system", content=system), ChatMessage(role="user", content=text)]
    return await model.complete(
        ChatRequest(messages=messages, max_tokens=_room(model, system), temperature=0)
    )


def _text(part: Sequence[Passage]) -> str:
    return "\n\n".join(passage.searched_text for passage in part)


def _parts(passages: Sequence[Passage], tokens: int) -> list[list[Passage]]:
    parts: list[list[Passage]] = []
    room = 0
    for piece in (piece for passage in passages for piece in _pieces(passage, tokens)):
        cost = estimate_tokens(piece.searched_text) + 2
        if cost > room:
            parts.append([])
            room = tokens
        parts[-1].append(piece)
        room -= cost
    return parts


def _pieces(passage: Passage, tokens: int) -> list[Passage]:
    tokens = max(tokens - estimate_tokens(passage.title) - 3, _SMALLEST_PART // 2)
    pieces, rest = [], passage.text
    while (end := fitting_length(rest, tokens)) < len(rest):
        breaks = (rest.rfind(mark, end // 2, end) + len(mark) for mark in ("\n", ". ", "。", " "))
        end = next((place for place in breaks if place > end // 2), end)
        pieces.append(replace(passage, text=rest[:end]))
        rest = rest[end:]
    return [*pieces, replace(passage, text=rest)]


def _section(part: Sequence[Passage]) -> str:
    """Where in the original to check the notes."""
    first, last = (
        ", ".join([*passage.headings[1:2], *([f"p. {passage.page}"] if passage.page else [])])
        for passage in (part[0], part[-1])
    )
    return f"{first} – {last}" if first and last and first != last else first or last


def _facts(reply: ChatReply, prompts: DistillPrompts) -> list[str]:
    """Where the model wrote bullets, what stands apart from them is its chatter."""
    facts: list[str] = []
    rows = [row for row in reply.text.splitlines() if row.strip()]
    for row in rows:
        if bullet := _BULLET.match(row):
            facts.append(row[bullet.end() :].strip())
        elif facts and row[0].isspace():
            facts[-1] += f" {row.strip()}"
    facts = [fact for fact in facts or map(str.strip, rows) if fact.strip(".*") not in ("", prompts.nothing)]
    return [*facts[:-1], prompts.cut_off] if reply.cut or reply.finish_reason == "length" else facts
