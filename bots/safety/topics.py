"""A persona's subjects: those it refuses, and those that are its job."""

import re
from dataclasses import dataclass

from bots.config.safety import Topic
from bots.encoders.embedder import Matrix, Vector
from bots.safety.topic_phrases import facets_of
from bots.text.normalising import plain
from personas.schema import Persona

# Cosines of centred embeddings, tuned on the cases in tests/bots/safety/test_topics.py.
_OFF_LIMITS = 0.45
_RELATED = 0.3
_PLAINLY_RELATED = 0.45
_UNRELATED = 0.15
_JOB_EXAMPLES = 30


def off_limits_phrases(persona: Persona) -> list[str]:
    # A name of two words is near to all that shares one: "salary negotiation" to "when is salary paid".
    names = [topic for topic in persona.off_limits if len(topic.split()) != 2 or not facets_of([topic])]
    return [*names, *facets_of(persona.off_limits)]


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

    def is_plainly_job(self, vector: Vector) -> bool:
        return _nearest(self.job, vector) >= _PLAINLY_RELATED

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
