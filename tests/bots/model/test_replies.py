import asyncio
import json
from contextlib import aclosing
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.model.decoding import ReplyReader
from bots.model.errors import ContextOverflow, EmptyReply, ModelError, ModelTimeout, ModelUnavailable
from tests.bots.model.asking import WEATHER, ask, streamed
from tests.fakes.model import SSE, Call, Fail, Gate, Raw, Say, delta, events, limit_of

CAPTURES = Path(__file__).parents[4] / "shared" / "captures"


def whole(**message):
    return Raw({"choices": [{"message": message, "finish_reason": "stop"}]})


def call_piece(name=None, arguments="", **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    "step",
    [
        Say("<th", "ink>check policy</", "think", ">\n\n25", " days"),
        events(delta(reasoning="check policy"), delta(content="25 days"), delta("stop")),
        whole(content="25 days", reasoning_content="check policy"),
        whole(content="<think>check policy</think>25 days", reasoning_content="check policy"),
        whole(content=[{"type": "thinking", "text": "check policy"}, {"type": "text", "text": "25 days"}]),
    ],
)
async def test_reasoning_is_never_shown(fake, step):
    fake.script(step)
    shown, reply = await streamed(fake.client())
    assert shown == reply.text == "25 days"


async def test_a_closing_tag_alone_cleans_the_reply_and_holds_later_streams(fake):
    thoughtful = Say("check ", "policy</th", "ink>25", " days")
    fake.script(thoughtful, thoughtful, "No thought needed.", Say("check pol", finish_reason="length"))
    model = fake.client()
    assert (await streamed(model))[1].text == "25 days"
    assert (await streamed(model))[0] == "25 days"
    assert (await streamed(model))[0] == "No thought needed."
    with pytest.raises(EmptyReply, match="max_tokens"):
        await anext(model.stream(ask()))


@pytest.mark.parametrize(
    "text",
    [
        "Models write `<think>` and `</think>` when 1 <t",
        "Qwen opens its reasoning with a <think> tag. Turn it off.",
        "Strip everything up to the </think> tag yourself.",
        "Prompts start with [INST] and then your text follows.",
    ],
)
async def test_an_answer_may_speak_of_the_tag(fake, text):
    fake.script(Say(*text))
    assert (await streamed(fake.client()))[0] == text


@pytest.mark.parametrize(
    "step",
    [whole(content=None), whole(content=""), " \n", "<think>hm", Raw(b""), Raw({"choices": []}), Raw({})],
)
async def test_a_reply_with_nothing_to_show_is_an_error(fake, step):
    fake.script(step, step)
    with pytest.raises(EmptyReply):
        await fake.client().complete(ask())
    with pytest.raises(EmptyReply):
        await anext(fake.client().stream(ask()))


@pytest.mark.parametrize("step", [Raw("<html>", content_type="text/html"), Raw({"choices": "x"}), Raw("3")])
async def test_a_reply_of_another_shape_is_a_model_error(fake, step):
    fake.script(step)
    with pytest.raises(ModelError, match=r"not JSON|not a chat completion"):
        await fake.client().complete(ask())


async def test_several_choices_a_refusal_and_an_unknown_role_are_read(fake):
    choices = [{"message": {"role": "model", "content": "A"}}, {"message": {"refusal": "No."}}]
    fake.script(Raw({"choices": choices}))
    reply = await fake.client().complete(ask(n=2))
    assert [(c.message.role, c.message.text) for c in reply.choices] == [
        ("model", "A"),
        ("assistant", "No."),
    ]
    assert reply.usage.estimated and reply.usage.prompt_tokens > 0 and reply.usage.completion_tokens > 0


async def test_comments_odd_chunks_and_line_separators_do_not_break_a_stream(fake):
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}, "obfuscation": "x"}
    chunks = [
        {"choices": []},
        {"choices": [{"index": 0}]},
        delta(content="a\u2028b\u0085c"),
        delta("stop"),
        usage,
    ]
    fake.script(Raw(": ping\r\n\r\n" + events(*chunks).body.replace("\n", "\r\n"), content_type=SSE))
    shown, reply = await streamed(fake.client())
    assert (shown, reply.usage.total_tokens, reply.usage.estimated) == ("a\u2028b\u0085c", 10, False)


@pytest.mark.parametrize(
    "step",
    [
        Say("So far", cut=True),
        events(delta(content="So far"), done=False),
        events(delta(content="So far"), {"error": {"message": "Overloaded"}}),
        events(delta(content="So far"), delta("error")),
        events(delta(content="So far"), call_piece("weather", '{"ci'), done=False),
        Raw(events(delta(content="So far"), done=False).body + "data: {broken\n\n", content_type=SSE),
    ],
)
async def test_a_broken_stream_keeps_its_text(fake, step):
    fake.script(step)
    _, reply = await streamed(fake.client())
    assert (reply.text, reply.cut, reply.tool_calls) == ("So far", True, ())


async def test_a_stream_that_stalls_ends_with_its_text(fake, deadlines):
    fake.script(Say("So far", Gate()))
    pieces = fake.client(timeout=deadlines.SECONDS).stream(ask())
    first = await anext(pieces)
    while first != "So far":
        first += await anext(pieces)
    reply, _ = await asyncio.gather(anext(pieces), deadlines.expire())
    assert (reply.text, reply.cut) == ("So far", True)


async def test_a_stream_that_stalls_before_any_text_is_not_waited_for_again(fake, deadlines):
    fake.script(Say(Gate()))
    model = fake.client(timeout=deadlines.SECONDS)
    asking = asyncio.create_task(streamed(model))
    await deadlines.expire(after=1)  # The first is for the headers.
    with pytest.raises(ModelTimeout, match="`timeout`"):
        await asking
    with pytest.raises(ModelUnavailable, match="tried again"):
        await streamed(model)


@pytest.mark.parametrize("server", [{"streams": False}, {"refuses": ["stream"]}])
async def test_a_server_that_cannot_stream_gives_one_piece(fake, server):
    vars(fake).update(server)
    fake.script("25 days a year")
    piece, reply = [piece async for piece in fake.client().stream(ask())]
    assert piece == reply.text == "25 days a year" and not reply.cut


async def test_text_comes_while_the_model_writes_and_closing_hangs_up(fake):
    fake.script(Say("First. ", Gate(), "Never."))
    async with aclosing(fake.client().stream(ask())) as pieces:
        assert await anext(pieces) == "First. "
    await fake.hung_up.wait()


@pytest.mark.parametrize(
    "chunks",
    [
        [call_piece("f", "", index=0, id="a"), call_piece("f", '{"n"', index=1, id="b"),
         call_piece(None, '{"n":1}', index=0), call_piece(None, ":2}", index=1)],
        [call_piece("f", '{"n":1}'), call_piece("f", '{"n":2}')],
        [call_piece("f", {"n": 1}, index=0, id="a"), call_piece("f", {"n": 2}, index=0, id="b")],
        [call_piece("f", part, index=n, id=f"c{n}") for n in (1, 2) for part in ('{"n":', f"{n}}}", "")],
    ],
    ids=["interleaved", "no index", "one index", "repeated name"],
)  # fmt: skip
async def test_tool_calls_are_put_together(fake, chunks):
    fake.script(events(*chunks, delta("stop")))
    calls = (await streamed(fake.client()))[1].tool_calls
    assert [(call.name, json.loads(call.arguments)) for call in calls] == [("f", {"n": 1}), ("f", {"n": 2})]
    assert len({call.id for call in calls}) == 2


async def test_calls_are_not_run_when_the_tokens_ran_out(fake):
    fake.script(Say("Saving.", Call("save", '{"text": "ha'), finish_reason="length"))
    assert (await streamed(fake.client()))[1].tool_calls == ()


async def test_a_thought_signature_goes_back_with_its_call(fake):
    signature = {"google": {"thought_signature": "abc"}}
    fake.script(events(call_piece("f", "{}", extra_content=signature), delta("stop")), "Done.")
    model = fake.client()
    _, reply = await streamed(model)
    await model.complete(ask(messages=[reply.message]))
    assert fake.requests[-1]["messages"][0]["tool_calls"][0]["extra_content"] == signature


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="no recorded streams")
async def test_recorded_streams_of_real_servers_are_read(fake):
    for path in sorted(CAPTURES.glob("*.sse")):
        fake.script(Raw(path.read_bytes(), content_type=SSE))
        _, reply = await streamed(fake.client())
        assert not reply.cut
        if "tool" in path.name:
            [call] = reply.tool_calls
            assert call.name == "callAvatar" and json.loads(call.arguments)
        else:
            assert reply.text.startswith("The capital of France is")


def read(pieces, prefill, bare):
    reader = ReplyReader(ask(prefill=prefill), expect_bare_reasoning=bare)
    shown = "".join(reader.feed(delta(content=piece)) for piece in pieces)
    reader.feed(delta("stop"))
    shown += reader.finish()
    return shown, reader.choices()[0].message.text, reader.saw_bare_reasoning


def cut_up(text, data):
    places = sorted(data.draw(st.sets(st.integers(0, len(text)))) | {0, len(text)})
    return [text[start:end] for start, end in pairwise(places)]


FRAGMENTS = [
    "<think>",
    "</think>",
    "<thought>",
    "<",
    "</",
    "think",
    ">",
    "`",
    " ",
    "\n",
    "Arr",
    "arr,",
    "a",
    "é",
]


@settings(deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(FRAGMENTS)), st.sampled_from(["", "Arr", "Arr, ", "<"]), st.booleans(), st.data()
)
def test_the_text_is_the_same_however_it_is_chunked(fragments, prefill, bare, data):
    raw = "".join(fragments)
    shown, text, surprised = read(cut_up(raw, data), prefill, bare)
    assert text == read([raw], prefill, bare)[1]
    assert not text or text.startswith(prefill.strip())
    if bare or not surprised:
        assert shown.strip() == text


@settings(deadline=None)
@given(st.lists(st.tuples(st.text("SECRT<`/ "), st.text("ab <>\n")), min_size=1), st.data())
def test_no_chunking_lets_reasoning_through(turns, data):
    raw = "".join(f"<think>{thought}</think>{answer}" for thought, answer in turns)
    shown, _, _ = read(cut_up(raw, data), "", False)
    assert shown.strip() == "".join(answer for _, answer in turns).strip()


@pytest.mark.parametrize("why", ["content_filter", "model_length", "insufficient_system_resource", "abort"])
async def test_a_reply_that_the_provider_stopped_is_cut(fake, why):
    fake.script(Say("First delete the", finish_reason=why))
    assert (await streamed(fake.client()))[1].cut


@pytest.mark.parametrize(
    "failure",
    [
        Say(cut=True),
        events(delta(role="assistant"), {"error": {"type": "overloaded_error", "message": "Overloaded"}}),
        Raw({"error": {"code": 503, "message": "busy"}}),
    ],
)
async def test_a_stream_that_fails_before_any_text_is_tried_three_times(fake, failure):
    fake.script(failure, failure, "Hello.", failure, failure, failure)
    model = fake.client()
    assert (await streamed(model))[0] == "Hello."
    with pytest.raises(ModelUnavailable):
        await streamed(model)


async def test_more_room_that_the_server_refuses_is_not_asked_for_again(fake):
    error = {"message": "max_tokens is too large: 6844.", "param": "max_tokens", "code": "invalid_value"}
    fake.script(Say(Call("weather", '{"city": "Os'), finish_reason="length"))
    fake.answer = lambda body: Raw({"error": error}, status=400) if limit_of(body) > 4096 else "Hello."
    model, request = fake.client(), ask(max_tokens=700, tools=[WEATHER])
    with pytest.raises(ModelError):
        await streamed(model, request)

    await streamed(model, request)

    assert limit_of(fake.requests[-1]) == 700


@pytest.mark.parametrize(
    "cut_short",
    [
        Say("<think>hm</think>You get 25 days, but", finish_reason="length"),
        events(
            delta(content="You get 25 days, but"),
            delta("length"),
            {"choices": [], "usage": {"prompt_tokens": 50, "completion_tokens": 6, "total_tokens": 750}},
        ),
    ],
)
async def test_thinking_in_tags_or_out_of_sight_earns_more_room(fake, cut_short):
    fake.script(cut_short, "Whole.")
    model = fake.client()
    for _ in range(2):
        await streamed(model, ask(max_tokens=700))
    assert limit_of(fake.requests[-1]) > 700


async def test_a_key_that_only_fills_the_setting_garbles_no_error(fake):
    fake.script(Fail(400, "This model's maximum context length is 2048 tokens."))
    with pytest.raises(ContextOverflow):
        await fake.client(api_key="x").complete(ask())
