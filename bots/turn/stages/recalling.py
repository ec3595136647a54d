"""Gathers what the turn rests on: the history, the thread it was called into, and attachments."""

import asyncio
import logging
from dataclasses import replace

from bots.chat.inbound import Attachment, Message
from bots.chat.platform import Platform, PlatformError, Refused
from bots.conversation import trace as steps
from bots.conversation.job import urgent_key
from bots.conversation.state import State
from bots.text.cleaning import scrubbed
from bots.text.formatting import fill
from bots.text.logs import condensed
from bots.text.out_of_character import in_character
from bots.text.secrets import mask
from bots.turn.stages.nudges import question_before
from bots.turn.stages.overhearing import was_passed_over
from bots.turn.turn import Turn
from bots.util import codec
from personas.decoding import NotText, decode
from storage import conversations, erasure, history, inbox
from storage.history import StoredLine

log = logging.getLogger(__name__)

ATTACHMENT_BYTES = 2**20
# A longer file is a log, and counts by its error lines and its end.
_WHOLE_CHARACTERS, _CONDENSED_CHARACTERS = 32_000, 6000
_ATTACHMENTS = 3
_THREAD_MESSAGES = 50
_TEXT_SUFFIXES = {"txt", "md", "log", "csv", "json", "yaml", "yml", "toml", "ini", "cfg", "conf", "env"}
_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/x-sh", "application/yaml")


async def recall(turn: Turn) -> Turn:
    """The turn with its history, and with the whole of its message."""
    async with turn.core.database.read(brief=True) as connection:
        conversation = await conversations.get(connection, turn.job.conversation) or turn.conversation
        stored = await history.read(connection, turn.job.conversation, after=conversation.summarised_to)
    own = (line for line in stored if not line.private or line.member == turn.member.id)
    lines = tuple(line for line in own if turn.audience.take_on(line.limits, private=False))
    turn = replace(
        turn, conversation=conversation, state=codec.load(State, conversation.state), history=lines
    )
    text, read = turn.text, turn.output.new_lines
    platform = turn.core.platforms.get(turn.place.platform)
    if platform and not (turn.job.refusal or turn.stale):
        if not turn.job.cue and await _read_thread(turn, platform):
            turn.output.changes["read_to"] = max(conversation.read_to, turn.job.message.sent_at)
        text = (
            "\n\n".join([text, *await _attachments(turn, platform)]).strip()
            if turn.job.message.attachments
            else text
        )
    turn = replace(turn, history=(*lines, *read), text=text)
    # In a scene "anyone there?" is a line of its own.
    question = None if turn.job.scene and text.strip() else question_before(turn)
    turn = await turn.about(question or text, borrowed=bool(question))
    turn.trace.note(steps.Recall(lines=len(turn.history), read_from_thread=len(read) or None))
    return turn


async def _read_thread(turn: Turn, platform: Platform) -> bool:
    """False if it has to be tried again with the next message."""
    message, conversation = turn.job.message, turn.conversation
    if message.place.thread in (None, message.id) or conversation.key == urgent_key(
        turn.place, turn.member.id
    ):
        return True
    # An asker's follow-ups all reach us; only a mention can come after something we have not seen.
    if conversation.read_to and not (message.mentions_bot or message.reply_to):
        return True
    try:
        earlier = await platform.read_thread(message, _THREAD_MESSAGES)
    except PlatformError as error:
        log.warning("Could not read the thread in channel %s. %s", message.place.channel, error)
        return isinstance(error, Refused)
    async with turn.core.database.read() as connection:
        handled = await inbox.known(connection, message.place.channel, [other.id for other in earlier])
        authors = (other.author.id for other in earlier)
        forgotten = await erasure.forgotten_until(connection, turn.workspace.id, authors)
        missed = {other.id for other in earlier if await was_passed_over(connection, turn, other)}
    for other in earlier:
        unread = other.id in missed or (other.sent_at > conversation.read_to and other.id not in handled)
        kept = other.sent_at > forgotten.get(other.author.id, 0)
        # A bot's post counts only as a thread's subject, such as an alert.
        spoken = not other.from_bot or other.id == message.place.thread
        if turn.job.scene:
            other = replace(other, text=in_character(other.text))
        if unread and kept and spoken and other.text.strip():
            turn.output.new_lines.append(_line_of(turn, scrubbed(other)))
    return True


def _line_of(turn: Turn, message: Message) -> StoredLine:
    text = mask(
        message.text, contacts=turn.settings.safety.mask_contacts, story=turn.speaker.safety == "fiction"
    ).text
    return replace(
        turn.line("user", text),
        member=message.author.id,
        name=message.author.name,
        message=message.id,
        private=False,
    )


async def _attachments(turn: Turn, platform: Platform) -> list[str]:
    texts = []
    for number, attachment in enumerate(turn.job.message.attachments):
        text = await _text_of(platform, attachment) if number < _ATTACHMENTS else None
        if text is None:
            skipped = turn.phrasebook.lines.attachment_skipped
            turn.output.notes.append(fill(skipped, name=attachment.name, size=ATTACHMENT_BYTES // 1024))
            continue
        # Masked first: cutting could part a secret from the lines that give it away.
        masked = await asyncio.to_thread(
            mask, text, contacts=turn.settings.safety.mask_contacts, story=turn.speaker.safety == "fiction"
        )
        text = masked.text
        if len(text) > _WHOLE_CHARACTERS:
            text = await asyncio.to_thread(condensed, text, _CONDENSED_CHARACTERS)
        turn.output.masked = tuple(dict.fromkeys((*turn.output.masked, *masked.kinds)))
        texts.append(text)
    return texts


async def _text_of(platform: Platform, attachment: Attachment) -> str | None:
    named_as_text = attachment.name.rpartition(".")[2].lower() in _TEXT_SUFFIXES
    if attachment.size > ATTACHMENT_BYTES or not (
        named_as_text or attachment.media_type.startswith(_TEXT_TYPES)
    ):
        return None
    try:
        return decode(await platform.download(attachment, ATTACHMENT_BYTES))
    except (PlatformError, NotText) as error:
        log.warning("Could not read an attachment. %s", error)
        return None
