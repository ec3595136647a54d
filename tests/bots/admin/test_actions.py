"""The actions check rights and keep the audit log by themselves, with no chat around them."""

import pytest

from bots.admin import channels, documents, errors, members, personas, reports
from bots.admin.actor import Actor
from bots.wording.admin import AdminLines
from bots.wording.commands import CommandLines
from tests.bots.commands.using import run
from tests.harness import ADMIN, helpdesk, member

CHANGES = {
    "bind": lambda actor: channels.bind(actor, actor.persona("it")),
    "unbind": channels.unbind,
    "listen": lambda actor: channels.listen(actor, "all", None),
    "pause": lambda actor: channels.pause(actor, everywhere=True),
    "resume": lambda actor: channels.resume(actor, everywhere=True),
    "set up": lambda actor: channels.set_up(actor, channels.Setup(default_staff=True), described="staff"),
    "save a persona": lambda actor: personas.save(actor, "hr", "name: Harriet"),
    "forget": lambda actor: members.forget(actor, "bob"),
}


@pytest.fixture
async def bot(start_bot):
    return await start_bot(helpdesk())


async def acting(bot, who):
    workspace = await bot.core.directory.at(bot.place())
    return Actor(core=bot.core, workspace=workspace, member=member(who), place=bot.place())


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
async def test_a_change_is_refused_to_a_member_and_logged_for_an_admin(bot, change):
    with pytest.raises(errors.OnlyAdmins):
        await change(await acting(bot, "eve"))
    await change(admin := await acting(bot, ADMIN))

    assert [entry.member for entry in await reports.changes(admin, None)] == [ADMIN.id]


async def test_a_member_gets_no_report(bot):
    eve = await acting(bot, "eve")

    for report in (reports.stats(eve, 7), reports.status(eve), reports.changes(eve, None)):
        with pytest.raises((errors.OnlyAdmins, errors.OnlyStaff)):
            await report
    with pytest.raises((errors.OnlyAdmins, errors.OnlyStaff)):
        documents.listing(eve, eve.persona("it"))


def test_every_error_has_a_line():
    lines = vars(AdminLines()) | vars(CommandLines())

    assert {kind.__new__(kind).line for kind in errors.AdminError.__subclasses__()} <= set(lines)


async def test_an_admins_replies_and_refusals_can_be_reworded(start_bot):
    wording = {"paused_channel": "Pause in {channel}.", "no_such_persona": "Wer ist {typed}?"}
    bot = await start_bot(helpdesk(wording=wording))

    assert await run(bot, "/walkon-admin pause") == "Pause in #general."
    assert "Wer ist" in await run(bot, "/walkon-admin bind nobody")
