"""Trying each thing that the bot depends on. No fault in one keeps the others from being tried."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path

from adapters.registry import Adapter, Setup, installed, tokens_needed
from bots.chat.platform import Finding, PlatformError
from bots.config.search import OFF
from bots.encoders.embedder import EncoderError
from bots.encoders.files import locate
from bots.encoders.local import LocalEncoder
from bots.encoders.reranker import Reranker
from bots.encoders.server import ServerEncoder
from bots.model.catalog import Models
from bots.model.errors import ModelError
from bots.model.probe import probe
from bots.runtime.workspace import is_served
from bots.text.formatting import count, shorten
from bots.tools.mcp_messages import Down
from bots.tools.mcp_servers import Server, listed_in
from bots.tools.tool import printable
from bots.wording.lines import PlatformLines
from personas.faults import suggest
from personas.fields import Staff
from storage import inbox, marks, workspaces
from storage.database import Database
from storage.errors import StorageError
from walkon.cli.named_channels import Channels, Stored
from walkon.folder.loading import BotFolder
from walkon.wiring import database_location

_LOW_DISK_BYTES = 100 * 2**20
_STUCK_SECONDS = 600


async def diagnose(folder: BotFolder) -> AsyncIterator[Finding]:
    warnings = "\n".join(map(str, folder.warnings))
    yield Finding(subject="Bot folder", ok=True, detail=warnings or f"Personas: {', '.join(folder.cast)}.")
    stored = Stored()
    checks: dict[str, Callable[[], Awaitable[list[Finding]]]] = {
        "Database": lambda: _database(folder, stored),
        "Platforms": lambda: _platforms(folder, stored),
        "Model": lambda: _models(folder),
        "MCP servers": lambda: _mcp_servers(folder),
        "Embedding model": lambda: _embedder(folder),
        "Reranker": lambda: _reranker(folder),
    }
    for subject, check in checks.items():
        for finding in await _guarded(subject, check()):
            yield finding


async def diagnose_platform(folder: BotFolder, adapter: Adapter) -> Sequence[Finding]:
    """Its tokens and rights, whatever channels the folder names."""

    async def no_channels(*_: object) -> Sequence[str]:
        return ()

    if not folder.env.get(adapter.tokens[0]):
        return [Finding(subject=adapter.title, ok=False, detail=f"{adapter.tokens[0]} is not set.")]
    return await _guarded(adapter.title, adapter.diagnose(_setup(folder, adapter), no_channels))


async def diagnose_models(folder: BotFolder) -> Sequence[Finding]:
    return await _guarded("Model", _models(folder))


def _setup(folder: BotFolder, adapter: Adapter) -> Setup:
    return Setup(env=folder.env, settings=getattr(folder.settings, adapter.name), lines=PlatformLines())


async def _guarded(subject: str, check: Awaitable[Sequence[Finding]]) -> Sequence[Finding]:
    try:
        return await check
    except (EncoderError, ModelError, PlatformError, StorageError) as error:
        return [Finding(subject=subject, ok=False, detail=str(error))]
    except Exception as error:
        # Its text is left out: it may hold an address with a secret in it.
        return [Finding(subject=subject, ok=False, detail=f"The check failed with a {type(error).__name__}.")]


async def _database(folder: BotFolder, stored: Stored) -> list[Finding]:
    location = database_location(folder)
    async with Database.opened(location) as database, database.write() as connection:
        await database.verify()
        await marks.put(connection, marks.PROBED, time.time())
        backlogs = await inbox.backlogs(connection)
        for platform in installed():
            for workspace in await workspaces.on_platform(connection, platform):
                served = stored.served.setdefault(platform, set())
                if is_served(workspace, folder.settings):
                    served.add(workspace.id)
                    bindings = await workspaces.bindings(connection, workspace.id)
                    bound = [channel for channel, binding in bindings.items() if binding.listen != "off"]
                    staff = (workspace.overrides.get("staff") or {}).get("channel")
                    stored.channels.setdefault(platform, []).extend([*bound, *filter(None, [staff])])
                    if own := workspace.overrides.get("staff"):
                        stored.staff[workspace.id] = Staff.model_validate(own)
                    stored.pins.setdefault(platform, {}).update(
                        await workspaces.pins(connection, workspace.id)
                    )
    kind = f"SQLite, in {location}" if isinstance(location, Path) else "PostgreSQL"
    findings = [Finding(subject="Database", ok=True, detail=f"{kind}. It can be written.")]
    if isinstance(location, Path) and (free := shutil.disk_usage(location.parent).free) < _LOW_DISK_BYTES:
        findings.append(
            Finding(subject="Disk", ok=False, detail=f"Only {free >> 20} MB are left. Free some space.")
        )
    for backlog in backlogs:
        if (waited := time.time() - backlog.oldest) > _STUCK_SECONDS:
            detail = (
                f"{backlog.waiting} messages wait, the oldest for {waited / 60:.0f} minutes. "
                f"Start `walkon run`, or a worker, with a token for {backlog.platform}."
            )
            findings.append(Finding(subject="Queue", ok=False, detail=detail))
    return findings


async def _platforms(folder: BotFolder, stored: Stored) -> list[Finding]:
    channels = Channels(folder, stored)
    findings: list[Finding] = []
    for adapter in installed().values():
        if any(map(folder.env.get, adapter.tokens)):
            findings += await _guarded(adapter.title, adapter.diagnose(_setup(folder, adapter), channels.on))
    if not findings:
        fix = f"`walkon run` needs {tokens_needed()}. Put them in .env."
        return [Finding(subject="Tokens", ok=False, detail=fix)]
    return findings + channels.faults()


async def _models(folder: BotFolder) -> list[Finding]:
    models = [model for model in (folder.settings.model, *folder.settings.models.values()) if model]
    if not models:
        return [
            Finding(subject="Model", ok=True, detail="None is set, so answers are quoted from the documents.")
        ]
    findings: list[Finding] = []
    async with Models(folder.settings.model, folder.settings.models) as catalog:
        for model in models:
            users = [persona for persona in folder.cast.values() if model in catalog.behind(persona.model)]
            findings += await _guarded(f"Model {model.name}", probe(model, users))
    return findings


async def _mcp_servers(folder: BotFolder) -> list[Finding]:
    checks = (
        _guarded(f"MCP server {name}", _mcp_server(folder, name)) for name in folder.settings.mcp_servers
    )
    return [finding for findings in await asyncio.gather(*checks) for finding in findings]


async def _mcp_server(folder: BotFolder, name: str) -> list[Finding]:
    """Lists its tools, and calls none."""
    subject, settings = f"MCP server {name}", folder.settings.mcp_servers[name]
    server = Server(name, settings, folder.path, logs=False)
    try:
        tools = await server.tools(wait=True)
    except Down as down:
        return [Finding(subject=subject, ok=False, detail=str(down))]
    finally:
        await server.close()
    lines = [f"It has {count(len(tools), 'tool')}."]
    for tool in tools:
        users = ", ".join(each.id for each in folder.cast.values() if listed_in(each.tools, tool))
        button = "after a button" if settings.confirms(tool.name) else "with no button"
        use = f"for {users}, {button}" if users else "unused"
        lines.append(printable(f"{tool.title} ({use}): {shorten(tool.description, 80)}".removesuffix(": ")))
    findings = [Finding(subject=subject, ok=True, detail="\n".join(lines))]
    titles = [tool.title for tool in tools]
    named = [
        *((each.id, title) for each in folder.cast.values() for title in each.tools),
        *((f"`mcp_servers.{name}.tools`", f"{name}.{tool}") for tool in settings.tools),
    ]
    for by, title in named:
        if title.startswith(f"{name}.") and title not in (*titles, f"{name}.*"):
            detail = f"{by} names `{title}`, which the server does not have. {suggest(title, titles)}"
            findings.append(Finding(subject=subject, ok=False, detail=printable(detail)))
    return findings


async def _embedder(folder: BotFolder) -> list[Finding]:
    name = folder.settings.search.embedder
    if name == OFF:
        return [Finding(subject="Embedding model", ok=True, detail="It is off, so search goes by keywords.")]
    try:
        encoder = await asyncio.to_thread(
            lambda: LocalEncoder(locate(name, folder.path)) if isinstance(name, str) else ServerEncoder(name)
        )
        try:
            vectors = await encoder.encode(["Is anybody there?"], as_queries=True)
        finally:
            await encoder.close()
    except (EncoderError, OSError) as error:
        return [_search_fault("Embedding model", "embedder", error)]
    detail = f"{name if isinstance(name, str) else name.name} gives {vectors.shape[1]} dimensions."
    return [Finding(subject="Embedding model", ok=True, detail=detail)]


async def _reranker(folder: BotFolder) -> list[Finding]:
    name = folder.settings.search.reranker
    if name == OFF:
        return [Finding(subject="Reranker", ok=True, detail="It is off.")]
    try:
        await asyncio.to_thread(lambda: Reranker(locate(name, folder.path)))
    except (EncoderError, OSError) as error:
        return [_search_fault("Reranker", "reranker", error)]
    return [Finding(subject="Reranker", ok=True, detail=f"{name} is loaded.")]


def _search_fault(subject: str, key: str, error: Exception) -> Finding:
    fix = f"Search is weaker without it. Set search.{key} to a model's folder, or to `off` to stop trying."
    return Finding(subject=subject, ok=False, detail=f"{error}\n{fix}")
