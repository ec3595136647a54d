from tests.fakes.model import FakeModel, prompt_text
from tests.harness import companion, model_settings

NO_RATE_LIMIT = {"messages_per_user_per_minute": 0}


async def test_history_survives_a_restart_and_stays_in_its_conversation(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Noted.", "Juniper.", "No idea.")
    post = await bot.ask("My laptop is called Juniper.")

    await bot.restart()
    await bot.follow_up(post, "What is my laptop called?")
    await bot.ask("What is my laptop called?")

    assert ["is called Juniper" in model.prompt(index) for index in (1, 2)] == [True, False]


async def test_called_into_a_thread_it_reads_what_came_before_and_names_the_speakers(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Reseat the cable.")
    thread = bot.place(thread=bot.message("The dock flickers.", by="bob", mention=False).id)
    bot.message("Mine too, since Monday.", by="cy", place=thread, mention=False)

    await bot.ask("Any idea what causes this?", place=thread)

    assert all(words in model.prompt() for words in ("Bob", "The dock flickers.", "Cy", "since Monday"))


async def test_a_deleted_message_leaves_the_memory(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Juniper, noted.", "No idea.")
    post = await bot.ask("My laptop is called Juniper.")

    await bot.receiver.deleted(bot.place(), bot.last.id)
    await bot.follow_up(post, "What is my laptop called?")

    assert "Juniper" not in model.prompt(1)


async def test_a_long_conversation_fits_and_keeps_a_fact_from_its_start_until_that_is_deleted(start_bot):
    async with FakeModel(answer=lambda body: "I see, go on.", context_tokens=2048) as small:
        files = companion(limits=NO_RATE_LIMIT)
        files["walkon.yaml"]["model"] = model_settings(small, context_tokens=2048)
        bot = await start_bot(files)
        post = await bot.ask("My badge number is 48213.")
        first = bot.last

        for number in range(80):
            answer = await bot.follow_up(post, f"What else should I check on the switch in aisle {number}?")
            assert answer.text == "I see, go on."
        await bot.follow_up(post, "What is my badge number?")
        assert "48213" in next(prompt_text(body) for body in small.requests[::-1] if body.get("stream"))

        await bot.receiver.deleted(first.place, first.id)
        asked = len(small.requests)
        await bot.follow_up(post, "What is my badge number?")
        assert all("48213" not in prompt_text(body) for body in small.requests[asked:])


async def test_an_attachment_that_is_not_read_is_named(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("I cannot see it.")

    post = await bot.ask("What does this picture show?", files={"screen.png": b"\x89PNG\0"})

    assert "screen.png" in post.notes[0]
