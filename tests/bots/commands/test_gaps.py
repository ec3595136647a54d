import re

from tests.bots.commands.using import HELPER, UNKNOWN, press, run, text_of

THINGS = [
    "zebra",
    "piano",
    "canoe",
    "tulip",
    "walrus",
    "banjo",
    "comet",
    "saddle",
    "oyster",
    "glacier",
    "turnip",
    "falcon",
]


def things_in(response):
    return re.findall("|".join(THINGS), text_of(response))


def labels(response):
    return [button.label for post in response for button in post.buttons]


async def test_the_next_page_skips_nothing_after_a_dismissal(bot):
    for thing in THINGS:
        await bot.ask(f"Where do I find a {thing}?", by=thing)
    first = await bot.command("/walkon-admin gaps")
    await press(bot, first, "Dismiss 3")

    second = await press(bot, first, "Next page")

    assert sorted(things_in(first) + things_in(second)) == sorted(THINGS)
    assert labels(second) == ["Teach 11", "Dismiss 11", "Teach 12", "Dismiss 12"]


async def test_a_dismissed_gap_returns_when_it_is_asked_again(bot):
    await bot.ask(UNKNOWN)
    await bot.ask(UNKNOWN, by="bob")

    await press(bot, await bot.command("/walkon-admin gaps", by=HELPER), "Dismiss 1", by=HELPER)

    assert "No gaps" in await run(bot, "/walkon-admin gaps")
    assert "**Hal** dismissed a gap of 2 questions" in await run(bot, "/walkon-admin audit")
    await bot.ask(UNKNOWN)
    assert "(1×" in await run(bot, "/walkon-admin gaps")


async def test_a_dismissal_can_be_undone(bot):
    await bot.ask(UNKNOWN)
    dismissed = await press(bot, await bot.command("/walkon-admin gaps"), "Dismiss 1")

    await press(bot, dismissed, "Undo")

    assert UNKNOWN in await run(bot, "/walkon-admin gaps")


async def test_staff_dismiss_nothing_in_a_channel_that_they_cannot_read(bot):
    await bot.ask(UNKNOWN)
    listed = await bot.command("/walkon-admin gaps", by=HELPER)
    bot.platform.unreadable.add(("C1", HELPER.id))

    assert "cannot read" in text_of(await press(bot, listed, "Dismiss 1", by=HELPER))
    assert UNKNOWN in await run(bot, "/walkon-admin gaps")
