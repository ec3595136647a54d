import asyncio

import pytest
from click.testing import CliRunner

from personas.faults import InvalidFiles
from tests.fakes.website import FakeSite, page
from tests.harness import write_folder
from walkon.cli.main import main
from walkon.folder.loading import load_folder
from walkon.service import refreshing

pytestmark = pytest.mark.usefixtures("shortcuts")

ERROR = "Error E4012 means that your VPN certificate has expired. Renew it in the portal."


@pytest.fixture
async def site():
    async with FakeSite() as fake:
        fake.pages = {
            "/": page("Welcome", "This is the manual.", "vpn/", "gone"),
            "/vpn/": page("VPN", ERROR),
        }
        yield fake


async def walkon(folder, *arguments):
    line = ["-C", str(folder), *arguments]
    return await asyncio.to_thread(CliRunner().invoke, main, line, catch_exceptions=False)


async def test_init_with_an_address_ends_in_a_cited_answer_and_sync_reports(site, tmp_path):
    await walkon(tmp_path, "init", "bot", "--docs", site.url)
    assert (
        f"{site.url}/vpn/#details" in (await walkon(tmp_path / "bot", "ask", "What is error E4012?")).stdout
    )
    site.pages["/vpn/"] = page("VPN", "It is gone.")
    site.requests.clear()
    await walkon(tmp_path / "bot", "search", "VPN")
    assert site.requests == []
    said = (await walkon(tmp_path / "bot", "sync")).stdout
    assert "2 documents; 0 added, 1 changed, 0 removed." in said
    assert f"Skipped {site.url}/gone: it answers 404" in said
    site.pages["/"] = 500
    assert (await walkon(tmp_path / "bot", "sync")).exit_code == 1


async def test_init_refuses_a_bad_address(tmp_path):
    assert "is not a web address" in (await walkon(tmp_path, "init", "bot", "--docs", "https://")).stderr


async def test_an_admin_syncs_from_chat(site, start_bot):
    bot = await start_bot({"personas/it.yaml": {"knowledge": [{"site": site.url}]}})
    site.pages["/gone"] = page("Parking", "Parking is free for visitors.")
    await bot.command("/walkon-admin docs sync", by="ann")
    await bot.settled()
    assert site.asked.count("/gone") == 1
    await bot.command("/walkon-admin docs sync")
    await bot.settled()
    assert "3 documents; 1 added" in (await bot.command("/walkon-admin docs sources"))[0].text
    assert "free for visitors" in (await bot.ask("Is parking free for visitors?")).text


async def test_a_running_bot_fetches_a_source_that_was_added(site, start_bot):
    bot = await start_bot({"personas/it.yaml": {"name": "Ida"}})
    write_folder(bot.path, {"personas/it.yaml": {"knowledge": [{"site": site.url}]}})
    await bot.core.reload()
    published, publish = asyncio.Event(), bot.parts.staging.publish

    def notice(snapshot):
        publish(snapshot)
        if snapshot.library.shelf.embedded:
            published.set()

    bot.parts.staging.publish = notice
    bot.core.background.start(refreshing.fetch_when_due(bot.core))
    await published.wait()
    await bot.core.background.close()
    assert "certificate has expired" in (await bot.ask("What is error E4012?")).text


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ({"roles": "R1"}, "exactly one of"),
        ({"site": "https://example.com", "path": "docs"}, "exactly one of"),
        ({"path": "docs", "refresh": "6h"}, "does not go with `path`"),
        ({"site": "https://example.com", "refresh": "often"}, "not a length of time"),
        ({"git": "https://example.com/a.git", "token": "sesame"}, "token written out"),
        ({"git": "https://me:sesame@example.com/a.git"}, "has a password"),
    ],
)
def test_a_source_that_cannot_work_is_refused(tmp_path, source, fault):
    with pytest.raises(InvalidFiles) as invalid:
        load_folder(write_folder(tmp_path, {"personas/it.yaml": {"knowledge": [source]}}))
    assert fault in str(invalid.value.faults[0])
