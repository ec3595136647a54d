import json

import pytest

from storage import items
from tests.fakes.model import Call, Gate, Say
from tests.tooling import crash_and_resume, folder, results, tools

NOTE = Call("createItem", kind="Note", title="Bakery", content="Rye on Fridays")


@pytest.fixture
async def bot(start_bot, model):
    personas = {"clerk": {"tools": ["items"]}, "nurse": {"tools": ["items"], "private": True}, "desk": {}}
    return await start_bot(folder(model, settings={"channels": {"C2": "nurse", "C3": "desk"}}, **personas))


async def stored(bot, member="ann"):
    async with bot.core.database.read() as connection:
        return [(each.id, each.title, each.content) for each in await items.of(connection, "W1", member)]


async def test_a_plain_bot_sends_no_tools(start_bot, model):
    model.script("It is blue.")
    await (await start_bot(folder(model, desk={}))).ask("What colour is the sky?")
    assert "tools" not in model.requests[0]


async def test_an_item_is_created_stays_active_and_is_updated(bot, model):
    model.script(NOTE, "Saved.", Call("updateItem", itemId=1, content="Rye on Mondays", title=""), "Changed.")
    post = await bot.ask("Please save a note about the bakery")
    await bot.follow_up(post, "Change the day in that note")
    assert "Rye on Fridays" in model.requests[2]["messages"][0]["content"]
    assert await stored(bot) == [("1", "Bakery", "Rye on Mondays")]


async def test_any_persona_reads_an_item_but_only_some_write(bot, model):
    model.script(NOTE, "Saved.", Say(Call("getSummary", itemId="1"), NOTE), "Here it is.")
    await bot.ask("Please save a note about the bakery")
    await bot.ask("Read me my first item", place=bot.place("C3"))
    read, refused = results(model)
    assert list(tools(model)) == ["getSummary"]
    assert json.loads(read)["content"] == "Rye on Fridays"
    assert refused.startswith("Error: There is no tool named createItem")


@pytest.mark.parametrize("item", ["1", "ann:1", "1' OR '1'='1", "\0"])
async def test_no_id_reaches_the_items_of_another_member(bot, model, item):
    tries = Call("getSummary", itemId=item), Call("updateItem", itemId=item, title="Mine"), Call("listItems")
    model.script(NOTE, "Saved.", Say(*tries), "You have none.")
    post = await bot.ask("Please save a note about the bakery")
    await bot.ask("Show me the first item", by="bob", place=post.place)
    assert [result[:6] for result in results(model)] == ["Error:", "Error:", '{"item']
    assert "Rye" not in model.prompt() and "Bakery" not in model.prompt()
    assert await stored(bot) == [("1", "Bakery", "Rye on Fridays")]


async def test_ids_count_on_past_nine_and_lists_go_by_kind(bot, model):
    notes = [Call("createItem", kind="note", title=f"n{number}", content="") for number in range(10)]
    model.script(Say(*notes, Call("createItem", kind="CV", title="cv", content="")))
    model.script(Call("listItems", kind="cv"), "Done.")
    await bot.ask("Please save all of these for me")
    assert json.loads(results(model)[-1])["items"] == [{"id": "11", "kind": "cv", "title": "cv"}]


@pytest.mark.parametrize(
    "arguments",
    ['{"itemId": "1", "content": "Rye on', "[]", '{"id": "1"}', '{"itemId": "1", "title": "\\ud800"}'],
)
async def test_bad_or_cut_off_arguments_change_nothing(bot, model, arguments):
    model.script(NOTE, Call("updateItem", arguments), "Sorry.")
    await bot.ask("Please save a note about the bakery")
    assert results(model)[-1].startswith("Error: updateItem was not run")
    assert await stored(bot) == [("1", "Bakery", "Rye on Fridays")]


async def test_a_private_item_is_listed_without_its_title_and_read_in_private(bot, model):
    model.script(Call("createItem", kind="note", title="Migraine", content="Weekly"), "Saved.")
    await bot.say("Please save a note about my health", place=bot.place("C2"))
    model.script(Call("listItems"), "You have one.", Call("getSummary", itemId="1"), "It is weekly.")
    assert not (await bot.ask("Which items do I have?")).place.is_direct
    assert "Migraine" not in model.prompt()
    posts = await bot.say("Read me my first item")
    assert [post.place.is_direct for post in posts if "weekly" in post.text] == [True]


async def test_an_item_that_was_saved_in_a_dm_is_listed_only_there(bot, model):
    model.script(Call("createItem", kind="note", title="Resignation", content="I quit"), "Saved.")
    await bot.dm("Please save my letter")
    model.script(Call("listItems"), "You have one.", Call("listItems"), "You have one.")
    await bot.ask("Which items do I have?")
    assert "Resignation" not in results(model)[0]
    await bot.dm("Which items do I have?")
    assert "Resignation" in results(model)[0]


async def test_a_trial_draft_cannot_read_the_members_items(start_bot, model):
    settings = {"staff": {"channel": "#staff", "notify": "helpers"}, "channels": {"C1": {"listen": "trial"}}}
    bot = await start_bot(folder(model, settings=settings, clerk={"tools": ["items", "search"]}))
    model.script("I cannot see them.")
    await bot.say("Which items do I have?")
    assert list(tools(model)) == ["search"]


async def test_a_turn_that_is_run_again_creates_its_item_once(bot, model):
    gate = Gate()
    reworded = Call("createItem", kind="note", title="The bakery", content="Rye bread on Fridays")
    model.script(NOTE, Say(gate), reworded, "Saved.")
    [post] = await crash_and_resume(bot, "Please save a note about the bakery", gate.reached.wait)
    assert post.text == "Saved."
    assert "already done" in results(model)[0]
    assert await stored(bot) == [("1", "Bakery", "Rye on Fridays")]


async def test_a_second_try_in_another_order_still_makes_each_item_once(bot, model):
    gate, other = Gate(), Call("createItem", kind="note", title="Dairy", content="Milk")
    model.script(NOTE, Say(gate), Say(other, NOTE), other, "Saved.")
    await crash_and_resume(bot, "Please save notes on the bakery and the dairy", gate.reached.wait)
    assert [title for _, title, _ in await stored(bot)] == ["Bakery", "Dairy"]


async def test_nothing_is_saved_for_a_message_that_was_deleted_meanwhile(bot, model):
    gate = Gate()
    model.script(Say(gate, NOTE))
    await bot.receiver.receive(message := bot.message("Please save a note about the bakery"))
    await gate.reached.wait()
    await bot.receiver.deleted(message.place, message.id)
    gate.open()
    await bot.settled()
    assert await stored(bot) == []


DIARY = "\n".join(f"On day {day} we walked to the harbour and back." for day in range(200))


async def updated(bot, model, **change):
    async with bot.core.database.write() as connection:
        item = items.Item(
            workspace="W1", member="ann", kind="diary", title="Walks", content=DIARY, updated_at=0
        )
        await items.add(connection, item)
    model.script(Call("getSummary", itemId="1"), Call("updateItem", itemId="1", **change), "There.")
    await bot.ask("Please change my diary")
    assert "day 199" not in model.prompt(1)
    return results(model)[-1], (await stored(bot))[0][2]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"content": f"{DIARY[:900]}\nIt rained."}, "its end would be lost"),
        ({"content": "the beach", "replaces": "the harbour"}, "exactly once"),
        ({"replaces": "day 7 "}, "needs `content`"),
        ({"append": "Rain. " * 900}, "12000 characters"),
    ],
)
async def test_no_part_of_an_item_that_the_model_saw_cut_off_is_lost(bot, model, change, error):
    result, content = await updated(bot, model, **change)
    assert error in result
    assert content == DIARY


@pytest.mark.parametrize(
    ("change", "content"),
    [
        ({"append": "It rained.", "content": "", "replaces": ""}, f"{DIARY}\nIt rained."),
        (
            {"replaces": "day 7 we walked", "content": "day 7 we ran"},
            DIARY.replace("y 7 we walked", "y 7 we ran"),
        ),
        ({"content": f"Summer\n{DIARY}"}, f"Summer\n{DIARY}"),
        ({"title": "Summer"}, DIARY),
    ],
    ids=["append", "a part", "all of it", "the title"],
)
async def test_a_long_item_can_still_be_changed(bot, model, change, content):
    assert (await updated(bot, model, **change))[1] == content


async def test_null_stands_for_no_arguments(bot, model):
    model.script(Call("listItems", "null"), "You have none.")
    await bot.ask("Which items do I have?")
    assert json.loads(results(model)[0])["total"] == 0
