"""Queries that join tables give the same on both databases."""

from storage import activity, inbox, offers, solved_threads, traces, workspaces
from storage.offers import StoredOffer
from storage.solved_threads import SolvedThread
from storage.traces import StoredTrace


async def test_an_authors_workspaces_are_those_of_one_platform_with_the_latest_first(database):
    asked = [("discord", "A", "ann"), ("discord", "B", "ann"), ("slack", "S", "ann"), ("discord", "C", "bob")]
    async with database.write() as connection:
        for at, (platform, workspace, author) in enumerate(asked):
            await workspaces.enrol(connection, platform, {workspace: workspace})
            ids = dict.fromkeys(("channel", "identity", "message", "conversation"), str(at))
            await inbox.add(
                connection,
                platform=platform,
                workspace=workspace,
                author=author,
                counts=True,
                job={},
                now=at,
                **ids,
            )

        assert await activity.workspaces_of(connection, "discord", "ann") == ["B", "A"]


async def test_leaving_touches_no_other_platform_and_keeps_what_admins_set(database):
    async with database.write() as connection:
        await workspaces.enrol(connection, "discord", {"A": "Acme", "B": "Hobby"})
        await workspaces.enrol(connection, "slack", {"S": "Acme"})
        await workspaces.override(connection, "B", paused=True)

        await workspaces.keep_present(connection, "discord", {"A"})

        [left] = [each for each in await workspaces.every(connection) if each.was_left]
    assert left.id == "B"
    assert left.overrides["paused"]


async def test_a_quotation_is_on_offer_only_for_the_gap_in_its_own_channel(database):
    async with database.write() as connection:
        for channel in ("C1", "C2"):
            where = {"workspace": "W", "channel": channel, "message": "m", "at": 1}
            asked = StoredTrace(
                **where, thread=None, identity="m", author="ann", reason="", gap=channel == "C1"
            )
            await traces.add(connection, asked)
            await offers.put(
                connection, StoredOffer(**where, key="k", asker="ann", quotation={"text": "So."})
            )

        assert [each.channel for each in await offers.waiting(connection, "W", 10)] == ["C1"]


async def test_a_solved_threads_writer_is_the_author_of_the_accepted_message(database):
    where = {"workspace": "W", "channel": "C", "thread": "q"}
    thread = SolvedThread(**where, decided_by="asker", answer="So.", accepted="a", changed_at=1, checked_at=1)
    async with database.write() as connection:
        await solved_threads.save(connection, thread, {"q": "ann", "a": "bob"})

        assert await solved_threads.answers_with_writers(connection, "W") == [("So.", "bob")]
