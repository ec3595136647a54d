"""Requests that the model tests share."""

from bots.model.types import ChatMessage, ChatRequest, ToolCall, ToolSpec

WEATHER = ToolSpec(
    name="weather",
    description="The forecast.",
    parameters={"type": "object", "properties": {"city": {"enum": ["Oslo", "Rome"]}}, "required": ["city"]},
)
TOOL_ROUND = (
    ChatMessage(role="user", content="Is it cold?"),
    ChatMessage(
        role="assistant",
        content=None,
        tool_calls=(ToolCall(id="c1", name="weather", arguments='{"city": "Oslo"}'),),
    ),
    ChatMessage(role="tool", content="-4 degrees", tool_call_id="c1"),
)


def ask(text="How much leave do I get?", **fields):
    return ChatRequest(**{"messages": [ChatMessage(role="user", content=text)]} | fields)


async def streamed(model, request=None):
    """The visible text, and the reply."""
    *pieces, reply = [piece async for piece in model.stream(request or ask())]
    return "".join(pieces), reply
