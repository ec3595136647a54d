"""The checks that every command, shortcut, button and form goes through."""

from dataclasses import replace

from bots.admission.dm_workspace import Whereabouts, WorkspaceUnknown, whereabouts_of
from bots.chat.inbound import Interaction, Member
from bots.commands.actions import Rights
from bots.commands.call import Declined
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from storage.buttons import StoredButton


async def locate(
    core: Core, interaction: Interaction, row: StoredButton | None
) -> Whereabouts | WorkspaceUnknown:
    """In a DM that names no workspace, a button belongs to its own, if the member is still there."""
    place, author = interaction.place, interaction.author
    if place.workspace or row is None:
        return await whereabouts_of(core, place, author)
    workspace = row.workspace or row.data.get("workspace", "")
    member = await core.platforms[place.platform].member(workspace, author.id) if workspace else None
    return (
        Whereabouts(place=replace(place, workspace=workspace), member=member)
        if member
        else WorkspaceUnknown(())
    )


async def serving(core: Core, home: Whereabouts) -> Workspace:
    workspace = await core.directory.at(home.place)
    if not workspace.served or workspace.excludes(home.place, home.member):
        raise Declined(workspace.snapshot.phrasebook.lines.not_served)
    return workspace


def require(rights: Rights, workspace: Workspace, member: Member, row: StoredButton | None = None) -> None:
    lines = workspace.snapshot.phrasebook.command_lines
    # Only the question of which server is asked outside any workspace.
    if row and row.workspace != workspace.id and (row.workspace or row.kind != "home"):
        raise Declined(lines.button_expired)
    if row and row.data.get("private"):
        rights = Rights.ASKER
    held = {
        Rights.MEMBER: True,
        Rights.ASKER: row is not None and row.member == member.id,
        Rights.STAFF: workspace.is_staff(member),
        Rights.ADMIN: workspace.is_admin(member),
    }
    if any(held[right] for right in rights):
        return
    if Rights.ASKER in rights:
        raise Declined(lines.only_asker)
    raise Declined(lines.only_staff if Rights.STAFF in rights else lines.only_admins)
