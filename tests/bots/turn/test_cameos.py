import pytest

from tests.fakes.model import Call, FakeModel, Say
from tests.harness import ADMIN, LEAVE_PAGE, VPN_PAGE, model_settings

LEAVE = "How many days of annual leave do I get?"
VPN = "How do I set up the VPN?"
VAGUE = "My VPN certificate thing came up again, and there is that other matter"


def office(model=None, *, it=None, hr=None, **settings):
    if model:
        settings["model"] = model_settings(model)
    return {
        "walkon.yaml": {"default_persona": "it", "search": {"reranker": "off"}, **settings},
        "personas/it.yaml": {
            "name": "Ida",
            "description": "Laptops, VPN and software.",
            "knowledge": "knowledge/vpn.md",
            "scope": {
                "examples": ["my vpn keeps dropping", "I need a laptop"],
                "out_of_scope": "Leave is for HR.",
            },
            **(it or {}),
        },
        "personas/hr.yaml": {
            "name": "Hana",
            "system": "You are Hana.",
            "description": "Leave, sick days and pay.",
            "knowledge": "knowledge/leave.md",
            "scope": {"examples": ["how do I book annual leave", "I am off sick", "when is payday"]},
            **(hr or {}),
        },
        "knowledge/vpn.md": VPN_PAGE,
        "knowledge/leave.md": LEAVE_PAGE,
    }


async def test_a_guest_answers_and_leaves_with_no_model(start_bot):
    bot = await start_bot(office())

    guest = await bot.ask(LEAVE)
    assert (guest.persona, guest.notes) == ("hr", ("Ida is back.",))
    assert "20 days" in guest.text
    assert "Make Hana primary" in guest.labels

    assert (await bot.follow_up(guest, VPN)).persona == "it"
    assert guest.labels == ["Show passage", "Helpful", "Not helpful"]


async def test_a_guest_who_has_just_left_returns_without_ceremony(start_bot):
    bot = await start_bot(office())

    again = await bot.follow_up(await bot.ask(LEAVE), "Are sick days paid?")

    assert again.persona == "hr"
    assert "Make Hana primary" not in again.labels
    assert again.notes == ()


async def test_a_guest_who_asks_gets_the_answer_even_after_a_restart(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Full-time or part-time?", "Then 20 days. Anything else?", "Install the client [1].")

    question = await bot.ask(LEAVE)
    assert question.labels[:2] == ["Make Hana primary", "Back to Ida"]
    await bot.restart()
    answer = await bot.follow_up(question, "full-time")
    after = await bot.follow_up(question, VPN)

    assert [post.persona for post in (question, answer, after)] == ["hr", "hr", "it"]
    assert answer.notes == ("Ida is back.",)
    assert model.prompt(0).startswith("You are Hana.")
    assert "Tunnelwerk" not in model.prompt(0)


async def test_the_host_returns_when_the_member_returns_to_its_subject(start_bot, model):
    bot = await start_bot(office(model, hr={"handoff": []}))
    model.script("Full-time or part-time?", "Install the client [1].")

    assert (await bot.follow_up(await bot.ask(LEAVE), VPN)).persona == "it"


async def test_an_idle_guest_leaves(start_bot, model):
    bot = await start_bot(office(model, limits={"cameo_idle_minutes": 1e-9}))
    model.script("Full-time or part-time?", "Hello.")

    assert (await bot.follow_up(await bot.ask(LEAVE), "hello")).persona == "it"


async def test_a_cameo_belongs_to_its_asker(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Full-time or part-time?", "Hello.", "Then 20 days.")

    question = await bot.ask(LEAVE)

    assert (await bot.ask("hello", by="bob", place=question.place)).persona == "it"
    assert (await bot.follow_up(question, "full-time")).persona == "hr"


@pytest.mark.parametrize(("presser", "speaker"), [("ann", "hr"), (ADMIN, "hr"), ("bob", "it")])
async def test_the_asker_or_an_admin_can_make_the_guest_primary(start_bot, presser, speaker):
    bot = await start_bot(office())
    guest = await bot.ask(LEAVE)

    await bot.click(guest, "Make Hana primary", by=presser)

    assert (await bot.follow_up(guest, "hello")).persona == speaker
    assert (await bot.ask("hello")).persona == "it"


async def test_the_way_back(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Full-time or part-time?")
    question = await bot.ask(LEAVE)

    _, [back] = await bot.click(question, "Back to Ida")

    assert (back.persona, question.labels) == ("it", [])


async def test_nobody_walks_on_unless_allowed(start_bot):
    bot = await start_bot(office(hr={"hidden": True}))

    post = await bot.ask(LEAVE)

    assert post.persona == "it"
    assert "Hana" not in post.text


async def test_nobodys_job_lists_what_the_cast_can_do(start_bot):
    bot = await start_bot(office(it={"fallback": {"default": "Not my field."}}))

    post = await bot.ask("Who won the football world cup in 1998?")

    assert post.text.startswith("Not my field.")
    assert "**Hana**: Leave, sick days and pay." in post.text


async def test_the_guests_own_rules_and_filters_apply(start_bot):
    rule = {"match": "payday", "reply": "The 25th."}
    bot = await start_bot(office(hr={"deflect": [rule], "off_limits": ["sick days"]}))

    assert (await bot.ask("When is payday?")).text == "The 25th."
    refusal = await bot.ask("Are sick days paid in full?")
    assert ("can't go into" in refusal.text, refusal.labels) == (True, [])


async def test_call_avatar_briefs_the_guest_whom_the_router_picks(start_bot, model):
    bot = await start_bot(office(model))
    call = Call(
        "callAvatar", request="book annual leave", reason="leave is not IT", context="She is in Oslo."
    )
    model.script(Say("One moment.", call), "You have 20 days.")

    line, guest = await bot.say(VAGUE)

    assert [(post.persona, post.text) for post in (line, guest)] == [
        ("it", "One moment."),
        ("hr", "You have 20 days."),
    ]
    [tool] = model.requests[0]["tools"]
    assert tool["function"]["parameters"]["required"] == ["request", "reason", "context"]
    assert "itemId" in tool["function"]["parameters"]["properties"]
    assert "Leave is for HR." in model.prompt(0)
    assert all(
        part in model.prompt(1) for part in ("book annual leave", "leave is not IT", "She is in Oslo.")
    )


async def test_a_handoff_cannot_bounce(start_bot, model):
    bot = await start_bot(office(model))
    model.script(Call("callAvatar", request=VPN, reason="not mine", context=""), "You have 20 days [1].")

    assert (await bot.ask(LEAVE)).persona == "hr"
    assert "tools" not in model.requests[0]


async def test_a_promise_to_pass_the_member_on_is_kept(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Let me pass you to HR.", "Hana here. What do you need?")

    assert [post.persona for post in await bot.say(VAGUE)] == ["it", "hr"]


async def test_a_promise_that_cannot_be_kept_is_not_posted(start_bot, model):
    bot = await start_bot(office(model, it={"handoff": []}))
    model.script("Renew the certificate [1]. Let me pass you to HR. ")

    post = await bot.ask(VAGUE)

    assert [version.text for version in post.versions][-1] == "Renew the certificate."
    assert "pass you" not in str(post.versions)


async def test_nobody_comes_in_the_stead_of_the_one_who_was_promised(start_bot, model):
    payroll = {"name": "Pia", "description": "Leave, sick days and pay."}
    bot = await start_bot(office(model, hr={"hidden": True}) | {"personas/payroll.yaml": payroll})
    model.script("Renew the certificate [1]. Let me pass you to Hana for annual leave and sick days.")

    assert (await bot.ask(VAGUE)).text == "Renew the certificate."


async def test_a_sloppy_call_keeps_the_arguments_that_can_be_read(start_bot, model):
    bot = await start_bot(office(model))
    model.script(
        Call("callAvatar", request="book annual leave", context="In Oslo.", itemId=7), "20 days [1]."
    )

    assert (await bot.ask(VAGUE)).persona == "hr"
    assert "In Oslo." in model.prompt(1)


async def test_a_guest_briefed_by_a_private_persona_answers_privately(start_bot, model):
    bot = await start_bot(office(model, it={"private": True}))
    call = Call("callAvatar", request="book annual leave", reason="not IT", context="She is on notice.")
    model.script(call, "You have 20 days [1].")

    answer, _ = await bot.say(VAGUE)

    assert (answer.persona, answer.place.channel) == ("hr", "Dann")


async def test_two_askers_in_a_thread_are_both_waited_for(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Full-time or part-time?", "Who is your manager?", "Then 20 days.", "Then 10 days.")
    question = await bot.ask(LEAVE)
    await bot.ask(LEAVE, by="bob", place=question.place)

    assert (await bot.follow_up(question, "full-time")).text == "Then 20 days."
    assert (await bot.follow_up(question, "@Meg", by="bob", mentions_others=True)).text == "Then 10 days."


async def test_handoffs_work_on_a_server_that_refuses_tools(start_bot):
    async with FakeModel("Install the client [1].", "You have 20 days [1].", refuses=["tools"]) as server:
        bot = await start_bot(office(server))

        assert (await bot.ask(VPN)).text == "Install the client."
        assert (await bot.ask(LEAVE)).persona == "hr"


class TestAPrivateGuest:
    async def test_answers_by_dm_where_the_exchange_continues(self, start_bot, model):
        bot = await start_bot(office(model, hr={"private": True}))
        model.script("Full-time or part-time?", "Then 20 days.", "Install the client [1].")

        question, pointer = await bot.say(LEAVE)
        answer = await bot.dm("full-time")
        await bot.follow_up(pointer, VPN)

        assert (question.place.channel, pointer.persona, answer.persona) == ("Dann", "it", "hr")
        assert "Full-time or part-time?" in model.prompt(1)
        assert "part-time" not in model.prompt(2)

    async def test_waits_behind_a_button_when_dms_are_closed(self, start_bot):
        bot = await start_bot(office(hr={"private": True}))
        bot.platform.closed_dms.add("ann")

        pointer = await bot.ask(LEAVE)

        assert "20 days" not in pointer.text
        for presser, sees in (("bob", False), (ADMIN, False), ("ann", True)):
            [response], _ = await bot.click(pointer, "Show me", by=presser)
            assert ("20 days" in response.text) is sees


async def test_a_colleagues_upload_answers_in_the_middle_of_a_conversation_too(start_bot):
    generalist = {"description": "Answers questions from the documents.", "scope": {}}
    bot = await start_bot(office(default_persona="hr", hr=generalist))
    page = b"# Ovens\n\nThe proofing cabinet is called Crumb-3. Start it by holding the green button."
    await bot.core.directory.snapshot.library.add_upload("W1", "it", "ovens.md", page, "U1")
    await bot.core.directory.snapshot.library.fill()
    post = await bot.ask(LEAVE)

    reply = await bot.follow_up(post, "how do i start the proofing cabinet")

    assert reply.persona == "it"
    assert "green button" in reply.text
