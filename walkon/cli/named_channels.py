"""Which channels to check on each platform."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from adapters.registry import installed
from bots.chat.platform import Finding, Platform
from personas.fields import Staff
from walkon.folder.loading import BotFolder

# The channel of `walkon chat`, which is on no platform.
_TERMINAL = "#terminal"


@dataclass
class Stored:
    """What the database adds to the settings, by platform."""

    channels: dict[str, list[str]] = field(default_factory=dict)
    served: dict[str, set[str]] = field(default_factory=dict)
    pins: dict[str, dict[str, str]] = field(default_factory=dict)
    staff: dict[str, Staff] = field(default_factory=dict)
    """By workspace, where it was set from chat."""


class Channels:
    """Those that the settings or an admin have bound, by id."""

    def __init__(self, folder: BotFolder, stored: Stored) -> None:
        staffs = [folder.settings.staff, *(persona.staff for persona in folder.cast.values())]
        named = [name for name, entry in folder.settings.channels.items() if entry.listen != "off"]
        named += [staff.channel for staff in staffs if staff and staff.channel]
        self._ids = [name for name in named if not name.startswith("#")]
        self._names = {name.lower() for name in named if name.startswith("#")} - {_TERMINAL}
        self._staff, *self._personas_staff = staffs
        self._unnotified: list[Finding] = []
        self._unplaced: set[str] | None = None
        self._unserved: list[Finding] = []
        self._allowed, self._stored = folder.settings.workspaces, stored

    async def on(self, platform: Platform, joined: Mapping[str, str]) -> list[str]:
        served = set(self._allowed) or self._stored.served.get(platform.name, set(joined))
        for key in sorted(joined.keys() - served):
            detail = f"It is not served. To serve it, add {key} to `workspaces`."
            some_served = not served.isdisjoint(joined)
            self._unserved.append(Finding(subject=f"Workspace {joined[key]}", ok=some_served, detail=detail))
        found = [each for each in self._stored.pins.get(platform.name, {}).items() if each[0] in self._names]
        unpinned = self._names - {name for name, _ in found}
        for workspace in sorted(served & joined.keys()) if unpinned else ():
            listed = (
                (f"#{place.channel_name.lower()}", place.channel)
                for place in await platform.channels(workspace)
            )
            found += [each for each in listed if each[0] in unpinned]
        self._unplaced = (self._names if self._unplaced is None else self._unplaced) - {
            name for name, _ in found
        }
        for workspace in sorted(served & joined.keys()):
            for staff in filter(
                None, (self._stored.staff.get(workspace, self._staff), *self._personas_staff)
            ):
                channel = dict(found).get((staff.channel or "").lower(), staff.channel)
                self._unnotified += (
                    await platform.check_notify(workspace, staff.notify, channel) if staff.notify else ()
                )
        ids = [key for key in self._ids if installed()[platform.name].owns_channel(key)]
        ids += [*(key for _, key in found), *self._stored.channels.get(platform.name, ())]
        return list(dict.fromkeys(ids))

    def faults(self) -> list[Finding]:
        """A name needs to be on one platform only."""
        fix = "The bot can read no channel of that name. Check the name, and let the bot into the channel."
        missing = (
            Finding(subject=f"Channel {name}", ok=False, detail=fix) for name in sorted(self._unplaced or ())
        )
        return [*self._unserved, *missing, *dict.fromkeys(self._unnotified)]
