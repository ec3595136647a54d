"""`walkon console`: the web port alone, or a link into the one that a running bot serves."""

import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import aiohttp

from bots.admin import signing_in
from bots.chat.platform import SetupError
from bots.config.settings import WebSettings
from bots.util.tasks import keep_running, until_one_ends
from storage.database import Database
from walkon.folder.loading import BotFolder, load_folder
from walkon.folder.progress import LoggedProgress
from walkon.folder.scaffold import cast_path
from walkon.service import refreshing, upkeep
from walkon.service.signals import stop_on_signal
from walkon.web.server import address_of, web_server
from walkon.wiring import assemble, database_location

_PROBE_SECONDS = 5
Say = Callable[[str], None]


async def serve_console(folder: BotFolder | None, listen: str | None, show_link: Say, say: Say) -> None:
    """No `folder`: the demo cast, which starts afresh each time and leaves nothing behind."""
    await until_one_ends(_serve(folder, listen, show_link, say), stop_on_signal().wait())


async def _serve(own: BotFolder | None, given: str | None, show_link: Say, say: Say) -> None:
    folder = own or load_folder(cast_path("demo"))
    settings = folder.settings.web
    listen = next(each for each in (given, settings.listen, WebSettings().listen) if each and each != "off")
    public = settings.public_url if listen == settings.listen else None
    if own and (link := await _link_to_running(own, address_of(listen), public)):
        say("The bot is serving its console already. This link signs you in, once:")
        show_link(link)
        return
    async with AsyncExitStack() as stack:
        state = None if own else Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="walkon-demo-")))
        parts = await stack.enter_async_context(assemble(folder, state=state, fetches=False))
        core = parts.core
        try:
            address = await stack.enter_async_context(web_server(parts, listen, is_demo=own is None))
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {listen}: {error.strerror}. Give --listen another address."
            ) from None
        core.background.start(parts.staging.embed(LoggedProgress()), name="embedding")
        say(
            f"Serving {'the console' if own else 'the demo cast'} until Ctrl-C. This link signs you in, once:"
        )
        show_link(await signing_in.operators_link(core.database, public or address))
        await until_one_ends(
            *upkeep.staying_current(parts), keep_running(lambda: refreshing.fetch_when_due(core))
        )


async def _link_to_running(folder: BotFolder, address: str, public: str | None) -> str | None:
    """Only a console on this bot's database knows a new link, and refuses it once it is spent."""
    timeout = aiohttp.ClientTimeout(total=_PROBE_SECONDS)
    with suppress(aiohttp.ClientError, TimeoutError):
        async with (
            Database.opened(database_location(folder)) as database,
            aiohttp.ClientSession(timeout=timeout) as client,
        ):
            probe = await signing_in.operators_link(database, address)
            try:
                async with client.get(probe, allow_redirects=False) as fresh:
                    is_known = fresh.status == 200
            finally:
                await signing_in.spend(database, "link", probe.rpartition("/")[2])
            async with client.get(probe, allow_redirects=False) as spent:
                if is_known and spent.status == 401:
                    return await signing_in.operators_link(database, public or address)
    return None
