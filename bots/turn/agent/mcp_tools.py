"""The tools of MCP servers that a persona lists."""

import asyncio
import base64
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from bots.chat.outbound import File
from bots.config.mcp import McpServerSettings
from bots.model.tokens import clip
from bots.text.formatting import fill
from bots.tools.mcp_messages import Down, Lost, RemoteResult, RemoteTool, Unread
from bots.tools.mcp_servers import listed_in
from bots.tools.tool import Result, Tool, failure, for_model, picture_suffix
from bots.turn.turn import Turn
from personas.schema import Persona

log = logging.getLogger(__name__)

_DESCRIPTION_TOKENS = 500
_MOST_FILES = 4
# Discord takes 10 MB.
_PICTURE_BYTES = 8 * 2**20


async def mcp_tools(turn: Turn, persona: Persona) -> list[Tool]:
    """Without those of a server that is down."""
    names = dict.fromkeys(name.partition(".")[0] for name in persona.tools if "." in name)
    listings = await asyncio.gather(*(_of_server(turn, persona, name) for name in names))
    return [tool for listing in listings for tool in listing]


async def _of_server(turn: Turn, persona: Persona, name: str) -> list[Tool]:
    settings = turn.settings.mcp_servers.get(name)
    listed: Sequence[RemoteTool] = ()
    with suppress(Down):
        listed = await turn.core.servers.get(name).tools()
    return [
        Tool(
            name=tool.alias,
            title=tool.title,
            description=clip(tool.description or tool.name, _DESCRIPTION_TOKENS),
            parameters=tool.parameters,
            read=tool.read,
            run=partial(_run, turn, persona, settings, tool),
            # A server's own word that a tool only reads is not taken for it.
            has_effects=True,
            confirm=settings.confirms(tool.name),
            owner=persona.id,
            is_remote=True,
        )
        for tool in listed
        if settings and listed_in(persona.tools, tool)
    ]


async def _run(
    turn: Turn, persona: Persona, settings: McpServerSettings, tool: RemoteTool, arguments: dict[str, Any]
) -> Result:
    prompts, seconds = turn.phrasebook.tool_prompts, settings.timeout_of(tool.name)
    turn.audience.narrow(to_asker=persona.private)
    try:
        server = turn.core.servers.get(tool.server)
        result = await server.call(tool.name, arguments, seconds)
    except Down:
        return failure(fill(prompts.server_down, name=tool.alias))
    except TimeoutError:
        log.warning("The tool %s gave no result in %g seconds.", tool.title, seconds)
        text = fill(prompts.tool_timed_out, name=tool.alias, seconds=f"{seconds:g}")
    except Lost as lost:
        # The server's words may quote a member, so they stay out of the log.
        log.warning("The tool %s was called, and its server gave no result.", tool.title)
        text = fill(prompts.result_lost, name=tool.alias, cause=lost)
    else:
        return await asyncio.to_thread(_read, turn, result, server.settings.secrets)
    return Result(text=text, failed=True, may_have_acted=True)


def _read(turn: Turn, result: RemoteResult, secrets: Sequence[str]) -> Result:
    prompts, texts, file = turn.phrasebook.tool_prompts, [], None
    has_room = len(turn.output.files) < _MOST_FILES and not result.failed
    for part in result.parts:
        if isinstance(part, str):
            texts.append(part)
        elif has_room and file is None and (file := _picture(part, len(turn.output.files) + 1)):
            texts.insert(0, prompts.image_attached)
        else:
            texts.append(fill(prompts.part_left_out, kind=clip(part.kind, 10)))
    return Result(
        text=for_model("\n".join(texts), secrets, failed=result.failed), failed=result.failed, file=file
    )


def _picture(part: Unread, number: int) -> File | None:
    """It goes by the bytes and not by what the server calls them, which leaves out SVG and its scripts."""
    if len(part.base64) > _PICTURE_BYTES * 4 // 3:
        return None
    try:
        content = base64.b64decode(part.base64)
    except ValueError:
        return None
    suffix = picture_suffix(content)
    return File(name=f"image-{number}.{suffix}", content=content) if suffix else None
