"""Finding personas that would get each other's requests."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from bots.routing.scorer import Scorer
from bots.routing.similarity import Probe
from bots.routing.training_data import Sentence

_FOLDS = 4
# CLINC150's closest domains, banking and credit cards, stay under this.
_REPORTED_SHARE = 0.25
_RIVAL_FROM = 0.9
# With few examples the bar is low, and a rival passes it by chance.
_CLEAR_FIT = 1.2
# The subjects that a description lists have nothing in common, so any neighbour would take a held-out one.
_SAME_SUBJECT_FIT = 2.5

Shares = dict[tuple[int, int], float]


def by_sentences(scorer: Scorer, sentences: Sequence[Sentence], personas: int) -> Shares:
    """The share of a persona's sentences that a colleague would take, had they not been learned."""
    taken = np.zeros((personas, personas))
    for fold in range(_FOLDS):
        # Counted within each persona, and shifted, so that twin examples are not held out together.
        seen = Counter[int]()
        held, learned = list[Sentence](), list[Sentence]()
        for sentence in sentences:
            seen[sentence.persona] += 1
            (held if (seen[sentence.persona] + sentence.persona) % _FOLDS == fold else learned).append(
                sentence
            )
        if held and (scopes := scorer.scopes_of(learned)):
            for sentence in held:
                fits = scopes.fits(Probe.of(sentence.text, sentence.vector))
                least = _CLEAR_FIT if sentence.is_example else _SAME_SUBJECT_FIT
                taken[sentence.persona] += fits >= max(least, _RIVAL_FROM * fits.max())
    counts = np.bincount([sentence.persona for sentence in sentences], minlength=personas)
    shares = taken / np.maximum(counts, 1)[:, None]
    return {
        (a, b): float(share)
        for a, b in combinations(range(personas), 2)
        if (share := max(shares[a, b], shares[b, a])) >= _REPORTED_SHARE and taken[a, b] + taken[b, a] > 1
    }


def by_documents(shelves: Mapping[tuple[int, ...], int], without_examples: Sequence[int]) -> Shares:
    """The share of the smaller library that two personas have in common, with no examples to divide it."""

    def size(*personas: int) -> int:
        return sum(count for owners, count in shelves.items() if all(each in owners for each in personas))

    return {
        (a, b): share
        for a, b in combinations(without_examples, 2)
        if (share := size(a, b) / max(min(size(a), size(b)), 1)) >= _REPORTED_SHARE
    }
