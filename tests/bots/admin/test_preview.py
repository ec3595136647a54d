"""Trying a change before it is live."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
import yaml

from bots.admin import documents, errors
from bots.admin.actor import Actor
from bots.admin.preview import DocumentAdded, DocumentRemoved, PersonaEdit, preview
from tests.bots.commands.using import ERROR, UNKNOWN
from tests.harness import ADMIN, helpdesk, member

DESKS = b"# Desks\n\n## Standing desks\n\nYou find a standing desk on the third floor, by the window.\n"
LEAVE = "How many days of annual leave do I get?"
E4012 = {"say": ERROR, "contains": "expired"}
DEFLECT = {"deflect": [{"match": "E4012", "reply": "Ring the desk."}]}


def edit(persona="it", **keys):
    return PersonaEdit(persona, yaml.safe_dump({"name": "Ida", **keys}))


async def acting(bot, who=ADMIN, **how):
    workspace = await bot.core.directory.at(bot.place())
    return Actor(core=bot.core, workspace=workspace, member=member(who), place=bot.place(), **how)


def dump(bot):
    with closing(sqlite3.connect(bot.path / ".walkon" / "walkon.db")) as database:
        return list(database.iterdump())


@pytest.fixture
async def bot(start_bot):
    bot = await start_bot(helpdesk(persona={"tests": [E4012]}))
    await bot.ask(ERROR)
    await bot.ask(UNKNOWN)
    return bot


async def test_an_edit_shows_the_answers_and_the_tests_that_it_changes(bot):
    shown = await preview(await acting(bot), edit(tests=[E4012], **DEFLECT))

    [changed], [failing] = shown.changed, shown.blocking
    assert shown.replayed == 2
    assert changed.question == ERROR
    assert (changed.before.outcome, changed.after.outcome) == ("answered", "deflected")
    assert "expired" in changed.before.text
    assert [source.document for source in changed.before.sources] == ["knowledge/vpn.md"]
    assert changed.after.text == "Ring the desk."
    assert failing.faults == ("Expected the text “expired”.", "It said: Ring the desk.")
    assert not failing.failed_before
    assert "expired" in (await bot.ask(ERROR)).text


async def test_a_document_is_previewed_as_it_then_answers(bot):
    async def fetch(_):
        return DESKS

    admin = await acting(bot)
    [added] = (await preview(admin, DocumentAdded("it", "desks.md", DESKS))).changed
    assert "third floor" not in (await bot.ask(UNKNOWN)).text
    await documents.add(admin, admin.persona("it"), "desks.md", len(DESKS), fetch)
    [removed] = (await preview(await acting(bot), DocumentRemoved("it", "desks.md"))).changed

    assert added.after.text == (await bot.ask(UNKNOWN)).text
    assert added.after.sources[0].document == "uploads/desks.md"
    assert (removed.before, removed.after) == (added.after, added.before)


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        (PersonaEdit("it", "name: ["), errors.InvalidPersona),
        (PersonaEdit("it", " "), errors.EmptyPersona),
        (PersonaEdit("../x", "name: X"), errors.BadPersonaId),
        (DocumentAdded("it", "empty.md", b""), errors.DocumentNotAdded),
        (DocumentAdded("nobody", "desks.md", DESKS), errors.NoSuchPersona),
        (DocumentRemoved("it", "vpn.md"), errors.DocumentOfTheFolder),
        (DocumentRemoved("it", "none.md"), errors.NoSuchUpload),
    ],
)
async def test_a_change_that_cannot_be_made_is_refused_alike(bot, change, refusal):
    with pytest.raises(refusal):
        await preview(await acting(bot), change)


async def test_a_member_gets_no_preview(bot):
    with pytest.raises(errors.OnlyAdmins):
        await preview(await acting(bot, "eve"), edit())


async def test_what_only_a_model_reads_replays_nothing_but_is_tested(bot):
    shown = await preview(await acting(bot), edit(system="Be brief.", tests=[{**E4012, "excludes": "VPN"}]))

    assert shown.only_for_model
    assert shown.replayed == 0
    assert len(shown.blocking) == 1


async def test_progress_counts_up_to_its_total_and_a_cancelled_preview_stops(bot):
    admin, told, stopped = await acting(bot), [], []
    await preview(admin, edit(tests=[E4012], **DEFLECT), on_progress=lambda *step: told.append(step))

    def cancel(done, _):
        stopped.append(done)
        if done == 1:
            task.cancel()

    task = asyncio.create_task(preview(admin, edit(tests=[E4012], **DEFLECT), on_progress=cancel))
    await asyncio.wait([task])

    assert told == [(0, 3), (1, 3), (2, 3), (3, 3)]
    assert task.cancelled()
    assert stopped == [0, 1]
