from tests.bots.turn.test_cameos import LEAVE, VPN, office
from tests.fakes.model import FakeModel


async def test_a_greeting_by_name_or_alias_brings_that_persona_on(start_bot):
    bot = await start_bot(office(hr={"aliases": ["people team"]}))

    for greeting in ("hi Hana", "hello people team"):
        post = await bot.ask(greeting)
        assert post.persona == "hr"
        assert post.text.startswith("Hello, I'm Hana")


async def test_the_name_wins_over_the_router(start_bot):
    bot = await start_bot(office())

    assert (await bot.ask(LEAVE)).persona == "hr"
    assert (await bot.ask(f"Ida, {LEAVE}")).persona == "it"
    assert (await bot.ask(f"hana {VPN}")).persona == "hr"


async def test_the_name_does_not_get_in_the_way_of_the_search(start_bot):
    bot = await start_bot(office())

    assert "20 days" in (await bot.ask(f"Hana, {LEAVE}")).text
    assert "paid in full" in (await bot.ask("I need to talk to Hana about sick days")).text


async def test_a_persona_that_is_spoken_of_stays_away(start_bot):
    bot = await start_bot(office())

    assert (await bot.ask("Hana told me to set up the VPN, how do I do that?")).persona == "it"


async def test_a_name_opens_no_door_that_handoff_or_hidden_has_closed(start_bot):
    bot = await start_bot(office(hr={"hidden": True}))
    assert (await bot.ask("hi Hana")).persona == "it"
    assert (await bot.ask("I want to talk to Hana")).persona == "it"


async def test_a_hidden_persona_hears_its_name_where_handoff_names_it(start_bot):
    bot = await start_bot(office(it={"handoff": ["hr"]}, hr={"hidden": True}))
    assert (await bot.ask("hi Hana")).persona == "hr"


async def test_a_persona_that_was_asked_for_stays_until_the_host_is_called(start_bot):
    async with FakeModel(answer=lambda _: "Certainly.") as model:
        bot = await start_bot(office(model, hr={"grounding": "open"}))

        entrance = await bot.ask("I want to talk to Hana")
        assert entrance.persona == "hr"
        assert "Back to Ida" in entrance.labels
        assert (await bot.follow_up(entrance, "Tell me a joke about penguins")).persona == "hr"
        assert (await bot.follow_up(entrance, "What is the capital of Peru?")).persona == "hr"
        assert (await bot.follow_up(entrance, "hi Ida")).persona == "it"


async def test_a_persona_that_was_asked_for_gives_way_to_a_colleagues_job(start_bot):
    bot = await start_bot(office())
    entrance = await bot.ask("can I talk to Hana?")

    assert (await bot.follow_up(entrance, VPN)).persona == "it"


async def test_a_private_persona_called_by_name_answers_privately(start_bot):
    bot = await start_bot(office(hr={"private": True}))

    answer, pointer = await bot.say(f"Hana, {LEAVE}")
    assert answer.place.is_direct
    assert pointer.persona == "it"


async def test_a_name_wakes_the_bot_only_where_it_is_listening(start_bot):
    bot = await start_bot(office(channels={"C2": {"listen": "all"}}))

    assert await bot.say("hi Hana", mention=False) == []
    assert (await bot.ask("hi Hana", mention=False, place=bot.place("C2"))).persona == "hr"
    assert await bot.say("hi @Hana", mention=False, mentions_others=True, place=bot.place("C2")) == []


async def test_a_name_stands_for_a_mention_in_a_thread_that_others_have_joined(start_bot):
    bot = await start_bot(office())
    thread = (await bot.ask(VPN)).place

    assert await bot.say("I had that too", by="ben", place=thread, mention=False) == []
    assert (await bot.ask(f"Hana, {LEAVE}", by="ben", place=thread, mention=False)).persona == "hr"


async def test_a_name_alone_puts_the_unanswered_question_to_that_persona(start_bot):
    bot = await start_bot(office())
    unanswered = await bot.ask(f"Ida, {LEAVE}")

    assert (await bot.follow_up(unanswered, "Hana?")).persona == "hr"


async def test_a_name_in_an_attachment_calls_nobody(start_bot):
    bot = await start_bot(office())

    assert (await bot.ask(VPN, files={"mail.txt": b"Dear Hana,\nthe VPN client is missing."})).persona == "it"
