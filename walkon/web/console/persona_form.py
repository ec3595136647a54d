"""The keys of a persona that the form shows, to its fields and back. All other keys stay as they are."""

from collections.abc import Mapping
from typing import Any

from personas.loader import dump_persona
from personas.schema import Persona

_TEXTS = ("name", "description", "system", "grounding", "safety")
_LISTS = ("aliases", "off_limits")
_SWITCHES = ("private", "hidden")
FIELDS = (*_TEXTS, *_LISTS, *_SWITCHES, "avatar", "examples", "out_of_scope", "default", "handoff_to")


def fields_of(persona: Persona) -> dict[str, Any]:
    return {
        **{key: getattr(persona, key) for key in (*_TEXTS, *_SWITCHES)},
        **{key: "\n".join(getattr(persona, key)) for key in _LISTS},
        "avatar": persona.avatar or "",
        "examples": "\n".join(persona.scope.examples),
        "out_of_scope": persona.scope.out_of_scope,
        "default": persona.fallback.default or "",
        "handoff_to": "all" if persona.handoff is None else "some",
        "handoff": persona.handoff or (),
    }


def yaml_with(persona: Persona, fields: Mapping[str, Any]) -> str:
    """Nothing is validated here: saving reads the YAML again, and names each fault."""
    before = fields_of(persona)

    def lines(key: str, unchanged: tuple[str, ...]) -> tuple[str, ...]:
        # An entry that has a line break in it would be split, although nobody touched it.
        if fields[key].strip() == before[key].strip():
            return unchanged
        return tuple(line.strip() for line in fields[key].splitlines() if line.strip())

    scope = {
        "examples": lines("examples", persona.scope.examples),
        "out_of_scope": fields["out_of_scope"].strip(),
    }
    changes = {
        **{key: fields[key].strip() for key in _TEXTS},
        **{key: lines(key, getattr(persona, key)) for key in _LISTS},
        **{key: bool(fields[key]) for key in _SWITCHES},
        "avatar": fields["avatar"].strip() or None,
        "scope": persona.scope.model_copy(update=scope),
        "fallback": persona.fallback.model_copy(update={"default": fields["default"].strip() or None}),
        "handoff": None if fields["handoff_to"] == "all" else tuple(fields["handoff"]),
    }
    return dump_persona(persona.model_copy(update=changes)) or "name: ''\n"
