"""Whether a persona's YAML may join a workspace, with the line of each fault."""

import re

from bots.admin import errors
from bots.runtime.directory import FOLDER_ONLY_KEYS, FOLDER_ONLY_OPTIONS, guards_of
from bots.runtime.workspace import Workspace
from personas.cast import bad_references
from personas.faults import Fault, InvalidFiles, only_warnings, suggest
from personas.loader import read_persona
from personas.schema import Persona
from personas.yaml_file import YamlFile

_FAULTS_SHOWN = 10


def require_free_id(workspace: Workspace, persona_id: str) -> None:
    if taken := workspace.cast.find(persona_id):
        raise errors.PersonaIdTaken(taken.id)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,51}", persona_id):
        raise errors.BadPersonaId(persona_id)


def checked(workspace: Workspace, persona_id: str, text: str) -> tuple[Fault, ...]:
    """Returns the warnings. Raises InvalidPersona with the faults."""
    if not text.strip():
        raise errors.EmptyPersona
    if persona_id not in workspace.cast:
        require_free_id(workspace, persona_id)
    source = YamlFile(text, f"{persona_id}.yaml")
    persona = read_persona(persona_id, source)
    # A key with a fault has its default, which would be taken for the admin's choice.
    if all(fault.warning for fault in source.faults):
        filed = workspace.snapshot.cast.get(persona_id) or Persona()
        _check_names(source, workspace, persona)
        _check_folder_only(source, persona, filed)
        _check_exposures(source, workspace, persona, filed)
    try:
        return only_warnings(source.faults)[:_FAULTS_SHOWN]
    except InvalidFiles as invalid:
        shown = sorted(invalid.faults, key=lambda fault: fault.warning)[:_FAULTS_SHOWN]
        raise errors.InvalidPersona([fault for fault in invalid.faults if fault in shown]) from None


def _check_names(source: YamlFile, workspace: Workspace, persona: Persona) -> None:
    for bad in bad_references(persona, {*workspace.cast, persona.id}):
        source.report(*bad)
    if persona.model and persona.model not in (models := workspace.settings.models):
        source.report(("model",), f"No model is called `{persona.model}`.", suggest(persona.model, models))


def _check_folder_only(source: YamlFile, persona: Persona, filed: Persona) -> None:
    places: list[tuple[str, ...]] = [
        (key,)
        for key in FOLDER_ONLY_KEYS
        if getattr(persona, key) and getattr(persona, key) != getattr(filed, key)
    ]
    for option in FOLDER_ONLY_OPTIONS:
        if option in persona.options and persona.options[option] != filed.options.get(option):
            places.append(("options", option))
    for at in places:
        instead = ", and use `/walkon-admin docs add`" if at == ("knowledge",) else ""
        source.report(at, f"`{'.'.join(at)}` can only be set in the bot folder.", f"Remove it{instead}.")


def _check_exposures(source: YamlFile, workspace: Workspace, persona: Persona, filed: Persona) -> None:
    """The folder decides who gets at its documents and tools, and who sees the answers."""
    for key in guards_of(filed):
        if not getattr(persona, key):
            problem, fix = f"`{key}` guards this persona's documents or tools.", f"Keep `{key}: true`."
            if key in source.written():
                source.report((key,), problem, fix)
            else:
                source.faults.append(Fault(source.name, None, problem, fix))
    for index, name in enumerate(persona.handoff or ()):
        guest = workspace.snapshot.cast.get(name)
        if guest and "hidden" in guards_of(guest) and name not in (filed.handoff or ()):
            problem = f"`{name}` is hidden and has documents or tools, so it cannot join `handoff` from chat."
            source.report(("handoff", index), problem, "Remove it.")
