import random

import pytest

from bots.memory.history import Line
from bots.memory.prompt import compose
from bots.memory.summary import due, fold
from bots.model.tokens import estimate_tokens
from bots.model.types import ChatRequest
from bots.wording.prompts import MemoryPrompts
from personas.schema import Persona
from tests.fakes.model import Fail, FakeModel

PROMPTS = MemoryPrompts()
ANSWER = "Thanks for telling me. " + "There is a good deal more to say about that, and here it is. " * 5


def exchange(number, said, answer=ANSWER):
    return [
        Line(id=2 * number, role="user", author="1", name="Sam", text=said),
        Line(id=2 * number + 1, role="assistant", author="it", name="Ida", persona="it", text=answer),
    ]


def statements(count):
    """Each as memorable as a fact can look."""
    chance = random.Random(1)
    things = ["bike", "desk", "cousin", "printer", "badge", "manager", "flight", "locker"]
    for _ in range(count):
        name = "".join(chance.choices("aeioubdklmnrst", k=7)).title()
        yield f"Remember that my {chance.choice(things)} is called {name}, number {chance.randrange(999)}."


def test_a_short_conversation_needs_no_summary():
    history = [line for number in range(6) for line in exchange(number, "How do I set up the VPN at home?")]
    assert not due(history, 4096)


@pytest.mark.parametrize("summariser", [None, "* They talked.\n- " + "Blah blah. " * 200, Fail(400)])
async def test_five_hundred_turns_on_a_small_model_keep_a_fact_from_the_start(summariser):
    script = [
        "Hi there!",
        "Can you help me plan lunch?",
        "By the way, I can't eat peanuts.",
        *statements(497),
    ]
    summary, history, folds = "", [], 0
    async with FakeModel(answer=lambda body: summariser, context_tokens=2048) as fake:
        model = fake.client(context_tokens=2048)
        for number, said in enumerate(script):
            message, answer = exchange(number, said)
            prompt = compose(
                persona=Persona(id="it", system="You are Ida."),
                instructions=(),
                facts=(),
                passages=[(ANSWER, estimate_tokens(ANSWER))] * 12,
                summary=summary,
                history=history,
                message=message,
                context_tokens=2048,
                reply_tokens=400,
                prompts=PROMPTS,
            )
            assert prompt.first_line == (history[0].id if history else None)
            history += [message, answer]
            if lines := due(history, 2048):
                writer = model if summariser else None
                summary = await fold(summary, lines, model=writer, context_tokens=2048, prompts=PROMPTS)
                history, folds = history[len(lines) :], folds + 1
        fake.script("No peanuts.")
        await model.complete(ChatRequest(messages=prompt.messages, max_tokens=prompt.reply_tokens))
    assert "I can't eat peanuts." in fake.prompt()
    assert fake.overflows == 0 and folds <= 170


@pytest.mark.parametrize(
    "fact", ["The launch moved to 14 March.", "我对花生过敏。", "the wifi here drops at noon"]
)
async def test_an_opening_fact_stays_whatever_its_form(fact):
    summary = ""
    lines = [line for number, said in enumerate([fact, *statements(59)]) for line in exchange(number, said)]
    for start in range(0, len(lines), 20):
        batch = lines[start : start + 20]
        summary = await fold(summary, batch, model=None, context_tokens=2048, prompts=PROMPTS)
    assert fact in summary


async def test_a_later_fact_outlasts_small_talk():
    chatter = [f"That sounds fine, tell me more about step {number}." for number in range(60)]
    summary = ""
    for number, said in enumerate([*chatter[:30], "My laptop is a ThinkPad X13.", *chatter[30:]]):
        summary = await fold(
            summary, exchange(number, said), model=None, context_tokens=2048, prompts=PROMPTS
        )
    assert "Sam: My laptop is a ThinkPad X13." in summary


async def test_any_number_of_lines_folds_in_a_few_calls_and_the_gist_is_carried_on():
    said = ["My name is Sam Okoro.", *statements(1000)]
    lines = [line for number, text in enumerate(said) for line in exchange(number, text)]
    async with FakeModel("First.", "Second.", "Sam lists things.", context_tokens=2048) as fake:
        model = fake.client(context_tokens=2048)
        summary = await fold("", lines, model=model, context_tokens=2048, prompts=PROMPTS)
    assert "Second." in fake.prompt()
    assert "Okoro" in summary and summary.endswith("Sam lists things.")
    assert estimate_tokens(summary) <= 256
