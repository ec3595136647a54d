"""Trying a model with what a turn really sends, for `walkon doctor`."""

from collections.abc import Sequence
from dataclasses import replace

from bots.chat.platform import Finding
from bots.config.model import ModelSettings
from bots.model.client import ModelClient
from bots.model.errors import ModelError
from bots.model.quirks import EFFORT_WITH_TOOLS, THINKS
from bots.model.types import ChatMessage, ChatReply, ChatRequest, ToolSpec, reply_limit
from personas.schema import Persona

_REPLY_TOKENS = 700
# Servers differ over a system prompt and over earlier turns, so both are there.
_OPENING = (
    ChatMessage(role="system", content="You answer in one short sentence."),
    ChatMessage(role="user", content="Are you there?"),
    ChatMessage(role="assistant", content="Yes, I am here."),
)
_GREETING = ChatMessage(role="user", content="Say hello in five words.")
_TOOL_TASK = ChatMessage(role="user", content="Call the ping tool, and tell me what it says.")
_PING = ToolSpec(
    name="ping",
    description="Checks the line.",
    parameters={"type": "object", "properties": {"note": {"type": "string"}}},
)
_ROUNDS = 3
_WITHOUT_TOOLS = (
    "Answers and handoffs work, but a persona's `tools` and `specialists` do not. For those, choose a model "
    "that calls tools (llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice)."
)


async def probe(settings: ModelSettings, personas: Sequence[Persona] = ()) -> list[Finding]:
    """`personas`: those that use it. What Walkon works around at no loss counts as sound."""
    subject = f"Model {settings.name}"
    async with ModelClient(settings) as model:
        try:
            await model.complete(_request(_GREETING))
        except ModelError as error:
            return [Finding(subject=subject, ok=False, detail=str(error))]
        thinks = " It thinks first, and is given room for that." if THINKS in model.quirks.known() else ""
        findings = [Finding(subject=subject, ok=True, detail=f"It answers.{thinks}")]
        for aspect, check in (
            ("streaming", _streaming),
            ("tools", _tools),
            ("options", _options),
            ("context", _context),
        ):
            try:
                finding = await check(model, personas)
            except ModelError as error:
                finding = _fault(str(error))
            findings.append(replace(finding, subject=f"{subject}: {aspect}"))
        return findings


def _sound(detail: str) -> Finding:
    return Finding(subject="", ok=True, detail=detail)


def _warning(detail: str) -> Finding:
    return replace(_sound(detail), warning=True)


def _fault(detail: str) -> Finding:
    return Finding(subject="", ok=False, detail=detail)


def _request(message: ChatMessage, persona: Persona | None = None) -> ChatRequest:
    request = ChatRequest(messages=(*_OPENING, message))
    if persona:
        request = replace(request, options=persona.options, prefill=persona.prefill)
    return request if reply_limit(request) else replace(request, max_tokens=_REPLY_TOKENS)


async def _streamed(model: ModelClient, request: ChatRequest) -> tuple[int, ChatReply]:
    """How many pieces of text came, and the reply."""
    *pieces, reply = [piece async for piece in model.stream(request)]
    assert isinstance(reply, ChatReply)
    return len(pieces), reply


async def _streaming(model: ModelClient, _personas: Sequence[Persona]) -> Finding:
    pieces, reply = await _streamed(model, _request(_GREETING))
    fix = "If a proxy stands before the server, turn off its buffering and raise its time-outs."
    if reply.cut:
        return _fault(f"The stream broke off. {fix}")
    return _sound("It streams.") if pieces > 1 else _warning(f"Replies appear all at once. {fix}")


async def _tools(model: ModelClient, personas: Sequence[Persona]) -> Finding:
    users = [persona for persona in personas if persona.tools or persona.specialists]
    request = replace(_request(_TOOL_TASK, next(iter(users or personas), None)), tools=[_PING], prefill="")
    _, reply = await _streamed(model, request)
    if not reply.tool_calls:
        detail = f"It {'ignores' if model.takes_tools else 'refuses'} tools. {_WITHOUT_TOOLS}"
        names = ", ".join(persona.name for persona in users)
        return _fault(f"{detail} They are needed by: {names}.") if users else _warning(detail)
    for left in reversed(range(_ROUNDS)):
        results = (
            ChatMessage(role="tool", content="pong", tool_call_id=call.id, name=call.name)
            for call in reply.tool_calls
        )
        messages = (*request.messages, reply.message, *results)
        request = replace(request, messages=messages, tool_choice=None if left else "none")
        _, reply = await _streamed(model, request)
        if not reply.tool_calls:
            break
    if reply.retold or not reply.text:
        return _fault(f"It calls tools, but does not take their results. {_WITHOUT_TOOLS}")
    if EFFORT_WITH_TOOLS in model.quirks.known():
        return _warning("It calls tools, but only with reasoning off. Set `api: responses` to have both.")
    return _sound("It calls tools.")


async def _options(model: ModelClient, personas: Sequence[Persona]) -> Finding:
    """One request for each way in which personas differ."""
    for persona in {repr((each.options, each.prefill)): each for each in personas}.values():
        if persona.options or persona.prefill:
            try:
                await model.complete(_request(_GREETING, persona))
            except ModelError as error:
                return _fault(f"With the `options` and `prefill` of {persona.name}: {error}")
    given = set(model.settings.options).union(*(persona.options for persona in personas))
    # The limit goes under its other name instead.
    if refused := (model.quirks.known() & given) - {"max_tokens", "max_completion_tokens"}:
        names = ", ".join(sorted(refused))
        return _warning(f"It refuses {names}. They are left out; remove them from `options`.")
    return _sound("It takes the options that are set." if given else "None are set.")


async def _context(model: ModelClient, _personas: Sequence[Persona]) -> Finding:
    """Comes after a reply, so that a server which loads models on demand has loaded this one."""
    await model.context.learn()
    await model.context.settled()
    tokens, reason = model.context.explained()
    advice = "" if model.settings.context_tokens else " Set `context_tokens` to use another size."
    return _sound(f"{tokens:,} tokens, {reason}.{advice}")
