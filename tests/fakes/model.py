"""An OpenAI-compatible model server on loopback.

Script it with one step for each request. Leaving the block fails on a surplus request or an unused step:

    async with FakeModel("Hello.", Call("ask", agent="hr"), Say("One. ", gate, "Two.")) as fake:
        fake.url, fake.settings(backup="spare")    # for walkon.yaml, or as ModelSettings
        model = fake.client()                      # the real client, closed with the fake
        fake.script("One more.")
        fake.requests[0]["messages"], fake.prompt(0)

Or answer with a function, plain or async, from a request's body to a step. Scripted steps go first:

    FakeModel(answer=lambda body: f"You said: {last_text(body)}")

| Step | The server |
| --- | --- |
| `"text"` | says it, word by word when streaming |
| `Say("a", 0.5, gate, "b")` | sends these chunks; waits at a number of seconds, a Gate or an Event |
| `Say("a", Call(...))`, `Call("name", key=value)` | calls tools, with or without text |
| `Say("a", thinks=900)` | first thinks for that many tokens, and ends with `length` if the limit is lower |
| `Endless("a", every=0.01)` | streams that piece until the client hangs up |
| `Say("a", cut=True)` | drops the connection after the pieces |
| `Fail(401, "message")` | answers one request with an error; the client retries 408, 409, 429 and 5xx |
| `Outage()` | fails a request and its retries, after which the client leaves it alone for a few seconds |
| `Raw(b"...")`, `events(chunk, ...)` | sends these very bytes, or these stream events |

`context_tokens`, `refuses` and `api_key` turn requests down as real servers do, using no step.
`tells` maps the path of a GET to its JSON, or to a Fail, a Raw or a Gate; other paths get a 404.
Those requests are recorded in `.look_ups`.
The same steps serve the Responses API, whose requests must fit the `openai` package's types. What it keeps
is in `.stored`, by id.
Images come from `.image`, use no step, and are recorded in `.image_requests`.
"""

import asyncio
import base64
import inspect
import itertools
import json
import re
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from bots.config.model import ModelSettings
from bots.model.client import ModelClient
from bots.model.transport import ATTEMPTS
from tests.fakes import responses

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
SSE = "text/event-stream"


class Gate:
    """Holds a reply: `await gate.reached.wait()`, look around, then `gate.open()`."""

    def __init__(self):
        self.reached = asyncio.Event()
        self._opened = asyncio.Event()

    def open(self):
        self._opened.set()

    async def wait(self):
        self.reached.set()
        await self._opened.wait()


class Call:
    """A tool call. A string after the name is sent as the arguments, valid or not."""

    def __init__(self, name, raw=None, /, **arguments):
        self.name = name
        self.arguments = json.dumps(arguments) if raw is None else raw


class Say:
    """`usage` is (prompt, completion), False for none, or left out to have them counted."""

    def __init__(self, *pieces, finish_reason=None, cut=False, usage=None, thinks=0):
        self.thinks = thinks
        self.pieces = pieces
        self.calls = [piece for piece in pieces if isinstance(piece, Call)]
        self.text = "".join(piece for piece in pieces if isinstance(piece, str))
        self.finish_reason = finish_reason or ("tool_calls" if self.calls else "stop")
        self.cut = cut
        self.usage = usage


class Endless(Say):
    def __init__(self, piece, every=0):
        super().__init__()
        self.pieces = itertools.cycle([piece, every])


@dataclass
class Fail:
    status: int = 500
    message: str = "Something went wrong."
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})
    times: int = 1


@dataclass
class Outage(Fail):
    status: int = 503
    headers: dict = field(default_factory=dict)
    times: int = ATTEMPTS


@dataclass
class Raw:
    body: bytes | str | dict | list
    status: int = 200
    content_type: str = "application/json"


def events(*chunks, done=True):
    lines = [json.dumps(chunk, ensure_ascii=False) for chunk in chunks] + ["[DONE]"] * done
    return Raw("".join(f"data: {line}\n\n" for line in lines), content_type=SSE)


def self_harm(filtered=True):
    """Azure's content filter, stopping a prompt for self-harm or else for violence."""
    verdicts = {"self_harm": {"filtered": filtered}, "violence": {"filtered": not filtered}}
    inner = {"code": "ResponsibleAIPolicyViolation", "content_filter_result": verdicts}
    return Raw({"error": {"code": "content_filter", "param": "prompt", "innererror": inner}}, status=400)


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def last_text(body):
    """The last thing that the member said."""
    return next(turn["content"] for turn in reversed(turns(body)) if turn.get("role") == "user")


def turns(body):
    if "messages" in body:
        return body["messages"]
    return [{"role": "system", "content": body.get("instructions")}, *body["input"]]


def limit_of(body):
    return body.get("max_tokens") or body.get("max_completion_tokens") or body.get("max_output_tokens")


def prompt_text(body):
    return "\n".join(str(turn.get("content") or turn.get("output") or "") for turn in turns(body))


def count_tokens(body):
    tools = json.dumps(body["tools"]) if "tools" in body else ""
    return len((prompt_text(body) + tools).encode()) // 4 + 4 * len(turns(body))


class FakeModel:
    def __init__(self, *steps, answer=None, context_tokens=None, refuses=(), api_key=None, streams=True):
        """`refuses` names request fields that get a 400; without `streams` every reply is plain JSON."""
        self.answer = answer
        self.context_tokens = context_tokens
        self.refuses = refuses
        self.api_key = api_key
        self.streams = streams
        self.tells = {}
        self.look_ups = []
        self.image = PNG
        self.image_reply = None
        self.requests = []
        self.image_requests = []
        self.stored = {}
        self.delete_reply = None
        self.overflows = 0
        self.connections = set()
        self.last_request = None
        self.asked = asyncio.Event()
        self.hung_up = asyncio.Event()
        self._steps = deque()
        self._faults = []
        self._clients = []
        self._handlers = set()
        self.script(*steps)

    def script(self, *steps):
        for step in steps:
            self._steps.extend([step] * (step.times if isinstance(step, Fail) else 1))

    def settings(self, **overrides):
        return ModelSettings(**{"base_url": self.url, "name": "fake", "api_key": self.api_key} | overrides)

    def client(self, **overrides):
        self._clients.append(ModelClient(self.settings(**overrides)))
        return self._clients[-1]

    def prompt(self, index=-1):
        """All the text of one request's messages."""
        return prompt_text(self.requests[index])

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/responses", self._chat)
        app.router.add_delete("/v1/responses/{id}", self._delete)
        app.router.add_post("/v1/images/generations", self._draw)
        app.router.add_get("/image.png", self._serve_image)
        app.router.add_get("/{path:.*}", self._tell)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"
        return self

    async def __aexit__(self, kind, error, traceback):
        for client in self._clients:
            await client.close()
        for handler in self._handlers:
            handler.cancel()
        await self._runner.cleanup()
        if self._faults:
            raise self._faults[0]
        if kind is None:
            assert not self._steps, f"{len(self._steps)} scripted step(s) of the model were never asked for"

    async def _chat(self, request):
        body = await request.json()
        self.requests.append(body)
        self.asked.set()
        self.last_request = request
        self.connections.add(request.transport.get_extra_info("peername"))
        self._handlers.add(handler := asyncio.current_task())
        try:
            return await self._perform(
                self._refusal(request, body) or await self._next_step(body), request, body
            )
        except (asyncio.CancelledError, ConnectionError):
            self.hung_up.set()
            raise asyncio.CancelledError from None
        finally:
            self._handlers.discard(handler)

    def _refusal(self, request, body):
        if self.api_key and request.headers.get("authorization") != f"Bearer {self.api_key}":
            return Fail(401, f"Incorrect API key provided: {request.headers.get('authorization')}")
        for name in self.refuses:
            if name in body:
                error = {"message": "Not supported here.", "param": name, "code": "unsupported_parameter"}
                return Raw({"error": error}, status=400)
        if request.path.endswith("/responses"):
            try:
                responses.check(body, self.stored)
            except responses.Lost as lost:
                return Raw(
                    {"error": {"code": "previous_response_not_found", "message": str(lost)}}, status=400
                )
            except Exception as fault:
                self._faults.append(fault)
                return Fail(418, "The request is malformed.")
        room = limit_of(body) or 0
        if self.context_tokens and count_tokens(body) + room > self.context_tokens:
            self.overflows += 1
            return Fail(400, f"This model's maximum context length is {self.context_tokens} tokens.")
        return None

    async def _next_step(self, body):
        if self._steps:
            return self._steps.popleft()
        try:
            assert self.answer, f"The model got a surplus request, ending in {turns(body)[-1]}"
            step = self.answer(body)
            return await step if inspect.isawaitable(step) else step
        except Exception as fault:
            self._faults.append(fault)
            return Fail(418, "The test has no answer for this.")

    async def _perform(self, step, request, body):
        if isinstance(step, Fail):
            error = {"error": {"message": step.message}}
            return web.json_response(error, status=step.status, headers=step.headers)
        if isinstance(step, Raw):
            content = json.dumps(step.body) if isinstance(step.body, dict | list) else step.body
            content = content.encode() if isinstance(content, str) else content
            return web.Response(body=content, status=step.status, content_type=step.content_type)
        if not isinstance(step, Say):
            step = Say(*re.findall(r"\s*\S+|\s+", step)) if isinstance(step, str) else Say(step)
        if step.thinks >= (limit_of(body) or float("inf")):
            step = Say(finish_reason="length", thinks=1, usage=(count_tokens(body), limit_of(body)))
        if request.path.endswith("/responses"):
            return await self._respond(step, request, body)
        respond = self._stream if body.get("stream") and self.streams else self._whole
        return await respond(step, request, body)

    async def _respond(self, say, request, body):
        whole = responses.response(say, body, _usage(say, body), number=len(self.requests))
        if whole["store"]:
            before = self.stored.get(body.get("previous_response_id"), [])
            self.stored[whole["id"]] = [*before, *body["input"], *whole["output"]]
        if not (body.get("stream") and self.streams):
            for piece in say.pieces:
                await _pause(piece)
            return web.json_response(whole)
        response = web.StreamResponse(headers={"content-type": SSE})
        await response.prepare(request)
        for event in responses.events(say, whole):
            if isinstance(event, dict):
                await response.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
            else:
                await _pause(event)
        return response

    async def _delete(self, request):
        if self.delete_reply:
            return await self._perform(self.delete_reply, request, {})
        was_there = self.stored.pop(request.match_info["id"], None) is not None
        return await self._perform(Raw({"deleted": True}) if was_there else Fail(404), request, {})

    async def _whole(self, say, request, body):
        for piece in say.pieces:
            await _pause(piece)
        if say.cut:
            request.transport.close()
        message = {"role": "assistant", "content": say.text or None}
        if say.thinks:
            message["reasoning_content"] = "Let me see."
        if say.calls:
            message["tool_calls"] = [self._call(say, call, call.arguments) for call in say.calls]
        choice = {"index": 0, "message": message, "finish_reason": say.finish_reason}
        return web.json_response({"choices": [choice], "usage": _usage(say, body)})

    async def _stream(self, say, request, body):
        response = web.StreamResponse(headers={"content-type": SSE})
        await response.prepare(request)

        async def send(*chunks, done=False):
            await response.write(events(*chunks, done=done).body.encode())

        await send(delta(role="assistant", content=None))
        if say.thinks:
            await send(delta(reasoning_content="Let me "), delta(reasoning_content="see."))
        for piece in say.pieces:
            if isinstance(piece, str):
                await send(delta(content=piece))
            elif isinstance(piece, Call):
                opening = self._call(say, piece, piece.arguments[:5])
                rest = {"index": opening["index"], "function": {"arguments": piece.arguments[5:]}}
                await send(delta(tool_calls=[opening]), delta(tool_calls=[rest]))
            else:
                await _pause(piece)
        if say.cut:
            request.transport.close()
            return response
        counted = [{"choices": [], "usage": _usage(say, body)}] if "stream_options" in body else []
        await send(delta(say.finish_reason), *counted, done=True)
        return response

    def _call(self, say, call, arguments):
        index = say.calls.index(call)
        function = {"name": call.name, "arguments": arguments}
        call_id = f"call_{len(self.requests)}_{index}"
        return {"index": index, "id": call_id, "type": "function", "function": function}

    async def _draw(self, request):
        self.image_requests.append(body := await request.json())
        image = Raw({"data": [{"b64_json": base64.b64encode(self.image).decode()}]})
        refused = [Fail(400, f"Unknown parameter: '{name}'.") for name in self.refuses if name in body]
        return await self._perform(next(iter(refused), self.image_reply or image), request, body)

    async def _tell(self, request):
        self.look_ups.append(request.path)
        await _pause(self.tells.get(request.path))
        told = self.tells.get(request.path)
        told = Raw(told) if isinstance(told, dict | list) else told
        return await self._perform(told if isinstance(told, Raw | Fail) else Fail(404), request, {})

    async def _serve_image(self, request):
        return web.Response(body=self.image, content_type="image/png")


async def _pause(piece):
    if isinstance(piece, int | float):
        await asyncio.sleep(piece)
    elif isinstance(piece, Gate | asyncio.Event):
        await piece.wait()


def _usage(say, body):
    if say.usage is False:
        return None
    prompt, completion = say.usage or (count_tokens(body), say.thinks + len(say.text) // 4 + 1)
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
