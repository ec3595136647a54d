"""Trying a model the way a turn would, for `walkon doctor`."""

from dataclasses import replace

from bots.chat.platform import Finding
from bots.config.model import ModelSettings
from bots.model.client import ModelClient
from bots.model.errors import EmptyReply, ModelError
from bots.model.types import ChatMessage, ChatRequest, ToolSpec

# Few tokens keep a slow server quick. A reasoning model needs more before it says anything.
_FEW_TOKENS = 48
_THINKING_TOKENS = 2048
_GREETING = "Say hello in five words."
_TOOL_TASK = "Call the ping tool."
_PING = ToolSpec(name="ping", description="Checks the line.", parameters={"type": "object", "properties": {}})
_WITHOUT_TOOLS = (
    "Answers and handoffs work, but a persona's `tools` and `specialists` do not. For those, choose a model "
    "that calls tools (llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice)."
)


async def probe(settings: ModelSettings) -> list[Finding]:
    """What Walkon works around counts as sound, and is explained in the detail."""
    subject = f"Model {settings.name}"
    request = ChatRequest(
        messages=[ChatMessage(role="user", content=_GREETING)],
        max_tokens=_FEW_TOKENS,
        temperature=0,
    )
    async with ModelClient(settings) as model:
        try:
            request = await _answered(model, request)
        except ModelError as error:
            return [Finding(subject=subject, ok=False, detail=str(error))]
        findings = [Finding(subject=subject, ok=True, detail="It answers.")]
        for aspect, check in (
            ("streaming", _streaming),
            ("tools", _tools),
            ("options", _options),
            ("context", _context),
        ):
            try:
                ok, detail = await check(model, request)
            except ModelError as error:
                ok, detail = False, str(error)
            findings.append(Finding(subject=f"{subject}: {aspect}", ok=ok, detail=detail))
        return findings


async def _answered(model: ModelClient, request: ChatRequest) -> ChatRequest:
    """The request, with as many tokens as it took to get an answer."""
    try:
        await model.complete(request)
    except EmptyReply:
        request = replace(request, max_tokens=min(_THINKING_TOKENS, model.context_tokens // 2))
        await model.complete(request)
    return request


async def _streaming(model: ModelClient, request: ChatRequest) -> tuple[bool, str]:
    *pieces, reply = [piece async for piece in model.stream(request)]
    fix = "If a proxy stands before the server, turn off its buffering and raise its time-outs."
    if not isinstance(reply, str) and reply.cut:
        return False, f"The stream broke off. {fix}"
    return True, "It streams." if len(pieces) > 1 else f"Replies appear all at once. {fix}"


async def _tools(model: ModelClient, request: ChatRequest) -> tuple[bool, str]:
    task = [ChatMessage(role="user", content=_TOOL_TASK)]
    reply = await model.complete(replace(request, messages=task, tools=[_PING]))
    if reply.tool_calls:
        return True, "It calls tools."
    return True, f"It {'ignores' if model.takes_tools else 'refuses'} tools. {_WITHOUT_TOOLS}"


async def _options(model: ModelClient, request: ChatRequest) -> tuple[bool, str]:
    await model.complete(replace(request, top_p=0.9, presence_penalty=0.1, frequency_penalty=0.1))
    refused = model.quirks.known() & {"temperature", "top_p", "presence_penalty", "frequency_penalty"}
    if not refused:
        return True, "It takes the usual options."
    return True, f"It refuses {', '.join(sorted(refused))}. They are left out; remove them from `options`."


async def _context(model: ModelClient, _request: ChatRequest) -> tuple[bool, str]:
    """Comes after a reply, so that a server which loads models on demand has loaded this one."""
    await model.context.learn()
    await model.context.settled()
    tokens, reason = model.context.explained()
    advice = "" if model.settings.context_tokens else " Set `context_tokens` to use another size."
    return True, f"{tokens:,} tokens, {reason}.{advice}"
