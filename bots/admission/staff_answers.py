"""Noticing that staff have answered where the bot could not."""

from bots.chat.inbound import Message
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.text.form import may_answer
from bots.text.names import without_names
from bots.text.secrets import mask
from storage import conversations, inbox, staff_answers, traces
from storage.staff_answers import StaffAnswer
from storage.tables import Connection
from storage.traces import StoredTrace


async def note_staff_answer(core: Core, workspace: Workspace, message: Message) -> None:
    """For a message that the bot has left alone. It is kept only if it may answer an open question."""
    place, author = message.place, message.author
    follows = message.reply_to or place.thread not in (None, message.id)
    if not follows or place.is_direct or message.from_bot or not workspace.is_staff(author):
        return
    if not workspace.listens(place) or workspace.excludes(place, author) or not may_answer(message.text):
        return
    async with core.database.read() as connection:
        asked = await _open_question(connection, message)
        if asked is None or await inbox.known(connection, place.channel, [message.id]):
            return
    text = mask(message.text, contacts=workspace.settings.safety.mask_contacts).text
    answer = StaffAnswer(
        workspace=workspace.id,
        channel=place.channel,
        thread=place.thread,
        message=message.id,
        writer=author.id,
        asked=asked.message,
        asker=asked.author,
        text=without_names(text, (author.name, *message.mentioned)),
        at=message.sent_at,
    )
    async with core.database.write() as connection:
        await staff_answers.add(connection, answer)


async def _open_question(connection: Connection, message: Message) -> StoredTrace | None:
    """What it replies to, or else the thread's latest question that is a gap or has called a person."""
    place = message.place
    turns = []
    if message.reply_to:
        turns = await traces.of_message(connection, place.workspace, place.channel, message.reply_to)
    if place.thread and not any(each.question for each in turns):
        turns = await traces.questions_in(connection, place.workspace, place.channel, place.thread)
    asked = [
        each for each in turns if each.question and not each.private and each.author != message.author.id
    ]
    if gaps := [each for each in asked if each.gap]:
        return gaps[-1]
    conversation = await conversations.get(connection, asked[-1].conversation or "") if asked else None
    return asked[-1] if conversation and conversation.escalated else None
