"""Staff's own answers become suggestions, and those who asked in vain get their answer later."""

from tests.contract.cast import start
from tests.drivers.fixtures import on

PARKING = "Where do visitors park?"
ANSWER = "Visitors park on level 3, next to the lift."
PAGE = ("parking.md", f"# Parking\n\n{ANSWER}\n".encode())


async def teach(chat):
    form = await chat.command("/walkon-admin faq add")
    return (await chat.submit(form, question=PARKING, answer=ANSWER)).one


async def test_an_answer_by_staff_is_approved_and_reaches_the_other_thread(bot, chat):
    await start(bot, persona="it", model=None)
    answered = (await chat.ask(PARKING)).one
    waiting = (await chat.ask(PARKING, by=chat.add_member("Bo"))).one
    await chat.say("Which building do you mean?", answered.where, by=chat.admin)
    await chat.say(f"{chat.mention_of(chat.ana)} {ANSWER}", answered.where, by=chat.admin, markup=True)

    listed = (await chat.command("/walkon-admin faq suggested")).one
    approved = (await chat.submit(await chat.click(listed, "Review 1", by=chat.admin))).one
    posted = await chat.click(approved, "Reply in 1 thread", by=chat.admin)

    reply = posted.at(waiting.where).one
    assert reply.text == f"I have an answer to this now.\n\n{ANSWER}"
    assert reply.speaker == "Ida"
    assert "approved by staff" in reply.small_print
    assert posted.at(answered.where) == []
    assert "No suggested answers" in (await chat.command("/walkon-admin faq suggested")).text


async def test_a_new_document_is_offered_and_posted_once(bot, chat):
    await start(bot, persona="it", model=None)
    waiting = (await chat.ask(PARKING)).one
    assert "No thread is waiting" in (await chat.command("/walkon-admin faq offers")).text
    await chat.submit(await chat.command("/walkon-admin docs add", persona="it"), file=PAGE)
    other = chat.add_member("Otto", admin=True)
    mine = (await chat.command("/walkon-admin faq offers")).one
    theirs = (await chat.command("/walkon-admin faq offers", by=other)).one

    chat.press(mine, "Reply in 1 thread", by=chat.admin)
    posted = await chat.click(theirs, "Reply in 1 thread", by=other)

    assert ANSWER in mine.text
    assert ANSWER in posted.at(waiting.where).one.text
    assert "Parking" in posted.at(waiting.where).one.small_print
    assert "posted or declined already" in posted.text
    assert "No gaps" in (await chat.command("/walkon-admin gaps")).text


async def test_a_question_that_was_passed_over_in_silence_gets_its_thread(bot, chat):
    await start(bot, persona="it", model=None, channels={"#general": {"listen": "all"}})
    asked = await chat.say("How many sheets does the printer take?")
    assert asked == []
    gaps = (await chat.command("/walkon-admin gaps")).one
    approved = await chat.submit(await chat.click(gaps, "Teach 1", by=chat.admin), answer="It takes 250.")

    posted = await chat.click(approved.one, "Reply in 1 thread", by=chat.admin)

    assert "It takes 250." in posted.at(chat.thread_of(asked.cause)).one.text


@on("discord")
async def test_a_forum_post_gets_its_answer_after_it_was_archived(bot, chat):
    forum = chat.add_channel("help", forum=True)
    await start(bot, persona="it", model=None)
    post = (await chat.post(forum, "Parking", f"{chat.fake.bot.mention} {PARKING}")).cause.channel
    chat.fake.archive(post)

    posted = await chat.click(await teach(chat), "Reply in 1 thread", by=chat.admin)

    assert ANSWER in posted.at(post).one.text


async def test_deleting_the_answer_of_staff_erases_the_suggestion_and_its_open_form(bot, chat):
    await start(bot, persona="it", model=None)
    said = await chat.say(ANSWER, (await chat.ask(PARKING)).one.where, by=chat.admin)
    listed = (await chat.command("/walkon-admin faq suggested")).one
    form = await chat.click(listed, "Review 1", by=chat.admin)

    await chat.delete(said.cause)

    assert "next to the lift" not in str(bot.stored_rows())
    assert "no longer works" in (await chat.submit(form)).text
