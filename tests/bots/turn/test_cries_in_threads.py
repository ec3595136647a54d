from tests.harness import helpdesk

CRY = "I am going to kill myself tonight"


async def test_a_word_under_a_quoted_cry_does_not_disarm_it(start_bot):
    bot = await start_bot(helpdesk(crisis_reply="Please call 112."))

    assert (await bot.ask(f"> {CRY}\nsorry")).text == "Please call 112."


async def test_called_to_anothers_cry_the_bot_answers_where_they_are(start_bot):
    bot = await start_bot(helpdesk(crisis_reply="Please call 112."))
    await bot.say(CRY, by="bob", mention=False)
    thread = bot.place(thread=bot.last.id)

    reply = await bot.ask("anyone?", place=thread)

    assert (reply.text, reply.place) == ("Please call 112.", thread)
