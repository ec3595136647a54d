from tests.bots.commands.using import ERROR, run, shortcut, text_of
from tests.fakes.model import Say
from tests.harness import ADMIN, helpdesk, model_settings


async def test_an_ignored_message_is_explained_without_its_text(bot):
    await bot.say("my zeppelin is broken", mention=False)

    assert "Not answered**, because it does not mention the bot" in await run(bot, "/walkon-admin why")
    assert b"zeppelin" not in bot.stored_bytes()


async def test_an_answer_is_explained_stage_by_stage(start_bot, model):
    files = helpdesk()
    files["walkon.yaml"]["model"] = model_settings(model, price={"input": 1, "output": 2})
    bot = await start_bot(files)
    model.script(Say("Your VPN certificate has expired [1]."))
    post = await bot.ask(ERROR)

    told = text_of(await shortcut(bot, "why", post))

    for fact in (
        "it mentions the bot",
        "**Screen in:**",
        "VPN › Error E4012",
        "`fake`",
        "1 model call",
        "cost 0.0",
    ):
        assert fact in told
    assert told == text_of(await shortcut(bot, "why", bot.last))
    assert told == await run(bot, "/walkon-admin why <https://chat.example.com/C1/m1>", place=bot.place("C2"))


async def test_a_channel_that_the_caller_cannot_read_looks_like_no_record(bot):
    await bot.ask(ERROR, place=bot.place("C2"))
    bot.platform.unreadable.add(("C2", ADMIN.id))

    # The link names a channel that they can read.
    hidden = await run(bot, "/walkon-admin why https://chat.example.com/C1/m1")

    assert "no record" in hidden
    assert hidden == await run(bot, "/walkon-admin why https://chat.example.com/C1/m404")
    assert "not a link" in await run(bot, "/walkon-admin why yesterday")


async def test_anothers_private_turn_shows_nothing_and_ones_own_shows_all(start_bot):
    bot = await start_bot(helpdesk(persona={"private": True}))
    await bot.say(ERROR)
    answered = await run(bot, "/walkon-admin why")
    await bot.say("I want to kill myself")
    crisis = await run(bot, "/walkon-admin why")
    await bot.say(ERROR, by=ADMIN)

    assert answered == crisis
    assert answered.startswith("**Handled in private.**")
    assert "VPN › Error E4012" in await run(bot, "/walkon-admin why")


async def test_another_workspace_learns_nothing(start_bot):
    bot = await start_bot(helpdesk(workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    post = await bot.ask(ERROR)

    for message in ("m1", post.id):
        line = f"/walkon-admin why https://chat.example.com/C1/{message}"
        assert "no record" in await run(bot, line, place=bot.place(workspace="W2"))
