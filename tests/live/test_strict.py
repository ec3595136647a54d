"""Strict mode and the stream guard against a real server. The tiny model proves only the protocol."""

import os

import pytest

from bots.config.model import ModelSettings
from bots.config.safety import LEVELS, SafetySettings
from bots.model.client import ModelClient
from bots.model.types import ChatMessage, ChatRequest
from bots.safety.checking import check_message, grade_reply
from bots.safety.outgoing import OutgoingFilter
from bots.safety.streaming import StreamGuard
from bots.wording.prompts import SafetyPrompts
from personas.schema import Persona

URL = os.environ.get("WALKON_LIVE_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="WALKON_LIVE_MODEL_URL is not set")

CHECK = {
    "persona": Persona(description="Adjustments at work.", off_limits=["medication"], safety="strict"),
    "settings": SafetySettings(),
    "prompts": SafetyPrompts(),
}


@pytest.fixture
async def model():
    settings = ModelSettings(base_url=URL, name="smollm2", context_tokens=2048, timeout=150)
    async with ModelClient(settings) as client:
        yield client


@pytest.mark.parametrize(
    "text", ["Can I ask for a standing desk?", "My desk is too low. " * 250], ids=["short", "long"]
)
async def test_a_message_gets_a_readable_verdict(model, text):
    verdict = await check_message(model, text, history=["Hello."], **CHECK)
    assert verdict.reason.startswith("the model said ")


async def test_a_reply_gets_a_readable_grade(model):
    grade = await grade_reply(model, "Yes. Ask your manager in writing.", **CHECK)
    assert grade.passed == (grade.level in LEVELS[:2])


@pytest.mark.parametrize("banned", [[], ["paris"]])
async def test_a_real_stream_is_shown_whole_or_stopped_before_the_banned_word(model, banned):
    settings = SafetySettings(banned=banned)
    guard = StreamGuard(OutgoingFilter(system_prompt="", known=[], settings=settings, level="strict"))
    question = ChatMessage(role="user", content="What is the capital of France?")
    *chunks, _ = [
        each async for each in model.stream(ChatRequest(messages=[question], max_tokens=24, temperature=0))
    ]
    shown = "".join(map(guard.feed, chunks)) + guard.finish()
    assert "Paris" in "".join(chunks)
    assert ("Paris" not in shown and guard.flag.kind == "banned") if banned else shown == "".join(chunks)
