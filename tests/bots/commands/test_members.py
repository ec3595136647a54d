from storage import items
from storage.items import Item
from tests.bots.commands.using import ERROR, UNKNOWN, press, run, shortcut, text_of
from tests.fakes.model import Say
from tests.harness import companion, helpdesk


async def test_ask_answers_privately_and_leaves_no_gap(bot):
    [answer] = await bot.command(f"/walkon ask {ERROR}", by="ann")
    await bot.command(f"/walkon ask {UNKNOWN}", by="ann")
    await bot.settled()

    assert ("expired" in answer.text, answer.private, bot.platform.posts) == (True, True, [])
    assert "No gaps" in await run(bot, "/walkon-admin gaps")
    assert "No message has reached me" in await run(bot, "/walkon-admin why")


async def test_ask_has_a_conversation_of_its_own(start_bot, model):
    bot = await start_bot(companion(model, reply="inline"))
    model.script(Say("Noted."), Say("Quokka."), Say("No idea."))

    await bot.command("/walkon ask My pet is called Quokka", by="ann")
    await bot.command("/walkon ask What is my pet called?", by="ann")
    await bot.ask("What is my pet called?")

    assert "Quokka" in model.prompt(1)
    assert "Quokka" not in model.prompt(2)


async def test_a_button_under_a_private_answer_reaches_staff_and_nobody_else(bot):
    response = await bot.command(f"/walkon ask {UNKNOWN}", by="ann")

    called = await press(bot, response, "Ask a person", by="ann")
    again = await press(bot, response, "Ask a person", by="ann")

    [notice] = bot.platform.posts
    assert (notice.place.channel, notice.notify, "desk" in notice.text) == ("STAFF", ("HELPERS",), False)
    assert "called a person" in text_of(called)
    assert "already" in text_of(again)


async def test_ask_shares_the_rate_limit(start_bot):
    bot = await start_bot(helpdesk(limits={"messages_per_user_per_minute": 2}))
    await bot.ask(ERROR)

    assert "expired" in await run(bot, f"/walkon ask {ERROR}", by="ann")
    assert "a minute" in await run(bot, f"/walkon ask {ERROR}", by="ann")


async def test_ask_respects_a_pause_and_listen_off(bot):
    await bot.command("/walkon-admin pause")
    await bot.command("/walkon-admin listen off", place=bot.place("C2"))

    for channel in ("C1", "C2"):
        assert "not answering" in await run(bot, f"/walkon ask {ERROR}", by="ann", place=bot.place(channel))


async def test_cast_leaves_out_hidden_personas(start_bot):
    more = {
        "personas/hr.yaml": {"name": "Hana", "description": "Leave."},
        "personas/x.yaml": {"hidden": True},
    }
    bot = await start_bot(helpdesk(default_persona="it") | more)

    listed = (await run(bot, "/walkon cast", by="ann")).split("\n\n")[0]

    assert listed == "- **Ida** (answers here)\n- **Hana**: Leave."


async def test_a_thread_is_reset_by_its_asker_and_can_be_restored(start_bot, model):
    bot = await start_bot(companion(model))
    model.script(Say("Noted."), Say("No idea."), Say("Quokka."))
    post = await bot.ask("My pet is called Quokka")

    assert "Only the person who started" in text_of(await shortcut(bot, "reset", post, by="bob"))
    done = await shortcut(bot, "reset", post, by="ann")
    await bot.ask("What is my pet called?", place=post.place)
    await press(bot, done, "Undo", by="ann")
    await bot.ask("And now, what is it called?", place=post.place)

    assert "Quokka" not in model.prompt(1)
    assert "Quokka" in model.prompt(2)
    assert "no earlier conversation" in await run(bot, "/walkon restore", by="ann", place=post.place)


async def test_items_shows_only_ones_own(bot):
    async with bot.core.database.write() as connection:
        item = Item(
            workspace="W1", member="ann", kind="memory", title="SQL class", content="Joins", updated_at=0
        )
        await items.add(connection, item)

    assert "SQL class" in await run(bot, "/walkon items", by="ann")
    assert (await run(bot, "/walkon items 1", by="ann")).endswith("Joins")
    assert await run(bot, "/walkon items 1", by="bob") == "You have no item `1`."


async def test_a_member_has_one_vote_and_can_change_it(bot):
    post = await bot.ask(ERROR)

    await bot.click(post, "Not helpful")
    await bot.click(post, "Not helpful")
    await bot.click(post, "Helpful", by="bob")
    assert "+1/-1" in await run(bot, "/walkon-admin stats")
    assert "1 voted down" in await run(bot, "/walkon-admin gaps")

    await bot.click(post, "Helpful")
    assert "+2/-0" in await run(bot, "/walkon-admin stats")
    assert "No gaps" in await run(bot, "/walkon-admin gaps")
