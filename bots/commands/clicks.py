"""What the buttons under a reply do."""

from dataclasses import replace

from bots.admission.admit import enqueue
from bots.chat.outbound import Post, Response
from bots.commands.actions import ButtonAction, Rights
from bots.commands.asking import play_aside, require_listening
from bots.commands.call import Call, Declined
from bots.commands.feedback import after_vote
from bots.conversation.job import Cue, Job, aside_key, conversation_key
from bots.runtime.spend import today
from bots.text.formatting import paragraphs, plain
from bots.util import codec
from storage import counters, escalations, traces, votes, workspaces
from storage.buttons import StoredButton
from storage.votes import Vote


async def _cue(call: Call, row: StoredButton) -> Response:
    job, kind, data = codec.load(Job, row.data["job"]), row.data["cue"], row.data["data"]
    asker = job.message.author
    if kind != "escalate":
        require_listening(call, job.message.place)
    # Their roles decide which documents are searched, and may have changed since they asked.
    current = (
        call.member if call.member.id == asker.id else await call.platform.member(row.workspace, asker.id)
    )
    job = replace(
        job,
        message=replace(job.message, author=current or replace(asker, roles=())),
        cue=Cue(kind=kind, button=_choice(row), by=call.member, data=data),
        revision=call.workspace.stored.revision,
    )
    if job.conversation == aside_key(job.message.place, asker.id):
        if call.member.id != asker.id:
            raise Declined(call.lines.only_asker)
        return await play_aside(call, job)
    if not await enqueue(call.core, call.queue, job):
        raise Declined(call.lines.button_used)
    if kind != "post_draft":
        return ()
    async with call.core.database.write() as connection:
        await call.record(connection, f"posted a draft by {data['persona']}")
    return (Post(text="The draft is on its way."),)


def _choice(row: StoredButton) -> str:
    """The inbox takes each value once, so buttons that share one exclude each other."""
    match row.data["cue"]:
        case "choose":
            return f"choose:{row.message}"
        case "confirm" | "decline":
            return str(row.data["data"]["call"])
    return row.id


async def _home(call: Call, row: StoredButton) -> Response | str:
    async with call.core.database.write() as connection:
        await workspaces.set_home(connection, call.place.platform, call.member.id, call.workspace.id)
    if "job" not in row.data:
        return call.lines.home_chosen
    job = codec.load(Job, row.data["job"])
    place = replace(job.message.place, workspace=call.workspace.id)
    require_listening(call, place)
    job = replace(
        job,
        message=replace(job.message, place=place, author=call.member),
        conversation=conversation_key(place, call.member.id),
        refusal=None,
        workspaces=(),
        cue=Cue(kind="home", button=f"home:{job.message.id}", by=call.member),
    )
    return () if await enqueue(call.core, call.queue, job) else call.lines.button_used


async def _reveal(call: Call, row: StoredButton) -> Post:
    return codec.load(Post, row.data["post"])


async def _passage(call: Call, row: StoredButton) -> str:
    return paragraphs(*(f"**{plain(each['title'])}**\n\n{each['text']}" for each in row.data["passages"]))


async def _vote(call: Call, row: StoredButton) -> Response:
    vote = Vote(
        workspace=row.workspace,
        message=row.message,
        member=call.member.id,
        helpful=row.data["helpful"],
        day=today(),
    )
    async with call.core.database.write() as connection:
        before = await votes.cast(connection, vote)
        for each, amount in ((before, -1), (vote, 1)):
            if each:
                key = (f"persona:{row.data['persona']}", "helpful" if each.helpful else "not_helpful")
                await counters.add(connection, row.workspace, each.day, {key: amount})
        # Only a change counts, or one more up-vote would reopen a gap that has been taught.
        if vote.helpful != (before.helpful if before else True):
            disliked = await votes.any_against(connection, row.workspace, row.message)
            await traces.set_gap(connection, row.workspace, row.message, gap=disliked)
    return await after_vote(call, row)


async def _resolve(call: Call, row: StoredButton) -> str:
    async with call.core.database.write() as connection:
        if not await escalations.resolve(connection, row.workspace, row.data["conversation"]):
            raise Declined(call.lines.button_used)
        await call.record(connection, "resolved a request for a person")
    return "Marked as resolved."


ACTIONS = (
    ButtonAction("cue:choose", Rights.ASKER | Rights.ADMIN, _cue),
    ButtonAction("cue:make_primary", Rights.ASKER | Rights.ADMIN, _cue),
    ButtonAction("cue:back", Rights.ASKER | Rights.ADMIN, _cue),
    ButtonAction("cue:confirm", Rights.ASKER, _cue),
    ButtonAction("cue:decline", Rights.ASKER, _cue),
    ButtonAction("cue:escalate", Rights.ASKER | Rights.STAFF, _cue),
    ButtonAction("cue:post_draft", Rights.STAFF, _cue),
    ButtonAction("home", Rights.ASKER, _home),
    ButtonAction("reveal", Rights.ASKER, _reveal),
    ButtonAction("passage", Rights.MEMBER, _passage),
    ButtonAction("vote", Rights.MEMBER, _vote),
    ButtonAction("resolve", Rights.STAFF, _resolve),
)
