import time

from tests.console import BONUS, GAP, MANAGER, VPN, forget, office
from tests.fakes.model import Gate, Say
from tests.harness import ADMIN


async def ask(console, browser, text, page=None, **how):
    page = page or await browser.open("/playground")
    return await console.settled(browser, await browser.press(page, "Send", text=text, **how))


async def test_a_reply_comes_with_its_sources_passage_and_trace(console, admin):
    page = await ask(console, admin, VPN)

    assert "Tunnelwerk" in page.soup.select_one(".message .prose").get_text()
    assert "Setting up the VPN" in page.soup.select_one(".sources").get_text()
    assert "starts by itself" in page.soup.select_one(".passage").get_text()
    assert "sure enough to quote" in page.soup.select_one(".trace").get_text()


async def test_a_guest_walks_on_and_its_button_works_once(console, admin):
    page = await ask(console, admin, "How many days of annual leave do I get?")

    after = await console.settled(admin, await admin.press(page, "Make Hana primary"))

    assert [each.get_text() for each in after.soup.select(".who b")] == ["You", "Hana", "You", "Hana"]
    assert "no longer waiting" in (await admin.press(page, "Make Hana primary")).text


async def test_nothing_is_posted_counted_or_left_for_the_staff(console, bot, admin):
    page = await console.settled(admin, await admin.press(await ask(console, admin, GAP), "Ask a person"))

    assert "For the staff · not sent" in page.text
    assert bot.platform.posts == []
    assert "Nobody has asked anything yet" in (await admin.open()).text
    assert not (await admin.open("/inbox")).soup.select(".tally")


async def test_what_a_model_costs_is_counted(start_console, model):
    console = await start_console(office(model))
    admin = await console.signed_in()
    model.script("Install the Tunnelwerk client. [1]")

    await ask(console, admin, VPN)

    assert "Used today: 0 tokens" not in (await admin.open("/settings")).text


async def test_an_attachment_is_read_and_secrets_are_masked(console, admin):
    page = await ask(
        console, admin, "my password is hunter2!x, what is this?", files={"log.txt": b"Error E4012"}
    )

    assert "certificate has expired" in page.text
    assert "hunter2" not in page.html


async def test_an_admin_may_take_only_roles_and_channels_of_their_own(console, bot, admin):
    manager, operator = await console.signed_in(MANAGER), await console.signed_in(None)
    bot.platform.unreadable.add(("C2", ADMIN.id))
    form = await admin.open("/playground")

    assert (await admin.press(form, "Send", text=BONUS, roles="MANAGERS")).status == 403
    assert (await admin.press(form, "Send", text=BONUS, channel="C2")).status == 403
    assert "90,000" not in (await ask(console, manager, BONUS)).text
    assert "90,000" in (await ask(console, operator, BONUS, roles="MANAGERS")).text


async def test_a_conversation_is_closed_to_others_and_after_a_role_is_lost(console, bot, admin):
    manager = await console.signed_in(MANAGER)
    page = await ask(console, manager, BONUS, roles="MANAGERS")
    assert "90,000" in page.text

    bot.platform.members["W1", MANAGER.id] = ADMIN

    assert "90,000" not in (await admin.request("GET", page.url)).text
    assert (await manager.request("GET", page.url)).status == 403


async def test_a_stored_question_opens_in_its_channel(bot, admin):
    await bot.say(VPN, place=bot.place("C2"))

    page = await admin.follow(await admin.open("/conversations/1"), "Open in the playground")

    assert page.value("text") == VPN
    assert page.value("channel") == "C2"


async def test_a_conversation_goes_once_anyone_is_forgotten_and_the_next_message_stays(console, bot, admin):
    page = await ask(console, admin, VPN)

    await forget(bot, "ann")

    assert "Tunnelwerk" not in (await admin.request("GET", page.url)).html
    assert (await admin.press(page, "Send", text=GAP)).value("text") == GAP


async def test_a_conversation_is_kept_for_a_day(console, admin, monkeypatch):
    page, now = await ask(console, admin, VPN), time.time()

    monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)

    assert "Tunnelwerk" not in (await (await console.signed_in()).request("GET", page.url)).html


async def test_a_function_writes_the_reply_and_a_picture_is_taken(start_console):
    code = "def answer(conversation):\n    return 'On its way.'\n"
    shop = {"personas/shop/persona.yaml": {"ask": "answer"}, "personas/shop/tools.py": code}
    console = await start_console(office() | shop)
    admin = await console.signed_in()

    page = await ask(console, admin, "Where is my parcel?", persona="shop", files={"a.png": b"\x89PNG oops"})

    assert "On its way." in page.text
    assert "a.png" in page.text


async def test_a_running_reply_leads_on_to_the_finished_one(start_console, model):
    console, gate = await start_console(office(model)), Gate()
    admin = await console.signed_in()
    model.script(Say("Install the Tunnelwerk client from the software portal. [1] ", gate, "Then sign in."))
    page = await admin.press(await admin.open("/playground"), "Send", text=VPN)
    assert page.soup.select_one(".round[hx-get]")

    gate.open()
    while running := page.soup.select_one(".round[hx-get]"):
        page = await admin.request("GET", running["hx-get"], headers={"HX-Request": "true"})

    assert "Tunnelwerk" in page.text
    assert page.soup.select_one(".trace")
