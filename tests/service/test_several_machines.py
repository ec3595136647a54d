"""Gateways and workers on one PostgreSQL."""

import asyncio
import signal

from aiohttp import web
from aiohttp.test_utils import TestServer
from sqlalchemy import text

from adapters.registry import installed
from bots.encoders.loading import load_embedder
from bots.knowledge.library import Library
from tests.deployment import answer, question
from tests.fakes.model import Gate, Say, prompt_text
from tests.harness import write_folder
from tests.processes import eventually
from walkon.folder.loading import load_folder
from walkon.service.duty import Duty, parse_shards
from walkon.wiring import assemble

GATEWAY, WORKER = Duty(works=False), Duty(listens=False)
OPENING = "The first words of a draft that is long enough to be shown. More of them follow here. "


async def test_a_killed_workers_turns_are_taken_over_in_order_and_a_paused_one_posts_nothing_twice(
    postgres, site
):
    """One test for both, since each has to wait out the same silence."""
    site.configure(database=postgres)
    await site.serve(GATEWAY)
    killed, paused = await asyncio.gather(site.run("--role", "worker"), site.run("--role", "worker"))
    site.steps = {
        1: Say(thinking := Gate()),
        4: Say(OPENING, writing := Gate(), "Stale words. And an ending."),
    }

    paused.send(signal.SIGSTOP)
    first = site.sam.mention(site.room, question(1))
    await thinking.reached.wait()
    for number in (2, 3):
        site.sam.reply(first, question(number))
    await site.waiting(3)
    await killed.kill()
    paused.send(signal.SIGCONT)
    drafted = site.ana.ask(site.channel, question(4))
    await site.answered(drafted, "first words")
    paused.send(signal.SIGSTOP)

    successor = await site.serve(WORKER, ready=False)
    await site.answered(first, answer(3))
    await site.answered(drafted, answer(4))
    await successor.stop()
    writing.open()
    paused.send(signal.SIGCONT)
    await site.answered(site.ana.dm(question(5)), answer(5))  # It is back at work.
    paused.send(signal.SIGTERM)
    assert await paused.ended() == 0

    assert site.replies(first) == [answer(1), answer(2), answer(3)]
    assert site.replies(drafted) == [answer(4)]
    assert "Traceback" not in paused.output


async def test_with_no_role_one_process_does_both_and_survives_losing_its_connections(postgres, site):
    site.configure(["slack"], database=postgres)
    served = await site.serve()
    await site.answered(site.sam.mention(site.room, question(1)), answer(1))
    site.steps[2] = Say(gate := Gate(), answer(2))
    running = site.sam.mention(site.room, question(2))
    await gate.reached.wait()

    async with site.database() as database, database.read() as connection:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        await connection.execute(
            text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
        )
    gate.open()
    await site.answered(site.sam.reply(running, question(3)), answer(3))
    assert site.replies(running) == [answer(2), answer(3)]
    await served.healthy()


async def test_a_worker_that_is_asked_to_stop_finishes_its_turn_and_leaves_the_next(postgres, site):
    site.configure(["slack"], database=postgres)
    await site.serve(GATEWAY)
    worker = await site.run("--role", "worker")
    site.steps[1] = Say(gate := Gate(), answer(1))
    first = site.sam.mention(site.room, question(1))
    await gate.reached.wait()
    site.sam.reply(first, question(2))
    await site.waiting(2)

    worker.send(signal.SIGTERM)
    await worker.logged("Stopping")
    gate.open()
    assert await worker.ended() == 0
    assert site.replies(first)[0] == answer(1)
    await site.serve(WORKER, ready=False)
    await site.settled()
    assert site.replies(first) == [answer(1), answer(2)]


async def test_each_gateway_hears_its_own_shards(postgres, site):
    site.configure(["discord"], database=postgres)
    mine, theirs = (parse_shards(f"{number}/2") for number in (0, 1))
    if not installed()["discord"].is_in_share(site.guild.id, mine):
        mine, theirs = theirs, mine
    await site.serve(Duty(shards=theirs))
    asked = site.ana.ask(site.channel, question(1))
    assert site.discord.gateway.logins == 1 and site.discord.thread_of(asked) is None

    await site.serve(Duty(works=False, shards=mine))
    await site.answered(asked, answer(1))


async def test_a_worker_notices_an_upload_made_elsewhere(postgres, site):
    site.configure(["slack"], database=postgres)
    await site.serve()
    async with assemble(load_folder(site.path)) as elsewhere:
        library = elsewhere.core.directory.snapshot.library
        document = b"# Parcel state\n\nThe state of a parcel is shown on the tangerine board."
        await library.add_upload(site.slack.workspace.id, "post", "state.md", document, "U1")

    async def quoted():
        site.sam.mention(site.room, question(1))
        await site.slack.settled()
        await site.settled()
        return any("tangerine" in prompt_text(request) for request in site.model.requests)

    await eventually(quoted)


async def test_a_new_worker_embeds_nothing_again(postgres, site):
    embedded = []

    async def embeddings(request):
        texts = (await request.json())["input"]
        embedded.extend(texts)
        return web.json_response({"data": [{"embedding": [1.0, len(each)]} for each in texts]})

    app = web.Application()
    app.router.add_post("/embeddings", embeddings)
    async with TestServer(app) as server:
        search = {"embedder": {"base_url": str(server.make_url("")), "name": "tiny"}, "reranker": "off"}
        site.configure(["slack"], database=postgres, search=search)
        persona = {"system": "You track parcels.", "knowledge": ["knowledge"]}
        write_folder(
            site.path, {"personas/post.yaml": persona, "knowledge/a.md": "# Depot\n\nIt opens at six."}
        )
        counts = []
        folder = load_folder(site.path)
        for _worker in range(2):
            async with site.database() as database:
                embedder = await load_embedder(folder.settings.search, database, site.path)
                library = Library(site.path, database, embedder)
                await library.refresh(folder.cast)
                await library.fill()
                assert library.shelf.embedded == 1
                await library.close()
                await embedder.close()
            counts.append(len(embedded))
    assert counts == [1, 1]
