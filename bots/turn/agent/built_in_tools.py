"""Searching documents and making pictures, and which tools a persona has."""

import logging
from functools import partial

from pydantic import Field

from bots.chat.outbound import File
from bots.model.errors import ModelError
from bots.runtime.spend import BudgetSpent, Charge
from bots.text.formatting import fill
from bots.tools.tool import Arguments, Result, Tool, as_json, failure, picture_suffix
from bots.turn.agent.item_tools import item_tools, summary_tool
from bots.turn.agent.own_tools import custom_tools
from bots.turn.agent.retrieving import passages_to_send, rest_on, retrieve
from bots.turn.turn import Turn
from personas.schema import Persona

log = logging.getLogger(__name__)

_PASSAGE_SHARE = 0.3
_MOST_IMAGES = 2
# Few servers report an image's usage. This is what OpenAI counts for a square one of medium quality.
_IMAGE_TOKENS = 1056


class _Search(Arguments):
    query: str = Field(pattern=r"\S", max_length=1000)


class _Image(Arguments):
    prompt: str = Field(pattern=r"\S", max_length=4000)


async def tools_of(turn: Turn, persona: Persona) -> list[Tool]:
    prompts, tools = turn.phrasebook.tool_prompts, await custom_tools(turn, persona)
    if "search" in persona.tools:
        tools.append(search_tool(turn, persona))
    if turn.job.trial:
        # The member knows nothing of a draft, so nothing is done in their name, or read of their items.
        return [tool for tool in tools if not tool.confirm]
    if "items" in persona.tools:
        tools += item_tools(turn)
    if turn.part.active_item or any("items" in each.tools for each in turn.cast.values()):
        tools.append(summary_tool(turn))
    if "image" in persona.tools:
        draw = partial(_draw, turn, persona)
        tools.append(
            Tool.taking(_Image, name="image", description=prompts.image_tool, run=draw, has_effects=True)
        )
    return tools


def search_tool(turn: Turn, persona: Persona) -> Tool:
    description = turn.phrasebook.tool_prompts.search_tool
    return Tool.taking(_Search, name="search", description=description, run=partial(_search, turn, persona))


async def _search(turn: Turn, persona: Persona, given: _Search) -> Result:
    prompts = turn.phrasebook.tool_prompts
    findings = await retrieve(turn, persona, thorough=False, question=given.query)
    passages = passages_to_send(turn, persona, findings, share=_PASSAGE_SHARE)
    if not passages:
        return failure(prompts.nothing_found)
    rest_on(turn, persona, passages)
    titles = as_json(list(dict.fromkeys(passage.title for passage in passages)))
    return Result(text=fill(prompts.passages_found, titles=titles), passages=tuple(passages))


async def _draw(turn: Turn, persona: Persona, given: _Image) -> Result:
    prompts, models = turn.phrasebook.tool_prompts, turn.snapshot.models
    if len(turn.output.files) >= _MOST_IMAGES:
        return failure(prompts.too_many_calls)
    if (await turn.snapshot.screen.classify(given.prompt, persona=persona, has_history=False)).concern:
        return failure(prompts.image_refused)
    model = models.get(persona.model)
    charge = Charge(_IMAGE_TOKENS, _IMAGE_TOKENS * model.price.output / 1e6 if model else 0)
    try:
        async with turn.spend.call(persona.id, charge) as used:
            content = await models.draw(persona.model, given.prompt)
            used.tokens, used.cost = charge.tokens, charge.cost
    except ModelError as error:
        if not isinstance(error, BudgetSpent):
            log.warning("%s could not make a picture. %s", persona.name, error)
        return failure(fill(prompts.tool_failed, name="image", cause=error))
    name = f"image-{len(turn.output.files) + 1}.{picture_suffix(content) or 'png'}"
    return Result(text=prompts.image_attached, file=File(name=name, content=content))
