"""The base of a model that adds something to another's calls."""

from dataclasses import dataclass

from bots.config.model import Price
from bots.model.chat import ChatModel


@dataclass(frozen=True)
class ModelWrapper:
    """With `complete` and `stream` added, it is a ChatModel."""

    model: ChatModel

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    @property
    def takes_tools(self) -> bool:
        return self.model.takes_tools

    @property
    def price(self) -> Price:
        return self.model.price
