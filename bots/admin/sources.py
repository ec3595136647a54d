"""The websites and repositories that the bot folder names."""

from bots.admin.actor import Actor
from bots.knowledge.sources.syncing import Status
from bots.runtime.core import Core


async def statuses(actor: Actor) -> list[Status]:
    actor.require_admin()
    return await actor.workspace.snapshot.library.statuses()


async def start_sync(actor: Actor) -> int:
    """Returns the number of sources. It does not wait: a site can take longer than a command may."""
    if sources := len(await statuses(actor)):
        await actor.changed("had the websites and repositories fetched")
        actor.core.background.start(_sync(actor.core), name="sync")
    return sources


async def _sync(core: Core) -> None:
    await core.directory.snapshot.library.sync("now")
    await core.reload()
