"""The tools by which a model consults its specialists: one `ask`, or a `hand_off_to_ID` for each."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated

from pydantic import Field, StringConstraints, create_model

from bots.model.tokens import clip
from bots.text.formatting import fill
from bots.tools.tool import Arguments, Result, Tool, failure
from bots.turn.agent import tree
from bots.turn.agent.consultation import Consultation
from personas.schema import Persona
from storage.consultations import Inherit

_Prompt = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=32_000)]
_ECHOED_TOKENS = 20


@dataclass(frozen=True, kw_only=True)
class Request:
    """What one persona asks of a specialist."""

    specialist: Persona
    prompt: str
    conversation: str
    inherit: Inherit = "tools"


Consult = Callable[[Request], Awaitable[Result]]


class Ask(Arguments):
    agent: str
    prompt: _Prompt
    conversation: str | None = Field(default=None, pattern=r"^[\w -]*$", max_length=64)
    inherit: Inherit | None = None

    def request(self, specialist: Persona) -> Request:
        return Request(
            specialist=specialist,
            prompt=self.prompt,
            conversation=(self.conversation or "").strip() or tree.unique_name("once"),
            inherit=self.inherit or "tools",
        )


class _HandOff(Arguments):
    message: _Prompt
    new_conversation: bool | None = False


def specialist_tools(consultation: Consultation, consult: Consult) -> list[Tool]:
    cast, prompts = consultation.turn.cast, consultation.turn.phrasebook.tool_prompts
    ids = [
        key
        for key in dict.fromkeys(consultation.persona.specialists)
        if key in cast and key not in consultation.waiting
    ]
    if not ids:
        return []
    if consultation.persona.specialist_tools == "each":
        return [
            Tool.taking(
                _HandOff,
                name=f"hand_off_to_{key}",
                description=fill(
                    prompts.hand_off_tool, name=cast[key].name, description=cast[key].description
                ),
                run=partial(_hand_off, consultation, consult, cast[key]),
            )
            for key in ids
        ]
    listed = "\n".join(f"- {key}: {cast[key].description or cast[key].name}" for key in ids)
    arguments = _asking_one_of(tuple(ids))
    description = fill(prompts.ask_tool, specialists=listed)
    return [
        Tool.taking(
            arguments, name="ask", description=description, run=partial(_ask, consultation, consult, ids)
        )
    ]


@lru_cache
def _asking_one_of(ids: tuple[str, ...]) -> type[Ask]:
    """The list guides the model. It is not enforced here, so that a specialist's name will do for its id."""
    return create_model("Ask", __base__=Ask, agent=(str, Field(json_schema_extra={"enum": [*ids]})))


async def _ask(consultation: Consultation, consult: Consult, ids: list[str], given: Ask) -> Result:
    prompts, specialist = consultation.turn.phrasebook.tool_prompts, consultation.turn.cast.find(given.agent)
    if specialist and specialist.id in ids:
        return await consult(given.request(specialist))
    name = clip(given.agent, _ECHOED_TOKENS)
    return failure(fill(prompts.no_such_specialist, name=name, specialists=", ".join(ids)))


async def _hand_off(
    consultation: Consultation, consult: Consult, specialist: Persona, given: _HandOff
) -> Result:
    running = not given.new_conversation and await tree.latest_name(
        consultation.turn, consultation.path, specialist.id, "talk"
    )
    name = running or tree.unique_name("talk")
    return await consult(Request(specialist=specialist, prompt=given.message, conversation=name))
