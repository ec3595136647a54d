import csv
import io

from tests.bots.commands.using import ERROR, press, run
from tests.harness import helpdesk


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
