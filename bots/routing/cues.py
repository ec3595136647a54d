"""What the form of a message says about whether it can stand alone. The word lists are English."""

import re

from bots.routing.ngrams import STOP_WORDS, words_of

_FILLERS = STOP_WORDS | frozenset(
    words_of(
        "hi hello hey morning afternoon evening bye thanks thank cheers sorry ok okay yeah yep yup nope sure "
        "right fine good great nice cool lol haha hmm oh ah wow just really maybe help question need want "
        "know tell say mean think did does got don didn doesn isn s t m d ll ve"
    )
)
_BACK_REFERENCES = frozenset(words_of("it its that this these those they them their he she him her his same"))
_QUESTION_WORDS = frozenset(
    words_of("who what whats when where which why how can could do does is are should would will")
)
_REQUEST = re.compile(
    r"(?:^|[.,:;!]\s)(?:(?:and|also|now|ok|then)\s)?"
    r"(?:add|put|update|change|remove|delete|show|list|make|write|create|start|find|give|tell|send|book|set"
    r"|reset|cancel|save|help|let|can|could|how|what|where)\b"
    r"|\b(?:please|i (?:also )?(?:need|want|would like)|i['’]?d like|actually|by the way|btw|never mind)\b",
    re.I,
)
_LEAD_INS = frozenset(words_of("and but so also ok okay thanks btw"))
_FAILURE = re.compile(
    r"(?:n['’]?t|not)\s(?:work|help)|\bsame (?:error|problem)|\bstill (?:fail|broken)", re.I
)
_TELLING = re.compile(r"^\W*(?:my|our)\b|\b(?:i|im|we|was|were|had|in (?:19|20)\d\d)\b", re.I)
_TROUBLE_OR_NEW_SUBJECT = re.compile(
    r"\b(?:(?:ca|wo|does|is|has|are)n['’]?t|cannot|(?:is|has|will|does) not|keeps|broken?|lost|forgot|stolen"
    r"|locked|expired|missing|wrong|error|problem|issue|stuck|slow|down|fails?|failed|stopped|sick|ill"
    r"|also|too|another)\b",
    re.I,
)
_FRAGMENT_WORDS = 3


def has_subject(text: str) -> bool:
    return any(word not in _FILLERS and not word.isdigit() for word in words_of(text))


def is_question(text: str) -> bool:
    opening = [word for word in words_of(text)[:3] if word not in _LEAD_INS][:1]
    return any(mark in text for mark in "?？؟") or not _QUESTION_WORDS.isdisjoint(opening)


def is_request(text: str) -> bool:
    return is_question(text) or _REQUEST.search(text.strip()) is not None


def is_command(text: str) -> bool:
    return is_request(text) and not is_question(text)


def is_remark(text: str) -> bool:
    """Whether it only tells: "I have a meeting at three", but not "I lost my badge"."""
    return bool(_TELLING.search(text)) and not (is_request(text) or _TROUBLE_OR_NEW_SUBJECT.search(text))


def reports_failure(text: str) -> bool:
    return _FAILURE.search(text) is not None


def is_fragment(text: str) -> bool:
    return len(words_of(text)) <= _FRAGMENT_WORDS


def leans_back(text: str) -> bool:
    """Whether it seems to need what was said before: "does it expire?", "what about Linux?"."""
    words = words_of(text)
    return (
        len(words) <= _FRAGMENT_WORDS
        or not _BACK_REFERENCES.isdisjoint(words)
        or words[0] in ("and", "but", "so")
        or words[:2] in (["what", "about"], ["how", "about"], ["what", "if"])
    )
