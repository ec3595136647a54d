"""What the rest of Walkon knows of a chat model."""

from collections.abc import AsyncGenerator
from typing import Protocol

from bots.config.model import Price
from bots.model.types import ChatReply, ChatRequest


class ChatModel(Protocol):
    """A chat model, as the rest of the core uses it."""

    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int:
        """The setting, or what the server tells, or a default. An overflow lowers it."""

    @property
    def takes_tools(self) -> bool:
        """False once the server has refused them. Requests with tools still work, without them."""

    @property
    def price(self) -> Price: ...

    async def complete(self, request: ChatRequest) -> ChatReply:
        """A reply with text or a tool call; anything less raises a ModelError."""

    def stream(self, request: ChatRequest) -> AsyncGenerator[str | ChatReply, None]:
        """Pieces of visible text, then one ChatReply, whose text is the one to keep.

        Closing the generator closes the connection.
        """
