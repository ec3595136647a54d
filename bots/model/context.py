"""How much a model's context holds: as set, as its server tells, or else by where the server is."""

import asyncio
import ipaddress
import logging
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from bots.config.model import SMALLEST_CONTEXT, ModelSettings
from bots.model.errors import ModelUnavailable
from bots.model.transport import Transport

log = logging.getLogger(__name__)

LOCAL_TOKENS = 4096
HOSTED_TOKENS = 16384
FIRST_WAIT_SECONDS = 2.0
RETRY_SECONDS = 15.0
_REFRESH_SECONDS = 600.0
_PRIVATE_ENDINGS = (
    ".localhost", ".local", ".localdomain", ".lan", ".home", ".home.arpa", ".internal", ".svc", ".ts.net",
)  # fmt: skip


@dataclass(frozen=True)
class _Telling:
    """Where one kind of server states the context."""

    path: str
    """Under `base_url`; with a leading slash, beside its /v1."""
    entries: str | None
    """The key of the list of models, if the answer is about several."""
    field: str
    loads_on_demand: bool = False
    """It states a size only while the model is loaded, and its other figures are the model's maximum."""


_OLLAMA = _Telling("/api/ps", "models", "context_length", loads_on_demand=True)
# The first that tells wins.
_TELLINGS = (
    _OLLAMA,
    _Telling("/api/v0/models", "data", "loaded_context_length", loads_on_demand=True),  # LM Studio
    _Telling("/props", None, "default_generation_settings.n_ctx"),  # llama.cpp, for one slot
    _Telling("models", "data", "meta.n_ctx"),  # newer llama.cpp, for one slot
    _Telling("models", "data", "max_model_len"),  # vLLM
    _Telling("models", "data", "top_provider.context_length"),  # OpenRouter
    _Telling("models", "data", "context_length"),  # OpenRouter, where no provider's is given
    _Telling("models", "data", "context_window"),  # Groq
    _Telling("models", "data", "max_context_length"),  # Mistral
)


class ContextSize:
    """The size of one model's context. It asks the server in the background, and never raises."""

    def __init__(self, settings: ModelSettings, transport: Transport) -> None:
        self._settings = settings
        self._transport = transport
        self._answers: dict[str, Any] = {}
        self._told: tuple[int, _Telling] | None = None
        self._overflowed_at: int | None = None
        self._asking: asyncio.Task[None] | None = None
        self._due = 0.0
        self._wait_until = 0.0

    @property
    def tokens(self) -> int:
        return self.explained()[0]

    @property
    def is_unsettled(self) -> bool:
        """Whether `learn` has anything to do."""
        return self._settings.context_tokens is None and time.monotonic() >= self._due

    @property
    def is_a_guess(self) -> bool:
        return not (self._settings.context_tokens or self._told or self._overflowed_at)

    def explained(self) -> tuple[int, str]:
        """The size, and why it is that."""
        tokens, reason = self._expected()
        if self._overflowed_at and self._overflowed_at < tokens:
            return self._overflowed_at, "the limit that the server named when a request was too long"
        return tokens, reason

    def overflowed(self, limit: int | None) -> None:
        self._overflowed_at = limit or self._overflowed_at

    async def learn(self) -> None:
        """Asks if that is due. Only the first asking is waited for, and only briefly."""
        now = time.monotonic()
        if self.is_unsettled:
            self._wait_until = self._wait_until or now + FIRST_WAIT_SECONDS
            self._start({each.path for each in _TELLINGS})
        if self._asking and now < self._wait_until:
            await asyncio.wait([self._asking], timeout=self._wait_until - now)

    def replied(self) -> None:
        """The request may have loaded the model, or loaded it again with another size."""
        if telling := self._on_demand():
            self._start({telling.path})

    async def settled(self) -> None:
        """Waits for the asking under way."""
        if self._asking:
            await asyncio.wait([self._asking])

    async def close(self) -> None:
        self._due = float("inf")
        if self._asking:
            self._asking.cancel()
        await self.settled()

    def _expected(self) -> tuple[int, str]:
        if self._settings.context_tokens is not None:
            return self._settings.context_tokens, "as `context_tokens` says"
        if self._told:
            return self._told[0], f"as the server tells (`{self._told[1].field}`)"
        if self._on_demand() or self._may_be_ollama():
            return LOCAL_TOKENS, "the default for a server like Ollama that has not told what it loaded"
        if _is_public(self._transport.host):
            return HOSTED_TOKENS, "the default for a hosted server that does not tell"
        return LOCAL_TOKENS, "the default for a local server that does not tell"

    def _start(self, paths: set[str]) -> None:
        if self._due != float("inf") and (self._asking is None or self._asking.done()):
            self._asking = asyncio.create_task(self._ask_all(paths))

    async def _ask_all(self, paths: set[str]) -> None:
        answered = await asyncio.gather(*map(self._ask, paths))
        self._due = time.monotonic() + (_REFRESH_SECONDS if all(answered) else RETRY_SECONDS)
        self._wait_until = min(self._wait_until, time.monotonic())

    async def _ask(self, path: str) -> bool:
        """False if the server was down."""
        try:
            self._answers[path] = await self._transport.look_up(path)
        # Whatever goes wrong here, the default size will do.
        except Exception as error:
            log.debug("%s did not tell its context at %s: %s", self._settings.name, path, error)
            return not isinstance(error, ModelUnavailable) or error.status == 501
        if telling := self._on_demand():
            # An unloaded model comes back with the size that it had.
            kept = self._told if self._told and self._told[1] is telling else None
            self._told = self._read(telling) or kept
        else:
            trusted = (each for each in _TELLINGS if each.path != "models" or not self._is_listed_by_ollama())
            self._told = next(filter(None, map(self._read, trusted)), None)
        return True

    def _read(self, telling: _Telling) -> tuple[int, _Telling] | None:
        value: Any = self._entry(telling.path, telling.entries)
        for key in telling.field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return (value, telling) if isinstance(value, int) and SMALLEST_CONTEXT <= value < 10**8 else None

    def _entry(self, path: str, entries: str | None) -> Mapping[str, Any]:
        answer: Mapping[str, Any] = self._answers.get(path, {})
        if entries is None:
            return answer
        listed, name = answer.get(entries), _bare(self._settings.name)
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, dict):
                aliases = entry["aliases"] if isinstance(entry.get("aliases"), list) else ()
                if name in map(_bare, (entry.get("id"), entry.get("name"), *aliases)):
                    return entry
        return {}

    def _on_demand(self) -> _Telling | None:
        for each in _TELLINGS:
            if each.loads_on_demand and isinstance(self._answers.get(each.path, {}).get(each.entries), list):
                # A gateway may answer any path that ends in /models with its ordinary list.
                is_its_own = each is _OLLAMA or "state" in self._entry(each.path, each.entries)
                if is_its_own:
                    return each
        return None

    def _is_listed_by_ollama(self) -> bool:
        return self._entry("models", "data").get("owned_by") in ("library", "ollama")

    def _may_be_ollama(self) -> bool:
        """A proxy may pass on /v1 alone. Ollama's own service runs each model with its largest context."""
        if self._transport.host == "ollama.com":
            return False
        has_tag = re.fullmatch(r"[^:]+:(?:latest|[^:]*\d[bm]\b[^:]*)", self._settings.name, re.IGNORECASE)
        return bool(has_tag) or self._is_listed_by_ollama() or ":11434" in self._settings.base_url


def _bare(name: object) -> str:
    return str(name).lower().removesuffix(":latest")


@cache
def _is_public(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host.strip(".") and not host.rstrip(".").endswith(_PRIVATE_ENDINGS)
