"""Gathers what the turn rests on: the history, what the message points to, and attachments."""

import logging
from dataclasses import replace

from bots.chat.inbound import Message, as_quotation
from bots.chat.platform import Platform, PlatformError, Refused
from bots.conversation import trace as steps
from bots.conversation.job import urgent_key
from bots.conversation.state import State
from bots.text.cleaning import scrubbed
from bots.text.out_of_character import in_character
from bots.text.secrets import mask
from bots.turn.stages.attachments import MOST_ATTACHMENTS, Attached, pictures_in, read_attachments, text_in
from bots.turn.stages.nudges import only_points, question_before
from bots.turn.stages.overhearing import was_passed_over
from bots.turn.turn import Turn
from bots.util import codec
from storage import conversations, history, inbox, outbox, traces
from storage.history import StoredLine

log = logging.getLogger(__name__)

_THREAD_MESSAGES = 50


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
    message, read, attached = turn.job.message, turn.output.new_lines, Attached()
    platform = turn.core.platforms.get(turn.place.platform)
    if platform and not (turn.job.refusal or turn.stale):
        if not turn.job.cue and await _read_thread(turn, platform):
            turn.output.changes["read_to"] = max(conversation.read_to, turn.job.message.sent_at)
        attached = await read_attachments(turn, platform)
    files = attached.texts
    turn = replace(turn, pictures=tuple(attached.pictures), clutter=tuple(attached.clutter))
    quoted = as_quotation(message.quoted)
    # "Any ideas?" beside a forward would only mislead the search.
    own = "" if quoted and not files and only_points(turn) else turn.text
    text = "\n\n".join(filter(None, [own, *files, quoted])).strip() if files or quoted else own
    turn = settle_question(replace(turn, history=(*lines, *read), text=text, quoted=quoted.rstrip()))
    turn.trace.note(steps.Recall(lines=len(turn.history), read_from_thread=len(read) or None))
    return turn


def settle_question(turn: Turn) -> Turn:
    """A message with no subject stands for the one that it replies to, or else for an earlier one."""
    said = (line for line in turn.history if line.role == "user")
    pointed = next((line for line in said if line.message == turn.job.message.reply_to), None)
    if pointed and only_points(turn):
        if pointed.member == turn.member.id:
            return turn.about(pointed.text, borrowed=True)
        quoted = as_quotation(pointed.text.replace("\n> ", "\n").removeprefix("> "))
        return replace(turn, quoted=quoted).about(quoted, borrowed=True)
    # In a scene "anyone there?" is a line of its own.
    question = None if turn.quoted or (turn.job.scene and turn.text.strip()) else question_before(turn)
    return turn.about(question or turn.text, borrowed=bool(question))


async def _read_thread(turn: Turn, platform: Platform) -> bool:
    """False if it has to be tried again with the next message."""
    from storage import erasure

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
    wanted = []
    for other in earlier:
        unread = other.id in missed or (other.sent_at > conversation.read_to and other.id not in handled)
        kept = other.sent_at > forgotten.get(other.author.id, 0)
        # A bot's post counts only as a subject, such as an alert.
        spoken = not other.from_bot or other.id in (message.place.thread, pointed)
        if turn.job.scene:
            other = replace(other, text=in_character(other.text))
        if (unread or other.id == pointed) and kept and spoken:
            wanted.append(other)
    for other in await _with_pictures_read(turn, platform, wanted, subjects=(message.place.thread, pointed)):
        if other.shown:
            turn.output.new_lines.append(_line_of(turn, scrubbed(other)))
    return True


async def _with_pictures_read(
    turn: Turn, platform: Platform, earlier: list[Message], *, subjects: tuple[str | None, ...]
) -> list[Message]:
    """Only of what the question is likely about, and within the number of files that one turn reads."""
    room, read = MOST_ATTACHMENTS - len(turn.job.message.attachments), []
    for other in reversed(earlier):
        pictures = pictures_in(other)[: max(room, 0)] if other.id in subjects or other is earlier[-1] else []
        room -= len(pictures)
        texts = [await text_in(turn, platform, each) for each in pictures]
        read.append(replace(other, text="\n\n".join(filter(None, [other.text, *texts]))))
    return read[::-1]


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
