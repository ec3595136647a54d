"""The Responses API. The fake checks each request against the official package's types."""

import pytest
from pydantic import ValidationError

from bots.config.model import Price
from bots.model.catalog import Models
from bots.model.errors import ContextOverflow
from bots.model.structured import ask_json
from bots.model.types import ChatMessage
from tests.bots.model.asking import TOOL_ROUND, WEATHER, ask, streamed
from tests.fakes import responses
from tests.fakes.model import Call, Fail, Say, events


@pytest.mark.parametrize(
    "wrong",
    [
        {"max_tokens": 9},
        {"tools": [{"type": "function", "function": {"name": "f"}}]},
        {"input": [{"type": "message", "role": "user", "content": "Hi", "name": "sam"}]},
    ],
)
def test_the_check_of_requests_can_fail(wrong):
    with pytest.raises((AssertionError, ValidationError)):
        responses.check({"model": "m", "input": []} | wrong, {})


async def test_a_request_is_put_in_this_apis_terms_and_nothing_is_stored(fake):
    fake.script("Hi.")
    options = {"reasoning_effort": "low", "seed": 1, "store": True, "previous_response_id": "x"}
    messages = [ChatMessage(role="system", content="Be brief."), ChatMessage(role="user", content="Hello")]
    await fake.client(api="responses", options=options).complete(ask(messages=messages, max_tokens=5, n=1))
    assert fake.requests[0] == {
        "model": "fake",
        "instructions": "Be brief.",
        "input": [{"type": "message", "role": "user", "content": "Hello"}],
        "max_output_tokens": 16,
        "reasoning": {"effort": "low"},
        "store": False,
    }


@pytest.mark.parametrize("streams", [True, False])
async def test_text_comes_once_with_its_usage_and_cost(fake, streams):
    fake.streams = streams
    fake.script(Say("25 ", "days.", usage=(1000, 500)))
    shown, reply = await streamed(fake.client(api="responses", price=Price(input=2, output=10)))
    assert shown == reply.text == "25 days."
    assert reply.cost == pytest.approx(0.007)
    assert not reply.cut


@pytest.mark.parametrize("streams", [True, False])
async def test_a_tool_round_sends_every_output_item_back(fake, streams):
    fake.streams = streams
    step = Say("Looking.", Call("weather", city="Oslo"), Call("weather", city="Rome"), thinks=5)
    fake.script(step, "Cold.")
    model = fake.client(api="responses")
    _, reply = await streamed(model, ask(tools=[WEATHER]))
    results = [ChatMessage(role="tool", content="-4", tool_call_id=call.id) for call in reply.tool_calls]
    await model.complete(ask(messages=[*ask().messages, reply.message, *results], tools=[WEATHER]))
    given = responses.response(step, fake.requests[0], None, number=1)["output"]
    assert fake.requests[1]["input"][1:-2] == given
    assert given[0]["encrypted_content"]


async def test_another_servers_tool_round_and_a_named_tool_are_sent(fake):
    fake.script("Cold.")
    await fake.client(api="responses").complete(
        ask(messages=TOOL_ROUND, tools=[WEATHER], tool_choice="weather")
    )
    kinds = [item["type"] for item in fake.requests[0]["input"]]
    assert kinds == ["message", "function_call", "function_call_output"]


async def test_a_schema_goes_in_the_texts_format(fake):
    fake.script('{"days": 25}')
    assert await ask_json(fake.client(api="responses"), ask(), {"type": "object"}) == {"days": 25}
    assert fake.requests[0]["text"]["format"]["schema"] == {"type": "object"}


async def test_a_model_that_does_not_reason_keeps_its_tools(fake):
    fake.refuses = ["include", "reasoning"]
    fake.script(Call("weather"))
    await fake.client(api="responses", options={"reasoning_effort": "low"}).complete(ask(tools=[WEATHER]))
    assert fake.requests[-1].keys() == {"model", "input", "store", "tools"}


async def test_a_stream_with_no_last_event_is_cut(fake):
    fake.script(Say("So far", cut=True))
    assert (await streamed(fake.client(api="responses")))[1].cut


@pytest.mark.parametrize(
    "event",
    [
        {"type": "error", "code": "context_length_exceeded", "message": "Too long."},
        {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}},
    ],
)
async def test_a_failure_in_the_stream_is_read(fake, event):
    fake.script(events({"type": "response.created", "response": {}}, event, done=False))
    with pytest.raises(ContextOverflow):
        await streamed(fake.client(api="responses"))


async def test_a_backup_may_speak_the_other_api(fake):
    fake.script(Fail(401), "From the backup.")
    async with Models(fake.settings(api="responses", backup="b"), {"b": fake.settings()}) as models:
        assert (await models.get(None).complete(ask())).text == "From the backup."


async def test_store_needs_this_api(fake):
    with pytest.raises(ValidationError, match="api: responses"):
        fake.settings(store=True)
