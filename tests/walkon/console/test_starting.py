import signal

import aiohttp
import pytest

from tests.console import Browser
from tests.deployment import Deployment

LINK = r"http://\S+/sign-in/\w+"


@pytest.fixture
async def site(tmp_path):
    async with Deployment(tmp_path) as site:
        yield site


@pytest.fixture
async def sign_in():
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:

        async def with_link_of(process):
            link = (await process.logged(LINK))[0]
            browser = Browser(session, link)
            return browser, await browser.request("POST", link)

        yield with_link_of


async def test_walkon_console_needs_no_token_and_connects_a_platform(site, sign_in):
    site.configure([])
    process = await site.spawn("console", "--no-browser", "--listen", "127.0.0.1:0")
    browser, overview = await sign_in(process)
    steps = await browser.follow(overview, "Connect a chat platform")

    wrong = await browser.press(steps, "Save and check", DISCORD_TOKEN="wrong")
    assert "Fault" in (await browser.press(wrong, "Check again")).text
    right = await browser.press(steps, "Save and check", DISCORD_TOKEN=site.discord.token)

    assert "Fine: Discord token" in (await browser.press(right, "Check again")).text
    assert site.discord.token not in right.html
    process.send(signal.SIGTERM)
    assert await process.ended() == 0


async def test_beside_a_running_bot_it_prints_a_link_into_that_one(site, sign_in):
    site.configure(["slack"])
    running = await site.run("--web", "127.0.0.1:0")
    address = (await running.logged(r"Console and API: http://(\S+)"))[1]

    process = await site.spawn("console", "--no-browser", "--listen", address)

    assert await process.ended() == 0
    browser, overview = await sign_in(process)
    assert "#" in (await browser.follow(overview, "Settings")).text
