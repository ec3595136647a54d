import pytest

from adapters.discord.logins import take_logins
from tests.deployment import answer, question
from tests.processes import eventually
from walkon.service.duty import parse_shards

DAY = 86_400


async def test_a_crash_loop_stays_well_under_discords_daily_limit(database):
    now, logins, first_wait, shards = 0.0, 0, None, 20
    while now < DAY:
        pause = await take_logins(database, shards, now)
        logins += 0 if pause else shards
        first_wait = first_wait or (pause and logins)
        now += pause + 1
    assert first_wait == 80
    assert logins <= 560


async def test_dying_while_waiting_or_a_clock_set_back_adds_no_debt(database):
    await take_logins(database, 80, DAY)
    assert [await take_logins(database, 1, now) for now in (DAY, DAY, 0)] == [180, 180, 180]


async def test_only_discord_waits_and_health_says_why(site):
    async with site.database() as database:
        await take_logins(database, 80, 10**10)
    served = await site.serve(ready=False)
    await site.slack.connected()
    await site.answered(site.sam.mention(site.room, question(1)), answer(1))

    async def says_why():
        return "restarted too often" in (await served.health())[1]["discord"]

    await eventually(says_why)
    assert not site.discord.gateway.connected


@pytest.mark.parametrize("text", ["", "3", "2/2", "3-1/4", "0-4/4", "-1/4", "0/0", "a/b"])
def test_a_wrong_shard_range_says_how_to_write_one(text):
    with pytest.raises(ValueError, match="FIRST-LAST/TOTAL"):
        parse_shards(text)
