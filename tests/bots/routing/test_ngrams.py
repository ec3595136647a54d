"""The router does its own sums, to start without scikit-learn. They must agree with that library's."""

import sys

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import text

from bots.routing import ridge
from bots.routing.neutral_sentences import CHATTER
from bots.routing.ngrams import Ngrams, features_of
from bots.text.stop_words import ENGLISH_STOP_WORDS

TEXTS = [features_of(each) for each in (*CHATTER, "!!!", "日本語のテキスト", "Größe")]
KERNEL, TARGETS = Ngrams(TEXTS).mutual_cosines(), np.eye(len(TEXTS), 3, dtype=np.float32)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_the_stop_words_are_scikit_learns():
    assert ENGLISH_STOP_WORDS == text.ENGLISH_STOP_WORDS


def test_cosines_are_those_of_tf_idf():
    entries = [(value, row, column) for row, each in enumerate(TEXTS) for column, value in each.items()]
    values, rows, columns = zip(*entries, strict=True)
    weighted = text.TfidfTransformer().fit_transform(csr_matrix((values, (rows, columns))))
    expected = (weighted @ weighted.T).toarray()
    np.testing.assert_allclose(KERNEL, expected, atol=1e-5)
    np.testing.assert_allclose(Ngrams(TEXTS).cosines(TEXTS[1]), expected[1], atol=1e-5)


def test_a_fit_is_kept_for_the_same_inputs_only(monkeypatch):
    [first] = ridge.fitted([KERNEL], TARGETS)
    assert not np.array_equal(ridge.fitted([KERNEL * 2], TARGETS)[0], first)
    monkeypatch.delattr(ridge, "fit")
    assert np.array_equal(ridge.fitted([KERNEL], TARGETS)[0], first)


def test_a_process_without_scikit_learn_has_another_fit_the_same_weights(monkeypatch):
    expected = ridge.fit([KERNEL, KERNEL * 2], TARGETS)
    monkeypatch.delitem(sys.modules, "sklearn")
    monkeypatch.delattr(ridge, "fit")
    np.testing.assert_allclose(ridge.fitted([KERNEL, KERNEL * 2], TARGETS), expected, atol=1e-5)
