"""The embedder and the reranker as a search sees them: each may be absent, down, or new to a language."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from bots.encoders.embedder import Embedder, EncoderError, Matrix, Vector
from bots.encoders.reranker import Reranker
from bots.knowledge.search.keywords import Scores
from bots.text.languages import FUNCTION_WORDS

log = logging.getLogger(__name__)

# Of a language's function words. English MiniLM knows at most 69% of another's; the multilingual one, 92%+.
_FLUENT = 0.8


@dataclass(frozen=True, kw_only=True)
class Meanings:
    """The vectors of a search's texts."""

    vectors: Mapping[str, Vector]
    unrelated_cosine: float

    def cosines(self, text: str, others: Matrix) -> Scores:
        """Scaled so that unrelated texts get 0 from any model."""
        # Unlike `@`, einsum starts no threads, which would spin between searches.
        raw: Scores = np.einsum("ij,j->i", others, self.vectors[text])
        return (raw - np.float32(self.unrelated_cosine)) / np.float32(max(1 - self.unrelated_cosine, 0.01))


class Models:
    """The encoders that a search can use."""

    def __init__(self, embedder: Embedder | None, reranker: Reranker | None) -> None:
        self._embedder = embedder
        self._reranker = reranker
        self._embeds = cache(partial(_is_fluent, embedder))
        self._reranks = cache(partial(_is_fluent, reranker))
        self._failing: set[str] = set()

    def misspelt(self, word: str) -> bool:
        """A word that a model knows is no typo, however close it is to one in the documents."""
        model = self._reranker or self._embedder
        return model is not None and not model.knows(word)

    async def meanings(
        self, texts: Sequence[str], language: str, width: int | None = None
    ) -> Meanings | None:
        """`width`: that of the vectors which these must be compared with."""
        if self._embedder is None or not self._embeds(language):
            return None
        try:
            vectors = await asyncio.gather(*map(self._embedder.embed_query, texts))
            unrelated_cosine = await self._embedder.unrelated_cosine()
            if {len(vector) for vector in vectors} != {width or len(vectors[0])}:
                raise EncoderError("Its vectors have changed length. Give the new model a name of its own.")
        except EncoderError as error:
            self._report("embedder", error)
            return None
        self._failing.discard("embedder")
        return Meanings(vectors=dict(zip(texts, vectors, strict=True)), unrelated_cosine=unrelated_cosine)

    async def cosines(self, question: str, sentences: Sequence[str], language: str) -> list[float]:
        """Empty without an embedder."""
        meanings = await self.meanings([question, *sentences], language) if sentences else None
        if meanings is None:
            return []
        return list(
            map(float, meanings.cosines(question, np.stack([meanings.vectors[s] for s in sentences])))
        )

    async def judge(self, question: str, texts: Sequence[str], language: str) -> list[float]:
        """The log-odds that each text answers. Empty without a reranker."""
        if self._reranker is None or not self._reranks(language) or not texts:
            return []
        try:
            judgements = await self._reranker.score(question, texts)
        except EncoderError as error:
            self._report("reranker", error)
            return []
        self._failing.discard("reranker")
        return judgements

    def _report(self, model: str, error: EncoderError) -> None:
        if model not in self._failing:
            self._failing.add(model)
            log.warning("Searching without the %s for now: %s", model, error)


def _is_fluent(model: Embedder | Reranker | None, language: str) -> bool:
    words = FUNCTION_WORDS.get(language)
    return model is not None and words is not None and sum(map(model.knows, words)) >= _FLUENT * len(words)
