import pytest

from tests.bots.commands.using import UNKNOWN
from tests.bots.knowledge.test_thread_documents import ANSWER, store
from tests.console import STAFF, everything_shown, office
from tests.harness import ADMIN


@pytest.fixture
async def console(start_console):
    files = office()
    files["personas/it.yaml"]["knowledge"] += [{"threads": "C1"}, {"threads": "#nowhere"}]
    console = await start_console(files)
    await store(console.bot)
    return console


async def test_staff_see_each_channels_state_and_withdraw_a_thread(console, bot):
    staff = await console.signed_in(STAFF)
    page = await staff.follow(await staff.open("/answers"), "Solved threads")
    assert "#general 1 thread in use" in page.text
    assert "#nowhere 0 threads in use No such channel" in page.text
    assert ANSWER in page.text
    assert ANSWER not in (await staff.open("/threads?q=quokka")).text
    assert "being read" in (await staff.press(page, "Read them again")).text

    await staff.press(page, "Withdraw")

    assert (await bot.ask(UNKNOWN)).text != ANSWER


async def test_nothing_is_shown_of_a_channel_that_the_viewer_cannot_read(bot, admin):
    page = await admin.open("/threads")
    await bot.say(UNKNOWN)
    bot.platform.unreadable.add(("C1", ADMIN.id))

    shown = await everything_shown(admin)
    await admin.press(page, "Withdraw")

    assert "store room" not in shown
    assert "C1" not in (await admin.open("/knowledge")).text
    assert (await bot.ask(UNKNOWN, by="ben")).text == ANSWER


async def test_the_playground_stops_showing_a_thread_whose_message_is_deleted(console, bot, admin):
    form = await admin.open("/playground")
    page = await console.settled(admin, await admin.press(form, "Send", text=UNKNOWN, channel="C1"))
    assert ANSWER in page.text

    await bot.receiver.deleted(bot.place(thread="t1"), "t2")
    await bot.settled()

    assert "store room" not in (await admin.request("GET", page.url)).html
