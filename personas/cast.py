"""All the personas of a bot, and who may work with whom."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from personas.faults import suggest
from personas.schema import Persona


class Cast(Mapping[str, Persona]):
    """Personas by id. With no `default` named, the first that is not hidden takes that part."""

    def __init__(self, personas: Iterable[Persona], default: str | None = None) -> None:
        self._personas = {persona.id: persona for persona in personas}
        if not self._personas:
            raise ValueError("A cast needs at least one persona.")
        self._default = self[default] if default else next(iter(self.visible or self.values()))

    def __getitem__(self, id: str) -> Persona:
        return self._personas[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._personas)

    def __len__(self) -> int:
        return len(self._personas)

    def __repr__(self) -> str:
        return f"Cast({', '.join(self)})"

    @property
    def default(self) -> Persona:
        return self._default

    @cached_property
    def visible(self) -> tuple[Persona, ...]:
        return tuple(persona for persona in self.values() if not persona.hidden)

    def colleagues(self, persona: Persona) -> tuple[Persona, ...]:
        """Who may walk on for it."""
        if persona.handoff is None:
            allowed = self.visible
        else:
            allowed = tuple(self[id] for id in dict.fromkeys(persona.handoff) if id in self)
        return tuple(other for other in allowed if other.id != persona.id)

    def around(self, persona: Persona) -> tuple[Persona, ...]:
        """It and its colleagues: all who can be called by name where it speaks."""
        return (persona, *self.colleagues(persona))

    def find(self, id_or_name: str) -> Persona | None:
        """By id, else name, else alias, without regard to case. Hidden personas are found too."""
        wanted = id_or_name.strip().casefold()
        by_id = [persona for persona in self.values() if persona.id.casefold() == wanted]
        by_name = [persona for persona in self.values() if persona.name.casefold() == wanted]
        by_alias = [persona for persona in self.values() if wanted in map(str.casefold, persona.aliases)]
        return self.get(id_or_name) or next(iter(by_id + by_name + by_alias), None)

    def with_personas(self, personas: Iterable[Persona]) -> "Cast":
        """A cast in which these are added, or replace those with the same id."""
        return Cast([*self.values(), *personas], self.default.id)

    def with_guests_among(self, ids: Collection[str]) -> "Cast":
        """A cast in which no others walk on. Anyone can still be consulted."""
        if all(id in ids for id in self):
            return self
        guests = {id: tuple(each.id for each in self.colleagues(self[id]) if each.id in ids) for id in self}
        return self.with_personas(self[id].model_copy(update={"handoff": guests[id]}) for id in self)


class BadReference(NamedTuple):
    """A persona names a colleague that it cannot have."""

    at: tuple[str, int]
    problem: str
    fix: str


def bad_references(persona: Persona, ids: Collection[str]) -> Iterator[BadReference]:
    for key, names in (("handoff", persona.handoff or ()), ("specialists", persona.specialists)):
        for index, name in enumerate(names):
            if name not in ids:
                problem = f"`{key}` names `{name}`, but no persona has that id."
                yield BadReference((key, index), problem, suggest(name, set(ids) - {persona.id}))
