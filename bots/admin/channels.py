"""Who answers in a channel, and when; the staff and the budgets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bots.admin import errors
from bots.admin.actor import Actor
from bots.chat.inbound import Place
from bots.config.settings import Listen, OnUnknown
from personas.fields import Staff
from personas.schema import Persona
from storage import workspaces


@dataclass(frozen=True, kw_only=True)
class Setup:
    """Changes to the staff and the budgets. What is left out stays as it is."""

    staff: Staff | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    """How those to notify are shown, by id."""
    default_staff: bool = False
    """Go back to walkon.yaml."""
    budgets: Mapping[str, float | None] = field(default_factory=dict)
    """None lifts a limit."""
    default_budgets: Sequence[str] = ()


async def faults_in(actor: Actor, place: Place) -> list[str]:
    findings = await actor.platform.check_channel(replace(place, thread=None))
    return [f"{finding.subject}: {finding.detail}" for finding in findings if not finding.ok]


async def bind(actor: Actor, persona: Persona) -> None:
    await _require_access(actor)
    await _set(actor, f"bound {persona.id} to {actor.here}", persona=persona.id)


async def unbind(actor: Actor) -> None:
    await _set(actor, f"unbound {actor.here}", persona=None, listen=None, on_unknown=None)


async def listen(actor: Actor, mode: Listen, on_unknown: OnUnknown | None) -> None:
    actor.require_admin()
    persona = actor.workspace.persona_of(actor.place)
    if mode == "trial" and not actor.workspace.staff_place(persona):
        raise errors.TrialNeedsStaff
    if on_unknown in ("offer", "escalate") and not actor.workspace.staff(persona):
        raise errors.NobodyToNotify
    if mode != "off":
        await _require_access(actor)
    changes: dict[str, str] = {"listen": mode, **({"on_unknown": on_unknown} if on_unknown else {})}
    await _set(actor, f"set listening in {actor.here} to {', '.join(changes.values())}", **changes)


async def pause(actor: Actor, *, everywhere: bool) -> None:
    actor.require_admin()
    if not everywhere:
        return await _set(actor, f"paused {actor.here}", paused=True)
    async with actor.change("paused the bot everywhere") as connection:
        await workspaces.override(connection, actor.workspace.id, paused=True)
    return None


async def resume(actor: Actor, *, everywhere: bool) -> None:
    actor.require_admin()
    workspace = actor.workspace
    if everywhere:
        async with actor.change("resumed the bot everywhere") as connection:
            await workspaces.override(connection, workspace.id, paused=False)
            for channel in workspace.bindings:
                await workspaces.bind(connection, workspace.id, channel, paused=False)
    elif workspace.stored.overrides.get("paused"):
        raise errors.PausedEverywhere
    else:
        await _set(actor, f"resumed {actor.here}", paused=False)


async def set_up(actor: Actor, setup: Setup, *, described: str) -> None:
    """All of it is checked before any of it is stored. `described` is for the audit log."""
    actor.require_admin()
    workspace, changes = actor.workspace, dict[str, object]()
    for name, value in setup.budgets.items():
        if (most := workspace.ceiling_passed(name, value)) is not None:
            raise errors.AboveTheCeiling(name, most)
    if setup.budgets or setup.default_budgets:
        before = workspace.stored.overrides.get("budgets") or {}
        kept = {name: value for name, value in before.items() if name not in setup.default_budgets}
        changes["budgets"] = kept | dict(setup.budgets)
    if setup.default_staff:
        changes["staff"] = None
    elif setup.staff is not None:
        if setup.staff.channel and setup.staff.channel != (workspace.staff() or Staff()).channel:
            await _require_fit_for_staff(actor, setup.staff.channel)
        changes["staff"] = setup.staff.model_dump(mode="json")
        names = {**workspace.stored.overrides.get("staff_names", {}), **setup.names}
        changes["staff_names"] = {id: name for id, name in names.items() if id in setup.staff.notify}
    async with actor.change(f"set {described}") as connection:
        await workspaces.override(connection, workspace.id, **changes)


async def _require_fit_for_staff(actor: Actor, channel: str) -> None:
    place = next(
        (each for each in await actor.platform.channels(actor.workspace.id) if each.channel == channel), None
    )
    if place is None:
        raise errors.CannotPostThere(())
    if place.is_shared:
        raise errors.SharedStaffChannel
    if faults := await faults_in(actor, place):
        raise errors.CannotPostThere(faults)


async def _require_access(actor: Actor) -> None:
    actor.require_admin()
    if faults := await faults_in(actor, actor.place):
        raise errors.CannotAnswerThere(actor.here, faults)


async def _set(actor: Actor, what: str, **changes: object) -> None:
    actor.require_admin()
    if actor.place.is_direct:
        raise errors.NotAChannel
    async with actor.change(what) as connection:
        await workspaces.bind(connection, actor.workspace.id, actor.place.channel, **changes)
