"""Messages that came while the bot was not listening."""

import pytest

from bots.admission import catching_up
from tests.deployment import answer, question
from tests.processes import eventually


@pytest.fixture
def caught_up(caplog):
    async def wait(*platforms):
        await eventually(lambda: all(f"Caught up on {name}" in caplog.text for name in platforms))

    return wait


async def test_channels_threads_and_dms_are_caught_up_once(site, caught_up):
    ana, sam = site.ana, site.sam
    too_early = [ana.ask(site.channel, question(90)), sam.mention(site.room, question(91))]
    served = await site.serve()
    before = [ana.ask(site.channel, question(1)), sam.mention(site.room, question(2))]
    await site.answered(before[0], answer(1))
    await site.answered(before[1], answer(2))
    await site.answered(ana.dm(question(3)), answer(3))
    await site.answered(sam.dm(question(4)), answer(4))
    await served.stop()

    missed = {
        5: ana.say(site.discord.thread_of(before[0]), question(5)),
        6: sam.reply(before[1], question(6)),
        7: ana.dm(question(7)),
        8: sam.dm(question(8)),
        9: ana.ask(site.discord.add_channel(site.guild, "never-used"), question(9)),
        10: sam.mention(site.room, question(10)),
    }
    ana.say(site.channel, question(92))
    await site.serve()
    await caught_up("discord", "slack")
    await site.settled()

    assert sorted(site.asked) == list(range(1, 11))
    for number, message in missed.items():
        assert sum(answer(number) in reply for reply in site.replies(message)) == 1
    assert site.discord.thread_of(too_early[0]) is None


async def test_what_was_ignored_at_the_time_stays_ignored(site, caught_up):
    site.configure(["slack"], channels={site.room.id: {"listen": "off"}})
    served = await site.serve()
    site.sam.mention(site.room, question(1))
    await site.slack.settled()
    await served.stop()

    site.configure(["slack"])
    site.sam.mention(site.room, question(2))
    await site.serve()
    await caught_up("slack")
    await site.settled()
    assert site.asked == [2]


async def test_a_gap_between_two_sockets_is_caught_up(site):
    site.configure(["slack"])
    await site.serve()
    release = site.slack.hold("apps.connections.open")
    site.slack.transport.drop()
    await eventually(lambda: len(site.slack.calls_of("apps.connections.open")) == 2)
    missed = site.sam.mention(site.room, question(1))
    release.set()
    await site.answered(missed, answer(1))


async def test_a_message_that_cannot_be_admitted_spoils_no_other(site, caught_up, monkeypatch):
    site.configure(["slack"])
    await (await site.serve()).stop()
    site.sam.mention(site.room, question(1))
    site.sam.mention(site.room, question(2))
    admit = catching_up.admit

    async def fail_on_the_first(core, queue, message, **how):
        assert message.text != question(1)
        await admit(core, queue, message, **how)

    monkeypatch.setattr(catching_up, "admit", fail_on_the_first)
    await site.serve()
    await caught_up("slack")
    await site.settled()
    assert site.asked == [2]


async def test_a_missed_message_goes_before_a_new_one_in_its_conversation(site, monkeypatch):
    monkeypatch.setattr(catching_up, "_HOLD_SECONDS", 90)
    site.configure(["discord"])
    await (await site.serve()).stop()
    site.ana.dm(question(1))  # In a DM that the bot does not know yet.
    hold = site.discord.hold("list_channels")
    await site.serve()
    await hold.reached.wait()
    await site.answered(site.ana.dm(question(2)), answer(2))
    assert site.asked == [1, 2]


async def test_a_busy_channel_is_read_to_its_end(site):
    site.configure(["discord"])
    await (await site.serve()).stop()
    for _ in range(110):
        site.ana.say(site.channel, "Chatter.")
    missed = site.ana.ask(site.channel, question(1))
    await site.serve()
    await site.answered(missed, answer(1))


async def test_nothing_older_than_the_limit_is_answered(site, caught_up):
    site.configure(["slack"], limits={"catch_up_minutes": 0.000001})
    await (await site.serve()).stop()
    site.sam.mention(site.room, question(1))
    await site.serve()
    await caught_up("slack")
    await site.settled()
    assert site.asked == []


async def test_the_requests_are_bounded(site, caught_up, caplog, monkeypatch):
    monkeypatch.setattr(catching_up, "_REQUESTS", 5)
    site.configure(["slack"])
    for number in range(12):
        site.slack.workspace.add_channel(f"quiet-{number}")
    busy = site.slack.workspace.add_channel("zzz")
    served = await site.serve()
    await site.answered(site.sam.mention(busy, question(1)), answer(1))
    await served.stop()

    missed = site.sam.mention(busy, question(2))
    await site.serve()
    await caught_up("slack")
    await site.answered(missed, answer(2))
    assert len(site.slack.calls_of("conversations.history")) <= 5
    assert "stopped after 5 requests" in caplog.text
