"""What could make the bot answer again and again: edits, and other bots."""

import time

from bots.admission.listening import Ignored
from bots.chat.inbound import Message
from bots.config.settings import Settings
from bots.conversation.job import conversation_key
from bots.runtime.core import Core
from storage import activity, outbox
from storage.tables import Connection

# A loop need not stay in one thread. It ends at the first message that gets no reply.
_BOT_MESSAGES, _BOT_MINUTES = 5, 5


def is_heard(message: Message, settings: Settings) -> bool:
    """Of other bots, only those that are allowed, and only when they mention ours in a channel."""
    if not message.from_bot:
        return True
    allowed = not set(message.bot_ids).isdisjoint(settings.allow_bots)
    return allowed and message.mentions_bot and not message.place.is_direct


async def repeated(
    core: Core, connection: Connection, message: Message, settings: Settings
) -> Ignored | None:
    if message.edited_at is not None:
        if time.time() - message.sent_at > settings.privacy.trace_days * 86_400:
            return Ignored("it was edited, and is too old to tell whether it was answered")
        if not await activity.reopen(connection, message.place.channel, message.id):
            return Ignored("it is an edit of a message that was taken up")
    return await _looping(core, connection, message) if message.from_bot else None


async def _looping(core: Core, connection: Connection, message: Message) -> Ignored | None:
    place, bot = message.place, message.author.id
    if message.reply_to and await outbox.origin(connection, core.key_of(place, message.reply_to)):
        return Ignored("it is a bot's reply to this bot")
    if place.thread and await activity.count_by(
        connection, place.workspace, bot, conversation=conversation_key(place, bot)
    ):
        return Ignored("a bot is answered once in a thread")
    since = time.time() - _BOT_MINUTES * 60
    if await activity.count_by(connection, place.workspace, bot, since=since) >= _BOT_MESSAGES:
        return Ignored(f"a bot is answered at most {_BOT_MESSAGES} times in {_BOT_MINUTES} minutes")
    return None
