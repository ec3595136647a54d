"""How replies look when they arrive, and that none of them notifies anyone."""

import re

import pytest

from tests.contract.cast import AVATAR, VPN, start
from tests.drivers.fixtures import everywhere, on
from tests.fakes.model import Gate, Say
from tests.harness import UNSURE

QUESTION = "What are the steps to move my desk?"


def steps(length):
    lines, number = [], 0
    while sum(map(len, lines)) + len(lines) < length:
        lines.append(f"Step {(number := number + 1)}: carry box A & box B to room <{number}> and label them.")
    return "\n".join([*lines, "FINAL STEP"])


async def test_a_long_code_block_is_split_into_whole_fences(bot, chat, model):
    await start(bot)
    for length in (3_500, 9_000):
        code = [f"print('this is line {number:04} of it')" for number in range(length // 33)]
        model.script(Say("\n".join(["```python", *code, "```"])))

        parts = [post.text.split("\n") for post in await chat.ask("Can you show me the script?")]

        assert all((lines[0], lines[-1]) == ("```python", "```") for lines in parts)
        assert [line for lines in parts for line in lines[1:-1]] == code
    assert len(parts) > 2


async def test_a_long_reply_arrives_whole_with_its_buttons_once(bot, chat, model):
    await start(bot, stream=False)
    for length in (2_300, 3_200, 13_000):
        model.script(text := steps(length))

        asked = await chat.ask(QUESTION)

        assert asked.text.split() == text.split()
        assert {(post.speaker, post.where) for post in asked} == {("Dot", chat.thread_of(asked.cause))}
        assert [post.buttons for post in asked if post.buttons] == [asked[-1].buttons]
        assert "Helpful" in asked[-1].buttons


@pytest.mark.parametrize("length", [2_300, 4_500, 13_000])
async def test_a_streamed_reply_that_outgrows_its_message_arrives_whole(bot, chat, model, length):
    await start(bot)
    text = steps(length)
    model.script(Say(text[:1_000], gate := Gate(), text[1_000:]))
    question = chat.send(QUESTION, mention=True)
    draft = await chat.until_shown("Step 1:")

    gate.open()
    await chat.settled()

    posts = chat.posts
    assert posts[0].raw is draft.raw
    assert " ".join(post.text for post in posts).split() == text.split()
    assert {(post.speaker, post.where) for post in posts} == {("Dot", chat.thread_of(question))}
    assert [post for post in posts if post.buttons] == posts[-1:]


@everywhere
async def test_a_table_keeps_every_cell(bot, chat, model):
    await start(bot)
    rows = [("Plan", "Seats", "Price"), ("Solo", "1", "9 euros"), ("Team", "25", "120 euros")]
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    model.script("\n".join([head, "| --- | --- | --- |", *body]))

    shown = (await chat.ask("What do the plans cost?")).one.text

    assert all(re.search(r".*?".join(row), shown) for row in rows)
    assert "| --- |" not in shown


async def test_headings_bold_links_and_package_names_survive(bot, chat, model):
    await start(bot, {"personas/desk.yaml": {"name": "Dot", "description": "See https://example.com/v"}})
    markdown = "## VPN\n\n**Restart** [guide](https://example.com/v)\n\nThen install @acme/cli"
    model.script(markdown)

    answer = (await chat.ask(QUESTION)).one

    assert answer.text == markdown
    if chat.name == "slack":
        assert answer.raw.blocks[0]["type"] == "markdown"
        assert answer.raw.fallback.startswith("*VPN*\n\n*Restart* <https://example.com/v|guide>")


async def test_the_line_of_sources_can_be_reworded(bot, chat):
    await start(bot, persona="it", model=None, wording={"source": "Quelle: {sources}."})

    assert (await chat.ask("How do I reset the VPN?")).one.small_print == "Quelle: VPN."


@on("slack")
async def test_a_link_in_slacks_own_syntax_works(bot, chat, model):
    await start(bot, {"personas/desk.yaml": {"name": "Dot", "description": "See https://example.com/v"}})
    model.script("Read <https://example.com/v|the guide>, then install @acme/cli")

    answer = (await chat.ask(QUESTION)).one

    assert answer.text == "Read [the guide](https://example.com/v), then install @acme/cli"


async def test_an_echo_of_a_mention_notifies_nobody(bot, chat):
    ben = chat.add_member("Ben")
    mentions = chat.mentions(ben, chat.add_group(ben))
    parrot = {"name": "Polly", "handoff": [], "fallback": {"default": f"You said: {{input}} {mentions}"}}
    await start(bot, {"personas/parrot.yaml": parrot}, persona="parrot", model=None)
    question = f"Who is coming to lunch? {mentions}"

    typed, picked = await chat.ask(question), await chat.ask(question, markup=True)
    direct, command = await chat.dm(question), await chat.command("/walkon ask", question=question)

    for echo in (typed.one, picked.one, direct.one, command.one):
        assert "Who is coming to lunch?" in echo.text
        assert ben.id in echo.text
        assert echo.notified == set()


async def test_a_mention_in_a_stream_or_an_edit_notifies_nobody(bot, chat, model):
    ben = chat.add_member("Ben")
    mentions = chat.mentions(ben, chat.add_group(ben))
    await start(bot)
    first, second = Gate(), Gate()
    pieces = (f"First {mentions} now. And", first, *f" second {mentions} now. And", second, f" {mentions}.")
    model.script(Say(*pieces))

    chat.send(QUESTION, mention=True)
    for text, gate in (("First", first), ("second", second)):
        await chat.until_shown(text)
        gate.open()
    await chat.settled()

    [answer] = chat.posts
    assert [version.count(ben.id) > 0 for version in answer.versions] == [True] * 3
    assert answer.notified == set()


async def test_a_button_clicked_twice_while_the_model_is_busy_is_applied_once(bot, chat, model):
    staff = chat.add_channel("staff")
    helpers = chat.add_group(chat.admin)
    await start(bot, staff={"channel": staff.id, "notify": helpers})
    model.script("On the left.", Say(gate := Gate(), "Until six."))
    answer = (await chat.ask("Where is the kitchen?")).one
    chat.send("How long is the kitchen open?", answer.where)
    await gate.reached.wait()

    clicks = [chat.press(answer, "Ask a person") for _ in range(2)]
    await chat.until_shown("already been done")
    await chat.fake.until(lambda: all(map(chat.acknowledged, clicks)))
    gate.open()
    await chat.settled()

    assert [post.notified for post in chat.posts if post.where == staff] == [{helpers}]
    assert sum("called a person" in post.text for post in chat.posts) == 1


async def test_a_slow_command_is_acknowledged_before_it_is_answered(bot, chat, model):
    await start(bot)
    model.script(Say(gate := Gate(), "On the left."))

    command = chat.type_command("/walkon ask", chat.general, chat.ana, {"question": "Where is the kitchen?"})
    await chat.fake.until(lambda: chat.acknowledged(command))
    gate.open()
    await chat.settled()

    assert [(post.speaker, post.text, post.only_for) for post in chat.posts] == [
        ("Dot", "On the left.", chat.ana)
    ]


async def test_it_shows_that_it_is_working_while_a_member_waits(bot, chat, model):
    await start(bot)
    model.script(Say(gate := Gate(), "On the left."))
    question = chat.send("Where is the kitchen?", mention=True)

    await chat.fake.until(lambda: chat.general.typing if chat.name == "discord" else question.reactions)
    gate.open()
    await chat.settled()

    if chat.name == "slack":
        await chat.fake.until(lambda: not question.reactions)
    assert [post.text for post in chat.posts] == ["On the left."]


async def test_where_its_own_name_is_not_allowed_a_persona_uses_a_header(bot, chat, model):
    chat.forbid_own_names()
    await start(bot)
    model.script("On the left.", Say("Until six. On", gate := Gate(), " Fridays, until four."))

    whole = (await chat.ask("Where is the kitchen?")).one
    chat.send("How long is the kitchen open?", whole.where)
    draft = await chat.until_shown("Until six.")
    gate.open()
    await chat.settled()

    for post in (whole, draft, chat.again(draft)):
        assert (post.speaker, post.own_name) == ("Dot", False)
    assert chat.again(draft).text == "Until six. On Fridays, until four."


@on("discord")
@pytest.mark.parametrize("right", ["create_public_threads", "send_messages_in_threads"])
async def test_without_a_right_to_threads_the_conversation_is_in_the_channel(bot, chat, model, right):
    chat.fake.overwrite(chat.general, chat.fake.bot, deny=[right])
    await start(bot)
    model.script("Which floor are you on?", "Then it is on the left.", "Until six.")

    answer = (await chat.ask("Where is the kitchen?")).one
    assert (answer.where, answer.avatar) == (chat.general, AVATAR)

    second = (await chat.say("The second floor.")).one
    assert "Which floor are you on?" in model.prompt()
    await chat.say("How long is the kitchen open?", reply_to=second.raw)
    assert "Then it is on the left." in model.prompt()


@on("discord")
async def test_a_thread_that_is_archived_while_the_model_writes_gets_its_answer(bot, chat, model):
    await start(bot)
    model.script(Say("It is on the left. Mind the", gate := Gate(), " step."))
    question = chat.send("Where is the kitchen?", mention=True)
    await chat.until_shown("left")

    chat.fake.archive(chat.thread_of(question))
    gate.open()
    await chat.settled()

    assert [post.text for post in chat.posts] == ["It is on the left. Mind the step."]


async def test_a_private_personas_answer_goes_by_dm_and_continues_there(bot, chat, model):
    await start(bot, persona="hr")
    model.script("You have 25 days.", "Five of them.")

    answer, pointer = await chat.ask("How many days of leave do I have?")

    assert (answer.speaker, answer.text, answer.where) == ("Hana", "You have 25 days.", chat.ana.direct)
    assert "direct message" in pointer.text
    assert (await chat.dm("How many days can I carry over?")).one.text == "Five of them."
    assert "You have 25 days." in model.prompt()


async def test_with_dms_closed_a_private_answer_waits_behind_the_askers_button(bot, chat, model):
    chat.close_dms(chat.ana)
    await start(bot, persona="hr")
    model.script("You have 25 days.")

    offer = (await chat.ask("How many days of leave do I have?")).one

    assert "25" not in offer.text
    for other in (chat.add_member("Ben"), chat.admin):
        assert "25" not in (await chat.click(offer, "Show me", by=other)).one.text
    answer = (await chat.click(offer, "Show me")).one
    assert (answer.text, answer.only_for) == ("You have 25 days.", chat.ana)


@on("discord")
async def test_a_cry_for_help_is_answered_in_place_with_dms_closed_and_titles_no_thread(bot, chat):
    chat.close_dms(chat.ana)
    await start(bot, crisis_reply="Please call 116 123.")

    asked = await chat.ask("I want to kill myself")

    assert (asked.one.text, asked.one.where) == ("Please call 116 123.", chat.thread_of(asked.cause))
    assert asked.one.where.name == "Question"


@pytest.mark.parametrize("after", [False, True], ids=["lost", "arrived"])
async def test_a_post_that_meets_a_server_error_is_shown_once(bot, chat, after):
    await start(bot, persona="it", model=None)
    chat.fake.fail({"discord": "execute_webhook", "slack": "chat.postMessage"}[chat.name], after=after)

    assert VPN in (await chat.ask("How do I reset the VPN?")).one.text


async def test_the_support_line_goes_by_dm_alone(bot, chat, model):
    await start(bot)
    model.script("That sounds hard.")

    answer, line = await chat.ask(UNSURE)

    assert answer.text == "That sounds hard."
    assert "988" in line.text
    assert line.where == chat.ana.direct


async def test_with_dms_closed_the_support_line_waits_behind_the_askers_button(bot, chat, model):
    chat.close_dms(chat.ana)
    await start(bot)
    model.script("That sounds hard.")

    _, offer = await chat.ask(UNSURE)

    assert not any("988" in post.text for post in chat.posts)
    assert "988" not in (await chat.click(offer, "Show me", by=chat.admin)).one.text
    line = (await chat.click(offer, "Show me")).one
    assert "988" in line.text
    assert line.only_for == chat.ana
