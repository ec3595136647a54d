import pytest

from bots.model.probe import probe
from personas.schema import Persona
from tests.fakes.model import Call, Fail, Say, turns


def pinging(body, thinks=0):
    is_due = "tools" in body and turns(body)[-1].get("role") == "user"
    return Say(Call("ping"), thinks=thinks) if is_due else Say("Hello ", "to you.", thinks=thinks)


async def diagnose(settings, *personas):
    return {finding.subject.split()[-1]: finding for finding in await probe(settings, personas)}


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("thinks", [0, 3000])
async def test_a_sound_server_passes_through_a_whole_tool_round(fake, api, thinks):
    fake.answer = lambda body: pinging(body, thinks)
    found = await diagnose(fake.settings(api=api))
    assert all(finding.ok and not finding.warning for finding in found.values())
    assert "pong" in fake.prompt()
    assert (found["streaming"].detail, found["tools"].detail) == ("It streams.", "It calls tools.")


async def test_a_wrong_key_is_the_only_finding(fake):
    fake.api_key = "right"
    [finding] = await probe(fake.settings(api_key="wrong"))
    assert not finding.ok and "`api_key`" in finding.detail


async def test_what_a_server_lacks_is_told_with_a_fix(fake):
    fake.refuses = ["tools", "temperature"]
    fake.answer = lambda body: Say("Hello", cut="stream" in body)
    found = await diagnose(fake.settings(), Persona(id="ida", name="Ida", options={"temperature": 0}))
    assert not found["streaming"].ok and "proxy" in found["streaming"].detail
    assert "refuses tools" in found["tools"].detail and "--jinja" in found["tools"].detail
    assert "refuses temperature." in found["options"].detail


async def test_a_reasoning_model_gets_room_to_think(fake):
    fake.answer = lambda body: "Hello to you." if body["max_tokens"] > 500 else Say(finish_reason="length")
    assert all(finding.ok for finding in await probe(fake.settings()))


async def test_a_server_that_refuses_a_tools_result_is_a_fault(fake):
    fake.answer = lambda body: Fail(400, "Invalid") if turns(body)[-1]["role"] == "tool" else pinging(body)
    assert not (await diagnose(fake.settings()))["tools"].ok


async def test_ignoring_tools_is_a_warning_and_a_fault_where_a_persona_has_some(fake):
    fake.answer = lambda body: "Hello to you."
    assert (await diagnose(fake.settings()))["tools"].warning
    assert not (await diagnose(fake.settings(), Persona(id="ida", name="Ida", tools=("search",))))["tools"].ok
