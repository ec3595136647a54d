"""The rules by which a message wakes the bot."""

from dataclasses import dataclass

from bots.chat.inbound import Message
from bots.config.settings import Listen
from bots.conversation.state import State
from bots.util import codec
from storage.conversations import Conversation


@dataclass(frozen=True)
class Addressed:
    """A message that is meant for the bot."""

    reason: str


@dataclass(frozen=True)
class Overheard:
    """A message that the bot may answer, though nobody called it."""

    reason: str


@dataclass(frozen=True)
class Ignored:
    """A message that the bot leaves alone, and why."""

    reason: str


Attention = Addressed | Overheard | Ignored

CALLS_PERSONA = "it calls a persona by name"


def attend(
    message: Message,
    listen: Listen,
    conversation: Conversation | None,
    *,
    replies_to_us: bool,
    awaited: bool,
    calls_persona: bool,
) -> Attention:
    if listen == "off":
        return Ignored("listening is off in this channel")
    if message.place.is_direct:
        return Addressed("it is a direct message")
    if message.mentions_bot:
        return Addressed("it mentions the bot")
    if replies_to_us:
        return Addressed("it replies to the bot")
    if conversation and conversation.escalated and message.place.thread:
        return Ignored("a person has been called to this thread, so the bot waits to be mentioned")
    # "Who is your manager?" may well be answered with a mention.
    if awaited and not message.replies_to_another:
        return Addressed("a persona had just asked its author something")
    if message.mentions_others or message.replies_to_another:
        return Ignored("it is addressed to someone else")
    if message.place.thread and message.place.thread != message.id:
        return _in_thread(message, conversation, calls_persona=calls_persona)
    if listen == "mention":
        return Ignored("it does not mention the bot, and this channel listens for mentions only")
    if calls_persona:
        return Addressed(CALLS_PERSONA)
    return Overheard("this channel listens to every new question")


def is_awaited(message: Message, conversation: Conversation | None, *, patience: float) -> bool:
    """`patience`: for how many seconds a persona's question waits for its answer outside a thread."""
    part = codec.load(State, conversation.state).members.get(message.author.id) if conversation else None
    return bool(part and part.asked and (message.place.thread or message.sent_at - part.at < patience))


def _in_thread(message: Message, conversation: Conversation | None, *, calls_persona: bool) -> Attention:
    if not conversation or not conversation.asker:
        return Ignored("it is in a thread where the bot has not been asked anything")
    if calls_persona:
        return Addressed(CALLS_PERSONA)
    if conversation.asker != message.author.id or conversation.crowded:
        return Ignored("another person has joined this thread, so the bot waits to be mentioned")
    return Addressed("it is the asker's follow-up in a thread")
