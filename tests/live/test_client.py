"""The client against a real server with a 2,048-token context. `make test-live` starts one."""

import os

import pytest

from bots.config.model import ModelSettings
from bots.knowledge.distilling import DistillPrompts, distill
from bots.knowledge.passage import Passage
from bots.memory.history import Line
from bots.memory.prompt import compose
from bots.model.client import ModelClient
from bots.model.errors import ContextOverflow
from bots.model.probe import probe
from bots.model.structured import ask_json
from bots.model.tokens import estimate_request, estimate_tokens
from bots.model.types import ChatMessage, ChatRequest
from bots.wording.prompts import MemoryPrompts
from personas.schema import Persona
from tests.bots.model.asking import TOOL_ROUND, WEATHER, streamed

URL = os.environ.get("WALKON_LIVE_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="WALKON_LIVE_MODEL_URL is not set")


@pytest.fixture
async def model():
    async with ModelClient(ModelSettings(base_url=URL, name="smollm2", timeout=150)) as client:
        yield client


def ask(text="What is the capital of France?", **fields):
    messages = [ChatMessage(role="user", content=text)]
    return ChatRequest(messages=messages, **{"max_tokens": 16, "temperature": 0} | fields)


async def test_the_server_tells_the_context_that_it_runs_with(model):
    async with ModelClient(model.settings.model_copy(update={"context_tokens": None})) as unset:
        await unset.context.learn()
        await unset.context.settled()
        assert unset.context_tokens == 2048


async def test_a_stream_adds_up_to_its_reply(model):
    *pieces, reply = [piece async for piece in model.stream(ask())]
    assert len(pieces) > 1
    assert "".join(pieces).strip() == reply.text
    assert "Paris" in reply.text
    assert not reply.cut and not reply.usage.estimated


async def test_a_prefill_is_there_once(model):
    request = ask(prefill="Arr matey, the capital be")
    *_, streamed = [piece async for piece in model.stream(request)]
    for reply in (streamed, await model.complete(request)):
        assert reply.text.startswith("Arr matey, the capital be ")
        assert reply.text.count("Arr matey") == 1


async def test_an_overflow_teaches_the_real_context(model):
    with pytest.raises(ContextOverflow):
        await anext(model.stream(ask("many words " * 2000)))
    assert model.context_tokens == 2048


async def test_json_follows_its_schema(model):
    schema = {
        "type": "object",
        "properties": {"city": {"enum": ["Paris", "Rome"]}},
        "required": ["city"],
        "additionalProperties": False,
    }
    assert await ask_json(model, ask(max_tokens=40), schema) in ({"city": "Paris"}, {"city": "Rome"})


@pytest.mark.parametrize(
    "text",
    [
        "Laptops are replaced every three years, or sooner if they break. ",
        "Ноутбуки заменяются каждые три года. ",
        "笔记本电脑每三年更换一次。",
        "for (i = 0; i < 4096; i++) { x[i] ^= 0x7f; }\n",
    ],
    ids=["english", "russian", "chinese", "code"],
)
async def test_a_full_prompt_is_no_larger_than_estimated(model, text):
    lines = [Line(id=n, role="user", author="1", name="Sam", text=text * 3) for n in range(40)]
    prompt = compose(
        persona=Persona(system="Be brief."),
        instructions=(),
        facts=(),
        passages=[(text * 2, estimate_tokens(text * 2))] * 20,
        summary="",
        history=lines[:-1],
        message=lines[-1],
        context_tokens=512,
        reply_tokens=1,
        prompts=MemoryPrompts(),
    )
    request = ChatRequest(messages=prompt.messages, max_tokens=4, temperature=0)
    usage = (await model.complete(request)).usage
    assert not usage.estimated
    assert usage.prompt_tokens <= estimate_request(request) < 512


async def test_the_probe_finds_it_working(model):
    findings = await probe(model.settings)
    assert len(findings) >= 3
    assert all(finding.ok for finding in findings), findings


async def test_a_document_is_distilled_into_bullets(model):
    text = "Everyone gets 25 days of paid leave a year. Five of them may be carried into the next year."
    passages = [Passage(document="leave.md", position=0, headings=("Leave",), text=text)]
    async with ModelClient(model.settings.model_copy(update={"context_tokens": 400})) as brief:
        notes = await distill(passages, source="leave.md", focus="", model=brief, prompts=DistillPrompts())
    assert "leave.md" in notes and "\n- " in notes


async def test_the_responses_api_streams_and_takes_a_tool_round(model):
    async with ModelClient(model.settings.model_copy(update={"api": "responses"})) as responding:
        shown, reply = await streamed(responding, ask())
        assert "Paris" in shown
        assert not reply.cut and not reply.usage.estimated
        assert (await responding.complete(ask())).text == reply.text
        round_trip = ChatRequest(messages=TOOL_ROUND, tools=[WEATHER], max_tokens=16)
        assert not (await responding.complete(round_trip)).retold
