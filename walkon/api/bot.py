"""The Python API: loading a bot."""

import asyncio
import os
import tempfile
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

from bots.chat.inbound import Member, Place
from bots.config.model import ModelSettings
from bots.conversation.job import conversation_key
from bots.runtime.core import Core
from personas.cast import Cast
from personas.decoding import NotText, decode
from personas.faults import Fault, InvalidFiles, suggest
from personas.loader import parse_persona
from storage import retention
from walkon.api.chat import Chat, find_persona
from walkon.api.retry import Retry, RetryingModel
from walkon.folder.loading import BotFolder, load_folder, settings_schema
from walkon.wiring import assemble


class Bot:
    """Made by `walkon.load`."""

    def __init__(self, core: Core, default: str | None, retry: Retry | None) -> None:
        self._core, self._default, self._retry = core, default, retry
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unnamed: list[str] = []

    @property
    def personas(self) -> tuple[str, ...]:
        return tuple(self._core.directory.snapshot.cast)

    def chat(
        self,
        persona: str | None = None,
        *,
        conversation: str | None = None,
        user: str = "you",
        roles: Iterable[str] = (),
        workspace: str = "terminal",
    ) -> Chat:
        """A named conversation is kept for later runs. Any other is erased when the bot is closed."""
        cast = self._core.directory.snapshot.cast
        host = find_persona(cast, persona).id if persona else self._default
        thread = conversation or uuid.uuid4().hex
        place = Place(platform="script", workspace=workspace, channel="terminal", thread=thread)
        key = conversation_key(place, user)
        if not conversation:
            self._unnamed.append(key)
        member = Member(id=user, name=user, roles=(roles,) if isinstance(roles, str) else tuple(roles))
        return Chat(self._core, host, place, member, self._locks[key], self._retry)

    async def _close(self) -> None:
        await self._core.background.settled()
        async with self._core.database.write() as connection:
            for key in self._unnamed:
                await retention.remove_conversation(connection, key)


@asynccontextmanager
async def load(
    path: str | os.PathLike[str] = ".",
    *,
    model: Mapping[str, object] | None = None,
    retry: Retry | None = None,
) -> AsyncIterator[Bot]:
    """A bot folder or a persona's YAML file, with its documents indexed.

    `model` takes the place of the setting of that name. `retry(error, attempt)` is asked after each failed
    model call whether to try again.
    """
    async with AsyncExitStack() as stack:
        folder, default, is_lone = await asyncio.to_thread(_read, Path(path))
        if model is not None:
            folder = replace(folder, settings=folder.settings.model_copy(update={"model": _model(model)}))
        state = Path(stack.enter_context(tempfile.TemporaryDirectory())) if is_lone else None
        parts = await stack.enter_async_context(assemble(folder, state=state))
        await parts.staging.embed()
        if retry:
            parts.core.directory.snapshot.models.wrap(lambda inner: RetryingModel(inner, retry))
        bot = Bot(parts.core, default, retry)
        stack.push_async_callback(bot._close)
        yield bot


def _model(given: Mapping[str, object]) -> ModelSettings:
    for key in given:
        if key not in ModelSettings.model_fields:
            raise ValueError(f"`model` has no key `{key}`. {suggest(key, set(ModelSettings.model_fields))}")
    return ModelSettings.model_validate(dict(given))


def _read(path: Path) -> tuple[BotFolder, str | None, bool]:
    """The folder, the persona that the path names, and whether that stands outside any bot folder."""
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100 (a link may lead out of its bot folder)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return load_folder(path), None, False
    if path.stem.lower() == "walkon":
        return load_folder(path.parent), None, False
    persona = path.parent.name if path.stem.lower() == "persona" else path.stem
    for parent in path.parents[:2]:
        if parent.name == "personas" and path.is_file():
            folder = load_folder(parent.parent)
            return folder, find_persona(folder.cast, persona).id, False
    return _lone(path, persona), None, True


def _lone(path: Path, persona_id: str) -> BotFolder:
    try:
        text = decode(path.read_bytes())
    except (OSError, NotText) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not text"
        fault = Fault(
            str(path), None, f"It cannot be read: {cause}.", "Name a persona's file or a bot folder."
        )
        raise InvalidFiles([fault]) from error
    persona, warnings = parse_persona(persona_id, text, path.name)
    cast = Cast([persona.model_copy(update={"tools_file": path.with_name("tools.py")})])
    return BotFolder(
        path=path.parent.resolve(), settings=settings_schema()(), cast=cast, env=os.environ, warnings=warnings
    )
