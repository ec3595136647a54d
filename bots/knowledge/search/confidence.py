"""How likely it is that a passage answers, and what that is enough for."""

import math
from dataclasses import dataclass
from statistics import fmean

from bots.knowledge.search.query import Query

_ANSWERS = 0.5
_PLAUSIBLE = 0.15
# "How long does it take?" matches nothing by itself, and a chat model can see what it means.
_PLAUSIBLE_IF_LEANING = 0.03
_RELATED_COSINE = 0.2


@dataclass(frozen=True, kw_only=True)
class Evidence:
    query: Query
    passages: int
    """How many were searched. The best of many looks good by chance; the best of five does not."""
    subject_words: int
    coverage: float
    cosine: float | None
    judgements: tuple[float, ...] = ()
    """The reranker's log-odds for the passage, one for each reading of the query."""
    best_sentence: float | None = None
    """Its log-odds for the best sentence alone. A passage that is only on the subject has no good one."""

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-max(self._log_odds(), -30)))

    @property
    def answers(self) -> bool:
        return self._is_related() and self.confidence >= _ANSWERS

    @property
    def plausible(self) -> bool:
        if self.query.leans:
            return self.confidence >= _PLAUSIBLE_IF_LEANING
        return self._is_related() and self.confidence >= _PLAUSIBLE

    def _is_related(self) -> bool:
        return self.coverage > 0 or (self.cosine or 0) >= _RELATED_COSINE

    def _log_odds(self) -> float:
        """Logistic regressions, one for each set of models, fitted on the sets named in docs/search.md."""
        query = self.query
        size = math.log10(min(max(self.passages, 10), 1000))
        if not self.judgements and self.cosine is None:
            # Half of a long question's words say more than half of a short one's.
            amount = self.coverage * math.sqrt(min(self.subject_words, 20))
            return -1.6 + 2.5 * self.coverage + 1.5 * amount - 0.7 * size + 0.4 * query.leans
        cosine = 0.1 + self.coverage / 2 if self.cosine is None else self.cosine
        # Both models learned from web searches, and score talk lower than a query that means the same.
        talk = 0.9 * query.personal + 0.6 * bool(query.context) + 1.0 * query.leans
        if not self.judgements:
            return -3.3 + 9.9 * cosine + 2.6 * self.coverage - 1.3 * size + talk
        # After a change of subject, the reading with the earlier message would vouch for the old one.
        passage = self.judgements[0] if query.context and not query.leans else fmean(self.judgements)
        sentence = passage if self.best_sentence is None else self.best_sentence
        return 0.5 + 0.18 * passage + 0.12 * sentence + 5.5 * cosine - 1.3 * size + talk
