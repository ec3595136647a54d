"""`walkon backup` and `walkon restore`, beside a running bot."""

import asyncio

import pytest
from click.testing import CliRunner

from storage import history
from tests.deployment import answer, question
from tests.fakes.model import Gate, Say
from tests.processes import eventually
from walkon.cli.main import main


@pytest.fixture
def walkon(site):
    async def run(*arguments, status=0):
        arguments = ["-C", *map(str, (site.path, *arguments))]
        result = await asyncio.to_thread(CliRunner().invoke, main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


async def test_a_restore_under_a_running_bot_loses_and_repeats_no_answer(either, site, walkon, caplog):
    site.configure(["slack"], database=either)
    site.steps = {number: Say(Gate(), answer(number)) for number in (2, 3)}
    gates = {number: step.pieces[0] for number, step in site.steps.items()}
    await site.serve()
    asked = {number: site.sam.mention(site.room, question(number)) for number in (1, 2)}
    await site.answered(asked[1], answer(1))
    await gates[2].reached.wait()
    await walkon("backup", file := site.path / ".backup")  # It holds the second as unanswered.

    gates[2].open()
    await site.settled()
    asked[3] = site.sam.mention(site.room, question(3))  # It does not hold the third at all.
    await gates[3].reached.wait()
    assert "--replace" in await walkon("restore", file, status=1)
    await walkon("restore", file, "--replace")
    await eventually(lambda: "has been restored" in caplog.text)
    gates[3].open()
    await site.settled()

    assert [site.replies(message) for message in asked.values()] == [[answer(number)] for number in asked]
    async with site.database() as database, database.read() as connection:
        kept = {row.message for row in await connection.execute(history.lines.select())}
    assert kept == {asked[1].ts, asked[3].ts}


async def test_a_bot_moves_to_postgres_with_its_conversations(postgres, site, walkon):
    site.configure(["slack"])
    served = await site.serve()
    await site.answered(first := site.sam.mention(site.room, question(1)), answer(1))
    await served.stop()
    await walkon("backup", file := site.path / ".backup")
    during_the_move = site.sam.reply(first, question(2))

    site.configure(["slack"], database=postgres)
    await walkon("restore", file)
    await site.serve()
    await site.answered(during_the_move, answer(2))
    assert site.asked == [1, 2]
    assert answer(1) in site.model.prompt(1)


async def test_a_backup_overwrites_nothing_by_accident(site, walkon):
    assert "nothing to back up" in await walkon("backup", site.path / "new", status=1)
    async with site.database():
        pass
    assert "--replace" in await walkon("backup", site.path / "walkon.yaml", status=1)
    assert "own database" in await walkon("backup", "--replace", site.path / ".walkon/walkon.db", status=1)
    assert "Cannot write" in await walkon("backup", site.path / "no" / "folder", status=1)
