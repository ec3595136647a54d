import asyncio
import time
from dataclasses import replace

import pytest

from bots.admin import answers, coming_back, errors, members
from bots.admin.actor import Actor
from storage import inbox, retention
from tests.bots.commands.using import ERROR, HELPER, UNKNOWN, run, shortcut, submit, teach
from tests.harness import ADMIN, VPN_PAGE, helpdesk, member, write_folder
from tests.processes import eventually

ANSWER = "Standing desks are in the store room on floor 2."
PAGE = f"# Desks\n\n## Standing desks\n\n{ANSWER}\n"


@pytest.fixture
async def bot(start_bot):
    bot = await start_bot(helpdesk(staff={"channel": "STAFF", "notify": ["HELPERS"]}))
    bot.platform.members |= {("W1", name): member(name) for name in ("ann", "bob")}
    return bot


async def actor(bot, who=ADMIN, **facts):
    workspace = await bot.core.directory.get("W1")
    return Actor(core=bot.core, workspace=workspace, member=member(who), place=bot.place(), **facts)


async def suggested(bot, who=ADMIN):
    found, _ = await coming_back.suggestions(await actor(bot, who), 10)
    return found


async def offered(bot, who=ADMIN):
    found, _ = await coming_back.offers(await actor(bot, who), 10, patience=None)
    return found


async def post(bot, offer):
    return await bot.posts_after(coming_back.post(await actor(bot), offer.id, bot.queue))


async def answer_as_staff(bot, text=ANSWER, *, by=HELPER):
    """Returns the question and the answer."""
    unknown = await bot.ask(UNKNOWN)
    asked = bot.last
    await bot.say(text, by=by, place=unknown.place, mention=False)
    return asked, bot.last


async def approve(bot, draft):
    who, entry = await actor(bot), draft.draft
    return await answers.approve(
        who, draft, question=entry.question, answer=entry.answer, persona=who.persona("it"), expires_at=None
    )


async def add_page(bot, name="desks.md", text=PAGE):
    write_folder(bot.path, {f"knowledge/{name}": text})
    await bot.core.reload()


async def test_one_writers_messages_are_one_masked_suggestion(bot):
    _, said = await answer_as_staff(bot)
    await bot.say("The door's password is hunter2!x9", by=HELPER, place=said.place, mention=False)

    [suggestion] = await suggested(bot)

    assert suggestion.draft.draft.question == UNKNOWN
    assert suggestion.draft.draft.answer.startswith(f"{ANSWER}\n\nThe door's password")
    assert b"hunter2" not in bot.stored_bytes()


@pytest.mark.parametrize(
    ("text", "by"), [(ANSWER, "bob"), ("Which floor are you on?", HELPER), ("thanks, on it", HELPER)]
)
async def test_a_members_reply_or_a_question_back_suggests_nothing(bot, text, by):
    await answer_as_staff(bot, text, by=by)

    assert await suggested(bot) == []


async def test_under_an_answer_staff_count_only_once_a_person_was_called(bot):
    answered = await bot.ask(ERROR)
    await bot.say("We renewed all of them today.", by=HELPER, place=answered.place, mention=False)
    assert await suggested(bot) == []

    await bot.click(answered, "Ask a person")
    await bot.say("Renew it from the admin tab instead.", by=HELPER, place=answered.place, mention=False)

    assert [each.draft.draft.answer for each in await suggested(bot)] == [
        "Renew it from the admin tab instead."
    ]


async def test_a_reply_to_the_question_counts_outside_a_thread(start_bot):
    bot = await start_bot(helpdesk(reply="inline"))
    await bot.ask(UNKNOWN)

    await bot.say(ANSWER, by=ADMIN, mention=False, reply_to=bot.last.id)

    assert len(await suggested(bot)) == 1


async def test_nothing_is_kept_under_a_private_turn(start_bot):
    bot = await start_bot(helpdesk(persona={"private": True}))
    await bot.say(UNKNOWN)

    await bot.say(ANSWER, by=ADMIN, place=bot.place(thread=bot.last.id), mention=False)

    assert ANSWER.encode() not in bot.stored_bytes()


async def test_staff_who_cannot_read_the_channel_see_and_post_nothing(bot):
    await answer_as_staff(bot)
    [suggestion] = await suggested(bot)
    bot.platform.unreadable.add(("C1", "hal"))

    with pytest.raises(errors.SuggestionGone):
        await coming_back.suggestion(await actor(bot, HELPER), suggestion.id)
    await teach(bot, UNKNOWN, ANSWER)
    [offer] = await offered(bot)
    with pytest.raises(errors.OfferGone):
        await coming_back.post(await actor(bot, HELPER), offer.id)
    with pytest.raises(errors.OnlyStaff):
        await offered(bot, "bob")


async def test_two_who_approve_one_suggestion_make_one_answer(bot):
    await answer_as_staff(bot)
    [suggestion] = await suggested(bot)
    await approve(bot, suggestion.draft)

    with pytest.raises(errors.SuggestionGone):
        await approve(bot, suggestion.draft)
    assert "1 approved answer" in await run(bot, "/walkon-admin faq list")


async def test_a_dismissed_suggestion_leaves_its_gap_and_does_not_return(bot):
    _, said = await answer_as_staff(bot)
    [suggestion] = await suggested(bot)

    await coming_back.dismiss_suggestion(await actor(bot), suggestion.id)
    await bot.receiver.receive(said)

    assert await suggested(bot) == []
    assert "standing desk" in await run(bot, "/walkon-admin gaps")


@pytest.mark.parametrize("how", ["question deleted", "asker forgotten", "writer forgotten", "retention"])
async def test_a_suggestion_is_erased(bot, how):
    asked, _ = await answer_as_staff(bot)
    assert ANSWER.encode() in bot.stored_bytes()

    if how == "question deleted":
        await bot.receiver.deleted(asked.place, asked.id)
    elif how == "retention":
        async with bot.core.database.write() as connection:
            await retention.prune(connection, traces_before=time.time() + 1, history_before=None)
        await bot.core.database.scrub()
    else:
        await members.forget(await actor(bot), "ann" if how == "asker forgotten" else "hal")

    await eventually(lambda: ANSWER.encode() not in bot.stored_bytes())


async def test_a_thread_that_asked_twice_gets_one_reply_and_each_thread_its_own(bot):
    first = await bot.ask(UNKNOWN)
    await bot.follow_up(first, UNKNOWN)
    second = await bot.ask(UNKNOWN, by="bob")
    await teach(bot, UNKNOWN, ANSWER)
    [offer] = await offered(bot)

    posts = await post(bot, offer)

    assert offer.threads == 2
    assert sorted(each.place.thread for each in posts) == sorted([first.place.thread, second.place.thread])
    assert await offered(bot) == []


async def test_of_many_clicks_at_once_one_posts(bot):
    await bot.ask(UNKNOWN)
    await teach(bot, UNKNOWN, ANSWER)
    [offer], who = await offered(bot), await actor(bot)

    clicks = (coming_back.post(who, offer.id, bot.queue) for _ in range(5))
    results = await asyncio.gather(*clicks, return_exceptions=True)
    await bot.settled()

    assert [each for each in results if not isinstance(each, errors.OfferGone)] == [1]
    assert sum(ANSWER in each.text for each in bot.platform.shown) == 1


async def test_the_operator_posts_without_the_platform_and_a_later_start_delivers(bot):
    await answer_as_staff(bot)
    waiting = await bot.ask(UNKNOWN, by="bob")
    del bot.core.platforms["memory"]
    operator = await actor(bot, "operator", is_operator=True)
    [suggestion], _ = await coming_back.suggestions(operator, 10)
    approved = await approve(bot, suggestion.draft)

    assert await coming_back.post(operator, approved.offer) == 1

    await bot.restart()
    async with bot.core.database.read() as connection:
        [ticket] = await inbox.waiting(connection, "memory")
    [reply] = await bot.posts_after(bot.queue.submit(ticket))
    assert reply.place == replace(waiting.place, channel_name="")


async def test_a_click_never_posts_a_text_that_was_not_shown(bot):
    await bot.ask(UNKNOWN)
    await teach(bot, UNKNOWN, "They are on floor 1.")
    [shown] = await offered(bot)
    entry = answers.entry_of(await actor(bot), "1")
    await approve(bot, answers.Draft(draft=replace(entry, answer=ANSWER)))

    with pytest.raises(errors.OfferGone):
        await post(bot, shown)
    assert [each.text for each in await offered(bot)] == [ANSWER]


async def limited_offer(bot, limits):
    await bot.ask(UNKNOWN)
    await bot.ask(UNKNOWN, by="bob", place=bot.place("C2"))
    entry = replace(answers.blank(await actor(bot)), question=UNKNOWN, answer=ANSWER, limits=limits)
    return await coming_back.offer(
        await actor(bot, is_operator=True), (await approve(bot, answers.Draft(draft=entry))).offer
    )


async def test_an_answer_for_one_channel_is_offered_only_there(bot):
    [reply] = await post(bot, await limited_offer(bot, {"channels": [["C2"]]}))

    assert reply.place.channel == "C2"


async def test_an_answer_for_a_role_goes_privately_to_those_who_have_it_now(bot):
    offer = await limited_offer(bot, {"roles": [["MANAGERS"]]})
    bot.platform.members["W1", "bob"] = member("bob", roles=("MANAGERS",))
    assert await offered(bot) == []

    [reply] = await bot.posts_after(coming_back.post(await actor(bot, is_operator=True), offer.id, bot.queue))

    assert reply.place.channel == "Dbob"


@pytest.mark.parametrize("change", ["asker left", "answer removed", "paused"])
async def test_what_changes_while_the_post_waits_stops_it(bot, change):
    await bot.ask(UNKNOWN)
    await teach(bot, UNKNOWN, ANSWER)
    await coming_back.post(await actor(bot), (await offered(bot))[0].id)
    if change == "asker left":
        del bot.platform.members["W1", "ann"]
    else:
        await bot.command("/walkon-admin pause" if change == "paused" else "/walkon-admin faq remove 1")

    async with bot.core.database.read() as connection:
        [ticket] = await inbox.waiting(connection, "memory")
    assert await bot.posts_after(bot.queue.submit(ticket)) == []


async def test_a_deleted_question_is_offered_nothing(bot):
    await bot.ask(UNKNOWN)
    await teach(bot, UNKNOWN, ANSWER)

    await bot.receiver.deleted(bot.last.place, bot.last.id)

    assert await offered(bot) == []


async def test_a_declined_quotation_leaves_the_gap_and_is_not_offered_again(bot):
    await bot.ask(UNKNOWN)
    await add_page(bot)
    [offer] = await offered(bot)

    await coming_back.decline(await actor(bot), offer.id)
    await add_page(bot, "lunch.md", "# Lunch\n\nLunch is at noon.\n")

    assert await offered(bot) == []
    assert "standing desk" in await run(bot, "/walkon-admin gaps")


async def test_an_offer_goes_with_its_document(bot):
    await bot.ask(UNKNOWN)
    await add_page(bot)
    [offer] = await offered(bot)

    (bot.path / "knowledge/desks.md").unlink()
    await bot.core.reload()

    with pytest.raises(errors.OfferGone):
        await post(bot, offer)


async def test_a_passage_that_was_voted_down_is_offered_only_once_it_is_corrected(bot):
    await bot.click(await bot.ask(ERROR), "Not helpful")
    await add_page(bot)
    assert await offered(bot) == []

    await add_page(bot, "vpn.md", VPN_PAGE.replace("certificate has expired", "account is locked"))

    [offer] = await offered(bot)
    assert "account is locked" in offer.text


async def test_an_answer_closes_no_gap_where_it_cannot_be_given(start_bot):
    knowledge = ["knowledge", {"path": "limited", "channels": "C2"}]
    bot = await start_bot(helpdesk(persona={"knowledge": knowledge}) | {"limited/desks.md": PAGE})
    question = "Where are the standing desks?"
    await bot.ask(question)
    reply = await bot.ask(question, by="bob", place=bot.place("C2"))
    assert ANSWER in reply.text

    await submit(bot, await shortcut(bot, "teach", reply))

    assert len((await bot.core.directory.get("W1")).faq.entries) == 1
    assert "standing desks" in await run(bot, "/walkon-admin gaps")
