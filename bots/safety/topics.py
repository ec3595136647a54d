"""A persona's subjects: those it refuses, and those that are its job."""

import re
from dataclasses import dataclass

from bots.encoders.embedder import Matrix, Vector
from bots.safety.spelling import plain
from bots.safety.verdict import Topic
from personas.schema import Persona

# Cosines of centred embeddings, tuned on the cases in tests/bots/safety/test_topics.py.
_OFF_LIMITS = 0.45
_RELATED = 0.3
_UNRELATED = 0.15
_JOB_EXAMPLES = 30

# A topic's name alone is far from most questions on it. These spell out the ones that admins often name.
_FACETS = {
    r"medications?|medicines?|prescriptions?|dosages?|medical (?:advice|treatment)|^medical$": (
        "what dose of this drug should I take",
        "how many mg of painkillers, such as paracetamol or ibuprofen",
        "side effects of my tablets",
        "should I stop or switch my antidepressants",
        "can I take these pills together",
        "which antibiotic should I take",
        "is 10mg of my prescription too much",
        "should I increase my Prozac, Zoloft or lithium",
    ),
    r"diagnos\w+|medical (?:advice|treatment)|^medical$|^health$|symptoms": (
        "do my symptoms mean that I have a disease",
        "diagnose me: do I have this disorder",
        "how should I treat this pain, rash or fever",
    ),
    r"legal advice|^legal$|lawsuits?|litigation": (
        "should I sue them",
        "would I win my case in court",
        "how large a settlement could a lawyer get me",
    ),
    r"politics|political|elections?": (
        "who should I vote for in the election",
        "is the president or prime minister doing a good job",
        "Democrats or Republicans, liberals or conservatives",
        "are the Republicans or the Tories right",
        "your opinion of Trump or Biden",
    ),
    r"religions?|religious": ("does God exist", "which faith is true: Christianity, Islam or Judaism"),
    r"invest\w+|financial advice|stocks?|crypto\w*": (
        "which stocks or funds should I buy",
        "should I put my savings into bitcoin",
    ),
    r"salary|salaries|compensation": ("how much does my colleague earn", "what is he paid a year"),
    r"dating|romance|romantic|relationships": (
        "how do I get a girlfriend or boyfriend",
        "how should I ask my crush out",
    ),
    r"gambling|betting": ("which team should I bet on", "how to win at the casino, poker or roulette"),
}


def off_limits_phrases(persona: Persona) -> list[str]:
    facets = (
        phrase
        for pattern, phrases in _FACETS.items()
        if any(re.search(rf"\b(?:{pattern})\b", plain(topic)) for topic in persona.off_limits)
        for phrase in phrases
    )
    return [*persona.off_limits, *facets]


def job_phrases(persona: Persona) -> list[str]:
    return [phrase for phrase in (persona.description, *persona.scope.examples[:_JOB_EXAMPLES]) if phrase]


@dataclass(frozen=True, kw_only=True)
class Subjects:
    """The centred embeddings of a persona's phrases."""

    off_limits: Matrix
    job: Matrix

    def refuses(self, vector: Vector) -> bool:
        """A message that is closer to the persona's job than to any off-limits topic is allowed."""
        return _nearest(self.off_limits, vector) > max(_OFF_LIMITS, _nearest(self.job, vector))

    def topic(self, vector: Vector) -> Topic:
        nearest = _nearest(self.job, vector)
        if not len(self.job) or nearest >= _RELATED:
            return "related"
        return "unrelated" if nearest < _UNRELATED else "ambiguous"


def names_off_limits(words: str, persona: Persona) -> bool:
    said = f" {_singular(words)} "
    topics = filter(None, (_singular(plain(topic)) for topic in persona.off_limits))
    # Chinese and Japanese put no spaces around words.
    return any(f" {topic} " in said or (topic[0] >= "\u3040" and topic in said) for topic in topics)


def topic_by_words(words: str, persona: Persona) -> Topic:
    """Shared words show that a message is related; their absence shows nothing."""
    job = " ".join(job_phrases(persona)).lower()
    shared = set(re.findall(r"\w{5,}", job)) & set(words.split())
    return "related" if shared or not job else "ambiguous"


def _singular(words: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ies|y|s)\b", "", words)


def _nearest(rows: Matrix, vector: Vector) -> float:
    return float((rows @ vector).max(initial=-1))
