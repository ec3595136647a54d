"""Fitting a turn's tool calls and results into the room that is left for them."""

from collections.abc import Sequence
from dataclasses import replace

from bots.model.tokens import clip, estimate_messages, estimate_tokens
from bots.model.types import ChatMessage

# With less than this for each text, it is better to lose the oldest call altogether.
_LEAST_TOKENS = 8


def fit_tail(tail: Sequence[ChatMessage], tokens: int) -> list[ChatMessage]:
    """Cuts the longest texts first. A call never loses its results, since servers refuse that."""
    if estimate_messages(tail) <= tokens:
        return list(tail)
    starts = (index for index, message in enumerate(tail) if message.role == "assistant")
    kept = next(
        (tail[start:] for start in starts if estimate_messages(_cut(tail[start:], _LEAST_TOKENS)) <= tokens),
        (),
    )
    low, high = _LEAST_TOKENS, tokens
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if estimate_messages(_cut(kept, middle)) <= tokens else (low, middle - 1)
    return _cut(kept, low)


def _cut(messages: Sequence[ChatMessage], each: int) -> list[ChatMessage]:
    return [
        replace(
            message.with_text(clip(message.text, each)) if message.text else message,
            tool_calls=tuple(
                call if estimate_tokens(call.arguments) <= each else replace(call, arguments="{}")
                for call in message.tool_calls
            ),
        )
        for message in messages
    ]
