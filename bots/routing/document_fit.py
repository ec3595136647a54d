"""How well a message fits each persona's documents."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from bots.routing.ngrams import Ngrams
from bots.routing.similarity import Probe, Scores, bar, rescaled
from bots.routing.training_data import Excerpt, stacked

# Tuned on half of MTRAG's conversations, and on casts that mix documents with CLINC150's examples.
_NGRAM_WEIGHT = 0.8
_THEME_WEIGHT = 0.5
_USUAL_BAR = {True: 0.47, False: 0.11}
_STRAYS_KEPT_OUT = 0.75
# The strays miss a small library by far, which other stray questions do not.
_LEAST_BLEND_BAR = 0.42


class Libraries:
    """By the nearest passage. A classifier did worse: it learns a corpus's style, which questions lack."""

    def __init__(
        self, excerpts: Sequence[Excerpt], personas: int, strays: Sequence[Probe], unrelated: float
    ) -> None:
        self._unrelated = unrelated
        self._vectors = stacked([excerpt.vector for excerpt in excerpts])
        self._embedded = np.array([excerpt.vector is not None for excerpt in excerpts])
        self._ngrams = Ngrams.of_passages([excerpt.text for excerpt in excerpts])

        shelves = [(owners, len(list(run))) for owners, run in groupby(each.personas for each in excerpts)]
        self._sizes = np.array([size for _, size in shelves])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._owns = np.zeros((personas, len(shelves)), np.float32)
        for shelf, (owners, _) in enumerate(shelves):
            self._owns[list(owners), shelf] = 1

        chance = np.array([[scores.max() for scores in self._scores(stray)] for stray in strays])
        self._ngram_bar = bar(chance[:, 0], _USUAL_BAR[False], _STRAYS_KEPT_OUT)
        self._blend_bar = max(bar(chance[:, 1], _USUAL_BAR[True], _STRAYS_KEPT_OUT), _LEAST_BLEND_BAR)

    def fits(self, probe: Probe) -> Scores:
        ngrams, blend = self._scores(probe)
        fits = ngrams / self._ngram_bar
        if probe.vector is not None:
            fits = np.where(self._embedded, blend / self._blend_bar, fits)
        return np.asarray((self._owns * np.maximum.reduceat(fits, self._starts)).max(axis=1))

    def _scores(self, probe: Probe) -> tuple[Scores, Scores]:
        """For each excerpt: by n-grams alone, and with embeddings."""
        ngrams = self._ngrams.cosines(probe.features)
        if self._vectors is None or probe.vector is None:
            return ngrams, ngrams
        meaning = rescaled(self._vectors @ probe.vector, self._unrelated)
        # A question that no passage answers still belongs with the documents that share its theme.
        theme = np.repeat(np.add.reduceat(meaning, self._starts) / self._sizes, self._sizes)
        return ngrams, meaning + _THEME_WEIGHT * theme + _NGRAM_WEIGHT * ngrams
