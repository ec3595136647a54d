"""A bot of the first release goes on where it stopped, from its database or from a backup."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command

from bots.queue.runner import work
from storage import schema
from storage.backup import restore
from storage.database import Database
from tests.bots.commands.using import press_id, run, text_of
from tests.console import Console, everything_shown
from tests.harness import helpdesk

WAITING = 3

pytestmark = pytest.mark.migrates


@pytest.fixture
def released(tmp_path):
    with closing(sqlite3.connect(tmp_path / "released.db")) as connection:
        connection.executescript((Path(__file__).parent / "versions/0001-in-use.sql").read_text("utf-8"))
    return tmp_path / "released.db"


def lay_out_on_postgres(released, address):
    source = sa.create_engine(f"sqlite:///{released}", poolclass=sa.NullPool)
    target = sa.create_engine(
        sa.make_url(address).set(drivername="postgresql+psycopg"), poolclass=sa.NullPool
    )
    with source.connect() as old, target.begin() as new:
        command.upgrade(schema.alembic_config(new), "0001")
        tables = sa.MetaData()
        tables.reflect(new)
        for table in tables.sorted_tables:
            rows = old.execute(sa.select(sa.Table(table.name, sa.MetaData(), autoload_with=old))).mappings()
            if table.name != "alembic_version" and (rows := [dict(row) for row in rows]):
                new.execute(table.insert(), rows)
            if (column := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
                new.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))


@pytest.fixture(params=["database", "backup"])
async def bot(request, released, location, start_bot, tmp_path):
    on_postgres = isinstance(location, str)
    file = tmp_path / "restored.db" if request.param == "backup" else released
    if request.param == "backup":
        async with Database.opened(location if on_postgres else file) as database:
            await restore(database, released, replace=False)
    elif on_postgres:
        lay_out_on_postgres(released, location)
    # The dump grows older, and nothing in it may expire.
    lasting = {"privacy": {"trace_days": 36500}, "limits": {"stale_minutes": 10**8}}
    files = helpdesk(staff={"channel": "STAFF"}, **lasting)
    if on_postgres:
        files["walkon.yaml"]["database"] = location
    else:
        files[".walkon/walkon.db"] = file.read_bytes()
    return await start_bot(files)


def button(released, kind):
    with closing(sqlite3.connect(released)) as connection:
        query = "SELECT id FROM buttons WHERE kind = ? AND message = 'm2' ORDER BY data DESC"
        return connection.execute(query, (kind,)).fetchone()[0]


async def test_buttons_answers_and_waiting_messages_go_on(bot, released):
    thread = bot.place(thread="m2")
    passage = await press_id(bot, button(released, "passage"), by="ann", place=thread)
    assert "certificate has expired" in text_of(passage)

    await press_id(bot, button(released, "vote"), by="bob", place=thread)
    async with bot.core.database.read() as connection:
        votes = await connection.execute(sa.text("SELECT channel, member, helpful FROM votes"))
        assert [tuple(vote) for vote in votes] == [("C1", "bob", True)]

    assert "Error E4012" in await run(bot, "/walkon-admin why https://chat.example.com/C1/m2")
    assert "When is the office open?" in await run(bot, "/walkon-admin faq list")

    for _ in range(2):
        await work(bot.core, WAITING)
    [answer] = bot.platform.shown
    assert answer.place.channel == "C2"
    assert "Tunnelwerk" in answer.text


async def test_every_page_of_the_console_opens_on_what_it_stored(bot):
    async with Console(bot) as console:
        admin = await console.signed_in()

        assert "How it came about" in await everything_shown(admin)
        for path in (
            "/conversations?q=Vpn&vote=up&before=1e300_999999999999999",
            "/audit?page=999999999999999",
        ):
            assert (await admin.open(path)).status == 200
