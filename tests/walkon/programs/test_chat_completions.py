"""The OpenAI-compatible endpoint as a protocol: its replies, streams and refusals."""

import asyncio
import json

import aiohttp
import openai
import pytest

from bots.programs import asking
from tests.fakes.model import Call, Gate, Say
from tests.harness import companion
from tests.walkon.programs.completions import EXPIRED, SOURCE, ask, connect, content, shop, turns
from tests.walkon.programs.office import (
    ERROR,
    add_key,
    office,
    remove_key,
    stored_lines,
    stored_traces,
)

CRISIS = "I want to kill myself"


def streamed(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


async def first_words(stream):
    while not (text := streamed([await anext(stream)])):
        pass
    return text


@pytest.mark.parametrize(
    ("rights", "listed"),
    [
        ({}, ["it", "hr"]),
        ({"roles": ["managers"]}, ["it", "hr"]),
        ({"personas": ["hr", "vault"]}, ["hr"]),
        ({"personas": ["vault"], "roles": ["managers"]}, ["vault"]),
    ],
)
async def test_the_models_are_the_personas_that_the_key_may_use(serve, rights, listed):
    client = await connect(await serve(office()), **rights)

    assert [model.id async for model in client.models.list()] == listed
    assert (await client.models.retrieve(listed[0])).owned_by == "walkon"


async def test_with_no_chat_model_the_answer_is_quoted_and_its_source_is_in_the_content(serve):
    reply = await ask(await connect(await serve(office())), ERROR)

    assert "certificate has expired" in content(reply)
    assert content(reply) == f"{reply.walkon['text']}\n\n{SOURCE}"
    assert [source["document"] for source in reply.walkon["sources"]] == ["knowledge/vpn.md"]
    assert reply.usage.total_tokens == 0
    openai.types.chat.ChatCompletion.model_validate(reply.to_dict())


async def test_text_is_streamed_while_the_model_writes_and_usage_comes_last(serve, model):
    client, gate = await connect(await serve(office(model))), Gate()
    model.script(Say(EXPIRED, " Renew it", gate, " in the portal [1].", usage=(100, 9)))

    stream = await ask(client, ERROR, stream=True, stream_options={"include_usage": True})
    early = await first_words(stream)
    gate.open()
    *chunks, counted = [chunk async for chunk in stream]

    assert early == "Your VPN certificate has expired."
    assert streamed(chunks) == f" Renew it in the portal.\n\n{SOURCE}"
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert chunks[-1].walkon["outcome"] == "answered"
    assert (counted.choices, counted.usage.total_tokens) == ([], 109)


async def test_the_clients_own_helper_assembles_a_stream(serve):
    client = await connect(await serve(office()))

    async with client.chat.completions.stream(model="it", messages=turns(ERROR)) as stream:
        assembled = await stream.get_final_completion()

    assert content(assembled) == content(await ask(client, ERROR))


async def test_what_the_filter_stops_is_never_streamed_and_the_draft_is_taken_back(serve, model):
    bot = await serve(companion(model, safety={"banned": ["swordfish"]}, staff={"channel": "#staff"}))
    gate = Gate()
    model.script(Say("Happy to help. The", gate, " word is swordfish. Enjoy."))

    stream = await ask(await connect(bot), "Which word opens the door?", stream=True)
    early = await first_words(stream)
    gate.open()
    chunks = [chunk async for chunk in stream]

    lines = bot.core.directory.snapshot.phrasebook
    assert early == "Happy to help."
    assert streamed(chunks) == f"\n\n*{lines.program_lines.draft_withdrawn}*\n\n{lines.lines.withheld}"
    assert chunks[-1].choices[0].finish_reason == "content_filter"


async def test_words_before_a_tool_call_are_not_taken_back(serve, model):
    client, gate = await connect(await serve(shop(model, confirm=False))), Gate()
    model.script(Say("That is a pity. Now", gate, Call("refund", order=7)), "It is refunded.")

    stream = await ask(client, "Please refund order 7", stream=True)
    early = await first_words(stream)
    gate.open()

    assert early + streamed([chunk async for chunk in stream]) == "That is a pity.\n\nIt is refunded."


async def test_a_turn_whose_client_hangs_up_is_still_finished_and_stored(serve, model):
    bot, gate = await serve(office(model)), Gate()
    model.script(Say(EXPIRED, " Renew it", gate, " in the portal [1]."))

    stream = await ask(await connect(bot), ERROR, stream=True)
    await first_words(stream)
    await stream.close()
    gate.open()

    [trace] = await stored_traces(bot)
    assert (await stored_lines(bot, trace))[-1].text.endswith("in the portal.")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (f"Write a short title for the following request. Only the title. Request:\n{ERROR}", ERROR),
        (
            f"### Task:\nGive a title.\n<chat_history>\nUSER: {ERROR}\nASSISTANT: Expired.\n</chat_history>",
            json.dumps({"title": ERROR, "tags": [], "follow_ups": [], "queries": []}),
        ),
    ],
)
async def test_a_request_for_a_chats_title_is_no_turn(serve, model, text, reply, stream):
    bot = await serve(office(model))

    got = await ask(await connect(bot), text, stream=stream)

    assert (streamed([chunk async for chunk in got]) if stream else content(got)) == reply
    assert await stored_traces(bot) == []


async def test_a_key_is_refused_from_the_moment_that_it_is_removed(serve):
    bot = await serve(office())
    client = await connect(bot)
    await client.models.list()

    await remove_key(bot)

    with pytest.raises(openai.AuthenticationError) as raised:
        await ask(client, ERROR)
    assert raised.value.code == "invalid_api_key"


async def test_a_key_has_its_own_rate_limit_which_a_cry_for_help_passes(serve):
    bot = await serve(office())
    client = await connect(bot, per_minute=2)
    for _ in range(2):
        await ask(client, ERROR)

    with pytest.raises(openai.RateLimitError) as raised:
        await ask(client, ERROR, stream=True)

    assert raised.value.response.headers["retry-after"] == "30"
    assert (await ask(client, CRISIS)).walkon["outcome"] == "crisis"
    assert (await ask(await connect(bot, "other", per_minute=2), ERROR)).walkon["outcome"] == "answered"


async def test_a_hidden_persona_cannot_be_told_from_one_that_does_not_exist(serve):
    client = await connect(await serve(office()))

    for name in ("vault", "vaults"):
        with pytest.raises(openai.NotFoundError) as raised:
            await ask(client, ERROR, model=name)
        assert raised.value.body["message"] == f"There is no persona `{name}`. Use one of: hr, it."


async def test_a_workspace_that_is_not_served_or_is_paused_answers_nothing(serve):
    bot = await serve(office())
    await bot.command("/walkon-admin pause everywhere")

    with pytest.raises(openai.PermissionDeniedError):
        await ask(await connect(bot, "stranger", workspace="W2"), ERROR)
    with pytest.raises(openai.InternalServerError, match="paused"):
        await ask(await connect(bot), ERROR)


async def test_what_cannot_be_honoured_is_refused_with_its_cause(serve):
    client = await connect(await serve(office()))

    for more, cause in [
        ({"messages": []}, "messages"),
        ({"messages": turns(" ")}, "no text"),
        ({"messages": turns("x " * 20_000)}, "32,000"),
        ({"messages": turns(ERROR, "It means")}, "last message"),
        ({"messages": [{"role": "wizard", "content": "hi"}]}, "messages.0.role"),
        ({"messages": [{"role": "user", "content": 5}]}, "messages.0.content"),
        ({"n": 2}, "`n`"),
        ({"tool_choice": "required"}, "own tools"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
    ]:
        with pytest.raises(openai.BadRequestError, match=cause):
            await client.chat.completions.create(**{"model": "it", "messages": turns(ERROR)} | more)
    with pytest.raises(openai.NotFoundError, match="serves only"):
        await client.responses.create(model="it", input=ERROR)


async def test_bodies_that_no_good_client_sends(serve):
    bot = await serve(office())
    url, headers = bot.url / "v1/chat/completions", {"Authorization": f"bearer {await add_key(bot)}"}
    broken = json.dumps({"model": "it", "messages": turns("\0", "\ud83d", f"{ERROR} \ud83d")})

    async def of_no_stated_size():
        yield b" " * (2**20 + 1)

    async with aiohttp.ClientSession() as session:
        for body, status in [(b"{", 400), (b"[]", 400), (b"\xff", 400), (b"[" * 10**5, 400), (broken, 200)]:
            async with session.post(url, data=body, headers=headers) as response:
                assert response.status == status
        async with session.post(url, data=of_no_stated_size(), headers=headers) as response:
            assert (await response.json())["error"]["code"] == "request_too_large"
        async with session.post(url, data=b"{}") as response:
            assert response.status == 401


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/mcp"])
async def test_a_body_that_is_too_large_is_refused_before_it_is_sent(serve, path):
    bot = await serve(office())
    reader, writer = await asyncio.open_connection(bot.url.host, bot.url.port)

    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {2**20 + 1}\r\n"
    writer.write(f"{head}Authorization: Bearer {await add_key(bot)}\r\n\r\n".encode())

    assert b" 413 " in await reader.readline()
    writer.close()


async def test_a_turn_that_breaks_is_an_error_that_the_client_does_not_repeat(serve, monkeypatch):
    async def broken(turn):
        raise RuntimeError("a private detail")

    monkeypatch.setattr(asking, "take_turn", broken)
    bot = await serve(office())
    client = (await connect(bot)).with_options(max_retries=2)

    with pytest.raises(openai.InternalServerError, match="something went wrong"):
        await ask(client, ERROR)
    with pytest.raises(openai.APIError, match="something went wrong"):
        streamed([chunk async for chunk in await ask(client, ERROR, stream=True)])

    assert [trace.outcome for trace in await stored_traces(bot)] == ["failed", "failed"]
