import numpy as np

from bots.knowledge.passage import Passage
from bots.routing.training_data import excerpts_of
from tests.bots.routing.casts import OFFICE, PAGES, Member, persona

TECH = persona("tech", knowledge=["vpn.md", "printers.md"])
PEOPLE = persona("people", knowledge=["leave.md", "pension.md"])


async def test_documents_alone_are_enough(any_embedder):
    member = await Member.meets(any_embedder, TECH, PEOPLE, OFFICE)
    assert await member.says("does the company match my pension?", to="tech") == "people"
    assert await member.says("how do I clear a paper jam?", to="office") == "tech"
    assert await member.says("where can I park my bike?", to="people") == "office"


async def test_a_speaker_with_only_documents_keeps_a_stray_question(any_embedder):
    member = await Member.meets(any_embedder, TECH, PEOPLE)
    assert await member.says("best pizza dough?", to="tech") == "stay"


async def test_passages_that_are_not_embedded_yet_count_by_their_words(embedder):
    member = await Member.meets(embedder, TECH, PEOPLE, embedded=False)
    assert await member.says("does the company match my pension?", to="tech") == "people"


async def test_a_shared_document_does_not_move_a_question(any_embedder):
    member = await Member.meets(any_embedder, *(persona(id, knowledge=list(PAGES)) for id in "ab"))
    assert await member.says("does the company match my pension?", to="b") == "stay"


async def test_examples_divide_shared_documents(any_embedder):
    member = await Member.meets(
        any_embedder,
        persona("tech", "vpn trouble", "printer trouble", knowledge=list(PAGES)),
        persona("people", "my pension", "annual leave", knowledge=list(PAGES)),
    )
    assert await member.says("does the company match my pension contributions?", to="tech") == "people"


def test_a_large_library_is_kept_once_and_merged_while_a_small_one_stays_whole():
    vector = np.array([0.6, 0.8], np.float32)

    def library(name, size):
        return [(Passage(document=name, position=n, headings=(), text=name), vector) for n in range(size)]

    large = library("large", 30_000)
    excerpts = excerpts_of([large, large, library("small", 40)])
    assert len(excerpts) <= 5000
    assert sum(excerpt.personas == (2,) for excerpt in excerpts) == 40
    assert sum(excerpt.text.count("large") for excerpt in excerpts if excerpt.personas == (0, 1)) == 30_000
    assert np.allclose([excerpt.vector for excerpt in excerpts], vector)
