"""Who gets into the console. A link works once, and opens a session whose rights are checked at each use."""

import secrets
import time
from dataclasses import dataclass, field

from bots.admin import errors
from bots.admin.actor import Actor
from bots.chat.inbound import Member, Place
from bots.chat.platform import CanRead, KnowsAccess
from bots.chat.unconnected import Unconnected
from bots.programs.keys import digest_of
from bots.runtime.core import Core
from bots.runtime.workspace import is_served
from storage import sign_ins, workspaces
from storage.database import Database
from storage.sign_ins import Holder, Kind
from storage.workspaces import StoredWorkspace

LINK_SECONDS = 10 * 60
SESSION_SECONDS = 12 * 3600
LINK_PATH = "/sign-in/"
OPERATOR = Member(id="operator", name="Operator")


@dataclass
class _Known:
    """What the platform has said during one request."""

    access: CanRead | None = None
    readable: dict[Place, bool] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Viewer(Actor):
    """An actor in the console, for one request. A page asks about every channel, and about some often."""

    _known: _Known = field(default_factory=_Known)

    async def _platform_lets_read(self, place: Place) -> bool:
        known, platform = self._known, self.platform
        if known.access is None and isinstance(platform, KnowsAccess):
            known.access = await platform.access_of(self.workspace.id, self.member)
        if place not in known.readable:
            known.readable[place] = await (known.access or super()._platform_lets_read)(place)
        return known.readable[place]


async def link_for(actor: Actor) -> str:
    actor.require_staff()
    address = actor.workspace.settings.web.public_url or actor.core.web_port.address
    if not address:
        raise errors.ConsoleOff
    holder = Holder(workspace=actor.workspace.id, member=actor.member.id)
    return address + LINK_PATH + await _issue(actor.core.database, "link", holder, LINK_SECONDS)


async def operators_link(database: Database, address: str) -> str:
    return address + LINK_PATH + await _issue(database, "link", Holder(), LINK_SECONDS)


async def holder_of(database: Database, kind: Kind, secret: str) -> Holder | None:
    async with database.read(brief=True) as connection:
        return await sign_ins.holder_of(connection, kind, digest_of(secret), time.time())


async def spend(database: Database, kind: Kind, secret: str) -> Holder | None:
    async with database.write() as connection:
        return await sign_ins.spend(connection, kind, digest_of(secret), time.time())


async def open_session(database: Database, link_secret: str) -> str | None:
    """The session's secret. None if the link is unknown, spent or too old."""
    holder = await spend(database, "link", link_secret)
    return await _issue(database, "session", holder, SESSION_SECONDS) if holder else None


async def workspaces_of(core: Core, holder: Holder) -> list[StoredWorkspace]:
    async with core.database.read() as connection:
        known = (
            await workspaces.every(connection)
            if holder.is_operator
            else [await workspaces.get(connection, holder.workspace)]
        )
    return [each for each in known if is_served(each, core.directory.snapshot.settings)]


async def viewer(core: Core, holder: Holder, workspace_id: str) -> Viewer:
    """As the platform knows them now. Raises OnlyStaff for all who have no business in that workspace."""
    if holder.is_operator:
        # Looked up first, so that a made-up id does not stay in the directory.
        async with core.database.read(brief=True) as connection:
            is_theirs = bool((await workspaces.get(connection, workspace_id)).platform)
    else:
        is_theirs = holder.workspace == workspace_id
    if not is_theirs or not (workspace := await core.directory.get(workspace_id)).served:
        raise errors.OnlyStaff
    place = Place(platform=workspace.stored.platform, workspace=workspace.id, channel="")
    if holder.is_operator:
        return Viewer(core=core, workspace=workspace, member=OPERATOR, place=place, is_operator=True)
    platform = core.platforms.get(place.platform) or Unconnected(place.platform)
    member = await platform.member(workspace.id, holder.member)
    if member is None or workspace.excludes(place, member):
        raise errors.OnlyStaff
    found = Viewer(core=core, workspace=workspace, member=member, place=place)
    found.require_staff()
    return found


async def _issue(database: Database, kind: Kind, holder: Holder, seconds: float) -> str:
    secret = secrets.token_hex(24)
    async with database.write() as connection:
        await sign_ins.add(connection, kind, digest_of(secret), holder, time.time() + seconds)
    return secret
