"""The Python API's hook that decides on a retry."""

import inspect
import itertools
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bots.model.errors import ContextOverflow, ModelError
from bots.model.types import ChatReply, ChatRequest
from bots.model.wrapper import ModelWrapper

T = TypeVar("T")

Retry = Callable[[ModelError, int], bool | Awaitable[bool]]


async def retrying(work: Callable[[], Awaitable[T]], retry: Retry | None, kind: type[ModelError]) -> T:
    attempts = itertools.count(1)
    while True:
        try:
            return await work()
        except kind as error:
            # The same request would overflow again; its sender shortens it instead.
            again = retry and not isinstance(error, ContextOverflow) and retry(error, next(attempts))
            if not (await again if inspect.isawaitable(again) else again):
                raise


@dataclass(frozen=True)
class RetryingModel(ModelWrapper):
    """A chat model that asks again when a call fails."""

    retry: Retry

    async def complete(self, request: ChatRequest) -> ChatReply:
        return await retrying(partial(self.model.complete, request), self.retry, ModelError)

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ChatReply, None]:
        """In one piece, since text that has been handed over could not be tried again."""
        reply = await self.complete(request)
        yield reply.text
        yield reply
