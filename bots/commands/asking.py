"""`/walkon ask`: a turn whose question and reply only the member sees."""

from dataclasses import replace

from bots.admission.admit import is_story, new_job, over_limit, store
from bots.chat.inbound import Message, Place
from bots.chat.menu import Option
from bots.chat.outbound import Response
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.conversation.events import Reply
from bots.conversation.job import Cue, Job, aside_key
from bots.turn.direct import play
from bots.turn.saving import after_turn, save_turn
from bots.util import codec
from storage import inbox, journal
from storage.inbox import Superseded, Ticket
from storage.tables import Connection


def require_listening(call: Call, place: Place) -> None:
    if call.workspace.is_paused(place) or call.workspace.channel(place).listen == "off":
        raise Declined(call.lines.not_answering)


async def play_aside(call: Call, job: Job) -> Response:
    # Finished at once: the row counts toward the rate limit, but no worker may ever post its reply.
    async with call.core.database.write() as connection:
        if not job.cue:
            job = replace(job, refusal=await over_limit(connection, call.workspace, call.member.id))
        ticket = await store(connection, job)
        if claim := ticket and await inbox.claim(connection, ticket.id):
            await inbox.finish(connection, claim, "done")
    if ticket is None:
        raise Declined(call.lines.button_used)
    try:
        played = await play(call.core, job, inbox_id=ticket.id)
        notices = Reply([each for each in played.reply.outgoing if isinstance(each.audience, Place)])
        async with call.core.database.write() as connection:
            await journal.require_unanswered(connection, ticket.id)
            await save_turn(connection, played.turn)
            delivery = await _store_notices(connection, job, notices) if notices.outgoing else None
    except Superseded:  # The member was forgotten meanwhile.
        return ()
    if delivery:
        await call.queue.submit(delivery)
    after_turn(played.turn)
    return tuple(replace(post, private=True) for post in played.posts)


async def _store_notices(connection: Connection, job: Job, notices: Reply) -> Ticket | None:
    """As a turn that is over, so that a worker delivers them, after a restart too."""
    cue = Cue(kind="notices", button=f"notices:{job.identity}", by=job.message.author)
    ticket = await store(connection, replace(job, cue=cue))
    if claim := ticket and await inbox.claim(connection, ticket.id):
        await inbox.set_reply(connection, claim, codec.dump(notices))
    return ticket


async def _ask(call: Call, values: Values) -> Response:
    require_listening(call, call.place)
    message = Message(
        id=call.id, place=call.place, author=call.member, text=values["question"], sent_at=call.now
    )
    story = is_story(call.workspace, message)
    job = new_job(message, call.workspace.settings, "it was asked with /walkon ask", story=story)
    key = aside_key(call.place, call.member.id)
    return await play_aside(call, replace(job, conversation=key, alone=True, confidential=True))


ACTIONS = (
    CommandAction(
        "ask",
        "Ask something. Only you see the question and the answer.",
        Rights.MEMBER,
        _ask,
        (Option(name="question", description="What you want to know"),),
    ),
)
