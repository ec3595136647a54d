"""`/v1/models` and `/v1/chat/completions`: each persona is a model."""

import asyncio
import base64
import json
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import hdrs, web

from bots.programs import asking
from bots.programs.asking import Answered
from bots.programs.caller import Caller
from bots.programs.errors import BadRequest, Refused
from personas.schema import Persona
from storage.tables import Json
from walkon.web.api.chat_request import ChatRequest
from walkon.web.api.errors import BROKEN_BODY, LARGEST_BODY, TooLarge, as_json
from walkon.web.api.replies import account_of

# Clients and proxies give up on a stream that is silent for long, as it is while a tool runs.
_SILENT_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class _Ending:
    """What follows a completion's text."""

    reason: str = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    extras: Json = field(default_factory=dict)

    @property
    def usage(self) -> Json:
        prompt, completion = self.prompt_tokens, self.completion_tokens
        return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


async def list_models(request: web.Request, caller: Caller) -> web.Response:
    return web.json_response(
        {"object": "list", "data": [_as_model(caller, each) for each in caller.personas]}
    )


async def show_model(request: web.Request, caller: Caller) -> web.Response:
    return web.json_response(_as_model(caller, caller.persona(request.match_info["model"])))


async def complete(request: web.Request, caller: Caller) -> web.StreamResponse:
    asked = ChatRequest.read(await _body(request))
    model = caller.persona(asked.model).id
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
    if (text := asked.housekeeping()) is not None:
        if asked.stream:
            return await _stream(request, asked, head, _at_once(text))
        return _whole(head, text, _Ending())
    if not asked.stream:
        answered = await (await asking.begin(caller, asked.question()))
        return _whole(head, answered.text, _ending_of(answered))
    pieces: asyncio.Queue[str | None] = asyncio.Queue()
    turn = await asking.begin(caller, asked.question(), pieces.put_nowait)
    return await _stream(request, asked, head, _as_written(turn, pieces))


def _as_model(caller: Caller, persona: Persona) -> Json:
    return {
        "id": persona.id,
        "object": "model",
        "created": int(caller.key.created_at) if caller.key else 0,
        "owned_by": "walkon",
        "name": persona.name,
        "description": persona.description,
    }


async def _body(request: web.Request) -> bytes:
    """Counted as it comes, since a body may state no size, or be compressed."""
    body = bytearray()
    try:
        async for chunk in request.content.iter_any():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise TooLarge
    except (web.RequestPayloadError, ConnectionError):
        raise BadRequest(BROKEN_BODY) from None
    return bytes(body)


def _ending_of(answered: Answered) -> _Ending:
    played, spend = answered.played, answered.played.turn.spend
    files = [
        {"name": file.name, "base64": base64.b64encode(file.content).decode()}
        for post in played.posts
        for file in post.files
    ]
    return _Ending(
        reason="content_filter" if played.answer.outcome == "blocked" else "stop",
        prompt_tokens=max(spend.total.tokens - spend.written_tokens, 0),
        completion_tokens=spend.written_tokens,
        extras={"walkon": account_of(played).model_dump() | {"files": files}},
    )


def _whole(head: Json, text: str, ending: _Ending) -> web.Response:
    message = {"role": "assistant", "content": text, "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": ending.reason}
    return web.json_response(
        {**head, "object": "chat.completion", "choices": [choice], "usage": ending.usage, **ending.extras}
    )


async def _at_once(text: str) -> AsyncIterator[str | _Ending]:
    yield text
    yield _Ending()


async def _as_written(
    turn: asyncio.Future[Answered], pieces: asyncio.Queue[str | None]
) -> AsyncIterator[str | _Ending]:
    turn.add_done_callback(lambda _turn: pieces.put_nowait(None))
    while True:
        try:
            piece = await asyncio.wait_for(pieces.get(), _SILENT_SECONDS)
        except TimeoutError:
            piece = ""
        if piece is None:
            break
        yield piece
    yield _ending_of(await turn)


async def _stream(
    request: web.Request, asked: ChatRequest, head: Json, pieces: AsyncIterator[str | _Ending]
) -> web.StreamResponse:
    response = web.StreamResponse(
        headers={
            hdrs.CONTENT_TYPE: "text/event-stream",
            hdrs.CACHE_CONTROL: "no-cache",
            "X-Accel-Buffering": "no",
        }
    )
    chunk = {**head, "object": "chat.completion.chunk"}

    async def send(event: Json) -> None:
        await response.write(f"data: {json.dumps(event)}\n\n".encode())

    def with_choice(delta: Json, reason: str | None = None) -> Json:
        return {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    # The client has hung up. Its turn goes on without it.
    with suppress(ConnectionError):
        await response.prepare(request)
        await send(with_choice({"role": "assistant", "content": ""}))
        try:
            async for piece in pieces:
                if isinstance(piece, str):
                    await send(with_choice({"content": piece}))
                    continue
                await send(with_choice({}, piece.reason) | piece.extras)
                if asked.wants_usage:
                    await send({**chunk, "choices": [], "usage": piece.usage})
        except Refused as refusal:
            await send(as_json(refusal))
        await response.write(b"data: [DONE]\n\n")
    return response
