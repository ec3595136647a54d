import pytest

from bots.config.model import ModelSettings
from bots.model import context
from bots.model.catalog import Models
from bots.model.client import ModelClient
from bots.model.errors import ContextOverflow
from bots.model.probe import probe
from bots.model.types import ChatMessage, ChatRequest
from tests.fakes.model import Fail, Gate, Raw

HELLO = ChatRequest(messages=[ChatMessage(role="user", content="Hello")])
PATHS = ("/v1/models", "/props", "/api/ps", "/api/v0/models")


def listed(**fields):
    return {"data": [{"id": "other", "max_model_len": 999}, {"id": "fake", **fields}]}


def ollama(tokens):
    return {"models": [{"name": "fake:latest", "context_length": tokens}]}


async def learnt(model):
    await model.context.learn()
    await model.context.settled()
    return model.context_tokens


@pytest.fixture
def hosted(monkeypatch):
    monkeypatch.setattr(context, "_is_public", lambda host: True)


@pytest.mark.parametrize(
    "tells",
    [
        {"/v1/models": listed(max_model_len=9000)},
        {"/v1/models": listed(context_length=200_000, top_provider={"context_length": 9000})},
        {"/v1/models": listed(context_length=9000, top_provider={"context_length": None})},
        {"/v1/models": listed(context_window=9000)},
        {"/v1/models": listed(id="fake-2411", aliases=["fake"], max_context_length=9000)},
        {"/v1/models": listed(meta={"n_ctx": 9000, "n_ctx_train": 131_072})},
        {
            "/v1/models": listed(meta={"n_ctx_train": 131_072}),
            "/props": {"default_generation_settings": {"n_ctx": 9000}},
        },
        {"/api/v0/models": listed(state="loaded", max_context_length=131_072, loaded_context_length=9000)},
        {"/api/ps": ollama(9000), "/v1/models": listed(context_length=131_072)},
    ],
)
async def test_the_server_tells_the_size(fake, tells):
    fake.tells = tells
    assert await learnt(fake.client()) == 9000


async def test_the_setting_wins_and_nothing_is_asked(fake):
    fake.tells = {"/v1/models": listed(max_model_len=9000)}
    assert await learnt(fake.client(context_tokens=4096)) == 4096
    assert fake.look_ups == []


@pytest.mark.parametrize(
    "answer",
    [
        Fail(404),
        Fail(501),
        Fail(302, headers={"location": "/elsewhere"}),
        Raw("<html>Welcome</html>", content_type="text/html"),
        Raw(""),
        {"data": 7, "models": None, "default_generation_settings": []},
        {"data": [None, {"id": "fake", "aliases": 3, "context_length": "big", "max_model_len": 0}]},
    ],
)
async def test_a_hosted_server_that_does_not_tell_gets_the_roomy_default(fake, hosted, answer):
    fake.tells = dict.fromkeys(PATHS, answer)
    assert await learnt(fake.client()) == 16384
    assert sorted(fake.look_ups) == sorted(PATHS)


@pytest.mark.parametrize(
    "tells",
    [
        {"/api/ps": {"models": []}, "/v1/models": listed(context_length=131_072)},
        {"/v1/models": listed(id="fake:latest", owned_by="library", context_length=131_072)},
        {"/api/v0/models": listed(state="not-loaded"), "/v1/models": listed(max_context_length=131_072)},
    ],
)
async def test_an_unloaded_model_behind_a_public_name_gets_the_small_default(fake, hosted, tells):
    fake.tells = tells
    assert await learnt(fake.client()) == 4096


@pytest.mark.parametrize(
    ("base_url", "name", "tokens"),
    [
        ("https://api.example.com/v1", "gpt-4o-mini", 16384),
        ("https://api.example.com/v1", "ft:gpt-4o-mini:acme::1b", 16384),
        ("https://ai.example.com/v1", "qwen3:8b", 4096),
        ("http://ai.example.com:11434/v1", "llama3.2", 4096),
        ("http://llm:8000/v1", "any", 4096),
        ("http://host.docker.internal:8000/v1", "any", 4096),
        ("http://192.168.1.5/v1", "any", 4096),
    ],
)
def test_before_asking_the_address_and_name_decide(base_url, name, tokens):
    assert ModelClient(ModelSettings(base_url=base_url, name=name)).context_tokens == tokens


async def test_ollama_is_asked_again_after_each_reply(fake):
    fake.tells, fake.answer = {"/api/ps": {"models": []}}, lambda body: "Hi."
    sizes = [await learnt(model := fake.client())]
    for loaded in (ollama(32768), {"models": []}, ollama(2048)):
        fake.tells["/api/ps"] = loaded
        await model.complete(HELLO)
        sizes.append(await learnt(model))
    assert sizes == [4096, 32768, 32768, 2048]


async def test_a_server_that_was_down_is_asked_again(fake, monkeypatch):
    monkeypatch.setattr(context, "RETRY_SECONDS", 0)
    fake.tells = dict.fromkeys(PATHS, Fail(503))
    assert await learnt(model := fake.client()) == 4096
    fake.tells = {"/v1/models": listed(max_model_len=9000)}
    assert await learnt(model) == 9000


async def test_a_server_that_hangs_gets_the_default_and_still_answers(fake, monkeypatch):
    monkeypatch.setattr(context, "FIRST_WAIT_SECONDS", 0.01)
    fake.tells = dict.fromkeys(PATHS, Gate())
    fake.script("Hi.")
    async with Models(fake.settings(), {}) as models:
        await models.learn_contexts()
        assert models.get(None).context_tokens == 4096
        assert (await models.get(None).complete(HELLO)).text == "Hi."


async def test_an_overflow_lowers_what_was_told(fake):
    fake.tells = {"/v1/models": listed(max_model_len=9000)}
    await learnt(model := fake.client())
    fake.script(Fail(400, "This model's maximum context length is 3000 tokens."))
    with pytest.raises(ContextOverflow):
        await model.complete(HELLO)
    assert model.context_tokens == 3000


@pytest.mark.parametrize(
    ("tells", "settings", "said"),
    [
        ({"/api/ps": ollama(9000)}, {}, "9,000 tokens, as the server tells"),
        ({}, {}, "4,096 tokens, the default for a local server"),
        ({}, {"context_tokens": 8000}, "8,000 tokens, as `context_tokens` says"),
    ],
)
async def test_doctor_says_which_size_and_why(fake, tells, settings, said):
    fake.tells, fake.answer = tells, lambda body: "Hello to you."
    assert said in (await probe(fake.settings(**settings)))[-1].detail


async def test_the_very_first_turn_has_the_told_size(fake, start_bot):
    fake.tells, fake.answer = {"/v1/models": listed(max_model_len=600)}, lambda body: "Noted."
    fake.context_tokens = 600
    settings = {"model": {"base_url": fake.url, "name": "fake"}}
    bot = await start_bot({"walkon.yaml": settings, "personas/ida.yaml": {"system": "You listen."}})
    await bot.ask("I walked a long way today. " * 100)
    assert len(fake.requests) == 1
    assert fake.overflows == 0
