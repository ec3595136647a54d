import datetime
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from bots.config.model import Price
from bots.model.errors import ContextOverflow, Rejected
from bots.model.quirks import Quirks
from bots.model.types import ChatMessage, ChatReply, ChatRequest
from tests.bots.model.asking import TOOL_ROUND, WEATHER, ask, streamed
from tests.fakes.model import Call, Fail, Raw, Say, delta, events


async def test_only_what_is_set_is_sent(fake):
    fake.script("Hi.")
    await fake.client().complete(ask("Hello"))
    assert fake.requests == [{"model": "fake", "messages": [{"role": "user", "content": "Hello"}]}]


async def test_typed_fields_win_over_options_and_other_options_pass(fake):
    fake.script("Hi.")
    fields = {"temperature": 0, "top_p": 0.5, "n": 1, "stop": ["END"], "max_tokens": 9}
    fields |= {"presence_penalty": 0.1, "frequency_penalty": 0.2, "logit_bias": {"13": -100}}
    options = {"temperature": 1, "seed": 7, "stream": True, "day": datetime.date(2030, 1, 2)}
    message = ChatMessage(role="narrator", name="sam", content="Hi")
    await fake.client().complete(ChatRequest(messages=[message], options=options, **fields))
    messages = [{"role": "narrator", "name": "sam", "content": "Hi"}]
    assert fake.requests == [fields | {"seed": 7, "day": "2030-01-02", "model": "fake", "messages": messages}]


async def test_a_tool_round_is_sent_in_the_current_form(fake):
    fake.script("Yes.")
    await fake.client().complete(ask(messages=TOOL_ROUND, tools=[WEATHER], tool_choice="weather"))
    [body] = fake.requests
    assert body["tools"][0]["function"]["parameters"] == WEATHER.parameters
    assert body["tool_choice"] == {"type": "function", "function": {"name": "weather"}}
    assert body["messages"][1]["tool_calls"][0]["id"] == body["messages"][2]["tool_call_id"] == "c1"


async def test_the_older_function_form_works_both_ways(fake):
    pieces = (
        delta(function_call={"name": "weather", "arguments": '{"ci'}),
        delta(function_call={"arguments": 'ty": 1}'}),
    )
    fake.script(events(*pieces, delta("function_call")))
    request = ask(messages=TOOL_ROUND, tools=[WEATHER], tool_choice="weather", as_functions=True)
    _, reply = await streamed(fake.client(), request)
    [body], [call] = fake.requests, reply.tool_calls
    assert (body["functions"][0]["name"], body["function_call"]) == ("weather", {"name": "weather"})
    assert body["messages"][1]["function_call"]["name"] == "weather"
    assert body["messages"][2] == {"role": "function", "name": "weather", "content": "-4 degrees"}
    assert (call.name, call.arguments) == ("weather", '{"city": 1}') and call.id


async def test_requests_and_replies_can_be_stored(fake):
    fake.script(Say("Wait.", Call("weather", city="Oslo"), usage=(1000, 500)))
    request = ask(messages=TOOL_ROUND, tools=(WEATHER,), options={"seed": 1})
    reply = await fake.client(price=Price(input=2, output=10)).complete(request)
    assert reply.cost == pytest.approx(0.007)
    replies, requests = TypeAdapter(ChatReply), TypeAdapter(ChatRequest)
    assert replies.validate_json(replies.dump_json(reply)) == reply
    stored = requests.validate_json(requests.dump_json(request))
    assert replace(stored, messages=tuple(stored.messages), tools=tuple(stored.tools)) == request


async def test_refused_options_are_dropped_or_renamed_and_not_sent_again(fake):
    fake.refuses = ["temperature", "stop", "stream_options", "max_tokens"]
    fake.script("One.", "Two.")
    model, request = fake.client(), ask(temperature=0.2, stop=["x"], max_tokens=50, top_p=0.5)
    assert (await streamed(model, request))[0] == "One."
    sent = len(fake.requests)
    assert (await streamed(model, request))[0] == "Two."
    assert len(fake.requests) == sent + 1
    assert fake.requests[-1].keys() == {"model", "messages", "stream", "top_p", "max_completion_tokens"}


async def test_a_field_named_by_a_validation_error_is_dropped(fake):
    fault = {"loc": ["body", "seed"], "msg": "Extra inputs are not permitted", "input": {"top_p": 1}}
    fake.script(Raw({"detail": [fault]}, status=422), "Fine.")
    await fake.client().complete(ask(top_p=1, options={"seed": 1}))
    assert fake.requests[-1].keys() == {"model", "messages", "top_p"}


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "library/gemma does not support tools"),
        Fail(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        Fail(400, "Function calling is not enabled for models/gemma-3"),
        Fail(400, "`tool calling` is not supported with this model"),
        Fail(400, "Unrecognized request argument supplied: tools"),
        Fail(500, "tools param requires --jinja flag"),
        Fail(404, "No endpoints found that support tool use"),
    ],
)
async def test_a_server_that_refuses_tools_still_answers(fake, refusal):
    fake.answer = lambda body: refusal if "tools" in body else "Yes."
    model = fake.client()
    reply = await model.complete(ask(messages=TOOL_ROUND, tools=[WEATHER], tool_choice="auto"))
    assert (reply.text, model.takes_tools, len(fake.requests)) == ("Yes.", False, 2)
    assert fake.requests[-1].keys() == {"model", "messages"}
    assert [turn["role"] for turn in fake.requests[-1]["messages"]] == ["user", "assistant", "user"]
    assert "-4 degrees" in fake.prompt()


async def test_tools_are_not_given_up_for_another_fault(fake):
    fake.answer = lambda body: Fail(400, "Invalid") if body["messages"][-1]["role"] == "assistant" else "Hi."
    model = fake.client()
    await model.complete(ask(tools=[WEATHER], prefill="Well,"))
    assert model.takes_tools and "tools" in fake.requests[-1]

    fake.answer = lambda body: Fail(400, "Flagged by our policy")
    with pytest.raises(Rejected, match="Flagged"):
        await model.complete(ask(tools=[WEATHER]))
    assert model.takes_tools


def test_a_refusal_is_not_held_against_a_server_for_ever():
    now = [0]
    quirks = Quirks(clock=lambda: now[0])
    quirks.learn({"tools"})
    assert quirks.known() == {"tools"}
    now[0] = 86400
    assert not quirks.known()


async def test_a_template_without_a_system_role_gets_it_as_the_first_words(fake):
    fake.script(Fail(400, "System role not supported"), "Hi.")
    messages = [ChatMessage(role="system", content="Be brief."), ChatMessage(role="user", content="Hello")]
    await fake.client().complete(ask(messages=messages))
    assert fake.requests[-1]["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]


@pytest.mark.parametrize(
    "written", ["Arr matey, it be 25.", " it be 25.", "it be 25.", "Arr matey, arr matey, it be 25."]
)
async def test_a_prefill_appears_once_whatever_the_server_does_with_it(fake, written):
    fake.script(Say(*written), written)
    model, request = fake.client(), ask(prefill="Arr matey,")
    shown, reply = await streamed(model, request)
    assert shown == reply.text == (await model.complete(request)).text == "Arr matey, it be 25."
    assert fake.requests[0]["messages"][-1] == {"role": "assistant", "content": "Arr matey,"}


@pytest.mark.parametrize(
    ("prefill", "written", "text"),
    [
        ("It be", "It beParis.", "It be Paris."),
        ("Un", "Unlikely.", "Unlikely."),
        ("Step 1", "Step 10.", "Step 10."),
        ("好的", "好的我来帮你", "好的我来帮你"),
        ('{"days":', "25}", '{"days": 25}'),
    ],
)
async def test_a_prefill_joins_what_follows_it(fake, prefill, written, text):
    fake.script(Say(*written))
    assert (await streamed(fake.client(), ask(prefill=prefill)))[0] == text


async def test_a_refused_prefill_is_left_as_an_instruction(fake):
    fake.script(Fail(400, "This model does not support assistant message prefill."), "Arr, 25.")
    reply = await fake.client().complete(ask(prefill="Arr,"))
    system, last = fake.requests[-1]["messages"]
    assert "Arr," in system["content"] and last["role"] == "user"
    assert reply.text == "Arr, 25."


async def test_a_prefill_makes_no_text_of_a_bare_tool_call(fake):
    fake.script(Call("weather", city="Oslo"))
    assert (await fake.client().complete(ask(prefill="Arr,", tools=[WEATHER]))).text == ""


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ({"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 3031, "n_ctx": 2048}}, 2048),
        ({"error": {"message": "This model's maximum context length is 2048 tokens. You asked 3079."}}, 2048),
        ({"object": "error", "message": "This model's maximum context length is 1,024 tokens."}, 1024),
        ({"error": {"message": "prompt is too long: 3500 tokens > 3000 maximum"}}, 3000),
        ([{"error": {"message": "The input token count (5000) exceeds the tokens allowed (2000)."}}], 2000),
        ({"error": {"code": "context_length_exceeded", "message": "Too much."}}, None),
        ({"error": "Your input exceeds the context window of this model."}, None),
    ],
)
async def test_an_overflow_is_recognised_and_lowers_the_context(fake, body, limit):
    fake.script(Raw(body, status=400))
    model = fake.client()
    with pytest.raises(ContextOverflow) as caught:
        await model.complete(ask(tools=[WEATHER]))
    assert (caught.value.limit, model.context_tokens) == (limit, limit or 4096)


async def test_an_empty_stream_is_asked_again_plainly_to_learn_why(fake):
    fake.script(events(done=False), Fail(400, "This model's maximum context length is 2048 tokens."))
    with pytest.raises(ContextOverflow):
        await streamed(fake.client())
