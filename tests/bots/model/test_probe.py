from bots.model.probe import probe
from tests.fakes.model import Call, Say


async def diagnose(settings):
    return {finding.subject.split()[-1]: finding for finding in await probe(settings)}


async def test_a_sound_server_passes(fake):
    fake.answer = lambda body: Call("ping") if "tools" in body else "Hello to you."
    found = await diagnose(fake.settings())
    assert all(finding.ok for finding in found.values())
    assert (found["streaming"].detail, found["tools"].detail) == ("It streams.", "It calls tools.")


async def test_a_wrong_key_is_the_only_finding(fake):
    fake.api_key = "right"
    [finding] = await probe(fake.settings(api_key="wrong"))
    assert not finding.ok and "`api_key`" in finding.detail


async def test_what_a_server_lacks_is_told_with_a_fix(fake):
    fake.refuses = ["tools", "temperature"]
    fake.answer = lambda body: Say("Hello", cut="stream" in body)
    found = await diagnose(fake.settings())
    assert not found["streaming"].ok and "proxy" in found["streaming"].detail
    assert "refuses tools" in found["tools"].detail and "--jinja" in found["tools"].detail
    assert "refuses temperature." in found["options"].detail


async def test_a_reasoning_model_gets_room_to_think(fake):
    fake.answer = lambda body: "Hello to you." if body["max_tokens"] > 500 else Say(finish_reason="length")
    assert all(finding.ok for finding in await probe(fake.settings()))
