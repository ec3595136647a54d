"""Slash commands, and who may use them."""

from tests.contract.cast import VPN, start
from tests.drivers.fixtures import everywhere, on


@everywhere
async def test_a_binding_survives_a_restart_until_it_is_undone(bot, chat, model):
    await start(bot)

    bound = (await chat.command("/walkon-admin bind", persona="it")).one
    assert "Ida" in bound.text
    assert "mention" in bound.text
    assert bound.only_for is chat.admin

    await bot.restart()
    assert (await chat.ask("ping")).one.text == "Pong from IT."
    assert "Ida" in (await chat.command("/walkon-admin status")).text

    await chat.command("/walkon-admin unbind")
    model.script("On the left.")
    assert (await chat.ask("Where is the kitchen?")).one.speaker == "Dot"


async def test_bind_says_what_to_fix_where_the_bot_cannot_post(bot, chat):
    locked = chat.add_channel("locked")
    chat.lock_out(locked)
    await start(bot)

    refusal = (await chat.command("/walkon-admin bind", locked, persona="it")).one

    assert {"discord": "Allow Send Messages", "slack": "/invite"}[chat.name] in refusal.text
    assert refusal.only_for is chat.admin
    assert bot.stored_rows()["channels"] == []


async def test_listen_changes_what_wakes_the_bot(bot, chat):
    await start(bot, persona="it", model=None)
    question = "How do I reset the VPN?"

    await chat.command("/walkon-admin listen", mode="all")
    assert VPN in (await chat.say(question)).one.text
    await chat.command("/walkon-admin listen", mode="off")
    assert await chat.ask(question) == []
    await chat.command("/walkon-admin listen", mode="mention")
    assert await chat.say(question) == []
    assert VPN in (await chat.ask(question)).one.text


async def test_only_admins_bind_and_the_settings_can_name_more(bot, chat):
    named, grouped = chat.add_member("Ben"), chat.add_member("Cem")
    await start(bot, admins=[named.id, chat.add_group(grouped)])

    refusal = (await chat.command("/walkon-admin bind", by=chat.ana, persona="it")).one
    assert (refusal.text, refusal.only_for) == ("Only admins can do that.", chat.ana)
    assert bot.stored_rows()["channels"] == []

    for admin in (named, grouped, chat.admin):
        assert "Ida" in (await chat.command("/walkon-admin bind", by=admin, persona="it")).one.text


async def test_commands_take_a_channel_a_member_and_a_group_as_picked_from_the_list(bot, chat):
    staff, ben = chat.add_channel("staff"), chat.add_member("Ben")
    helpers = chat.add_group(ben)
    channel, member, group = chat.picked(staff, ben, helpers)
    await start(bot, persona="it", model=None)

    await chat.command("/walkon-admin setup", setting="staff_channel", value=channel)
    await chat.command("/walkon-admin setup", setting="notify", value=f"{group} {member}")

    answer = (await chat.ask("How do I reset the VPN?")).one
    assert (await chat.click(answer, "Ask a person")).at(staff).one.notified == {helpers, ben.id}
    assert "Ben" in (await chat.command("/walkon-admin forget", member=member)).one.text


@everywhere
async def test_a_members_commands_are_answered_for_them_alone(bot, chat):
    await start(bot, persona="it", model=None)

    answer = await chat.command("/walkon ask", question="How do I reset the VPN?")
    cast, commands = await chat.command("/walkon cast"), await chat.command("/walkon help")

    assert (answer.one.speaker, VPN in answer.text) == ("Ida", True)
    assert "Laptops and the VPN." in cast.text
    assert all(f"/walkon {name}" in commands.text for name in ("ask", "cast", "reset", "help"))
    assert all(post.only_for is chat.ana for post in answer + cast + commands)
    assert VPN in (await chat.click(answer.one, "Show passage")).one.text


@everywhere
async def test_reset_starts_the_conversation_afresh(bot, chat, model):
    await start(bot)
    model.script("On the left.", "Until six.")
    await chat.dm("Where is the kitchen?")

    assert "afresh" in (await chat.command("/walkon reset", chat.ana.direct)).one.text

    await chat.dm("How long is the office open?")
    assert "kitchen" not in model.prompt()


async def test_a_thread_is_reset_by_a_shortcut_and_only_by_its_asker(bot, chat, model):
    await start(bot)
    model.script("On the left.", "Until six.")
    answer = (await chat.ask("Where is the kitchen?")).one

    refusal = await chat.shortcut(answer.raw, "Reset conversation", by=chat.add_member("Ben"))
    assert "Only the person who started" in refusal.text
    assert "afresh" in (await chat.shortcut(answer.raw, "Reset conversation", by=chat.ana)).text

    await chat.ask("How long is the office open?", answer.where)
    assert "kitchen" not in model.prompt()


@on("discord")
async def test_discord_completes_personas_for_admins_only(bot, chat, monkeypatch):
    monkeypatch.setattr("adapters.discord.interactions.PATIENCE", 90)
    await start(bot)

    async def suggested(member):
        typing = member.autocomplete(chat.general, "/walkon-admin bind", persona="i")
        return (await typing.answered()).choices

    assert await suggested(chat.admin) == ["it"]
    assert await suggested(chat.ana) == []
