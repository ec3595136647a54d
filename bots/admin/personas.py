"""Writing and restoring personas. An edit is an overlay for one workspace, never a file."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import yaml

from bots.admin import errors, persona_faults
from bots.admin.actor import Actor
from bots.admin.preview import PersonaEdit, preview
from bots.admin.sources import addresses_of
from bots.runtime.directory import FOLDER_ONLY_KEYS, editable_options
from personas.faults import Fault
from personas.loader import dump_persona
from personas.schema import Persona
from storage import persona_edits
from storage.tables import Connection


@dataclass(frozen=True, kw_only=True)
class Saved:
    """What came of a persona's YAML."""

    outcome: Literal["created", "edited", "unchanged"]
    warnings: Sequence[Fault] = ()


@dataclass(frozen=True, kw_only=True)
class Withdrawn:
    """An edit that no longer applies."""

    text: str
    leaves: Literal["nothing", "earlier edit", "file"]


@dataclass(frozen=True, kw_only=True)
class Version:
    """A persona as it once was saved, or as its file has it."""

    id: int
    """For `text_of`. FILE for the folder's."""
    text: str
    author: str = ""
    """A member's id. Empty for the file."""
    author_name: str = ""
    """Empty once they have been forgotten."""
    at: float | None = None


FILE = 0


def editable(actor: Actor, persona: Persona) -> str:
    """Its YAML, without what only the folder may set."""
    actor.require_admin()
    return _text(actor, persona.id, actor.workspace.edits)


def version(actor: Actor, persona_id: str) -> str:
    """Stands for what `editable` gives, for `based_on`. A persona that does not exist yet has one too."""
    actor.require_admin()
    return _digest(_text(actor, persona_id, actor.workspace.edits))


def require_free_id(actor: Actor, persona_id: str) -> None:
    persona_faults.require_free_id(actor.workspace, persona_id)


async def differs(actor: Actor, persona_id: str, text: str, *, based_on: str | None = None) -> bool:
    """Whether saving the text would change the persona. Raises PersonaChanged as `save` would."""
    actor.require_admin()
    if not text.strip():
        raise errors.EmptyPersona
    async with actor.core.database.read() as connection:
        return await _differs(connection, actor, persona_id, text, based_on)


async def save(
    actor: Actor, persona_id: str, text: str, *, based_on: str | None = None, despite_tests: bool = False
) -> Saved:
    """Raises PersonaChanged unless it is still at the version `based_on`, and FailingTests."""
    actor.require_admin()
    workspace = actor.workspace
    warnings = await asyncio.to_thread(persona_faults.checked, workspace, persona_id, text)
    if not await differs(actor, persona_id, text, based_on=based_on):
        return Saved(outcome="unchanged")
    if not despite_tests and (
        failing := (await preview(actor, PersonaEdit(persona_id, text), most=0)).blocking
    ):
        raise errors.FailingTests(failing)
    saved = Saved(outcome="edited" if persona_id in workspace.cast else "created", warnings=warnings)
    async with actor.change(f"{saved.outcome} the persona {persona_id}") as connection:
        # Again, now that the workspace's row is locked.
        await _differs(connection, actor, persona_id, text, based_on)
        await persona_edits.add(
            connection, workspace.id, persona_id, text, author=actor.member.id, now=actor.now
        )
    return saved


async def versions(actor: Actor, persona: Persona) -> list[Version]:
    """The newest first, which is the one in use. The folder's file comes last, if there is one."""
    actor.require_admin()
    async with actor.core.database.read() as connection:
        edits = await persona_edits.of(connection, actor.workspace.id, persona.id)
    saved = [
        Version(id=each.id, text=each.text, author=each.author, author_name=each.name or "", at=each.at)
        for each in edits
    ]
    filed = _text(actor, persona.id, {})
    return [*saved, Version(id=FILE, text=filed)] if filed else saved


async def text_of(actor: Actor, persona: Persona, version_id: int) -> str:
    """To restore a version, save this as a new edit: those after it are then kept."""
    for each in await versions(actor, persona):
        if each.id == version_id:
            return each.text
    raise errors.NoSuchVersion


async def withdraw(actor: Actor, persona: Persona, *, only_last: bool) -> Withdrawn:
    actor.require_admin()
    workspace = actor.workspace
    what = "restored the last version of" if only_last else "removed all edits of"
    async with actor.change(f"{what} the persona {persona.id}") as connection:
        text = (await persona_edits.latest(connection, workspace.id)).get(persona.id)
        if text is None:
            raise (errors.NothingToRestore if only_last else errors.PersonaOfTheFolder)(persona.id)
        await persona_edits.remove(connection, workspace.id, persona.id, only_last=only_last)
        remains = persona.id in await persona_edits.latest(connection, workspace.id)
        goes = not remains and persona.id not in workspace.snapshot.cast
        # They could be neither listed nor removed, and would pass to the next persona with that id.
        documents = workspace.snapshot.library.shelf.documents(persona.id, workspace.id)
        if goes and (documents or addresses_of(workspace, persona.id)):
            raise errors.PersonaHasDocuments(persona.id)
    return Withdrawn(text=text, leaves="nothing" if goes else "earlier edit" if remains else "file")


async def reload(actor: Actor) -> list[str]:
    """Reads the bot folder again, and returns its faults."""
    actor.require_admin()
    faults = await actor.core.reload()
    await actor.changed("reloaded the bot folder")
    return faults


async def _differs(
    connection: Connection, actor: Actor, persona_id: str, text: str, based_on: str | None
) -> bool:
    """By the database, since the actor's view of the workspace is as old as their request."""
    now = _text(actor, persona_id, await persona_edits.latest(connection, actor.workspace.id))
    if now.strip() == text.strip():
        return False
    if based_on not in (None, _digest(now)):
        raise errors.PersonaChanged(persona_id, now, _digest(now))
    return True


def _text(actor: Actor, persona_id: str, edits: Mapping[str, str]) -> str:
    """Empty only for a persona that does not exist."""
    filed = actor.workspace.snapshot.cast.get(persona_id)
    if persona_id in edits or filed is None:
        return edits.get(persona_id, "")
    unset = {key: getattr(Persona(), key) for key in FOLDER_ONLY_KEYS}
    bare = filed.model_copy(update=unset | {"options": editable_options(filed)})
    return dump_persona(bare) or yaml.safe_dump({"name": filed.name})


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
