from dataclasses import replace

import pytest

from bots.chat.inbound import Command
from bots.commands.actions import Rights
from bots.commands.catalog import BUTTONS, COMMANDS, FORMS, MENU, SHORTCUTS
from bots.conversation.buttons import Payload
from storage import buttons
from tests.bots.commands.using import ERROR, HELPER, press, press_id, run, shortcut, submit, text_of
from tests.harness import ADMIN, helpdesk, member

REFUSALS = ("Only admins can do that.", "Only staff can do that.", "That button is for the person who asked.")


class Bare(Payload):
    kind = "bare"


async def test_a_member_can_use_nothing_that_is_not_for_members(bot):
    post = await bot.ask(ERROR)
    kinds = [kind for kind, action in (BUTTONS | FORMS).items() if Rights.MEMBER not in action.rights]
    rows = [
        replace(Bare().row("W1", member="ann"), kind="cue", data={"cue": kind[4:]})
        if kind.startswith("cue:")
        else replace(Bare().row("W1", member="ann"), kind=kind)
        for kind in kinds
    ]
    async with bot.core.database.write() as connection:
        await buttons.add(connection, rows)

    replies = [await run(bot, f"/walkon-admin {each.name}", by="eve") for each in COMMANDS if each.admin]
    replies += [text_of(await press_id(bot, row.id, by="eve")) for row in rows]
    for name, action in SHORTCUTS.items():
        if Rights.MEMBER not in action.rights:
            replies.append(text_of(await shortcut(bot, name, post, by="eve")))

    assert set(replies) == set(REFUSALS)
    assert await run(bot, "/walkon-admin audit") == "Nothing has been changed from chat."


async def test_staff_teach_but_do_not_administer(bot):
    assert await run(bot, "/walkon-admin pause", by=HELPER) == "Only admins can do that."
    assert "No gaps" in await run(bot, "/walkon-admin gaps", by=HELPER)
    assert "bind" not in await run(bot, "/walkon-admin help", by=HELPER)


async def test_settings_can_name_more_admins(start_bot):
    bot = await start_bot(helpdesk(admins=["MODS"]))

    assert "Paused" in await run(bot, "/walkon-admin pause", by=member("mo", roles=("MODS",)))


async def test_a_form_is_checked_again_when_it_comes_back(bot):
    form = await bot.command("/walkon-admin faq add")

    response = await submit(bot, form, by=replace(ADMIN, is_admin=False), question="Lunch?", answer="At one.")

    assert text_of(response) == "Only staff can do that."
    assert "no approved answers" in await run(bot, "/walkon-admin faq list")


async def test_a_button_works_only_in_its_own_workspace(start_bot):
    bot = await start_bot(helpdesk(workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    button = (await bot.ask(ERROR)).button("Show passage")

    assert "expired" in text_of(await press_id(bot, button, by="bob"))
    assert "no longer works" in text_of(
        await press_id(bot, button, by=ADMIN, place=bot.place(workspace="W2"))
    )


@pytest.mark.parametrize(
    ("who", "where"),
    [
        ({"is_guest": True}, {}),
        ({"is_outsider": True}, {}),
        ({}, {"is_shared": True}),
        ({"is_admin": True}, {"workspace": "W9"}),
    ],
)
async def test_those_whom_we_do_not_serve_get_nothing(bot, who, where):
    by, place = member("gus", **who), bot.place(**where)
    button = (await bot.ask(ERROR)).button("Show passage")

    assert "only answer members" in await run(bot, f"/walkon ask {ERROR}", by=by, place=place)
    assert "only answer members" in text_of(await press_id(bot, button, by=by, place=place))


async def test_not_even_an_admin_opens_a_private_reply(start_bot):
    bot = await start_bot(helpdesk(persona={"private": True}))
    bot.platform.closed_dms.add("ann")
    post = await bot.ask(ERROR)

    refused, _ = await bot.click(post, "Show me", by=ADMIN)
    shown, _ = await bot.click(post, "Show me")

    assert text_of(refused) in REFUSALS
    assert "expired" in text_of(shown)
    assert text_of(await press(bot, shown, "Show passage", by=ADMIN)) in REFUSALS


@pytest.fixture
async def two_servers(start_bot):
    bot = await start_bot(helpdesk(workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    bot.platform.members |= {("W1", "ann"): member("ann"), ("W2", "ann"): member("ann")}
    return bot


async def test_a_command_in_a_dm_asks_once_which_server(two_servers):
    bot, direct = two_servers, two_servers.place("Dann", workspace="", is_direct=True)

    await press(
        bot, await bot.command("/walkon cast", by="ann", place=direct), "Other", by="ann", place=direct
    )

    assert "Ida" in await run(bot, "/walkon cast", by="ann", place=direct)
    assert "only answer members" in await run(bot, "/walkon cast", by="zed", place=direct)


async def test_choosing_a_server_answers_the_waiting_dm_once(two_servers):
    question = await two_servers.dm(ERROR, workspace="")

    _, [answer] = await two_servers.click(question, "Other")
    _, again = await two_servers.click(question, "Acme")

    assert ("expired" in answer.text, answer.place.workspace, again) == (True, "W2", [])


async def test_only_admins_are_offered_completions(bot):
    command = Command(id="c", place=bot.place(), author=ADMIN, admin=True, line="bind")

    assert await bot.receiver.suggest(command, "persona", "I") == ["it"]
    assert await bot.receiver.suggest(command, "persona", "x") == []
    assert not await bot.receiver.suggest(replace(command, author=member("eve")), "persona", "")


async def test_a_fault_in_an_action_is_logged_and_the_member_is_told(bot, caplog):
    bot.platform.channels = None

    assert "Something went wrong" in await run(bot, "/walkon-admin status")
    assert "TypeError" in caplog.text


async def test_the_admins_wording_is_used(start_bot):
    bot = await start_bot(helpdesk(wording={"only_admins": "Nur für Admins."}))

    assert await run(bot, "/walkon-admin pause", by="eve") == "Nur für Admins."


def test_the_menu_fits_both_platforms():
    assert len(MENU.shortcuts) <= 5
    assert max(len(shortcut.label) for shortcut in MENU.shortcuts) <= 24
    assert len({spec.name.split()[0] for spec in MENU.commands if spec.admin}) <= 25
    described = [*MENU.commands, *(option for spec in MENU.commands for option in spec.options)]
    assert max(len(each.description) for each in described) <= 100
