import time
from dataclasses import replace

import pytest

from storage import traces
from tests.console import GAP, STAFF, VPN, everything_shown, forget, office

LEAVE = "How many days of annual leave do I get?"


def listed(page):
    return [each.get_text() for each in page.soup.select(".exchange a")]


async def test_with_no_data_the_overview_shows_the_next_step(admin):
    page = await admin.open()

    assert "Nobody has asked anything yet" in page.text
    assert (await admin.follow(page, "Open the playground")).soup.h1.get_text() == "Playground"


async def test_the_overview_counts_what_happened(bot, admin):
    await bot.click(await bot.ask(VPN), "Helpful")
    await bot.say("how to set up vpn", by="ben")
    await bot.say(GAP)

    page = await admin.open()

    assert "Messages 3" in page.text
    assert "Answered 67%" in page.text
    assert "Confirmed helpful 1" in page.text
    assert "1 question has no good answer" in page.text
    assert "Top questions how to set up vpn 2" in page.text
    assert "Most-cited pages VPN 2" in page.text
    assert [each["aria-label"].split(" by day")[0] for each in page.soup.select(".plot svg")] == [
        "Outcomes",
        "Confirmed answers",
        "Time to reply",
    ]


async def test_the_overview_warns_of_a_budget_that_is_nearly_spent(start_console, model):
    console = await start_console(office(model, budgets={"ceiling": False}))
    model.script("Install the Tunnelwerk client. [1]")
    await console.bot.say(VPN)
    await console.bot.command("/walkon-admin setup tokens_per_workspace_per_day 1")

    page = await (await console.signed_in()).open()

    assert "of today's budget for tokens is spent" in page.text
    assert page.soup.select(".plot .limit")


async def test_conversations_are_searched_and_filtered(bot, admin):
    await bot.click(await bot.ask(VPN), "Not helpful")
    await bot.say(LEAVE, place=bot.place("C2"))
    await bot.say(GAP)
    await bot.say("Пароль где?")
    await bot.say("lunch, anyone", mention=False)
    today = time.strftime("%Y-%m-%d", time.gmtime())

    expected = {
        "": ["Пароль где?", GAP, LEAVE, VPN],
        "q=TUNNELWERK+portal": [VPN],
        "q=пароль": ["Пароль где?"],
        "q=%25": [],
        "persona=hr": [LEAVE],
        "channel=C2": [LEAVE],
        "outcome=answered&channel=C1": [VPN],
        "vote=down": [VPN],
        "vote=up": [],
        f"from={today}&to={today}&q=cards": [GAP],
        "to=2020-01-01": [],
    }
    for query, questions in expected.items():
        assert listed(await admin.open(f"/conversations?{query}")) == questions, query


async def store_turns(bot, count):
    await bot.say(VPN)
    async with bot.core.database.write() as connection:
        (first,) = await traces.of_message(connection, "W1", "C1", bot.last.id)
        for number in range(count):
            # Many at one moment, which paging must neither skip nor repeat.
            same = {"identity": f"n{number}", "message": f"n{number}", "at": first.at + 1 + number // 10}
            await traces.add(connection, replace(first, question=f"number {number}", **same))


async def test_paging_shows_each_turn_once(bot, admin):
    await store_turns(bot, 60)
    page, seen = await admin.open("/conversations"), []

    while seen.extend(listed(page)) or "Older" in page.text:
        page = await admin.follow(page, "Older")

    assert seen == [*(f"number {number}" for number in reversed(range(60))), VPN]


async def test_a_search_goes_on_past_the_newest_turns(bot, admin):
    await store_turns(bot, 1010)

    page = await admin.open("/conversations?q=vpn")

    assert listed(page) == []
    assert listed(await admin.follow(page, "Looking further back")) == [VPN]


async def test_a_conversation_shows_its_turns_trace_and_passages(bot, admin):
    await bot.follow_up(await bot.ask(VPN), "What does error E4012 mean?")

    page = await admin.follow(await admin.open("/conversations"), "E4012")

    assert page.text.index("Tunnelwerk") < page.text.index("certificate has expired")
    assert "sure enough to quote" in page.soup.select_one(".trace").get_text()
    assert "Renew it in the portal" in page.soup.select_one(".passage[open]").get_text()


async def test_a_deleted_message_is_gone_from_the_console(bot, admin):
    await bot.say(f"{VPN} For the okapi.")
    await bot.receiver.deleted(bot.last.place, bot.last.id)

    assert (
        "okapi" not in (await admin.open("/conversations")).html + (await admin.open("/conversations/1")).html
    )


async def test_a_reply_is_corrected_as_an_approved_answer(console, bot):
    await bot.say(VPN)
    staff = await console.signed_in(STAFF)
    form = await staff.follow(await staff.open("/conversations/1"), "Correct")
    assert "Tunnelwerk" in form.value("answer")

    page = await staff.press(form, "Approve", answer="We have no VPN any more.")

    assert "Answer 1 is in use" in page.text
    assert (await bot.ask(VPN, by="ben")).text == "We have no VPN any more."


@pytest.mark.parametrize("typed", [{"expires": "some day"}, {"question": " "}])
async def test_a_refused_answer_keeps_what_was_typed(admin, typed):
    fields = {"question": GAP, "answer": "At the front desk."} | typed

    page = await admin.press(await admin.open("/answers/new"), "Approve", **fields)

    assert page.status == 400
    assert page.value("answer") == "At the front desk."


async def test_two_people_editing_one_answer_lose_nothing(console, bot, admin):
    await admin.press(await admin.open("/answers/new"), "Approve", question=GAP, answer="At the desk.")
    staff = await console.signed_in(STAFF)
    mine, theirs = await admin.open("/answers/1"), await staff.open("/answers/1")
    await staff.press(theirs, "Save", answer="At the print shop.")

    page = await admin.press(mine, "Save", answer="Online.")

    assert "At the print shop." in page.text
    assert page.value("answer") == "Online."
    assert (await bot.ask(GAP)).text == "At the print shop."
    await admin.press(page, "Replace it with mine")
    assert (await bot.ask(GAP, by="ben")).text == "Online."
    assert "Answer 1 is removed" in (await admin.press(await admin.open("/answers/1"), "Remove")).text


async def test_a_reply_is_saved_as_a_test(console, bot, admin):
    await bot.say(LEAVE)
    form = await admin.follow(await admin.open("/conversations/1"), "Save as a test")

    preview = await console.settled(admin, await admin.press(form, "Try the test", contains="20 days"))
    await admin.press(preview, "Apply")

    (test,) = (await bot.core.directory.get("W1")).cast["hr"].tests
    assert test.model_dump(exclude_defaults=True) == {
        "say": LEAVE,
        "persona": "hr",
        "outcome": "answered",
        "source": "hr/leave.md",
        "contains": ("20 days",),
    }


async def test_a_fault_in_between_does_not_hide_that_an_answer_was_changed(console, admin):
    await admin.press(await admin.open("/answers/new"), "Approve", question=GAP, answer="At the desk.")
    mine = await admin.open("/answers/1")
    await admin.press(await admin.open("/answers/1"), "Save", answer="At the print shop.")
    refused = await admin.press(mine, "Save", answer="Online.", expires="some day")

    page = await admin.press(refused, "Save", expires="")

    assert page.status == 409


async def test_a_correction_outlives_the_turn_that_it_was_for(bot, admin):
    await bot.say(VPN)
    form = await admin.follow(await admin.open("/conversations/1"), "Correct")
    await forget(bot, "ann")

    page = await admin.press(form, "Approve", answer="We have no VPN any more.")

    assert page.value("answer") == "We have no VPN any more."


async def test_every_page_opens_after_a_persona_has_been_removed(console, bot, admin):
    await bot.say(LEAVE)
    await admin.press(await admin.open("/answers/new"), "Approve", question=GAP, answer="Ask.", persona="hr")
    (bot.path / "personas/hr.yaml").unlink()
    await bot.core.reload()

    shown = await everything_shown(admin)

    assert "Its persona is gone" in shown
    assert "/knowledge/hr" not in shown
