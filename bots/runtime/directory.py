"""Loads each workspace's view, and keeps it until the folder or the database changes."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager

from bots.chat.inbound import Place
from bots.chat.platform import Platform, PlatformError
from bots.knowledge.faq import Faq
from bots.routing.router import Router
from bots.runtime.snapshot import Snapshot, train_router
from bots.runtime.workspace import Workspace, is_served, is_served_among
from personas.cast import Cast
from personas.faults import InvalidFiles
from personas.loader import parse_persona
from personas.schema import Persona
from storage import faq, persona_edits, workspaces
from storage.database import Database
from storage.tables import Connection
from storage.workspaces import StoredWorkspace

log = logging.getLogger(__name__)

# How long another process's change may go unnoticed.
_FRESH_SECONDS = 1.0
# How soon to look again for a staff channel that could not be found.
_LOOK_AGAIN_SECONDS = 60.0


class Directory:
    """Finds each workspace, under the current snapshot."""

    def __init__(self, database: Database, platforms: Mapping[str, Platform], snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._database = database
        self._platforms = platforms
        self._loaded: dict[str, Workspace] = {}
        self._checked_at: dict[str, float] = {}
        self._reload_at: dict[str, float] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get(self, workspace: str, *, revision: int = 0) -> Workspace:
        async with self._locks[workspace]:
            known, now = self._loaded.get(workspace), time.monotonic()
            current = known and known.snapshot is self.snapshot and now < self._reload_at[workspace]
            fresh = now - self._checked_at.get(workspace, -_FRESH_SECONDS) < _FRESH_SECONDS
            if known and current and fresh and known.stored.revision >= revision:
                return known
            async with self._database.read(brief=True) as connection:
                stored = await workspaces.get(connection, workspace)
            if not (known and current and known.stored == stored):
                known = self._loaded[workspace] = await self._load(stored, known)
            self._checked_at[workspace] = now
            return known

    async def at(self, place: Place) -> Workspace:
        """The workspace of a place, with the place's name pinned if the folder uses that name."""
        workspace = await self.get(place.workspace)
        name = f"#{place.channel_name.lower()}"
        if name in workspace.pins or name not in _channels_named(workspace.snapshot) or not workspace.served:
            return workspace
        async with self.change(workspace.id) as connection:
            await workspaces.pin(connection, workspace.id, name, place.channel)
        return await self.get(place.workspace)

    @asynccontextmanager
    async def change(self, workspace: str) -> AsyncIterator[Connection]:
        """A transaction after which every process loads the workspace again."""
        async with self._database.write() as connection:
            await workspaces.revise(connection, workspace)
            yield connection
        async with self._locks[workspace]:
            self._checked_at.pop(workspace, None)

    async def enrol(self, platform: str, names: Mapping[str, str]) -> None:
        async with self._database.write() as connection:
            await workspaces.enrol(connection, platform, names)
        self._checked_at.clear()
        served = {stored.id for stored in await self.served(platform)}
        for workspace in names.keys() - served:
            log.warning("Not serving %s (%s): add that id to `workspaces`.", names[workspace], workspace)

    async def keep_present(self, platform: str, present: Collection[str]) -> None:
        async with self._database.write() as connection:
            await workspaces.keep_present(connection, platform, set(present))

    async def served(self, platform: str) -> list[StoredWorkspace]:
        async with self._database.read() as connection:
            known = await workspaces.on_platform(connection, platform)
        return self._served_of(known)

    async def attended(self, platform: str) -> list[StoredWorkspace]:
        """Those that are served, and that the bot has not left."""
        return [stored for stored in await self.served(platform) if not stored.was_left]

    async def all_served(self) -> list[StoredWorkspace]:
        async with self._database.read() as connection:
            known = await workspaces.every(connection)
        return self._served_of(known)

    def _served_of(self, known: list[StoredWorkspace]) -> list[StoredWorkspace]:
        listed = set(self.snapshot.settings.workspaces)
        return [stored for stored in known if is_served_among(stored, listed)]

    async def _load(self, stored: StoredWorkspace, before: Workspace | None) -> Workspace:
        snapshot = self.snapshot
        channels = await self._pin_channels(stored, snapshot)
        async with self._database.read() as connection:
            bindings = await workspaces.bindings(connection, stored.id)
            pins = await workspaces.pins(connection, stored.id)
            edits = await persona_edits.latest(connection, stored.id)
            answers = await faq.of(connection, stored.id)
        cast, router = snapshot.cast, snapshot.router
        if before and before.snapshot is snapshot and before.edits == edits:
            cast, router = before.cast, before.router
        elif edits:
            cast = overlaid(cast, edits)
            router = await router_for(cast, snapshot, before)
        wanted = {pins.get(name.lower(), name) for name in _staff_channels(snapshot)}
        # A channel never changes its workspace, so a listing that fails loses none.
        known = {place.channel for place in channels}.union(before.staff_channels if before else ())
        found = frozenset(wanted & known)
        self._reload_at[stored.id] = time.monotonic() + (_LOOK_AGAIN_SECONDS if wanted - found else 1e9)
        return Workspace(
            stored=stored,
            snapshot=snapshot,
            edits=edits,
            cast=cast,
            router=router,
            faq=await Faq.build(answers, snapshot.embedder),
            bindings=bindings,
            pins=pins,
            staff_channels=found,
        )

    async def _pin_channels(self, stored: StoredWorkspace, snapshot: Snapshot) -> Sequence[Place]:
        platform, names = self._platforms.get(stored.platform), _channels_named(snapshot)
        if not (platform and is_served(stored, snapshot.settings) and (names or _staff_channels(snapshot))):
            return ()
        try:
            channels = await platform.channels(stored.id)
        except PlatformError as error:
            log.warning("Could not list the channels of %s: %s", stored.name, error)
            return ()
        async with self._database.write() as connection:
            for place in channels:
                if (name := f"#{place.channel_name.lower()}") in names:
                    await workspaces.pin(connection, stored.id, name, place.channel)
        return channels


def _staff_channels(snapshot: Snapshot) -> set[str]:
    staffs = [snapshot.settings.staff, *(persona.staff for persona in snapshot.cast.values())]
    return {staff.channel for staff in staffs if staff and staff.channel}


def _channels_named(snapshot: Snapshot) -> set[str]:
    sources = (source for persona in snapshot.cast.values() for source in persona.knowledge)
    limited = (channel for source in sources for channel in (*source.channels, source.threads or ""))
    mentioned = (*snapshot.settings.channels, *_staff_channels(snapshot), *limited)
    return {name.lower() for name in mentioned if name.startswith("#")}


async def router_for(cast: Cast, snapshot: Snapshot, known: Workspace | None) -> Router:
    """Training is slow, so a router is kept whose cast differs only in what it does not read."""
    others: list[Snapshot | Workspace] = (
        [known, snapshot] if known and known.snapshot is snapshot else [snapshot]
    )
    for other in others:
        if list(cast) == list(other.cast) and all(
            changed_keys(other.cast[key], cast[key]) <= MODEL_KEYS | SPEAKER_KEYS for key in cast
        ):
            return other.router
    return await train_router(cast, snapshot.library, snapshot.embedder)


def changed_keys(before: Persona | None, after: Persona) -> set[str]:
    return {key for key, value in after if before is None or getattr(before, key) != value}


def overlaid(cast: Cast, edits: Mapping[str, str]) -> Cast:
    """Whatever an edit says, tools, file paths, what guards them and who is notified stay as filed."""
    personas = []
    for persona_id, text in edits.items():
        try:
            edited, _ = parse_persona(persona_id, text, persona_id)
        except InvalidFiles as error:
            log.warning("The edit of %s from chat is no longer valid, and is left out: %s", persona_id, error)
            continue
        filed = cast.get(persona_id) or type(edited)()
        kept = {key: getattr(filed, key) for key in (*FOLDER_ONLY_KEYS, *guards_of(filed))}
        options = {key: value for key, value in filed.options.items() if key in FOLDER_ONLY_OPTIONS}
        personas.append(edited.model_copy(update=kept | {"options": editable_options(edited) | options}))
    return cast.with_personas(personas)


def guards_of(filed: Persona) -> list[str]:
    """The keys that keep its documents or tools from the open, and that no edit may turn off."""
    is_equipped = filed.knowledge or filed.tools or filed.ask or filed.specialists
    return [key for key in ("private", "hidden") if is_equipped and getattr(filed, key)]


def editable_options(persona: Persona) -> dict[str, object]:
    return {key: value for key, value in persona.options.items() if key not in FOLDER_ONLY_OPTIONS}


FOLDER_ONLY_KEYS = ("knowledge", "tools", "ask", "tools_file", "specialists", "staff")
# These request fields would give a persona tools, or a model that no price is set for.
FOLDER_ONLY_OPTIONS = ("model", "messages", "tools", "functions")
# With no chat model, these change no answer.
MODEL_KEYS = frozenset(
    ("system", "examples", "options", "prefill", "model", "grounding", "specialist_tools", "avatar", "tests")
)
# These count only once a message has reached the persona.
SPEAKER_KEYS = frozenset(("deflect", "fallback", "synonyms", "off_limits", "safety", "private"))
