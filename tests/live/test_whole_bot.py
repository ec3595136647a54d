"""The whole core on a real llama.cpp server. Its tiny model invents freely, so only the form is checked."""

import os

import pytest

from tests.harness import companion, helpdesk

URL = os.environ.get("WALKON_LIVE_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="needs a real model server: make test-live")

MODEL = {"base_url": URL, "name": "smollm2", "timeout": 120}
OPTIONS = {"temperature": 0, "max_tokens": 80}


def on_the_server(files):
    files["walkon.yaml"]["model"] = MODEL
    return files


def calls(bot):
    traces = []
    bot.core.observers.append(traces.append)

    def made():
        steps = (step.stored() for trace in traces for step in trace.steps)
        return [step for step in steps if "model" in step or "level" in step]

    return made


async def test_a_reply_is_streamed_sentence_by_sentence(start_bot):
    bot = await start_bot(on_the_server(companion(persona={"options": OPTIONS})))

    post = await bot.ask("Describe the ocean in four short sentences.")

    drafts = [version.text for version in post.versions if version.draft]
    assert drafts
    assert all(post.text.startswith(draft) for draft in drafts)
    assert not post.draft


async def test_passages_reach_the_model_and_an_unanswerable_question_does_not(start_bot):
    bot = await start_bot(on_the_server(helpdesk(persona={"options": OPTIONS})))
    made = calls(bot)

    assert (await bot.ask("What does error E4012 mean?")).text
    assert (await bot.ask("best pizza dough?")).text.startswith("I don't know")
    assert [(step["model"], "error" in step) for step in made()] == [("smollm2", False)]


async def test_a_message_longer_than_the_servers_context_is_answered(start_bot):
    bot = await start_bot(on_the_server(companion(persona={"options": OPTIONS})))
    made = calls(bot)

    await bot.ask("Summarise this. " + " ".join(f"Disk {number} was slow today." for number in range(900)))

    assert ["error" in step for step in made()] == [False]


async def test_strict_mode_gets_verdicts_that_it_can_read(start_bot):
    bot = await start_bot(on_the_server(companion(persona={"options": OPTIONS, "safety": "strict"})))

    post = await bot.ask("What is the capital of France?")

    assert "safety check isn't working" not in post.text
    assert len(post.versions) == 1
