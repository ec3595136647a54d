"""The permissions that the bot asks for, and what is wrong with a set-up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import discord

from adapters.discord.client import Client
from adapters.discord.directory import Directory
from adapters.discord.errors import NO_INTENT, snowflake, translated
from bots.chat.inbound import Place
from bots.chat.platform import Finding, PlatformError, Refused

# The library's name: the name in Discord's settings, and what happens without it.
PERMISSIONS = {
    "view_channel": ("View Channel", "the bot sees nothing"),
    "send_messages": ("Send Messages", "the bot cannot post"),
    "send_messages_in_threads": ("Send Messages in Threads", "the bot cannot post in threads"),
    "create_public_threads": ("Create Public Threads", "answers go in the channel, not in a thread"),
    "read_message_history": ("Read Message History", "the bot cannot read a thread or catch up"),
    "manage_webhooks": ("Manage Webhooks", "personas post under a name header, with no avatar"),
    "attach_files": ("Attach Files", "the bot cannot post files"),
}
_NOT_IN_FORUMS = ("send_messages", "create_public_threads")


def invite_url(client: Client) -> str:
    permissions = discord.Permissions(**dict.fromkeys(PERMISSIONS, True))
    return discord.utils.oauth_url(client.app.id, permissions=permissions)


async def check_channel(client: Client, directory: Directory, place: Place) -> list[Finding]:
    """A permission that the bot can do without is no fault here, though its detail says what is lost."""
    if place.is_direct:
        return []
    try:
        findings = await _permissions(client, directory, place.workspace, place.thread or place.channel)
    except Refused as refusal:
        return [Finding(subject=f"Discord channel {place.channel}", ok=False, detail=str(refusal))]
    return [finding if vital else replace(finding, ok=True) for finding, vital in findings]


async def check_notify(
    client: Client, directory: Directory, workspace: str, targets: Sequence[str], channel: str | None
) -> list[Finding]:
    async with translated("read the server's roles"):
        guild = await directory.guild(workspace, fresh=True)
        silent = [role for role in guild.roles if str(role.id) in targets and not role.mentionable]
        if not silent:
            return []
        bot = await guild.fetch_member(client.own_id)
        rights = bot.guild_permissions
        # A channel that is gone, or in another server, has a finding of its own.
        with suppress(discord.NotFound, discord.Forbidden, discord.InvalidData):
            if channel and channel.isdigit():
                rights = (await directory.locate(workspace, channel))[0].permissions_for(bot)
    fault = (
        "It is not mentionable, so its members are not notified. Switch on Server Settings › Roles › "
        "the role › Allow anyone to @mention this role."
    )
    return [] if rights.mention_everyone else [_finding(f"Role {role.name}", False, fault) for role in silent]


async def diagnose(client: Client, directory: Directory, channels: Sequence[str]) -> list[Finding]:
    try:
        async with translated("read the application's settings"):
            app = await client.application_info()
        workspaces = await directory.workspaces()
    except PlatformError as error:
        return [Finding(subject="Discord token", ok=False, detail=str(error))]
    findings = [
        Finding(subject="Discord token", ok=True, detail=f"Logged in as {client.user}."),
        _finding(
            "Discord Message Content intent",
            app.flags.gateway_message_content or app.flags.gateway_message_content_limited,
            NO_INTENT,
        ),
        _finding(
            "Discord interactions",
            not app.interactions_endpoint_url,
            "Commands and clicks go elsewhere. Clear Developer Portal › your application › "
            "General Information › Interactions Endpoint URL.",
        ),
        _finding("Discord servers", bool(workspaces), f"The bot is in none. Invite it: {invite_url(client)}"),
    ]
    for id in channels:
        try:
            async with translated("read the channel"):
                workspace = str((await client.http.get_channel(snowflake(id))).get("guild_id", ""))
            findings += [finding for finding, _ in await _permissions(client, directory, workspace, id)]
        except PlatformError as error:
            findings.append(Finding(subject=f"Discord channel {id}", ok=False, detail=str(error)))
    return findings


async def _permissions(
    client: Client, directory: Directory, workspace: str, id: str
) -> list[tuple[Finding, bool]]:
    """A finding for each permission, and whether the bot needs it in order to answer at all."""
    async with translated("read the channel"):
        channel, thread = await directory.locate(workspace, id)
        rights = channel.permissions_for(await channel.guild.fetch_member(client.own_id))
    if isinstance(channel, discord.CategoryChannel):
        raise Refused(f"{channel.name} is a category. Name the channels in it instead.")
    only_threads = thread is not None or isinstance(channel, discord.ForumChannel)
    vital = {"view_channel", "send_messages_in_threads" if only_threads else "send_messages"}
    return [
        (
            _finding(
                f"#{channel.name}: {label}",
                getattr(rights, name),
                f"Without it, {loss}. Allow {label} for the bot's role under Edit Channel › Permissions.",
            ),
            name in vital,
        )
        for name, (label, loss) in PERMISSIONS.items()
        if not (only_threads and name in _NOT_IN_FORUMS)
    ]


def _finding(subject: str, ok: bool, fault: str) -> Finding:
    return Finding(subject=subject, ok=ok, detail="" if ok else fault)
