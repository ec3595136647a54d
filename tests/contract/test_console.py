"""The console over each platform's own adapter."""

import re

import aiohttp

from tests.console import Browser
from tests.contract.cast import start

CHANNELS = 20


async def test_a_page_costs_a_few_requests_however_many_channels_there_are(bot, chat):
    for number in range(CHANNELS):
        chat.add_channel(f"team-{number}")
    board = chat.add_private_channel("board", chat.ana)
    boss = chat.add_member("Boss")
    await start(bot, persona="it", model=None, web={"listen": "127.0.0.1:0"}, admins=[boss.id])
    reply = (await chat.ask("How do I set up the VPN?")).one
    await chat.ask("And what about the quokka?", reply.where)
    await chat.ask("Where is the okapi?", board)
    link = re.search(
        r"(http://[\d.:]+)/sign-in/\w+", (await chat.command("/walkon-admin console", by=boss)).text
    )

    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        browser = Browser(session, link[1])
        home = (await browser.request("POST", link[0])).url.path
        for path in (
            "",
            "/playground",
            "/inbox/gaps",
            "/knowledge",
            "/channels",
            "/settings",
            "/conversations",
        ):
            before = len(chat.fake.calls)
            page = await browser.request("GET", home + path)
            assert page.status == 200, path
            assert len(chat.fake.calls) - before < CHANNELS / 2, path

    assert "quokka" in page.text
    assert "team-7" in page.text
    assert "okapi" not in page.text
    assert "board" not in page.text
