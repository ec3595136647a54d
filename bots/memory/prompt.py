"""One budget divides a model's context among all that a turn would like to send."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from bots.memory.budget import Claim, ListClaim, divide
from bots.memory.history import Line, Shares
from bots.memory.tail import fit_tail
from bots.model.messages import merge_turns
from bots.model.tokens import (
    MESSAGE_TOKENS,
    REQUEST_TOKENS,
    clip,
    estimate_message,
    estimate_messages,
    estimate_picture,
    estimate_tokens,
    estimate_tool,
    fitting_length,
)
from bots.model.types import ChatMessage, PicturePart, ToolSpec
from bots.text.formatting import fill
from bots.wording.prompts import MemoryPrompts
from personas.schema import Persona

_WHOLE_LINES = 4
_BLANK_LINE = 2
_RESUMED_TOKENS = 6
_PREFILL_INSTRUCTION_TOKENS = 24
_GAP = "\n[…]\n"


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """A request that fits the model's context."""

    messages: tuple[ChatMessage, ...]
    tools: tuple[ToolSpec, ...]
    """The tools to send: all that were offered, unless the last ones did not fit."""
    passages_kept: int
    reply_tokens: int
    first_line: int | None
    """The id of the oldest line of the history that got in."""


def compose(
    *,
    persona: Persona,
    instructions: Sequence[str],
    facts: Sequence[str],
    passages: Sequence[tuple[str, int]],
    summary: str,
    history: Sequence[Line],
    message: Line,
    pictures: Sequence[PicturePart] = (),
    shared: bool = False,
    tail: Sequence[ChatMessage] = (),
    tools: Sequence[ToolSpec] = (),
    context_tokens: int,
    reply_tokens: int,
    prompts: MemoryPrompts,
) -> Prompt:
    """`passages`: each with its tokens.

    `shared`: members' lines carry their names even while only one member has spoken.
    """
    shares = Shares.of(context_tokens)
    group = shared or len({line.author for line in (*history, message) if line.role == "user"}) > 1
    whole = [_turn(line, persona, group, prompts) for line in reversed(history)]
    short = [_clipped(turn, shares.shortened(line)) for turn, line in zip(whole, history[::-1], strict=True)]
    said = _turn(message, persona, group, prompts).text
    system, rules, known = persona.system.strip(), _join(*instructions), _join(*facts)
    notes = fill(prompts.summary, summary=summary) if summary else ""
    examples = [
        (ChatMessage(role="user", content=pair.user), ChatMessage(role="assistant", content=pair.assistant))
        for pair in persona.examples
    ]
    claims = _Claims(
        system=_text_claim(system),
        instructions=_text_claim(rules),
        summary=_text_claim(notes),
        facts=_text_claim(known),
        passages=ListClaim(tokens + _BLANK_LINE for _, tokens in passages),
        examples=ListClaim(map(estimate_messages, examples)),
        history=ListClaim(map(estimate_message, short)),
        recent=Claim(estimate_messages(whole[:_WHOLE_LINES]) - estimate_messages(short[:_WHOLE_LINES])),
        message=Claim(estimate_tokens(said)),
        pictures=ListClaim(map(estimate_picture, pictures)),
        tail=Claim(estimate_messages(tail)),
        tools=ListClaim(map(estimate_tool, tools)),
        reply=Claim(max(reply_tokens, 1)),
    )
    # The system turn, the member's message, and the turn that may open the history.
    frame = REQUEST_TOKENS + 3 * MESSAGE_TOKENS + _RESUMED_TOKENS
    if persona.prefill:
        frame += _PREFILL_INSTRUCTION_TOKENS + 2 * estimate_tokens(persona.prefill)
    divide(context_tokens - min(frame, context_tokens // 3), claims.rounds(context_tokens, shares))

    opening = _join(
        clip(system, claims.system.granted - _BLANK_LINE),
        clip(rules, claims.instructions.granted - _BLANK_LINE),
        clip(notes, claims.summary.granted - _BLANK_LINE),
        clip(known, claims.facts.granted - _BLANK_LINE),
        *(text for text, _ in passages[: claims.passages.count]),
    )
    past = _tapered(whole, short[: claims.history.count], claims.recent.granted)
    if past and past[0].role == "assistant":
        past.insert(0, ChatMessage(role="user", content=clip(prompts.resumed, _RESUMED_TOKENS)))
    messages = [
        *([ChatMessage(role="system", content=opening)] if opening else []),
        *(turn for pair in examples[: claims.examples.count] for turn in pair),
        *past,
        ChatMessage(role="user", content=pictures[: claims.pictures.count]).with_text(
            _both_ends(said, claims.message.granted)
        ),
        *fit_tail(tail, claims.tail.granted),
    ]
    return Prompt(
        messages=tuple(merge_turns(messages)),
        tools=tuple(tools[: claims.tools.count]),
        passages_kept=claims.passages.count,
        reply_tokens=claims.reply.granted,
        first_line=history[-claims.history.count].id if claims.history.count else None,
    )


@dataclass(frozen=True, kw_only=True)
class _Claims:
    system: Claim
    instructions: Claim
    summary: Claim
    facts: Claim
    passages: ListClaim
    examples: ListClaim
    history: ListClaim
    """Every line shortened, newest first."""
    recent: Claim
    """What the last lines need beyond that, to be whole."""
    message: Claim
    pictures: ListClaim
    tail: Claim
    tools: ListClaim
    reply: Claim

    def rounds(self, context: int, shares: Shares) -> list[tuple[Claim, float]]:
        essential = [
            (self.history, shares.history),
            (self.reply, 0.10 * context),
            (self.message, 0.08 * context),
            (self.summary, shares.summary + 0.03 * context),
            (self.instructions, 0.10 * context),
            (self.system, 0.15 * context),
            (self.tail, 0.10 * context),
        ]
        important = [
            (self.passages, min(self.passages.first, 0.35 * context)),
            (self.facts, 0.10 * context),
            (self.instructions, inf),
            (self.system, inf),
            (self.tools, 0.35 * context),
            (self.message, 0.30 * context),
            (self.pictures, 0.40 * context),
            (self.tail, 0.30 * context),
            (self.reply, 0.25 * context),
            (self.examples, 0.15 * context),
            (self.recent, 0.15 * context),
        ]
        rest = (self.tools, self.facts, self.summary, self.tail, self.passages, self.message, self.pictures)
        return [
            *essential,
            *important,
            *((c, inf) for c in (*rest, self.history, self.examples, self.recent, self.reply)),
        ]


def _turn(line: Line, persona: Persona, group: bool, prompts: MemoryPrompts) -> ChatMessage:
    if line.role == "assistant" and line.persona in (None, persona.id):
        return ChatMessage(role="assistant", content=line.text)
    # As an assistant turn, a colleague's line would teach the model to copy the label and the voice.
    label = prompts.colleague if line.role == "assistant" else prompts.member if group else "{text}"
    return ChatMessage(role="user", content=fill(label, name=line.speaker, text=line.text))


def _tapered(whole: Sequence[ChatMessage], short: Sequence[ChatMessage], extra: int) -> list[ChatMessage]:
    """Takes turns newest first and returns them oldest first, with the extra tokens spent on the newest."""
    turns = list(short)
    for index, turn in enumerate(short[:_WHOLE_LINES]):
        turns[index] = _clipped(whole[index], estimate_message(turn) - MESSAGE_TOKENS + extra)
        extra -= estimate_message(turns[index]) - estimate_message(turn)
    return turns[::-1]


def _both_ends(text: str, tokens: int) -> str:
    """The question about a long paste comes before it or after it."""
    each = (tokens - estimate_tokens(_GAP)) // 2
    if estimate_tokens(text) <= tokens or each < 8:
        return clip(text, tokens)
    return (
        text[: fitting_length(text, each)] + _GAP + text[len(text) - fitting_length(text, each, end=True) :]
    )


def _clipped(turn: ChatMessage, tokens: int) -> ChatMessage:
    return turn.with_text(clip(turn.text, tokens))


def _text_claim(text: str) -> Claim:
    return Claim(estimate_tokens(text) + _BLANK_LINE if text else 0)


def _join(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)
