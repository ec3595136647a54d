import asyncio
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest

from tests.fakes.model import Gate
from tests.harness import LEAVE_PAGE, helpdesk, write_folder
from walkon.folder.watching import watch

pytestmark = pytest.mark.usefixtures("shortcuts")

LEAVE = "How many days of annual leave do I get?"


async def test_edits_to_personas_and_settings_apply_on_reload(start_bot, model):
    bot = await start_bot(helpdesk())
    model.script("It has expired [1].")

    write_folder(bot.path, helpdesk(model, persona={"name": "Ivo"}, reply="inline"))
    assert await bot.core.reload() == []

    post = await bot.ask("What does error E4012 mean?")
    assert (post.speaker.name, post.text, post.place.thread) == ("Ivo", "It has expired.", None)


async def test_a_broken_edit_keeps_the_last_good_version_while_documents_still_update(start_bot):
    bot = await start_bot(helpdesk())

    write_folder(
        bot.path, {"personas/it.yaml": "deflect:\n  - match: '('\n    reply: x", "knowledge/a.md": LEAVE_PAGE}
    )
    [fault] = await bot.core.reload()

    post = await bot.ask(LEAVE)
    assert "personas/it.yaml:2" in fault
    assert (post.speaker.name, "20 days" in post.text) == ("Ida", True)


async def test_an_edit_that_needs_a_restart_says_so(start_bot, caplog):
    bot = await start_bot(helpdesk())

    write_folder(bot.path, helpdesk(slack={"http": "127.0.0.1:3000", "allow_guests": True}))
    await bot.core.reload()

    warned = [message for message in caplog.messages if "next start" in message]
    assert warned == ["The change to `slack.http` applies at the next start."]


async def test_a_change_of_embedder_rebuilds_the_index(start_bot):
    bot = await start_bot(helpdesk())
    assert bot.core.directory.snapshot.library.shelf.embedded == 0

    write_folder(bot.path, helpdesk(search={"reranker": "off"}))
    await bot.core.reload()
    await bot.settled()

    assert bot.core.directory.snapshot.library.shelf.embedded == 2
    assert "expired" in (await bot.ask("What does error E4012 mean?")).text


async def test_a_reload_that_comes_while_embedding_is_embedded_too(start_bot):
    bot = await start_bot(helpdesk())
    gate = Gate()
    bot.core.directory.snapshot.library.fill = lambda _progress: gate.wait()
    await bot.core.reload()
    await gate.reached.wait()

    write_folder(bot.path, helpdesk(search={"reranker": "off"}))
    await bot.core.reload()
    gate.open()
    await bot.settled()

    assert bot.core.directory.snapshot.library.shelf.embedded == 2


async def test_what_a_reload_replaced_is_closed_by_a_later_one(start_bot, model, monkeypatch):
    monkeypatch.setattr("walkon.folder.staging._LINGER_SECONDS", 0)
    bot = await start_bot(helpdesk(model))
    replaced = bot.core.directory.snapshot.models
    replaced.close = AsyncMock(wraps=replaced.close)

    write_folder(bot.path, helpdesk())
    await bot.core.reload()
    replaced.close.assert_not_awaited()
    await bot.core.reload()

    replaced.close.assert_awaited_once()


async def test_an_embedder_that_cannot_be_had_is_reported_once(start_bot, caplog):
    bot = await start_bot(helpdesk(search={"embedder": "./no-such-model", "reranker": "off"}))
    await bot.core.reload()

    assert "expired" in (await bot.ask("What does error E4012 mean?")).text
    assert caplog.text.count("keywords alone") == 1


@pytest.mark.parametrize("source", [".", "leave.md"])
async def test_a_watched_edit_applies_by_itself_also_outside_the_bot_folder(start_bot, tmp_path, source):
    documents = write_folder(tmp_path / "elsewhere", {"leave.md": LEAVE_PAGE})
    bot = await start_bot(helpdesk(persona={"knowledge": str(documents / source)}))
    reloads = asyncio.Queue()

    async def reload():
        reloads.put_nowait(await bot.core.reload())

    watching = asyncio.create_task(watch(replace(bot.parts, core=replace(bot.core, reload=reload))))
    try:
        await reloads.get()
        write_folder(documents, {"leave.md": LEAVE_PAGE.replace("20 days", "25 days")})
        await reloads.get()
    finally:
        watching.cancel()
        await asyncio.wait([watching])

    assert "25 days" in (await bot.ask(LEAVE)).text


async def test_a_single_file_is_followed_while_the_database_never_rests(start_bot, tmp_path):
    documents = write_folder(tmp_path / "elsewhere", {"leave.md": LEAVE_PAGE})
    files = helpdesk(
        persona={"knowledge": str(documents / "leave.md")}, limits={"messages_per_user_per_minute": 0}
    )
    bot = await start_bot(files)
    reloads = []

    async def reload():
        reloads.append(await bot.core.reload())

    watching = asyncio.create_task(watch(replace(bot.parts, core=replace(bot.core, reload=reload))))
    try:
        while not reloads:
            await bot.ask(LEAVE)
        write_folder(documents, {"leave.md": LEAVE_PAGE.replace("20 days", "25 days")})
        while len(reloads) < 2:
            await bot.ask(LEAVE)
    finally:
        watching.cancel()
        await asyncio.wait([watching])

    assert "25 days" in (await bot.ask(LEAVE)).text
