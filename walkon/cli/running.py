"""What the commands share: finding the bot folder, and errors without tracebacks."""

import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from walkon.folder.loading import BotFolder
    from walkon.wiring import Parts

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """What every shell command is given."""

    directory: Path
    named: bool
    """By -C."""

    def folder(self) -> "BotFolder":
        from walkon.folder.loading import load_folder

        with plain_errors():
            return load_folder(self.directory)

    def database(self) -> Path | str:
        """Where it is. A broken persona must not keep anyone from revoking a key or making a backup."""
        from walkon.folder.loading import load_settings
        from walkon.wiring import database_in

        with plain_errors():
            return database_in(*load_settings(self.directory))

    def complete(self, work: Coroutine[Any, Any, T]) -> T:
        """For the commands of adapters, which do not import the shell."""
        return complete(work)


def address_option(typed: str | None, option: str) -> str | None:
    from bots.config.settings import Settings

    try:
        return typed and Settings(monitor=typed).monitor
    except ValueError:
        raise click.BadParameter("Write it like 127.0.0.1:9464, or `off`.", param_hint=option) from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """These errors already name their cause and their fix."""
    from bots.chat.platform import PlatformError
    from bots.model.errors import ModelError
    from personas.faults import InvalidFiles
    from storage.errors import StorageError

    try:
        yield
    except InvalidFiles as invalid:
        click.echo("\n".join(map(str, invalid.faults)), err=True)
        sys.exit(1)
    except (ModelError, PlatformError, StorageError) as error:
        raise click.ClickException(str(error)) from error


def complete(work: Coroutine[Any, Any, T], loop: "Callable[[], AbstractEventLoop] | None" = None) -> T:
    """Runs a command's work, with warnings on standard error."""
    import asyncio

    from walkon.cli.logs import log_plainly

    log_plainly()
    with plain_errors(), asyncio.Runner(loop_factory=loop) as runner:
        return runner.run(work)


def indexed(folder: "BotFolder", *, reports_skipped: bool = False) -> AbstractAsyncContextManager["Parts"]:
    """The bot, with its index fully up to date. Its models load from this call on, before it is entered."""
    import asyncio

    from bots.encoders.loading import load_ahead

    # onnxruntime loads on another core while Python imports the rest.
    models = asyncio.get_running_loop().run_in_executor(None, load_ahead, folder.settings.search, folder.path)
    return _indexed(folder, models, reports_skipped)


@asynccontextmanager
async def _indexed(
    folder: "BotFolder", models: Awaitable[list[object]], reports_skipped: bool
) -> AsyncIterator["Parts"]:
    from walkon.folder.progress import progress_bar
    from walkon.wiring import assemble

    async with assemble(folder, reports_skipped=reports_skipped) as parts:
        (await models).clear()
        with progress_bar() as progress:
            await parts.staging.embed(progress)
        yield parts
        await parts.core.background.settled()
