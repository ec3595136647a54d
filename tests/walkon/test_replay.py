"""`walkon replay`, and `walkon check` on what was edited in chat."""

import asyncio

import pytest

from bots.admin import personas
from tests.bots.admin.test_preview import E4012, acting
from tests.bots.commands.using import ERROR, UNKNOWN
from tests.harness import VPN_PAGE, helpdesk, write_folder
from tests.walkon.test_command_line import walkon


async def shell(bot, *arguments):
    return await asyncio.to_thread(walkon, bot.path, *arguments)


@pytest.fixture
async def bot(start_bot):
    return await start_bot(helpdesk(persona={"tests": [E4012]}))


async def test_replay_shows_what_an_edit_of_the_folder_changes(bot):
    assert "No public questions" in (await shell(bot, "replay")).stdout
    await bot.follow_up(await bot.ask("How do I set up the VPN?"), "does it start by itself?")
    await bot.ask(f"{ERROR} \x1b[2J")
    await bot.ask(UNKNOWN)
    await bot.dm(f"{ERROR} Between us.")
    assert (await shell(bot, "replay")).stdout == "Acme: 0 of 4 answers would change.\n"

    write_folder(bot.path, {"knowledge/vpn.md": VPN_PAGE.replace("has expired", "was revoked")})
    result = await shell(bot, "replay")

    _, was, was_text, now, now_text, _, total = result.stdout.splitlines()
    assert (was, now) == (
        "  was  it, answered from knowledge/vpn.md",
        "  now  it, answered from knowledge/vpn.md",
    )
    assert "has expired" in was_text
    assert "was revoked" in now_text
    assert total == "Acme: 1 of 4 answers would change."
    assert "\x1b" not in result.stdout
    assert result.exit_code == 0


async def test_a_models_answer_changes_only_with_its_passage(start_bot, model):
    bot = await start_bot(helpdesk(model))
    model.script("That is an expired certificate, so renew it in the portal.")
    await bot.ask(ERROR)
    assert "0 of 1 answer" in (await shell(bot, "replay")).stdout

    write_folder(bot.path, {"knowledge/vpn.md": VPN_PAGE.replace("has expired", "was revoked")})

    assert "was  it, answered by the model" in (await shell(bot, "replay")).stdout


async def test_replay_names_the_workspaces_that_it_knows(bot):
    result = await shell(bot, "replay", "--workspace", "nowhere")

    assert result.exit_code == 1
    assert "W1" in result.stderr


async def test_check_runs_the_tests_of_the_file_and_of_its_edit(bot):
    assert "1 ok, 0 failed" in (await shell(bot, "check")).stdout
    text = "tests: [{say: hello, contains: zebra}]"
    await personas.save(await acting(bot), "it", text, despite_tests=True)

    result = await shell(bot, "check")

    assert f"ok      it: “{ERROR}”" in result.stdout
    assert "FAILED  In Acme, as edited: it: “hello”" in result.stdout
    assert result.exit_code == 1


async def test_check_warns_of_an_edit_whose_colleague_has_left_the_folder(start_bot):
    bot = await start_bot(helpdesk(default_persona="it") | {"personas/hr.yaml": {"name": "Hana"}})
    await personas.save(await acting(bot), "it", "name: Ida\nhandoff: [hr]")
    (bot.path / "personas/hr.yaml").unlink()

    result = await shell(bot, "check")

    assert "it.yaml:2: `handoff` names `hr`" in result.stdout
    assert result.exit_code == 0
