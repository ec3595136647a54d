"""How well a message fits each persona's scope examples and description."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bots.routing import ridge
from bots.routing.ngrams import Ngrams
from bots.routing.similarity import Probe, Scores, bar, rescaled
from bots.routing.training_data import Sentence, stacked

Owners: TypeAlias = NDArray[np.intp]
Fit: TypeAlias = Callable[[Sequence[Scores], Scores], list[Scores]]

# Tuned on CLINC150's validation split, over casts of 2 to 60 personas with 0 to 150 examples each.
# Pairs of values are for scoring with embeddings (True) and without.
_EMBEDDING_SHARE = 0.8
_USUAL_BAR = {True: 0.18, False: 0.2}
_STRAYS_KEPT_OUT = {True: 0.92, False: 0.86}
_NGRAM_POWER = 1.3
# Real stray requests come closer than the built-in ones. Tuned with left-out domains as strays too.
_MARGIN = {True: 1.09, False: 1.0}

# Where held-out examples fit better than this, the scopes are narrow, and real requests fit better too.
_BROAD_FIT = 1.8
_MOST_NARROWING = 1.25
_HELD_OUT = 400

# Training time grows with the cube of this.
_MOST_SENTENCES = 3000


class Examples:
    """Sentences, and how like each of them a message is."""

    def __init__(self, sentences: Sequence[Sentence], unrelated: float) -> None:
        self._unrelated = unrelated
        self._vectors = stacked([sentence.vector for sentence in sentences])
        self._ngrams = Ngrams.of_sentences([sentence.text for sentence in sentences])

    def nearest(self, probe: Probe) -> float:
        """How like the closest sentence the message is, from 0 to 1."""
        return float(np.sqrt(self.likeness(probe, True).max()))

    def likeness(self, probe: Probe, embedded: bool) -> Scores:
        cosines = None
        if embedded and self._vectors is not None and probe.vector is not None:
            cosines = self._vectors @ probe.vector
        return self._kernel(self._ngrams.cosines(probe.features), cosines)

    def kernels(self) -> dict[bool, Scores]:
        """How like each other they are, without embeddings (False) and, if they have them, with."""
        mutual = self._ngrams.mutual_cosines()
        kernels = {False: self._kernel(mutual, None)}
        if self._vectors is not None:
            kernels[True] = self._kernel(mutual, self._vectors @ self._vectors.T)
        return kernels

    def _kernel(self, ngrams: Scores, embeddings: Scores | None) -> Scores:
        if embeddings is None:
            return ngrams**_NGRAM_POWER
        meaning = rescaled(embeddings, self._unrelated) ** 2
        return _EMBEDDING_SHARE * meaning + (1 - _EMBEDDING_SHARE) * ngrams


class Scopes:
    """Kernel ridge regression, with an output for each persona.

    Unlike a softmax it gives nothing to a message far from every example, so one score says both whose
    job a message is and whether it is anybody's.
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        personas: int,
        strays: Sequence[Probe],
        unrelated: float,
        fit: Fit = ridge.fitted,
    ) -> None:
        sentences = _thinned(sentences)
        self.examples = Examples(sentences, unrelated)
        owners = np.array([sentence.persona for sentence in sentences])
        examples = np.bincount(owners, [sentence.is_example for sentence in sentences], personas)
        # A request lies nearer to one of many examples than to one of few; this evens that out.
        self._reach = ((np.minimum(examples, 150) + 3) ** 0.25).astype(np.float32)

        # A message comes without a vector whenever the embedding server is down, so both are trained.
        kernels = self.examples.kernels()
        self._weights: dict[bool, Scores] = {}
        self._bars: dict[bool, float] = {}
        fitted = _fitted(list(kernels.values()), owners, personas, fit)
        for embedded, (weights, held_out) in zip(kernels, fitted, strict=True):
            self._weights[embedded] = weights
            self._bars[embedded] = self._bar(held_out, strays, embedded)

    def fits(self, probe: Probe) -> Scores:
        embedded = probe.vector is not None and True in self._weights
        return self._scores(probe, embedded) / self._bars[embedded]

    def _bar(self, held_out: dict[int, float], strays: Sequence[Probe], embedded: bool) -> float:
        """It stands above most strays, and higher where the cast's own examples clear it by far."""
        chance = np.array([self._scores(stray, embedded).max() for stray in strays])
        least = _MARGIN[embedded] * bar(chance, _USUAL_BAR[embedded], _STRAYS_KEPT_OUT[embedded])
        usual_fit = np.median([np.sqrt(own) / self._reach[owner] for owner, own in held_out.items()]) / least
        return least * float(np.clip(np.sqrt(usual_fit / _BROAD_FIT), 1, _MOST_NARROWING))

    def _scores(self, probe: Probe, embedded: bool) -> Scores:
        predicted = self.examples.likeness(probe, embedded) @ self._weights[embedded]
        return np.asarray(np.sqrt(np.maximum(predicted, 0)) / self._reach)


def _fitted(
    kernels: Sequence[Scores], owners: Owners, personas: int, fit: Fit
) -> Iterator[tuple[Scores, dict[int, float]]]:
    """The weights, and each persona's usual output for a sentence of its own, had it not been learned."""
    sample = np.arange(0, len(owners), len(owners) // _HELD_OUT + 1)
    # Extra one-hot targets yield the inverse kernel's diagonal, which gives leave-one-out without refitting.
    targets = np.hstack([owners[:, None] == np.arange(personas), np.arange(len(owners))[:, None] == sample])
    sampled = owners[sample]
    for solution in fit(kernels, targets.astype(np.float32)):
        weights, inverse = np.hsplit(solution, [personas])
        predicted = np.maximum(1 - weights[sample, sampled] / np.diag(inverse[sample]), 0)
        held_out = {owner: float(np.median(predicted[sampled == owner])) for owner in set(sampled)}
        yield np.ascontiguousarray(weights, np.float32), held_out


def _thinned(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    """At most about _MOST_SENTENCES, taken evenly from the examples of the personas that have the most."""
    if len(sentences) <= _MOST_SENTENCES:
        return sentences
    kept = [sentence for sentence in sentences if not sentence.is_example]
    examples: dict[int, list[Sentence]] = {}
    for sentence in sentences:
        if sentence.is_example:
            examples.setdefault(sentence.persona, []).append(sentence)
    for done, own in enumerate(sorted(examples.values(), key=len)):
        count = min(len(own), max((_MOST_SENTENCES - len(kept)) // (len(examples) - done), 1))
        kept += [own[index * len(own) // count] for index in range(count)]
    return kept
