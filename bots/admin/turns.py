"""How a message was handled, and telling the filter that it stopped a harmless one."""

from dataclasses import replace

from bots.admin import errors
from bots.admin.actor import Actor
from bots.conversation.buttons import Alarm
from storage import buttons, outbox, traces, workspaces
from storage.tables import Json
from storage.traces import StoredTrace

_KEPT_MARKS = 200


async def traces_behind(actor: Actor, channel: str, message: str) -> list[StoredTrace]:
    """Of a member's message, or of the one that a message of ours answers. The caller checks who may see."""
    key = actor.core.key_of(replace(actor.place, channel=channel), message)
    async with actor.core.database.read() as connection:
        origin = await outbox.origin(connection, key)
        asked = (origin.channel, origin.message) if origin else (key.channel, message)
        return await traces.of_message(connection, actor.workspace.id, *asked)


async def account_of(actor: Actor, channel: str, message: str) -> list[StoredTrace]:
    """Its own turn first. Of another member's private turn, only the fact may be shown."""
    actor.require_staff()
    found = await traces_behind(actor, channel, message)
    # One error for both, so that it does not tell what exists in a channel that they cannot read.
    if not found or not await actor.may_follow(found[0]):
        raise errors.NoRecord(actor.workspace.settings.privacy.trace_days)
    return found


async def latest_here(actor: Actor) -> StoredTrace | None:
    actor.require_staff()
    async with actor.core.database.read() as connection:
        return await traces.latest(connection, actor.workspace.id, actor.place.channel, actor.place.thread)


async def fingerprints_of(actor: Actor, channel: str, message: str) -> list[Json]:
    """What the turn kept of a message that raised an alarm. Empty if it cannot be marked."""
    async with actor.core.database.read() as connection:
        rows = await buttons.of_message(connection, actor.workspace.id, channel or None, message)
    return next((alarm.fingerprints for _, alarm in reversed(Alarm.among(rows))), [])


async def mark_false_alarm(actor: Actor, channel: str, message: str, *, discreet: bool) -> str:
    """Returns what `unmark_false_alarm` needs. `discreet`: do not tell whether there was an alarm."""
    actor.require_staff()
    found = await fingerprints_of(actor, channel, message)
    if not (found or discreet):
        raise errors.NothingToMark
    digest: str = found[0]["digest"] if found else ""
    await _replace_mark(actor, f"marked message {message} as a false alarm", digest, found)
    return digest


async def unmark_false_alarm(actor: Actor, message: str, digest: str) -> None:
    actor.require_staff()
    await _replace_mark(actor, f"took back the false alarm on message {message}", digest, [])


async def _replace_mark(actor: Actor, what: str, digest: str, fingerprints: list[Json]) -> None:
    async with actor.change(what) as connection:
        stored = (await workspaces.get(connection, actor.workspace.id)).overrides.get("false_alarms", [])
        marks = [
            mark
            for mark in (*stored, fingerprints)
            if mark and (mark is fingerprints or mark[0]["digest"] != digest)
        ]
        await workspaces.override(connection, actor.workspace.id, false_alarms=marks[-_KEPT_MARKS:])
