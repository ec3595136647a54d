"""One fit for each persona, from all that it has: examples, a description, documents."""

from collections.abc import Mapping, Sequence

import numpy as np

from bots.encoders.embedder import Vector
from bots.routing import ridge
from bots.routing.document_fit import Libraries
from bots.routing.neutral_sentences import CHATTER, STRAYS
from bots.routing.ngrams import features_of_strays
from bots.routing.scopes import Examples, Scopes
from bots.routing.similarity import Probe, Scores, unrelated_cosine
from bots.routing.training_data import Excerpt, Sentence, stacked

# The weaker of scope and documents counts a little, so that examples decide who gets a shared document.
_SUPPORT_FROM = 0.6
_SUPPORT_WEIGHT = 0.4
# At full weight, one broad word of a description drew MTRAG's follow-ups away from the right documents.
_DESCRIPTION_BESIDE_DOCUMENTS = 0.5

# Tuned on CLINC150's validation split, where two personas have small talk as their job.
_CHATTER_FROM = 0.65
_CLAIM_FROM = 0.5
_CLAIM_MARGIN = 0.2


class Scorer:
    """Scores a message against each persona's scope."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        excerpts: Sequence[Excerpt],
        personas: int,
        background: Mapping[str, Vector],
    ) -> None:
        self._personas = personas
        self._strays = [
            Probe(features=features, vector=background.get(text))
            for text, features in zip(STRAYS, features_of_strays(), strict=True)
        ]
        vectors = stacked([stray.vector for stray in self._strays])
        self._unrelated = 0.0 if vectors is None else unrelated_cosine(vectors)
        self._scopes = Scopes(sentences, personas, self._strays, self._unrelated) if sentences else None
        self._libraries = Libraries(excerpts, personas, self._strays, self._unrelated) if excerpts else None
        chatter = [Sentence(persona=0, text=t, is_example=True, vector=background.get(t)) for t in CHATTER]
        self._scope_weights = np.ones(personas, np.float32)
        with_documents = {persona for excerpt in excerpts for persona in excerpt.personas}
        with_examples = {sentence.persona for sentence in sentences if sentence.is_example}
        self._scope_weights[list(with_documents - with_examples)] = _DESCRIPTION_BESIDE_DOCUMENTS
        self._chatter = Examples(chatter, self._unrelated)

    def scopes_of(self, sentences: Sequence[Sentence]) -> Scopes | None:
        """For a trial: these are not kept on disk."""
        if not sentences:
            return None
        return Scopes(sentences, self._personas, self._strays, self._unrelated, ridge.fit)

    def fits(self, probe: Probe) -> Scores:
        """From 1 up, the message is that persona's job."""
        nothing = np.zeros(self._personas, np.float32)
        scope = self._scopes.fits(probe) * self._scope_weights if self._scopes else nothing
        library = self._libraries.fits(probe) if self._libraries else nothing
        support = np.maximum(np.minimum(scope, library) - _SUPPORT_FROM, 0)
        return np.asarray(np.maximum(scope, library) + _SUPPORT_WEIGHT * support)

    def is_chatter(self, probe: Probe) -> bool:
        return self._chatter.nearest(probe) >= _CHATTER_FROM

    def is_claimed(self, probe: Probe) -> bool:
        """Whether some persona's examples make this small talk its job."""
        nearest = self._scopes.examples.nearest(probe) if self._scopes else 0
        return nearest >= max(self._chatter.nearest(probe) - _CLAIM_MARGIN, _CLAIM_FROM)
