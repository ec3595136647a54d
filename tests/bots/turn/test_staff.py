import asyncio
import re
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest
from markdown_it import MarkdownIt

from bots.chat.platform import Unavailable
from tests.fakes.model import Fail, FakeModel, Say
from tests.harness import helpdesk, member, model_settings

STAFF = {"channel": "#staff", "notify": "helpers"}
ERROR = "What does error E4012 mean?"
UNKNOWN = "Where do I find a standing desk?"


async def test_with_no_staff_there_is_no_button_to_ask_a_person(start_bot):
    bot = await start_bot(helpdesk())

    assert (await bot.ask(UNKNOWN)).labels == []


async def test_asking_a_person_notifies_staff_once_and_the_bot_stays_out(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))
    post = await bot.ask(UNKNOWN)

    _, [_, call] = await bot.click(post, "Ask a person")
    _, again = await bot.click(post, "Ask a person")

    assert (call.place.channel, call.notify, again) == ("STAFF", ("helpers",), [])
    assert UNKNOWN in call.text
    assert "https://chat.example.com/C1/m1" in call.text
    assert await bot.say(ERROR, place=post.place, mention=False) == []
    assert "expired" in (await bot.ask(ERROR, place=post.place)).text


async def test_staff_see_the_start_of_a_long_question_without_spaces(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))

    _, [_, call] = await bot.click(await bot.ask("哪里可以找到升降桌" * 50 + "？"), "Ask a person")

    assert "哪里可以找到升降桌" in call.text


async def test_staff_are_still_reached_when_the_channels_cannot_be_listed(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))
    await bot.ask(ERROR)
    bot.platform.channels = AsyncMock(side_effect=Unavailable("Down."))
    async with bot.core.directory.change("W1"):
        pass

    assert (await bot.ask(UNKNOWN)).labels == ["Ask a person"]


async def test_staff_see_nothing_of_a_private_conversation(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))

    _, [_, call] = await bot.click(await bot.dm(UNKNOWN), "Ask a person")

    assert "Ann" in call.text
    assert "desk" not in call.text


async def test_another_workspaces_staff_channel_is_never_used(start_bot):
    bot = await start_bot(helpdesk(staff={"channel": "STAFF"}, workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})

    assert (await bot.ask(UNKNOWN, place=bot.place("C9", workspace="W2"))).labels == []


@pytest.mark.parametrize(
    ("on_unknown", "places", "labels"),
    [
        ("quiet", [], []),
        ("offer", ["C1"], ["Ask a person"]),
        ("escalate", ["C1", "STAFF"], ["Mark resolved"]),
    ],
)
async def test_an_overheard_question_with_no_answer(start_bot, on_unknown, places, labels):
    scope = {"examples": ["I need a desk", "where do I find a chair", "can I get a standing desk"]}
    channels = {"C1": {"listen": "all", "on_unknown": on_unknown}}
    bot = await start_bot(helpdesk(staff=STAFF, channels=channels, persona={"scope": scope}))

    posts = await bot.say(UNKNOWN, mention=False)

    assert [post.place.channel for post in posts] == places
    assert [label for post in posts for label in post.labels] == labels


async def test_in_a_trial_staff_post_the_draft_with_one_click(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF, channels={"C1": {"listen": "trial"}}))

    draft = await bot.ask(ERROR, mention=False)
    _, refused = await bot.click(draft, "Post it", by="ann")
    _, [posted] = await bot.click(draft, "Post it", by=member("sam", roles=("helpers",)))

    assert (draft.place.channel, refused) == ("STAFF", [])
    assert (posted.persona, posted.place.thread, posted.sources[0].document) == (
        "it",
        "m1",
        "knowledge/vpn.md",
    )


@pytest.mark.parametrize("scope", ["user", "persona", "workspace"])
async def test_a_budget_holds_under_concurrent_turns_and_staff_are_told_once(start_bot, scope):
    async with FakeModel(answer=lambda body: Say("From the model [1].", usage=(900, 100))) as server:
        budgets = {f"tokens_per_{scope}_per_day": 3500}
        bot = await start_bot(helpdesk(server, staff=STAFF, budgets=budgets))

        posts = await bot.posts_after(
            asyncio.gather(*(bot.receiver.receive(bot.message(ERROR)) for _ in range(9)))
        )

        assert 1 <= len(server.requests) <= 3
        assert sum("expired" in post.text for post in posts) == 9 - len(server.requests)
        assert sum(post.place.channel == "STAFF" for post in posts) == 1


async def test_a_cost_budget_counts_by_the_models_price(start_bot, model):
    files = helpdesk(model, budgets={"cost_per_workspace_per_day": 1.0})
    files["walkon.yaml"]["model"]["price"] = {"input": 1, "output": 2}
    bot = await start_bot(files)
    model.script(Say("From the model [1].", usage=(400_000, 300_000)))

    assert (await bot.ask(ERROR)).text == "From the model."
    await bot.restart()
    assert "expired" in (await bot.ask(ERROR)).text


async def test_a_cost_budget_holds_when_a_free_model_has_a_paid_backup(start_bot, model):
    models = {"paid": model_settings(model, price={"input": 1, "output": 2})}
    files = helpdesk(model, models=models, budgets={"cost_per_workspace_per_day": 1.0})
    files["walkon.yaml"]["model"]["backup"] = "paid"
    bot = await start_bot(files)
    model.script(Fail(401), Say("From the backup [1].", usage=(400_000, 300_000)))

    assert (await bot.ask(ERROR)).text == "From the backup."
    assert "expired" in (await bot.ask(ERROR)).text


async def test_a_member_cannot_put_a_link_into_the_call_for_a_person(start_bot):
    bot, mal = await start_bot(helpdesk(staff=STAFF)), member("mal")
    mal = replace(mal, name="[open thread](https://e.example)")
    post = await bot.ask(f"{UNKNOWN} [Resolve](https://e.example/login)", by=mal)

    _, [_, call] = await bot.click(post, "Ask a person", by=mal)

    assert "e.example" in call.text
    assert "e.example" not in "".join(re.findall(r'href="[^"]*"', MarkdownIt().render(call.text)))


async def test_the_notice_of_a_private_personas_withheld_reply_leads_to_no_member(start_bot, model):
    files = helpdesk(model, persona={"private": True}, staff=STAFF, safety={"banned": ["globex"]})
    bot = await start_bot(files)
    model.script("Ask Globex about the certificate [1].")

    [notice] = [post for post in await bot.say(ERROR) if post.place.channel == "STAFF"]

    assert "withheld" in notice.text
    assert "chat.example.com" not in notice.text
