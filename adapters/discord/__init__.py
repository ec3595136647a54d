"""Discord. Its library is slow to load, so this module leaves that to the methods that need it."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import click

from adapters.registry import Adapter, ChannelsOf, Setup, SetupStep, Shards
from personas.fields import Section, WebAddress

if TYPE_CHECKING:
    from bots.chat.gateway import Gateway
    from bots.chat.platform import Finding, Platform
    from storage.database import Database

log = logging.getLogger(__name__)


class DiscordSettings(Section):
    """How to reach Discord."""

    api_url: WebAddress = "https://discord.com/api/v10"
    """A proxy or test server; the gateway's address is asked from it."""


@click.command()
@click.pass_obj
def invite(invocation: Any) -> None:
    """Print the link that adds the bot to a Discord server, with the least rights it needs."""
    from adapters.discord.platform import DiscordPlatform

    folder = invocation.folder()
    if not (token := folder.env.get("DISCORD_TOKEN")):
        raise click.ClickException(
            "Put DISCORD_TOKEN in .env first: the link names your Discord application."
        )

    async def link() -> str:
        discord = await DiscordPlatform.connect(token, folder.settings.discord)
        await discord.close()
        return discord.invite_url

    click.echo(invocation.complete(link()))


class _Discord(Adapter):
    name, title = "discord", "Discord"
    tokens = ("DISCORD_TOKEN",)
    settings = DiscordSettings
    needs_restart = ("api_url",)
    has_shards = True
    commands = (invite,)

    @asynccontextmanager
    async def connect(self, setup: Setup) -> "AsyncIterator[tuple[Platform, Gateway]]":
        from adapters.discord.gateway import DiscordGateway
        from adapters.discord.platform import DiscordPlatform

        discord, shards = (
            await DiscordPlatform.connect(setup.env["DISCORD_TOKEN"], setup.settings, setup.lines),
            setup.shards,
        )
        try:
            log.info("To add the bot to a Discord server: %s", discord.invite_url)
            yield discord, DiscordGateway(discord, shards=(shards.ids, shards.total) if shards else None)
        finally:
            await discord.close()

    async def diagnose(self, setup: Setup, channels_of: ChannelsOf) -> "Sequence[Finding]":
        from adapters.discord.platform import DiscordPlatform

        discord = await DiscordPlatform.connect(setup.env["DISCORD_TOKEN"], setup.settings)
        try:
            return await discord.diagnose(await channels_of(discord, await discord.workspaces()))
        finally:
            await discord.close()

    def setup_steps(self) -> "Sequence[SetupStep]":
        return (
            SetupStep(
                "Make an application in the [Developer Portal](https://discord.com/developers/applications)."
            ),
            SetupStep("Under **Bot**, switch on **Message Content Intent**, and choose **Reset Token**."),
        )

    def owns_channel(self, channel: str) -> bool:
        return channel.isdigit()

    def is_in_share(self, workspace: str, shards: Shards) -> bool:
        return (int(workspace) >> 22) % shards.total in shards.ids

    async def before_listening(self, database: "Database", shards: Shards | None) -> None:
        from adapters.discord.logins import wait_for_login

        await wait_for_login(database, len(shards.ids) if shards else 1)


ADAPTER = _Discord()
