"""The local filter on incoming messages."""

from dataclasses import replace
from typing import Self

from bots.encoders.embedder import Embedder, Vector
from bots.safety.cues import sure_concern
from bots.safety.form import is_nonsense, read_form
from bots.safety.insults import is_insulting
from bots.safety.spelling import plain
from bots.safety.verdict import Verdict, safety_of
from personas.schema import Persona


class Screen:
    @classmethod
    async def build(cls, embedder: Embedder | None) -> Self:
        return cls()

    async def classify(
        self, text: str, vector: Vector | None, *, persona: Persona, has_history: bool
    ) -> Verdict:
        form = read_form(text, name=persona.name, has_history=has_history)
        if persona.safety == "off":
            return form
        words = plain(text)
        concern = sure_concern(words) or ("abuse" if is_insulting(text) else None)
        if not concern and any(f" {plain(topic)} " in f" {words} " for topic in persona.off_limits):
            concern = "off_limits"
        if concern:
            return replace(form, safety=safety_of(concern), concern=concern, social=None)
        return replace(form, safety="nonsense") if is_nonsense(text) else form
