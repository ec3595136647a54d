"""How likely it is that a passage answers, and what that is enough for."""

import math
from dataclasses import dataclass
from statistics import fmean

from bots.knowledge.search.query import Query

_ANSWERS = 0.5
_PLAUSIBLE = 0.12
# "How long does it take?" matches nothing by itself, and a chat model can see what it means.
_PLAUSIBLE_IF_LEANING = 0.03
_RELATED_COSINE = 0.2
_CODE_LOG_ODDS = {True: 1.5, False: -3.5, None: 0}
_NO_AMOUNT_LOG_ODDS = -2
_CLEAR_LEAD = 0.6


@dataclass(frozen=True, kw_only=True)
class Evidence:
    query: Query
    passages: int
    """How many were searched. The best of many looks good by chance; the best of five does not."""
    subject_words: int
    coverage: float
    cosine: float | None
    """With the passage or, after a closer look, with its closest sentence."""
    judgements: tuple[float, ...] = ()
    """The reranker's log-odds for the passage, one for each reading of the query."""
    has_code: bool | None = None
    """Whether the passage has the error code or the flag that the question names, if it names one."""
    lacks_amount: bool = False
    """The question asks how much, and the passage states no amount."""
    lead: float | None = None
    """Its score over that of the next section, after a thorough search."""

    @property
    def confidence(self) -> float:
        checks = _CODE_LOG_ODDS[self.has_code] + _NO_AMOUNT_LOG_ODDS * self.lacks_amount
        return 1 / (1 + math.exp(-self._log_odds() - checks))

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
            return -1.6 + 2.4 * self.coverage + 1.6 * amount - 0.8 * size + 0.2 * query.leans
        cosine = 0.15 + self.coverage / 2 if self.cosine is None else self.cosine
        # Both models learned from web searches. They score talk, and a word or two, lower than a full query.
        detail = math.log(min(self.subject_words, 6) + 1)
        allowance = 1.0 * query.leans - 1.3 * detail - 1.05 * size
        if not self.judgements:
            return -3.5 + 13.3 * cosine + 1.15 * self.coverage + 0.6 * query.personal + allowance
        # After a change of subject, the reading with the earlier message would vouch for the old one.
        judgement = self.judgements[0] if query.context and not query.leans else fmean(self.judgements)
        if (query.personal or query.terse) and not query.leans and self.lead is not None:
            # For "I want to quit" or "dental maximum" the reranker likes no passage, so it says little.
            lead = min(self.lead, _CLEAR_LEAD)
            return -3.05 + 0.09 * judgement + 10.3 * cosine + 2.35 * lead - 0.85 * detail - 0.45 * size
        return 0.26 * judgement + 7.7 * cosine + 1.0 * query.personal + 0.5 * bool(query.context) + allowance
