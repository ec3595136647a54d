from tests.contract.cast import start
from tests.drivers.fixtures import on
from walkon.cli.diagnosis import diagnose
from walkon.folder.loading import load_folder


@on("discord")
async def test_setup_and_doctor_name_a_role_that_cannot_be_notified(bot, chat):
    role = chat.fake.add_role(chat.workspace, "Oncall", mentionable=False)
    await start(bot, model=None)

    saved = await chat.command("/walkon-admin setup", setting="notify", value=role.mention)
    assert "Role Oncall: It is not mentionable" in saved.text
    assert "Role Oncall" in [each.subject async for each in diagnose(load_folder(bot.path)) if not each.ok]

    role.mentionable = True
    assert "not mentionable" not in (await chat.command("/walkon-admin setup")).text
