"""`walkon invite` and `walkon manifest`: what Discord and Slack need in order to let the bot in."""

import json

import click

from walkon.cli.running import Invocation, complete


@click.command()
@click.pass_obj
def invite(invocation: Invocation) -> None:
    """Print the link that adds the bot to a Discord server, with the least rights it needs."""
    click.echo(complete(_invite_url(invocation)))


@click.command()
@click.option("--name", default="Walkon", show_default=True, help="The app's name in Slack.")
def manifest(name: str) -> None:
    """Print a Slack app manifest."""
    from adapters.slack.manifest import manifest as make_manifest
    from bots.commands.dispatch import MENU

    click.echo(json.dumps(make_manifest(MENU, name=name), indent=2))


async def _invite_url(invocation: Invocation) -> str:
    from adapters.discord.platform import DiscordPlatform

    folder = invocation.folder()
    token = folder.env.get("DISCORD_TOKEN")
    if not token:
        raise click.ClickException(
            "Put DISCORD_TOKEN in .env first: the link names your Discord application."
        )
    discord = await DiscordPlatform.connect(token, folder.settings.discord)
    try:
        return discord.invite_url
    finally:
        await discord.close()
