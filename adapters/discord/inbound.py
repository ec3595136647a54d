"""discord.py's objects as the contract's plain values."""

import re

import discord

from adapters.discord import cards
from adapters.discord.client import Client
from adapters.discord.rendering import SUBTEXT
from bots.chat.inbound import Attachment, Member, Message, Place

PLATFORM = "discord"
_MARKUP = re.compile(r"<(@[!&]?|#|a?:\w+:)(\d+)>( ?)")


def is_written(message: discord.Message) -> bool:
    """Pins, joins, thread notices and command output also arrive as messages."""
    return message.type in (discord.MessageType.default, discord.MessageType.reply)


def is_ours(message: discord.Message, client: Client) -> bool:
    return message.author.id == client.own_id or message.application_id == client.app.id


def to_place(channel: discord.abc.GuildChannel | discord.Thread) -> Place:
    workspace = str(channel.guild.id)
    if not isinstance(channel, discord.Thread):
        return Place(
            platform=PLATFORM, workspace=workspace, channel=str(channel.id), channel_name=channel.name
        )
    return Place(
        platform=PLATFORM,
        workspace=workspace,
        channel=str(channel.parent_id),
        thread=str(channel.id),
        channel_name=channel.parent.name if channel.parent else "",
    )


def direct_place(channel: int, workspace: str = "") -> Place:
    return Place(platform=PLATFORM, workspace=workspace, channel=str(channel), is_direct=True)


def to_member(user: discord.User | discord.Member) -> Member:
    if not isinstance(user, discord.Member):
        return Member(id=str(user.id), name=user.display_name)
    rights = user.resolved_permissions or user.guild_permissions
    return Member(
        id=str(user.id),
        name=user.display_name,
        roles=tuple(str(role.id) for role in user.roles if not role.is_default()),
        is_admin=rights.administrator or rights.manage_guild,
    )


def to_message(
    message: discord.Message, place: Place, client: Client, guild: discord.Guild | None
) -> Message:
    # The mention picker often inserts the bot's managed role, which has the same name.
    own = {client.own_id}
    if message.raw_role_mentions and guild and guild.self_role:
        own.add(guild.self_role.id)
    written = {*message.raw_mentions, *message.raw_role_mentions}
    # A pinging reply adds the author whom it answers, which for a persona is a webhook.
    pinged = {user.id for user in message.mentions if user.id == client.own_id or not user.bot}
    reference = message.reference if message.type is discord.MessageType.reply else None
    answered = reference.resolved if reference else None
    attachments = [*message.attachments, *(a for s in message.message_snapshots for a in s.attachments)]
    from_bot, ours = message.author.bot or message.webhook_id is not None, is_ours(message, client)
    ids = dict.fromkeys((message.author.id, message.webhook_id, message.application_id))
    lines = [line for line in message.content.split("\n") if not (ours and line.startswith(SUBTEXT))]
    text = _readable("\n".join(lines), message, own, guild)
    return Message(
        id=str(message.id),
        place=place,
        author=to_member(message.author),
        text=f"{_title(message)}\n\n{text}".strip(),
        quoted=_readable(cards.words_in(message), message, own, guild),
        sent_at=message.created_at.timestamp(),
        from_bot=from_bot,
        bot_ids=tuple(str(id) for id in ids if id) if from_bot and not ours else (),
        mentions_bot=bool((written | pinged) & own),
        mentions_others=bool((written | pinged) - own - {message.author.id}) or message.mention_everyone,
        mentioned=tuple(user.display_name for user in message.mentions if user.id in written - own),
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
        replies_to_self=isinstance(answered, discord.Message) and answered.author.id == message.author.id,
        attachments=tuple(
            Attachment(name=a.filename, url=a.url, size=a.size, media_type=a.content_type or "")
            for a in attachments
        ),
        allows_reply=_allows_reply(message.channel),
        allows_thread=_allows_thread(message.channel),
    )


def _allows_reply(channel: object) -> bool:
    """A persona's webhook would post even where an admin has silenced the bot."""
    if isinstance(channel, discord.TextChannel) and channel.guild.me:
        return channel.permissions_for(channel.guild.me).send_messages
    if isinstance(channel, discord.Thread) and channel.parent and channel.guild.me:
        return channel.permissions_for(channel.guild.me).send_messages_in_threads
    return True


def _allows_thread(channel: object) -> bool:
    if isinstance(channel, discord.TextChannel) and channel.guild.me:
        rights = channel.permissions_for(channel.guild.me)
        return rights.create_public_threads and rights.send_messages_in_threads
    return not isinstance(channel, discord.VoiceChannel | discord.StageChannel)


def _title(message: discord.Message) -> str:
    """A forum post's title is often its question. Over a text that asks one, a label only misleads search."""
    if not (isinstance(message.channel, discord.Thread) and message.id == message.channel.id):
        return ""
    title = message.channel.name
    is_label = _asks(message.content) and not _asks(title)
    return "" if is_label or _words(title) <= _words(message.content) else title


def _asks(text: str) -> bool:
    return re.search(r"\?(?!\w)|[？؟]", text) is not None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _readable(text: str, message: discord.Message, own: set[int], guild: discord.Guild | None) -> str:
    users = {user.id: user.display_name for user in message.mentions}

    def readable(markup: re.Match[str]) -> str:
        kind, id, space = markup[1], int(markup[2]), markup[3]
        if kind.endswith(":"):
            return kind.removeprefix("a") + space
        if id in own:
            return ""
        if kind == "#":
            channel = guild.get_channel_or_thread(id) if guild else None
            return f"#{channel.name if channel else 'channel'}{space}"
        if kind == "@&":
            role = guild.get_role(id) if guild else None
            return f"@{role.name if role else 'role'}{space}"
        return f"@{users.get(id, 'someone')}{space}"

    return _MARKUP.sub(readable, text).strip()
