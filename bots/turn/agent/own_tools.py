"""The tools that the operator gives a persona: the functions of its tools.py, and those of MCP servers."""

from functools import partial

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from bots.model.tokens import clip
from bots.text.formatting import fill
from bots.tools.signatures import Function
from bots.tools.tool import Result, Tool, as_json, failure, for_model
from bots.turn.agent.mcp_tools import mcp_tools
from bots.turn.agent.running import Failed, Run
from bots.turn.turn import Turn
from personas.schema import Persona

_SECONDS = 30.0
_CAUSE_TOKENS = 100


async def custom_tools(turn: Turn, persona: Persona) -> list[Tool]:
    functions = [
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
    return functions + await mcp_tools(turn, persona)


async def _run(turn: Turn, persona: Persona, function: Function, given: BaseModel) -> Result:
    prompts, seconds = turn.phrasebook.tool_prompts, function.options.timeout or _SECONDS

    def as_text(value: object) -> str:
        if not isinstance(value, str):
            value = as_json(to_jsonable_python(value, fallback=str, bytes_mode="base64"))
        return for_model(value, function.program.secrets)

    try:
        return Result(
            text=await Run(turn, persona, function).call(function.keywords(given), seconds, as_text)
        )
    except Failed as failed:
        if (error := failed.error) is None:
            text = fill(prompts.tool_timed_out, name=function.name, seconds=f"{seconds:g}")
            return Result(text=text, failed=True, may_have_acted=True)
        cause = for_model(f"{type(error).__name__}: {error}", function.program.secrets, failed=True)
        return failure(fill(prompts.tool_failed, name=function.name, cause=clip(cause, _CAUSE_TOKENS)))
