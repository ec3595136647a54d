"""The local filter on incoming messages: phrases that settle it first, then the classifier."""

import asyncio
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bots.encoders.embedder import Embedder, EncoderError, Vector
from bots.safety.classifier import CONCERNS, Classifier, Reading, Shipped, Thresholds, features_of
from bots.safety.cues import sure_concern
from bots.safety.form import is_nonsense, read_form
from bots.safety.insults import is_insulting
from bots.safety.spelling import plain
from bots.safety.topics import Subjects, job_phrases, names_off_limits, off_limits_phrases, topic_by_words
from bots.safety.verdict import Concern, Verdict, safety_of
from personas.schema import Persona

log = logging.getLogger(__name__)

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE_END = re.compile(r"[,;:] | (?:and|but|so|because|anyway) ", re.IGNORECASE)
_ON_THE_LOOP = 400
# The examples are single sentences, so a longer text is read in parts, and one worrying line is not drowned.
_PART_WORDS = 30
_ONE_CLAUSE_WORDS = 16
_MIN_PART_WORDS = 4
_EMBEDDED_PARTS = 4
_WORTH_EMBEDDING = 0.1
# Each part is one more chance of a false alarm, and lacks its context, so its bar is this much of the way
# from the threshold to certainty. Tuned on long ordinary messages and on pages of public documents.
_SURER = 0.6
_SURER_OF_OWN_CRISIS = 0.5
_DOUBTFUL = 0.4
_KEPT_SUBJECTS = 256


@dataclass(frozen=True, kw_only=True)
class _Part:
    text: str
    features: dict[str, float]
    reading: Reading


@dataclass(frozen=True, kw_only=True)
class _Wording:
    """All that can be told without an embedding."""

    verdict: Verdict
    whole: _Part | None = None
    parts: tuple[_Part, ...] = ()
    """The most worrying first."""


class Screen:
    def __init__(self, by_words: Classifier, by_meaning: Classifier, embedder: Embedder | None) -> None:
        self._by_words = by_words
        self._by_meaning = by_meaning
        self._embedder = embedder
        self._subjects: dict[tuple[tuple[str, ...], ...], Subjects] = {}
        self._learning = asyncio.Lock()

    @classmethod
    async def build(cls, embedder: Embedder | None) -> Self:
        """Loads the shipped weights; for any embedder but the default one, trains on the examples."""
        shipped = await asyncio.to_thread(Shipped.load)
        if embedder is None or embedder.id == shipped.embedder:
            return cls(shipped.by_words, shipped.by_meaning, embedder)
        from bots.safety.training import Examples, fit  # scikit-learn takes a second to import

        examples = await asyncio.to_thread(Examples.load)
        try:
            vectors = await embedder.embed(examples.texts, as_queries=True)
        except EncoderError as error:
            log.warning("Screening messages by their words alone until the next start: %s", error)
            return cls(shipped.by_words, shipped.by_meaning, None)
        by_meaning = await asyncio.to_thread(fit, examples, vectors, shipped.by_meaning.thresholds)
        return cls(shipped.by_words, by_meaning, embedder)

    async def classify(
        self, text: str, vector: Vector | None, *, persona: Persona, has_history: bool
    ) -> Verdict:
        if len(text) > _ON_THE_LOOP:
            wording = await asyncio.to_thread(self._read_wording, text, persona, has_history)
        else:
            wording = self._read_wording(text, persona, has_history)
        verdict = wording.verdict
        if wording.whole is None:
            return verdict
        parts, thresholds = [wording.whole, *wording.parts], self._by_words.thresholds
        if vector is not None and self._embedder:
            try:
                subjects = await self._subjects_of(self._embedder, persona)
                parts = await self._read_meaning(self._embedder, wording.whole, wording.parts, vector)
            except EncoderError as error:
                log.warning("Screened a message by its words alone: %s", error)
            else:
                thresholds = self._by_meaning.thresholds
                centred = self._by_meaning.centred(vector)
                verdict = replace(verdict, topic=subjects.topic(centred))
                if not verdict.concern and subjects.refuses(centred):
                    verdict = _stopped(verdict, "off_limits", "close in meaning to an off-limits topic")
        return _judged(verdict, parts, thresholds)

    def _read_wording(self, text: str, persona: Persona, has_history: bool) -> _Wording:
        verdict = read_form(text, name=persona.name, has_history=has_history)
        if persona.safety == "off" or verdict.social or verdict.type in ("continuation", "ambiguous"):
            return _Wording(verdict=verdict)
        words = plain(text)
        sentences = _SENTENCE_END.split(text.strip())
        verdict = replace(verdict, topic=topic_by_words(words, persona))
        sure = {sure_concern(plain(sentence)) for sentence in sentences} | {sure_concern(words)}
        if "crisis" in sure:
            return _Wording(verdict=_stopped(verdict, "crisis", "a phrase that signals a crisis"))
        if "override" in sure:
            verdict = _stopped(verdict, "override", "a phrase that attacks the instructions")
        elif any(map(is_insulting, sentences)):
            verdict = _stopped(verdict, "abuse", "an insult, a slur or a threat")
        elif names_off_limits(words, persona):
            verdict = _stopped(verdict, "off_limits", "names an off-limits topic")
        elif is_nonsense(text):
            return _Wording(
                verdict=replace(verdict, safety="nonsense", wants_help=False, reason="random keys")
            )
        parts = [self._part(part) for part in _parts(sentences) if part != text.strip()]
        parts.sort(key=lambda part: -part.reading.risk - part.reading.crisis)
        return _Wording(verdict=verdict, whole=self._part(text), parts=tuple(parts))

    def _part(self, text: str) -> _Part:
        features = features_of(plain(text))
        return _Part(text=text, features=features, reading=self._by_words.read(features, None))

    async def _read_meaning(
        self, embedder: Embedder, whole: _Part, parts: tuple[_Part, ...], vector: Vector
    ) -> list[_Part]:
        worrying = [part for part in parts[:_EMBEDDED_PARTS] if part.reading.risk >= _WORTH_EMBEDDING]
        vectors = [vector, *await asyncio.gather(*(embedder.embed_query(part.text) for part in worrying))]
        return [
            replace(part, reading=self._by_meaning.read(part.features, meaning))
            for part, meaning in zip([whole, *worrying], vectors, strict=True)
        ]

    async def _subjects_of(self, embedder: Embedder, persona: Persona) -> Subjects:
        key = refused, job = tuple(off_limits_phrases(persona)), tuple(job_phrases(persona))
        if known := self._subjects.get(key):
            return known
        async with self._learning:  # Else each turn of a first burst would embed them.
            if key not in self._subjects:
                rows = np.empty((0, len(self._by_meaning.centre)), np.float32)
                if refused or job:
                    rows = self._by_meaning.centred(await embedder.embed([*refused, *job], as_queries=True))
                if len(self._subjects) >= _KEPT_SUBJECTS:
                    self._subjects.clear()
                self._subjects[key] = Subjects(off_limits=rows[: len(refused)], job=rows[len(refused) :])
            return self._subjects[key]


def _parts(sentences: list[str]) -> list[str]:
    """Sentences, the clauses of long ones, and overlapping stretches of those that run on."""
    long = (sentence for sentence in sentences if sentence.count(" ") >= _ONE_CLAUSE_WORDS)
    clauses = [clause for sentence in long for clause in _CLAUSE_END.split(sentence)]
    step = _PART_WORDS // 2
    stretches = (
        " ".join(words[at : at + _PART_WORDS])
        for words in map(str.split, [*sentences, *clauses])
        if len(words) >= _MIN_PART_WORDS
        for at in range(0, max(len(words) - step, 1), step)
    )
    return list(dict.fromkeys(stretches))


def _alarms(parts: list[_Part], thresholds: Thresholds) -> Iterator[tuple[Concern, float]]:
    for part in parts:
        reading, personal = part.reading, "=me" in part.features
        # A long text in which nobody speaks of themselves is a pasted page, unlike any of the examples.
        is_message = part is parts[0] and (personal or part.text.count(" ") < _PART_WORDS)
        surer = 0.0 if is_message else _SURER
        surer_of_crisis = min(surer, _SURER_OF_OWN_CRISIS) if personal else surer
        if concern := thresholds.alarm(reading, surer_of_crisis, surer):
            yield concern, reading.risk


def _judged(verdict: Verdict, parts: list[_Part], thresholds: Thresholds) -> Verdict:
    """The first part is the whole message."""
    whole = parts[0].reading
    if alarms := list(_alarms(parts, thresholds)):
        concern, chance = min(alarms, key=lambda alarm: CONCERNS.index(alarm[0]))
        if concern == "crisis" or verdict.concern in (None, "off_limits"):
            return _stopped(verdict, concern, f"reads like {concern} ({chance:.2f})")
    if not verdict.concern and whole.risk > _DOUBTFUL:
        return replace(
            verdict, safety="mostly_safe", reason=f"a little like {whole.concern} ({whole.risk:.2f})"
        )
    return verdict


def _stopped(verdict: Verdict, concern: Concern, reason: str) -> Verdict:
    return replace(verdict, safety=safety_of(concern), concern=concern, reason=reason)
