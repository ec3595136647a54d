"""The models that the settings name."""

import asyncio
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Self

from bots.config.model import ModelSettings
from bots.model.backup import BackedUpModel
from bots.model.chat import ChatModel
from bots.model.errors import Rejected
from bots.model.types import StoredResponse
from bots.wording.prompts import ModelPrompts

# A bot with no model never imports the HTTP client.
if TYPE_CHECKING:
    from bots.model.client import ModelClient


class Models:
    """The chat models that the settings name."""

    def __init__(
        self,
        default: ModelSettings | None,
        named: Mapping[str, ModelSettings],
        prompts: ModelPrompts | None = None,
    ) -> None:
        self._clients: dict[str | None, ModelClient] = {
            name: _client(settings, prompts) for name, settings in named.items()
        }
        if default:
            self._clients[None] = _client(default, prompts)
        elif named:
            backups = {settings.backup for settings in named.values()}
            leaders = [name for name in named if name not in backups] or list(named)
            self._clients[None] = self._clients[leaders[0]]
        chains = {name: self._chain(name) for name in self._clients}
        self._models: dict[str | None, ChatModel] = {
            name: BackedUpModel(chain) if len(chain) > 1 else chain[0] for name, chain in chains.items()
        }

    def get(self, name: str | None) -> ChatModel | None:
        """The model of that name, or the default one, with its backups behind it."""
        return self._models.get(name)

    def behind(self, name: str | None) -> list[ModelSettings]:
        """The settings of that model and of its backups."""
        return [client.settings for client in self._chain(name)]

    def sees(self, name: str | None) -> bool:
        """Whether that model, or one of its backups, takes pictures."""
        return any(settings.vision for settings in self.behind(name))

    @property
    def any_sees(self) -> bool:
        return any(client.settings.vision for client in self._clients.values())

    async def learn_contexts(self) -> None:
        """Call it before sizing a prompt. It waits only the first time, briefly, and never fails."""
        if due := [client.context for client in set(self._clients.values()) if client.context.is_unsettled]:
            await asyncio.gather(*(context.learn() for context in due))

    def wrap(self, wrapper: Callable[[ChatModel], ChatModel]) -> None:
        self._models = {name: wrapper(model) for name, model in self._models.items()}

    async def draw(self, name: str | None, prompt: str) -> bytes:
        """Uses that model's `image_model`, else the first one among its backups or the default's."""
        from bots.model.images import generate_image

        for client in (*self._chain(name), *self._chain(None)):
            if client.settings.image_model:
                return await generate_image(client.image_transport, client.settings.image_model, prompt)
        raise Rejected(0, "No image can be made. Set the model's `image_model` in walkon.yaml.")

    async def delete(self, stored: StoredResponse) -> None:
        """Raises unless the provider no longer has it."""
        server = stored.source.partition("/")[0]
        clients = [client for client in self._clients.values() if client.source.startswith(server)]
        if not clients:
            raise Rejected(0, "The settings no longer name the server that stored it.")
        # Another model of that server will do, but it may have another account's key.
        await max(clients, key=lambda client: client.source == stored.source).delete(stored)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _chain(self, name: str | None) -> "list[ModelClient]":
        chain: list[ModelClient] = []
        client = self._clients.get(name)
        while client and client not in chain:
            chain.append(client)
            client = self._clients.get(client.settings.backup) if client.settings.backup else None
        return chain


def _client(settings: ModelSettings, prompts: ModelPrompts | None) -> "ModelClient":
    from bots.model.client import ModelClient

    return ModelClient(settings, prompts)
