import pytest

from bots.model.errors import BadJson
from bots.model.structured import ask_json
from tests.bots.model.asking import ask
from tests.fakes.model import Fail, Say

DAYS = {"type": "object", "properties": {"days": {"type": "integer"}}, "required": ["days"]}


@pytest.mark.parametrize(
    "text",
    [
        '{"days": 25}',
        'Here [as asked]:\n```json\n{"days": 25}\n```\nAnything else?',
        "Sure! {'days': 25,} Hope that helps.",
        '<think>{"days": 1}</think>{days: 25}',
    ],
)
async def test_json_is_found_in_what_a_model_writes(fake, text):
    fake.script(text)
    assert await ask_json(fake.client(), ask(), DAYS) == {"days": 25}
    assert fake.requests[0]["response_format"]["json_schema"]["schema"] == DAYS


@pytest.mark.parametrize(("text", "value"), [("[1, 2]", [1, 2]), ("[]", []), ("null", None), ('"a"', "a")])
async def test_free_json_is_any_value(fake, text, value):
    fake.script(text)
    assert await ask_json(fake.client(), ask()) == value


@pytest.mark.parametrize("refusal", [Fail(400, "json_schema is unknown"), Fail(400, "No"), Fail(500)])
async def test_a_server_without_json_schema_is_told_the_schema(fake, refusal):
    fake.answer = lambda body: refusal if "response_format" in body else '{"days": 25}'
    assert await ask_json(fake.client(), ask(), DAYS) == {"days": 25}
    assert '"required": ["days"]' in fake.prompt()


async def test_the_model_is_corrected_once(fake):
    fake.script('{"days": "many"}', '{"days": 25}', "No.", '{"days": "private words"}')
    assert await ask_json(fake.client(), ask(), DAYS) == {"days": 25}
    assert "$.days, 'many' is not of type 'integer'" in fake.prompt()
    with pytest.raises(BadJson, match=r"\$\.days") as caught:
        await ask_json(fake.client(), ask(), DAYS)
    assert "private words" not in str(caught.value)


async def test_a_list_that_was_cut_off_is_not_passed_off_as_whole(fake):
    fake.answer = lambda body: Say("[1, 2, 3", finish_reason="length")
    with pytest.raises(BadJson, match="max_tokens"):
        await ask_json(fake.client(), ask())
