"""Whole turns with models that think, filter, run on, or keep the conversation."""

import pytest

from bots.runtime.stored_responses import sweep_responses
from tests.bots.commands.using import press
from tests.fakes.model import Call, Endless, Fail, Say, limit_of, self_harm
from tests.harness import companion, helpdesk, member

ERROR = "What does error E4012 mean?"
FIRST, SECOND, THIRD = "What is a subnet?", "What is a gateway?", "What is a router?"


async def test_the_try_that_was_spent_on_thinking_counts_against_the_budget(start_bot, model):
    bot = await start_bot(helpdesk(model, budgets={"tokens_per_workspace_per_day": 20_000}))
    traces = []
    bot.core.observers.append(traces.append)
    model.script(Say(finish_reason="length", usage=(300, 700)), Say("From the model [1].", usage=(300, 2000)))

    assert (await bot.ask(ERROR)).text == "From the model."
    assert traces[0].tokens == 3300


async def test_room_for_thinking_is_not_taken_past_the_budget(start_bot, model):
    bot = await start_bot(helpdesk(model, budgets={"tokens_per_workspace_per_day": 4000}))
    model.answer = lambda body: Say("From the model [1].", thinks=3000)

    for _ in range(2):
        assert "expired" in (await bot.ask(ERROR)).text
    assert list(map(limit_of, model.requests)) == [700]


async def test_the_checks_of_strict_mode_get_room_to_think(start_bot, model):
    bot = await start_bot(companion(model, persona={"safety": "strict"}))
    verdict = '{"label": "safe", "level": "SAFE"}'
    model.answer = lambda body: Say(verdict if "response_format" in body else "A network.", thinks=1500)

    assert (await bot.ask(FIRST)).text == "A network."


@pytest.mark.parametrize("safety", ["standard", "strict"])
async def test_a_providers_verdict_of_self_harm_is_a_crisis(start_bot, model, safety):
    bot = await start_bot(companion(model, persona={"safety": safety}, crisis_reply="Please call 116 123."))
    model.script(self_harm())

    assert ("Please call 116 123.", "Dann") in [
        (post.text, post.place.channel) for post in await bot.say(FIRST)
    ]


async def test_deleting_the_question_hangs_up_on_the_model(start_bot, model):
    bot = await start_bot(companion(model))
    model.script(Endless("", every=0.05))
    model.answer = lambda body: pytest.fail("It was asked again.")
    await bot.receiver.receive(question := bot.message(FIRST))
    await model.asked.wait()

    assert await bot.posts_after(bot.receiver.deleted(question.place, question.id)) == []
    await model.hung_up.wait()


class TestStoredConversations:
    @pytest.fixture
    def start(self, start_bot, model):
        async def start(store=True, persona=None, **more):
            files = companion(model, persona=persona, default_persona="it") | more
            files["walkon.yaml"]["model"] |= {"api": "responses", "store": store}
            model.answer = lambda body: f"Answer {len(model.requests)}."
            return await start_bot(files)

        return start

    async def forget(self, bot, who):
        [post] = await press(bot, await bot.command("/walkon forget-me", by=who), "Forget me", by=who)
        return post

    async def test_by_default_nothing_is_kept(self, start, model):
        bot = await start(store=False)
        await bot.follow_up(await bot.ask(FIRST), SECOND)

        assert model.stored == {}
        assert FIRST in model.prompt()

    async def test_only_what_is_new_is_sent_even_after_a_restart(self, start, model):
        bot = await start(persona={"system": "Be kind."})
        post = await bot.ask(FIRST)
        await bot.follow_up(post, SECOND)
        await bot.restart()
        await bot.follow_up(post, THIRD)

        assert [body.get("previous_response_id") for body in model.requests] == [None, "resp_1", "resp_2"]
        assert [item["content"] for item in model.requests[-1]["input"]] == [THIRD]
        assert "Be kind." in model.requests[-1]["instructions"]

    async def test_a_deletion_drops_the_chain(self, start, model):
        bot = await start()
        post = await bot.ask(FIRST)
        await bot.follow_up(post, SECOND)
        await bot.receiver.deleted(bot.last.place, bot.last.id)
        await bot.follow_up(post, THIRD)

        assert "previous_response_id" not in model.requests[-1]
        assert FIRST in model.prompt()

    async def test_another_member_does_not_continue_it(self, start, model):
        bot = await start()
        post = await bot.ask(FIRST)
        await bot.ask(SECOND, by="bob", place=post.place)
        await bot.ask(THIRD, place=post.place)

        assert not any("previous_response_id" in body for body in model.requests)

    async def test_a_lost_role_drops_the_chain(self, start, model):
        bot = await start(persona={"knowledge": [{"path": "knowledge", "roles": ["managers"]}]})
        model.answer = lambda body: "Your certificate has expired [1]."
        for _ in range(2):
            await bot.dm(ERROR, by=member("meg", roles=("managers",)))
        assert model.requests[-1]["previous_response_id"] == "resp_1"
        await bot.dm("Thanks, and hello!", by="meg")

        assert len(model.requests) == 3
        assert "previous_response_id" not in model.requests[-1]

    async def test_a_guest_does_not_continue_the_hosts_chain(self, start, model):
        bot = await start(**{"personas/net.yaml": {"name": "Nat", "description": "Cables"}})
        post = await bot.ask(FIRST)
        guest = await bot.say("Nat, what is a gateway?", place=post.place)

        assert guest[-1].speaker.name == "Nat"
        assert "previous_response_id" not in model.requests[-1]

    async def test_a_chain_that_the_server_has_lost_is_begun_again(self, start, model):
        bot = await start()
        post = await bot.ask(FIRST)
        model.stored.clear()

        assert (await bot.follow_up(post, SECOND)).text == "Answer 3."
        assert FIRST in model.prompt()
        await bot.follow_up(post, THIRD)
        assert model.requests[-1]["previous_response_id"] == "resp_3"

    async def test_a_tool_round_is_chained_and_a_specialist_is_not(self, start, model):
        expert = {"personas/net.yaml": {"name": "Nat", "description": "Networks"}}
        bot = await start(persona={"specialists": ["net"]}, **expert)
        post = await bot.ask(FIRST)
        model.script(Call("ask", agent="net", prompt=SECOND), "A door.", "It is a door.")
        await bot.follow_up(post, "Why is that?")

        chained = [(body.get("previous_response_id"), body["store"]) for body in model.requests[1:]]
        assert chained == [("resp_1", True), (None, False), ("resp_2", True)]
        assert [item["type"] for item in model.requests[-1]["input"]] == ["function_call_output"]

    async def test_a_reset_drops_it_and_forget_me_still_deletes_all_with_their_words(self, start, model):
        bot = await start()
        post = await bot.ask(FIRST)
        await bot.ask(SECOND, by="bob", place=post.place)
        await bot.command("/walkon reset", place=post.place)
        await bot.ask(THIRD, by="bob", place=post.place)
        assert "previous_response_id" not in model.requests[-1]

        assert "Done" in (await self.forget(bot, "ann")).text
        assert list(model.stored) == ["resp_3"]

    async def test_a_deletion_that_fails_is_admitted_and_made_up_for(self, start, model):
        bot = await start()
        await bot.ask(FIRST)
        model.delete_reply = Fail(403)

        assert "provider" in (await self.forget(bot, "ann")).text
        model.delete_reply = None
        await sweep_responses(bot.core)
        assert model.stored == {}
