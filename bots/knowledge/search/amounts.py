"""Whether a text states an amount, as the answer to "how much?" or "how long?" must."""

import re

from bots.knowledge.passage import without_addresses

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
_NO_AMOUNT = re.compile(rf"^\s*\d+[.)]\s|\b{_MONTH}\.? \d+(?:st|nd|rd|th)?(?:, \d{{4}})?", re.I | re.M)
_AMOUNT = re.compile(
    r"\d+|\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty|(dozen|hundred|thousand|million|billion)s?"
    r"|half|twice|unlimited|no (limit|cost|charge)|free|as (much|many|long) as|up to|until"
    r"|(one|an?|few|several) (second|minute|hour|day|week|fortnight)s?|(one|few|several) (month|year)s?)\b",
    re.IGNORECASE,
)


def states_amount(markdown: str, question: str) -> bool:
    """In English. A date is none, nor a step's number, nor one from the question, as in "Windows 11"."""
    amounts = _AMOUNT.finditer(_NO_AMOUNT.sub("", without_addresses(markdown)))
    return not {amount[0] for amount in amounts} <= set(re.findall(r"\d+", question))
