"""`walkon run`: connect to each platform that has its tokens, and answer until stopped."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack

from bots.chat.gateway import Gateway
from bots.chat.platform import SetupError
from bots.core import Core
from bots.reception import Reception
from storage import inbox
from walkon.folder import BotFolder
from walkon.progress import LoggedProgress
from walkon.watching import watch
from walkon.wiring import assemble, local_queue

log = logging.getLogger(__name__)

_GRACE_SECONDS = 60


async def serve(folder: BotFolder, stop: asyncio.Event) -> None:
    if not (folder.env.get("DISCORD_TOKEN") or folder.env.get("SLACK_BOT_TOKEN")):
        raise SetupError(
            "There is no platform to connect to. Put DISCORD_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, "
            "in .env. `walkon chat` needs no token."
        )
    async with assemble(folder) as parts, AsyncExitStack() as stack:
        core = parts.core
        gateways = await _connect(folder, core, stack)
        queue = local_queue(core)
        stack.push_async_callback(queue.close, _GRACE_SECONDS)
        async with core.database.read() as connection:
            waiting = await inbox.waiting(connection)
        for ticket in waiting:
            await queue.submit(ticket)
        core.background.start("embedding", parts.staging.embed(LoggedProgress()))
        core.background.start("watching", watch(parts))
        reception = Reception(core, queue)
        tasks = [asyncio.create_task(gateway.serve(reception)) for gateway in gateways]
        tasks.append(asyncio.create_task(_until(stop)))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


async def serve_until_signalled(folder: BotFolder) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await serve(folder, stop)


async def _until(stop: asyncio.Event) -> None:
    await stop.wait()


async def _connect(folder: BotFolder, core: Core, stack: AsyncExitStack) -> list[Gateway]:
    gateways: list[Gateway] = []
    if token := folder.env.get("DISCORD_TOKEN"):
        from adapters.discord.gateway import DiscordGateway
        from adapters.discord.platform import DiscordPlatform

        discord = await DiscordPlatform.connect(token, folder.settings.discord)
        stack.push_async_callback(discord.close)
        core.platforms[discord.name] = discord
        gateways.append(DiscordGateway(discord))
        log.info("To add the bot to a Discord server: %s", discord.invite_url)
    if token := folder.env.get("SLACK_BOT_TOKEN"):
        from adapters.slack.gateway import SlackGateway
        from adapters.slack.platform import SlackPlatform

        slack = await SlackPlatform.connect(token, folder.settings.slack)
        stack.push_async_callback(slack.close)
        core.platforms[slack.name] = slack
        app_token, secret = folder.env.get("SLACK_APP_TOKEN"), folder.env.get("SLACK_SIGNING_SECRET")
        gateways.append(SlackGateway(slack, app_token=app_token, signing_secret=secret))
    return gateways
