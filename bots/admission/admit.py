"""Decide whether a message is for the bot, mask it, and store it once."""

import logging
import math
import time
from dataclasses import replace

from bots.admission.dm_workspace import WorkspaceUnknown, whereabouts_of
from bots.admission.floods import distress_in, fate_of, was_dropped
from bots.admission.listening import Addressed, Attention, Ignored, Overheard, attend, is_awaited
from bots.admission.repeats import is_heard, repeated
from bots.admission.scenes import hear
from bots.admission.staff_answers import note_staff_answer
from bots.chat.inbound import Message
from bots.config.settings import Settings
from bots.conversation.job import (
    Job,
    Refusal,
    aside_key,
    channel_prefix,
    conversation_key,
    scene_key,
    urgent_key,
)
from bots.queue.queue import Queue
from bots.routing.names import names_of, read_address
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.safety.sure_phrases import sure_concern
from bots.text.secrets import mask
from bots.util import codec
from storage import conversations, inbox, outbox, traces
from storage.conversations import Conversation
from storage.inbox import Ticket
from storage.tables import Connection
from storage.traces import StoredTrace
from storage.workspaces import LOCAL

log = logging.getLogger(__name__)

# One member may fill this share of a workspace's queue, and no more.
_MEMBER_SHARE = 0.25
_RATE_SECONDS = 60
_SCANNED_CHARACTERS = 4000
_LIMITS = ("rate_limited", "busy")
_SILENCED = Ignored("the bot may not post in this channel")
_TURNED_AWAY = Ignored("its author was over a limit or not served, and is told so at most once a minute")


async def admit(core: Core, queue: Queue, message: Message, *, caught_up: bool = False) -> None:
    settings = core.directory.snapshot.settings
    if not is_heard(message, settings):
        return
    home = await whereabouts_of(core, message.place, message.author)
    if isinstance(home, WorkspaceUnknown):
        job = replace(new_job(message, settings, "it is a direct message"), workspaces=home.choices)
        job = replace(job, refusal=home.refusal)
        if ticket := await _store_refused(core, await core.directory.get(""), message, job):
            await queue.submit(ticket)
        return
    message = replace(message, place=home.place, author=home.member)
    workspace = await core.directory.at(message.place)
    if not workspace.served:
        return
    async with core.database.write(brief=True) as connection:
        taken = await _consider(core, connection, workspace, message)
        dropped = caught_up and taken is not None and await was_dropped(connection, taken)
        if taken and dropped:
            taken = replace(taken, refusal=taken.refusal or "rate_limited")
        ticket = await store(connection, taken) if taken and not taken.refusal else None
    if taken is None:
        await note_staff_answer(core, workspace, message)
        return
    if taken.refusal:
        ticket = await _store_refused(core, workspace, message, taken, quiet=dropped)
    if ticket:
        if settings.privacy.log_text:
            log.info("Message %s: %s", message.id, taken.message.text)
        await queue.submit(ticket)


async def enqueue(core: Core, queue: Queue, job: Job) -> bool:
    """False if it had been queued before."""
    async with core.database.write() as connection:
        ticket = await store(connection, job)
    if ticket:
        await queue.submit(ticket)
    return ticket is not None


def new_job(message: Message, settings: Settings, reason: str, *, story: bool = False) -> Job:
    masked = mask(message.text, contacts=settings.safety.mask_contacts, story=story)
    quoted = mask(message.quoted, contacts=settings.safety.mask_contacts, story=story)
    return Job(
        message=replace(message, text=masked.text, quoted=quoted.text),
        masked=tuple(dict.fromkeys((*masked.kinds, *quoted.kinds))),
        conversation=conversation_key(message.place, message.author.id),
        reason=reason,
        alone=message.place.is_direct,
        confidential=message.place.is_direct,
    )


def is_story(workspace: Workspace, message: Message, persona: str | None = None) -> bool:
    """Whether it is for personas with `safety: fiction`: those it calls, or else the host."""
    cast = workspace.cast
    host = cast.get(persona or "") or workspace.persona_of(message.place)
    called = read_address(message.text, names_of(cast.around(host))).to
    return all(cast[key].safety == "fiction" for key in called or [host.id])


async def store(connection: Connection, job: Job) -> Ticket | None:
    place = job.message.place
    return await inbox.add(
        connection,
        platform=place.platform,
        channel=place.channel,
        identity=job.identity,
        message=job.message.id,
        workspace=place.workspace,
        author=job.message.author.id,
        conversation=job.conversation,
        # What is caught up after downtime arrives at once, but was not sent at once.
        counts=not (job.refusal or job.cue)
        and time.time() - (job.message.edited_at or job.message.sent_at) < _RATE_SECONDS,
        job=codec.dump(job),
        now=time.time(),
    )


async def over_limit(connection: Connection, workspace: Workspace, member: str) -> Refusal | None:
    if workspace.stored.platform == LOCAL:
        return None
    limits = workspace.settings.limits
    share = math.ceil(limits.queue * _MEMBER_SHARE)
    load = await inbox.load(connection, workspace.id, member, since=time.time() - _RATE_SECONDS)
    if 0 < limits.messages_per_user_per_minute <= load.recent_by_author:
        return "rate_limited"
    is_full = (
        load.waiting >= limits.queue
        and await inbox.places_taken(connection, workspace.id, share=share) >= limits.queue
    )
    return "busy" if is_full or load.waiting_by_author >= share else None


async def _store_refused(
    core: Core, workspace: Workspace, message: Message, job: Job, *, quiet: bool = False
) -> Ticket | None:
    """Only a cry for help, or one to hang a notice on. It is screened outside any transaction."""
    degree = await distress_in(workspace, job)
    place = message.place
    async with core.database.write(brief=True) as connection:
        # A platform may send a message twice, and the copy must not use up its author's notice.
        if await inbox.known(connection, place.channel, [message.id]):
            return None
        fate = await fate_of(connection, job, degree, quiet=quiet)
        if fate == "trace":
            await traces.add(connection, _trace_of_ignored(message, _TURNED_AWAY))
        if fate in ("trace", None):
            return None
        if fate == degree and job.refusal in _LIMITS:
            job = await _consider(core, connection, workspace, message, spared=True) or job
        if fate == "crisis" and job.refusal is None:
            job = replace(job, conversation=urgent_key(place, message.author.id))
        return await store(connection, job)


async def _consider(
    core: Core, connection: Connection, workspace: Workspace, message: Message, *, spared: bool = False
) -> Job | None:
    """`spared`: no limit applies to it."""
    place, author = message.place, message.author
    channel, capabilities = workspace.channel(place), core.platforms[place.platform].capabilities
    if repeat := await repeated(core, connection, message, workspace.settings):
        await traces.add(connection, _trace_of_ignored(message, repeat))
        return None
    excluded = workspace.excludes(place, author)
    if excluded and place.is_direct:
        return replace(new_job(message, workspace.settings, excluded), refusal="not_served")
    # A trial's draft and the reply to a cry for help do not go into the channel.
    is_silenced = not (message.allows_reply or channel.listen == "trial" or _cannot_wait(workspace, message))
    if is_silenced and channel.listen == "scene":
        excluded = excluded or _SILENCED.reason

    if channel.listen == "scene" and not (place.is_direct or excluded or workspace.is_paused(place)):
        job = await _scene_job(connection, workspace, message, alone=not capabilities.has_audience)
        return job if spared else replace(job, refusal=await over_limit(connection, workspace, author.id))

    continued = await _conversation_replied_to(core, connection, message)
    key = continued if continued and not place.thread else conversation_key(place, author.id)
    conversation = await conversations.get(connection, key)
    awaited = is_awaited(message, conversation, patience=workspace.settings.limits.cameo_idle_minutes * 60)
    attention: Attention
    if excluded or workspace.is_paused(place):
        attention = Ignored(excluded or "the bot is paused")
    else:
        listeners = names_of(workspace.cast.around(workspace.persona_of(place)))
        attention = attend(
            message,
            channel.listen,
            conversation,
            replies_to_us=bool(continued),
            awaited=awaited,
            calls_persona=bool(read_address(message.text, listeners).to),
        )
    if isinstance(attention, Ignored):
        await _note_presence(connection, message, key, conversation, attention)
        await traces.add(connection, _trace_of_ignored(message, attention))
        return None

    refusal = None if spared else await over_limit(connection, workspace, author.id)
    can_open = capabilities.has_threads and message.allows_thread and not (place.thread or place.is_direct)
    opens_thread = can_open and channel.reply == "thread" and not (continued or awaited or refusal)
    if is_silenced and not opens_thread:
        await traces.add(connection, _trace_of_ignored(message, _SILENCED))
        return None
    if opens_thread:
        key, conversation = conversation_key(replace(place, thread=message.id), author.id), None
    # A notice starts no conversation.
    if conversation or not refusal:
        await _note_presence(connection, message, key, conversation, attention)
    return replace(
        new_job(message, workspace.settings, attention.reason, story=is_story(workspace, message)),
        conversation=urgent_key(place, author.id) if _cannot_wait(workspace, message) else key,
        opens_thread=opens_thread,
        overheard=isinstance(attention, Overheard),
        trial=channel.listen == "trial",
        alone=place.is_direct or not capabilities.has_audience,
        refusal=refusal,
        revision=workspace.stored.revision,
    )


async def _scene_job(connection: Connection, workspace: Workspace, message: Message, *, alone: bool) -> Job:
    place, author = message.place, message.author
    heard = await hear(connection, workspace, message)
    story = heard.line != "out_of_character" and is_story(workspace, message)
    return replace(
        new_job(message, workspace.settings, heard.reason, story=story),
        conversation=urgent_key(place, author.id) if _cannot_wait(workspace, message) else scene_key(place),
        scene=heard.line,
        replies_to=heard.replies_to,
        overheard=heard.line != "spoken",
        alone=alone,
        revision=workspace.stored.revision,
    )


def _cannot_wait(workspace: Workspace, message: Message) -> bool:
    """By the phrases that settle it. What only the classifier notices waits for its turn."""
    screened = workspace.persona_of(message.place).safety != "off"
    return screened and sure_concern(message.text[:_SCANNED_CHARACTERS]) == "crisis"


async def _conversation_replied_to(core: Core, connection: Connection, message: Message) -> str | None:
    origin = message.reply_to and await outbox.origin(
        connection, core.key_of(message.place, message.reply_to)
    )
    # What we post in the staff channel or a DM stems from a conversation elsewhere.
    if not (origin and origin.conversation.startswith(channel_prefix(message.place))):
        return None
    own = (key(message.place, origin.author) for key in (aside_key, urgent_key))
    if origin.conversation in own or origin.conversation.endswith(conversations.SCENE):
        return conversation_key(message.place, message.author.id)
    return origin.conversation


async def _note_presence(
    connection: Connection, message: Message, key: str, known: Conversation | None, attention: Attention
) -> None:
    """Done here, not in the turn, since the next message may come before that turn is over."""
    changes: dict[str, object] = {}
    if known and known.asker and known.asker != message.author.id and not known.crowded:
        changes["crowded"] = True
    if isinstance(attention, Addressed):
        if not (known and known.asker):
            changes["asker"] = message.author.id
        if known and known.escalated:
            changes["escalated"] = False
    if changes:
        await conversations.put(connection, key, message.place.workspace, time.time(), **changes)


def _trace_of_ignored(message: Message, ignored: Ignored) -> StoredTrace:
    return StoredTrace(
        workspace=message.place.workspace,
        channel=message.place.channel,
        thread=message.place.thread,
        identity=message.id,
        message=message.id,
        author=message.author.id,
        reason=ignored.reason,
        private=message.place.is_direct,
        at=time.time(),
    )
