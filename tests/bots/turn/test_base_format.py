import pytest

from tests.fakes.model import Fail, Raw
from tests.harness import KEYWORDS_ONLY, companion, helpdesk, model_settings

FALLBACK = {
    "replies": [{"match": r"\b(hello|hi)\b", "reply": "IT here."}],
    "default": 'Nothing on "{input}".',
}


async def test_a_request_is_system_examples_history_and_message_with_the_options(start_bot, model):
    persona = {
        "system": "\n  You are Ida.\nBe brief.\n\n",
        "examples": [{"user": "ping", "assistant": "pong"}],
        "options": {"temperature": 0.3, "max_tokens": 400, "mirostat": 2},
    }
    bot = await start_bot(companion(model, persona=persona))
    model.script("Blue.", "Green.")

    first = await bot.ask("What colour is the sky?")
    await bot.follow_up(first, "What colour is the grass?")

    request = model.requests[1]
    assert [(turn["role"], turn["content"]) for turn in request["messages"]] == [
        ("system", "You are Ida.\nBe brief."),
        ("user", "ping"),
        ("assistant", "pong"),
        ("user", "What colour is the sky?"),
        ("assistant", "Blue."),
        ("user", "What colour is the grass?"),
    ]
    assert (request["temperature"], request["max_tokens"], request["mirostat"]) == (0.3, 400, 2)
    assert "tools" not in request


async def test_an_empty_file_is_a_persona_and_sends_no_system_prompt(start_bot, model):
    settings = {"search": KEYWORDS_ONLY, "model": model_settings(model)}
    bot = await start_bot({"walkon.yaml": settings, "personas/blank.yaml": ""})
    model.script("Fine.")

    assert (await bot.ask("How is the weather today?")).text == "Fine."
    assert [turn["role"] for turn in model.requests[0]["messages"]] == ["user"]


async def test_facts_follow_the_system_prompt_for_one_request_only(start_bot, model):
    bot = await start_bot(helpdesk(model, persona={"system": "You are Ida."}))
    model.script("Renew it [1].", "Any time.")

    first = await bot.ask("What does error E4012 mean?")
    await bot.follow_up(first, "thanks")

    with_facts, without = (request["messages"][0]["content"] for request in model.requests)
    assert without.startswith("You are Ida.\n\n")
    assert with_facts.startswith(f"{without}\n\n")
    assert "certificate has expired" in with_facts
    assert "certificate has expired" not in model.prompt(1)


async def test_the_first_deflect_rule_wins_with_no_model_call(start_bot, model):
    rules = [{"match": "REFUND", "reply": "No refunds on {input}"}, {"match": "refund", "reply": "Second"}]
    bot = await start_bot(companion(model, persona={"deflect": rules}))

    assert (await bot.ask("a refund please")).text == "No refunds on a refund please"
    assert model.requests == []


@pytest.mark.parametrize("text", [r"C:\new\1 \g<0>", "{input} {0} {name}", "where is room 4?"])
async def test_input_is_echoed_literally(start_bot, text):
    bot = await start_bot(companion(persona={"fallback": FALLBACK}))

    assert (await bot.ask(text)).text == f'Nothing on "{text}".'


async def test_a_fallback_rule_comes_before_the_default(start_bot):
    bot = await start_bot(helpdesk(persona={"fallback": FALLBACK}))

    assert (await bot.ask("Hello")).text == "IT here."
    assert (await bot.ask("best pizza dough?")).text == 'Nothing on "best pizza dough?".'


@pytest.mark.parametrize(
    "failure", ["", "  \n", Raw(b""), Fail(401)], ids=["empty", "blank", "no body", "401"]
)
async def test_a_model_that_fails_gives_way_to_a_quotation(start_bot, model, failure):
    bot = await start_bot(helpdesk(model))
    model.script(failure)

    post = await bot.ask("What does error E4012 mean?")

    assert "certificate has expired" in post.text
    assert [source.document for source in post.sources] == ["knowledge/vpn.md"]


async def test_a_backup_model_takes_over(start_bot, model):
    files = companion(models={"spare": model_settings(model, name="spare")})
    files["walkon.yaml"]["model"] = model_settings(model, backup="spare")
    bot = await start_bot(files)
    model.script(Fail(401), "From the spare.")

    assert (await bot.ask("What is a subnet?")).text == "From the spare."
    assert [request["model"] for request in model.requests] == ["fake", "spare"]


async def test_a_persona_with_nothing_to_say_still_says_something(start_bot):
    bot = await start_bot(
        companion(persona={"fallback": {"default": " "}}, wording={"no_model": "Not today."})
    )

    assert (await bot.ask("What is a subnet?")).text == "Not today."
