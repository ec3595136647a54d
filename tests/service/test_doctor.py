import asyncio

import pytest
from click.testing import CliRunner

from storage import workspaces
from tests.storage.samples import damage
from walkon.cli.main import main


@pytest.fixture
def doctor(site):
    site.model.answer = lambda _body: "Hello to you, my friend."

    async def run():
        arguments = ["-C", str(site.path), "doctor"]
        result = await asyncio.to_thread(CliRunner().invoke, main, arguments, catch_exceptions=False)
        faults = [
            line.removeprefix("FAULT").strip() for line in result.output.splitlines() if "FAULT" in line
        ]
        assert result.exit_code == bool(faults), result.output
        return faults, result.output

    return run


async def test_a_sound_bot_passes_with_details(site, doctor):
    site.discord.add_channel(site.guild, "only-on-discord")
    site.configure(channels={"#only-on-discord": "post", site.room.id: "post", "#terminal": "post"})
    faults, output = await doctor()
    assert faults == []
    for said in ("Logged in as", "#only-on-discord: View Channel", "Slack channel #help", "It ignores tools"):
        assert said in output


async def test_channels_from_the_settings_and_from_chat_are_checked(site, doctor):
    closed = site.discord.add_channel(site.guild, "closed")
    site.discord.overwrite(closed, site.discord.bot, deny=["manage_webhooks"])
    site.configure(channels={"#nowhere": "post", "C404": "post"})
    async with site.database() as database, database.write() as connection:
        await workspaces.enrol(connection, "discord", {site.guild.id: "Acme"})
        await workspaces.bind(connection, site.guild.id, closed.id, persona="post")
    faults, _ = await doctor()
    assert faults == ["#closed: Manage Webhooks", "Slack channel C404", "Channel #nowhere"]


async def test_every_fault_is_reported_with_no_secret(site, doctor, unused_tcp_port):
    site.configure(
        database=f"postgresql://bot:hunter2@127.0.0.1:{unused_tcp_port}/walkon",
        search={"embedder": "./no-such-folder", "reranker": "./no-such-folder"},
    )
    site.discord.token, site.slack.app_token, site.model.api_key = "other", "xapp-other", "needed"
    faults, output = await doctor()
    assert faults == ["Database", "Discord", "SLACK_APP_TOKEN", "Model fake", "Embedding model", "Reranker"]
    assert "hunter2" not in output


async def test_a_damaged_table_is_a_fault(site, doctor):
    async with site.database():
        pass
    damage(site.path / ".walkon" / "walkon.db", "lines")
    faults, output = await doctor()
    assert "Database" in faults
    assert "`walkon restore`" in output


async def test_no_tokens_is_a_fault(site, doctor):
    site.configure([])
    assert (await doctor())[0] == ["Tokens"]


async def test_serving_no_workspace_is_a_fault(site, doctor):
    site.configure(["slack"], workspaces=["T404"])
    assert (await doctor())[0] == ["Workspace Acme"]
