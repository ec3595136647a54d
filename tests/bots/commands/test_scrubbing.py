"""Erased text leaves SQLite's files, and nobody is told so before it has."""

import sqlite3
from contextlib import closing

import pytest

from storage.database import Database
from tests.bots.commands.using import press, text_of
from tests.harness import companion
from tests.processes import eventually


@pytest.fixture
async def bot(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Noted.")
    await bot.ask("My laptop is called Juniper.")
    assert b"Juniper" in bot.stored_bytes()
    return bot


async def forget(bot):
    return text_of(await press(bot, await bot.command("/walkon forget-me", by="ann"), "Forget me", by="ann"))


async def test_a_deleted_message_leaves_the_write_ahead_log(bot):
    await bot.receiver.deleted(bot.place(), bot.last.id)

    await eventually(lambda: b"Juniper" not in bot.stored_bytes())


async def test_done_means_gone(bot):
    assert (await forget(bot)).startswith("Done")
    assert b"Juniper" not in bot.stored_bytes()


async def test_a_reader_delays_it_and_the_member_is_told(bot, monkeypatch):
    monkeypatch.setitem(Database.scrub.__kwdefaults__, "patience", 0.3)
    with closing(sqlite3.connect(bot.path / ".walkon" / "walkon.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM lines").fetchall()

        assert "a copy is still" in await forget(bot)

    await eventually(lambda: b"Juniper" not in bot.stored_bytes())
