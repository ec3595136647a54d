import csv
import io
import re

from tests.bots.commands.using import ERROR, press, run, text_of
from tests.fakes.model import FakeModel, Say
from tests.harness import helpdesk, member, write_folder


async def vote_down(bot, post, by="ann"):
    response, _ = await bot.click(post, "Not helpful", by=by)
    return response


async def test_a_down_vote_asks_why_and_the_last_reason_is_counted_once(bot):
    response = await vote_down(bot, await bot.ask(ERROR))

    for reason in ("Wrong", "Out of date", "Out of date"):
        await press(bot, response, reason, by="ann")

    assert "Not helpful: 1 (out of date 1)" in await run(bot, "/walkon-admin stats")


async def test_a_vote_that_is_changed_takes_its_reason_with_it(bot):
    post = await bot.ask(ERROR)
    response = await vote_down(bot, post)
    await press(bot, response, "Wrong", by="ann")

    await bot.click(post, "Helpful")
    await press(bot, response, "Unclear", by="ann")

    assert "Confirmed as helpful: 1\n- Not helpful: 0\n" in await run(bot, "/walkon-admin stats")


async def test_the_reasons_are_in_the_csv(bot):
    await press(bot, await vote_down(bot, await bot.ask(ERROR)), "Not what I asked", by="ann")

    [post] = await press(bot, await bot.command("/walkon-admin stats"), "Get as CSV")
    [row] = csv.DictReader(io.StringIO(post.files[0].content.decode("utf-8-sig")))

    assert row["reason_beside_the_point"] == "1"


async def test_a_down_vote_offers_a_person_who_is_called_once(bot):
    post = await bot.ask(ERROR)

    await press(bot, await vote_down(bot, post), "Ask a person", by="ann")
    await bot.click(post, "Ask a person")

    assert [each.place.channel for each in bot.platform.posts].count("STAFF") == 1


async def test_another_voter_calls_a_person_in_their_own_name(bot):
    await press(bot, await vote_down(bot, await bot.ask(ERROR), by="bob"), "Ask a person", by="bob")

    assert "needed to help Bob" in bot.platform.posts[-1].text


async def test_with_no_staff_no_person_is_offered(start_bot):
    bot = await start_bot(helpdesk())

    response = await vote_down(bot, await bot.ask(ERROR))

    assert "Ask a person" not in [button.label for post in response for button in post.buttons]


def with_more_on_the_error():
    sources = ["knowledge", {"path": "ops", "roles": ["ops"]}]
    return helpdesk(persona={"knowledge": sources}) | {
        "knowledge/portal.md": "# The portal\n\nIt has a log, in which each error such as E4012 stands.",
        "ops/runbook.md": "# Runbook\n\nWhen many see error E4012 at once, restart the gateway.",
    }


async def test_a_down_vote_offers_the_other_passages(start_bot):
    bot = await start_bot(with_more_on_the_error())
    response = await vote_down(bot, await bot.ask(ERROR))

    assert "**The portal**" in text_of(response)
    assert "such as E4012 stands" in text_of(await press(bot, response, "Show passage", by="ann"))


async def test_a_voter_is_not_offered_what_only_the_asker_may_see(start_bot):
    bot = await start_bot(with_more_on_the_error())
    post = await bot.ask(ERROR, by=member("olga", roles=("ops",)))

    assert "Runbook" not in text_of(await vote_down(bot, post, by="bob"))


async def test_a_passage_that_has_gone_is_not_offered(start_bot):
    bot = await start_bot(with_more_on_the_error())
    post = await bot.ask(ERROR)
    (bot.path / "knowledge/portal.md").write_text("# Plants\n\nWater them.")
    await bot.command("/walkon-admin reload")

    assert "Plants" not in text_of(await vote_down(bot, post))


async def test_thats_wrong_offers_the_other_passages(start_bot):
    bot = await start_bot(with_more_on_the_error())

    assert "**The portal**" in (await bot.follow_up(await bot.ask(ERROR), "that's wrong")).text


async def test_stats_tell_the_kinds_of_reply_apart(start_bot):
    async with FakeModel(answer=lambda body: Say("NO_ANSWER")) as model:
        bot = await start_bot(helpdesk(model))
        model.script("Your certificate has expired [1].")
        await bot.ask(ERROR)
        await bot.ask(ERROR)
    await bot.stop()
    write_folder(bot.path, helpdesk())
    await bot.start()
    for question in (ERROR, ERROR, "Who bakes cakes?"):
        await bot.ask(question)

    rows = re.findall(r"^([A-Z][a-z ]+?) +(\d+) +\d+%$", await run(bot, "/walkon-admin stats"), re.MULTILINE)

    assert dict(rows) == {
        "Written by a model": "1",
        "Quoted from a document": "2",
        "Passages suggested": "1",
        "Unknown": "1",
    }
