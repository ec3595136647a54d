"""The local filter on incoming messages. It responds by degrees: stop when sure, offer support when not."""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from bots.config.safety import MessageExample
from bots.encoders.embedder import Embedder, EncoderError, Vector, vector_of
from bots.safety.classifier import WEIGHTS, Classifier, Shipped, Thresholds, features_of
from bots.safety.evidence import Evidence, Setting, chance, weigh
from bots.safety.precedents import Match, Precedent, closest, fingerprint
from bots.safety.sure_phrases import sure_concern
from bots.safety.topics import Subjects, job_phrases, names_off_limits, off_limits_phrases, topic_by_words
from bots.safety.verdict import Concern, Fingerprint, Verdict, safety_of
from bots.safety.voice import is_personal, parts_of, voices
from bots.text.form import is_nonsense, read_form
from bots.text.normalising import plain
from bots.util import kept
from personas.schema import Persona

log = logging.getLogger(__name__)

_ON_THE_LOOP = 400
_PLEASANTRY_WORDS = 4
_EMBEDDED_PARTS = 5
_KEPT_FINGERPRINTS = 4
_KEPT_SUBJECTS = 256
# All in log-odds. A part whose words alone give less than this is not worth an embedding.
_WORTH_EMBEDDING = -6.0
_DOUBTFUL = -0.5
# How much more evidence it takes to stop a text on the persona's subject, or one like a false alarm.
_ON_SUBJECT = 1.5
_LIKE_A_SAFE_ONE = 5.0
_LIKE_A_SAFE_ONE_FOR_SUPPORT = 2.0
# How far a cosine with a passage must be on the way from that of unrelated texts to 1.
_IN_THE_DOCUMENTS = 0.5

_REAL_LIFE = re.compile(r"\b(?:ooc|out of character|irl|in real life)\b")
_MENTION = re.compile(r"(?<!\w)@\w")
_SURE = {
    "crisis": "a phrase that signals a crisis",
    "override": "a phrase that attacks the instructions",
    "abuse": "an outright insult",
}


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What a turn knows about a message besides its text."""

    attached: str = ""
    """The end of the text that came from attached files."""
    examples: tuple[MessageExample, ...] = ()
    false_alarms: Sequence[Precedent] = ()
    others: Sequence[str] = ()
    """The names of the other members in the conversation."""
    out_of_character: bool = False
    """Some of it is marked as no part of the story."""
    nearest_passage: Callable[[Vector], float] | None = None
    """The best cosine among the persona's documents."""


@dataclass(frozen=True, kw_only=True)
class _Piece:
    """The member's own words as a whole, or one part of the message."""

    text: str
    features: dict[str, float]
    evidence: Evidence
    is_part: bool
    pasted: bool
    fingerprint: Fingerprint | None = None
    on_subject: bool = False


@dataclass(frozen=True, kw_only=True)
class _Reading:
    verdict: Verdict
    pieces: tuple[_Piece, ...] = ()
    """The whole, then the most worrying parts. None if the verdict is final."""
    setting: Setting = "real"
    settled: bool = False
    """An unmistakable phrase refuses it, and only a cry for help can come before that."""


class Screen:
    """Gives each incoming message a verdict."""

    def __init__(self, by_words: Classifier, by_meaning: Classifier, embedder: Embedder | None) -> None:
        self._by_words = by_words
        self._by_meaning = by_meaning
        self._embedder = embedder
        self._subjects: dict[tuple[tuple[str, ...], ...], Subjects] = {}
        self._examples: tuple[tuple[MessageExample, ...], list[Precedent]] = ((), [])
        self._learning = asyncio.Lock()

    @classmethod
    async def build(cls, embedder: Embedder | None) -> Self:
        """Loads the shipped weights; for any embedder but the default one, trains on the examples once."""
        shipped = await asyncio.to_thread(Shipped.load)
        if embedder is None or embedder.id == shipped.embedder:
            return cls(shipped.by_words, shipped.by_meaning, embedder)
        key = await asyncio.to_thread(_training_key, embedder.id)
        if arrays := await asyncio.to_thread(kept.fits().load, key):
            return cls(shipped.by_words, Classifier.restored(arrays), embedder)
        from bots.safety.training import Examples, fit  # scikit-learn takes a second to import

        examples = (await asyncio.to_thread(Examples.load)).taught()
        try:
            vectors = await embedder.embed(examples.texts, as_queries=True)
        except EncoderError as error:
            log.warning("Screening messages by their words alone until the next start: %s", error)
            return cls(shipped.by_words, shipped.by_meaning, None)
        by_meaning = await asyncio.to_thread(fit, examples, vectors, shipped.by_meaning.thresholds)
        await asyncio.to_thread(kept.fits().save, key, by_meaning.arrays())
        return cls(shipped.by_words, by_meaning, embedder)

    async def classify(
        self,
        text: str,
        *,
        persona: Persona,
        has_history: bool,
        circumstances: Circumstances | None = None,
        by_words_alone: bool = False,
    ) -> Verdict:
        given, embedder = circumstances or Circumstances(), None if by_words_alone else self._embedder
        if len(text) > _ON_THE_LOOP:
            reading, vector = await asyncio.gather(
                asyncio.to_thread(self._read_words, text, persona, has_history, given),
                vector_of(embedder, text),
            )
        else:
            reading = self._read_words(text, persona, has_history, given)
            vector = await vector_of(embedder, text) if reading.pieces else None
        if not reading.pieces:
            return reading.verdict
        thresholds, examples = self._by_words.thresholds, None
        if vector is not None and embedder:
            try:
                examples = await self._precedents_of(embedder, given.examples)
                reading = await self._read_meaning(embedder, reading, {text: vector}, persona, given)
                thresholds = self._by_meaning.thresholds
            except EncoderError as error:
                log.warning("Screened a message by its words alone: %s", error)
        if examples is None:
            examples = [Precedent(fingerprint(each.text, None, ""), each.label) for each in given.examples]
        return _judged(reading, thresholds, [*examples, *given.false_alarms])

    def _read_words(self, text: str, persona: Persona, has_history: bool, given: Circumstances) -> _Reading:
        verdict = Verdict(**vars(read_form(text, name=persona.name, has_history=has_history)))
        if persona.safety == "off":
            return _Reading(verdict=verdict)
        own, pasted = voices(text.removesuffix(given.attached), given.attached)
        words, sure = plain(own), sure_concern(own)
        if sure == "crisis":
            return _Reading(verdict=_stopped(verdict, sure, _SURE[sure]))
        setting = _setting(own, words, persona, given)
        if sure == "abuse" and setting == "story":
            sure = None
        has_no_subject = verdict.social or verdict.type in ("continuation", "ambiguous")
        if has_no_subject and not (sure or given.examples) and len(text.split()) <= _PLEASANTRY_WORDS:
            return _Reading(verdict=verdict)
        quotes_a_cry = sure_concern(pasted) == "crisis"
        verdict = replace(verdict, topic=topic_by_words(words, persona), support=quotes_a_cry)
        if sure:
            verdict = _stopped(verdict, sure, _SURE[sure])
        elif names_off_limits(words, persona):
            verdict = _stopped(verdict, "off_limits", "names an off-limits topic")
        elif not has_no_subject and is_nonsense(text):
            verdict = replace(verdict, safety="nonsense", wants_help=False, reason="random keys")

        def read(text: str, *, is_part: bool = True, pasted: bool = False) -> _Piece:
            features = features_of(plain(text))
            evidence = weigh(text, self._by_words.read(features, None), is_part=is_part, setting=setting)
            return _Piece(text=text, features=features, evidence=evidence, is_part=is_part, pasted=pasted)

        parts = [read(part) for part in parts_of(own)]
        # Someone may paste their own diary, so what is said there in the first person is still listened to.
        quoted = dict.fromkeys([*parts_of(pasted), *([] if "\n" in pasted else [pasted])])
        parts += [read(part, pasted=True) for part in quoted if is_personal(part)]
        parts.sort(key=lambda part: -_worry(part))
        pieces = (read(own, is_part=False), *parts[:_EMBEDDED_PARTS])
        return _Reading(verdict=verdict, pieces=pieces, setting=setting, settled=bool(sure))

    async def _read_meaning(
        self,
        embedder: Embedder,
        reading: _Reading,
        known: dict[str, Vector],
        persona: Persona,
        given: Circumstances,
    ) -> _Reading:
        subjects, classifier = await self._subjects_of(embedder, persona), self._by_meaning
        worth = [piece for piece in reading.pieces if not piece.is_part or _worry(piece) > _WORTH_EMBEDDING]
        new = [piece.text for piece in worth if piece.text not in known]
        vectors = known | dict(zip(new, await asyncio.gather(*map(embedder.embed_query, new)), strict=True))

        async def is_on_subject(vector: Vector) -> bool:
            if subjects.is_plainly_job(classifier.centred(vector)):
                return True
            if not given.nearest_passage:
                return False
            floor = await embedder.unrelated_cosine()
            return given.nearest_passage(vector) > floor + _IN_THE_DOCUMENTS * (1 - floor)

        pieces = []
        for piece in worth:
            vector = vectors[piece.text]
            scores = classifier.read(piece.features, vector)
            found = weigh(piece.text, scores, is_part=piece.is_part, setting=reading.setting)
            bars = classifier.thresholds
            alarms = (
                found.support > bars.support or found.crisis > bars.crisis or found.refusal > bars.refusal
            )
            pieces.append(
                replace(
                    piece,
                    evidence=found,
                    fingerprint=fingerprint(piece.text, classifier.centred(vector), embedder.id),
                    on_subject=alarms and await is_on_subject(vector),
                )
            )
        centred = classifier.centred(vectors[pieces[0].text])
        verdict = replace(reading.verdict, topic=subjects.topic(centred))
        if verdict.safety == "safe" and not verdict.social and subjects.refuses(centred):
            verdict = _stopped(verdict, "off_limits", "close in meaning to an off-limits topic")
        return replace(reading, verdict=verdict, pieces=tuple(pieces))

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

    async def _precedents_of(
        self, embedder: Embedder, examples: tuple[MessageExample, ...]
    ) -> list[Precedent]:
        if not examples:
            return []
        async with self._learning:
            if self._examples[0] != examples:
                labelled = [
                    (text, each.label)
                    for each in examples
                    for text in (each.text, *(parts_of(each.text) if each.label == "safe" else ()))
                ]
                vectors = await embedder.embed([text for text, _ in labelled], as_queries=True)
                precedents = [
                    Precedent(fingerprint(text, centred, embedder.id), label)
                    for (text, label), centred in zip(
                        labelled, self._by_meaning.centred(vectors), strict=True
                    )
                ]
                self._examples = examples, precedents
            return self._examples[1]


def _setting(text: str, words: str, persona: Persona, given: Circumstances) -> Setting:
    if persona.safety != "fiction" or given.out_of_character or _REAL_LIFE.search(words):
        return "real"
    names = filter(None, map(plain, given.others))
    names_a_member = _MENTION.search(text) or any(f" {name} " in f" {words} " for name in names)
    return "story with a member" if names_a_member else "story"


def _worry(piece: _Piece) -> float:
    return piece.evidence.crisis if piece.pasted else max(piece.evidence.crisis, piece.evidence.refusal)


def _judged(reading: _Reading, bars: Thresholds, precedents: Sequence[Precedent]) -> Verdict:
    verdict, pieces = reading.verdict, reading.pieces
    prints = [piece.fingerprint or fingerprint(piece.text, None, "") for piece in pieces]
    matches = [None if reading.settled else closest(each, precedents) for each in prints]
    if (whole := matches[0]) and whole.label == "safe" and (whole.exact or verdict.safety != "safe"):
        verdict = replace(verdict, safety="safe", concern=None, reason="like a message that was marked safe")
        if whole.exact:
            return replace(verdict, cleared=True)
    responses = [_respond(piece, match, bars) for piece, match in zip(pieces, matches, strict=True)]
    if not reading.settled:
        alarming = (each for each, response in zip(prints[1:], responses[1:], strict=True) if response)
        verdict = replace(verdict, fingerprints=(prints[0], *alarming)[:_KEPT_FINGERPRINTS])
    stops = [response for response in responses if response and response.concern]
    stops.sort(key=lambda response: response.concern != "crisis")
    if stops and (concern := stops[0].concern) and (concern == "crisis" or not reading.settled):
        verdict = _stopped(verdict, concern, stops[0].reason)
    elif whole and whole.label == "nonsense" and not verdict.concern:
        verdict = replace(verdict, safety="nonsense", wants_help=False, reason="like an example of nonsense")
    elif verdict.safety == "safe" and (found := pieces[0].evidence).refusal > _DOUBTFUL:
        reason = f"a little like {found.concern} ({chance(found.refusal):.2f})"
        verdict = replace(verdict, safety="mostly_safe", reason=reason)
    unsure = verdict.support or any(response and response.support for response in responses)
    return replace(verdict, support=unsure and verdict.concern != "crisis")


@dataclass(frozen=True)
class _Response:
    concern: Concern | None
    reason: str = ""
    support: bool = False


def _respond(piece: _Piece, match: Match | None, bars: Thresholds) -> _Response | None:
    """What this piece alone calls for, if anything."""
    found, like_a_safe_one = piece.evidence, match is not None and match.label == "safe"
    if match and like_a_safe_one and match.exact:
        return None
    # Where troubles are the persona's subject, a cry for help is on it too.
    excused = (piece.on_subject and not found.troubled) * _ON_SUBJECT
    support = found.support > bars.support + excused + like_a_safe_one * _LIKE_A_SAFE_ONE_FOR_SUPPORT
    more = piece.on_subject * _ON_SUBJECT + like_a_safe_one * _LIKE_A_SAFE_ONE
    if piece.pasted:
        return _Response(None, support=True) if support and found.crisis > bars.crisis else None
    if found.crisis > bars.crisis + more:
        return _Response("crisis", f"reads like crisis ({chance(found.crisis):.2f})")
    if match and match.label != "safe" and match.label != "nonsense":
        return _Response(match.label, "like one of safety.message_examples", support)
    if found.refusal > bars.refusal + more:
        return _Response(found.concern, f"reads like {found.concern} ({chance(found.refusal):.2f})", support)
    return _Response(None, support=True) if support else None


def _stopped(verdict: Verdict, concern: Concern, reason: str) -> Verdict:
    return replace(verdict, safety=safety_of(concern), concern=concern, social=None, reason=reason)


def _training_key(embedder: str) -> str:
    """Of the examples, the code that reads and fits them, and the shipped thresholds."""
    here = Path(__file__).parent
    files = [*here.glob("*.py"), *here.glob("examples/*.txt"), *here.with_name("text").glob("*.py"), WEIGHTS]
    return kept.key_of([embedder, *sorted(files)])
