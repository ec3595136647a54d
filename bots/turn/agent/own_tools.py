"""The functions of a persona's tools.py, as tools."""

import asyncio
import inspect
import logging
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from bots.model.tokens import clip
from bots.text.formatting import fill
from bots.text.secrets import mask
from bots.tools.declaring import Asker
from bots.tools.functions import where
from bots.tools.signatures import Function
from bots.tools.tool import Result, Tool, as_json, failure
from bots.turn.turn import Turn
from bots.util.tasks import in_own_thread
from personas.schema import Persona
from storage.text import storable

log = logging.getLogger(__name__)

_RESULT_TOKENS = 2000
_CAUSE_TOKENS = 100
# Masked before the final cut, which could otherwise leave half a secret that no longer looks like one.
_MASKED_CHARACTERS = 32_000


async def custom_tools(turn: Turn, persona: Persona) -> list[Tool]:
    return [
        Tool.taking(
            function.arguments,
            name=function.name,
            description=function.description,
            run=partial(_run, turn, persona, function),
            has_effects=True,
            confirm=function.options.confirm,
            owner=persona.id,
        )
        for function in await turn.core.functions.of(persona)
    ]


async def _run(turn: Turn, persona: Persona, function: Function, given: BaseModel) -> Result:
    prompts, seconds = turn.phrasebook.tool_prompts, function.options.timeout
    turn.tool_state.personal |= bool(function.askers)
    turn.audience.narrow(to_asker=persona.private)
    deadline = asyncio.timeout(seconds)
    try:
        async with deadline:
            value = await _call(function, function.keywords(given, _asker(turn)))
        return Result(text=await in_own_thread(partial(_as_text, value, _RESULT_TOKENS)))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        if deadline.expired():
            log.warning("The tool %s of %s gave no result in %g seconds.", function.name, persona.id, seconds)
            return failure(fill(prompts.tool_timed_out, name=function.name, seconds=f"{seconds:g}"))
        # The error's own text may quote a member, so it stays out of the log.
        kind, place = type(error).__name__, where(error, persona.tools_file or Path())
        log.warning("The tool %s raised %s at %s.", function.name, kind, place)
        cause = _as_text(f"{kind}: {error}", _CAUSE_TOKENS)
        return failure(fill(prompts.tool_failed, name=function.name, cause=cause))


async def _call(function: Function, keywords: dict[str, Any]) -> object:
    # An async function starts only when it is awaited, so it too can be called in the thread.
    value = await in_own_thread(partial(function.code, **keywords))
    return await value if inspect.isawaitable(value) else value


def _as_text(value: object, tokens: int) -> str:
    if not isinstance(value, str):
        value = as_json(to_jsonable_python(value, fallback=str, bytes_mode="base64"))
    text = storable(value[:_MASKED_CHARACTERS])
    return clip(mask(text).text, tokens) or '""'


def _asker(turn: Turn) -> Asker:
    member, place = turn.member, turn.place
    return Asker(
        id=member.id,
        name=member.name,
        roles=member.roles,
        is_admin=member.is_admin,
        platform=place.platform,
        workspace=turn.workspace.id,
        channel=place.channel,
    )
