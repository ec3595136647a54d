"""The button under `why` with which staff tell the filter that it stopped a harmless message."""

from bots.chat.outbound import Button, Post
from bots.commands.actions import ButtonAction, Rights
from bots.commands.call import Call, Declined
from storage import buttons, workspaces
from storage.buttons import StoredButton
from storage.tables import Connection, Json
from storage.traces import StoredTrace

_KEPT = 200
_UNMISTAKABLE = "An unmistakable phrase is stopped whatever has been marked."


def false_alarm_button(call: Call, trace: StoredTrace, *, discreet: bool) -> Button:
    """`discreet`: nothing that follows may tell whether the filter had a hand in this private turn."""
    return call.button("false_alarm", "False alarm", {"message": trace.message, "discreet": discreet})


async def fingerprints_of(call: Call, message: str) -> list[Json]:
    """What the turn kept of a message that raised an alarm. Empty if it cannot be marked."""
    async with call.core.database.read() as connection:
        rows = await buttons.of_message(connection, call.workspace.id, message)
    return next((row.data["fingerprints"] for row in reversed(rows) if row.kind == "alarm"), [])


async def _mark(call: Call, row: StoredButton) -> Post:
    message, discreet = row.data["message"], row.data["discreet"]
    found = await fingerprints_of(call, message)
    if not (found or discreet):
        raise Declined("That message has been deleted or forgotten, so there is nothing left to mark.")
    digest = found[0]["digest"] if found else ""
    async with call.change(f"marked message {message} as a false alarm") as connection:
        await _replace(call, connection, digest, found)
    if discreet:
        text = "Noted. If the filter stopped that message, it will pass in this workspace from now on."
    else:
        text = "Marked as a false alarm. That message will pass in this workspace from now on."
    undo = call.button("false_alarm_undo", "Undo", {"message": message, "digest": digest})
    return Post(text=f"{text} One like it needs stronger evidence. {_UNMISTAKABLE}", buttons=(undo,))


async def _undo(call: Call, row: StoredButton) -> str:
    async with call.change(f"took back the false alarm on message {row.data['message']}") as connection:
        await _replace(call, connection, row.data["digest"], [])
    return "The mark is gone."


async def _replace(call: Call, connection: Connection, digest: str, fingerprints: list[Json]) -> None:
    stored = (await workspaces.get(connection, call.workspace.id)).overrides.get("false_alarms", [])
    marks = [mark for mark in stored if mark[0]["digest"] != digest] + (
        [fingerprints] if fingerprints else []
    )
    await workspaces.override(connection, call.workspace.id, false_alarms=marks[-_KEPT:])


ACTIONS = (
    ButtonAction("false_alarm", Rights.STAFF, _mark),
    ButtonAction("false_alarm_undo", Rights.STAFF, _undo),
)
