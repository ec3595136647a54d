"""`pytest -s` prints the figures."""

from pathlib import Path

import pytest

from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from bots.knowledge.faq import Faq
from storage.faq import FaqEntry

BLOCKS = [
    block.strip().splitlines()
    for block in Path(__file__).with_name("faq_pairs.txt").read_text(encoding="utf-8").split("\n\n")[1:]
]


@pytest.fixture
async def embedder(database):
    embedder = await load_embedder(SearchSettings(), database, Path())
    yield embedder
    await embedder.close()


async def matches(embedder, approved, asked):
    entry = FaqEntry(workspace="W1", persona="it", question=approved, answer="Yes.", author="root", at=0)
    faq = await Faq.build([entry], embedder)
    return bool(faq.alike(asked, embedder and await embedder.embed_query(asked)))


async def shares_taken(embedder, blocks, name):
    taken = {"+": [], "-": []}
    for approved, *others in blocks:
        for line in others:
            taken[line[0]].append(await matches(embedder, approved, line[2:]))
    print(
        f"{name}: {sum(taken['+'])} paraphrases and {sum(taken['-'])} near misses, of {len(taken['+'])} each"
    )
    return [sum(each) / len(each) for each in taken.values()]


@pytest.mark.parametrize(("name", "blocks"), [("tuning", BLOCKS[::2]), ("held out", BLOCKS[1::2])])
async def test_paraphrases_are_taken_and_near_misses_left(embedder, name, blocks):
    paraphrases, near_misses = await shares_taken(embedder, blocks, name)
    by_words, near_misses_by_words = await shares_taken(None, blocks, f"{name}, no embedder")

    assert paraphrases >= 0.6
    assert near_misses <= 0.07
    assert by_words >= 0.2
    assert near_misses_by_words <= 0.03


async def test_one_decisive_word_counts_in_a_long_question_too(embedder):
    question = (
        "How do I {} the company VPN client on {} when I am travelling and the hotel network blocks it?"
    )
    approved = question.format("install", "windows")

    assert await matches(embedder, approved, "Hi, " + approved.lower().replace("do i", "can i"))
    assert not await matches(embedder, approved, question.format("install", "mac"))
    assert not await matches(embedder, approved, question.format("uninstall", "windows"))
    assert not await matches(embedder, approved, "")


async def test_a_problem_finds_the_question_about_its_remedy(embedder):
    assert await matches(embedder, "how do I reset my password", "I forgot my password, what do I do?")
    assert not await matches(embedder, "how do I reset my password", "How do I change my username?")
