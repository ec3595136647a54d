import asyncio
import time

import pytest
from aiohttp import web
from sqlalchemy import select, update

from bots.knowledge.sources import syncing, web_client
from storage.backup import back_up, restore
from storage.database import Database
from storage.remote_sources import remote_documents, remote_sources
from tests.bots.knowledge.remote.conftest import Bot
from tests.fakes.website import page, redirect

ALL = ["Apples.", "Beans.", "Corn.", "Home."]


def wait(monkeypatch, seconds):
    later = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: later)


@pytest.fixture
def it(site, bot):
    site.pages = {
        "/": page("Home", "Home.", "a", "b"),
        "/a": page("A", "Apples."),
        "/b": page("B", "Beans.", "c"),
        "/c": page("C", "Corn."),
    }
    return bot({"site": site.url, "refresh": "6h"})


async def test_only_a_changed_page_is_sent_and_parsed_again(it, site, parsed):
    await it.sync()
    site.sent.clear(), parsed.clear()
    site.pages["/c"] = page("C", "Carrots.")
    report = await it.sync()
    assert site.sent == ["/c"]
    assert parsed == ["c.html"]
    assert (report.added, report.changed, report.removed) == (0, 1, 0)
    assert "Carrots." in it.texts()


@pytest.mark.parametrize("change", [{"/c": 404}, {"/c": 410}, {"/b": page("B", "Beans.")}])
async def test_a_page_goes_when_it_is_gone_or_no_longer_listed(it, site, change):
    await it.sync()
    site.pages |= change
    assert (await it.sync()).removed == 1
    assert it.texts() == ["Apples.", "Beans.", "Home."]


@pytest.mark.parametrize(
    "change",
    [
        {"/b": 500},
        {"/": 502},
        {"/": 401},
        {"/robots.txt": 500},
        {"/sitemap.xml": 500, "/b": page("B", "Beans.")},
    ],
)
async def test_an_outage_removes_nothing(it, site, change):
    await it.sync()
    site.pages |= change
    await it.sync()
    assert it.texts() == ALL


async def test_a_start_needs_no_network_and_a_failure_is_reported(it, site, bot):
    await it.sync()
    await site.stop()
    again = await bot({"site": site.url}).load()
    assert again.texts() == ALL
    await again.sync()
    assert "cannot be reached" in again.library.shelf.skipped[0].cause
    assert again.texts() == ALL


async def test_removing_most_of_a_source_is_held_until_accepted(it, site):
    await it.sync()
    site.pages["/"] = page("Home", "Home.")
    assert (await it.sync()).held == 3
    assert it.texts() == ALL
    assert (await it.sync(accept_removals=True)).removed == 3
    assert it.texts() == ["Home."]


async def test_a_source_is_fetched_when_due_and_not_before(it, site, monkeypatch):
    await it.sync("never fetched")
    site.requests.clear()
    await it.sync("never fetched"), await it.sync("due")
    assert site.requests == []
    wait(monkeypatch, 6 * 3600)
    await it.sync("due")
    assert "/c" in site.asked


async def test_a_change_of_exclude_applies_at_once_and_makes_the_source_due(it, site, bot):
    await it.sync()
    narrower = await bot({"site": site.url, "exclude": ["a", "b", "c"]}).load()
    assert narrower.texts() == ["Home."]
    assert (await narrower.sync("due")).removed == 3
    assert (await bot({"site": site.url}).sync("due")).added == 3


async def test_of_two_processes_one_fetches_and_both_get_the_pages(it, site, bot):
    both = [await it.load(), await bot({"site": site.url}).load()]
    ran = await asyncio.gather(*(each.library.sync("due") for each in both))
    assert sorted(ran) == [False, True]
    assert site.asked.count("/c") == 1
    idle = both[ran.index(False)]
    assert await idle.library.is_behind()
    assert (await idle.load()).texts() == ALL


async def test_a_killed_run_resumes_once_its_claim_has_lapsed(it, site, database, parsed, monkeypatch):
    monkeypatch.setattr(syncing, "_SAVE_SECONDS", -1)
    reached, go_on = asyncio.Event(), asyncio.Event()

    async def slow(_request):
        reached.set()
        await go_on.wait()
        return page("C", "Corn.")

    site.pages["/c"] = slow
    run = asyncio.create_task(it.sync())
    await reached.wait()
    run.cancel()
    await asyncio.wait([run])
    go_on.set(), parsed.clear()
    async with database.write() as connection:
        await connection.execute(update(remote_sources).values(holder="dead", held_until=time.time() + 0.2))
    await it.sync("never fetched")
    assert parsed == ["c.html"]
    assert it.texts() == ALL


@pytest.mark.parametrize(("when", "days", "left"), [("now", 0, 0), ("due", 0, 4), ("due", 8, 0)])
async def test_a_source_that_nobody_names_leaves_the_database(
    it, bot, database, monkeypatch, when, days, left
):
    await it.sync()
    wait(monkeypatch, days * 86_400)
    await (await bot().load()).library.sync(when)
    async with database.read() as connection:
        assert len((await connection.execute(select(remote_documents))).all()) == left


async def test_a_backup_carries_what_was_fetched(it, site, database, tmp_path):
    await it.sync()
    await back_up(database, tmp_path / "backup")
    async with Database.opened(tmp_path / "new.db") as new:
        await restore(new, tmp_path / "backup", replace=False)
        assert (await Bot(tmp_path, new, [{"site": site.url}]).load()).texts() == ALL


async def test_a_link_that_always_fails_blocks_no_removal(it, site):
    site.pages |= {"/a": page("A", "Apples.", "broken"), "/broken": 500}
    await it.sync()
    site.pages["/b"] = page("B", "Beans.")
    assert (await it.sync()).removed == 1


async def test_a_new_page_that_fails_may_be_the_one_that_lists_the_others(it, site):
    await it.sync()
    site.pages |= {"/b": page("B", "Beans.", "new"), "/new": 500}
    await it.sync()
    assert it.texts() == ALL


async def test_a_page_that_answers_404_goes_though_the_sitemap_fails(it, site):
    await it.sync()
    site.pages |= {"/sitemap.xml": 500, "/b": page("B", "Beans."), "/c": 404}
    assert (await it.sync()).removed == 1


@pytest.mark.parametrize(
    "way", [redirect("/c"), page("Index", "-", "c", head='<meta name="robots" content="noindex">')]
)
async def test_a_long_outage_of_the_only_way_to_a_page_removes_nothing(it, site, way):
    site.pages |= {"/b": page("B", "Beans.", "way"), "/way": way}
    await it.sync()
    site.pages["/way"] = 500
    await it.sync(), await it.sync()
    assert it.texts() == ALL


async def test_a_closed_part_of_a_site_does_not_end_the_run(it, site):
    closed = [f"/members/{number}" for number in range(25)]
    site.pages |= {"/a": page("A", "Apples.", *closed), **dict.fromkeys(closed, 403)}
    assert (await it.sync()).failure == ""
    assert it.texts() == ALL


async def test_a_hold_does_not_lapse_because_the_run_added_pages(it, site):
    await it.sync()
    new = {f"/{name}": page(name, f"New {name}.") for name in "wxyz"}
    site.pages |= {"/": page("Home", "Home.", *new), **new}
    await it.sync()
    assert (await it.sync()).held == 3


async def test_noindex_on_most_pages_is_held_too(it, site):
    await it.sync()
    hidden = page("Draft", "Draft.", "c", head='<meta name="robots" content="noindex">')
    site.pages |= dict.fromkeys(("/a", "/b", "/c"), hidden)
    assert (await it.sync()).held == 3
    assert it.texts() == ALL


async def test_what_has_no_text_is_not_fetched_or_parsed_again(it, site, parsed):
    site.pages |= {
        "/a": page("A", "Apples.", "bad.pdf", "empty"),
        "/bad.pdf": "%PDF-1.4 cut",
        "/empty": "<p>",
    }
    first = await it.sync()
    site.sent.clear(), parsed.clear()
    again = await it.sync()
    assert (site.sent, parsed) == ([], [])
    assert len(again.skipped) == 2
    assert again.skipped == first.skipped
    assert again.documents == 4


async def test_a_long_retry_after_is_obeyed_between_runs(it, site, monkeypatch):
    site.pages["/"] = lambda _: web.Response(status=429, headers={"Retry-After": "7200"})
    await it.sync("due")
    wait(monkeypatch, 7000)
    await it.sync("due")
    assert not it.ran
    wait(monkeypatch, 300)
    await it.sync("due")
    assert it.ran


async def test_machines_with_different_folders_do_not_take_turns_without_a_pause(it, site, bot):
    await it.sync("due")
    await bot({"site": site.url, "exclude": "c"}).sync("due")
    await it.sync("due")
    assert not it.ran


async def test_a_pattern_that_matches_no_page_is_reported(it, site, bot):
    narrower = bot({"site": site.url, "exclude": ["c", "archvie/**"]})
    for _ in range(2):
        await narrower.sync()
        assert [each.pattern for each in narrower.library.shelf.unused_patterns] == ["archvie/**"]


@pytest.mark.parametrize("begins", [False, True])
async def test_a_page_that_falls_silent_keeps_its_last_version(it, site, monkeypatch, begins):
    await it.sync()
    over = asyncio.Event()

    async def silent(request):
        response = web.StreamResponse(headers={"Content-Type": "text/html"})
        if begins:
            await response.prepare(request)
            await response.write(b"<p>Half")
        else:
            monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + 31)
        await over.wait()
        return 500

    site.pages["/c"] = silent
    monkeypatch.setattr(web_client, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(web_client, "_REQUEST_SECONDS", 0)
    report = await it.sync()
    over.set()
    assert "did not answer in time" in report.skipped[f"{site.url}/c"]
    assert it.texts() == ALL
