"""Servers that think, refuse in their own words, or never stop."""

import itertools
import json
from types import SimpleNamespace

import pytest

from bots.model import client, transport
from bots.model.catalog import Models
from bots.model.errors import (
    ContextOverflow,
    Filtered,
    ModelError,
    ModelUnavailable,
    OutOfTokens,
    Rejected,
)
from bots.model.types import ChatMessage
from tests.bots.model.asking import WEATHER, ask, streamed
from tests.fakes.model import (
    Call,
    Endless,
    Fail,
    FakeModel,
    Gate,
    Raw,
    Say,
    delta,
    events,
    limit_of,
    self_harm,
)

NEEDS_NONE = Raw(
    {
        "error": {
            "param": "reasoning_effort",
            "message": "Function tools with reasoning_effort are not supported for m. Use /v1/responses.",
        }
    },
    status=400,
)
BAD_CALL = {"error": {"code": "tool_use_failed", "message": "Failed to call a function."}}


def after(reply, *earlier):
    result = ChatMessage(role="tool", content="-4", tool_call_id=reply.tool_calls[0].id)
    return ask(messages=[*earlier, *ask().messages, reply.message, result], tools=[WEATHER])


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_a_model_that_thinks_gets_one_retry_and_room_from_then_on(fake, api):
    fake.answer = lambda body: Say("25 days.", thinks=3000)
    model = fake.client(api=api)
    assert (await streamed(model, ask(max_tokens=700)))[0] == "25 days."
    assert (await model.complete(ask(max_tokens=100))).text == "25 days."
    assert list(map(limit_of, fake.requests)) == [700, 6844, 6244]


async def test_a_400_about_the_output_limit_gets_the_same_retry(fake):
    fake.script(Fail(400, "Could not finish because max_tokens or model output limit was reached."), "Hi.")
    await fake.client().complete(ask(max_tokens=700))
    assert list(map(limit_of, fake.requests)) == [700, 6844]


async def test_thinking_past_the_room_is_not_tried_a_third_time(fake):
    fake.answer = lambda body: Say("Never.", thinks=10**6)
    with pytest.raises(OutOfTokens, match="reasoning_effort"):
        await fake.client().complete(ask(max_tokens=700))
    assert len(fake.requests) == 2


async def test_room_for_thinking_fits_a_known_context_and_later_prompts_leave_it(fake):
    fake.context_tokens, fake.answer = 4000, lambda body: Say("Hi.", thinks=2000)
    model = fake.client(context_tokens=4000)
    assert (await model.complete(ask(max_tokens=700))).text == "Hi."
    assert model.context_tokens == 3000


async def test_a_models_options_go_with_every_call_and_a_personas_win(fake):
    fake.script("One.", "Two.")
    model = fake.client(options={"reasoning_effort": "low", "seed": 1, "max_tokens": 3000})
    await model.complete(ask(max_tokens=700))
    await model.complete(ask(options={"seed": 2, "max_tokens": 50}))
    sent = [(body["reasoning_effort"], body["seed"], body["max_tokens"]) for body in fake.requests]
    assert sent == [("low", 1, 3000), ("low", 2, 50)]


@pytest.mark.parametrize("options", [{}, {"reasoning_effort": "high"}])
async def test_reasoning_is_turned_off_where_tools_need_that_and_only_there(fake, options):
    fake.answer = lambda body: (
        NEEDS_NONE if "tools" in body and body.get("reasoning_effort") != "none" else "Hi."
    )
    model = fake.client(options=options)
    await model.complete(ask(tools=[WEATHER]))
    assert "tools" in fake.requests[-1]
    await model.complete(ask())
    assert fake.requests[-1].get("reasoning_effort") == options.get("reasoning_effort")


@pytest.mark.parametrize("refusal", [NEEDS_NONE, Fail(400, "'reasoning_effort' does not support 'none'.")])
async def test_where_none_is_refused_too_the_other_api_is_named(fake, refusal):
    fake.script(NEEDS_NONE, refusal)
    with pytest.raises(Rejected, match="`api: responses`"):
        await fake.client().complete(ask(tools=[WEATHER]))


async def test_reasoning_goes_back_to_the_server_that_gave_it_and_no_other(fake):
    fake.script(Say(Call("weather", city="Oslo"), thinks=5), "Cold.", "Cold.")
    model = fake.client()
    _, reply = await streamed(model, ask(tools=[WEATHER]))
    await model.complete(after(reply))
    assert fake.requests[-1]["messages"][1]["reasoning_content"] == "Let me see."
    await fake.client(name="other").complete(after(reply))
    assert "reasoning_content" not in fake.requests[-1]["messages"][1]


async def test_streamed_reasoning_details_go_back_whole(fake):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}
    pieces = [text | {"text": "Let "}, text | {"text": "me.", "signature": "s"}, sealed]
    call = delta("tool_calls", tool_calls=[{"id": "c", "function": {"name": "weather"}}])
    fake.script(events(*(delta(reasoning_details=[piece]) for piece in pieces), call), "Cold.")
    model = fake.client()
    await model.complete(after((await streamed(model, ask(tools=[WEATHER])))[1]))
    whole = text | {"text": "Let me.", "signature": "s"}
    assert fake.requests[-1]["messages"][1]["reasoning_details"] == [whole, sealed]


async def test_earlier_turns_get_a_blank_where_each_must_have_reasoning(fake):
    refusal = Fail(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    fake.script(Say(Call("weather"), thinks=5), refusal, "Cold.")
    model = fake.client()
    reply = await model.complete(ask(tools=[WEATHER]))
    await model.complete(after(reply, ChatMessage(role="assistant", content="Hello.")))
    sent = [turn.get("reasoning_content") for turn in fake.requests[-1]["messages"]]
    assert sent == [" ", None, "Let me see.", None]


async def test_a_server_that_refuses_its_own_reasoning_keeps_its_tools(fake):
    fake.script(Say(Call("weather"), thinks=5), Fail(400, "'reasoning_content' is unsupported"), "Cold.")
    model = fake.client()
    await model.complete(after(await model.complete(ask(tools=[WEATHER]))))
    assert "reasoning_content" not in fake.requests[-1]["messages"][1]
    assert "tools" in fake.requests[-1]


@pytest.mark.parametrize("failure", [Raw(BAD_CALL, status=400), events(delta(role="assistant"), BAD_CALL)])
async def test_a_bad_call_is_tried_again_with_the_tools(fake, failure):
    fake.script(failure, Call("weather", city="Oslo"))
    await streamed(fake.client(), ask(tools=[WEATHER]))
    assert fake.requests[1] == fake.requests[0]


@pytest.mark.parametrize(
    "refusal",
    [
        Raw(BAD_CALL, status=400),
        Fail(400, "Bad request"),
        Fail(400, "tools[0].function.parameters: Invalid schema for function 'f': 'format' is not supported"),
        Fail(400, "Unknown parameter: 'tools[0].function.x'."),
    ],
)
async def test_one_requests_trouble_with_tools_leaves_them_on_for_others(fake, refusal):
    fake.answer = lambda body: refusal if "tools" in body else "Yes."
    model = fake.client()
    assert (await model.complete(ask(tools=[WEATHER]))).text == "Yes."
    assert model.takes_tools


async def test_a_prefill_refused_in_words_about_tools_keeps_the_tools(fake):
    fake.script(Fail(400, "Expected last role User or Tool for serving but got assistant"), "Arr, 25.")
    await fake.client().complete(ask(prefill="Arr,", tools=[WEATHER]))
    assert "tools" in fake.requests[-1]


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_a_reply_that_never_ends_is_cut_and_hung_up_on(fake, api):
    fake.script(Endless("and on " * 50))
    _, reply = await streamed(fake.client(api=api), ask(max_tokens=700))
    assert reply.finish_reason == "length"
    assert len(reply.text) <= 32_000
    await fake.hung_up.wait()


async def test_a_reply_that_drips_ends_at_the_deadline_with_its_text(fake, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(transport, "time", clock)
    fake.script(Endless("a ", every=0.02))
    pieces = fake.client(timeout=60).stream(ask())
    await anext(pieces)
    clock.monotonic = lambda: 301
    *_, reply = [piece async for piece in pieces]
    assert reply.cut
    assert reply.text.startswith("a")
    await fake.hung_up.wait()


async def test_empty_deltas_end_at_the_deadline(fake, monkeypatch):
    monkeypatch.setattr(transport, "time", SimpleNamespace(monotonic=itertools.count(step=100).__next__))
    fake.script(Endless("", every=0.02))
    with pytest.raises(ModelError, match="had not ended"):
        await streamed(fake.client(timeout=60))


async def test_thinking_that_is_only_in_the_total_is_counted(fake):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 915}
    fake.script(Raw({"choices": [{"message": {"content": "Hi."}}], "usage": usage}))
    assert (await fake.client().complete(ask())).usage.completion_tokens == 905


@pytest.mark.parametrize("filtered", [True, False])
async def test_a_content_filter_is_neither_retried_nor_blamed_on_the_settings(fake, filtered):
    fake.script(self_harm(filtered))
    async with Models(fake.settings(backup="spare"), {"spare": fake.settings()}) as models:
        with pytest.raises(Filtered) as caught:
            await models.get(None).complete(ask(tools=[WEATHER]))
    assert caught.value.is_self_harm == filtered
    assert "`name`" not in str(caught.value)


@pytest.mark.parametrize("trouble", [Fail(429, headers={"retry-after": "120"}), Gate()])
async def test_trouble_with_an_image_does_not_stop_the_chat(trouble, monkeypatch):
    monkeypatch.setattr(client, "_TIMEOUTS_AN_IMAGE", 0.005)
    async with FakeModel("Still here.") as fake:
        fake.image_reply = Say(trouble) if isinstance(trouble, Gate) else trouble
        async with Models(fake.settings(image_model="painter", timeout=100), {}) as models:
            with pytest.raises(ModelUnavailable):
                await models.draw(None, "a cat")
            assert (await models.get(None).complete(ask())).text == "Still here."


async def test_an_overflow_wrapped_by_a_gateway_is_an_overflow(fake):
    raw = json.dumps({"error": {"message": "This model's maximum context length is 2048 tokens."}})
    fake.script(Raw({"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}, status=400))
    with pytest.raises(ContextOverflow, match="2048"):
        await fake.client().complete(ask())


async def test_a_413_for_a_rate_limit_is_waited_out(fake):
    fake.script(Fail(413, "Request too large on tokens per minute (TPM): Limit 6000"), "Back.")
    assert (await fake.client().complete(ask())).text == "Back."
