"""Takes one stored message through its turn and its delivery, however many tries that needs."""

import asyncio
import logging
import time
from contextlib import AbstractAsyncContextManager, nullcontext

from bots import codec
from bots.core import Core
from bots.delivery.courier import Courier
from bots.delivery.events import Begin, Finish, Text
from bots.delivery.patience import pauses
from bots.delivery.reply import Reply
from bots.job import Job
from bots.turn.run import take_turn
from bots.turn.saving import after_turn, save_turn
from bots.turn.turn import Turn
from storage import inbox, traces
from storage.errors import StorageError
from storage.inbox import Claim, Superseded
from storage.tables import Connection

log = logging.getLogger(__name__)

TRIES = 3


async def work(core: Core, inbox_id: int) -> None:
    """Returns when the message needs nothing more. Raises only if cancelled."""
    for pause in pauses():
        try:
            async with core.database.write() as connection:
                claim = await inbox.claim(connection, inbox_id)
            if claim:
                await _attempt(core, claim)
            return
        except Superseded:
            return
        except StorageError as error:
            log.error("Message %d has to wait. %s", inbox_id, error)
            await asyncio.sleep(pause)
        except Exception:
            log.exception("The turn for message %d failed.", inbox_id)


async def _attempt(core: Core, claim: Claim) -> None:
    if claim.attempt > 2 * TRIES:
        log.error("Not even an apology could be delivered for message %d; giving it up.", claim.id)
        async with core.database.write() as connection:
            await inbox.finish(connection, claim, "failed")
        return
    job = codec.load(Job, claim.job)
    snapshot = core.directory.snapshot
    lines, stale_seconds = snapshot.phrasebook.lines, snapshot.settings.limits.stale_minutes * 60
    asked_at = claim.received_at if job.cue else min(claim.received_at, job.message.sent_at)
    async with Courier(core, claim, job, patience=stale_seconds) as courier:
        if claim.reply is not None and claim.attempt < 2 * TRIES:
            await courier.deliver(codec.load(Reply, claim.reply))
        elif claim.attempt > TRIES:
            await _apologise(courier, job, lines.gave_up, f"it was given up after {TRIES} tries")
        else:
            await _answer(core, courier, claim, job, stale=time.time() - asked_at > stale_seconds)


async def _answer(core: Core, courier: Courier, claim: Claim, job: Job, *, stale: bool) -> None:
    workspace = await core.directory.get(job.message.place.workspace, revision=job.revision)
    live = courier.shows_drafts and workspace.settings.stream and not (job.overheard or job.trial)
    turn = Turn(core, workspace, job, inbox_id=claim.id, emit=courier.show, live=live, stale=stale)
    async with _working(core, job):
        await take_turn(turn)
    await courier.deliver(courier.reply, save=lambda connection: save_turn(connection, turn))
    after_turn(turn)


async def _apologise(courier: Courier, job: Job, apology: str, why: str) -> None:
    reply = Reply()
    if not job.overheard:
        for event in (Begin(speaker=None), Text(apology), Finish()):
            reply.apply(event)

    async def save(connection: Connection) -> None:
        await traces.add(connection, job.trace(outcome="failed", steps=[{"stage": "respond", "error": why}]))

    await courier.deliver(reply, save=save)


def _working(core: Core, job: Job) -> AbstractAsyncContextManager[None]:
    if job.overheard or job.trial or job.refusal:
        return nullcontext()
    return core.platforms[job.message.place.platform].working(job.message.place, job.message)
