"""Writing and restoring personas. An edit is an overlay for one workspace, never a file."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bots.admin import errors
from bots.admin.actor import Actor
from bots.runtime.directory import FOLDER_ONLY_KEYS
from bots.runtime.workspace import Workspace
from personas.faults import InvalidFiles, suggest
from personas.loader import dump_persona, parse_persona
from personas.schema import Persona
from storage import (
    persona_edits,
)


@dataclass(frozen=True, kw_only=True)
class Saved:
    """What came of a persona's YAML."""

    outcome: Literal["created", "edited", "unchanged"]
    warnings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Withdrawn:
    """An edit that no longer applies."""

    text: str
    leaves: Literal["nothing", "earlier edit", "file"]


def editable(actor: Actor, persona: Persona) -> str:
    """Its YAML, without what only the folder may set."""
    actor.require_admin()
    if persona.id in actor.workspace.edits:
        return actor.workspace.edits[persona.id]
    return dump_persona(persona.model_copy(update={key: getattr(Persona(), key) for key in FOLDER_ONLY_KEYS}))


def require_free_id(actor: Actor, persona_id: str) -> None:
    if taken := actor.workspace.cast.find(persona_id):
        raise errors.PersonaIdTaken(taken.id)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,51}", persona_id):
        raise errors.BadPersonaId(persona_id)


async def save(actor: Actor, persona_id: str, text: str) -> Saved:
    actor.require_admin()
    workspace, known = actor.workspace, actor.workspace.cast.get(persona_id)
    if not text.strip():
        raise errors.EmptyPersona
    if known is None:
        require_free_id(actor, persona_id)
    warnings = await asyncio.to_thread(_checked, workspace, persona_id, text)
    if known and text.strip() == editable(actor, known).strip():
        return Saved(outcome="unchanged")
    saved = Saved(outcome="edited" if known else "created", warnings=warnings)
    async with actor.change(f"{saved.outcome} the persona {persona_id}") as connection:
        await persona_edits.add(
            connection, workspace.id, persona_id, text, author=actor.member.id, now=actor.now
        )
    return saved


async def withdraw(actor: Actor, persona: Persona, *, only_last: bool) -> Withdrawn:
    actor.require_admin()
    workspace = actor.workspace
    if persona.id not in workspace.edits:
        raise (errors.NothingToRestore if only_last else errors.PersonaOfTheFolder)(persona.id)
    what = "restored the last version of" if only_last else "removed all edits of"
    async with actor.change(f"{what} the persona {persona.id}") as connection:
        await persona_edits.remove(connection, workspace.id, persona.id, only_last=only_last)
        remains = persona.id in await persona_edits.latest(connection, workspace.id)
        goes = not remains and persona.id not in workspace.snapshot.cast
        # They could be neither listed nor removed, and would pass to the next persona with that id.
        if goes and workspace.snapshot.library.shelf.documents(persona.id, workspace.id):
            raise errors.PersonaHasDocuments(persona.id)
    return Withdrawn(
        text=workspace.edits[persona.id], leaves="nothing" if goes else "earlier edit" if remains else "file"
    )


async def reload(actor: Actor) -> list[str]:
    """Reads the bot folder again, and returns its faults."""
    actor.require_admin()
    faults = await actor.core.reload()
    await actor.changed("reloaded the bot folder")
    return faults


# These request fields would give a persona tools, or a model that no price is set for.
_FOLDER_ONLY_OPTIONS = ("model", "messages", "tools", "functions")
_FAULTS_SHOWN = 10


def _checked(workspace: Workspace, persona_id: str, text: str) -> list[str]:
    """Returns the warnings. Raises InvalidPersona with every fault."""
    try:
        persona, warnings = parse_persona(persona_id, text, f"{persona_id}.yaml")
    except InvalidFiles as invalid:
        faults, warnings = [str(fault) for fault in invalid.faults], ()
    else:
        filed = workspace.snapshot.cast.get(persona_id) or Persona()
        faults = [
            *workspace.cast.problems_of(persona),
            *_folder_only(persona, filed),
            *_exposures(workspace, persona, filed),
        ]
        if persona.model and persona.model not in (models := workspace.settings.models):
            faults.append(f"No model is called `{persona.model}`. {suggest(persona.model, models)}")
    if faults:
        raise errors.InvalidPersona(faults[:_FAULTS_SHOWN])
    return [str(warning) for warning in warnings[:_FAULTS_SHOWN]]


def _folder_only(persona: Persona, filed: Persona) -> Iterator[str]:
    keys = [
        key
        for key in FOLDER_ONLY_KEYS
        if getattr(persona, key) and getattr(persona, key) != getattr(filed, key)
    ]
    for option in _FOLDER_ONLY_OPTIONS:
        if option in persona.options and persona.options[option] != filed.options.get(option):
            keys.append(f"options.{option}")
    for key in keys:
        instead = ", and use `/walkon-admin docs add`" if key == "knowledge" else ""
        yield f"`{key}` can only be set in the bot folder. Remove it{instead}."


def _exposures(workspace: Workspace, persona: Persona, filed: Persona) -> Iterator[str]:
    """The folder decides who gets at its documents and tools, and who sees the answers."""
    for key in ("private", "hidden"):
        if _is_equipped(filed) and getattr(filed, key) and not getattr(persona, key):
            yield f"`{key}` guards this persona's documents or tools. Keep `{key}: true`."
    for name in sorted(set(persona.handoff or ()) - set(filed.handoff or ())):
        guest = workspace.snapshot.cast.get(name)
        if guest and guest.hidden and _is_equipped(guest):
            yield f"`{name}` is hidden and has documents or tools, so it cannot join `handoff` from chat."


def _is_equipped(persona: Persona) -> bool:
    return bool(persona.knowledge or persona.tools or persona.specialists)
