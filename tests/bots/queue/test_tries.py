"""What becomes of a message whose turn goes wrong."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest
import stamina

from bots.delivery.courier import Courier
from bots.queue import runner as worker
from bots.wording.lines import Lines
from storage import history, inbox
from storage.errors import Outage
from tests.fakes.model import FakeModel, Gate, Say
from tests.harness import KEYWORDS_ONLY, helpdesk

DRAFT = "The first words of a draft that is long enough to be shown. More of them follow here. "


@pytest.fixture
def start(start_bot):
    def start(**settings):
        persona = {"system": "Be brief.", "fallback": {"default": "You said {input}"}}
        return start_bot(
            {"walkon.yaml": {"search": KEYWORDS_ONLY, **settings}, "personas/desk.yaml": persona}
        )

    with stamina.set_testing(True, attempts=100, cap=True):  # No pauses between tries.
        yield start


def failing(monkeypatch, errors):
    take_turn = worker.take_turn

    async def fail_or_take(turn):
        if errors:
            raise errors.pop()
        return await take_turn(turn)

    monkeypatch.setattr(worker, "take_turn", fail_or_take)


async def test_three_failed_tries_end_in_an_apology_and_block_nothing(start, monkeypatch):
    bot = await start()
    failing(monkeypatch, [KeyError()] * 3)
    apology = await bot.ask("Where is my parcel?")
    assert apology.text == Lines().gave_up
    assert (await bot.follow_up(apology, "And the invoice?")).text == "You said And the invoice?"


async def test_an_outage_is_not_held_against_a_message(start, monkeypatch):
    bot = await start()
    failing(monkeypatch, [KeyError(), KeyError(), *[Outage("The disk is full.")] * 8])
    assert (await bot.ask("Where is my parcel?")).text == "You said Where is my parcel?"


async def test_a_commit_whose_acknowledgement_is_lost_is_not_made_twice(start, monkeypatch):
    bot, committing, errors = await start(), Courier.committing, [Outage("The connection broke.")]

    @asynccontextmanager
    async def unacknowledged(courier, reply):
        async with committing(courier, reply) as connection:
            yield connection
        if errors:
            raise errors.pop()

    monkeypatch.setattr(Courier, "committing", unacknowledged)

    await bot.ask("Where is my parcel?")

    async with bot.core.database.read() as connection:
        assert len(await history.read(connection, "memory:W1:C1:m1")) == 2


async def test_a_turn_is_counted_although_an_outage_comes_just_after_its_reply(start, monkeypatch):
    bot, finish, errors, outcomes = await start(), inbox.finish, [Outage("The disk is full.")], []

    async def fail_or_finish(*arguments):
        if errors:
            raise errors.pop()
        await finish(*arguments)

    monkeypatch.setattr(inbox, "finish", fail_or_finish)
    bot.core.observers.append(lambda trace: outcomes.append(trace.outcome))

    await bot.ask("Where is my parcel?")

    assert not errors
    assert outcomes == ["fallback"]


async def test_an_old_message_that_is_edited_to_mention_the_bot_is_not_stale(start_bot):
    bot = await start_bot(helpdesk())
    post = await bot.ask("What does error E4012 mean?", sent_at=time.time() - 7200, edited_at=time.time())
    assert "expired" in post.text


async def test_a_stale_question_gets_an_apology(start):
    bot = await start()
    assert (await bot.ask("Where is my parcel?", sent_at=time.time() - 7200)).text == Lines().stale


async def test_past_the_bound_members_are_told(start):
    async with FakeModel(Say(gate := Gate(), "Soon.")) as model:
        bot = await start(model={"base_url": model.url, "name": "fake"}, limits={"queue": 1})
        await bot.receiver.receive(bot.message("Where is my parcel?"))
        await gate.reached.wait()
        await bot.receiver.receive(bot.message("And where is mine?", by="bob"))
        assert (await bot.platform.next_post()).text == Lines().busy
        gate.open()
        await bot.settled()


async def test_a_stop_is_not_held_against_a_message(start):
    async with FakeModel(Say(gate := Gate())) as model:
        bot = await start(model={"base_url": model.url, "name": "fake"})
        await bot.receiver.receive(bot.message("Where is my parcel?"))
        await gate.reached.wait()
        await bot.queue.close(0)
    async with bot.core.database.read() as connection:
        assert [ticket.tries for ticket in await inbox.waiting(connection, "memory")] == [0]


async def test_a_worker_that_was_overtaken_leaves_its_successors_answer_alone(start):
    async with FakeModel(Say(DRAFT, gate := Gate(), "Stale words. And an ending."), "It is here.") as model:
        bot = await start(model={"base_url": model.url, "name": "fake"})
        await bot.receiver.receive(bot.message("Where is my parcel?"))
        await bot.platform.next_post()
        await asyncio.create_task(worker.work(bot.core, 1))
        gate.open()
        await bot.settled()
    assert [(post.text, post.draft) for post in bot.platform.shown] == [("It is here.", False)]


async def test_nul_and_half_a_surrogate_pair_get_an_answer(start):
    bot = await start()
    assert (await bot.ask("Where is\0 my \ud83d parcel?")).text == "You said Where is\ufffd my \ufffd parcel?"
