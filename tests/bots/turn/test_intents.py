import pytest

from tests.bots.commands.using import press, run
from tests.harness import LEAVE_PAGE, companion, helpdesk, member

STAFF = {"channel": "#staff", "notify": "helpers"}
ERROR = "What does error E4012 mean?"
HUMAN = "can I talk to a human"
DOCUMENTS = "what documents do you have?"


def thread_of(bot, *said):
    """Each is an author and a text, and none reaches the bot."""
    (by, text), *replies = said
    thread = bot.place(thread=bot.message(text, by=by, mention=False).id)
    for by, text in replies:
        bot.message(text, by=by, place=thread, mention=False)
    return thread


@pytest.mark.parametrize("nudge", ["any ideas?", "anyone?", "wondering this too", "bump", "^ this", "^", ""])
async def test_a_nudge_stands_for_the_threads_question_and_not_its_last_line(start_bot, nudge):
    bot = await start_bot(helpdesk())
    thread = thread_of(bot, ("bob", ERROR), ("cy", "did you try restarting?"), ("bob", "yes I did"))

    assert "expired" in (await bot.ask(nudge, place=thread)).text


async def test_a_nudge_passes_over_a_question_that_was_settled(start_bot):
    bot = await start_bot(helpdesk() | {"knowledge/leave.md": LEAVE_PAGE})
    thread = thread_of(
        bot,
        ("bob", ERROR),
        ("cy", "renew it"),
        ("bob", "thanks!"),
        ("dee", "How many days of annual leave do we get?"),
    )

    assert "20 days" in (await bot.ask("^ this", place=thread)).text


async def test_a_nudge_finds_an_opening_message_that_was_overheard_and_left_alone(start_bot):
    bot = await start_bot(helpdesk(channels={"C1": {"listen": "all"}}))
    assert await bot.say("tunnelwerk client", mention=False) == []

    post = await bot.ask("anyone?", place=bot.place(thread=bot.last.id))

    assert "software portal" in post.text


async def test_a_nudge_with_nothing_before_it_is_asked_what_it_means(start_bot):
    bot = await start_bot(helpdesk())

    post = await bot.ask("any ideas?")

    assert post.text == bot.core.directory.snapshot.phrasebook.safety_lines.ambiguous


async def test_a_nudge_after_a_companions_reply_reaches_the_model_as_it_is(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Something warm, then.", "Soup.")

    await bot.follow_up(await bot.ask("What shall I cook?"), "any ideas?")

    assert model.requests[-1]["messages"][-1]["content"].endswith("any ideas?")


async def test_forgetting_the_asker_erases_the_reply_to_a_nudge(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Your zeppelin needs helium.")
    thread = thread_of(bot, ("bob", "Why does my zeppelin sink?"), ("cy", "hm weird"))
    await bot.ask("any ideas?", place=thread)
    model.script("Hello.")

    await forget(bot, "bob")
    await bot.ask("What did you say before?", place=thread)

    assert "helium" not in str(model.requests[-1])


async def forget(bot, who):
    await press(bot, await bot.command("/walkon forget-me", by=who), "Forget me", by=who)


async def test_asking_for_a_human_calls_the_staff_with_what_was_asked(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))
    post = await bot.ask(ERROR)

    _, call = await bot.say(HUMAN, place=post.place, mention=False)

    assert call.notify == ("helpers",)
    assert ERROR in call.text


async def test_asking_for_a_human_again_does_not_call_the_staff_again(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))
    reply, _ = await bot.say(HUMAN)

    assert "already called" in (await bot.ask("human please", place=reply.place)).text


async def test_with_no_staff_it_says_that_there_is_no_human(start_bot):
    bot = await start_bot(helpdesk())

    assert "no person" in (await bot.ask(HUMAN)).text


async def test_the_admins_own_rule_comes_before_an_intent(start_bot):
    bot = await start_bot(
        helpdesk(staff=STAFF, persona={"deflect": [{"match": "human", "reply": "Dial 5."}]})
    )

    assert (await bot.ask(HUMAN)).text == "Dial 5."


async def test_thats_wrong_is_one_down_vote_on_the_last_answer(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))
    post = await bot.ask(ERROR)

    reply = await bot.follow_up(post, "that's wrong")
    await bot.click(post, "Not helpful")

    assert "Ask a person" in reply.labels
    assert "+0/-1" in await run(bot, "/walkon-admin stats")


async def test_thats_wrong_makes_a_gap_of_the_question(start_bot):
    bot = await start_bot(helpdesk())

    await bot.follow_up(await bot.ask(ERROR), "that's wrong")

    assert f"**{ERROR}** (1×, Ida, 1 voted down" in await run(bot, "/walkon-admin gaps")


async def test_a_companion_that_is_told_it_is_wrong_tries_again(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Five.", "Four, sorry.")

    assert (await bot.follow_up(await bot.ask("What is 2 + 2?"), "that's wrong")).text == "Four, sorry."


@pytest.mark.parametrize("text", [HUMAN, DOCUMENTS, "that's wrong", "any ideas?"])
@pytest.mark.parametrize("before", ["hello", None])
async def test_an_intent_is_no_gap(start_bot, text, before):
    bot = await start_bot(helpdesk(staff=STAFF))
    place = (await bot.ask(before)).place if before else None

    await bot.say(text, place=place)

    assert "No gaps" in await run(bot, "/walkon-admin gaps")


def with_limited_pages(**settings):
    sources = ["knowledge", {"path": "board", "roles": ["board"]}, {"path": "ops", "channels": ["C2"]}]
    return helpdesk(persona={"knowledge": sources}, **settings) | {
        "board/merger.md": "# The merger\n\nIt is in May.",
        "ops/pager.md": "# Pager [duty](https://evil.example)\n\nCarry it.",
    }


async def test_the_list_of_documents_has_only_what_the_reader_may_see_here(start_bot):
    bot = await start_bot(with_limited_pages())

    assert (await bot.ask(DOCUMENTS)).text.splitlines()[1:] == ["- VPN"]
    assert "Pager" in (await bot.ask(DOCUMENTS, place=bot.place("C2"))).text


async def test_a_list_with_a_role_limited_title_is_not_posted_in_the_channel(start_bot):
    bot = await start_bot(with_limited_pages())

    posts = await bot.say(DOCUMENTS, by=member("bea", roles=("board",)))

    assert [post.place.is_direct for post in posts if "merger" in post.text] == [True]


async def test_the_list_leaves_out_hidden_and_private_colleagues(start_bot):
    files = helpdesk(default_persona="it")
    for name, traits in {"open": {}, "hidden": {"hidden": True}, "private": {"private": True}}.items():
        files[f"personas/{name}.yaml"] = {"name": name.title(), "knowledge": [name], **traits}
        files[f"{name}/page.md"] = f"# The {name} page\n\nText."
    bot = await start_bot(files)

    assert (await bot.ask(DOCUMENTS)).text.splitlines()[1:] == ["- **Ida**: VPN", "- **Open**: The open page"]


async def test_a_long_list_of_documents_is_cut(start_bot):
    bot = await start_bot(helpdesk() | {f"knowledge/{n}.md": f"# Page {n}\n\nText {n}." for n in range(40)})

    assert (await bot.ask(DOCUMENTS)).text.endswith("and 11 more")


LISTENING = {"C1": {"listen": "all", "on_unknown": "escalate"}}


@pytest.mark.parametrize("text", ["anyone up for lunch?", "What is the capital of Peru?", "anyone?", "bump"])
async def test_overheard_chatter_and_foreign_questions_make_no_reply_call_or_gap(start_bot, text):
    bot = await start_bot(helpdesk(staff=STAFF, channels=LISTENING))

    assert await bot.say(text, mention=False) == []
    assert "No gaps" in await run(bot, "/walkon-admin gaps")


async def test_an_overheard_request_needs_no_question_mark(start_bot):
    bot = await start_bot(helpdesk(channels=LISTENING))

    post = await bot.ask("need the tunnelwerk client from the software portal, how", mention=False)

    assert "work account" in post.text


@pytest.mark.parametrize(("on_unknown", "places"), [("quiet", []), ("escalate", ["C1", "STAFF"])])
async def test_an_overheard_call_for_a_human_follows_on_unknown(start_bot, on_unknown, places):
    bot = await start_bot(helpdesk(staff=STAFF, channels={"C1": {"listen": "all", "on_unknown": on_unknown}}))

    assert [post.place.channel for post in await bot.say(HUMAN, mention=False)] == places
