"""What members see, drafts included, when a server passes on its model's markup."""

import asyncio

import pytest

from bots.safety.outgoing import OutgoingFilter
from bots.turn.agent import reading_replies
from bots.turn.agent.claims import Evidence
from tests.fakes.model import Gate, Say
from tests.harness import companion, helpdesk

ERROR = "What does error E4012 mean?"
TOOLS = '''
def printer_status(floor: int) -> str:
    """Tells whether a floor's printer works."""
    return f"The printer on floor {floor} is jammed."
'''
CALL = '<tool_call>{"name": "printer_status", "arguments": {"floor": 3}}</tool_call>'


def ever_shown(bot):
    return "\n".join(version.text for post in bot.platform.posts for version in post.versions)


async def until_shown(bot, text):
    while text not in ever_shown(bot):
        await asyncio.sleep(0.005)


def with_tool(model):
    return companion(model, persona={"tools": ["printer_status"]}) | {"personas/it/tools.py": TOOLS}


async def test_a_call_in_the_text_is_run_and_is_in_no_draft(start_bot, model):
    bot, gate = await start_bot(with_tool(model)), Gate()
    model.script(Say("One moment. ", CALL, "\n", gate), "It is jammed.")

    asked = asyncio.create_task(bot.ask("Does the printer on floor 3 work?"))
    await until_shown(bot, "One moment.")
    gate.open()

    assert (await asked).text == "It is jammed."
    assert "floor 3 is jammed" in model.prompt(1)
    assert "printer_status" not in ever_shown(bot)


@pytest.mark.parametrize("wrong", [CALL.replace("3", '"top"'), CALL.replace("printer_", "")])
async def test_a_model_is_told_what_is_wrong_with_its_call_and_tries_again(start_bot, model, wrong):
    bot = await start_bot(with_tool(model))
    model.script(wrong, CALL, "It is jammed.")

    post = await bot.ask("Does the printer on floor 3 work?")

    assert post.text == "It is jammed."
    assert "is jammed" not in model.prompt(1)


@pytest.mark.parametrize("lead", ["", "Let me look that up. "])
async def test_a_call_that_cannot_be_run_is_replaced_by_a_quotation(start_bot, model, lead):
    bot = await start_bot(helpdesk(model))
    model.script(lead + '<tool_call>{"name": "search", "arguments": {"query": "E40')

    post = await bot.ask(ERROR)

    assert "Renew it in the portal" in post.text
    assert "arguments" not in ever_shown(bot)


async def test_only_the_answer_is_posted(start_bot, model):
    bot = await start_bot(helpdesk(model))
    model.script(
        "<|channel|>analysis<|message|>They ask. I cite.<|end|><|start|>assistant<|channel|>final<|message|>"
        "Ida: Your certificate has expired【1†L1-L2】. Renew it."
    )

    post = await bot.ask(ERROR)

    assert post.text == "Your certificate has expired. Renew it."
    assert [source.title for source in post.sources] == ["VPN › Error E4012"]


async def test_each_streamed_sentence_is_read_once_and_then_the_whole_reply(start_bot, model, monkeypatch):
    read = {"markers": [], "claims": [], "filter": []}

    def count(owner, name, kind, text_of):
        real = getattr(owner, name)

        def counting(*given, **how):
            read[kind].append(text_of(*given))
            return real(*given, **how)

        monkeypatch.setattr(owner, name, counting)

    count(reading_replies, "_read_part", "markers", lambda raw: raw)
    count(Evidence, "unsupported", "claims", lambda _, reply: reply)
    count(OutgoingFilter, "_built_in", "filter", lambda _, text, start: text[start:])
    bot, gates = await start_bot(helpdesk(model)), [Gate() for _ in range(20)]
    more = [piece for gate in gates for piece in ("Renew it in the portal. ", gate)]
    model.script(Say("Your certificate has expired [1].", " " * 10_000, *more))

    asked = asyncio.create_task(bot.ask(ERROR))
    for number, gate in enumerate(gates, 1):
        await until_shown(bot, " ".join(["Renew it in the portal."] * number))
        gate.open()
    await asked

    times = {kind: sum("has expired" in text for text in texts) for kind, texts in read.items()}
    assert times == {"markers": 2, "claims": 2, "filter": 2}
