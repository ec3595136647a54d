"""Who is acting, with which rights, and the audit log of what they change."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from bots.admin import errors
from bots.chat.inbound import PROGRAM_CHANNELS, Member, Place
from bots.chat.platform import Platform
from bots.chat.unconnected import Unconnected
from bots.knowledge.limits import Limits
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.text.formatting import plain
from bots.text.secrets import mask
from personas.faults import suggest
from personas.schema import Persona
from storage import (
    audit,
)
from storage.audit import AuditEntry
from storage.tables import Connection
from storage.traces import StoredTrace


@dataclass(frozen=True, kw_only=True)
class Actor:
    """A member of one workspace, acting from one place."""

    core: Core
    workspace: Workspace
    member: Member
    place: Place
    is_operator: bool = False
    """At the shell, where whoever can read the bot folder has every right."""
    now: float = field(default_factory=time.time)

    @property
    def platform(self) -> Platform:
        return self.core.platforms.get(self.place.platform) or Unconnected(self.place.platform)

    @property
    def here(self) -> str:
        return f"#{self.place.channel_name}" if self.place.channel_name else "this channel"

    @property
    def is_admin(self) -> bool:
        return self.is_operator or self.workspace.is_admin(self.member)

    @property
    def is_staff(self) -> bool:
        return self.is_operator or self.workspace.is_staff(self.member)

    def require_admin(self) -> None:
        if not self.is_admin:
            raise errors.OnlyAdmins

    def require_staff(self) -> None:
        if not self.is_staff:
            raise errors.OnlyStaff

    @asynccontextmanager
    async def change(self, what: str) -> AsyncIterator[Connection]:
        """A transaction on the workspace, with its line in the audit log."""
        async with self.core.directory.change(self.workspace.id) as connection:
            yield connection
            await self.record(connection, what)

    async def changed(self, what: str) -> None:
        """For a change that was made elsewhere."""
        async with self.change(what):
            pass

    async def record(self, connection: Connection, what: str, *, named: bool = True) -> None:
        """`what` holds nothing that a member asked, so that erasing one need not search the log."""
        name = self.member.name if named else ""
        entry = AuditEntry(
            workspace=self.workspace.id, member=self.member.id, name=name, what=what, at=self.now
        )
        await audit.add(connection, entry)

    def masked(self, text: str) -> str:
        return mask(text, contacts=self.workspace.settings.safety.mask_contacts).text

    def persona(self, id_or_name: str) -> Persona:
        cast = self.workspace.cast
        if persona := cast.find(id_or_name) or cast.find(id_or_name.lstrip("@")):
            return persona
        hint = suggest(id_or_name, cast, "See `/walkon-admin persona list`.")
        for each in cast.values():
            if each.name.casefold().startswith(f"{id_or_name.casefold()} "):
                hint = f"For {plain(each.name)}, write `{each.id}`, or the whole name in quotes."
        raise errors.NoSuchPersona(id_or_name, hint)

    async def can_read(self, channel: str, thread: str | None = None) -> bool:
        if channel in PROGRAM_CHANNELS:
            return self.is_admin
        place = Place(
            platform=self.place.platform, workspace=self.workspace.id, channel=channel, thread=thread
        )
        return self.is_operator or await self._platform_lets_read(place)

    async def _platform_lets_read(self, place: Place) -> bool:
        return await self.platform.can_read(place, self.member)

    async def may_follow(self, trace: StoredTrace) -> bool:
        # A thread under the message itself is as open as its channel, and may never have been opened.
        thread = None if trace.thread == trace.message else trace.thread
        return trace.author == self.member.id or await self.can_read(trace.channel, thread)

    async def is_within(self, limits: Limits) -> bool:
        """Being staff or an admin opens no limited document, nor a text that rests on one."""
        if self.is_operator:
            return True
        if any(set(roles).isdisjoint(self.member.roles) for roles in limits.roles):
            return False
        for key in limits.readers_of:
            workspace, _, source = key.rpartition("/")
            if workspace != self.workspace.id or not await self.can_read(source):
                return False
        for names in limits.channels:
            channels = (self.workspace.pins.get(name.lower(), name) for name in names)
            # A limit to `api` is meant as #api, and not as the stand-in that every admin reads.
            real = (each for each in channels if not (each.startswith("#") or each in PROGRAM_CHANNELS))
            if not any([await self.can_read(channel) for channel in real]):
                return False
        return True
