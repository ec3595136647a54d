"""Reading a reply, from the server's chunks to the platforms' parts, and masking grow as the text does.

No test here looks at a clock. Python's own steps are counted at the usual size and at ten times that. Steps
inside a regular expression cannot be counted, so runs are also tried at a size at which a pattern that
starts again at each character would pass the suite's time limit.
"""

import random
import sys

import pytest

from adapters.discord import rendering
from adapters.slack import blocks, markup
from bots.chat.outbound import Post
from bots.config.safety import SafetySettings
from bots.model.decoding import ReplyReader
from bots.safety.outgoing import OutgoingFilter
from bots.safety.streaming import StreamGuard
from bots.text.secrets import mask
from bots.turn.agent.claims import Evidence
from bots.turn.agent.reading_replies import DraftReader, read_reply
from bots.wording.lines import PlatformLines
from tests.bots.model.asking import WEATHER, ask
from tests.fakes.model import delta

USUAL = 2_000
HUGE = 200_000
READING = {"cites": True, "colleagues": ["hr"], "speaker": "Ida"}
FRAGMENTS = [
    *(" ", "\n", "\t", ". ", "。", "word ", "20 days ", "1,", "--flag "),
    *("Let me pass you to HR. ", "You are Ida. "),
    *("[1]", "[a](", "[DONE]", "【1†L1】", "\\(", "\\frac{", "$$", "`", "```\n", "**"),
    *("# a\n", "- ", "a|b\n-|-\n"),
    *("<", "<|end|>", "<think>a</think>", '{"a": 1}', '"', "https://a.test/", "@", "password ", "+12345678"),
]  # fmt: skip


def chunks(text, size=20):
    return [text[at : at + size] for at in range(0, len(text), size)]


def outgoing():
    prompt = "You are Ida. Be brief and kind. Never give legal advice."
    return OutgoingFilter(system_prompt=prompt, known=[], settings=SafetySettings(), level="standard")


def decode(text):
    reader = ReplyReader(ask(tools=[WEATHER], prefill="Well,"))
    for piece in chunks(text, 20 if len(text) < HUGE else 2_000):
        reader.feed(delta(content=piece))
    reader.finish()
    return reader.choices()


def draft(text):
    reader, guard = DraftReader(**READING), StreamGuard(outgoing())
    return [guard.feed(sentences) for piece in chunks(text) if (sentences := reader.feed(piece))]


def claims(text):
    return Evidence(["Leave\nYou get 20 days."], conversation=[], message="").unsupported(text, cited=[0])


def for_slack(text):
    parts = [*blocks.split(Post(text=text, draft=True)), *blocks.split(Post(text=text))]
    return [(markup.guarded(part.text), markup.fallback(part.text)) for part in parts]


def for_discord(text):
    lines = PlatformLines()
    return [rendering.content(part, lines, header=True) for part in rendering.split(Post(text=text), lines)]


STAGES = {
    "decoding": decode,
    "draft": draft,
    "reading": lambda text: read_reply(text, **READING),
    "claims": claims,
    "filter and leaks": lambda text: outgoing().check(text),
    "masking": lambda text: mask(text, contacts=True),
    "slack": for_slack,
    "discord": for_discord,
}


def steps(stage, text, most=float("inf")):
    """The lines of Python that it runs."""
    count, before = 0, sys.gettrace()

    def counting(_frame, _event, _argument):
        nonlocal count
        count += 1
        assert count <= most, f"It takes more than {most} steps."
        return counting

    sys.settrace(counting)
    try:
        stage(text)
    finally:
        sys.settrace(before)
    return count


def repeated(unit, size):
    return f"So {unit * (size // len(unit))}ends."


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", STAGES)
def test_ten_times_the_text_takes_about_ten_times_the_steps(name, seed):
    chance = random.Random(seed)
    unit = "".join(chance.choices(FRAGMENTS, k=2 ** (seed + 1)))
    # Splitting starts only once there is more than one message can hold.
    size = USUAL * (4 if name in ("slack", "discord") else 1)
    STAGES[name](repeated(unit, 200))  # Patterns are compiled, and caches filled.
    usual = steps(STAGES[name], repeated(unit, size))
    assert steps(STAGES[name], repeated(unit, 10 * size), most=30 * usual) <= 30 * usual


@pytest.mark.parametrize(("name", "unit"), [("masking", "+12345678"), ("discord", "```\na\n```\n")])
def test_chains_of_secrets_and_of_code_blocks_take_linear_steps(name, unit):
    usual = steps(STAGES[name], repeated(unit, 2 * USUAL))
    assert steps(STAGES[name], repeated(unit, 20 * USUAL), most=30 * usual) <= 30 * usual


@pytest.mark.parametrize(
    ("fence", "unit"),
    [*(("", unit) for unit in (" ", " \t\n", "*", "[1]", "[a](", "<passage ")), ("```\n", " ")],
)
def test_a_huge_run_is_read_to_its_end(fence, unit):
    text = fence + repeated(unit, HUGE)
    results = {name: stage(text) for name, stage in STAGES.items()}
    assert results["decoding"][0].message.text.endswith("ends.")
    assert results["reading"].text.endswith("ends.")
    assert results["masking"].text == text
    assert "ends." in results["discord"][-1]


def test_a_chain_of_secrets_is_masked_with_its_line():
    assert mask(f"Call:\n{'+12345678' * 50}\nThanks.", contacts=True).text == "Call:\n[masked]\nThanks."
