import re

import pytest

from bots.knowledge.distilling import DistillPrompts, distill
from bots.knowledge.passage import Passage
from bots.model.errors import ContextOverflow
from tests.fakes.model import Fail, FakeModel, Say, last_text


def passage(text, section="Leave"):
    return Passage(document="handbook.md", position=0, headings=("Handbook", section), text=text)


async def distilled(fake, passages, **more):
    given = {"source": "handbook.md", "focus": "days off", "prompts": DistillPrompts()}
    return await distill(passages, model=fake.client(), **given, **more)


def list_rules(body):
    return "\n".join(f"- {rule}" for rule in re.findall(r"Rule \d+ holds", last_text(body))) or "NONE"


def rules(count):
    return " ".join(
        f"Rule {number} holds, for reasons that are given at some length." for number in range(count)
    )


async def test_the_notes_are_clean_bullets_under_their_source():
    async with FakeModel(
        "Here you are:\n\n* Leave is\n  25 days.\n2. Ask first.\n- ask first.\nEnjoy!"
    ) as fake:
        notes = await distilled(fake, [passage("Long text.")])
    assert notes.startswith("# Handbook\n\nDistilled from handbook.md")
    assert notes.endswith("## Leave\n\n- Leave is 25 days.\n- Ask first.\n")
    assert "days off" in fake.prompt() and "Long text." in fake.prompt()


@pytest.mark.parametrize("real_context", [4096, 600])
async def test_a_long_document_goes_in_parts_and_nothing_is_lost(real_context):
    progress = []
    async with FakeModel(answer=list_rules, context_tokens=real_context) as fake:
        notes = await distilled(fake, [passage(rules(300))], on_part=lambda *counts: progress.append(counts))
    assert re.findall(r"Rule (\d+)", notes) == [str(number) for number in range(300)]
    assert progress[-1][0] == progress[-1][1] > 1
    assert fake.overflows == (real_context < 4096)


async def test_a_part_whose_notes_were_cut_off_is_done_again_in_smaller_ones():
    async with FakeModel(Say("- Rule 0 ho", finish_reason="length"), answer=list_rules) as fake:
        notes = await distilled(fake, [passage(rules(80))])
    assert notes.count("holds") == 80


async def test_notes_that_stay_cut_off_say_so():
    async with FakeModel(Say("- Leave is 25 days.\n- Sick leave is 1", finish_reason="length")) as fake:
        notes = await distilled(fake, [passage("Short.")])
    assert "25 days" in notes and "Sick" not in notes and "cut off" in notes


async def test_nothing_to_keep_is_said():
    async with FakeModel("NONE.") as fake:
        assert "nothing to keep" in await distilled(fake, [passage("Welcome!")])


async def test_a_context_that_takes_nothing_ends_in_an_error():
    async with FakeModel(answer=lambda body: Fail(400, "prompt is too long")) as fake:
        with pytest.raises(ContextOverflow):
            await distilled(fake, [passage(rules(100))])
