"""Stored solved threads as documents, and the two machines that may share them."""

import asyncio
import time

import pytest

from bots.admin import answers, coming_back, errors, members
from bots.admin.actor import Actor
from bots.admission.solved import read_back_all, take_in_threads
from personas.faults import InvalidFiles
from personas.loader import parse_persona
from storage import marks, solved_threads
from storage.solved_threads import SolvedThread
from tests.bots.commands.using import UNKNOWN, shortcut, submit, teach, text_of
from tests.fakes.model import Say, prompt_text
from tests.harness import ADMIN, helpdesk, member, write_folder
from tests.postgres import fresh_database

ANSWER = "Standing desks are in the store room on floor 2."


def with_threads(model=None, source=None, **settings):
    return helpdesk(
        model, persona={"knowledge": ["knowledge", {"threads": "C1", **(source or {})}]}, **settings
    )


async def store(bot, answer=ANSWER, *, id="t1", writer="cy"):
    now = time.time()
    thread = SolvedThread(
        workspace="W1",
        channel="C1",
        thread=id,
        decided_by="asker",
        question=UNKNOWN,
        answer=answer,
        accepted="t2",
        link="https://chat.example.com/C1/t2",
        answered_at=1_772_539_200,
        changed_at=now,
        checked_at=now,
    )
    async with bot.core.database.write() as connection:
        await solved_threads.save(connection, thread, {id: "bob", "t2": writer})
    await take_in_threads(bot.core)


async def stored(bot):
    async with bot.core.database.read() as connection:
        return await solved_threads.in_use(connection)


async def test_a_model_reads_the_thread_with_its_date_and_cites_it(start_bot, model):
    bot = await start_bot(with_threads(model))
    await store(bot)
    model.script(Say(f"{ANSWER} [1]"))

    [source] = (await bot.ask(UNKNOWN)).sources

    assert "3 Mar 2026" in prompt_text(model.requests[-1])
    assert source.title == f"Solved threads › 3 Mar 2026 › {UNKNOWN}"
    assert source.url == "https://chat.example.com/C1/t2"


async def test_a_platform_that_cannot_tell_who_reads_shows_it_only_in_its_channel(start_bot):
    bot = await start_bot(with_threads())
    await store(bot)

    assert (await bot.ask(UNKNOWN)).text == ANSWER
    assert ANSWER not in (await bot.ask(UNKNOWN, place=bot.place("C2"))).text


@pytest.mark.parametrize(("priority", "first"), [("high", "thread:W1/C1/t1"), ("low", "knowledge/desks.md")])
async def test_priority_decides_between_a_thread_and_a_page(start_bot, priority, first):
    page = {"knowledge/desks.md": f"# Office\n\n## {UNKNOWN}\n\n{ANSWER.replace('2', '4')}\n"}
    bot = await start_bot(with_threads(source={"priority": priority}) | page)
    await store(bot)

    assert (await bot.ask(UNKNOWN)).sources[0].document == first


async def test_a_long_answer_is_several_passages_and_loses_nothing(start_bot):
    bot = await start_bot(with_threads())
    steps = [f"Step {number} is to turn screw {number} twice to the left." for number in range(100)]

    await store(bot, "\n\n".join(steps))

    passages = bot.core.directory.snapshot.library.shelf.index.passages
    texts = [each.text for each in passages if each.document.startswith("thread:")]
    assert len(texts) > 1
    assert "\n\n".join(texts).split("\n\n") == steps


async def test_a_source_that_is_removed_is_unused_at_once_and_erased_after_a_week(start_bot):
    bot = await start_bot(with_threads())
    await store(bot)

    write_folder(bot.path, helpdesk())
    await bot.core.reload()
    await read_back_all(bot.core)
    assert ANSWER not in (await bot.ask(UNKNOWN)).text
    assert await stored(bot)

    async with bot.core.database.write() as connection:
        await marks.put(connection, "threads unnamed:W1:C1", time.time() - 8 * 86_400)
    await read_back_all(bot.core)
    assert await stored(bot) == []


@pytest.mark.parametrize(
    ("entry", "says"),
    [
        ("threads: #help", 'Write "#help"'),
        ("threads: help", 'like "#help"'),
        ("{threads: C1, ref: main}", "does not go with `threads`"),
        ("{path: docs, history_days: 3}", "does not go with `path`"),
    ],
)
def test_a_mistaken_source_is_told_its_fix(entry, says):
    with pytest.raises(InvalidFiles, match=says):
        parse_persona("it", f"knowledge:\n  - {entry}\n", "it.yaml")


def test_a_discord_id_needs_no_quotes():
    persona, _ = parse_persona("it", "knowledge:\n  - threads: 1586060863461130240\n", "it.yaml")

    assert persona.knowledge[0].threads == "1586060863461130240"


@pytest.fixture
def postgres():
    with fresh_database() as address:
        yield address


async def test_two_machines_follow_each_others_threads_and_post_an_offer_once(postgres, start_bot):
    one, other = [await start_bot(with_threads(database=postgres)) for _ in range(2)]
    await store(one)
    await take_in_threads(other.core)
    assert (await other.ask(UNKNOWN)).text == ANSWER

    await one.receiver.deleted(one.place(), "t2")
    await take_in_threads(other.core)
    assert ANSWER not in (await other.ask(UNKNOWN)).text

    await teach(other, UNKNOWN, ANSWER)
    actors = []
    for bot in (one, other):
        bot.platform.members["W1", "ann"] = member("ann")
        workspace = await bot.core.directory.get("W1", revision=10**6)
        actors.append(Actor(core=bot.core, workspace=workspace, member=ADMIN, place=bot.place()))
    [offer], _ = await coming_back.offers(actors[0], 1)
    clicks = [
        coming_back.post(each, offer.id, bot.queue) for each, bot in zip(actors, (one, other), strict=True)
    ]
    results = await asyncio.gather(*clicks, return_exceptions=True)
    await asyncio.gather(one.settled(), other.settled())

    assert [each for each in results if not isinstance(each, errors.OfferGone)] == [1]
    assert (
        sum("an answer to this now" in each.text for bot in (one, other) for each in bot.platform.shown) == 1
    )


@pytest.mark.parametrize("finding", ["(await c.search())[0].text", "await c.consult('clerk', c.text)"])
async def test_no_stored_result_keeps_a_copy_that_its_authors_could_not_erase(start_bot, finding):
    code = f"from walkon import tool\n@tool(cache=True)\nasync def answer(c): return {finding}"
    files = with_threads()
    persona = files.pop("personas/it.yaml")
    files["personas/it/persona.yaml"] = persona | {"ask": "answer", "specialists": ["clerk"]}
    files["personas/clerk.yaml"] = persona | {"name": "Clerk", "hidden": True}
    bot = await start_bot(files | {"personas/it/tools.py": code})
    await store(bot)

    assert ANSWER in (await bot.ask(UNKNOWN)).text
    [cleared] = await bot.command("/walkon-admin cache clear")
    assert cleared.text == "Erased 0 stored results."


async def forget(bot, who):
    """Returns the approved answers that are left."""
    workspace = await bot.core.directory.get("W1")
    await members.forget(
        Actor(core=bot.core, workspace=workspace, member=member(who), place=bot.place()), who
    )
    return [each.answer for each in (await bot.core.directory.get("W1")).faq.entries]


async def approve_the_reply(bot, reply=None, **typed):
    form = await shortcut(bot, "teach", reply or await bot.ask(UNKNOWN))
    return text_of(await submit(bot, form, **typed))


@pytest.mark.parametrize(
    "answer", [ANSWER, f"Good news! {ANSWER} Ask for the key.", ANSWER.replace("floor 2", "the second floor")]
)
async def test_an_answer_approved_from_a_thread_goes_when_its_writer_is_forgotten(start_bot, answer):
    bot = await start_bot(with_threads())
    await store(bot)
    await approve_the_reply(bot, answer=answer)

    assert await forget(bot, "bob") == [answer]
    assert await forget(bot, "cy") == []


async def test_an_answer_that_staff_reworded_stays(start_bot):
    bot = await start_bot(with_threads())
    await store(bot)
    await approve_the_reply(bot, answer="Facilities lends them out, upstairs.")

    assert await forget(bot, "cy") == ["Facilities lends them out, upstairs."]


@pytest.mark.parametrize(
    ("theirs", "stays"),
    [
        ("Restart your computer and try again.", True),
        (
            "Unplug the desk's motor for a minute, hold both arrow keys until it beeps twice, "
            "and then let it sink all the way to the floor.",
            False,
        ),
    ],
)
async def test_a_long_answer_of_the_staff_is_not_anothers_for_one_common_phrase(start_bot, theirs, stays):
    bot = await start_bot(with_threads())
    await store(bot, theirs)
    own = (
        "Facilities lends out the desks, and the booking page shows which are free this week. Each has a "
        "label with its number, which you will need for any ticket. Loans last for three months, and can "
        "be extended once if nobody else is waiting. Please wipe yours before it goes back upstairs, and "
        "leave the cable tied to its frame, since spare ones take weeks to arrive from the supplier. "
        "Managers who need several for a new team should write to the office a fortnight ahead."
    )
    await teach(bot, UNKNOWN, f"{own} {theirs}")

    assert await forget(bot, "cy") == [f"{own} {theirs}"] * stays


@pytest.mark.parametrize("who", ["cy", "di"])
async def test_an_answer_pasted_from_two_threads_goes_with_either_writer(start_bot, who):
    bot, other = await start_bot(with_threads()), "The porter carries one to your seat within a day."
    await store(bot)
    await store(bot, other, id="t3", writer="di")
    await teach(bot, UNKNOWN, f"{ANSWER} {other}")

    assert await forget(bot, who) == []


async def test_an_answer_pasted_from_many_short_threads_goes_with_any_writer(start_bot):
    bot = await start_bot(with_threads())
    said = {
        "cy": "Priya keeps the key to the store room.",
        "di": "Book the goods lift a day in advance.",
        "ed": "Two people are needed to carry a frame.",
        "flo": "Cables hang on the hook behind the door.",
        "gus": "Sign the loan sheet when you are done.",
    }
    for who, answer in said.items():
        await store(bot, answer, id=f"t-{who}", writer=who)
    await teach(bot, UNKNOWN, " ".join(said.values()))

    assert await forget(bot, "bob") == [" ".join(said.values())]
    assert await forget(bot, "ed") == []


async def test_a_copy_of_such_an_answer_goes_too_though_the_thread_is_gone(start_bot):
    bot = await start_bot(with_threads())
    await store(bot)
    await approve_the_reply(bot)
    await bot.receiver.deleted(bot.place(), "t1")
    await approve_the_reply(bot, question="Can I get a higher desk?")

    assert len(await forget(bot, "bob")) == 2
    assert await forget(bot, "cy") == []


async def test_a_reply_from_an_answer_that_went_with_its_writer_is_not_approved_again(start_bot):
    bot = await start_bot(with_threads())
    await store(bot)
    await approve_the_reply(bot)
    reply = await bot.ask(UNKNOWN)
    assert await forget(bot, "cy") == []

    assert "in your own words" in await approve_the_reply(bot, reply)
    assert (await bot.core.directory.get("W1")).faq.entries == []


async def test_nor_is_a_reply_that_came_back_with_such_an_answer(start_bot):
    bot = await start_bot(with_threads())
    await bot.ask(UNKNOWN)
    bot.platform.members["W1", bot.last.author.id] = bot.last.author
    await store(bot)
    await teach(bot, UNKNOWN, ANSWER)
    workspace = await bot.core.directory.get("W1")
    admin = Actor(core=bot.core, workspace=workspace, member=member(ADMIN), place=bot.place())
    offers, _ = await coming_back.offers(admin, 10, patience=None)
    offer = next(each for each in offers if each.answer)
    [reply] = await bot.posts_after(coming_back.post(admin, offer.id, bot.queue))
    assert await forget(bot, "cy") == []

    assert "in your own words" in await approve_the_reply(bot, reply)


async def test_a_thread_that_is_edited_during_an_approval_still_names_its_writer(start_bot, monkeypatch):
    bot = await start_bot(with_threads())
    await store(bot)

    async def compare_and_edit(*given, compare=answers.compare):
        compared = await compare(*given)
        await store(bot, f"{ANSWER} Thanks.")
        return compared

    monkeypatch.setattr(answers, "compare", compare_and_edit)
    await teach(bot, UNKNOWN, ANSWER)

    assert await forget(bot, "bob") == [ANSWER]
    assert await forget(bot, "cy") == []


async def test_the_staffs_own_answer_that_they_removed_can_be_approved_again_from_a_reply(start_bot):
    bot = await start_bot(helpdesk())
    await teach(bot, UNKNOWN, ANSWER)
    reply = await bot.ask(UNKNOWN)
    await bot.command("/walkon-admin faq remove 1")
    assert await forget(bot, "cy") == []

    await approve_the_reply(bot, reply)

    assert [each.answer for each in (await bot.core.directory.get("W1")).faq.entries] == [ANSWER]


async def test_a_reply_that_quoted_a_forgotten_member_is_approved_only_in_other_words(start_bot):
    bot = await start_bot(with_threads())
    await store(bot)
    reply = await bot.ask(UNKNOWN)
    await forget(bot, "cy")

    assert "in your own words" in await approve_the_reply(bot, reply)
    assert (await bot.core.directory.get("W1")).faq.entries == []
    await approve_the_reply(bot, reply, answer="Facilities lends them out, upstairs.")
    assert len((await bot.core.directory.get("W1")).faq.entries) == 1
