"""Gathers what the turn rests on: the history, what the message points to, and attachments."""

import asyncio
import logging
from dataclasses import replace

from bots.chat.inbound import Attachment, Message, as_quotation
from bots.chat.platform import Platform, PlatformError, Refused
from bots.conversation import trace as steps
from bots.conversation.job import urgent_key
from bots.conversation.state import State
from bots.text.cleaning import scrubbed
from bots.text.formatting import fill
from bots.text.logs import condensed
from bots.text.out_of_character import in_character
from bots.text.secrets import mask
from bots.turn.stages.nudges import only_points, question_before
from bots.turn.stages.overhearing import was_passed_over
from bots.turn.turn import Turn
from bots.util import codec
from personas.decoding import NotText, decode
from storage import conversations, erasure, history, inbox, outbox, traces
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
    visible = (line for line in stored if not line.private or line.member == turn.member.id)
    lines = tuple(line for line in visible if turn.audience.take_on(line.limits, private=False))
    turn = replace(
        turn, conversation=conversation, state=codec.load(State, conversation.state), history=lines
    )
    message, read, files = turn.job.message, turn.output.new_lines, []
    platform = turn.core.platforms.get(turn.place.platform)
    if platform and not (turn.job.refusal or turn.stale):
        if not turn.job.cue and await _read_thread(turn, platform):
            turn.output.changes["read_to"] = max(conversation.read_to, turn.job.message.sent_at)
        files = await _attachments(turn, platform)
    quoted = as_quotation(message.quoted)
    # "Any ideas?" beside a forward would only mislead the search.
    own = "" if quoted and not files and only_points(turn) else turn.text
    text = "\n\n".join(filter(None, [own, *files, quoted])).strip() if files or quoted else own
    turn = await settle_question(replace(turn, history=(*lines, *read), text=text, quoted=quoted.rstrip()))
    turn.trace.note(steps.Recall(lines=len(turn.history), read_from_thread=len(read) or None))
    return turn


async def settle_question(turn: Turn) -> Turn:
    """A message with no subject stands for the one that it replies to, or else for an earlier one."""
    said = (line for line in turn.history if line.role == "user")
    pointed = next((line for line in said if line.message == turn.job.message.reply_to), None)
    if pointed and only_points(turn):
        if pointed.member == turn.member.id:
            return await turn.about(pointed.text, borrowed=True)
        quoted = as_quotation(pointed.text.replace("\n> ", "\n").removeprefix("> "))
        return await replace(turn, quoted=quoted).about(quoted, borrowed=True)
    # In a scene "anyone there?" is a line of its own.
    question = None if turn.quoted or (turn.job.scene and turn.text.strip()) else question_before(turn)
    return await turn.about(question or turn.text, borrowed=bool(question))


async def _read_thread(turn: Turn, platform: Platform) -> bool:
    """False if it has to be tried again with the next message."""
    message, conversation = turn.job.message, turn.conversation
    if conversation.key == urgent_key(turn.place, turn.member.id):
        return True
    in_thread, pointed = message.place.thread not in (None, message.id), await _unread_reply_target(turn)
    if not (in_thread or pointed):
        return True
    # An asker's follow-ups all reach us; only a mention can come after something we have not seen.
    if conversation.read_to and not (message.mentions_bot or message.reply_to):
        return True
    try:
        earlier = await platform.read_thread(message, _THREAD_MESSAGES)
    except PlatformError as error:
        log.warning("Could not read the thread in channel %s. %s", message.place.channel, error)
        return isinstance(error, Refused)
    # What it replies to goes last, where a search looks for the subject.
    earlier = sorted(
        (other for other in earlier if in_thread or other.id == pointed),
        key=lambda other: other.id == pointed,
    )
    async with turn.core.database.read() as connection:
        handled = await inbox.known(connection, message.place.channel, [other.id for other in earlier])
        authors = (other.author.id for other in earlier)
        forgotten = await erasure.forgotten_until(connection, turn.workspace.id, authors)
        missed = {other.id for other in earlier if await was_passed_over(connection, turn, other)}
    for other in earlier:
        unread = other.id in missed or (other.sent_at > conversation.read_to and other.id not in handled)
        kept = other.sent_at > forgotten.get(other.author.id, 0)
        # A bot's post counts only as a subject, such as an alert.
        spoken = not other.from_bot or other.id in (message.place.thread, pointed)
        if turn.job.scene:
            other = replace(other, text=in_character(other.text))
        if (unread or other.id == pointed) and kept and spoken and other.shown:
            turn.output.new_lines.append(_line_of(turn, scrubbed(other)))
    return True


async def _unread_reply_target(turn: Turn) -> str | None:
    """It becomes a line under its own author and id, so that it is erased with either."""
    message = turn.job.message
    target = message.reply_to
    if not target or turn.job.scene not in (None, "spoken"):
        return None
    if any(line.message == target for line in turn.history):
        return None
    async with turn.core.database.read() as connection:
        ours = await outbox.origin(connection, turn.core.key_of(message.place, target))
        turns = await traces.of_message(connection, turn.workspace.id, message.place.channel, target)
    return None if ours or any(each.outcome in ("blocked", "crisis") for each in turns) else target


def _line_of(turn: Turn, message: Message) -> StoredLine:
    contacts, story = turn.settings.safety.mask_contacts, turn.speaker.safety == "fiction"
    text, quoted = (
        mask(each, contacts=contacts, story=story).text for each in (message.text, message.quoted)
    )
    return replace(
        turn.line("user", replace(message, text=text, quoted=quoted).shown),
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
