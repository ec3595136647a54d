import asyncio
import re
import time
from dataclasses import replace

import pytest

from bots.admin import signing_in
from bots.chat.platform import Unavailable
from storage import audit
from tests.console import BONUS, GAP, MANAGER, STAFF, VPN, everything_shown, office
from tests.harness import ADMIN, UNSURE, member
from walkon.web.console.routes import SECTIONS

ROUTES = [route for routes in SECTIONS.values() for route in routes]
FILLED = {"turn": "1", "persona": "it", "tab": "gaps", "channel": "C1", "what": "model"}


async def statuses(browser, token=""):
    found = {}
    for route in ROUTES:
        path = re.sub(r"\{(\w+)\}", lambda name: FILLED.get(name[1], "1"), route.path)
        data = {"csrf": token, "action": "pause"} if route.method == "POST" else None
        page = await browser.request(route.method, f"/w/W1{path}", data=data, allow_redirects=False)
        found[route] = page.status
    return found


async def token_of(browser, workspace="W1"):
    return (await browser.open("/conversations", workspace)).value("csrf")


async def changes(bot):
    async with bot.core.database.read() as connection:
        return await audit.latest(connection, "W1", None)


async def test_every_route_is_tried_as_a_stranger_a_member_staff_and_another_workspaces_admin(start_console):
    console = await start_console(office(workspaces=["W1", "W2"]))
    bot = console.bot
    await bot.receiver.connected("memory", {"W1": "Acme", "W2": "Globex"})
    await bot.say(VPN)
    staff, other = await console.signed_in(STAFF), await console.signed_in(ADMIN, "W2")
    demoted = await console.signed_in(replace(STAFF, id="ann"))
    demoted_token = await token_of(demoted)
    bot.platform.members["W1", "ann"] = member("ann")

    assert set((await statuses(await console.stranger())).values()) == {401}
    assert set((await statuses(demoted, demoted_token)).values()) == {403}
    assert set((await statuses(other, await token_of(other, "W2"))).values()) == {403}
    as_staff = await statuses(staff, await token_of(staff))
    assert {route for route, status in as_staff.items() if status == 403} == {
        route for route in ROUTES if route.needs != "staff"
    }
    assert await changes(bot) == []


async def test_staff_reach_only_what_they_reach_in_chat():
    for_staff = {route.path.split("/")[1] for route in ROUTES if route.needs == "staff" and route.path}

    assert for_staff == {"conversations", "inbox", "answers", "threads"}


async def test_only_the_operator_connects_platforms_and_models_and_no_route_fails(console, bot, admin):
    await bot.say(VPN)

    found = await statuses(admin, await token_of(admin))

    assert {route.path.split("/")[1] for route, status in found.items() if status == 403} == {"connect"}
    assert max(found.values()) < 500


async def test_no_change_is_taken_without_the_forms_token(console, bot, admin):
    others_token = await token_of(await console.signed_in(MANAGER))

    for token in ("", others_token):
        found = await statuses(admin, token)
        assert {status for route, status in found.items() if route.method == "POST"} == {403}
    assert await changes(bot) == []


async def test_a_post_from_another_site_is_refused_and_spends_no_link(console):
    browser, link = await console.stranger(), await console.link()

    assert (await browser.request("POST", link, headers={"Sec-Fetch-Site": "cross-site"})).status == 403
    assert (await browser.request("POST", link)).status == 200


async def test_a_member_gets_no_link(console, bot):
    (post,) = await bot.command("/walkon-admin console", by="ann")

    assert "http" not in post.text


async def test_a_link_outlives_previews_and_is_spent_once(console, bot):
    link, one, other = await console.link(), await console.stranger(), await console.stranger()
    for _ in range(2):
        assert "Sign in" in (await one.request("GET", link)).text
    assert (await one.open()).status == 401

    pages = await asyncio.gather(one.request("POST", link), other.request("POST", link))

    assert sorted(page.status for page in pages) == [200, 401]
    assert link.rpartition("/")[2].encode() not in bot.stored_bytes()


async def test_a_link_and_a_session_expire(console, admin, monkeypatch):
    link, now = await console.link(), time.time()

    monkeypatch.setattr(time, "time", lambda: now + signing_in.LINK_SECONDS + 1)
    assert (await (await console.stranger()).request("POST", link)).status == 401
    assert (await admin.open()).status == 200
    cookies = {each.key: each.value for each in admin.session.cookie_jar}
    monkeypatch.setattr(time, "time", lambda: now + signing_in.SESSION_SECONDS + 1)
    assert (await admin.open(cookies=cookies)).status == 401


async def test_signing_out_ends_the_session_for_a_copy_of_the_cookie_too(admin):
    cookies = {each.key: each.value for each in admin.session.cookie_jar}

    await admin.press(await admin.open(), "Sign out")

    assert (await admin.open(cookies=cookies)).status == 401


async def test_the_message_says_how_to_reach_a_console_on_loopback(console, bot):
    (post,) = await bot.command("/walkon-admin console")

    assert f"ssh -L {console.address.rpartition(':')[2]}:" in post.text


async def test_behind_a_proxy_links_use_the_public_address_and_other_names_are_refused(start_console):
    console = await start_console(office(web={"public_url": "https://walkon.example.com/"}))
    browser, link = await console.stranger(), await console.link()
    path = link.removeprefix("https://walkon.example.com")

    assert (await browser.request("GET", path, headers={"Host": "other.example.net"})).status == 421
    page = await browser.request("POST", path, headers={"Host": "walkon.example.com"}, allow_redirects=False)
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(page.headers["Set-Cookie"].split("; "))


@pytest.mark.parametrize("viewer", [ADMIN, STAFF, None], ids=["admin", "staff", "operator"])
async def test_no_page_shows_a_private_conversation_another_workspace_or_a_secret(start_console, viewer):
    files = office(
        workspaces=["W1", "W2"],
        models={"spare": {"name": "m", "base_url": "http://127.0.0.1:9", "api_key": "${KEY}"}},
    )
    console = await start_console(files | {".env": "KEY=hush-hush-hush\n"})
    bot = console.bot
    await bot.receiver.connected("memory", {"W1": "Acme", "W2": "Globex"})
    await bot.say(f"{VPN} It is for the okapi project.")
    direct = await bot.dm(f"{GAP} For my quokka.")
    await bot.click(direct, "Ask a person")
    await bot.command(f"/walkon ask {VPN} With my numbat.", by="ann")
    await bot.say(f"{BONUS} Asking for a wombat.", by=MANAGER)
    await bot.say(f"{VPN} At the dingo office.", place=bot.place(workspace="W2"))
    await bot.say(UNSURE)

    shown = await everything_shown(await console.signed_in(viewer))

    assert "okapi" in shown
    for hidden in ("quokka", "numbat", "wombat", "dingo", "Dann", "hush-hush", "Support"):
        assert hidden not in shown


async def test_an_admin_sees_no_channel_and_no_document_that_is_closed_to_them(console, bot, admin):
    await bot.say(f"{GAP} For the okapi.", place=bot.place("C2"))
    bot.platform.unreadable.add(("C2", ADMIN.id))
    manager = await console.signed_in(MANAGER)
    document = "/knowledge/it/document?name=limited/bonus.md"

    shown = await everything_shown(admin) + (await admin.open("/knowledge/it?q=bonus+pool")).html

    for hidden in ("okapi", "it-help", "bonus.md", "90,000"):
        assert hidden not in shown
    assert (await admin.open(document)).status == 404
    assert "90,000" in (await manager.open(document)).text
    assert "okapi" in (await manager.open("/conversations")).text


async def test_what_members_and_documents_wrote_stays_text(start_console):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script> [a](javascript:alert(3)) "
    markup += "![b](https://example.com/b.png) [c](/sign-out)"
    console = await start_console(
        office() | {"knowledge/odd.md": f"# Odd\n\n## Business cards\n\n`{markup}`\n\n{markup}\n"}
    )
    await console.bot.say(f"{GAP} {markup}", by=replace(member("ann"), name=markup))

    shown = await everything_shown(await console.signed_in())

    assert "&lt;script&gt;alert(2)" in shown
    for live in ("<img src=x", "<script>alert", 'href="javascript', 'src="https', 'href="/sign-out'):
        assert live not in shown


async def test_pages_allow_nothing_from_elsewhere_and_no_inline_code(admin):
    policy = (await admin.open()).headers["Content-Security-Policy"]

    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|http|\*", policy)


@pytest.mark.parametrize(
    "path",
    [
        "/conversations?from=0001-01-01&to=9999-12-31&before=nan_1&q=%25%00_",
        "/conversations?before=1e400_x&shown=999&vote=x&persona=%ff",
        "/conversations/99999999999999999999999",
        "/inbox/gaps?most=-1&dismissed=x",
        "/answers/new?turns=1,x,,7&suggestion=",
        "/audit?page=999999999999999",
        "/knowledge/it/document?name=../walkon.yaml&at=1e3",
        "/cast/..%2f..%2fx",
        "/cast/it/versions?old=9&new=x",
        "/nowhere",
    ],
)
async def test_a_mangled_address_gets_a_page_and_no_failure(admin, path):
    page = await admin.open(path)

    assert page.status < 500
    assert page.soup.find("h1")


async def test_a_form_that_is_too_large_is_refused_with_its_limit(admin):
    page = await admin.press(await admin.open("/cast/it/yaml"), "Preview", text="x" * 2**21)

    assert page.status == 413
    assert "1 MB" in page.text


async def test_a_search_does_not_tell_that_a_word_was_said_in_a_closed_channel(bot, admin):
    await bot.say(f"{VPN} For the okapi.")
    for _ in range(3):
        await bot.say(f"{GAP} For the okapi and the quokka.", place=bot.place("C2"))
    bot.platform.unreadable.add(("C2", ADMIN.id))

    said, unsaid, also_open = [
        await admin.open(f"/conversations?q={word}&shown=24") for word in ("quokka", "numbat", "okapi")
    ]

    assert said.text == unsaid.text
    assert VPN in also_open.text
    assert "before=" not in also_open.html


async def test_what_was_typed_can_be_copied_after_the_session_has_ended(console, admin):
    form = await admin.open("/answers/new")
    await admin.press(form, "Sign out")

    signed_out = await admin.press(form, "Approve", question=GAP, answer="At the desk.")
    await admin.request("POST", await console.link())
    in_a_new_session = await admin.press(form, "Approve", question=GAP, answer="At the desk.")

    assert signed_out.status == 401
    assert signed_out.value("answer") == "At the desk."
    assert in_a_new_session.status == 403
    assert in_a_new_session.value("answer") == "At the desk."


async def test_what_was_typed_can_be_copied_while_the_platform_is_down(console, bot, admin, monkeypatch):
    form, operator = await admin.open("/cast/it/yaml"), await console.signed_in(None)
    await bot.say(VPN)

    async def down(*_):
        raise Unavailable("It is down.")

    for method in ("member", "channels"):
        monkeypatch.setattr(bot.platform, method, down)

    assert (await admin.press(form, "Preview", text="name: Ivy")).value("text") == "name: Ivy"
    assert VPN in (await operator.open("/conversations")).text


async def test_a_limit_to_a_channel_called_api_opens_nothing_to_every_admin(start_console):
    files = office()
    files["personas/hr.yaml"]["knowledge"] = [{"path": "hr", "channels": "api"}]
    console = await start_console(files)

    page = await (await console.signed_in()).open("/knowledge/hr/document?name=hr/leave.md")

    assert page.status == 404
