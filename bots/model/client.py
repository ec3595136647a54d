"""One model on one OpenAI-compatible server."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Self

from bots.config.model import ModelSettings, Price
from bots.model.context import ContextSize
from bots.model.decoding import ReplyReader
from bots.model.encoding import encode
from bots.model.errors import ContextOverflow, EmptyReply, ModelError
from bots.model.quirks import BARE_REASONING, Negotiation, Quirks
from bots.model.transport import Transport
from bots.model.types import ChatReply, ChatRequest
from bots.wording.prompts import ModelPrompts

log = logging.getLogger(__name__)

_PATH = "chat/completions"


class ModelClient:
    """Talks to one model on one server."""

    def __init__(self, settings: ModelSettings, prompts: ModelPrompts | None = None) -> None:
        self.settings = settings
        self.transport = Transport(settings)
        self.quirks = Quirks()
        self._prompts = prompts or ModelPrompts()
        self.context = ContextSize(settings, self.transport)

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def context_tokens(self) -> int:
        return self.context.tokens

    @property
    def takes_tools(self) -> bool:
        return "tools" not in self.quirks.known()

    @property
    def price(self) -> Price:
        return self.settings.price

    async def complete(self, request: ChatRequest) -> ChatReply:
        reader = self._reader(request)
        async for chunk in self._chunks(request, stream=False):
            reader.feed(chunk)
        reader.finish()
        return self._reply(reader)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ChatReply, None]:
        reader = self._reader(request)
        failure = None
        try:
            async with aclosing(self._chunks(request, stream=True)) as chunks:
                async for chunk in chunks:
                    if piece := reader.feed(chunk):
                        yield piece
        except ModelError as error:
            failure = error
        if rest := reader.finish():
            yield rest
        yield self._reply(reader, failure)

    async def close(self) -> None:
        await self.context.close()
        await self.transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _reader(self, request: ChatRequest) -> ReplyReader:
        return ReplyReader(request, expect_bare_reasoning=BARE_REASONING in self.quirks.known())

    async def _chunks(
        self, request: ChatRequest, *, stream: bool
    ) -> AsyncGenerator[dict[str, Any] | None, None]:
        """Sends the request, giving up what the server refuses, until it answers."""
        negotiation = Negotiation(self.quirks.known())
        answered = False
        while not answered:
            quirks = negotiation.quirks
            body = encode(request, model=self.name, stream=stream, quirks=quirks, prompts=self._prompts)
            try:
                async with aclosing(self._send(body)) as chunks:
                    async for chunk in chunks:
                        if not answered:
                            self._learn(negotiation.found)
                        answered = True
                        yield chunk
            except ContextOverflow as error:
                self.context.overflowed(error.limit)
                raise
            except ModelError as error:
                if answered or not negotiation.concede(error, body):
                    raise
            else:
                # llama-cpp-python answers an overflow with an empty stream, and explains a plain request.
                stream = False

    async def _send(self, body: dict[str, Any]) -> AsyncGenerator[dict[str, Any] | None, None]:
        if not body.get("stream"):
            yield await self.transport.post(_PATH, body)
            yield None
            return
        async with aclosing(self.transport.stream(_PATH, body)) as chunks:
            async for chunk in chunks:
                yield chunk

    def _learn(self, refused: frozenset[str]) -> None:
        if news := refused - self.quirks.known():
            log.warning("%s does not take %s; going on without.", self.name, ", ".join(sorted(news)))
        self.quirks.learn(refused)

    def _reply(self, reader: ReplyReader, failure: ModelError | None = None) -> ChatReply:
        self.context.replied()
        if reader.saw_bare_reasoning:
            self.quirks.learn({BARE_REASONING})
        choices = reader.choices()
        if not (choices[0].message.text or choices[0].message.tool_calls):
            raise failure or EmptyReply(_why_empty(self.name, choices[0].finish_reason))
        if failure:
            log.warning("The reply of %s was cut short: %s", self.name, failure)
        usage = reader.usage()
        cost = (usage.prompt_tokens * self.price.input + usage.completion_tokens * self.price.output) / 1e6
        return ChatReply(choices=choices, usage=usage, model=self.name, cost=cost, cut=reader.cut)


def _why_empty(name: str, finish_reason: str | None) -> str:
    if finish_reason == "length":
        return f"{name} used up its tokens before it answered. Raise `max_tokens` in the persona's `options`."
    if finish_reason == "content_filter":
        return f"The provider's content filter withheld the reply of {name}."
    return f"{name} gave an empty reply."
