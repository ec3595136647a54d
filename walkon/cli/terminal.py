"""A bot folder on the terminal adapter."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from adapters.terminal.chat import Welcome, chat
from adapters.terminal.platform import TERMINAL, TerminalPlatform
from bots.receiver import CoreReceiver
from bots.runtime.snapshot import Snapshot
from walkon.cli.suggesting import suggestions
from walkon.folder.loading import BotFolder, load_folder
from walkon.folder.progress import LoggedProgress
from walkon.folder.scaffold import cast_path
from walkon.folder.watching import watch
from walkon.wiring import assemble, local_queue

# A small folder is embedded before the first question; a large one is searched by keyword meanwhile.
_EMBEDDING_WAIT_SECONDS = 6


async def converse_with_demo() -> None:
    """The demo starts afresh each time, and leaves nothing behind."""
    with tempfile.TemporaryDirectory(prefix="walkon-demo-") as state:
        note = "This is the demo cast. Make your own with `walkon init DIR --docs PATH`."
        await converse(load_folder(cast_path("demo")), state=Path(state), notes=(note,))


async def converse(
    folder: BotFolder,
    *,
    state: Path | None = None,
    notes: tuple[str, ...] = (),
    console: Console | None = None,
    lines: AsyncIterator[str] | None = None,
) -> None:
    async with assemble(folder, state=state) as parts:
        core, platform = parts.core, TerminalPlatform(console or Console())
        core.platforms[platform.name] = platform
        core.background.start(parts.staging.embed(LoggedProgress()), name="embedding")
        with suppress(TimeoutError):
            await asyncio.wait_for(core.background.settled(), _EMBEDDING_WAIT_SECONDS)
        core.background.start(watch(parts), name="watching")
        queue = local_queue(core)
        try:
            await core.directory.enrol(TERMINAL.platform, {TERMINAL.workspace: "Terminal"})
            welcome = _welcome(core.directory.snapshot, await suggestions(core, TERMINAL), notes)
            await chat(
                CoreReceiver(core, queue), platform, settled=queue.settled, welcome=welcome, lines=lines
            )
        finally:
            await queue.close(grace=0)


def _welcome(snapshot: Snapshot, questions: list[str], notes: tuple[str, ...]) -> Welcome:
    cast = snapshot.cast
    personas = (cast.default, *cast.colleagues(cast.default))
    if snapshot.models.get(None) is None:
        has_documents = any(persona.knowledge for persona in cast.values())
        without = (
            "answers are quoted from the documents" if has_documents else "this cast needs one to converse"
        )
        notes = (f"No model is set, so {without}.", *notes)
    return Welcome(
        cast=[(persona.name, persona.description) for persona in personas],
        suggestions=questions,
        notes=notes,
    )
