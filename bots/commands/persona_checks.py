"""What a persona that is written from chat must satisfy before it applies."""

from collections.abc import Iterator

from bots.commands.call import Declined
from bots.runtime.directory import FOLDER_ONLY_KEYS
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, paragraphs
from personas.faults import InvalidFiles, suggest
from personas.loader import parse_persona
from personas.schema import Persona

# These request fields would give a persona tools, or a model that no price is set for.
_FOLDER_ONLY_OPTIONS = ("model", "messages", "tools", "functions")
_FAULTS_SHOWN = 10


def checked(workspace: Workspace, persona_id: str, text: str) -> list[str]:
    """Returns the warnings. Raises Declined with every fault."""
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
        raise Declined(paragraphs("Nothing has changed:", bullets(faults[:_FAULTS_SHOWN])))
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
