import asyncio
import textwrap
import time
from contextlib import nullcontext

import pytest

from bots.tools import cache
from storage import retention, tool_results
from tests.bots.commands.using import press
from tests.fakes.model import Call, Say
from tests.harness import RunningBot, write_folder
from tests.postgres import fresh_database
from tests.tooling import folder, results, until
from walkon.api.asking import Question, ask

FILE = "personas/shop/tools.py"
HEAD = """
import asyncio, dataclasses, datetime, pathlib, pydantic
from walkon import Asker, Conversation, secret, tool
HERE = pathlib.Path(__file__).parent
def ran():
    with (HERE / "ledger").open("a") as ledger:
        ledger.write(".")
    return len((HERE / "ledger").read_text())
"""
COUNTING = """
    @tool(cache=True)
    async def step(text: str):
        run = ran()
        while "slowly" in text and not (HERE / "go on").exists():
            await asyncio.sleep(0.005)
        return f"Plum number {run}"
    async def answer(conversation):
        return await step(conversation.text)
"""
QUESTION, SLOW = "How many plums are there?", "Can you count the plums slowly?"


@pytest.fixture
def shop(start_bot, model):
    def start(code=COUNTING, *, settings=None, files=None, **persona):
        files = {FILE: HEAD + textwrap.dedent(code), **(files or {})}
        return start_bot(folder(model, files=files, settings=settings, shop=persona or {"ask": "answer"}))

    return start


def runs(bot):
    path = bot.path / "personas/shop/ledger"
    return len(path.read_text()) if path.exists() else 0


async def said(bot, text=QUESTION, **asker):
    return (await ask(bot.core, Question(text=text, **asker))).answer.text


async def test_a_models_call_is_answered_from_the_store_after_a_restart_and_why_says_so(shop, model):
    code = "@tool(cache=True)\ndef price(fruit: str, kilos: int = 1): return f'{ran()} crowns'"
    bot = await shop(code, tools=["price"])
    model.script(Call("price", fruit="plum"), "There you go.")
    await bot.ask("What do plums cost?")
    await bot.restart()
    model.script(Say(Call("price", kilos=1, fruit="plum"), Call("price", fruit="pear")), "There you go.")
    await bot.ask("What do plums and pears cost?", by="bob")
    assert results(model) == ["1 crowns", "2 crowns"]
    [why] = await bot.command("/walkon-admin why")
    assert "**Cache:** `price` was not run; its result was stored under a minute ago" in why.text


async def test_a_result_never_crosses_workspaces(shop):
    bot = await shop()
    answers = [await said(bot, workspace=each) for each in ("a", "b", "a")]
    assert answers == ["Plum number 1", "Plum number 2", "Plum number 1"]


@pytest.mark.parametrize("given", ["asker", "{'who': [asker]}"])
async def test_a_result_that_took_an_asker_never_crosses_members(shop, given):
    code = f"""
        @tool(cache=True)
        def step(who): return f"Plum number {{ran()}}"
        def answer(conversation, asker: Asker): return step({given})
    """
    bot = await shop(code)
    answers = [await said(bot, user=each) for each in ("ann", "bob", "ann")]
    assert answers == ["Plum number 1", "Plum number 2", "Plum number 1"]


async def test_new_code_runs_again_but_the_same_code_saved_again_does_not(shop):
    helper = "personas/shop/helpers.py"
    bot = await shop(COUNTING + "    import helpers", files={helper: "A = 1\n"})
    await said(bot)
    write_folder(bot.path, {helper: b"A = 1\r\n"})
    assert await said(bot) == "Plum number 1"
    write_folder(bot.path, {helper: "A = 222\n"})
    assert await said(bot) == "Plum number 2"


async def test_a_number_of_seconds_ends_a_result(shop, monkeypatch):
    bot = await shop(COUNTING.replace("cache=True", "cache=600"))
    await said(bot)
    assert await said(bot) == "Plum number 1"
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert await said(bot) == "Plum number 2"


@pytest.fixture(params=["sqlite", "postgres"])
async def two_machines(request, shop):
    with fresh_database() if request.param == "postgres" else nullcontext() as address:
        first = await shop(settings={"database": address})
        second = await RunningBot(first.path).start()
        yield first, second
        await second.stop()
        await first.stop()


async def test_equal_calls_at_the_same_time_run_once_on_several_machines(two_machines, monkeypatch):
    first, second = two_machines
    waiting, get = asyncio.Event(), tool_results.get

    async def watched(*arguments):
        if (stored := await get(*arguments)) and stored.result is None:
            waiting.set()
        return stored

    monkeypatch.setattr(tool_results, "get", watched)
    asking = asyncio.gather(*(said(bot, SLOW, workspace="W1") for bot in (first, second) * 4))
    await waiting.wait()
    write_folder(first.path, {"personas/shop/go on": ""})
    assert set(await asking) == {"Plum number 1"}
    assert runs(first) == 1
    [cleared] = await first.command("/walkon-admin cache clear")
    assert cleared.text == "Erased 1 stored result."


async def test_the_claim_of_a_process_that_died_is_taken_over(database):
    origin = tool_results.Origin(workspace="w", member="ann", message="m", channel="c")
    async with database.write() as connection:
        await tool_results.claim(connection, "key", "dead", origin, time.time(), time.time() + 0.05)
    async with cache.Cache().slot(database, "key", origin, seconds=None, inbox_id=None) as slot:
        slot.result = {"value": "new"}
    async with database.write() as connection:
        await tool_results.finish(connection, "key", "dead", {"value": "late"}, time.time(), None)
        assert (await tool_results.get(connection, "key", time.time())).result == {"value": "new"}


@pytest.mark.parametrize("failing", ["raise KeyError", "raise SystemExit", "await asyncio.Event().wait()"])
async def test_a_failure_is_not_stored(shop, model, deadlines, failing):
    code = f"""
        @tool(cache=True, timeout={deadlines.SECONDS})
        async def price():
            if ran() == 1:
                {failing}
            return "40 crowns"
    """
    bot = await shop(code, tools=["price"])
    model.script(Call("price"), "That failed.", Say(Call("price"), Call("price")), "There you go.")
    asking = asyncio.create_task(bot.ask("What do plums cost?"))
    if "wait" in failing:
        await until(lambda: runs(bot))
        await deadlines.expire()
    await asking
    await bot.ask("What do plums cost?")
    assert results(model) == ["40 crowns", "40 crowns"]
    assert runs(bot) == 2


async def test_a_result_comes_back_as_its_return_type(shop):
    code = """
        class Crate(pydantic.BaseModel):
            picked: datetime.date
        @dataclasses.dataclass
        class Lorry:
            crates: tuple[Crate, ...]
            photo: bytes
        @tool(cache=True)
        def step(key: pydantic.SecretStr) -> Lorry:
            return Lorry((Crate(picked=datetime.date(2026, 3, ran())),), b"\\xff")
        async def answer(conversation):
            lorries = [await asyncio.to_thread(step, pydantic.SecretStr(key)) for key in "aab"]
            return str([(each.crates[0].picked.day, each.photo[0]) for each in lorries])
    """
    assert await said(await shop(code)) == "[(1, 255), (1, 255), (2, 255)]"


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("object()", "no JSON form"),
        ("'plum ' * 300_000", "over 1,000,000 bytes"),
        ("{'login': 'ghp_' + 'a1B2' * 9}", "holds a secret"),
        ("[secret('SHOP_KEY')]", "holds a secret"),
    ],
)
async def test_a_result_that_cannot_be_stored_is_still_passed_on(shop, caplog, value, why):
    code = f"""
        @tool(cache=True)
        def step(): return ran() and {value}
        def answer(conversation): return step() and step() and "Plums there are."
    """
    bot = await shop(code, files={".env": "SHOP_KEY=a1B2-walnut\n"})
    assert await said(bot) == "Plums there are."
    assert runs(bot) == 2
    assert why in caplog.text
    assert b"a1B2" not in bot.stored_bytes()


@pytest.mark.parametrize(
    ("body", "logged"),
    [
        ("return step(1)", "await asyncio.to_thread(step, …)"),
        ("return await asyncio.to_thread(step, iter([1]))", "arguments must be plain values"),
        ("tool(cache=True)(lambda: conversation)", "a function at the top of its file"),
    ],
)
async def test_a_use_that_cannot_work_is_refused_with_the_fix(shop, caplog, body, logged):
    bot = await shop(
        f"@tool(cache=True)\ndef step(x): return str(ran())\nasync def answer(conversation): {body}"
    )
    await said(bot)
    assert logged in caplog.text
    assert runs(bot) == 0


async def test_forget_me_erases_the_results_of_that_members_messages(shop):
    bot = await shop()
    await bot.ask(QUESTION)
    await bot.ask("And how many pears are there?", by="bob")
    await press(bot, await bot.command("/walkon forget-me", by="ann"), "Forget me", by="ann")
    assert b"Plum number 1" not in bot.stored_bytes()
    assert await said(bot, "And how many pears are there?", workspace="W1") == "Plum number 2"


async def test_deleting_the_message_erases_its_result_even_while_that_is_being_made(shop):
    bot = await shop()
    await bot.receiver.receive(bot.message(SLOW))
    await until(lambda: runs(bot))
    await bot.receiver.deleted(bot.last.place, bot.last.id)
    write_folder(bot.path, {"personas/shop/go on": ""})
    await bot.settled()
    assert await said(bot, SLOW, workspace="W1") == "Plum number 2"


async def test_old_results_are_pruned(shop):
    bot = await shop()
    await said(bot)
    async with bot.core.database.write() as connection:
        await retention.prune(connection, traces_before=time.time() + 1, history_before=None)
    assert await said(bot) == "Plum number 2"


async def test_an_admin_clears_their_own_workspace_and_runs_without(shop):
    bot = await shop()
    await said(bot, workspace="other")
    await said(bot, workspace="W1")
    await bot.command("/walkon-admin cache clear", by="ann")
    [cleared] = await bot.command("/walkon-admin cache clear")
    assert cleared.text == "Erased 1 stored result."
    assert await said(bot, workspace="other") == "Plum number 1"
    assert await said(bot, workspace="W1") == "Plum number 3"
    await bot.command("/walkon-admin cache off")
    assert await said(bot, workspace="W1") == "Plum number 4"
    await bot.command("/walkon-admin cache on")
    assert await said(bot, workspace="W1") == "Plum number 3"


async def test_the_folder_keeps_it_off_whatever_an_admin_says(shop):
    bot = await shop(settings={"tool_cache": False})
    [reply] = await bot.command("/walkon-admin cache on")
    assert "stays off" in reply.text
    assert [await said(bot, workspace="W1") for _ in "ab"] == ["Plum number 1", "Plum number 2"]
