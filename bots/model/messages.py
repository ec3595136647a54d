"""Reshaping a list of messages into what chat templates accept."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bots.model.types import ChatMessage
from bots.text.formatting import fill
from bots.wording.prompts import ModelPrompts


def merge_turns(messages: Iterable[ChatMessage]) -> list[ChatMessage]:
    """Joins neighbours of one role: many templates insist that roles alternate."""
    merged: list[ChatMessage] = []
    for message in messages:
        last = merged[-1] if merged else None
        if last and last.role == message.role != "tool" and last.name == message.name and not last.tool_calls:
            both = replace(message, content=(*last.pictures, *message.pictures))
            merged[-1] = both.with_text(_join(last.text, message.text))
        else:
            merged.append(message)
    return merged


def with_instruction(messages: Sequence[ChatMessage], instruction: str) -> list[ChatMessage]:
    if messages and messages[0].role == "system":
        return [messages[0].with_text(_join(messages[0].text, instruction)), *messages[1:]]
    return [ChatMessage(role="system", content=instruction), *messages]


def without_system_role(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    return merge_turns(replace(turn, role="user") if turn.role == "system" else turn for turn in messages)


def without_tools(messages: Sequence[ChatMessage], prompts: ModelPrompts) -> list[ChatMessage]:
    """Tells tool calls and their results in plain turns."""
    names = tool_names(messages)

    def retell(message: ChatMessage) -> ChatMessage:
        if message.role == "tool":
            name = names.get(message.tool_call_id, "a tool")
            result = fill(prompts.tool_result, name=name, result=message.text)
            return ChatMessage(role="user", content=result)
        calls = [fill(prompts.tool_call, name=c.name, arguments=c.arguments) for c in message.tool_calls]
        return replace(message.with_text(_join(message.text, *calls)), tool_calls=())

    return merge_turns(map(retell, messages))


def without_pictures(messages: Sequence[ChatMessage], prompts: ModelPrompts) -> list[ChatMessage]:
    return [
        replace(each, content=()).with_text(_join(each.text, prompts.picture_left_out))
        if each.pictures
        else each
        for each in messages
    ]


def tool_names(messages: Sequence[ChatMessage]) -> dict[str | None, str]:
    return {call.id: call.name for message in messages for call in message.tool_calls}


def _join(*texts: str | None) -> str:
    return "\n\n".join(text for text in texts if text)
