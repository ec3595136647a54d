"""What a conversation's summary holds, and how large it may be."""

from sqlalchemy import select

from storage.conversations import conversations
from tests.fakes.model import Fail, FakeModel, last_text
from tests.harness import companion, helpdesk, model_settings

UNLIMITED = {"messages_per_user_per_minute": 0}


async def summaries(bot):
    await bot.core.background.settled()
    async with bot.core.database.read() as connection:
        return list(filter(None, await connection.scalars(select(conversations.c.summary))))


async def test_an_answer_that_is_limited_to_a_channel_stays_out_of_a_dms_summary(start_bot, model):
    persona = {"knowledge": [{"path": "knowledge", "channels": "C1"}], "private": True, "grounding": "open"}
    files = helpdesk(limits=UNLIMITED, persona=persona)
    files["walkon.yaml"]["model"] = model_settings(model, context_tokens=2000)
    bot = await start_bot(files)
    model.answer = lambda body: "Install Tunnelwerk [1]." if last_text(body).endswith("VPN?") else "Fine."
    await bot.say("How do I set up the VPN?")

    for number in range(20):
        await bot.dm(f"Can you tell me about barrel number {number} in my cellar book?")

    [summary] = await summaries(bot)
    assert "Tunnelwerk" not in summary


async def test_a_small_backup_that_stands_in_folds_nothing(start_bot, model):
    async with FakeModel(answer=lambda _: "Noted.") as spare:
        files = companion(limits=UNLIMITED, models={"local": model_settings(spare, context_tokens=1024)})
        files["walkon.yaml"]["model"] = model_settings(model, context_tokens=16_384, backup="local")
        bot = await start_bot(files)
        model.answer = lambda _: "Noted, thank you for telling me about that one."
        for number in range(10):
            await bot.dm(f"My shelf number {number} is in room {number * 7}, and holds the blue folders.")

        model.script(Fail(401))
        assert (await bot.dm("And what is the weather like today?")).text == "Noted."

        assert await summaries(bot) == []
