"""The MCP server, through the official client."""

import json
import sys
from contextlib import asynccontextmanager

import aiohttp
import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.fakes.model import Call
from tests.harness import write_folder
from tests.walkon.programs.office import ERROR, LEAVE, SALARY, add_key, office, remove_key, stored_traces
from walkon.cli.main import main

NOISY = '''
import os

print("loading")

def shout() -> str:
    """Shout."""
    print("printed", flush=True)
    os.write(1, b"written")
    return "shouted"
'''

# `walkon`, on a machine where loading the models and documents lasts until the file named first exists.
SLOW_TO_LOAD = """
import asyncio, pathlib, sys
from walkon.cli.main import main
from walkon.folder.staging import Staging

async def load(staging, as_usual=Staging.load):
    while not pathlib.Path(sys.argv[1]).exists():
        await asyncio.sleep(0.01)
    return await as_usual(staging)

Staging.load = load
main(sys.argv[2:])
"""


@asynccontextmanager
async def connected(bot, *arguments, mode="auto", **rights):
    headers = {"Authorization": f"Bearer {await add_key(bot, *arguments, **rights)}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(str(bot.url / "mcp"), http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def found(client, query, **arguments):
    return [each["document"] for each in (await call(client, "search", query=query, **arguments))["results"]]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_search_read_and_ask_need_no_chat_model(serve, mode):
    bot = await serve(office())
    async with connected(bot, mode=mode) as client:
        tools = (await client.list_tools()).tools
        best = (await call(client, "search", query=LEAVE))["results"][0]
        page = await call(client, "read", document=best["document"])
        answer = await call(client, "ask", question=ERROR)

    assert [tool.name for tool in tools] == ["search", "read", "ask"]
    assert tools[0].description.endswith("software.\n- hr (Hana): Leave and sick days.")
    assert (best["persona"], best["title"]) == ("hr", "Leave › Annual leave")
    assert page["text"] == (bot.path / "knowledge/leave.md").read_text().strip()
    assert "certificate has expired" in answer["text"]
    assert answer["sources"][0]["url"] == "https://docs.example.com/vpn#error-e4012"
    [trace] = await stored_traces(bot)
    assert (trace.workspace, trace.channel, trace.author, trace.question) == ("W1", "mcp", "key:app", ERROR)


async def test_nothing_past_the_keys_limits_is_found_or_read(serve):
    bot = await serve(office())
    await bot.core.directory.snapshot.library.add_upload("W2", "it", "theirs.md", b"The salary is late.", "u")
    closed = ["knowledge/pay.md", "knowledge/war.md", "knowledge/vault.md", "knowledge/leave.md"]
    no_documents = ["uploads/theirs.md", "walkon.yaml", "knowledge/../walkon.yaml", "knowledge/none.md"]

    async with connected(bot, personas=["it"]) as client:
        documents = await found(client, "salary war room vault annual leave VPN", limit=20)
        refusals = [await refusal(client, "read", document=name) for name in closed + no_documents]
        others = [await refusal(client, "search", query="vault", persona=name) for name in ("hr", "vault")]

    assert set(documents) == {"knowledge/vpn.md"}
    assert all(each.startswith("There is no document") for each in refusals)
    assert all(each.startswith("There is no persona") for each in others)


async def test_a_role_and_the_workspaces_own_uploads_open_more(serve):
    bot = await serve(office())
    for workspace, text in (("W1", b"Ours is blue."), ("W2", b"Theirs is red.")):
        await bot.core.directory.snapshot.library.add_upload(workspace, "hr", "logo.md", text, "u")

    async with connected(bot, roles=["managers"]) as client:
        assert (await found(client, SALARY))[0] == "knowledge/pay.md"
        assert "70,000" in (await call(client, "read", document="knowledge/pay.md"))["text"]
        assert (await call(client, "read", document="uploads/logo.md"))["text"].endswith("\nOurs is blue.")
        assert await found(client, "vault staircase") == []


async def test_a_long_document_comes_in_pages_that_leave_nothing_out(serve):
    steps = [f"## Step {number}\n\n{'Turn the handle once more. ' * 20}".strip() for number in range(90)]
    bot, pages, start = await serve(office() | {"knowledge/leave.md": "\n\n".join(["# Long", *steps])}), [], 0

    async with connected(bot) as client:
        while start is not None:
            page = await call(client, "read", document="knowledge/leave.md", start=start)
            pages.append(page["text"].removeprefix("# Long\n\n"))
            start = page["next"]
        past_the_end = await refusal(client, "read", document="knowledge/leave.md", start=999)

    assert len(pages) == 3
    assert "\n\n".join(pages) == "\n\n".join(steps)
    assert "last position is 89" in past_the_end


async def test_a_conversation_can_be_followed_up_only_with_its_own_key(serve, model):
    bot = await serve(office(model))
    model.script("Full-time or part-time?", "Then 20 days [1].", "Your VPN certificate has expired [1].")

    async with connected(bot) as client, connected(bot, "other") as other:
        name = (await call(client, "ask", question=LEAVE))["conversation"]
        second = await call(client, "ask", question="full-time", conversation=name)
        await call(other, "ask", question=ERROR, conversation=name)

    assert second["persona"] == "hr"
    assert LEAVE in model.prompt(1)
    assert LEAVE not in model.prompt(2)


async def test_a_follow_up_stays_with_the_persona_that_was_named(serve):
    async with connected(await serve(office())) as client:
        name = (await call(client, "ask", question=LEAVE, persona="hr"))["conversation"]
        assert (await call(client, "ask", question="thanks", conversation=name))["persona"] == "hr"


async def test_search_finds_an_upload_that_has_a_files_name(serve):
    bot = await serve(office(it={"knowledge": "uploads"}) | {"uploads/faq.md": "# FAQ\n\nDesks are grey."})
    library = bot.core.directory.snapshot.library
    await library.add_upload("W1", "it", "faq.md", b"# FAQ\n\nLamps are green.", "U1")

    async with connected(bot) as client:
        found = await call(client, "search", query="Which colour are the lamps?")

    assert found["results"][0]["text"] == "Lamps are green."


async def test_a_key_that_takes_anothers_name_does_not_get_its_hidden_guest(serve, model):
    bot = await serve(office(model, it={"handoff": ["hr"]}, hr={"hidden": True}))
    model.script("Full-time or part-time?", "Your VPN certificate has expired [1].")
    async with connected(bot, roles=["managers"]) as client:
        first = await call(client, "ask", question=LEAVE, conversation="main")
    await remove_key(bot)

    async with connected(bot) as client:
        await call(client, "ask", question=ERROR, conversation="main")

    assert first["persona"] == "hr"
    assert "Full-time or part-time?" not in model.prompt(1)


async def test_a_wrong_call_is_told_what_is_wrong_and_calls_count_against_the_limit(serve):
    async with connected(await serve(office()), per_minute=1) as client:
        assert await refusal(client, "search", query=" ") == "`query`: Must not be empty."
        assert "`personna`" in await refusal(client, "search", query="vpn", personna="hr")
        assert "`conversation`" in await refusal(client, "ask", question="hi", conversation="a/b")
        assert "search, read, ask" in await refusal(client, "write")
        assert await found(client, "vpn")
        assert "over its limit" in await refusal(client, "read", document="knowledge/vpn.md")


async def test_a_removed_key_is_refused_at_once(serve):
    bot = await serve(office())
    headers = {
        "Authorization": f"Bearer {await add_key(bot)}",
        "Accept": "application/json, text/event-stream",
    }

    async def status(body, method="POST"):
        async with aiohttp.request(method, bot.url / "mcp", json=body, headers=headers) as response:
            return response.status

    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert await status(listing) == 200
    assert await status("nonsense") == 400
    assert await status(None, "GET") == 405
    await remove_key(bot)
    assert await status(listing) == 401


async def test_without_the_extra_both_ways_name_it(serve, monkeypatch):
    bot = await serve(office())
    monkeypatch.delitem(sys.modules, "walkon.web.api.mcp_server", raising=False)
    for name in ("aiohttp_asgi", "aiohttp_asgi.resource"):
        monkeypatch.setitem(sys.modules, name, None)

    headers = {"Authorization": f"Bearer {await add_key(bot)}"}
    async with aiohttp.request("POST", bot.url / "mcp", json={}, headers=headers) as response:
        assert "`mcp` extra" in await response.text()
    assert "`mcp` extra" in CliRunner().invoke(main, ["-C", str(bot.path), "mcp"]).output


async def test_walkon_mcp_lists_its_tools_while_it_loads_and_keeps_prints_off_stdio(tmp_path, model):
    files = office(model, it={"tools": ["shout"], "grounding": "open"})
    files["personas/it/persona.yaml"] = files.pop("personas/it.yaml")
    folder = write_folder(tmp_path / "bot", files | {"personas/it/tools.py": NOISY})
    arguments = ["-c", SLOW_TO_LOAD, str(tmp_path / "loaded"), "-C", str(folder), "mcp"]
    server = StdioServerParameters(command=sys.executable, args=arguments)
    model.script(Call("shout"), "I have shouted.")

    with (tmp_path / "errors").open("w") as errors:
        async with Client(stdio_client(server, errlog=errors), read_timeout_seconds=80) as client:
            tools = (await client.list_tools()).tools
            (tmp_path / "loaded").touch()
            documents = await found(client, "salary war room vault annual leave VPN", limit=20)
            page = await call(client, "read", document="knowledge/vpn.md")
            answer = await call(client, "ask", question="Please shout about my VPN")

    assert tools[0].description.endswith("software.\n- hr (Hana): Leave and sick days.")
    assert set(documents) == {"knowledge/vpn.md", "knowledge/leave.md"}
    assert "Tunnelwerk" in page["text"]
    assert answer["text"] == "I have shouted."
    assert (tmp_path / "errors").read_text().endswith("printed\nwritten")
