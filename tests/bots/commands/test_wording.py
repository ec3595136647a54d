import ast
import re
from pathlib import Path

import bots.commands
from bots.admin import errors
from bots.wording.phrasebook import Phrasebook
from tests.bots.commands.using import ERROR, run
from tests.harness import helpdesk, member

PHRASES = Phrasebook().phrases()


def placeholders(line):
    return set(re.findall(r"\{(\w+)\}", PHRASES[line]))


def test_every_placeholder_of_a_command_is_filled():
    for path in Path(bots.commands.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_fill = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "fill"
            if is_fill and (line := getattr(node.args[0], "attr", "")):
                assert placeholders(line) == {keyword.arg for keyword in node.keywords}, line


def test_every_refusal_has_a_line_that_takes_its_facts():
    for kind in errors.AdminError.__subclasses__():
        facts = {each.name for each in getattr(kind, "__dataclass_fields__", {}).values() if each.repr}
        assert placeholders(kind.__new__(kind).line) == facts, kind


async def test_a_long_path_keeps_its_file_name(start_bot):
    name = "travel-and-expenses-policy-for-contractors-and-agency-staff-2031-revised-final-second-draft.md"
    pages = {f"knowledge/{'deep/' * 20}{each}": "# Travel\n\nTake the train." for each in (name, "short.md")}
    listed = await run(await start_bot(helpdesk() | pages), "/walkon-admin docs list")

    assert f"`…/{name}`" in listed
    assert "/deep/short.md`" in listed
    assert "`knowledge/vpn.md`" in listed


async def test_those_to_notify_are_shown_by_name(bot):
    bot.platform.members["W1", "U2"] = member("uma")

    saved = await run(bot, "/walkon-admin setup notify <!subteam^S1|@it-team> U2 <@&77>")
    await bot.command("/walkon-admin setup staff_channel here")

    assert "notifying @it-team, Uma, <@&77>" in saved
    assert "notifying @it-team, Uma, <@&77>" in await run(bot, "/walkon-admin status")


async def test_restoring_an_unedited_persona_says_that_there_is_nothing_to_undo(bot):
    assert "nothing to undo" in await run(bot, "/walkon-admin persona restore it")


async def test_an_id_in_a_suggested_command_can_be_pasted(start_bot):
    bot = await start_bot(helpdesk(default_persona="it") | {"personas/front_desk.yaml": {"name": "Dee"}})

    assert "persona edit front_desk`" in await run(bot, "/walkon-admin persona create front_desk")


async def test_why_gives_the_time_in_its_headline(bot):
    await bot.ask(ERROR)

    [told] = await bot.command("/walkon-admin why")

    assert told.text.startswith("**Answered** · `it` · under a minute ago\n")
    assert told.notes == ()


async def test_the_heads_of_stats_are_words_that_can_be_changed(start_bot):
    bot = await start_bot(helpdesk(wording={"column_quoted": "Zitiert"}))
    await bot.ask(ERROR)

    assert "Persona Asked Written Zitiert Suggested Unknown Votes" in await run(bot, "/walkon-admin stats")
