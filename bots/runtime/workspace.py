"""One workspace's view of the bot: the folder, under what its admins have set from chat."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from bots.chat.inbound import PROGRAM_CHANNELS, PROGRAMS, Member, Place
from bots.config.settings import Access, Budgets, ChannelSettings, Settings
from bots.knowledge.faq import Faq
from bots.knowledge.limits import Reader
from bots.routing.router import Router
from bots.runtime.snapshot import Snapshot
from bots.safety.precedents import Precedent
from bots.safety.verdict import Fingerprint
from personas.cast import Cast
from personas.fields import Staff
from personas.schema import Persona
from storage.workspaces import LOCAL, Binding, StoredWorkspace


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """A snapshot under one workspace's edits from chat."""

    stored: StoredWorkspace
    snapshot: Snapshot
    edits: Mapping[str, str]
    """The YAML of personas that were written from chat."""
    cast: Cast
    router: Router
    faq: Faq
    bindings: Mapping[str, Binding]
    pins: Mapping[str, str]
    """Channel ids, by the "#name" under which each was first seen."""
    staff_channels: frozenset[str]
    """Those named in the shared folder that belong to this workspace."""

    @property
    def id(self) -> str:
        return self.stored.id

    @property
    def settings(self) -> Settings:
        return self.snapshot.settings

    @property
    def served(self) -> bool:
        return is_served(self.stored, self.settings)

    @property
    def budgets(self) -> Budgets:
        """What was set from chat before there was a ceiling, or before it was lowered, gives way to it."""
        from_chat = self.stored.overrides.get("budgets") or {}
        allowed = {
            name: value for name, value in from_chat.items() if self.ceiling_passed(name, value) is None
        }
        return Budgets.model_construct(**self.settings.budgets.model_dump(exclude={"ceiling"}) | allowed)

    def ceiling_passed(self, budget: str, value: float | None) -> float | None:
        """The operator's budget, if it binds admins and `value` is above it. A value of None is no limit."""
        most: float | None = getattr(self.settings.budgets, budget) if self.settings.budgets.ceiling else None
        return most if most is not None and (value is None or value > most) else None

    @cached_property
    def false_alarms(self) -> tuple[Precedent, ...]:
        marks = self.stored.overrides.get("false_alarms", ())
        return tuple(Precedent(Fingerprint(**each), "safe") for mark in marks for each in mark)

    @property
    def caches_tools(self) -> bool:
        return self.settings.tool_cache and bool(self.stored.overrides.get("tool_cache", True))

    def is_paused(self, place: Place) -> bool:
        return bool(self.stored.overrides.get("paused")) or self.bindings.get(place.channel, Binding()).paused

    def listens(self, place: Place) -> bool:
        if place.channel in PROGRAM_CHANNELS:
            return False
        return not self.is_paused(place) and self.channel(place).listen != "off"

    def channel(self, place: Place) -> ChannelSettings:
        """What applies there: a slash command, over walkon.yaml, over the defaults."""
        entries = self.settings.channels
        named = (entry for name, entry in entries.items() if self.pins.get(name.lower()) == place.channel)
        entry = entries.get(place.channel) or next(named, ChannelSettings())
        binding = self.bindings.get(place.channel, Binding())
        return ChannelSettings.model_construct(
            persona=binding.persona if binding.persona in self.cast else entry.persona,
            listen=binding.listen or entry.listen,
            on_unknown=binding.on_unknown or entry.on_unknown,
            reply=entry.reply or self.settings.reply,
        )

    def persona_of(self, place: Place) -> Persona:
        return self.cast.get(self.channel(place).persona or "", self.cast.default)

    def reader(self, place: Place, member: Member) -> Reader:
        if place.platform == PROGRAMS:
            # In no channel, or a limit to `api`, meant as #api, would open the documents to every key.
            return Reader(workspace=self.id, roles=member.roles)
        # By the pinned name, so that renaming a channel, or making a namesake, opens nothing.
        names = tuple(name for name, channel in self.pins.items() if channel == place.channel)
        if place.channel.startswith("#"):  # Only a script can name a channel that way.
            names = (place.channel,)
        return Reader(workspace=self.id, channel=place.channel, channel_names=names, roles=member.roles)

    def is_admin(self, member: Member) -> bool:
        return (member.is_admin and not member.is_outsider) or _among(member, self.settings.admins)

    def is_staff(self, member: Member) -> bool:
        staffs = [self.staff(persona) for persona in (None, *self.cast.values())]
        return self.is_admin(member) or any(staff and _among(member, staff.notify) for staff in staffs)

    def staff(self, persona: Persona | None = None) -> Staff | None:
        """Never those of another workspace, though the folder that names them is shared."""
        from_chat = self.stored.overrides.get("staff")
        general = Staff.model_validate(from_chat) if from_chat else self.filed_staff
        if general == Staff():  # Cleared from chat.
            general = None
        own = self._if_here(persona.staff) if persona and persona.staff else None
        if own and general:
            return Staff(channel=own.channel or general.channel, notify=own.notify or general.notify)
        return own or general

    @property
    def filed_staff(self) -> Staff | None:
        """Those of walkon.yaml."""
        return self._if_here(self.settings.staff)

    def staff_place(self, persona: Persona | None = None) -> Place | None:
        staff = self.staff(persona)
        if not staff or not staff.channel:
            return None
        return Place(platform=self.stored.platform, workspace=self.id, channel=staff.channel)

    def excludes(self, place: Place, member: Member) -> str | None:
        """Why the settings do not serve this member there, if they do not."""
        section = getattr(self.settings, place.platform, None)
        access = section if isinstance(section, Access) else Access()
        if member.is_outsider and not access.allow_outsiders:
            return f"the author is from another organisation, and {place.platform}.allow_outsiders is off"
        if member.is_guest and not access.allow_guests:
            return f"the author is a guest, and {place.platform}.allow_guests is off"
        if place.is_shared and not access.allow_shared_channels:
            return f"the channel is shared externally, and {place.platform}.allow_shared_channels is off"
        return None

    def _if_here(self, staff: Staff) -> Staff | None:
        if not staff.channel:
            return staff if staff.notify else None
        channel = self.pins.get(staff.channel.lower(), staff.channel)
        return Staff(channel=channel, notify=staff.notify) if channel in self.staff_channels else None


def is_served(stored: StoredWorkspace, settings: Settings) -> bool:
    return is_served_among(stored, settings.workspaces)


def is_served_among(stored: StoredWorkspace, listed: Collection[str]) -> bool:
    if stored.platform == LOCAL:
        return True
    return stored.id in listed if listed else stored.founding


def _among(member: Member, ids: tuple[str, ...]) -> bool:
    return not {member.id, *member.roles}.isdisjoint(ids)
