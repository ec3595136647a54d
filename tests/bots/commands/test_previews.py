"""What chat shows of a change, and the second click."""

import pytest

from tests.bots.admin.test_preview import DESKS
from tests.bots.commands.using import ERROR, UNKNOWN, prefilled, press, run, submit, text_of
from tests.harness import helpdesk, member

TESTS = f"tests: [{{say: '{ERROR}', contains: expired}}]\n"
RULE = "deflect: [{match: E4012, reply: Ring the desk.}]\n"
OLGA = member("olga", is_admin=True)


@pytest.fixture
async def bot(start_bot):
    bot = await start_bot(helpdesk(persona={"tests": [{"say": ERROR, "contains": "expired"}]}))
    await bot.ask(f"[click](https://example.com) {ERROR}")
    return bot


async def edit(bot, text):
    return await submit(bot, await bot.command("/walkon-admin persona edit it"), yaml0=text)


async def test_saving_tells_which_answers_change(bot):
    told = text_of(await edit(bot, f"name: Ivy\n{RULE}"))

    assert "is saved" in told
    assert "different for 1 of 1 recent question" in told
    assert "→ **Ivy**, “Ring the desk.”" in told
    assert "[click](" not in told


async def test_a_failing_test_needs_a_second_click(bot):
    asked = await edit(bot, TESTS + RULE)

    assert "Expected the text “expired”." in text_of(asked)
    assert "expired" in (await bot.ask(ERROR)).text
    assert prefilled(await press(bot, asked, "Back to the form")) == {"yaml0": TESTS + RULE}
    assert "is saved" in text_of(await press(bot, asked, "Apply anyway"))
    assert (await bot.ask(ERROR)).text == "Ring the desk."
    assert text_of(await press(bot, asked, "Apply anyway")) == "Nothing has changed."


async def test_two_admins_who_edit_one_persona_lose_nothing(bot):
    form = await bot.command("/walkon-admin persona edit it", by=OLGA)
    await edit(bot, "name: Ivy")

    refused = await submit(bot, form, by=OLGA, yaml0="name: Iris")

    assert "-name: Ivy\n+name: Iris" in text_of(refused)
    assert refused[0].files[0].content == b"name: Ivy\n"
    assert (await bot.ask(ERROR)).speaker.name == "Ivy"
    await submit(bot, await press(bot, refused, "Back to the form", by=OLGA), by=OLGA)
    assert (await bot.ask(ERROR)).speaker.name == "Iris"


async def test_the_second_click_does_not_replace_an_edit_made_meanwhile(bot):
    asked = await edit(bot, TESTS + RULE)
    await edit(bot, "name: Ivy")

    assert "Someone changed `it`" in text_of(await press(bot, asked, "Apply anyway"))


async def test_a_document_that_breaks_a_test_needs_a_second_click(start_bot):
    bot = await start_bot(helpdesk(persona={"tests": [{"say": UNKNOWN, "outcome": "unknown"}]}))
    await bot.ask(UNKNOWN)

    asked = await submit(bot, await bot.command("/walkon-admin docs add it"), file=("desks.md", DESKS))

    assert "Expected the outcome unknown" in text_of(asked)
    assert "third floor" in text_of(asked)
    assert "desks.md" not in await run(bot, "/walkon-admin docs list")
    assert "Added `desks.md`" in text_of(await press(bot, asked, "Apply anyway"))


async def test_so_does_removing_one_but_a_test_that_failed_before_stops_nothing(start_bot):
    tests = [{"say": UNKNOWN, "source": "desks.md"}, {"say": ERROR, "contains": "zebra"}]
    bot = await start_bot(helpdesk(persona={"tests": tests}))
    added = await submit(bot, await bot.command("/walkon-admin docs add it"), file=("desks.md", DESKS))

    asked = await bot.command("/walkon-admin docs remove it desks.md")

    assert "Added `desks.md`" in text_of(added)
    assert "third floor" in (await bot.ask(UNKNOWN)).text
    assert text_of(await press(bot, asked, "Apply anyway")) == "Removed `desks.md`."
