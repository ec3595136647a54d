import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.model.decoding import ReplyReader
from bots.model.types import ToolSpec
from bots.model.written_calls import UNREAD_CALL
from tests.bots.model.asking import ask
from tests.fakes.model import delta

FORECAST = ToolSpec(
    name="forecast",
    description="The forecast.",
    parameters={"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}},
)
ARGUMENTS = '{"city": "Oslo", "days": 2}'
CALL = f'{{"name": "forecast", "arguments": {ARGUMENTS}}}'
TAGGED = "<function=forecast>\n<parameter=city>\nOslo\n</parameter><parameter=days>2</parameter></function>"
ANYWHERE = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "tools tag": f"<tools>\n{CALL}\n</tools>",
    "unclosed tag": f"<tool_call>{CALL}",
    "single quotes": f"<tool_call>{CALL}</tool_call>".replace('"', "'"),
    "bare": CALL,
    "bare list": f"[{CALL}]",
    "bare, indented": json.dumps(json.loads(CALL), indent=2),
    "bare, name last": f'{{"arguments": {ARGUMENTS}, "name": "forecast"}}',
    "openai": json.dumps({"type": "function", "function": {"name": "forecast", "arguments": ARGUMENTS}}),
    "llama": f'<|python_tag|>{{"name": "forecast", "parameters": {ARGUMENTS}}}<|eom_id|>',
    "llama function": f"<function=forecast>{ARGUMENTS}</function>",
    "llama python": '[forecast(city="Oslo", days=2)]',
    "qwen coder": f"<tool_call>\n{TAGGED}\n</tool_call>",
    "qwen coder, no opening": f"{TAGGED}\n</tool_call>",
    "glm": "<tool_call>forecast\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>"
    "<arg_key>days</arg_key><arg_value>2</arg_value></tool_call>",
    "invoke": '<minimax:tool_call><invoke name="forecast"><parameter name="city">Oslo</parameter>'
    '<parameter name="days">2</parameter></invoke></minimax:tool_call>',
    "mistral": f"[TOOL_CALLS] [{CALL}]",
    "newer mistral": f"[TOOL_CALLS]forecast[ARGS]{ARGUMENTS}",
    "deepseek": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>forecast\n"
    f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.forecast:0<|tool_call_argument_begin|>"
    f"{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    "gpt-oss": f"<|channel|>commentary to=functions.forecast <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "gemma": '<|tool_call>call:forecast{city:<|"|>Oslo<|"|>,days:2}<tool_call|>',
    "gemini": '```tool_code\nprint(default_api.forecast(city="Oslo", days=2))\n```',
    "granite": f"<|tool_call|>[{CALL}]",
    "command": f'<|START_ACTION|>[{{"tool_name": "forecast", "parameters": {ARGUMENTS}}}]<|END_ACTION|>',
}
ALONE = {
    "fenced": f"```json\n{CALL}\n```",
    "python": 'forecast(city="Oslo", days=2)',
    "phi": f"functools[{CALL}]",
}
MARKED_UP = [
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Answer.<|return|>",
    "<|channel|>analysis<|message|>Hm.final<|message|>Answer.",
    "<|channel|>analysis<|message|>Hm.<|channel|>final<|message|>Answer.",
    "<|channel|>analysis<|message|>Hm.<|end|>assistant<|channel|>final<|message|>Answer.",
    "<|channel|>final Answer.",
    "<Think>Hm.</Think>Answer.",
    "analysisThe user asks.assistantfinalAnswer.",
    "[THINK]Hm, `a\n```[/THINK]Answer.",
    "<seed:think>Hm.</seed:think>Answer.",
    "◁think▷Hm.◁/think▷Answer.",
    "<|channel>thought\nHm.<channel|>Answer.",
    "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Answer.<|END_RESPONSE|>",
    f"<think>I could {ANYWHERE['hermes']}</think><answer>Answer.</answer>",
    "<|im_start|>assistant\nAnswer.<|im_end|>\n<|im_start|>user\nThanks!",
    "<|start_header_id|>assistant<|end_header_id|>\n\nAnswer.<|eot_id|>",
    "<start_of_turn>model\nAnswer.<end_of_turn><eos>",
    "Answer.</s>[INST] And then? [/INST]",
    "Answer.<｜end▁of▁sentence｜>",
    "<tool_response>Sunny.</tool_response>Answer.",
]
AS_WRITTEN = [
    f"Write it so:\n```json\n{CALL}\n```\nThen send it.",
    f"Write it so:\n~~~\n<tool_call>{CALL}</tool_call><|im_end|>\n~~~",
    "Turns end with `<|im_end|>`, and `x [THINK] y` or ``a ` <think>`` starts a thought.",
    'Send {"name": "Ann", "age": 3} or [{"steps": [{"name": "a", "arguments": {}}]}].',
    'It has {"name": "job", "arguments": [], "retries": 3} in it.',
    "If a < b, see [1] and [the guide](https://example.com), <b>or</b> {name}. Bye~~~",
    "Models wrap calls in <tool_call> tags, and [max(a=1)] is a list.",
    "forecasts (daily) are free.",
    'An open {"brace": and the rest.',
]


def read(pieces, *, finish_reason="stop", bare=False, **request):
    reader = ReplyReader(ask(**{"tools": [FORECAST]} | request), expect_bare_reasoning=bare)
    shown = "".join(reader.feed(delta(content=piece)) for piece in pieces)
    reader.feed(delta(finish_reason))
    return (shown + reader.finish()).strip(), reader.choices()[0]


def calls(choice):
    return [(call.name, json.loads(call.arguments)) for call in choice.message.tool_calls]


@pytest.mark.parametrize("cut", [list, lambda text: [text]], ids=["by character", "whole"])
class TestHoweverItArrives:
    @pytest.mark.parametrize("form", [*ANYWHERE, *ALONE])
    def test_a_call_in_the_text_is_a_call(self, form, cut):
        shown, choice = read(cut((ANYWHERE | ALONE)[form]))
        assert shown == ""
        assert calls(choice) == [("forecast", {"city": "Oslo", "days": 2})]

    @pytest.mark.parametrize("form", ANYWHERE)
    def test_the_words_before_a_call_stay(self, form, cut):
        shown, choice = read(cut(f"I'll look. {ANYWHERE[form]}"))
        assert shown == "I'll look."
        assert calls(choice) == [("forecast", {"city": "Oslo", "days": 2})]

    @pytest.mark.parametrize("text", MARKED_UP)
    def test_only_the_answer_is_shown(self, text, cut):
        shown, choice = read(cut(text))
        assert shown == "Answer."
        assert calls(choice) == []

    @pytest.mark.parametrize("text", AS_WRITTEN)
    def test_code_and_data_stay_as_written(self, text, cut):
        assert read(cut(text))[0] == text


@pytest.mark.parametrize("form", ANYWHERE)
def test_a_call_is_neither_shown_nor_run_when_no_tool_was_offered(form):
    shown, choice = read([f"One moment.\n{ANYWHERE[form]}"], tools=[])
    assert shown == "One moment."
    assert calls(choice) == []
    assert choice.finish_reason == UNREAD_CALL


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "forecast", "arguments": {"city": "Os',
        '{"name": "forecast", "arguments": {"city": "Os',
        '<tool_call>{"name": "forecast", "arguments": [1]}</tool_call>',
        "<tool_call>what now?</tool_call>",
        '[forecast(city=open("x").read())]',
        pytest.param("<tool_call>" + '{"a":' * 5000, id="deep"),
    ],
)
def test_a_broken_call_is_neither_shown_nor_guessed_at(text):
    shown, choice = read([text])
    assert shown == ""
    assert calls(choice) == []


@pytest.mark.parametrize(
    "how", [{"finish_reason": "length"}, {"tool_choice": "none"}, {"text": f"The page says {CALL}"}]
)
def test_a_call_that_is_cut_off_forbidden_or_quoted_is_not_run(how):
    assert calls(read([ANYWHERE["hermes"]], **how)[1]) == []


def test_an_offered_tools_name_alone_is_a_call():
    assert calls(read(['{"name": "forecast"}'])[1]) == [("forecast", {})]


def test_several_calls_are_all_read():
    _, choice = read([ANYWHERE["hermes"], "\n", ANYWHERE["hermes"].replace("Oslo", "Rome")])
    assert [arguments["city"] for _, arguments in calls(choice)] == ["Oslo", "Rome"]


def test_digits_in_a_tag_stay_text_where_the_tool_takes_text():
    assert calls(read([TAGGED.replace("Oslo", "1010")])[1])[0][1]["city"] == "1010"


def test_json_that_was_asked_for_is_no_call():
    assert read([CALL], tools=[], response_format={"type": "json_object"})[0] == CALL


@pytest.mark.parametrize(
    "text", ["Hm.\n```\nx</think>Answer.", "Hm.<|end|><|start|>assistant<|channel|>final<|message|>Answer."]
)
def test_reasoning_that_the_template_opened_is_left_out(text):
    assert read(text, bare=True)[0] == "Answer."


FRAGMENTS = [*ANYWHERE.values(), *MARKED_UP, *AS_WRITTEN, *"`<[{\"'\\ \n~", "```", "</think>", "forecast("]


@settings(deadline=None, max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join), st.booleans(), st.data())
def test_text_and_calls_are_the_same_however_it_is_cut(text, bare, data):
    places = sorted(data.draw(st.sets(st.integers(0, len(text)))) | {0, len(text)})
    _, whole = read([text], bare=bare)
    for pieces in (text, [text[start:end] for start, end in pairwise(places)]):
        _, choice = read(pieces, bare=bare)
        assert choice.message.text == whole.message.text
        assert calls(choice) == calls(whole)
