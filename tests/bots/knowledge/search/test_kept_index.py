import numpy as np
import pytest

from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import KeywordIndex
from bots.util.kept import Kept
from tests.bots.knowledge.search.pages import PAGES, passages_of

MANY = PAGES | {f"room{number}": f"Room {number} has {number % 9} chairs." for number in range(250)}


@pytest.fixture
def kept(tmp_path):
    kept = Kept(tmp_path / "index")
    SearchIndex(passages_of(MANY), kept=kept)
    return kept


def found(index, *words):
    match = index.keywords.match(words, "english", np.ones(len(index.passages), bool))
    return match.scores.tolist(), match.typos


def test_the_next_run_finds_the_same_without_counting_a_word(kept, monkeypatch):
    built = SearchIndex(passages_of(MANY))
    monkeypatch.delattr(KeywordIndex, "_count")
    restored = SearchIndex(passages_of(MANY), kept=kept)
    assert found(restored, "room", "17", "chairz") == found(built, "room", "17", "chairz")


def test_a_restored_index_takes_changes(kept):
    changed = passages_of(MANY | {"room3": "It has a piano."})
    index = SearchIndex(changed, SearchIndex(passages_of(MANY), kept=kept), kept)
    assert found(index, "pianno", "chairs") == found(SearchIndex(changed), "pianno", "chairs")


def test_a_change_between_runs_is_found_and_replaces_the_file(kept):
    changed = passages_of(MANY | {"room3": "It has a piano."})
    assert found(SearchIndex(changed, kept=kept), "piano") == found(SearchIndex(changed), "piano")
    assert len(list(kept.folder.iterdir())) == 1


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("left", [MANY, PAGES], ids=["many", "few"])
def test_no_word_of_a_deleted_document_stays_on_disk(kept, left, running):
    def on_disk():
        return b"".join(file.read_bytes() for file in kept.folder.iterdir())

    before = SearchIndex(passages_of(MANY | {"secret": "Project zanzibar."}), kept=kept)
    assert b"zanzibar" in on_disk()
    SearchIndex(passages_of(left), before if running else None, kept)
    assert b"zanzibar" not in on_disk()
