"""The signs by which a search is judged. What each is worth is fitted, and stands in weights.json."""

import math
from collections.abc import Sequence

from bots.knowledge.search.findings import READ_FROM, SUGGESTED_FROM, Contender
from bots.knowledge.search.fitted import Means, Signs, chance
from bots.knowledge.search.keywords import KeywordMatch
from bots.knowledge.search.query import Query
from bots.knowledge.search.quoting import Quotation
from bots.knowledge.search.ranking import Ranking

_BEST_FEW = 5
_CLEAR_LEAD = 0.6
# Talk needs more, because both search models learned from web searches. docs/benchmarks.md has the data.
# Among ten passages, and what is added for ten times as many: one of many is nearly always on the subject.
_BARS = {"talk": (0.48, 0.0), "question": (0.37, 0.04), "conversation": (0.42, 0.12)}
# Words alone are seldom sure, and a bar that is never reached would leave only suggestions.
_KEYWORDS_ALLOWANCE = {"talk": 0.15, "question": 0.07, "conversation": 0.07}
_RELATED_COSINE = 0.15


def signs_of_search(query: Query, match: KeywordMatch, ranking: Ranking, passages: int) -> Signs:
    """Whether the message is on the documents' subjects, and whether the first hit stands out."""
    best, *others = rows = ranking.rows[:_BEST_FEW]
    coverage = float(match.coverage[rows].max())
    lead = float(ranking.scores[best] - ranking.scores[others[0]]) if others else _CLEAR_LEAD
    return {
        "best_cosine": max(map(ranking.likeness, rows)),
        "best_coverage": coverage,
        # Half of a long question's words say more than half of a short one's.
        "covered_words": coverage * math.sqrt(min(match.subject_words, 20)),
        "matched_words": math.log1p(float(match.matched[rows].max())),
        "lead": min(lead, _CLEAR_LEAD),
        # The best of many passages looks good by chance; the best of five does not.
        "size": math.log10(min(max(passages, 10), 1000)),
        "detail": math.log(min(match.subject_words, 6) + 1),
        "leans": query.leans,
        "personal": query.personal,
    }


def signs_of_quotation(query: Query, contenders: Sequence[Contender], quotation: Quotation | None) -> Signs:
    def expected(name: str) -> float:
        return sum(each.chance * each.signs[name] for each in contenders)

    # After a change of subject, the reading with the earlier message would vouch for the old one.
    judgement = expected("own_judgement" if query.context and not query.leans else "judgement")
    return {
        "share": math.log((quotation.share if quotation else 0) + 0.01),
        "judgement": judgement,
        "cosine": max(expected("cosine"), expected("part_cosine")),
        "part_cosine": expected("part_cosine"),
        "lacks_code": expected("code") < -0.5 and not query.rambles,
        "lacks_amount": query.wants_number and expected("has_amount") < 0.5,
    }


def bar_for(query: Query, signs: Signs, means: Means) -> float:
    """The confidence from which a quotation is posted. A higher bar turns more into suggestions."""
    least, for_tenfold = _BARS[query.manner]
    allowance = _KEYWORDS_ALLOWANCE[query.manner] if means == "keywords" else 0
    return least + for_tenfold * (signs["size"] - 1) - allowance


def relatedness_of(weights: Signs, signs: Signs, means: Means) -> float:
    if not (signs["leans"] or signs["best_coverage"] or signs["best_cosine"] >= _RELATED_COSINE):
        # With no word and no likeness to go by, the regression could only guess from the message's form.
        return 0
    # Words alone cannot tell that a message which shares one is unrelated.
    least = SUGGESTED_FROM if signs["matched_words"] > 1 else READ_FROM
    return max(chance(weights, signs), least if means == "keywords" else 0)


def discount(signs: Signs) -> float:
    """Too rare in the examples to be fitted, and never to be quoted: E-4021 for E-4012, or no amount."""
    return 0.4 if signs.get("lacks_code") or signs.get("lacks_amount") else 1
