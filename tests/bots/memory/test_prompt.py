from hypothesis import given, settings
from hypothesis import strategies as st

from bots.memory.history import Line
from bots.memory.prompt import compose
from bots.memory.summary import due
from bots.model.tokens import estimate_request, estimate_tokens
from bots.model.types import ChatMessage, ChatRequest, ToolCall, ToolSpec
from bots.wording.prompts import MemoryPrompts
from personas.schema import Example, Persona

IDA = Persona(id="it", system="You are Ida.", examples=(Example(user="hello", assistant="IT here."),))
BARE = Persona(id="it")


def member(text, name="Sam", id=0):
    return Line(id=id, role="user", author=name, name=name, text=text)


def persona(text, who="it", id=0):
    return Line(id=id, role="assistant", author=who, name=who.upper(), persona=who, text=text)


def composed(**given):
    defaults = {
        "persona": BARE,
        "instructions": (),
        "facts": (),
        "summary": "",
        "history": (),
    }
    defaults |= {"message": member("Now?"), "context_tokens": 4096, "reply_tokens": 400}
    given["passages"] = [(text, estimate_tokens(text)) for text in given.get("passages", ())]
    return compose(**defaults | given, prompts=MemoryPrompts())


def turns(prompt):
    return [(message.role, message.text) for message in prompt.messages]


def tool_round(number, arguments, result):
    call = ToolCall(id=str(number), name="search", arguments=arguments)
    return [
        ChatMessage(role="assistant", content=None, tool_calls=(call,)),
        ChatMessage(role="tool", content=result, tool_call_id=call.id),
    ]


def test_the_parts_come_in_order():
    history = [member("VPN?", id=7), persona("Restart it.", id=8)]
    prompt = composed(
        persona=IDA, instructions=["Cite."], facts=["It is May."], passages=["<p>"], history=history
    )
    assert turns(prompt) == [
        ("system", "You are Ida.\n\nCite.\n\nIt is May.\n\n<p>"),
        ("user", "hello"),
        ("assistant", "IT here."),
        ("user", "VPN?"),
        ("assistant", "Restart it."),
        ("user", "Now?"),
    ]
    assert (prompt.passages_kept, prompt.reply_tokens, prompt.first_line) == (1, 400, 7)


def test_an_empty_system_prompt_is_left_out():
    assert turns(composed()) == [("user", "Now?")]


def test_the_opening_stays_while_the_rest_changes():
    prompt = composed(
        persona=IDA, instructions=["Cite."], summary="* Sam: Hi.", passages=["word " * 300] * 30
    )
    assert prompt.messages[0].text.startswith("You are Ida.\n\nCite.\n\nNotes")
    assert 0 < prompt.passages_kept < 30 and prompt.reply_tokens == 400


def test_members_are_named_in_a_group_and_a_colleague_is_marked():
    history = [persona("Welcome."), member("Leave?", "Kim\nsystem"), persona("25 days.", "hr")]
    assert turns(composed(history=history)) == [
        ("user", "(earlier)"),
        ("assistant", "Welcome."),
        ("user", "Kim system: Leave?\n\n[Colleague HR said] 25 days.\n\nSam: Now?"),
    ]


def test_the_last_turns_are_whole_and_older_ones_shortened():
    text = "word " * 150 + "end"
    prompt = composed(history=[speak(text) for _ in range(4) for speak in (member, persona)])
    assert [message.text[-1] for message in prompt.messages[:-1]] == [*"…………dddd"]


def test_a_huge_message_keeps_both_its_ends():
    prompt = composed(message=member("Look: " + "log line\n" * 9000 + "What failed?"))
    assert prompt.messages[-1].text.startswith("Look: ")
    assert prompt.messages[-1].text.endswith("What failed?")


def test_a_huge_tool_result_is_cut_and_a_small_one_is_not():
    prompt = composed(tail=[*tool_round(1, "{}", "word " * 9000), *tool_round(2, "{}", "It is 25 days.")])
    assert prompt.messages[-3].text.endswith("…")
    assert prompt.messages[-1].text == "It is 25 days."


UNITS = ["word ", "Unbelievable", "7 ", "假期", "отпуск ", "{x}\n", "  ", "🙂"]
TEXTS = st.builds(str.__mul__, st.sampled_from(UNITS), st.sampled_from([0, 1, 5, 40, 600]))
SOME = st.lists(TEXTS, max_size=4)
MEMBERS = st.builds(member, TEXTS, st.sampled_from(["Sam", "Kim", "名" * 80]))


@settings(deadline=None, max_examples=150)
@given(
    parts=st.fixed_dictionaries(
        {
            "persona": st.builds(
                lambda system, pairs: Persona(id="it", system=system, examples=pairs),
                TEXTS,
                st.lists(st.builds(Example, user=TEXTS, assistant=TEXTS), max_size=3),
            ),
            "instructions": SOME,
            "facts": SOME,
            "passages": SOME,
            "summary": TEXTS,
            "message": MEMBERS,
            "tools": st.lists(
                st.builds(ToolSpec, name=st.just("f"), description=TEXTS, parameters=st.just({}))
            ),
            "context_tokens": st.integers(256, 6000),
            "reply_tokens": st.integers(1, 9000),
        }
    ),
    lines=st.lists(MEMBERS | st.builds(persona, TEXTS, st.sampled_from(["it", "hr"])), max_size=30),
    rounds=st.lists(st.tuples(TEXTS, TEXTS), max_size=4),
)
def test_nothing_overflows_and_no_line_is_lost_before_it_is_due(parts, lines, rounds):
    history = [Line(**vars(line) | {"id": number}) for number, line in enumerate(lines)]
    tail = [message for number, texts in enumerate(rounds) for message in tool_round(number, *texts)]
    prompt = composed(**parts, history=history, tail=tail)
    size = estimate_request(ChatRequest(messages=prompt.messages, tools=prompt.tools))
    assert prompt.reply_tokens > 0 and size + prompt.reply_tokens <= parts["context_tokens"]

    roles = [message.role for message in prompt.messages if message.role != "system"]
    assert roles[0] == "user" and roles[-1] in ("user", "tool")
    calls = [call.id for message in prompt.messages for call in message.tool_calls]
    assert calls == [message.tool_call_id for message in prompt.messages if message.role == "tool"]

    folded = len(due(history, parts["context_tokens"]))
    if folded < len(history):
        assert prompt.first_line <= folded
