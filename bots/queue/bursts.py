"""Waiting for a lull in a scene, so that a burst of messages gets one reply."""

import asyncio
import time
from dataclasses import replace

from bots.conversation.job import Job
from bots.conversation.state import State
from bots.runtime.core import Core
from bots.util import codec
from storage import conversations, inbox
from storage.inbox import Claim

# Members who never pause are answered all the same, after this many times the pause.
_LONGEST_BURST = 5
_LOOKED_AHEAD = 50


async def after_lull(core: Core, claim: Claim, job: Job) -> Job:
    """The job, marked `mid_burst` if a later message of its scene will be answered in its stead."""
    if job.scene != "spoken" or job.cue:
        return job
    pause = core.directory.snapshot.settings.limits.scene_pause_seconds
    followed, began = await _look_ahead(core, claim, job)
    wait = min(claim.received_at + pause, began + _LONGEST_BURST * pause) - time.time()
    # Where the member is alone, as in the terminal, they wait for each reply before they type again.
    if wait > 0 and not (followed or job.alone):
        await asyncio.sleep(min(wait, pause))
        followed, _ = await _look_ahead(core, claim, job)
    return replace(job, scene="mid_burst") if followed else job


async def _look_ahead(core: Core, claim: Claim, job: Job) -> tuple[bool, float]:
    """Whether another line waits behind this one, and when the burst began."""
    async with core.database.read(brief=True) as connection:
        stored = await inbox.waiting_in(connection, job.conversation, after=claim.id, limit=_LOOKED_AHEAD)
        conversation = await conversations.get(connection, job.conversation)
    later = (codec.load(Job, each) for each in stored)
    # A line over a limit gets a notice and no answer, so it stands in only for its like.
    followed = any(
        each.scene == "spoken" and not each.cue and bool(each.refusal) == bool(job.refusal) for each in later
    )
    burst = codec.load(State, conversation.state).burst if conversation else []
    return followed, burst[0].at if burst else claim.received_at
