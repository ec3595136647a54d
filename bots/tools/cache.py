"""Stored results: what a call is known by, how its result is kept, and making equal calls only once."""

import asyncio
import dataclasses
import hashlib
import json
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Set
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_type_hints
from weakref import WeakValueDictionary

from pydantic import BaseModel, ConfigDict, SecretBytes, SecretStr, TypeAdapter
from pydantic_core import to_jsonable_python

from bots.text.secrets import mask
from bots.tools.declaring import Asker, Conversation, Misuse, Step
from bots.tools.tool import result_without
from storage import journal, tool_results
from storage.database import Database
from storage.errors import StorageError
from storage.tables import Json
from storage.tool_results import Origin, Stored

# A claim is renewed while its call runs, so this is how long a crashed process holds the others up.
_CLAIM_SECONDS = 15.0
_LOOK_SECONDS = 0.2
_MOST_CHARACTERS = 1_000_000
_AS_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")


class Unstorable(Exception):
    """A result is passed on but not kept. The text says why, and quotes none of it."""


class Inputs:
    """A step's arguments in a form that is equal where they are, and what was found among them."""

    def __init__(self, step: Step) -> None:
        self.has_asker = False
        self.has_conversation = False
        try:
            self.plain = self._plain(step.arguments.arguments)
        except (ValueError, TypeError, RecursionError) as error:
            name = step.function.__name__
            raise Misuse(f"`{name}` is cached, so its arguments must be plain values or models.") from error

    def _plain(self, value: object) -> object:
        if isinstance(value, Conversation):
            self.has_conversation = True
            return {"conversation": self._plain([value.text, value.history])}
        self.has_asker |= isinstance(value, Asker)
        # Field by field: a model's own JSON may leave some out, or write every secret alike.
        if isinstance(value, BaseModel):
            return {type(value).__qualname__: self._plain(dict(value))}
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {type(value).__qualname__: self._plain(fields)}
        if isinstance(value, Mapping):
            return {"pairs": sorted((self._plain(pair) for pair in value.items()), key=json.dumps)}
        if isinstance(value, Set):
            return {"set": sorted(map(self._plain, value), key=json.dumps)}
        if isinstance(value, list | tuple):
            return [self._plain(each) for each in value]
        if isinstance(value, SecretStr | SecretBytes):
            return self._plain(value.get_secret_value())
        if isinstance(value, Iterator):
            raise TypeError("Reading it would use it up.")
        if value is None or type(value) in (str, int, float, bool):
            return value
        return {type(value).__qualname__: to_jsonable_python(value, bytes_mode="base64")}


def digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def written(function: Callable[..., Any], value: object, known_secrets: list[str]) -> tuple[str, object]:
    """The value as JSON, and as it reads back. The first caller gets that too, so that all get the same."""
    try:
        if isinstance(value, Iterator):
            raise TypeError("Writing it would use it up.")
        text = _adapter(function).dump_json((value,), by_alias=True, round_trip=True, warnings="error")
        again = read(function, text.decode())
    except Exception as error:
        raise Unstorable("it has no JSON form, or is not of the function's return type") from error
    if len(text) > _MOST_CHARACTERS:
        raise Unstorable(f"it takes over {_MOST_CHARACTERS:,} bytes")
    # A line break would be \n in the JSON, and run into the word after it.
    for each in (text.decode(), *_strings(json.loads(text))):
        if mask(each).kinds or result_without(each, known_secrets) != each:
            raise Unstorable("it holds a secret")
    return text.decode(), again


def read(function: Callable[..., Any], text: str) -> object:
    return _adapter(function).validate_json(text)[0]


@lru_cache
def _adapter(function: Callable[..., Any]) -> TypeAdapter[Any]:
    kind = get_type_hints(function).get("return", Any)
    # A model takes no config of its own, but a container around it does.
    return TypeAdapter(tuple[kind], config=_AS_JSON)  # type: ignore[valid-type]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


@dataclass
class Slot:
    """The place of one call's result: either it is filled, or the holder may fill it."""

    found: Stored | None = None
    result: Json | None = None
    """Set by the holder, to have it stored."""


class Cache:
    """Lets one caller at a time, of all processes, work out a result."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def slot(
        self, database: Database, key: str, origin: Origin, *, seconds: float | None, inbox_id: int | None
    ) -> AsyncIterator[Slot]:
        """Waits while an equal call runs. If that one stores nothing, the next caller runs it."""
        lock, token, slot = self._locks.setdefault(key, asyncio.Lock()), secrets.token_hex(8), Slot()
        async with lock:
            slot.found = await _found_or_claimed(database, key, token, origin, inbox_id)
            if slot.found is None:
                ended = asyncio.Event()
                holding = asyncio.create_task(_hold(database, key, token, slot, seconds, ended))
                try:
                    yield slot
                finally:
                    ended.set()
                    await asyncio.shield(holding)
                return
        yield slot


async def _found_or_claimed(
    database: Database, key: str, token: str, origin: Origin, inbox_id: int | None
) -> Stored | None:
    while True:
        now = time.time()
        async with database.read() as connection:
            stored = await tool_results.get(connection, key, now)
        if stored is None:
            async with database.write() as connection:
                # Nothing would erase a result that is claimed after its message was erased.
                await journal.require_not_erased(connection, inbox_id)
                if await tool_results.claim(connection, key, token, origin, now, now + _CLAIM_SECONDS):
                    return None
        elif stored.result is not None:
            return stored
        await asyncio.sleep(_LOOK_SECONDS)


async def _hold(
    database: Database, key: str, token: str, slot: Slot, seconds: float | None, ended: asyncio.Event
) -> None:
    """Renews the claim until the call has ended. A database that fails must not cost the caller a result."""
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), _CLAIM_SECONDS / 3)
        now, has_ended = time.time(), ended.is_set()
        with suppress(StorageError):
            async with database.write() as connection:
                if not has_ended:
                    await tool_results.renew(connection, key, token, now + _CLAIM_SECONDS)
                elif slot.result is None:
                    await tool_results.release(connection, key, token)
                else:
                    await tool_results.finish(
                        connection, key, token, slot.result, now, seconds and now + seconds
                    )
        if has_ended:
            return
