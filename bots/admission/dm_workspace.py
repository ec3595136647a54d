"""Which workspace a DM belongs to."""

from dataclasses import dataclass, replace

from bots.chat.inbound import Member, Place
from bots.runtime.core import Core
from storage import workspaces


@dataclass(frozen=True, kw_only=True)
class Whereabouts:
    """The workspace that a direct message belongs to, and who its author is there."""

    place: Place
    member: Member
    """With their roles in that server."""


@dataclass(frozen=True)
class WorkspaceUnknown:
    """The workspace of a direct message cannot be told."""

    choices: tuple[tuple[str, str], ...]
    """The ids and names of the served servers that they are in: none, or several."""


async def whereabouts_of(core: Core, place: Place, author: Member) -> Whereabouts | WorkspaceUnknown:
    if place.workspace:
        return Whereabouts(place=place, member=author)
    platform = core.platforms[place.platform]
    served = {stored.id: stored.name for stored in await core.directory.served(place.platform)}
    async with core.database.read() as connection:
        chosen = await workspaces.home(connection, place.platform, author.id)
    if chosen and chosen in served and (member := await platform.member(chosen, author.id)):
        return Whereabouts(place=replace(place, workspace=chosen), member=member)
    homes = [
        Whereabouts(place=replace(place, workspace=workspace), member=member)
        for workspace in served
        if (member := await platform.member(workspace, author.id))
    ]
    if len(homes) == 1:
        return homes[0]
    return WorkspaceUnknown(tuple((home.place.workspace, served[home.place.workspace]) for home in homes))
