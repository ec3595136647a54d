import asyncio

import numpy as np
import pytest

from bots.encoders.embedder import EncoderError
from tests.fakes.embeddings import vector_of

TEXTS = [f"passage number {number}" for number in range(40)]


def assert_aligned(matrix, texts):
    np.testing.assert_allclose(matrix, [vector_of(text) for text in texts], atol=1e-5)


async def test_a_restart_embeds_nothing(server, connect):
    texts = [*TEXTS, TEXTS[0]]
    assert_aligned(await (await connect()).embed(texts), texts)
    assert_aligned(await (await connect()).embed(texts), texts)
    assert server.inputs == TEXTS


async def test_an_interrupted_run_resumes(server, connect):
    server.fails_after = 1
    with pytest.raises(EncoderError, match="embeddings server"):
        await (await connect()).embed(TEXTS)
    server.fails_after = None
    embedder = await connect()
    stored = [vector is not None for vector in await embedder.stored(TEXTS)]
    assert any(stored) and not all(stored)
    assert_aligned(await embedder.embed(TEXTS), TEXTS)
    assert server.inputs == TEXTS


async def test_another_model_shares_no_vectors(connect):
    await (await connect()).embed(["one"])
    assert await (await connect(name="another")).stored(["one"]) == [None]


async def test_concurrent_messages_share_a_request_and_are_never_stored(server, connect):
    embedder = await connect()
    texts = ["one", "two", "one", "three"]
    assert_aligned(await asyncio.gather(*map(embedder.embed_query, texts)), texts)
    await embedder.embed_query("two")
    assert server.requests == [["one", "two", "three"]]
    assert await embedder.stored(["one"]) == await embedder.stored(["one"], as_queries=True) == [None]


async def test_documents_wait_for_a_message(server, connect):
    embedder = await connect()
    server.open.clear()
    message = asyncio.create_task(embedder.embed_query("urgent"))
    await server.asked.wait()
    documents = asyncio.create_task(embedder.embed(TEXTS))
    _, waiting = await asyncio.wait([documents], timeout=0.2)
    assert waiting and server.inputs == ["urgent"]
    server.open.set()
    await asyncio.gather(message, documents)


async def test_a_cancelled_caller_does_not_take_anothers_vector(server, connect):
    embedder = await connect()
    server.open.clear()
    first, second = (asyncio.create_task(embedder.embed_query("same")) for _ in range(2))
    await server.asked.wait()
    first.cancel()
    server.open.set()
    assert_aligned([await second], ["same"])


async def test_a_failed_message_is_tried_again(server, connect):
    embedder = await connect()
    server.fails_after = 0
    with pytest.raises(EncoderError):
        await embedder.embed_query("one")
    server.fails_after = None
    assert_aligned([await embedder.embed_query("one")], ["one"])


async def test_a_server_that_takes_ten_inputs_gets_smaller_batches_from_then_on(server, connect):
    server.max_inputs = 10
    assert_aligned(await (await connect()).embed(TEXTS), TEXTS)
    assert sum(len(request) > 10 for request in server.requests) == 1


@pytest.mark.parametrize(
    "rewrite",
    [
        pytest.param(lambda data: data[:1], id="one vector for all"),
        pytest.param(lambda data: data[::-1], id="out of order"),
        pytest.param(lambda data: [row | {"index": 0} for row in data[::-1]], id="one index for all"),
        pytest.param(lambda data: [{"embedding": row["embedding"]} for row in data], id="no indexes"),
    ],
)
async def test_vectors_are_never_misaligned(server, connect, rewrite):
    server.rewrite = rewrite
    assert_aligned(await (await connect()).embed(TEXTS[:4]), TEXTS[:4])


@pytest.mark.parametrize("data", [[], None, [{"embedding": []}], [{"embedding": [None]}]])
async def test_a_reply_without_vectors_is_an_error(server, connect, data):
    server.rewrite = lambda _: data
    with pytest.raises(EncoderError, match="no vector"):
        await (await connect()).embed(["one", "two"])


async def test_a_text_too_long_for_llama_cpp_is_halved_and_later_batches_stay_whole(server, connect):
    server.max_characters = 500
    server.too_long = (500, "input is too large to process. increase the physical batch size")
    embedder = await connect()
    assert_aligned(await embedder.embed(["long " * 200, "short"]), ["long", "short"])

    asked = len(server.requests)
    await embedder.embed(["one", "two"])

    assert len(server.requests) == asked + 1


async def test_overlong_empty_and_malformed_texts_still_get_vectors(server, connect):
    server.max_characters = 500
    matrix = await (await connect()).embed(["long " * 5000, "", "half \ud83d", "short"])
    assert_aligned(matrix, ["long", "", "half", "short"])
