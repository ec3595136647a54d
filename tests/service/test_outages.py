"""Platforms and databases that fail for a while."""

import sqlite3
import sys
import time
from contextlib import closing

import aiohttp
import pytest

from bots.chat.platform import SetupError
from storage import inbox, traces
from storage.errors import StorageError
from tests.deployment import answer, question
from tests.fakes.model import Gate, Say
from tests.processes import eventually
from tests.storage.samples import contents, sample
from walkon.service.duty import Duty


async def test_failed_posts_are_tried_again_and_none_goes_twice(site):
    await site.serve()
    site.discord.fail("execute_webhook", 429)
    site.discord.fail("execute_webhook", 502, after=True)
    site.slack.fail("chat.postMessage", status=429)
    site.slack.fail("chat.postMessage", status=503, after=True)
    asked = {1: site.ana.ask(site.channel, question(1)), 2: site.sam.mention(site.room, question(2))}
    for number, message in asked.items():
        await site.answered(message, answer(number))
    await site.settled()
    assert [site.replies(message) for message in asked.values()] == [[answer(1)], [answer(2)]]


async def test_one_platform_that_is_down_at_the_start_holds_up_no_other(site):
    site.slack.fail("auth.test", status=503, times=10**6)
    await site.serve(ready=False)
    await site.discord.until_ready()
    await site.answered(site.ana.ask(site.channel, question(1)), answer(1))

    site.slack._web_api.faults.clear()
    await site.slack.connected()
    await site.answered(site.sam.mention(site.room, question(2)), answer(2))


async def test_a_wrong_token_ends_the_run_with_its_fix(site):
    site.discord.token = "another"
    with pytest.raises(SetupError, match="Reset Token"):
        await (await site.serve(ready=False)).task


async def test_a_second_run_on_one_sqlite_file_is_refused_until_the_first_stops(site):
    site.configure(["slack"])
    first = await site.serve()
    with pytest.raises(StorageError, match="Another `walkon run`"):
        await (await site.serve(ready=False)).task
    await first.stop()
    await site.serve()


async def test_a_role_needs_postgres(site):
    with pytest.raises(SetupError, match="--role needs PostgreSQL"):
        await (await site.serve(Duty(works=False), ready=False)).task


async def test_a_locked_database_shows_in_health_and_loses_nothing(site, caplog):
    site.configure(["discord"])
    site.steps[1] = Say(gate := Gate(), answer(1))
    served = await site.serve()
    running = site.ana.ask(site.channel, question(1))
    await gate.reached.wait()

    with closing(sqlite3.connect(site.path / ".walkon" / "walkon.db")) as other:
        await eventually(lambda: _locks(other))
        gate.open()
        arriving = site.ana.ask(site.channel, question(2))
        status, health = await served.health()
        assert (status, health["ok"], health["discord"]) == (503, False, "ok")
        await eventually(lambda: "locked by another program" in caplog.text)

    await site.answered(arriving, answer(2))
    await site.settled()
    assert (site.replies(running), site.replies(arriving)) == ([answer(1)], [answer(2)])
    await served.healthy()


@pytest.mark.skipif(sys.platform != "linux", reason="limits the files of another process")
async def test_what_arrives_while_the_disk_is_full_is_answered_afterwards(site):
    import resource

    site.slack.retry_seconds = ()
    bot = await site.run()
    health = (await bot.logged(r"http://\S+/health"))[0]
    site.steps[1] = Say(gate := Gate(), answer(1))
    asked = {1: site.ana.ask(site.channel, question(1))}
    await gate.reached.wait()

    _, most = before = resource.prlimit(bot.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (20_000, most))
    gate.open()
    asked |= {2: site.ana.ask(site.channel, question(2)), 3: site.sam.mention(site.room, question(3))}
    await bot.logged("An event was not stored")

    async def tells_of_it():
        async with aiohttp.request("GET", health) as response:
            assert response.status == 503
            return "disk is full" in (await response.json())["database"]

    await eventually(tells_of_it)

    resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, before)
    for number, message in asked.items():
        await site.answered(message, answer(number))
    await site.settled()
    assert [site.replies(message) for message in asked.values()] == [[answer(number)] for number in asked]


async def test_messages_for_a_platform_that_was_taken_out_wait_untouched(site, caplog):
    site.configure(["slack"])
    async with site.database() as database, database.write() as connection:
        names = dict.fromkeys(("channel", "identity", "message", "workspace", "author", "conversation"), "1")
        await inbox.add(connection, platform="discord", counts=True, job={}, now=time.time(), **names)
    await site.serve()
    await site.answered(site.sam.mention(site.room, question(1)), answer(1))

    async with site.database() as database, database.read() as connection:
        assert [ticket.tries for ticket in await inbox.waiting(connection, "discord")] == [0]
    assert "1 messages wait for discord" in caplog.text


async def test_old_records_are_removed_while_it_runs(site):
    site.configure(["slack"])
    async with site.database() as database:
        async with database.write() as connection:
            await connection.execute(traces.traces.insert(), sample(traces.traces))
            await connection.execute(inbox.inbox.insert(), sample(inbox.inbox) | {"state": "waiting"})
        await site.serve()
        await site.settled()
        left = await contents(database)
    assert (left["traces"], left["inbox"]) == ([], [])


async def test_slack_by_signed_http(site, unused_tcp_port):
    site.slack.request_url = f"http://127.0.0.1:{unused_tcp_port}/slack/events"
    site.configure(["slack"], slack={"api_url": site.slack.api_url, "http": f"127.0.0.1:{unused_tcp_port}"})
    served = await site.serve(ready=False)
    await served.healthy()

    await site.answered(site.sam.mention(site.room, question(1)), answer(1))
    async with aiohttp.request("POST", site.slack.request_url, json={"type": "event_callback"}) as unsigned:
        assert unsigned.status == 401
    assert not site.slack.calls_of("apps.connections.open")


def _locks(connection):
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        return connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return None


async def test_a_reply_waits_out_a_revoked_token_and_health_names_it(site):
    site.configure(["slack"])
    served = await site.serve()
    site.slack.fail("chat.postMessage", error="token_revoked", times=10**6)
    asked = site.sam.mention(site.room, question(1))

    async def names_it():
        return "SLACK_BOT_TOKEN" in str(await served.health())

    await eventually(names_it)
    site.slack.recover()

    await site.answered(asked, answer(1))
    await served.healthy()


async def test_a_platform_whose_posts_fail_takes_no_slots_from_the_other(site):
    site.configure(limits={"messages_per_user_per_minute": 0, "concurrent_turns": 1})
    await site.serve()
    site.slack.fail("chat.postMessage", status=503, times=10**6)
    held_up = site.sam.mention(site.room, question(1))
    await eventually(lambda: site.asked)

    await site.answered(site.ana.ask(site.channel, question(2)), answer(2))

    site.slack.recover()
    await site.answered(held_up, answer(1))
