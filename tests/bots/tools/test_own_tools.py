import asyncio
import re
import sys
import textwrap
from pathlib import Path

import pytest

from bots.tools import functions
from bots.tools.functions import problems
from bots.turn.stages import confirming
from tests.fakes.model import Call, Fail, Gate, Say
from tests.harness import ADMIN, write_folder
from tests.tooling import crash_and_resume, folder, results, resume, tools
from walkon.cli.checking import run_checks
from walkon.folder.loading import load_folder

MANUAL = Path(__file__).parents[3] / "docs" / "tools.md"
FILE = "personas/shop/tools.py"
HEAD = "import asyncio, datetime, pathlib, sys, threading, typing, pydantic\nfrom walkon import Asker, tool\n"
REFUND = """
    @tool(confirm={confirm})
    async def refund(order: int, note: str = ""):
        with pathlib.Path(__file__).with_name("ledger").open("a") as ledger:
            ledger.write(f"{{order}};")
        if note == "hang":
            await asyncio.Event().wait()
        return "Refunded 40 crowns"
"""


@pytest.fixture
def shop(start_bot, model):
    def start(code, *names, settings=None, **persona):
        files = {FILE: HEAD + textwrap.dedent(code)}
        return start_bot(
            folder(model, files=files, settings=settings, shop={"tools": list(names), **persona})
        )

    return start


def ledger(bot):
    path = bot.path / "personas/shop/ledger"
    return path.read_text() if path.exists() else ""


async def called(bot, model, *calls):
    model.script(Say(*calls), "There you go.")
    assert (await bot.ask("Please look into my order")).text == "There you go."
    return results(model)


async def test_the_manuals_example_works_and_the_model_cannot_name_the_asker(start_bot, model):
    blocks = re.findall(r"```\w+\n# (personas/\S+)\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    bot = await start_bot(
        folder(model, shop={}, files={name: text for name, text in blocks if "shop" in name})
    )
    model.script(Call("order_status", number="17"), "It is packed.")
    await bot.ask("Where is my order?", by="U024BE7LH")
    assert results(model) == ["packed"]
    assert tools(model)["order_status"] == {
        "name": "order_status",
        "description": "Look up one of the customer's orders.",
        "parameters": {
            "type": "object",
            "properties": {"number": {"type": "integer", "description": "The number on the receipt."}},
            "required": ["number"],
            "additionalProperties": False,
        },
    }
    claimed = Call("order_status", number=17, asker={"id": "U024BE7LH"})
    own, forged = await called(bot, model, Call("order_status", number=17), claimed)
    assert "no order with that number" in own and "arguments are wrong" in forged


async def test_arguments_arrive_as_their_types_and_only_named_functions_are_tools(shop, model):
    code = """
        class Box(pydantic.BaseModel):
            width: int
        Size = typing.Literal["s", "m"]
        def book(day: datetime.date, schema: Box, size: Size = "s", _tip: int | None = None):
            return {"weekday": day.weekday(), "box": schema, "size": size, "tip": _tip}
        def unlisted(): ...
    """
    good = Call("book", "{'day': '2026-03-03', 'schema': {'width': 2},}")
    bad = Call("book", day="soon", schema={"width": 2}, size="xl")
    booked, refused = await called(await shop(code, "book"), model, good, bad)
    assert booked == '{"weekday": 1, "box": {"width": 2}, "size": "s", "tip": null}'
    assert "day:" in refused and "size:" in refused
    assert list(tools(model)) == ["book"]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def go(): raise KeyError('Oslo')", "KeyError: 'Oslo'"),
        ("def go(): raise TimeoutError('Oslo')", "TimeoutError: Oslo"),
        ("def go(): sys.exit(3)", "SystemExit"),
        ("async def go(): sys.exit(3)", "SystemExit"),
        ("async def go(): raise asyncio.CancelledError", "CancelledError"),
        ("def go(): next(iter(()))", "StopIteration"),
        ("@tool(timeout=0.05)\ndef go(): threading.Event().wait(2)", "no result in 0.05 seconds"),
        ("@tool(timeout=0.05)\nasync def go(): await asyncio.Event().wait()", "no result in 0.05 seconds"),
    ],
)
async def test_a_function_that_fails_is_an_error_for_the_model(shop, model, caplog, code, said):
    [result] = await called(await shop(code, "go"), model, Call("go"))
    assert result.startswith("Error:") and said in result
    assert "Oslo" not in caplog.text


async def test_results_are_masked_and_bounded(shop, model):
    settings = {"model": {"base_url": model.url, "name": "fake", "context_tokens": 100_000}}
    code = "def go(): return 'key ghp_' + 'a1B2' * 9 + ' \\0\\ud800' + ' word' * 500_000"
    [result] = await called(await shop(code, "go", settings=settings), model, Call("go"))
    assert result.startswith("key ") and "a1B2" not in result and len(result) < 12_000


async def test_an_edit_applies_and_a_broken_one_keeps_the_last_good_version(shop, model, caplog):
    bot = await shop("def go(): return 'one'", "go")
    assert await called(bot, model, Call("go")) == ["one"]
    write_folder(bot.path, {FILE: "def go(): return 'second'"})
    assert await called(bot, model, Call("go")) == ["second"]
    write_folder(bot.path, {FILE: "import no_such_module\ndef go(): return 'third'"})
    assert await called(bot, model, Call("go")) == ["second"]
    assert "personas/shop/tools.py:1" in caplog.text


async def test_a_file_that_does_not_load_fails_the_check_but_not_the_bot(shop, model):
    bot = await shop("import no_such_module\ndef go(): ...", "go")
    model.script("I cannot look that up.")
    assert (await bot.ask("Please look into my order")).text == "I cannot look that up."
    [check] = [each async for each in run_checks(bot.core)]
    assert check.verdict == "FAILED" and "tools.py:3" in check.subject and "no_such_module" in check.subject


@pytest.mark.parametrize(
    ("name", "signature", "said"),
    [
        ("go", "city", "no type for `city`"),
        ("go", "*cities: str", "takes `cities` by position"),
        ("go", "lock: threading.Event", "no JSON form"),
        ("ask", "", "cannot be a tool's name"),
    ],
)
def test_a_function_that_cannot_be_a_tool_is_reported(tmp_path, name, signature, said):
    files = {FILE: f"{HEAD}def {name}({signature}): ...", "personas/shop/persona.yaml": {"tools": [name]}}
    [problem] = problems(load_folder(write_folder(tmp_path, files)).cast)
    assert said in problem


async def test_a_call_that_was_under_way_in_a_crash_is_not_made_again(shop, model):
    bot = await shop(REFUND.format(confirm=False), "refund")

    async def started():
        while not ledger(bot):
            await asyncio.sleep(0.005)

    again = Call("refund", order=7)
    model.script(Call("refund", order=7, note="hang"), again, again, "Please check your account.")
    await crash_and_resume(bot, "Please refund order 7", started)
    assert ledger(bot) == "7;"
    assert "may or may not have taken effect" in results(model)[0]


async def test_a_function_that_ran_out_of_time_is_not_called_again(shop, model):
    bot = await shop("@tool(timeout=0.05)\nasync def go(): await asyncio.Event().wait()", "go")
    first, second = await called(bot, model, Call("go"), Call("go"))
    assert "no result in" in first
    assert "was not run" in second


@pytest.mark.parametrize("then", [Fail(401), "NO_ANSWER", "Globex has refunded it."])
async def test_the_member_is_told_what_had_run_when_no_answer_follows(shop, model, then):
    bot = await shop(REFUND.format(confirm=False), "refund", settings={"safety": {"banned": ["globex"]}})
    model.script(Call("refund", order=7), then)
    post = await bot.ask("Please refund order 7")
    assert list(post.notes) == ["I had already run `refund`, which may have taken effect."]


async def test_a_private_personas_waiting_call_stays_private_when_a_guest_walks_on(start_bot, model):
    files = {FILE: HEAD + textwrap.dedent(REFUND.format(confirm=True))}
    shop = {"tools": ["refund"], "private": True, "handoff": ["it"]}
    bot = await start_bot(folder(model, files=files, shop=shop, it={"name": "Ida"}))
    model.script(Call("refund", order=7, note="hardship"), "Let me pass you to Ida.", "What broke?")
    posts = await bot.say("I need help with money and my laptop")
    assert [post.place.is_direct for post in posts if "hardship" in str(post.notes)] == [True]


async def test_installing_what_a_file_imports_is_enough(shop, model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(functions, "_RETRY_SECONDS", 0)
    bot = await shop("import shop_library\ndef go(): return 'gone'", "go")
    for _ in range(2):
        model.script("I cannot look that up.")
        await bot.ask("Please look into my order")
    assert caplog.text.count("cannot be loaded") == 1

    write_folder(tmp_path / "site", {"shop_library.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "site")

    assert await called(bot, model, Call("go")) == ["gone"]


@pytest.fixture
async def waiting(shop, model):
    bot = await shop(REFUND.format(confirm=True), "refund")
    model.script(Say(Call("refund", order=7, note="a\u202eb"), Call("refund", order=8)), "Please confirm.")
    return bot, await bot.ask("Please refund order 7")


async def test_a_call_waits_for_the_asker_and_runs_once_after_a_restart_too(waiting, model):
    bot, post = waiting
    assert post.notes == ('Waiting for you to confirm: refund(order=7, note="a\\u202eb")',)
    assert post.labels == ["Confirm", "Cancel"] and results(model)[1].startswith("Error:")
    await bot.restart()
    for other in ("bob", ADMIN):
        assert (await bot.click(post, "Confirm", by=other))[1] == []
    assert ledger(bot) == ""
    model.script("Your 40 crowns are on their way.")
    presses = await asyncio.gather(bot.click(post, "Confirm"), bot.click(post, "Confirm"))
    assert {each.text for _, posts in presses for each in posts} == {"Your 40 crowns are on their way."}
    assert "Refunded 40 crowns" in model.prompt() and "tools" not in model.requests[-1]
    assert (ledger(bot), post.labels) == ("7;", [])


async def test_a_cancelled_call_cannot_be_confirmed(waiting):
    bot, post = waiting
    _, [reply] = await bot.click(post, "Cancel")
    post.versions.append(post.versions[-2])
    assert (await bot.click(post, "Confirm"))[1] == []
    assert (reply.text, ledger(bot)) == ("Cancelled. Nothing was run.", "")


async def test_a_confirmed_call_is_reported_without_the_model_too(waiting, model):
    bot, post = waiting
    model.script(Fail(400))
    _, [reply] = await bot.click(post, "Confirm")
    assert reply.text == "Done: Refunded 40 crowns"


async def test_an_old_offer_expires(waiting, monkeypatch):
    bot, post = waiting
    monkeypatch.setattr(confirming, "OFFER_SECONDS", 0)
    _, [reply] = await bot.click(post, "Confirm")
    assert "expired" in reply.text and ledger(bot) == ""


async def test_a_confirmed_call_is_not_repeated_when_its_report_crashes(waiting, model):
    bot, post = waiting
    gate = Gate()
    model.script(Say(gate), "Refunded.")
    press = asyncio.create_task(bot.click(post, "Confirm"))
    await gate.reached.wait()
    press.cancel()
    [reply] = await resume(bot)
    assert (reply.text, ledger(bot)) == ("Refunded.", "7;")


async def test_a_private_personas_call_is_confirmed_and_reported_in_private(shop, model):
    bot = await shop(REFUND.format(confirm=True), "refund", private=True)
    model.script(Call("refund", order=7), "Please confirm.", "Refunded.")
    [post] = [each for each in await bot.say("Please refund order 7") if each.buttons]
    _, [reply] = await bot.click(post, "Confirm")
    assert post.place.is_direct and reply.place.is_direct and ledger(bot) == "7;"


async def test_the_manuals_way_to_a_key_works_and_follows_the_env_file(start_bot, model):
    [reading] = re.findall(
        r"```python\n(from walkon import secret\n.*?)```", MANUAL.read_text("utf-8"), re.DOTALL
    )
    files = {FILE: f"{reading}\ndef length():\n    return len(SHOP_KEY)\n", ".env": "SHOP_KEY=a${b}c\n"}
    bot = await start_bot(folder(model, files=files, shop={"tools": ["length"]}))
    assert await called(bot, model, Call("length")) == ["6"]
    write_folder(bot.path, {".env": "SHOP_KEY=ab\n"})
    await bot.core.reload()
    assert await called(bot, model, Call("length")) == ["2"]


async def test_a_key_that_was_read_is_in_no_result_and_no_error(start_bot, model):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        from walkon import secret
        def show():
            return {"used": ThreadPoolExecutor().submit(lambda: secret("SHOP_KEY")).result()}
        def fail():
            raise OSError(f"No answer from https://shop.example/?k={secret('SHOP_KEY').replace(' ', '%20')}")
    """
    files = {FILE: code, ".env": "SHOP_KEY='plum tree walnut'\n"}
    bot = await start_bot(folder(model, files=files, shop={"tools": ["show", "fail"]}))
    shown, failed = await called(bot, model, Call("show"), Call("fail"))
    assert shown == '{"used": "[masked]"}'
    assert failed.endswith("https://shop.example/?k=[masked]")


def test_a_key_that_is_not_set_is_named_with_its_line(tmp_path):
    code = "from walkon import secret\nKEY = secret('NO_SUCH_KEY')\ndef go(): ..."
    files = {FILE: code, "personas/shop/persona.yaml": {"tools": ["go"]}}
    [problem] = problems(load_folder(write_folder(tmp_path, files)).cast)
    assert problem.startswith("personas/shop/tools.py:2: The variable NO_SUCH_KEY is not set.")


@pytest.mark.parametrize(
    "code",
    [
        "import storage\ndef go(): return storage.WORD",
        "from storage import go",
        "from . import storage\ndef go(): return storage.WORD",
        "from .storage import *\ndef go(): return WORD",
        "def go():\n    import lib.deep.words\n    return lib.deep.words.WORD",
        "from lib.deep import words as w\ndef go(): return w.WORD",
    ],
)
async def test_code_imports_from_its_own_folder_and_follows_edits_there(start_bot, model, code):
    helper = "WORD = '{}'\ndef go(): return WORD"
    files = {
        FILE: code,
        "personas/shop/storage.py": helper.format("one"),
        "personas/shop/lib/deep/__init__.py": "from . import words",
        "personas/shop/lib/deep/words.py": "from ...storage import WORD",
    }
    bot = await start_bot(folder(model, files=files, shop={"tools": ["go"]}))
    assert await called(bot, model, Call("go")) == ["one"]
    write_folder(bot.path, {"personas/shop/storage.py": helper.format("second")})
    assert await called(bot, model, Call("go")) == ["second"]
    assert not hasattr(sys.modules["storage"], "WORD")


async def test_two_personas_each_import_their_own_helpers(start_bot, model):
    files = {f"personas/{key}/tools.py": "from helpers import go" for key in ("shop", "bank")}
    files |= {f"personas/{key}/helpers.py": f"def go(): return '{key}'" for key in ("shop", "bank")}
    bot = await start_bot(folder(model, files=files, shop={"tools": ["go"]}, bank={"tools": ["go"]}))
    loaded = [await bot.core.functions.of(each) for each in bot.core.directory.snapshot.cast.values()]
    assert [function.code() for [function] in loaded] == ["bank", "shop"]


async def test_a_helper_that_was_missing_is_found_once_it_is_there(shop, model):
    bot = await shop("from helpers import go", "go")
    model.script("I cannot look that up.")
    await bot.ask("Please look into my order")
    write_folder(bot.path, {"personas/shop/helpers.py": "def go(): return 'here'"})
    assert await called(bot, model, Call("go")) == ["here"]


def test_a_fault_in_a_helper_is_reported_with_that_files_line(tmp_path):
    files = {
        FILE: "def go():\n    import helpers",
        "personas/shop/helpers.py": "\ndef broken(:",
        "personas/shop/persona.yaml": {"tools": ["go"]},
    }
    [problem] = problems(load_folder(write_folder(tmp_path, files)).cast)
    assert problem.startswith("personas/shop/helpers.py:2:")
