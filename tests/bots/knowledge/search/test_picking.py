from dataclasses import replace

import pytest

from bots.knowledge.search.findings import Findings, Hit
from bots.knowledge.search.picking import pick
from bots.wording.prompts import SearchPrompts
from tests.bots.knowledge.search.pages import PAGES, passages_of
from tests.fakes.model import Fail

HITS = tuple(Hit(passage=passage, score=1) for passage in passages_of(PAGES)[:3])
FOUND = Findings(hits=HITS, confidence=0.3, relatedness=0.9)


async def picked(model, *steps, findings=FOUND):
    model.script(*steps)
    return await pick(model.client(), "how do I install the VPN?", findings, SearchPrompts())


@pytest.mark.parametrize("reply", ["[2, 1]", "2,1", "```json\n[2, 1, 2]\n```"])
async def test_the_models_choice_is_taken_in_its_order(model, reply):
    findings = await picked(model, reply)
    assert [hit.passage for hit in findings.hits] == [HITS[1].passage, HITS[0].passage]
    assert findings.answers
    assert "Download the VPN client" in model.prompt()


async def test_the_model_may_find_that_none_answers(model):
    findings = await picked(model, "[]", findings=replace(FOUND, confidence=1))
    assert not findings.answers and not findings.plausible


@pytest.mark.parametrize("reply", ["Not 2, I think.", "[4]", "[0]", "[-1]", '{"a": 1}', Fail(status=401)])
async def test_an_odd_reply_changes_nothing(model, reply):
    assert await picked(model, reply) == FOUND


async def test_the_model_is_not_asked_about_implausible_passages(model):
    await picked(model, findings=replace(FOUND, relatedness=0))
    assert not model.requests
