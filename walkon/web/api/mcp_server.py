"""The MCP server: `search`, `read` and `ask`, over HTTP or standard input and output."""

import base64
import logging
import mimetypes
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TextIO

import anyio
from aiohttp import web
from aiohttp_asgi.resource import ASGIContext
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bots.programs import asking, documents
from bots.programs.asking import LONGEST_QUESTION, Question
from bots.programs.caller import Caller
from bots.programs.errors import BadRequest, Refused
from bots.text.formatting import code, fill, shorten
from bots.wording.phrasebook import Phrasebook
from personas.schema import Persona
from storage.errors import StorageError
from storage.tables import Json
from storage.text import storable_within
from walkon.web.api.errors import BROKEN_BODY, DATABASE_DOWN, LARGEST_BODY, as_response, first_fault
from walkon.web.api.replies import Account, account_of

log = logging.getLogger(__name__)

_VERSION = version("walkon")


class _Arguments(BaseModel):
    # A misspelt `persona` would otherwise search everything without a word.
    model_config = ConfigDict(extra="forbid")


class _Search(_Arguments):
    query: str = Field(pattern=r"\S", max_length=4000, description="A question or keywords that stand alone.")
    persona: str | None = Field(default=None, description="Whose documents. Left out: everyone's.")
    limit: int = Field(default=5, ge=1, le=20, description="The most passages to return.")


class _Read(_Arguments):
    document: str = Field(pattern=r"\S", max_length=4000, description="As `search` or `ask` named it.")
    persona: str | None = Field(default=None, description="Needed only if two have a document of that name.")
    start: int = Field(default=0, ge=0, description="A passage's `position`, or the `next` of the last page.")


class _Ask(_Arguments):
    question: str = Field(pattern=r"\S", max_length=LONGEST_QUESTION)
    persona: str | None = Field(
        default=None, description="Who is asked. Left out: the same as before, or the first listed."
    )
    conversation: str | None = Field(
        default=None, pattern=r"^[A-Za-z0-9_-]{1,64}$", description="From an earlier answer, to follow it up."
    )


class _Passage(BaseModel):
    document: str
    position: int
    title: str
    url: str | None
    persona: str
    text: str


class _Results(BaseModel):
    results: list[_Passage] = Field(description="The best first.")
    confident: bool = Field(description="False: they may be merely the nearest, and not answer it.")


class _Page(BaseModel):
    document: str
    url: str | None
    text: str
    next: int | None = Field(description="The `start` of the next page. Null at the document's end.")


class _Answer(Account):
    conversation: str


async def _search(caller: Caller, given: _Search) -> types.CallToolResult:
    results = await documents.search(caller, given.query, given.persona, given.limit)
    passages = [
        _Passage(
            document=each.passage.document,
            position=each.passage.position,
            title=each.passage.title,
            url=each.url,
            persona=each.persona,
            text=each.passage.text,
        )
        for each in results.found
    ]
    return _result(_Results(results=passages, confident=results.answers))


async def _read(caller: Caller, given: _Read) -> types.CallToolResult:
    page = await documents.read(caller, given.document, given.persona, given.start)
    return _result(_Page(document=given.document, url=page.first.url, text=page.text, next=page.next))


async def _ask(caller: Caller, given: _Ask) -> types.CallToolResult:
    conversation = given.conversation or secrets.token_hex(8)
    question = Question(text=given.question, persona=given.persona, conversation=conversation)
    played = (await (await asking.begin(caller, question))).played
    result = _result(_Answer(**dict(account_of(played)), conversation=conversation))
    for file in (file for post in played.posts for file in post.files):
        kind, data = mimetypes.guess_type(file.name)[0] or "", base64.b64encode(file.content).decode()
        if kind.startswith("image/"):
            result.content.append(types.ImageContent(data=data, mime_type=kind))
    return result


def _result(found: BaseModel) -> types.CallToolResult:
    """As text too, since some clients show their model nothing else."""
    text = types.TextContent(text=found.model_dump_json())
    return types.CallToolResult(content=[text], structured_content=found.model_dump())


def _failure(why: object) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=str(why))], is_error=True)


@dataclass(frozen=True)
class _Tool:
    takes: type[BaseModel]
    gives: type[BaseModel]
    run: Callable[[Caller, Any], Awaitable[types.CallToolResult]]
    only_reads: bool


_TOOLS = {
    "search": _Tool(_Search, _Results, _search, only_reads=True),
    "read": _Tool(_Read, _Page, _read, only_reads=True),
    "ask": _Tool(_Ask, _Answer, _ask, only_reads=False),
}


@dataclass(frozen=True)
class Offer:
    """All that the list of tools needs, which is known before any model or document is loaded."""

    phrasebook: Phrasebook
    personas: Sequence[Persona]

    @classmethod
    def to(cls, caller: Caller) -> "Offer":
        return cls(caller.workspace.snapshot.phrasebook, caller.personas)


def _listing(offer: Offer) -> list[types.Tool]:
    lines = offer.phrasebook.program_lines
    personas = "\n".join(
        f"- {each.id} ({each.name}): {shorten(each.description, 200)}".rstrip(": ") for each in offer.personas
    )
    return [
        types.Tool(
            name=name,
            description=fill(getattr(lines, f"served_{name}_tool"), personas=personas),
            input_schema=_schema(tool.takes),
            output_schema=_schema(tool.gives),
            annotations=types.ToolAnnotations(read_only_hint=tool.only_reads),
        )
        for name, tool in _TOOLS.items()
    ]


_Offering = Callable[[], Awaitable[Offer]]
_Calling = Callable[[], Awaitable[Caller]]


def _schema(model: type[BaseModel]) -> Json:
    return {key: value for key, value in model.model_json_schema().items() if key != "title"}


def _server(offering: _Offering, calling: _Calling) -> Server[Any]:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_listing(await offering()))

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if (tool := _TOOLS.get(params.name)) is None:
            return _failure(f"There is no tool {code(params.name)}. Use one of: {', '.join(_TOOLS)}.")
        try:
            given = tool.takes.model_validate(storable_within(params.arguments or {}))
        except ValidationError as error:
            return _failure(first_fault(error))
        try:
            return await tool.run(await calling(), given)
        except Refused as refusal:
            return _failure(refusal)
        except StorageError as error:
            log.error("A call of the MCP tool %s could not be served. %s", params.name, error)
            return _failure(DATABASE_DOWN)

    return Server("walkon", version=_VERSION, on_list_tools=list_tools, on_call_tool=call_tool)


async def over_http(request: web.Request, caller: Caller) -> web.StreamResponse:
    """Each request has a server of its own, so no session outlives its key, and any process can answer."""

    async def offering() -> Offer:
        return Offer.to(caller)

    async def calling() -> Caller:
        return caller

    manager = StreamableHTTPSessionManager(
        _server(offering, calling), json_response=True, stateless=True, max_request_body_size=LARGEST_BODY
    )
    bridge = ASGIContext(manager.handle_request, request, root_path="")
    async with manager.run():
        try:
            return await bridge.get_response()
        except (web.RequestPayloadError, ConnectionError):
            return as_response(BadRequest(BROKEN_BODY)) if bridge.response is None else bridge.response


async def over_stdio(offering: _Offering, calling: _Calling, output: TextIO) -> None:
    """Until the client closes standard input."""
    server = _server(offering, calling)
    async with stdio_server(stdout=anyio.wrap_file(output)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
