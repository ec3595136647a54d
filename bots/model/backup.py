"""A model that others stand behind."""

import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from bots.config.model import Price
from bots.model.chat import ChatModel
from bots.model.errors import ContextOverflow, Filtered, ModelError
from bots.model.types import ChatReply, ChatRequest

log = logging.getLogger(__name__)


class BackedUpModel:
    """Asks each model in turn. An overflow is passed up instead, and so is a content filter's verdict."""

    def __init__(self, models: Sequence[ChatModel]) -> None:
        self._models = models
        self.first = self._serving = models[0]

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def context_tokens(self) -> int:
        """A smaller backup limits prompts only while it is the one that answers."""
        return min(self.first.context_tokens, self._serving.context_tokens)

    @property
    def takes_tools(self) -> bool:
        return self._serving.takes_tools

    @property
    def price(self) -> Price:
        """The dearest, since a budget's share is reserved before it is known who will answer."""
        prices = [model.price for model in self._models]
        return Price(input=max(each.input for each in prices), output=max(each.output for each in prices))

    async def complete(self, request: ChatRequest) -> ChatReply:
        failures: list[ModelError] = []
        for model in self._models:
            try:
                reply = await model.complete(request)
            except ModelError as error:
                failures.append(self._passed_over(model, error))
            else:
                self._serving = model
                return reply
        raise failures[0]

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ChatReply, None]:
        failures: list[ModelError] = []
        for model in self._models:
            try:
                async with aclosing(model.stream(request)) as pieces:
                    async for piece in pieces:
                        self._serving = model
                        yield piece
            except ModelError as error:
                failures.append(self._passed_over(model, error))
            else:
                return
        raise failures[0]

    def _passed_over(self, model: ChatModel, error: ModelError) -> ModelError:
        if isinstance(error, ContextOverflow):
            self._serving = model
            raise error
        if isinstance(error, Filtered):
            raise error
        log.warning("%s did not answer: %s", model.name, error)
        return error
