"""What the buttons under a reply do."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bots.admin import backlog
from bots.admission.admit import enqueue
from bots.chat.outbound import Post, Response
from bots.commands.actions import ButtonAction, Rights
from bots.commands.asking import play_aside, require_listening
from bots.commands.call import Call, Declined
from bots.conversation.buttons import (
    ChooseWorkspace,
    Confirm,
    CueButton,
    PostDraft,
    Resolve,
    Reveal,
    Shown,
    ShowPassages,
)
from bots.conversation.job import Cue, aside_key, conversation_key
from bots.knowledge.limits import Limits
from bots.text.formatting import paragraphs, plain
from bots.util import codec
from storage import workspaces
from storage.buttons import StoredButton


async def _cue(call: Call, row: StoredButton) -> Response:
    button = CueButton.of(row)
    job, kind, cue = button.job, button.cue, button.pressed(_choice(row, button), call.member)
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
        cue=cue,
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
        await call.record(connection, f"posted a draft by {PostDraft.of(cue).persona}")
    return (Post(text=call.words.draft_on_its_way),)


def _choice(row: StoredButton, button: CueButton) -> str:
    """The inbox takes each value once, so buttons that share one exclude each other."""
    match button.cue:
        case "choose":
            return f"choose:{row.message}"
        case "confirm" | "decline":
            return codec.load(Confirm, button.data).call
    return row.id


async def _home(call: Call, row: StoredButton) -> Response | str:
    async with call.core.database.write() as connection:
        await workspaces.set_home(connection, call.place.platform, call.member.id, call.workspace.id)
    job = ChooseWorkspace.of(row).job
    if job is None:
        return call.lines.home_chosen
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
    waiting = Reveal.of(row)
    if not _has_roles(call, codec.load(Limits, waiting.limits or {})):
        raise Declined(call.lines.no_longer_allowed)
    return waiting.post


async def _passage(call: Call, row: StoredButton) -> str:
    shown = ShowPassages.of(row)
    allowed = _has_roles(call, codec.load(Limits, shown.limits or {}))
    if not allowed or await asyncio.to_thread(_any_closed, call, shown.passages):
        raise Declined(call.lines.no_longer_allowed)
    return paragraphs(*(f"**{plain(each.title)}**\n\n{each.text}" for each in shown.passages))


def _has_roles(call: Call, limits: Limits) -> bool:
    """The channels were settled where it was asked: a private reply is read in a DM."""
    return Limits(roles=limits.roles).allows(call.workspace.reader(call.place, call.member))


def _any_closed(call: Call, passages: Sequence[Shown]) -> bool:
    """By the folder as it is now: a source may have been limited since, and old buttons keep no limits."""
    shelf = call.workspace.snapshot.library.shelf
    is_open: dict[str, bool] = {}
    for persona in call.workspace.cast:
        for document in shelf.documents(persona, call.workspace.id):
            terms = shelf.layout.terms.get(persona, {}).get(document.name)
            allowed = terms is None or _has_roles(call, terms.limits)
            is_open[document.name] = allowed or is_open.get(document.name, False)
    if all(is_open.values()):
        return False
    holders: dict[str, list[bool]] = {each.title: [] for each in passages}
    for passage in shelf.index.passages:
        if passage.title in holders and passage.document in is_open:
            holders[passage.title].append(is_open[passage.document])
    return any(found and not any(found) for found in holders.values())


async def _resolve(call: Call, row: StoredButton) -> str:
    if not await backlog.resolve(call, Resolve.of(row).conversation):
        raise Declined(call.lines.button_used)
    return call.words.request_resolved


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
    ButtonAction("resolve", Rights.STAFF, _resolve),
)
