"""Statistics, the audit log, and how the bot stands."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bots.admin.actor import Actor
from bots.admin.channels import faults_in
from bots.runtime.spend import today
from storage import audit, counters, escalations, inbox
from storage.audit import AuditEntry

Tally = Counter[str]

OUTCOMES = ("answered", "deflected", "fallback", "unknown", "out_of_scope", "clarify", "blocked", "crisis")


def asked(tally: Tally) -> int:
    return round(sum(tally[outcome] for outcome in OUTCOMES))


def answered(tally: Tally) -> int:
    return round(tally["answered"] + tally["deflected"])


def unanswered(tally: Tally) -> int:
    return round(tally["unknown"] + tally["out_of_scope"])


@dataclass(frozen=True, kw_only=True)
class Stats:
    """What was counted in some days, and in as many days before them."""

    days: Sequence[str]
    total: Tally
    before: Tally
    by_day: Mapping[str, Tally]
    by_persona: Mapping[str, Tally]


@dataclass(frozen=True, kw_only=True)
class Status:
    """Today's use, and what needs attention."""

    tokens: float
    cost: float
    waiting: int
    open_requests: int
    faults: Sequence[str]
    """In this channel and in the staff's."""


async def counted_since(actor: Actor, day: str) -> Mapping[tuple[str, str], Mapping[str, float]]:
    """By day and persona."""
    actor.require_admin()
    async with actor.core.database.read() as connection:
        return await counters.by_persona(connection, actor.workspace.id, day)


async def stats(actor: Actor, days: int) -> Stats:
    last = datetime.fromtimestamp(actor.now, UTC).date()
    both = [(last - timedelta(days=back)).isoformat() for back in reversed(range(2 * days))]
    found = Stats(
        days=both[days:],
        total=Tally(),
        before=Tally(),
        by_day=defaultdict(Tally),
        by_persona=defaultdict(Tally),
    )
    for (day, persona), amounts in (await counted_since(actor, both[0])).items():
        recent = day >= found.days[0]
        for tally in (
            (found.total, found.by_day[day], found.by_persona[persona]) if recent else (found.before,)
        ):
            tally.update(amounts)
    return found


async def waits(actor: Actor, since: str) -> Mapping[str, Mapping[float, float]]:
    """By day: how many replies took about so many seconds."""
    actor.require_admin()
    async with actor.core.database.read() as connection:
        return await counters.waits(connection, actor.workspace.id, since)


async def changes(actor: Actor, most: int | None, skip: int = 0) -> Sequence[AuditEntry]:
    """The newest first."""
    actor.require_admin()
    async with actor.core.database.read() as connection:
        return await audit.latest(connection, actor.workspace.id, most, skip)


async def status(actor: Actor) -> Status:
    actor.require_admin()
    workspace = actor.workspace
    async with actor.core.database.read() as connection:
        used = await counters.totals(connection, workspace.id, today(), {"workspace"})
        waiting = (await inbox.load(connection, workspace.id, actor.member.id, actor.now)).waiting
        requests = await escalations.count(connection, workspace.id)
    faults = [] if actor.place.is_direct or not actor.place.channel else await faults_in(actor, actor.place)
    if (staff := workspace.staff_place()) and staff.channel != actor.place.channel:
        faults += await faults_in(actor, staff)
    tokens, cost = (used.get(("workspace", name), 0) for name in ("tokens", "cost"))
    return Status(tokens=tokens, cost=cost, waiting=waiting, open_requests=requests, faults=faults)
