"""Which Discord server a DM belongs to."""

from dataclasses import dataclass, replace

from bots.chat.inbound import Member, Place
from bots.core import Core
from storage import workspaces


@dataclass(frozen=True, kw_only=True)
class Home:
    place: Place
    member: Member
    """With their roles in that server."""


@dataclass(frozen=True)
class Homeless:
    choices: tuple[tuple[str, str], ...]
    """The ids and names of the served servers that they are in: none, or several."""


async def find_home(core: Core, place: Place, author: Member) -> Home | Homeless:
    if place.workspace:
        return Home(place=place, member=author)
    platform = core.platforms[place.platform]
    served = {stored.id: stored.name for stored in await core.directory.served(place.platform)}
    async with core.database.read() as connection:
        chosen = await workspaces.home(connection, place.platform, author.id)
    if chosen and chosen in served and (member := await platform.member(chosen, author.id)):
        return Home(place=replace(place, workspace=chosen), member=member)
    homes = [
        Home(place=replace(place, workspace=workspace), member=member)
        for workspace in served
        if (member := await platform.member(workspace, author.id))
    ]
    if len(homes) == 1:
        return homes[0]
    return Homeless(tuple((home.place.workspace, served[home.place.workspace]) for home in homes))
