"""Takes one stored message through its turn and its delivery, however many tries that needs."""

import asyncio
import logging
import time
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from bots.conversation.events import Begin, Finish, Reply, Text
from bots.conversation.job import Job
from bots.conversation.trace import Respond, Trace
from bots.delivery.courier import Courier
from bots.queue.bursts import after_lull
from bots.runtime.core import Core
from bots.turn.agent.tree import keeping_tree
from bots.turn.output import Write
from bots.turn.run import begin_turn, take_turn
from bots.turn.saving import after_turn, save_turn
from bots.turn.turn import Turn
from bots.util import codec
from bots.util.retry import retry
from storage import inbox, traces
from storage.errors import Outage, StorageError
from storage.inbox import Claim, Superseded

log = logging.getLogger(__name__)
turns_log = logging.getLogger("bots.turns")

TRIES = 3
# Models and tools have time limits of their own. This one is for whatever has none.
LONGEST_TURN_SECONDS = 1800
# Past this many turns, drafts and signs of work would use up the platforms' rate limits ahead of the answers.
BUSY_TURNS = 50


async def work(core: Core, inbox_id: int) -> bool:
    """True once the message needs nothing more, False if it was taken from us. Raises only if cancelled."""
    core.in_hand.add(inbox_id)
    try:
        return await _keep_trying(core, inbox_id)
    finally:
        core.in_hand.discard(inbox_id)


async def _keep_trying(core: Core, inbox_id: int) -> bool:
    counted = True

    async def try_once() -> bool:
        nonlocal counted
        claim = None
        try:
            async with core.database.write(brief=True) as connection:
                claim = await inbox.claim(connection, inbox_id, counted=counted)
            if claim:
                await _attempt(core, claim)
        except Superseded:
            return False
        except Outage as error:
            log.error("Message %d has to wait. %s", inbox_id, error)
            counted = counted and not claim
            raise
        except Exception:
            log.exception("The turn for message %d failed.", inbox_id)
            counted = True
            raise
        except asyncio.CancelledError:
            if claim:
                await _excuse(core, claim)
            raise
        return True

    return await retry(try_once, on=Exception)


async def _excuse(core: Core, claim: Claim) -> None:
    with suppress(StorageError, Superseded):
        async with core.database.write() as connection:
            await inbox.excuse(connection, claim)


async def _attempt(core: Core, claim: Claim) -> None:
    if claim.tries > 2 * TRIES:
        log.error("Not even an apology could be delivered for message %d; giving it up.", claim.id)
        async with core.database.write() as connection:
            await inbox.finish(connection, claim, "failed")
        return
    job = codec.load(Job, claim.job)
    snapshot = core.directory.snapshot
    lines, stale_seconds = snapshot.phrasebook.lines, snapshot.settings.limits.stale_minutes * 60
    asked_at = (
        claim.received_at if job.cue else min(claim.received_at, job.message.edited_at or job.message.sent_at)
    )
    async with Courier(core, claim, job, patience=stale_seconds) as courier:
        # The last try is for an apology even so, since the reply itself may be what cannot be delivered.
        if claim.reply is not None and claim.tries < 2 * TRIES:
            await courier.deliver(codec.load(Reply, claim.reply))
        elif claim.tries > TRIES:
            await _apologise(courier, job, lines.gave_up, f"it was given up after {TRIES} tries")
            for observe in core.observers:
                observe(Trace(outcome="failed"))
        else:
            await _answer(core, courier, claim, job, stale=time.time() - asked_at > stale_seconds)


async def _answer(core: Core, courier: Courier, claim: Claim, job: Job, *, stale: bool) -> None:
    job = await after_lull(core, claim, job)
    live = courier.shows_drafts and core.directory.snapshot.settings.stream and _shows_progress(core, job)
    async with _working(core, job), asyncio.timeout(LONGEST_TURN_SECONDS):
        turn = await begin_turn(core, job, inbox_id=claim.id, emit=courier.show, live=live, stale=stale)
        async with keeping_tree(turn):
            await take_turn(turn)
    await _commit(courier, courier.reply, lambda connection: save_turn(connection, turn))
    await courier.deliver(courier.reply)
    after_turn(turn)
    _log_turn(claim, turn)


async def _commit(courier: Courier, reply: Reply, save: Write) -> None:
    """The turn and its reply are stored together, so after a crash it is either delivered or run again."""

    tried = False

    async def commit() -> None:
        nonlocal tried
        # A connection may break after the commit and before its acknowledgement.
        if tried and await courier.has_committed(reply):
            return
        tried = True
        async with courier.committing(reply) as connection:
            await save(connection)

    # Waiting for the database is cheaper than asking the model again.
    await retry(commit, on=Outage)


def _log_turn(claim: Claim, turn: Turn) -> None:
    facts = {
        "inbox_id": claim.id,
        "platform": turn.place.platform,
        "workspace": turn.workspace.id,
        "seconds": round(time.time() - claim.received_at, 3),
        "tokens": turn.trace.tokens,
    }
    # The id leads to the member, and who answered them in private would tell what it was about.
    if not turn.private:
        facts |= {"persona": turn.speaker.id, "outcome": turn.trace.outcome}
    turns_log.debug("A turn is over.", extra={"facts": facts})


async def _apologise(courier: Courier, job: Job, apology: str, why: str) -> None:
    reply = Reply()
    if not job.overheard:
        for event in (Begin(speaker=None), Text(apology), Finish()):
            reply.apply(event)

    trace = job.trace(outcome="failed", steps=[Respond(error=why).stored()])
    await _commit(courier, reply, lambda connection: traces.add(connection, trace))
    await courier.deliver(reply)


def _shows_progress(core: Core, job: Job) -> bool:
    return not (job.overheard or job.trial or job.scene == "mid_burst") and len(core.in_hand) <= BUSY_TURNS


def _working(core: Core, job: Job) -> AbstractAsyncContextManager[None]:
    if job.refusal or not _shows_progress(core, job):
        return nullcontext()
    return core.platforms[job.message.place.platform].working(job.message.place, job.message)
