"""In a real Chromium, with its scripts, its content security policy and an accessibility checker."""

import shutil

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import async_playwright, expect

from tests.console import GAP, STAFF, VPN, office
from tests.fakes.model import Gate, Say

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="The console's browser tests need chromium on the PATH.")

PHONE = {"width": 360, "height": 740}
PAGES = (
    *("", "/playground", "/conversations", "/answers", "/answers/new", "/knowledge", "/knowledge/it?q=vpn"),
    *(
        "/knowledge/it/document?name=knowledge/vpn.md",
        "/cast",
        "/cast/it",
        "/cast/it/yaml",
        "/cast/it/versions",
    ),
    *("/channels", "/settings", "/audit", "/health", "/connect", "/inbox/gaps", "/threads"),
)
WITH_DATA = (
    "/conversations/1",
    "/conversations/1/test",
    "/inbox/requests",
    "/inbox/suggestions",
    "/inbox/drafts",
)
expect.set_options(timeout=30_000)


@pytest.fixture
async def open_page():
    """Signs the operator in. The test fails on a script's error, a breach of the policy, or another host."""
    troubles = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM)

        async def open(console, **context):
            page = await (await browser.new_context(base_url=console.address, **context)).new_page()
            page.on("pageerror", lambda error: troubles.append(str(error)))
            page.on("console", lambda line: "Security Policy" in line.text and troubles.append(line.text))
            page.on("request", lambda sent: sent.url.startswith(console.address) or troubles.append(sent.url))
            await page.goto(await console.link(None))
            await page.get_by_role("button", name="Sign in").press("Enter")
            await expect(page.get_by_role("heading", name="Overview")).to_be_visible()
            return page

        yield open
        await browser.close()
    assert troubles == []


async def faults_of(page):
    await expect(page.locator(".loading:visible")).to_have_count(0)
    violations = (await Axe().run(page)).response["violations"]
    found = [(page.url, each["id"], each["nodes"][0]["html"]) for each in violations]
    is_too_wide = await page.evaluate("() => document.documentElement.scrollWidth > innerWidth")
    return found + [(page.url, "too wide")] * is_too_wide


@pytest.mark.parametrize(
    "look",
    [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}],
    ids=["light", "dark phone"],
)
async def test_every_page_is_accessible_and_fits(console, bot, open_page, look):
    page = await open_page(console, **look)
    faults = await faults_of(page)
    await bot.click(await bot.ask(VPN), "Helpful")
    asked = await bot.ask(GAP)
    await bot.click(asked, "Ask a person")
    await bot.say("You order them at the print shop downstairs.", by=STAFF, place=asked.place, mention=False)
    await bot.command("/walkon-admin listen trial")
    await bot.say(VPN, mention=False)

    for path in (*PAGES, *WITH_DATA):
        await page.goto(f"/w/W1{path}")
        faults += await faults_of(page)

    assert faults == []


async def test_the_playground_streams_and_works_by_keyboard(start_console, model, open_page):
    page, gate = await open_page(await start_console(office(model))), Gate()
    model.script(
        Say("Install the Tunnelwerk client from the software portal. [1] ", "Then ", gate, "sign in."),
        "Renew it in the portal. [1]",
    )
    await page.get_by_role("link", name="Playground", exact=True).click()

    await page.get_by_label("Your message").fill(VPN)
    await page.keyboard.press("Enter")
    await expect(page.locator(".writing")).to_contain_text("Tunnelwerk")
    gate.open()
    await expect(page.locator(".trace")).to_contain_text("fake")
    await page.keyboard.type("What does error E4012 mean?\n")

    await expect(page.locator(".round").nth(1).locator(".sources")).to_contain_text("E4012")
    await expect(page.get_by_label("Your message")).to_be_empty()
    assert await faults_of(page) == []


async def test_an_edit_goes_from_its_fault_through_its_preview_and_the_back_button_works(
    console, bot, open_page
):
    await bot.say(VPN)
    page = await open_page(console)
    await page.goto("/w/W1/cast/it/yaml")
    editor = page.get_by_label("The persona's YAML")
    text = await editor.input_value()

    await editor.fill(f"{text}safety: strickt\n")
    await page.get_by_role("button", name="Preview the change").click()
    await page.get_by_role("link", name="Line").click()
    assert await faults_of(page) == []
    await page.keyboard.type("deflect: [{match: vpn, reply: Gone.}]")
    await page.get_by_role("button", name="Preview the change").click()
    await expect(page.locator(".compared")).to_contain_text("Gone.")
    assert await faults_of(page) == []
    await page.get_by_role("button", name="Apply although tests fail").click()

    await expect(page.get_by_role("status")).to_contain_text("The change is live.")
    await page.goto("/w/W1/conversations?q=vpn")
    await page.get_by_role("link", name=VPN).click()
    await page.go_back()
    await expect(page.get_by_label("Search")).to_have_value("vpn")
