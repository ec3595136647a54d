import asyncio
import shutil

import pytest
from sqlalchemy import select, update

from bots.admin import sources
from storage.remote_sources import remote_documents, remote_sources
from tests.fakes.website import FakeSite, GitRepository, page
from tests.harness import helpdesk, write_folder

PARKING = "Is parking free for visitors?"


@pytest.fixture(autouse=True)
def waits_for_the_end(monkeypatch):
    monkeypatch.setattr(sources, "_WAIT_SECONDS", 600)


@pytest.fixture
async def site():
    async with FakeSite() as fake:
        fake.pages = {
            "/": page("Welcome", "This is the manual.", "parking/", "gone"),
            "/parking/": page("Parking", "Parking is free for visitors."),
            "/parking.md": "# Parking\n\nParking is free for visitors.",
        }
        yield fake


@pytest.fixture
def repository(site, tmp_path):
    if not shutil.which("git"):
        pytest.skip("The server is git's own.")
    repository = GitRepository(tmp_path / "app.git")
    repository.commit({"parking.md": site.pages["/parking.md"]})
    site.pages["*"] = repository.serve
    return repository


@pytest.fixture
def public(monkeypatch):
    """The addresses that count as public. The test's own server is among them."""
    addresses = {"127.0.0.1"}
    for module in ("web_client", "repository"):
        monkeypatch.setattr(f"bots.knowledge.sources.{module}.is_public", addresses.__contains__)
    return addresses


@pytest.fixture
async def bot(start_bot):
    return await start_bot(helpdesk(workspaces=["W1", "W2"]))


async def run(bot, line, workspace="W1", **how):
    [post] = await bot.command(f"/walkon-admin {line}", place=bot.place(workspace=workspace), **how)
    await bot.settled()
    return post.text


@pytest.mark.parametrize(
    ("typed", "cited"),
    [
        ("{url}", "{url}/parking/#details"),
        ("<{url}/parking.md|rules>", "{url}/parking.md"),
        ("{url}/app.git", "Parking"),
    ],
)
async def test_a_site_a_file_or_a_repository_is_added_and_cited(bot, site, repository, public, typed, cited):
    assert (await run(bot, f"docs add it {typed.format(url=site.url)}")).startswith("Added")
    answer = await bot.ask(PARKING)
    assert "free for visitors" in answer.text
    assert cited.format(url=site.url) in repr(answer)


async def test_an_address_is_listed_once_and_removed_with_its_pages(bot, site, public):
    await run(bot, f"docs add it {site.url}")
    assert "again: 2 documents" in await run(bot, f"docs add it {site.url}/")
    assert (await run(bot, "docs list")).count(site.url) == 1
    assert "it answers 404" in await run(bot, "docs sources")
    assert "Removed" in await run(bot, f"docs remove it {site.url}/index.html")
    assert "free for visitors" not in (await bot.ask(PARKING)).text
    async with bot.core.database.read() as connection:
        assert (await connection.execute(select(remote_documents))).all() == []


async def test_another_workspace_cannot_see_sync_or_remove_it(bot, site, public):
    await run(bot, f"docs add it {site.url}")
    site.pages["/"] = 500
    await run(bot, "docs sync")
    site.requests.clear()
    for line in ("docs list", "docs sources", "docs sync", "reload", "status", "audit"):
        assert "127.0.0.1" not in await run(bot, line, "W2")
    assert "No address" in await run(bot, f"docs remove it {site.url}", "W2")
    assert "free for visitors" not in (await bot.ask(PARKING, place=bot.place("C2", workspace="W2"))).text
    assert site.requests == []


@pytest.mark.parametrize("path", ["/", "/parking.md", "/app.git"])
async def test_a_private_address_is_not_dialled_and_not_kept(bot, site, path, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    monkeypatch.setenv("no_proxy", "")
    for url in (site.url, site.url.replace("127.0.0.1", "localhost")):
        assert "not a public address" in await run(bot, f"docs add it {url}{path}")
    assert site.requests == []
    assert "no website or repository" in await run(bot, "docs sources")


@pytest.mark.parametrize("path", ["/", "/app.git"])
async def test_a_host_that_has_turned_private_is_not_dialled_again(bot, site, repository, public, path):
    await run(bot, f"docs add it {site.url}{path}")
    public.clear(), site.requests.clear()
    await run(bot, "docs sync")
    assert site.requests == []
    assert "not a public address" in await run(bot, "docs sources")


async def test_what_the_operator_fetched_from_a_private_address_is_not_handed_over(start_bot, site):
    bot = await start_bot(helpdesk(persona={"knowledge": [{"site": site.url, "roles": "R1"}]}))
    assert "not a public address" in await run(bot, f"docs add it {site.url}")
    assert "free for visitors" not in (await bot.ask(PARKING)).text
    assert "only be removed there" in await run(bot, f"docs remove it {site.url}")


async def test_a_page_of_the_folder_keeps_its_limits(start_bot, site, public):
    bot = await start_bot(helpdesk(persona={"knowledge": [{"site": f"{site.url}/parking/", "roles": "R1"}]}))
    await run(bot, f"docs add it {site.url}")
    assert "free for visitors" not in (await bot.ask(PARKING)).text


async def test_a_key_in_an_address_of_the_operator_is_not_shown(start_bot, site):
    site.pages["/"] = 404
    bot = await start_bot(helpdesk(persona={"knowledge": [{"site": f"{site.url}/?k=sesame"}]}))
    for line in ("docs sources", "reload"):
        said = await run(bot, line)
        assert "404" in said
        assert "sesame" not in said


async def test_what_is_no_plain_web_address_is_refused(bot, site, tmp_path):
    host = site.url.removeprefix("http://")
    for typed in (
        str(tmp_path),
        f"file://{tmp_path}",
        f"ssh://{host}/a.git",
        f"git://{host}/a",
        "https://",
        "http://[x",
    ):
        assert "is not a web address" in await run(bot, f"docs add it {typed}")
    assert "password or a key" in await run(bot, f"docs add it http://me:sesame@{host}/")
    assert "admins" in await run(bot, f"docs add it {site.url}", by="ann")


async def test_a_workspace_has_a_limit_of_addresses(bot, site, public, monkeypatch):
    monkeypatch.setattr(sources, "MOST_ADDRESSES", 1)
    await run(bot, f"docs add it {site.url}")
    assert "which is the limit" in await run(bot, f"docs add it {site.url}/parking.md")
    assert "Added" in await run(bot, f"docs add it {site.url}/parking.md", "W2")


async def test_a_slow_site_is_fetched_in_the_background(bot, site, public, monkeypatch):
    monkeypatch.setattr(sources, "_WAIT_SECONDS", 0)
    go_on = asyncio.Event()

    async def slow(_request):
        await go_on.wait()
        return 404

    site.pages["/robots.txt"] = slow
    [post] = await bot.command(f"/walkon-admin docs add it {site.url}")
    assert "is being fetched" in post.text
    go_on.set()
    await bot.settled()
    assert "free for visitors" in (await bot.ask(PARKING)).text


async def test_a_name_of_two_words_still_opens_the_form(start_bot):
    bot = await start_bot(helpdesk(persona={"name": "Ida Berg"}))
    assert (await bot.command("/walkon-admin docs add Ida Berg")).title == "Add a document"


async def test_an_address_from_chat_does_not_open_a_branch_that_the_folder_limits(
    start_bot, site, repository, public
):
    repository.git("tag", "v1")
    limited = {"git": f"{site.url}/app.git", "ref": "v1", "roles": ["STAFF"]}
    bot = await start_bot(helpdesk(persona={"knowledge": ["knowledge", limited]}))

    await run(bot, f"docs add it {site.url}/app.git")

    assert "free for visitors" not in (await bot.ask(PARKING)).text


async def is_fetched_by_the_clock(bot, site):
    async with bot.core.database.write() as connection:
        await connection.execute(update(remote_sources).values(report={}))
    site.requests.clear()
    await bot.core.directory.snapshot.library.sync("due", resting=await sources.resting(bot.core))
    return bool(site.requests)


async def test_an_address_rests_while_the_bot_is_out_of_its_workspace(bot, site, public):
    await run(bot, f"docs add it {site.url}")

    await bot.receiver.only_in("memory", ["W2"])
    assert not await is_fetched_by_the_clock(bot, site)

    await bot.receiver.only_in("memory", ["W1", "W2"])
    assert "free for visitors" in (await bot.ask(PARKING)).text
    assert await is_fetched_by_the_clock(bot, site)


async def test_an_address_rests_when_its_workspace_is_no_longer_served(bot, site, public):
    await run(bot, f"docs add it {site.url}")
    write_folder(bot.path, helpdesk(workspaces=["W2"]))
    await bot.core.reload()

    assert not await is_fetched_by_the_clock(bot, site)
