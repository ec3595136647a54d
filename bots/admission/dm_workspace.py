"""Which workspace a DM belongs to."""

from dataclasses import dataclass, replace

from bots.chat.inbound import Member, Place
from bots.conversation.job import Refusal
from bots.runtime.core import Core
from storage import activity, workspaces

# Each costs a request or two, and anyone can send a DM. A message has room for 25 buttons.
MOST_ASKED = 20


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
    is_complete: bool = True
    """False if there are too many servers to look for them in each."""

    @property
    def refusal(self) -> Refusal:
        if self.choices:
            return "which_workspace"
        return "not_served" if self.is_complete else "ask_in_workspace"


async def whereabouts_of(core: Core, place: Place, author: Member) -> Whereabouts | WorkspaceUnknown:
    if place.workspace:
        return Whereabouts(place=place, member=author)
    platform = core.platforms[place.platform]
    async with core.database.read() as connection:
        chosen = await workspaces.home(connection, place.platform, author.id)
    is_served = chosen and (await core.directory.get(chosen)).served
    if chosen and is_served and (member := await platform.member(chosen, author.id)):
        return Whereabouts(place=replace(place, workspace=chosen), member=member)
    served = {stored.id: stored.name for stored in await core.directory.attended(place.platform)}
    likely = list(served)
    if len(served) > MOST_ASKED:
        async with core.database.read() as connection:
            used = await activity.workspaces_of(connection, place.platform, author.id)
        likely = [each for each in used if each in served][:MOST_ASKED]
    homes = [
        Whereabouts(place=replace(place, workspace=workspace), member=member)
        for workspace in likely
        if (member := await platform.member(workspace, author.id))
    ]
    if len(homes) == 1:
        return homes[0]
    choices = tuple((home.place.workspace, served[home.place.workspace]) for home in homes)
    return WorkspaceUnknown(choices, is_complete=len(likely) == len(served))
