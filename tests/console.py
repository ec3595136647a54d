"""The console on a whole bot, used through its forms as a browser without scripts would."""

import re
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cached_property

import aiohttp
from bs4 import BeautifulSoup
from yarl import URL

from bots.admin import signing_in
from bots.chat.inbound import Member
from storage import inbox
from tests.bots.commands.using import press
from tests.harness import ADMIN, LEAVE_PAGE, helpdesk
from walkon.web.server import web_server

STAFF = Member(id="sam", name="Sam", roles=("HELPERS",))
MANAGER = Member(id="mia", name="Mia", roles=("MANAGERS",), is_admin=True)
VPN = "How do I set up the VPN?"
GAP = "Where can I order business cards?"
BONUS = "How large is the bonus pool?"


def office(model=None, **settings):
    """Ida, with a test and a page for managers alone, and her colleague Hana."""
    sources = ["knowledge", {"path": "limited", "roles": "MANAGERS"}]
    ida = {"knowledge": sources, "description": "The VPN.", "tests": [{"say": VPN, "source": "vpn.md"}]}
    defaults = {
        "default_persona": "it",
        "staff": {"channel": "#staff", "notify": "HELPERS"},
        "limits": {"messages_per_user_per_minute": 0},
    }
    return helpdesk(model, persona=ida, **defaults | settings) | {
        "limited/bonus.md": "# Bonus\n\n## The bonus pool\n\nThe bonus pool is 90,000 euros large.\n",
        "personas/hr.yaml": {"name": "Hana", "description": "Annual leave and sick days.", "knowledge": "hr"},
        "hr/leave.md": LEAVE_PAGE,
    }


@dataclass
class Page:
    status: int
    url: URL
    html: str
    headers: object

    @cached_property
    def soup(self):
        return BeautifulSoup(self.html, "lxml")

    @property
    def text(self):
        return " ".join((self.soup.find("main") or self.soup).get_text(" ").split())

    def find(self, tag, label):
        found = [each for each in self.soup.find_all(tag) if label in " ".join(each.get_text().split())]
        assert found, f"No {tag} with {label!r} in: {self.text}"
        return found[0]

    def value(self, name):
        return _value(self.soup.find(attrs={"name": name}))


def _value(field):
    if field.name == "textarea":
        return field.get_text().removeprefix("\n")
    if field.name == "select":
        option = field.find("option", selected=True) or field.find("option")
        return option.get("value", option.get_text())
    return field.get("value", "on" if field.get("type") == "checkbox" else "")


class Browser:
    def __init__(self, session, address):
        self.session, self.address = session, address

    async def request(self, method, address, **how):
        async with self.session.request(method, URL(self.address).join(URL(str(address))), **how) as response:
            return Page(
                response.status, response.url, await response.text(errors="replace"), response.headers
            )

    async def open(self, path="", workspace="W1", **how):
        return await self.request("GET", f"/w/{workspace}{path}", **how)

    async def follow(self, page, label):
        return await self.request("GET", page.find("a", label)["href"])

    async def press(self, page, label, *, files=None, **typed):
        """Sends the button's form, with what it holds and what is typed over that."""
        button = page.find("button", label)
        form = page.soup.find(id=button["form"]) if button.has_attr("form") else button.find_parent("form")
        data = aiohttp.FormData()
        for field in [*form.select("input[name], textarea[name], select[name]"), button]:
            is_unticked = field.get("type") in ("checkbox", "radio") and not field.has_attr("checked")
            if (
                field.get("name")
                and field["name"] not in typed
                and not is_unticked
                and field.get("type") != "file"
            ):
                data.add_field(field["name"], _value(field))
        for name, value in typed.items():
            data.add_field(name, value)
        for name, content in (files or {}).items():
            data.add_field("files", content, filename=name)
        address = form.get("action", page.url)
        return await self.request("POST", address, data=data, headers={"Referer": str(page.url)})


class Console:
    """`async with Console(bot) as console`, and then `await console.signed_in(member)`."""

    def __init__(self, bot):
        self.bot = bot
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        self.address = await self._stack.enter_async_context(web_server(self.bot.parts, "127.0.0.1:0"))
        return self

    async def __aexit__(self, *details):
        await self._stack.aclose()

    async def stranger(self):
        session = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))
        return Browser(await self._stack.enter_async_context(session), self.address)

    async def link(self, member=ADMIN, workspace="W1"):
        """From chat. None: the operator's."""
        if member is None:
            return await signing_in.operators_link(self.bot.core.database, self.address)
        self.bot.platform.members[workspace, member.id] = member
        place = self.bot.place(workspace=workspace)
        (post,) = await self.bot.command("/walkon-admin console", by=member, place=place)
        return re.search(r"http[^)]+", post.text)[0]

    async def signed_in(self, member=ADMIN, workspace="W1"):
        browser = await self.stranger()
        await browser.request("POST", await self.link(member, workspace), allow_redirects=False)
        return browser

    async def settled(self, browser, page):
        """The same page, once the playground's turn or the preview is over."""
        await self.bot.settled()
        return await browser.request("GET", page.url)

    async def posted(self):
        """What a running bot would do on finding a stored press."""
        async with self.bot.core.database.read() as connection:
            tickets = await inbox.waiting(connection, "memory")

        async def submit():
            for ticket in tickets:
                await self.bot.queue.submit(ticket)

        return await self.bot.posts_after(submit())


async def everything_shown(browser, workspace="W1"):
    """The text of each page that links lead to."""
    home, pages = f"/w/{workspace}", {}
    waiting = {home, f"{home}/conversations?q=e", *(f"{home}/conversations/{id}" for id in range(9))}
    while waiting:
        pages[address] = await browser.request("GET", address := waiting.pop())
        links = {each["href"].partition("#")[0] for each in pages[address].soup.select(f"a[href^='{home}']")}
        waiting |= links - pages.keys()
    assert [address for address, page in pages.items() if page.status >= 500] == []
    return " ".join(page.html for page in pages.values())


async def forget(bot, who):
    await press(bot, await bot.command("/walkon forget-me", by=who), "Forget me", by=who)
