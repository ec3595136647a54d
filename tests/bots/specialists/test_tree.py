import pytest

from bots.turn import run
from storage import consultations, erasure, overview, retention, snapshots, tool_data
from storage.errors import StorageError
from tests.fakes.model import Call
from tests.harness import member
from tests.tooling import PAY, folder

QUESTION = "Please plan my trip to Quillhaven"
MANAGER = member("ann", roles=("R1",))


def ask(prompt, **more):
    return Call("ask", agent="scout", prompt=prompt, conversation="trip", **more)


@pytest.fixture
def cast(start_bot, model):
    def start(tools=(), **scout):
        desk = {"specialists": ["scout"], "tools": list(tools)}
        return start_bot(folder(model, desk=desk, scout=scout, files={"docs/pay.md": PAY}))

    return start


async def continued(bot, model, **how):
    """What the specialist is sent when its conversation goes on, and the posts."""
    model.script(ask("Go on"), "Going on.", "That is all.")
    posts = await bot.say("And which town follows on the route?", **how)
    return model.prompt(-2), posts


async def tree(bot):
    async with bot.core.database.read() as connection:
        keys = [each.key for each in await overview.of_conversations(connection)]
        return [(line.role, line.text) for key in keys for line in await consultations.read(connection, key)]


async def test_another_member_of_the_thread_continues_an_open_conversation(cast, model):
    bot = await cast()
    model.script(ask("Find a route"), "By sleigh.", "Done.")
    post = await bot.ask(QUESTION)
    assert "By sleigh." in (await continued(bot, model, by="bob", place=post.place))[0]


async def test_but_not_the_parts_that_draw_on_a_members_items(cast, model):
    bot = await cast(tools=["items"])
    model.script(
        ask("Note it"), Call("createItem", kind="note", title="Sleigh", content=""), "By sleigh.", "Done."
    )
    post = await bot.ask(QUESTION)
    assert "sleigh" not in (await continued(bot, model, by="bob", place=post.place))[0].lower()
    assert "By sleigh." in (await continued(bot, model, place=post.place))[0]


async def test_a_private_specialist_makes_the_reply_private_and_goes_on_in_dms(cast, model):
    bot = await cast(private=True)
    model.script(ask("Find a route"), "By sleigh.", "Take the sleigh.")
    posts = await bot.say(QUESTION)
    [direct], [pointer] = (
        [each for each in posts if each.place.is_direct == is_dm] for is_dm in (True, False)
    )
    assert direct.text == "Take the sleigh."
    assert "sleigh" not in (await continued(bot, model, by="bob", place=pointer.place))[0]
    assert "By sleigh." in (await continued(bot, model, place=direct.place))[0]


async def test_a_role_limit_follows_a_specialists_answer_into_later_turns(cast, model):
    bot = await cast(knowledge=[{"path": "docs", "roles": ["R1"]}])
    model.script(ask("Where does the senior salary band start?"), "At 91,000.", "At 91,000 crowns.")
    [direct] = [post for post in await bot.say(QUESTION, by=MANAGER) if "91,000" in post.text]
    assert direct.place.is_direct
    assert "91,000" in (await continued(bot, model, by=MANAGER, place=direct.place))[0]
    assert "91,000" not in (await continued(bot, model, by="ann", place=direct.place))[0]


async def test_a_failed_turn_saves_its_tree_and_its_next_try_replaces_that(cast, model, monkeypatch):
    bot, close, seen = await cast(), run.close, []

    async def fail_once(turn, answer):
        seen.append(await tree(bot))
        if len(seen) == 1:
            raise RuntimeError
        return await close(turn, answer)

    monkeypatch.setattr(run, "close", fail_once)
    model.script(ask("First try"), "One.", "Done.", ask("Second try"), "Two.", "Done.")
    await bot.ask(QUESTION)
    assert seen[1] == [("prompt", "First try"), ("answer", "One.")]
    assert await tree(bot) == [("prompt", "Second try"), ("answer", "Two.")]
    assert "First try" not in model.prompt(-2)


async def test_a_failed_save_is_logged_and_loses_no_reply(cast, model, monkeypatch, caplog):
    async def full(*_):
        raise StorageError("The database's disk is full.")

    bot = await cast()
    monkeypatch.setattr(consultations, "save", full)
    model.script(ask("Find a route"), "By sleigh.", "Take the sleigh.")
    assert (await bot.ask(QUESTION)).text == "Take the sleigh."
    assert "were not saved" in caplog.text


@pytest.fixture
async def talked(cast, model):
    """Ann's message has been copied into the conversation that Bob's started."""
    bot = await cast()
    model.script("Gladly.", ask("Find a route", inherit="conversation"), "By sleigh.", "Done.")
    place = (await bot.ask(QUESTION)).place
    await bot.ask("Can you find us a route?", by="bob", place=place)
    assert "Quillhaven" in model.prompt(-2)
    return bot, place


async def test_a_reset_sets_the_tree_aside_and_a_restore_loses_nothing_said_since(talked, model):
    bot, place = talked
    for _ in range(2):
        await bot.command("/walkon reset", by="ann", place=place)
    assert await tree(bot) == []
    assert "sleigh" not in (await continued(bot, model, place=place))[0]
    await bot.command("/walkon restore", by="ann", place=place)
    sent, _ = await continued(bot, model, place=place)
    assert sent.index("By sleigh.") < sent.index("Going on.")
    assert model.prompt().index("Quillhaven") < model.prompt().index("That is all.")


@pytest.mark.parametrize("reset", [False, True])
@pytest.mark.parametrize("how", ["deleted", "forgotten"])
async def test_erased_words_live_on_in_no_tree_and_no_snapshot(talked, model, reset, how):
    bot, place = talked
    key = f"memory:W1:C1:{place.thread}"
    if reset:
        async with bot.core.database.write() as connection:
            await snapshots.take(connection, key, "W1", "bob", 1)
    if how == "deleted":
        await bot.receiver.deleted(place, "m1")
    else:
        async with bot.core.database.write() as connection:
            await erasure.erase_member(connection, "W1", "ann", 2e9)
    await bot.core.database.scrub()
    assert b"Quillhaven" not in bot.stored_bytes()
    async with bot.core.database.write() as connection:
        assert await snapshots.restore(connection, key, 2) == reset
    assert ("answer", "By sleigh.") in await tree(bot)


async def test_a_deleted_reply_does_not_live_on_in_a_specialists_chat(talked):
    bot, place = talked
    await bot.receiver.deleted(place, bot.platform.posts[0].id)
    assert ("inherited", "Gladly.") not in await tree(bot)


async def test_a_conversation_that_is_removed_takes_its_tree_along(talked):
    bot, place = talked
    async with bot.core.database.write() as connection:
        await retention.remove_conversation(connection, f"memory:W1:C1:{place.thread}")
    assert await tree(bot) == []


async def test_old_trees_and_snapshots_expire(talked):
    bot, place = talked
    key = f"memory:W1:C1:{place.thread}"
    async with bot.core.database.write() as connection:
        await snapshots.take(connection, key, "W1", "bob", 10)
        await tool_data.prune(connection, 5)
        assert await snapshots.restore(connection, key, 20)
        await snapshots.take(connection, key, "W1", "bob", 10)
        await tool_data.prune(connection, 15)
        assert not await snapshots.restore(connection, key, 20)
    assert await tree(bot) == []
