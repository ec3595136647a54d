"""A program that calls: who it stands for, which personas it reaches, and how often."""

import hashlib
import time
from dataclasses import dataclass, field
from typing import Literal

from bots.chat.inbound import PROGRAMS, Member, Place
from bots.knowledge.limits import Reader
from bots.programs.errors import BadKey, NoSuchPersona, NotServed, OverLimit, Paused
from bots.programs.keys import digest_of
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.text.formatting import shorten
from personas.cast import Cast
from personas.faults import suggest
from personas.schema import Persona
from storage import api_keys, marks
from storage.api_keys import StoredKey

Channel = Literal["api", "mcp"]

_ECHOED_CHARACTERS = 80


@dataclass(frozen=True, kw_only=True)
class Caller:
    """A program with its rights, for the length of one request."""

    core: Core
    workspace: Workspace
    channel: Channel
    member: Member
    named: tuple[str, ...]
    """The only personas that it may use. Empty: no such limit."""
    key: StoredKey | None = None
    """None: the operator has started it from the shell."""
    secret: str = field(default="", repr=False)

    @property
    def place(self) -> Place:
        return Place(platform=PROGRAMS, workspace=self.workspace.id, channel=self.channel)

    @property
    def reader(self) -> Reader:
        return self.workspace.reader(self.place, self.member)

    @property
    def within_reach(self) -> tuple[Persona, ...]:
        """All who may speak to it, if only as guests."""
        return _within_reach(self.workspace.cast, self.named, self.member.roles)

    @property
    def personas(self) -> tuple[Persona, ...]:
        return personas_for(self.workspace.cast, self.named, self.member.roles)

    def thread_of(self, conversation: str) -> str:
        """Its own, and only with these rights: `walkon mcp`, or a key's name, can come back with fewer."""
        rights = repr((sorted(self.named), sorted(self.member.roles))).encode(errors="replace")
        return f"{self.member.id}/{hashlib.sha256(rights).hexdigest()[:8]}/{conversation}"

    def persona(self, id_or_name: str | None) -> Persona:
        offered = self.personas
        if not offered:
            raise NoSuchPersona("No persona is open to this caller. Those that it had are gone, or hidden.")
        if not id_or_name:
            return offered[0]
        if persona := Cast(offered).find(id_or_name):
            return persona
        name = shorten(id_or_name, _ECHOED_CHARACTERS)
        hint = suggest(name, (each.id for each in offered), "See the list of personas.")
        raise NoSuchPersona(f"There is no persona `{name}`. {hint}")

    async def count_request(self) -> None:
        """Raises unless it may make one now. All processes draw on one allowance, in the database."""
        if self.workspace.is_paused(self.place):
            raise Paused("An admin has paused the bot in this workspace.")
        if self.key is None:
            return
        now, most = time.time(), self.key.per_minute
        allowance = marks.allowance(self.workspace.id, self.member.id, "requests")
        async with self.core.database.write() as connection:
            if allowed := not most or await marks.draw(connection, allowance, now, a_minute=most):
                await api_keys.note_use(connection, self.key.digest, now)
        if not allowed:
            raise OverLimit(most)


def personas_for(cast: Cast, named: tuple[str, ...], roles: tuple[str, ...]) -> tuple[Persona, ...]:
    """Those that a caller with these rights may ask and search, the default first."""
    offered = (each for each in _within_reach(cast, named, roles) if named or not each.hidden)
    return tuple(sorted(offered, key=lambda each: each.id != cast.default.id))


def _within_reach(cast: Cast, named: tuple[str, ...], roles: tuple[str, ...]) -> tuple[Persona, ...]:
    allowed = (each for each in cast.values() if not named or each.id in named)
    return tuple(each for each in allowed if roles or not each.hidden)


async def with_key(core: Core, secret: str, channel: Channel) -> Caller:
    """The key is looked up each time, so that removing it takes effect at once."""
    if not secret:
        raise BadKey("Send a key as `Authorization: Bearer KEY`. `walkon keys add NAME` makes one.")
    async with core.database.read() as connection:
        key = await api_keys.find(connection, digest_of(secret))
    if key is None:
        raise BadKey("That key is unknown, or has been removed.")
    return Caller(
        core=core,
        workspace=await _served(core, key.workspace),
        channel=channel,
        # By name, so that a key which replaces another takes over its items and its budget.
        member=Member(id=f"key:{key.name.lower()}", name=key.name, roles=tuple(key.roles)),
        named=tuple(key.personas),
        key=key,
        secret=secret,
    )


async def from_shell(core: Core, workspace: str, personas: tuple[str, ...], roles: tuple[str, ...]) -> Caller:
    member = Member(id="shell:mcp", name="walkon mcp", roles=roles)
    return Caller(
        core=core, workspace=await _served(core, workspace), channel="mcp", member=member, named=personas
    )


async def _served(core: Core, workspace_id: str) -> Workspace:
    workspace = await core.directory.get(workspace_id)
    if not workspace.served:
        raise NotServed(f"The bot no longer serves the workspace {workspace_id}.")
    return workspace
