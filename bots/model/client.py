"""One model on one OpenAI-compatible server."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import quote

from bots.config.model import ModelSettings, Price
from bots.model import encoding, responses
from bots.model.context import ContextSize
from bots.model.decoding import ReplyReader
from bots.model.errors import BrokeOff, ContextOverflow, EmptyReply, ModelError, OutOfTokens, Rejected
from bots.model.quirks import (
    BARE_REASONING,
    ECHO,
    PICTURES,
    PREFILL,
    SCHEMA,
    THINKS,
    TOOLS,
    Negotiation,
    Quirks,
)
from bots.model.tokens import estimate_request
from bots.model.transport import ATTEMPTS, Transport
from bots.model.types import LIMIT_FIELDS, ChatReply, ChatRequest, Echo, StoredResponse, Usage, reply_limit
from bots.wording.prompts import ModelPrompts

log = logging.getLogger(__name__)

# With our longest reply this makes 8,192, which is the most that many servers let a model write.
THINKING_TOKENS = 6144
_TIMEOUTS_AN_IMAGE = 3
_PAUSE_SECONDS = 0.15


@dataclass(kw_only=True)
class _Try:
    """What one request to the server has brought."""

    reader: ReplyReader
    events: responses.Events = field(default_factory=responses.Events)
    was_answered: bool = False
    stored: StoredResponse | None = None
    failure: ModelError | None = None


class ModelClient:
    """Talks to one model on one server."""

    def __init__(self, settings: ModelSettings, prompts: ModelPrompts | None = None) -> None:
        self.settings = settings
        self.source = f"{_digest(settings.base_url.strip().rstrip('/'))}/{_digest(settings.name)}"
        """Stands for the server and the model in what is stored. The address may hold a secret."""
        self.transport = Transport(settings)
        # Images are slow and have rate limits of their own, neither of which is an outage of the chat.
        timeout = _TIMEOUTS_AN_IMAGE * settings.timeout
        self.image_transport = Transport(settings.model_copy(update={"timeout": timeout}))
        self.quirks = Quirks()
        self.context = ContextSize(settings, self.transport)
        self._prompts = prompts or ModelPrompts()
        self._api = responses if settings.api == "responses" else encoding

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def context_tokens(self) -> int:
        return self.context.tokens - (self._kept_for_thinking if THINKS in self.quirks.known() else 0)

    @property
    def takes_tools(self) -> bool:
        return TOOLS not in self.quirks.known()

    @property
    def price(self) -> Price:
        return self.settings.price

    async def complete(self, request: ChatRequest) -> ChatReply:
        [reply] = [each async for each in self._answer(request, stream=False) if isinstance(each, ChatReply)]
        return reply

    def stream(self, request: ChatRequest) -> AsyncGenerator[str | ChatReply, None]:
        return self._answer(request, stream=True)

    async def delete(self, stored: StoredResponse) -> None:
        try:
            await self.transport.delete(f"{responses.PATH}/{quote(stored.id, safe='')}")
        except Rejected as error:
            if error.status != 404:
                raise

    async def close(self) -> None:
        await self.context.close()
        await self.transport.close()
        await self.image_transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def _kept_for_thinking(self) -> int:
        return min(THINKING_TOKENS, self.context.tokens // 4)

    async def _answer(self, request: ChatRequest, *, stream: bool) -> AsyncGenerator[str | ChatReply, None]:
        """Asks once more, with room, if the model thinks until its limit."""
        thinks, asked = THINKS in self.quirks.known(), reply_limit(request) or 0
        for is_retry, has_room in enumerate((True,) if thinks else (False, True)):
            sent = self._sized(request, thinks=has_room)
            limit = reply_limit(sent) or 0
            if request.meter and is_retry:
                await request.meter.reserve(estimate_request(sent), limit)
            elif request.meter and limit > asked:
                await request.meter.reserve(0, limit - asked)
            try:
                async with aclosing(self._negotiate(sent, stream=stream)) as pieces:
                    async for piece in pieces:
                        if (
                            has_room
                            and isinstance(piece, ChatReply)
                            and piece.usage.completion_tokens > asked
                        ):
                            self.quirks.learn({THINKS})
                        yield piece
                return
            except OutOfTokens:
                if has_room or not limit:
                    raise
                self._learn(frozenset({THINKS}))
            except Rejected:
                # A server that refuses the larger limit would refuse every request.
                self.quirks.forget(THINKS)
                raise

    def _sized(self, request: ChatRequest, *, thinks: bool) -> ChatRequest:
        """With the model's own options, and the limit that it is to be sent with."""
        options, limit = {**self.settings.options, **request.options}, reply_limit(request)
        models_limit = reply_limit(ChatRequest(messages=(), options=self.settings.options))
        if not (thinks or models_limit):
            return replace(request, options=options)
        if models_limit and not request.options.keys() & LIMIT_FIELDS:
            limit = min(models_limit, max(limit or 1, self._left_by(request)))
        if thinks and limit:
            limit += min(THINKING_TOKENS, max(self._left_by(request) - limit, self._kept_for_thinking))
        return replace(request, options=options, max_tokens=limit)

    def _left_by(self, request: ChatRequest) -> int:
        """What the context has for a reply. A default size is on the low side, and so limits nothing."""
        return 10**9 if self.context.is_a_guess else self.context.tokens - estimate_request(request)

    async def _negotiate(
        self, request: ChatRequest, *, stream: bool
    ) -> AsyncGenerator[str | ChatReply, None]:
        """Sends the request, changing what the server refuses, until it answers."""
        known = self.quirks.known().union(() if self.settings.vision else (PICTURES,))
        negotiation = Negotiation(known, _parts(request))
        breaks = 0
        while True:
            target = encoding.Target(
                model=self.name,
                source=self.source,
                quirks=negotiation.quirks,
                prompts=self._prompts,
                stores=self.settings.store and request.on_stored is not None,
            )
            body = self._api.encode(request, target, stream=stream)
            reader = ReplyReader(request, expect_bare_reasoning=BARE_REASONING in target.quirks)
            attempt, has_shown = _Try(reader=reader), False
            try:
                async with aclosing(self._read(attempt, body, request if target.stores else None)) as pieces:
                    async for piece in pieces:
                        has_shown = True
                        yield piece
            except ContextOverflow as error:
                self.context.overflowed(error.limit)
                attempt.failure = error
            except ModelError as error:
                attempt.failure = error
            if attempt.failure and not has_shown and negotiation.concede(attempt.failure, body):
                continue
            if (
                isinstance(attempt.failure, BrokeOff)
                and reader.is_empty
                and (breaks := breaks + 1) < ATTEMPTS
            ):
                await asyncio.sleep(breaks * _PAUSE_SECONDS)
                continue
            if attempt.was_answered or attempt.failure:
                break
            # llama-cpp-python answers an overflow with an empty stream, and explains a plain request.
            stream = False
        if attempt.was_answered or isinstance(attempt.failure, OutOfTokens):
            self._learn(negotiation.lasting)
        if attempt.was_answered:
            self._note_pictures(request, were_sent=PICTURES not in target.quirks)
        if rest := reader.finish():
            yield rest
        yield replace(self._reply(request, attempt), retold=TOOLS in target.quirks)

    async def _read(
        self, attempt: _Try, body: dict[str, Any], storing: ChatRequest | None
    ) -> AsyncGenerator[str, None]:
        async with aclosing(self._send(body)) as chunks:
            async for chunk in chunks:
                attempt.was_answered = True
                if chunk is not None and self._api is responses:
                    chunk = attempt.events.chunk(chunk)
                # At once: a reply that is broken off is kept by its provider all the same.
                if storing and storing.on_stored and attempt.events.stored_id and not attempt.stored:
                    attempt.stored = StoredResponse(source=self.source, id=attempt.events.stored_id)
                    await storing.on_stored(attempt.stored)
                if piece := attempt.reader.feed(chunk):
                    yield piece
                if attempt.reader.is_overlong:
                    return

    async def _send(self, body: dict[str, Any]) -> AsyncGenerator[dict[str, Any] | None, None]:
        if not body.get("stream"):
            yield await self.transport.post(self._api.PATH, body)
            yield None
            return
        async with aclosing(self.transport.stream(self._api.PATH, body)) as chunks:
            async for chunk in chunks:
                yield chunk

    def _note_pictures(self, request: ChatRequest, *, were_sent: bool) -> None:
        pictures = [each for message in request.messages for each in message.pictures]
        if were_sent:
            for each in pictures:
                each.on_seen()
        elif pictures and self.settings.vision:
            log.warning("%s refused a picture, and answered without. Check its `vision`.", self.name)

    def _learn(self, refused: frozenset[str]) -> None:
        if news := refused - self.quirks.known():
            log.warning("%s does not take %s; going on without.", self.name, ", ".join(sorted(news)))
        self.quirks.learn(refused)

    def _reply(self, request: ChatRequest, attempt: _Try) -> ChatReply:
        reader, failure = attempt.reader, attempt.failure
        if attempt.was_answered:
            self.context.replied()
        if reader.saw_bare_reasoning:
            self.quirks.learn({BARE_REASONING})
        (first, *others), usage = reader.choices(), reader.usage()
        if not (first.message.text or first.message.tool_calls):
            if request.meter and (attempt.was_answered or isinstance(failure, OutOfTokens)):
                request.meter.wasted(usage.total_tokens, self._cost(usage))
            raise failure or _why_empty(self.name, first.finish_reason)
        if failure:
            log.warning("The reply of %s was cut short: %s", self.name, failure)
        # Thinking has cut this answer short, or is still what the room is for.
        if (first.finish_reason == "length" or THINKS in self.quirks.known()) and reader.has_thought:
            self.quirks.learn({THINKS})
        if first.message.tool_calls:
            fields = {"output": attempt.events.output} if self._api is responses else reader.reasoning()
            first = replace(
                first, message=replace(first.message, echo=Echo(source=self.source, fields=fields))
            )
        return ChatReply(
            choices=(first, *others),
            usage=usage,
            model=self.name,
            cost=self._cost(usage),
            cut=reader.cut,
            stored=None if reader.cut or first.finish_reason == "length" else attempt.stored,
        )

    def _cost(self, usage: Usage) -> float:
        return self.price.of(usage.prompt_tokens, usage.completion_tokens)


def _parts(request: ChatRequest) -> frozenset[str]:
    """What a server may refuse of it, besides single fields."""
    present = {
        TOOLS: request.tools or any(message.tool_calls for message in request.messages),
        PREFILL: request.prefill.strip(),
        SCHEMA: request.response_format or request.options.get(SCHEMA),
        PICTURES: any(message.pictures for message in request.messages),
        ECHO: any(message.echo and message.echo.fields for message in request.messages),
    }
    return frozenset(part for part, is_there in present.items() if is_there)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _why_empty(name: str, finish_reason: str | None) -> EmptyReply:
    if finish_reason == "length":
        return OutOfTokens()
    if finish_reason == "content_filter":
        return EmptyReply(f"The provider's content filter withheld the reply of {name}.")
    return EmptyReply(f"{name} gave an empty reply.")
