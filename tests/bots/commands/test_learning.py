import time

from bots.knowledge.limits import Reader
from tests.bots.commands.using import (
    ERROR,
    HELPER,
    UNKNOWN,
    prefilled,
    press,
    run,
    shortcut,
    submit,
    teach,
    text_of,
)
from tests.fakes.model import Call
from tests.harness import ADMIN, helpdesk, member
from tests.tooling import folder, results

DESKS = "Order one from facilities."


async def test_a_maintainers_reply_becomes_the_answer_and_closes_the_gaps(start_bot):
    bot = await start_bot(
        helpdesk(staff={"channel": "#staff", "notify": "HELPERS"}, search={"reranker": "off"})
    )
    post = await bot.ask(UNKNOWN)
    await bot.ask("how can I get a standing desk", by="bob")
    await bot.ask("Where do I find a desk lamp?", by="bob")
    gaps = await run(bot, "/walkon-admin gaps")
    await bot.say(DESKS, by=HELPER, place=post.place, mention=False)

    form = await shortcut(bot, "teach", bot.last, by=HELPER)
    approved = text_of(await submit(bot, form, by=HELPER))

    assert gaps.startswith("**2 gaps**")
    assert gaps.index("2×") < gaps.index("lamp")
    assert prefilled(form) == {"question": UNKNOWN, "answer": DESKS, "persona": "it", "expires": ""}
    assert "closes 2 gaps" in approved
    assert (await bot.ask("where can i get a standing desk?", by="cy")).text == DESKS
    assert "standing" not in await run(bot, "/walkon-admin gaps")


async def test_a_thread_that_the_bot_never_joined_gives_its_opening_post(bot):
    await bot.say(UNKNOWN, mention=False)
    await bot.say(DESKS, by=HELPER, place=bot.place(thread=bot.last.id), mention=False)

    assert prefilled(await shortcut(bot, "teach", bot.last))["question"] == UNKNOWN


async def test_a_gap_is_taught_from_its_button(bot):
    await bot.ask(UNKNOWN)

    form = await press(bot, await bot.command("/walkon-admin gaps"), "Teach 1")
    await submit(bot, form, answer=DESKS)

    assert (await bot.ask(UNKNOWN, by="bob")).text == DESKS


async def test_gaps_and_requests_show_nothing_private_or_unreadable(bot):
    await bot.click(await bot.dm(UNKNOWN), "Ask a person")
    await bot.click(await bot.ask(UNKNOWN, by="bob", place=bot.place("C2")), "Ask a person", by="bob")
    bot.platform.unreadable.add(("C2", ADMIN.id))

    requests = await run(bot, "/walkon-admin open")

    assert "No gaps" in await run(bot, "/walkon-admin gaps")
    assert ("Ann" in requests, "Bob" in requests, "desk" in requests) == (True, True, False)


async def test_a_request_is_open_until_resolved_and_then_the_bot_is_back(bot):
    post = await bot.ask(UNKNOWN)
    _, [_, notice] = await bot.click(post, "Ask a person")
    listed = await bot.command("/walkon-admin open", by=HELPER)

    await press(bot, listed, "Resolve 1", by=HELPER)

    assert UNKNOWN in text_of(listed)
    assert "Nobody is waiting" in await run(bot, "/walkon-admin open")
    assert "already" in text_of((await bot.click(notice, "Mark resolved", by=HELPER))[0])
    assert "expired" in (await bot.follow_up(post, ERROR)).text


async def test_an_answer_keeps_the_limits_of_its_documents(start_bot):
    bot = await start_bot(helpdesk(persona={"knowledge": [{"path": "knowledge", "roles": ["OPS"]}]}))
    insider = member("root", is_admin=True, roles=("OPS",))
    reply = await bot.dm(ERROR, by=insider)

    form = await shortcut(bot, "teach", reply, by=insider)
    await submit(bot, form, by=insider, question=ERROR, answer="Ask Zebulon.")

    assert prefilled(form)["answer"] == reply.text
    assert "Zebulon" not in (await bot.ask(ERROR)).text
    assert (await bot.dm(ERROR, by=member("bob", roles=("OPS",)))).text == "Ask Zebulon."
    assert "Zebulon" not in await run(bot, "/walkon-admin faq list")
    assert "only for the role OPS" in await run(bot, "/walkon-admin faq edit 1")
    assert b"Zebulon" not in (await bot.command("/walkon-admin faq export"))[0].files[0].content


async def test_two_people_editing_one_answer_lose_nothing(bot):
    await teach(bot, UNKNOWN, DESKS)
    mine, theirs = [await bot.command("/walkon-admin faq edit 1") for _ in range(2)]
    await submit(bot, theirs, answer="Ask Fay.")

    refused = await submit(bot, mine, answer="Ask Gil.")

    assert "Ask Fay." in text_of(refused)
    assert (await bot.ask(UNKNOWN)).text == "Ask Fay."
    await submit(bot, await press(bot, refused, refused[0].buttons[0].label))
    assert (await bot.ask(UNKNOWN)).text == "Ask Gil."


async def test_answers_are_listed_edited_exported_and_removed(bot):
    await teach(bot, UNKNOWN, DESKS)
    await submit(bot, await bot.command("/walkon-admin faq edit 1"), answer="Ask Fay.")

    [export] = await bot.command("/walkon-admin faq export")

    assert "`1` **Where do I find a standing desk?** Ask Fay." in await run(
        bot, "/walkon-admin faq list desk"
    )
    assert export.files[0].content.decode().startswith(f"# FAQ\n\n## {UNKNOWN}\n\nAsk Fay.\n")
    assert "faq remove 1" in await teach(bot, UNKNOWN, "Ask Gil.")
    assert (await bot.ask(UNKNOWN)).text == "Ask Gil."
    await bot.command("/walkon-admin faq remove 2")
    assert (await bot.ask(UNKNOWN)).text == "Ask Fay."
    assert "no answer `2`" in await run(bot, "/walkon-admin faq remove 2")


async def test_an_answer_expires(bot):
    assert "UTC, in 2 hours" in await teach(bot, "Is the VPN down?", "Yes.", expires="2h")
    faq = (await bot.core.directory.get("W1")).faq

    def match(hours):
        return faq.match(
            "is the vpn down", None, personas={"it"}, reader=Reader("W1"), now=time.time() + hours * 3600
        )

    assert match(1)
    assert not match(3)


async def test_a_declined_form_comes_back_as_it_was_typed(bot):
    form = await bot.command("/walkon-admin faq add")

    declined = await submit(bot, form, question=UNKNOWN, answer=DESKS, expires="soonish")
    again = await press(bot, declined, "Back to the form")

    assert "can't read `soonish`" in text_of(declined)
    assert prefilled(again) == {"question": UNKNOWN, "answer": DESKS, "persona": "it", "expires": "soonish"}
    assert "is approved" in text_of(await submit(bot, again, expires=""))


async def test_a_secret_in_an_answer_is_never_stored(bot):
    token = "ghp_" + "a1B2c3D4e5F6" * 3

    assert "masked" in await teach(bot, "Which token do I use?", f"Use {token}")
    assert token.encode() not in bot.stored_bytes()


async def test_a_notice_for_the_staff_gives_its_draft_and_nothing_else(bot):
    _, [_, notice] = await bot.click(await bot.ask(UNKNOWN), "Ask a person")
    await bot.command("/walkon-admin listen trial")
    draft = await bot.ask(ERROR, mention=False)

    from_notice, from_draft = [prefilled(await shortcut(bot, "teach", post)) for post in (notice, draft)]

    assert (from_notice["question"], from_notice["answer"]) == (UNKNOWN, "")
    assert from_draft["answer"] == (await bot.dm(ERROR, by="bob")).text


async def test_a_reply_to_a_notice_gives_no_question_from_an_unreadable_channel(bot):
    _, [_, notice] = await bot.click(await bot.ask(UNKNOWN), "Ask a person")
    await bot.say(DESKS, by=HELPER, place=notice.place, mention=False, reply_to=notice.id)
    bot.platform.unreadable.add(("C1", ADMIN.id))

    assert prefilled(await shortcut(bot, "teach", bot.last, by=HELPER))["question"] == UNKNOWN
    assert prefilled(await shortcut(bot, "teach", bot.last))["question"] == ""


async def test_a_private_persona_walks_on_to_give_its_answer_privately(start_bot):
    bot = await start_bot(helpdesk(default_persona="it") | {"personas/hr.yaml": {"private": True}})

    assert "sent privately" in await teach(bot, UNKNOWN, DESKS, persona="hr")
    assert [post.place.is_direct for post in await bot.say(UNKNOWN) if DESKS in post.text] == [True]


async def test_a_hidden_persona_gives_its_answer_as_a_specialist(start_bot, model):
    bot = await start_bot(folder(model, desk={"specialists": ["scout"]}, scout={"hidden": True}))
    model.script(Call("ask", agent="scout", prompt=UNKNOWN), "From facilities.")

    assert "is hidden" in await teach(bot, UNKNOWN, DESKS, persona="scout")
    assert (await bot.ask(UNKNOWN)).text == "From facilities."
    assert results(model) == [DESKS]


async def test_a_question_whose_spelling_was_tidied_still_goes_with_its_asker(bot):
    await bot.ask("where do i find a desk, a standing one")
    form = await press(bot, await bot.command("/walkon-admin gaps"), "Teach 1")
    await submit(bot, form, question="Where do I find a desk (a standing one)?", answer=DESKS)

    await press(bot, await bot.command("/walkon forget-me", by="ann"), "Forget me", by="ann")

    assert "no approved answers" in await run(bot, "/walkon-admin faq list")
