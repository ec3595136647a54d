"""Real processes, killed."""

import asyncio
import signal

from benchmarks.crashes import measure
from bots.wording.lines import Lines
from tests.deployment import answer, question
from tests.fakes.model import Gate, Say
from tests.processes import eventually

OPENING = "The first words of a draft that is long enough to be shown. More of them follow here. "


async def test_a_kill_at_any_point_of_a_turn_ends_in_exactly_one_answer(site):
    bot = await site.run()
    discord, slack, asked = site.discord, site.slack, {}

    for number, ask in ((1, _on_discord), (2, _on_slack)):  # The model is thinking.
        site.steps[number] = Say(gate := Gate())
        asked[number] = ask(site, number)
        await gate.reached.wait()
    for number, ask in ((3, _on_discord), (4, _on_slack)):  # A draft stands, and has been edited.
        site.steps[number] = Say(OPENING, gate := Gate(), "Then a second sentence. And one more. ", Gate())
        asked[number] = ask(site, number)
        await site.answered(asked[number], "first words")
        gate.open()
        await site.answered(asked[number], "second sentence")
    hold = discord.hold("execute_webhook", after=True)  # The post has arrived, and the bot has not heard.
    asked[5] = _on_discord(site, 5)
    await hold.reached.wait()
    slack.hold("chat.postMessage", after=True)
    asked[6] = _on_slack(site, 6)
    await site.answered(asked[6], answer(6))
    hold = discord.hold("execute_webhook")  # The post is on its way, and never arrives.
    asked[7] = _on_discord(site, 7)
    await hold.reached.wait()

    await bot.kill()
    asked[8], asked[9] = _on_discord(site, 8), _on_slack(site, 9)  # Nobody is listening.
    await site.run()
    for number, message in asked.items():
        await site.answered(message, answer(number))
    await site.settled()

    assert {number: site.replies(message) for number, message in asked.items()} == {
        number: [answer(number)] for number in asked
    }
    assert not any(message.streaming for message in slack.shown)
    assert [site.asked.count(number) for number in (5, 6, 7)] == [1, 1, 1]


async def test_an_earlier_answer_in_the_same_words_is_not_taken_for_one_that_never_arrived(site):
    site.configure(["discord"], reply="inline")
    site.steps = {1: Say(gate := Gate(), "No news."), 2: "No news."}
    bot = await site.run()
    first, _ = site.ana.ask(site.channel, question(1)), site.ana.ask(site.channel, question(2))
    await site.waiting(2)
    arrived = site.discord.hold("execute_webhook", after=True)
    gate.open()
    await arrived.reached.wait()
    lost = site.discord.hold("execute_webhook")
    arrived.release.set()
    await lost.reached.wait()

    await bot.kill()
    await site.run()
    await site.settled()
    assert site.replies(first) == ["No news.", "No news."]


async def test_a_message_that_kills_the_process_is_given_up_and_takes_no_other_with_it(site):
    site.configure(["discord"])
    bot, crashes = await site.run(), 0

    async def poison(_number):
        site.steps[1] = poison
        await eventually(lambda: site.asked.count(2) > crashes or crashes == 2)
        await bot.kill()
        return "Too late."

    def innocent(number):
        site.steps[2] = innocent
        return Say(Gate()) if crashes < 3 else answer(number)

    site.steps |= {1: poison, 2: innocent}
    deadly = _on_discord(site, 1)
    await eventually(lambda: site.asked)
    harmless = _on_discord(site, 2)
    while crashes < 3:
        await bot.ended()
        crashes += 1
        bot = await site.spawn("run")
    await site.answered(harmless, answer(2))
    await site.settled()

    assert site.replies(deadly) == [Lines().gave_up]
    assert site.replies(harmless) == [answer(2)]
    assert site.asked.count(1) == 3


async def test_one_signal_finishes_the_running_turn_and_a_second_stops_at_once(site):
    site.configure(["slack"])
    bot = await site.run()
    site.steps = {1: Say(slow := Gate(), answer(1)), 2: Say(stuck := Gate())}
    first, _ = _on_slack(site, 1), _on_slack(site, 2)
    await asyncio.gather(slow.reached.wait(), stuck.reached.wait())

    bot.send(signal.SIGTERM)
    await eventually(lambda: not site.connected)
    slow.open()
    await site.answered(first, answer(1))
    assert bot.running

    bot.send(signal.SIGTERM)
    assert await bot.ended() == 128 + signal.SIGTERM


async def test_kills_at_random_moments_lose_and_double_nothing(site):
    tally = await measure(site, questions=40, kills=2, seed=7)
    assert (tally.answered, tally.lost, tally.doubled, tally.unfinished) == (40, 0, 0, 0)


def _on_discord(site, number):
    """In a channel of its own, since a request that is held also holds up the next in its channel."""
    return site.ana.ask(site.discord.add_channel(site.guild, f"help-{number}"), question(number))


def _on_slack(site, number):
    return site.sam.mention(site.room, question(number))
