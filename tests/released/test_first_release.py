"""Today's code on what the first release stored and answered. make.py says how that was recorded."""

import asyncio
import gzip
import json
import shutil
import sqlite3
import sys
import time
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from storage import inbox
from storage.backup import restore
from storage.database import Database
from tests.bots.commands.using import press_id, run, text_of
from tests.fakes.model import FakeModel
from tests.fakes.platform import Shown
from tests.harness import RunningBot
from tests.postgres import fresh_database
from tests.released import program, script
from tests.storage.samples import contents
from walkon.folder.loading import load_folder
from walkon.wiring import database_location

HERE = Path(__file__).parent
RECORD = json.loads((HERE / "made/record.json").read_text("utf-8"))
# Their form is promised, and not their value.
FREE = ("why", "score", "error")


@pytest.fixture
async def model():
    async with FakeModel(answer=script.reply) as model:
        yield model


@pytest.fixture
def folder(tmp_path, model):
    shutil.copytree(HERE / "bot", tmp_path / "bot")
    (tmp_path / "bot/.env").write_text(script.env_file(model))
    return tmp_path / "bot"


def unpack(name, file):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(gzip.decompress((HERE / f"made/{name}.gz").read_bytes()))
    return file


def row_counts(file):
    with closing(sqlite3.connect(file)) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for (name,) in names}


@pytest.fixture(params=["database", "backup", "backup on postgres"])
async def upgraded(request, folder, tmp_path, monkeypatch):
    """The folder with its data, a minute after the released bot stopped."""
    clock, since = time.time, time.time() - RECORD["stopped_at"]
    monkeypatch.setattr(time, "time", lambda: clock() - since + 60)
    with fresh_database(migrated=False) if "postgres" in request.param else nullcontext() as address:
        if address:
            with (folder / "walkon.yaml").open("a") as settings:
                settings.write(f"database: {address}\n")
        if request.param == "database":
            unpack("walkon.db", folder / ".walkon/walkon.db")
        else:
            async with Database.opened(database_location(load_folder(folder))) as database:
                await restore(database, unpack("backup.db", tmp_path / "backup.db"), replace=False)
        yield folder


@pytest.fixture
async def bot(upgraded):
    bot = await RunningBot(upgraded).start()
    for post in RECORD["posts"].values():
        bot.platform.posts.append(Shown(post["id"], bot.place(post["channel"], post["thread"]), ""))
    yield bot
    await bot.stop()


def place_of(bot, post):
    return bot.place(RECORD["posts"][post]["channel"], RECORD["posts"][post]["thread"])


def press(bot, post, label, by):
    return press_id(bot, RECORD["posts"][post]["buttons"][label], by=by, place=place_of(bot, post))


def test_the_folder_loads_with_no_warning(folder):
    assert not load_folder(folder).warnings


async def test_no_row_is_lost(upgraded, tmp_path):
    before = row_counts(unpack("walkon.db", tmp_path / "as-it-was.db"))
    del before["alembic_version"], before["sqlite_sequence"]
    async with Database.opened(database_location(load_folder(upgraded))) as database:
        after = await contents(database)
    assert [name for name, count in before.items() if len(after[name]) < count] == []


async def test_the_bot_goes_on_where_it_stopped(bot, model):
    """One test, since each start costs seconds."""
    async with bot.core.database.read() as connection:
        waiting = await inbox.waiting(connection, "memory")
    posts = await bot.posts_after(asyncio.gather(*map(bot.queue.submit, waiting)))
    assert [post.text for post in posts] == [script.DONE] * 2
    assert not (bot.path / "calls.txt").exists(), "The receipt had been sent before the stop."
    assert "Plums" in await run(bot, "/walkon items", by="cy")

    await press(bot, "offer", "Confirm", "ann")
    assert (bot.path / "calls.txt").read_text() == "Orchard cancel 17 ann Ann () False memory W1 C2\n"
    assert "20 days" in text_of(await press(bot, "cameo", "Show passage", "bob"))
    await press(bot, "cameo", "Make Hana primary", "bob")
    assert (await bot.ask("Hello there", by="bob", place=place_of(bot, "cameo"))).persona == "hr"

    follow_up = await bot.ask(script.RENEW, place=place_of(bot, "answer"), mention=False)
    assert follow_up.speaker.name == "Ivy"
    assert script.ERROR in model.prompt(-1)
    link = f"https://chat.example.com/C1/{place_of(bot, 'answer').thread}"
    assert "VPN › Error E4012" in await run(bot, f"/walkon-admin why {link}")

    approved = await bot.ask(script.OFFICE)
    assert approved.text == script.HOURS
    assert approved.notes == ("Checked by the office.",)
    assert [source.title for source in (await bot.ask(script.PRINTER)).sources] == ["Printer › Toner"]
    assert (await bot.ask("Do you sell pears?", place=bot.place("C2"))).persona == "shop"
    assert "Three crates." in await run(bot, "/walkon items 1", by="ann")


async def test_a_program_sees_what_it_saw(folder, model):
    assert await program.main(folder, model.url) == RECORD["program"]


def promised(value, released):
    """Without the fields that were added since."""
    if isinstance(released, dict):
        return {
            key: type(value[key]) if key in FREE else promised(value[key], released[key]) for key in released
        }
    if isinstance(released, list):
        return [promised(*pair) for pair in zip(value, released, strict=True)]
    return value


@pytest.mark.parametrize("command", script.LINES)
async def test_jsonl_has_the_fields_that_it_had(folder, command):
    arguments = ("-m", "walkon", "-C", folder, *command.split(), "--jsonl")
    pipe = asyncio.subprocess.PIPE
    shell = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdin=pipe, stdout=pipe)
    said, _ = await shell.communicate("\n".join(map(json.dumps, script.LINES[command])).encode())
    released = RECORD["jsonl"][command]
    assert promised(list(map(json.loads, said.splitlines())), released) == promised(released, released)
