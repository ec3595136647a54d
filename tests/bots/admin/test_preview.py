"""Trying a change before it is live."""

import asyncio
import io
import sqlite3
import zipfile
from contextlib import closing

import pytest
import yaml

from bots.admin import documents, errors
from bots.admin.actor import Actor
from bots.admin.dry_run import Pacer
from bots.admin.preview import Answered, ChangedAnswer, DocumentAdded, DocumentRemoved, PersonaEdit, preview
from tests.bots.commands.using import ERROR, UNKNOWN
from tests.harness import ADMIN, KEYWORDS_ONLY, LEAVE_PAGE, UNSURE, helpdesk, member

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


async def test_nothing_is_stored_and_no_model_is_called(start_bot, model):
    files = helpdesk(model, default_persona="it", search={"reranker": "off"}, persona={"tests": [E4012]})
    bot = await start_bot(files | {"personas/hr.yaml": {"description": "Pay and leave."}})
    model.script("Your certificate has expired.")
    await bot.ask(ERROR)
    admin, stored = await acting(bot), dump(bot)
    cry = {"say": UNSURE, "then": [{"say": "can I talk to a human?"}]}

    edited = await preview(admin, edit(scope={"examples": ["my laptop is slow"]}, tests=[cry], **DEFLECT))
    added = await preview(admin, DocumentAdded("it", "desks.md", DESKS))

    assert len(edited.changed) == 1
    assert added.replayed == 1
    assert dump(bot) == stored
    assert len(model.requests) == 1


async def test_only_public_questions_that_the_actor_can_read_are_replayed(bot):
    bot.platform.unreadable.add(("C2", ADMIN.id))
    await bot.ask(f"{ERROR} It is for the merger.", place=bot.place("C2"))
    await bot.dm(f"{ERROR} It is my own laptop.")
    await bot.ask(ERROR, by="bob")

    shown = await preview(await acting(bot), edit(**DEFLECT))
    for_operator = await preview(await acting(bot, is_operator=True), edit(**DEFLECT))

    assert [each.question for each in shown.changed] == [ERROR]
    assert shown.replayed == 2
    assert for_operator.replayed == 3


@pytest.mark.parametrize("limit", [{"roles": "HR"}, {"channels": "C2"}, {"channels": "terminal"}])
async def test_a_test_is_no_way_into_a_limited_document(start_bot, limit):
    knowledge = ["knowledge", {"path": "hr", **limit}]
    bot = await start_bot(helpdesk(persona={"knowledge": knowledge}) | {"hr/leave.md": LEAVE_PAGE})
    bot.platform.unreadable |= {("C2", ADMIN.id), ("terminal", ADMIN.id)}
    probe = edit(tests=[{"say": LEAVE, "contains": "zebra"}])

    [closed] = (await preview(await acting(bot), probe)).tests
    [opened] = (await preview(await acting(bot, member("hr", is_admin=True, roles=("HR",))), probe)).tests

    assert "20 days" not in str(closed)
    assert closed.lacks_access
    assert "20 days" in str(opened)


async def test_an_edit_of_one_persona_can_break_a_colleagues_test(start_bot):
    wrong = {"say": ERROR, "contains": "zebra"}
    bot = await start_bot(
        helpdesk(persona={"tests": [{"say": "my payslip is wrong", "persona": "it"}, wrong]})
    )
    await bot.ask("Hana, are you there? My E4012 is back")

    calling = await preview(await acting(bot), PersonaEdit("hr", "name: Hana"))
    scoped = "scope: {examples: [my payslip is wrong, where is my payslip, when is payday]}"
    stealing = await preview(await acting(bot), PersonaEdit("hr", scoped))

    assert [(each.before.persona, each.after.persona) for each in calling.changed] == [("it", "hr")]
    assert [(each.failed_before, each.blocks) for each in stealing.tests] == [(False, True), (True, False)]


async def test_a_follow_up_is_replayed_with_what_came_before_it(bot):
    first = await bot.ask("How do I set up the VPN?", by="bob")
    real = await bot.follow_up(first, "does it start by itself?", by="bob")

    [changed] = (
        await preview(await acting(bot), edit(deflect=[{"match": "itself", "reply": "No."}]))
    ).changed

    assert changed.before.text == real.text


async def test_a_preview_waits_for_a_members_turn_but_not_for_ever(bot):
    bot.core.in_hand.add(-1)
    pacer = Pacer(bot.core)

    waiting = asyncio.create_task(pacer.next_step())
    for _ in range(5):
        await asyncio.sleep(0)
    assert not waiting.done()
    await waiting


async def test_of_a_long_upload_the_passages_that_are_asked_for_are_embedded(start_bot, monkeypatch):
    monkeypatch.setattr("bots.admin.preview._MOST_EMBEDDED", 3)
    bot = await start_bot(helpdesk(search={"reranker": "off"}))
    await bot.ask(UNKNOWN)
    filler = "".join(f"## Room {n}\n\nRoom {n} has {n} chairs and a screen.\n\n" for n in range(20))

    shown = await preview(await acting(bot), DocumentAdded("it", "rooms.md", filler.encode() + DESKS))

    assert "third floor" in shown.changed[0].after.text


async def test_a_synonym_changes_what_is_found(bot):
    await bot.ask("What is a glorp?")

    shown = await preview(await acting(bot), edit(synonyms={"glorp": "error E4012"}))

    assert [each.after.outcome for each in shown.changed] == ["answered"]


async def test_a_first_document_for_a_colleague_can_take_a_question_over(start_bot):
    bot = await start_bot(helpdesk(default_persona="it") | {"personas/office.yaml": {"name": "Otto"}})
    await bot.ask(UNKNOWN)

    [changed] = (await preview(await acting(bot), DocumentAdded("office", "desks.md", DESKS))).changed

    assert changed.after.persona == "office"
    assert "third floor" in changed.after.text


async def test_a_zip_is_previewed_as_its_documents(bot):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("office/desks.md", DESKS)

    [changed] = (await preview(await acting(bot), DocumentAdded("it", "all.zip", packed.getvalue()))).changed

    assert changed.after.sources[0].document == "uploads/all.zip/office/desks.md"


async def test_an_ask_function_is_not_called_and_its_test_holds_nothing_up(start_bot, tmp_path):
    test, called = {"say": "Where is my parcel?", "contains": "On its way"}, tmp_path / "called"
    code = f"def answer(conversation):\n    open({str(called)!r}, 'w').close()\n    return 'On its way.'\n"
    files = {"personas/it/persona.yaml": {"ask": "answer", "tests": [test]}, "personas/it/tools.py": code}
    bot = await start_bot({"walkon.yaml": {"search": KEYWORDS_ONLY}, **files})
    assert (await bot.ask("Where is my parcel?")).text == "On its way."
    called.unlink()

    shown = await preview(await acting(bot), edit(tests=[test], **DEFLECT))

    assert not called.exists()
    assert [each.lacks_function for each in shown.failing] == [True]
    assert not shown.blocking
    added = {"say": "Where is my letter?", "contains": "On its way"}
    assert not (await preview(await acting(bot), edit(tests=[test, added], **DEFLECT))).blocking


def test_excerpts_begin_near_where_two_long_answers_part():
    before, after = (
        Answered(persona="it", outcome="answered", text=f"{'Much the same. ' * 20}It takes {days} days.")
        for days in (2, 5)
    )
    changed = ChangedAnswer(question="", channel="", message="", at=0, before=before, after=after)

    assert changed.excerpts(60) == ("…same. It takes 2 days.", "…same. It takes 5 days.")
