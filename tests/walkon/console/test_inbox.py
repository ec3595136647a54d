import asyncio
from types import SimpleNamespace

from sqlalchemy import update

from bots.admin import coming_back, offering
from storage import offers, traces
from tests.console import GAP, STAFF, VPN, office
from tests.harness import member


async def test_teaching_a_gap_offers_to_come_back_and_one_click_posts_once(console, bot, admin):
    bot.platform.members["W1", "ann"] = member("ann")
    asked = await bot.ask(GAP)
    form = await admin.follow(await admin.open("/inbox"), "Teach")

    offered = await admin.press(form, "Approve", answer="At the print shop.")
    await admin.press(offered, "Reply in 1 thread")
    again = await admin.press(offered, "Reply in 1 thread")

    (post,) = await console.posted()
    assert "At the print shop." in post.text
    assert post.place.thread == asked.place.thread
    assert again.soup.select_one(".callout.bad")
    assert "No gaps" in (await admin.open("/inbox/gaps")).text


async def test_a_dismissed_gap_can_be_brought_back(bot, admin):
    await bot.say(GAP)

    page = await admin.press(await admin.open("/inbox/gaps"), "Dismiss")

    assert GAP not in page.text
    assert GAP in (await admin.press(page, "Undo")).text


async def test_a_request_for_a_person_is_resolved(console, bot):
    await bot.click(await bot.ask(GAP), "Ask a person")
    staff = await console.signed_in(STAFF)
    page = await staff.open("/inbox")
    assert (await staff.follow(page, "Teach")).value("question") == GAP

    assert "Nobody is waiting" in (await staff.press(page, "Resolve")).text


async def test_an_answer_by_staff_is_suggested_and_approved(bot, admin):
    asked = await bot.ask(GAP)
    await bot.say("You order them at the print shop downstairs.", by=STAFF, place=asked.place, mention=False)

    await admin.press(await admin.follow(await admin.open("/inbox/suggestions"), "Review"), "Approve")

    assert "print shop" in (await bot.ask(GAP, by="ben")).text
    assert "No suggested answers" in (await admin.open("/inbox/suggestions")).text


async def test_a_draft_is_posted_once_from_here_or_from_chat(console, bot, admin):
    await bot.command("/walkon-admin listen trial")
    (notice,) = await bot.say(VPN, mention=False)
    page = await admin.open("/inbox/drafts")
    assert "Tunnelwerk" in page.text

    after = await admin.press(page, "Post")
    _, by_button = await bot.click(notice, notice.labels[0], by=STAFF)

    assert "No drafts" in after.text
    assert by_button == []
    (post,) = await console.posted()
    assert "Tunnelwerk" in post.text
    assert post.place.channel == "C1"


async def test_a_draft_that_staff_correct_is_offered_to_its_asker(console, bot, admin):
    bot.platform.members["W1", "ann"] = member("ann")
    await bot.command("/walkon-admin listen trial")
    await bot.say(VPN, mention=False)
    form = await admin.follow(await admin.open("/inbox/drafts"), "Teach")

    offered = await admin.press(form, "Approve", answer="Ask Gil to set it up.")
    await admin.press(offered, "Reply in 1 thread")

    (post,) = await console.posted()
    assert "Ask Gil" in post.text
    assert post.place.channel == "C1"


async def test_a_draft_that_was_posted_from_chat_leaves_the_inbox(bot, admin):
    await bot.command("/walkon-admin listen trial")
    (notice,) = await bot.say(VPN, mention=False)

    await bot.click(notice, notice.labels[0], by=STAFF)

    assert "No drafts" in (await admin.open("/inbox/drafts")).text


async def test_a_withheld_reply_is_shown_with_its_cause_and_dismissed(start_console, model):
    console = await start_console(office(model, safety={"banned": ["globex"]}))
    model.script("Install the Globex client. [1]")
    await console.bot.say(VPN)
    admin = await console.signed_in()

    page = await admin.open("/inbox/withheld")

    assert "Install the Globex client." in page.text
    assert "Nothing was withheld" in (await admin.press(page, "Dismiss")).text


def offers_counted(page):
    return page.find("a", "Come back").select_one(".tally")


async def test_a_programs_gap_gets_no_offer(bot, admin):
    await bot.say(GAP)
    async with bot.core.database.write() as connection:
        await connection.execute(update(traces.traces).values(channel="api"))

    await admin.press(await admin.follow(await admin.open("/inbox/gaps"), "Teach"), "Approve", answer="Ask.")

    async with bot.core.database.read() as connection:
        assert await offers.waiting(connection, "W1", 10) == []


async def test_an_offer_is_not_counted_once_its_answer_is_removed(bot, admin):
    await bot.say(GAP)
    form = await admin.follow(await admin.open("/inbox/gaps"), "Teach")
    assert offers_counted(await admin.press(form, "Approve", answer="At the print shop."))

    await admin.press(await admin.open("/answers/1"), "Remove")

    assert not offers_counted(await admin.open("/inbox/offers"))


async def test_an_offer_is_not_counted_without_its_gap_or_its_document(bot, admin):
    await bot.say(GAP)
    page = bot.path / "knowledge/cards.md"
    page.write_text("# Printing\n\n## Ordering business cards\n\nOrder business cards at the print shop.\n")
    await bot.core.reload()
    assert offers_counted(await admin.open("/inbox/offers"))

    dismissed = await admin.press(await admin.open("/inbox/gaps"), "Dismiss")
    assert not offers_counted(dismissed)
    assert offers_counted(await admin.press(dismissed, "Undo"))
    page.unlink()
    await bot.core.reload()

    assert not offers_counted(await admin.open("/inbox/offers"))


async def test_a_long_search_for_offers_is_waited_for_once_and_the_page_says_so(bot, admin, monkeypatch):
    go_on, quotation, waits, timeout = asyncio.Event(), offering._quotation, [], asyncio.timeout

    async def slow(*given):
        await go_on.wait()
        return await quotation(*given)

    await bot.say(GAP)
    (bot.path / "knowledge/cards.md").write_text(
        "# Printing\n\n## Ordering business cards\n\nOrder business cards at the print shop.\n"
    )
    await bot.core.reload()
    monkeypatch.setattr(offering, "_quotation", slow)
    monkeypatch.setitem(coming_back.offers.__kwdefaults__, "patience", 0.05)
    page = await admin.open("/inbox/offers")
    assert "still being looked up" in page.text
    assert "Nobody to come back to" not in page.text

    hurried = SimpleNamespace(**vars(asyncio) | {"timeout": lambda left: waits.append(left) or timeout(left)})
    monkeypatch.setattr(offering, "asyncio", hurried)
    page = await admin.follow(page, "Look again")
    assert max(waits) <= 0

    go_on.set()
    await bot.settled()
    page = await admin.follow(page, "Look again")
    assert "print shop" in page.text
    assert "still being looked up" not in page.text
