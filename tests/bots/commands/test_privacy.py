import asyncio
import time

from sqlalchemy import func, select, update

from bots.chat.inbound import Click, Member
from bots.runtime.spend import today
from storage import counters, items, retention
from storage.consultations import specialist_lines
from storage.items import Item
from storage.schema import all_tables
from tests.bots.commands.using import ERROR, HELPER, UNKNOWN, press, run, shortcut, submit, teach, text_of
from tests.fakes.model import Call, Gate, Say
from tests.harness import companion, helpdesk
from tests.postgres import fresh_database
from tests.tooling import folder

ZORA = Member(id="U7", name="Zorabelle", is_admin=True)
DAY = 86400


async def forget(bot, who=ZORA):
    return await press(bot, await bot.command("/walkon forget-me", by=who), "Forget me", by=who)


async def test_no_text_of_a_forgotten_member_is_left_in_the_databases_bytes(bot):
    words = [
        "quokka",
        "zeppelin",
        "marzipan",
        "kumquat",
        "obelisk",
        "walrus",
        "gazebo",
        "tapioca",
        "Zorabelle",
    ]
    post = await bot.ask("Where do I find a quokka?", by=ZORA)
    await bot.click(post, "Ask a person", by=ZORA)
    await submit(bot, await press(bot, await bot.command("/walkon-admin gaps"), "Teach 1"), answer="Outside.")
    await bot.dm("Where do I find a zeppelin?", by=ZORA)
    await bot.command("/walkon reset", by=ZORA, place=bot.place("DU7", is_direct=True))
    await bot.command("/walkon ask Where do I find marzipan?", by=ZORA)
    await bot.command("/walkon-admin listen trial", by=ZORA, place=bot.place("C2"))
    await bot.say(f"{ERROR} kumquat", by=ZORA, place=bot.place("C2"), mention=False)
    await bot.ask("Where do I find an obelisk?", by=ZORA)
    await bot.command("/walkon-admin gaps")
    # Ann's thread: Zora is read from it, taken for Ann's question, and quoted to the staff.
    thread = (await bot.ask(UNKNOWN)).place
    await bot.say("Where do I find a walrus?", by=ZORA, place=thread, mention=False)
    await bot.click(await bot.ask("", place=thread), "Ask a person")
    await bot.say("Look in the gazebo.", by=ZORA, place=thread, mention=False)
    await submit(bot, await shortcut(bot, "teach", bot.last), question="Where are the chairs?")
    async with bot.core.database.write() as connection:
        item = Item(workspace="W1", member="U7", kind="note", title="tapioca", content="", updated_at=0)
        await items.add(connection, item)
    assert [word for word in words if word.encode() not in bot.stored_bytes()] == []

    assert "Done" in text_of(await forget(bot))
    await bot.ask(ERROR, place=thread)

    assert [word for word in words if word.encode() in bot.stored_bytes()] == []
    assert UNKNOWN.encode() in bot.stored_bytes()


async def test_an_answer_that_staff_reworded_stays(bot):
    await bot.ask("Where do I find a quokka?", by=ZORA)
    form = await press(bot, await bot.command("/walkon-admin gaps"), "Teach 1")
    await submit(bot, form, by=HELPER, question="Are there animals here?", answer="No.")

    await forget(bot)

    assert "animals" in await run(bot, "/walkon-admin faq list")


async def test_teaching_does_not_read_a_forgotten_members_question_again(bot):
    post = await bot.ask("Where do I find a quokka?", by=ZORA)
    await forget(bot)
    await bot.say("Outside.", by=HELPER, place=post.place, mention=False)

    form = await shortcut(bot, "teach", bot.last)

    assert [field.value for field in form.fields[:2]] == ["", "Outside."]


async def test_nothing_is_erased_before_the_button_and_an_admin_can_do_it(bot):
    await bot.ask("Where do I find a quokka?", by=ZORA)
    response = await bot.command("/walkon-admin forget <@U7>")
    assert b"quokka" in bot.stored_bytes()

    await press(bot, response, "Erase their data")

    assert b"quokka" not in bot.stored_bytes()
    assert "erased the data of U7" in await run(bot, "/walkon-admin audit")


async def test_forgetting_stays_in_its_workspace(start_bot):
    bot = await start_bot(helpdesk(workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    await bot.ask("Where do I find a quokka?", by=ZORA, place=bot.place(workspace="W2"))

    await forget(bot)

    assert "quokka" in await run(bot, "/walkon-admin gaps", place=bot.place(workspace="W2"))


async def test_being_forgotten_does_not_renew_a_budget(start_bot, model):
    bot = await start_bot(companion(model, budgets={"tokens_per_user_per_day": 9000}))
    model.script(Say("Hi."))
    await bot.ask("Tell me a story", by=ZORA)

    await forget(bot)

    async with bot.core.database.read() as connection:
        assert (await counters.totals(connection, "W1", today(), {"user:U7"}))["user:U7", "tokens"] > 0


async def test_turns_that_are_running_store_nothing_afterwards(start_bot, model):
    bot, gates = await start_bot(companion(model)), (Gate(), Gate())
    model.script(*(Say(gate, "A quokka!") for gate in gates))
    await bot.receiver.receive(bot.message("My pet is a quokka", by=ZORA))
    asking = asyncio.create_task(bot.command("/walkon ask Is a quokka a pet?", by=ZORA))
    for gate in gates:
        await gate.reached.wait()
    [button] = (await bot.command("/walkon forget-me", by=ZORA))[0].buttons

    await bot.receiver.respond(Click(id="c", place=bot.place(), author=ZORA, button=button.id))
    for gate in gates:
        gate.open()
    await asking
    await bot.settled()

    assert b"quokka" not in bot.stored_bytes()


async def test_a_deleted_message_leaves_gaps_and_requests(bot):
    await bot.click(await bot.ask(UNKNOWN), "Ask a person")
    await bot.command("/walkon-admin gaps")

    await bot.receiver.deleted(bot.place(), "m1")
    await bot.core.database.scrub()

    assert "Ann" in await run(bot, "/walkon-admin open")
    assert b"standing desk" not in bot.stored_bytes()


async def filled_tables(bot):
    async with bot.core.database.read() as connection:
        tables = all_tables().tables.values()
        return {
            each.name for each in tables if await connection.scalar(select(func.count()).select_from(each))
        }


async def prune(bot, traces_before, history_before=None):
    async with bot.core.database.write() as connection:
        await retention.prune(connection, traces_before=traces_before, history_before=history_before)


async def test_retention_takes_only_what_is_old(bot):
    await bot.click(await bot.ask(ERROR), "Helpful")
    await teach(bot, "Is the VPN down?", "Yes.", expires="1h")
    before, later = await filled_tables(bot), time.time() + 2 * DAY

    await prune(bot, time.time() - DAY, time.time() - DAY)
    assert await filled_tables(bot) == before

    await prune(bot, later)
    assert before - await filled_tables(bot) == {"traces", "buttons", "outbox", "votes", "faq"}

    await prune(bot, later, later)
    assert {"lines", "conversations", "counters", "audit"} & await filled_tables(bot) == {"counters", "audit"}


async def test_erasing_and_pruning_work_on_postgresql(start_bot):
    with fresh_database() as address:
        bot = await start_bot(helpdesk(database=address))
        post = await bot.ask(ERROR, by=ZORA)
        await bot.click(post, "Not helpful", by=ZORA)
        await bot.click(post, "Helpful", by=ZORA)
        personal = {"lines", "traces", "votes", "buttons"}
        assert personal <= await filled_tables(bot)

        await forget(bot)
        assert not personal & await filled_tables(bot)

        await prune(bot, time.time() + DAY, time.time() + DAY)
        assert not {"outbox", "conversations"} & await filled_tables(bot)
        await bot.stop()


async def test_what_a_bare_mention_made_of_their_question_goes_too(start_bot, model):
    bot = await start_bot(folder(model, desk={"specialists": ["scout"]}, scout={}))
    await bot.say("Where do I find a quokka?", by=ZORA, mention=False)
    consulting = Call("ask", agent="scout", prompt="Find a quokka", inherit="conversation")
    model.script(consulting, "On the island.", "The quokka lives on the island.")
    await bot.ask("", place=bot.place(thread=bot.last.id))
    assert model.prompt(1).count("Where do I find a quokka?") == 1

    await forget(bot)

    assert b"quokka" not in bot.stored_bytes()


async def test_another_member_who_said_the_same_loses_nothing(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("For Ann: the harbour.", "For you: the hills.")
    post = await bot.ask("Where should I walk?")
    await bot.ask("Where should I walk?", by=ZORA, place=post.place)

    await forget(bot)

    assert (b"the harbour" in bot.stored_bytes(), b"the hills" in bot.stored_bytes()) == (True, False)


async def test_a_forgotten_members_reply_is_not_copied_into_a_form(bot):
    await bot.say("Ask the quokka.", by=ZORA, mention=False)
    await forget(bot)

    assert "asked to be forgotten" in text_of(await shortcut(bot, "teach", bot.last))
    assert b"quokka" not in bot.stored_bytes()


async def test_a_conversation_in_use_keeps_its_specialists_old_lines(start_bot, model):
    bot = await start_bot(folder(model, desk={"specialists": ["scout"]}, scout={}))
    model.script(Call("ask", agent="scout", prompt="Find a route"), "By sleigh.", "Done.")
    await bot.ask("Please plan my trip")
    async with bot.core.database.write() as connection:
        await connection.execute(update(specialist_lines).values(at=0))

    await prune(bot, 0, time.time() - DAY)
    assert "specialist_lines" in await filled_tables(bot)

    await prune(bot, 0, time.time() + DAY)
    assert "specialist_lines" not in await filled_tables(bot)
