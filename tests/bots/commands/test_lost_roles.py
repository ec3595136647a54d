import pytest

from bots.conversation.buttons import Shown, ShowPassages
from storage import buttons
from tests.bots.commands.using import ERROR, press, press_id, text_of
from tests.harness import helpdesk, member, write_folder

OLGA = member("olga", roles=("ops",))
REFUSED = "That is limited to a role that you do not have now."
LIMITED = helpdesk(persona={"knowledge": [{"path": "knowledge", "roles": ["ops"]}]})
RUNBOOK = helpdesk(persona={"knowledge": ["knowledge", {"path": "ops", "roles": ["ops"]}]}) | {
    "ops/runbook.md": "# Runbook\n\nWhen many see error E4012 at once, restart the gateway."
}


async def shown(bot, post, *, by, label="Show passage"):
    return text_of((await bot.click(post, label, by=by))[0])


async def empty_the_documents(bot):
    for page in bot.path.rglob("*.md"):
        page.write_text("# Plants\n\nWater them.")
    await bot.command("/walkon-admin reload")


async def test_a_passage_is_shown_only_while_the_member_has_its_role(start_bot):
    bot = await start_bot(LIMITED)
    post = await bot.dm(ERROR, by=OLGA)

    assert "expired" in await shown(bot, post, by=OLGA)
    assert await shown(bot, post, by="olga") == REFUSED


async def test_a_passage_keeps_its_limit_after_its_document_has_changed(start_bot):
    bot = await start_bot(LIMITED)
    post = await bot.dm(ERROR, by=OLGA)
    await empty_the_documents(bot)

    assert "expired" in await shown(bot, post, by=OLGA)
    assert await shown(bot, post, by="olga") == REFUSED


async def test_a_limit_that_came_later_holds(start_bot):
    bot = await start_bot(helpdesk())
    post = await bot.ask(ERROR)
    write_folder(bot.path, LIMITED)
    await bot.command("/walkon-admin reload")

    assert await shown(bot, post, by="ann") == REFUSED


async def test_a_limit_by_channel_does_not_close_a_reply_that_went_by_dm(start_bot):
    source = {"path": "knowledge", "roles": ["ops"], "channels": ["C1"]}
    bot = await start_bot(helpdesk(persona={"knowledge": [source]}))
    [post] = [post for post in await bot.say(ERROR, by=OLGA) if post.place.is_direct]

    assert "expired" in await shown(bot, post, by=OLGA)


@pytest.mark.parametrize(("presser", "expected"), [(OLGA, "Old text"), ("olga", REFUSED)])
async def test_a_button_that_keeps_no_limits_goes_by_the_folder(start_bot, presser, expected):
    bot = await start_bot(LIMITED)
    old = ShowPassages(passages=(Shown(title="VPN › Error E4012", text="Old text"),), private=True)
    row = old.row("W1", member="olga")
    async with bot.core.database.write() as connection:
        await buttons.add(connection, [row])

    assert expected in text_of(await press_id(bot, row.id, by=presser))


async def test_the_passages_after_a_down_vote_keep_their_limits(start_bot):
    bot = await start_bot(RUNBOOK)
    response, _ = await bot.click(await bot.dm(ERROR, by=OLGA), "Not helpful", by=OLGA)
    await empty_the_documents(bot)

    assert "gateway" in text_of(await press(bot, response, "Show passage", by=OLGA))
    assert text_of(await press(bot, response, "Show passage", by="olga")) == REFUSED


async def test_a_reply_that_waits_behind_a_button_keeps_its_limits(start_bot):
    bot = await start_bot(LIMITED)
    bot.platform.closed_dms.add("olga")
    post = await bot.ask(ERROR, by=OLGA)
    [label] = post.labels

    assert "expired" in await shown(bot, post, by=OLGA, label=label)
    assert await shown(bot, post, by="olga", label=label) == REFUSED
