"""Whose job a message is."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from bots.encoders.embedder import Embedder, EncoderError, Vector
from bots.routing import cues, overlaps
from bots.routing.background import CHATTER, STRAYS
from bots.routing.lessons import EmbeddedPassage, Sentence, excerpts_of, sentences_of
from bots.routing.route import Decision, Route
from bots.routing.scorer import Scorer
from bots.routing.similarity import Probe
from personas.cast import Cast
from personas.schema import Persona

log = logging.getLogger(__name__)

# A fit of 1 is the bar that the scorer set for this cast, so these hold for any cast.
# Tuned on CLINC150's validation split and half of MTRAG's conversations.
_CLEAR_FIT = 1.1
_FAINT_FIT = 0.6
_STRAY_FIT = 0.7
_TIE = 1.02
_TEAMMATE = 1.05
_FAVOUR = 1.15
_LEAD_AT_OPENING = 1.05
_LEAD_IN_CONVERSATION = 1.2
_LEAD_OF_FOLLOW_UP = 1.35
_LEAD_OF_ANSWER = 1.6
_CONTEXT_WEIGHT = 0.7
_CONTEXT_MESSAGES = 2

_MOST_CHOICES = 3
_SCORES_SHOWN = 4


class Router:
    """Build it with `train`. It never changes, so turns can share it."""

    def __init__(
        self,
        cast: Cast,
        sentences: Sequence[Sentence],
        documents: Mapping[str, Sequence[EmbeddedPassage]],
        background: Mapping[str, Vector],
    ) -> None:
        self._cast = cast
        self._ids = list(cast)
        self._sentences = sentences
        excerpts = excerpts_of([documents.get(persona, ()) for persona in cast])
        self._shelves = Counter(excerpt.personas for excerpt in excerpts)
        self._scorer = Scorer(sentences, excerpts, len(cast), background) if _has_choices(cast) else None

    @classmethod
    async def train(
        cls, cast: Cast, documents: Mapping[str, Sequence[EmbeddedPassage]], embedder: Embedder | None
    ) -> Self:
        if not _has_choices(cast):
            return cls(cast, (), {}, {})
        sentences = sentences_of(list(cast.values()))
        vectors = await _vectors([*STRAYS, *CHATTER, *(sentence.text for sentence in sentences)], embedder)
        sentences = [replace(sentence, vector=vectors.get(sentence.text)) for sentence in sentences]
        return await asyncio.to_thread(cls, cast, sentences, documents, vectors)

    def route(
        self,
        text: str,
        vector: Vector | None,
        *,
        speaker: str,
        candidates: Sequence[str],
        earlier: Sequence[tuple[str, Vector | None]] = (),
        asked: bool = False,
        favoured: str | None = None,
    ) -> Route:
        """`earlier` is what the member said before, oldest first; `asked`, that the speaker awaits an
        answer; `favoured`, the host of a cameo or a guest who has just left."""
        if self._scorer is None:
            return Route(decision="stay", reason="takes any subject")
        probe = Probe.of(text, vector)
        colleagues = [each for each in candidates if each != speaker and each in self._cast]
        fits = self._fits(probe, [speaker, *colleagues])
        scores = {each: round(fit, 2) for each, fit in _ranked(fits)[:_SCORES_SHOWN]}
        scores.setdefault(speaker, round(fits[speaker], 2))

        def decided(decision: Decision, reason: str, *personas: str) -> Route:
            return Route(decision=decision, personas=personas, scores=scores, reason=reason)

        context = [Probe.of(*said) for said in earlier if cues.has_subject(said[0])][-_CONTEXT_MESSAGES:]
        small_talk = not cues.has_subject(text) or self._scorer.is_chatter(probe)
        if small_talk and (context or asked or not self._scorer.is_claimed(probe)):
            return decided("stay", "small talk or a follow-up")
        answering = asked and not cues.is_question(text)
        if answering and cues.is_fragment(text):
            return decided("stay", "a short answer")

        held = self._fits(probe.after(context, _CONTEXT_WEIGHT), list(fits)) if context else fits
        follows = bool(context) and cues.leans_back(text)
        ranked = _ranked(self._weighted(fits, speaker, favoured))
        needed = self._needed(speaker, fits[speaker], held[speaker], bool(context), follows, answering)
        if ranked and ranked[0][1] >= needed:
            close = [
                each for each, fit in ranked[:_MOST_CHOICES] if fit * _TIE > ranked[0][1] and fit >= needed
            ]
            if len(close) > 1:
                return decided("choose", "a close call", *close)
            return decided("hand_off", "fits a colleague best", *close)
        if follows and not asked and favoured in colleagues and cues.is_question(text):
            if held[favoured] >= max(1, _LEAD_IN_CONVERSATION * max(fits[speaker], held[speaker])):
                return decided("hand_off", "follows up on a colleague's subject", favoured)

        persona = self._cast[speaker]
        if fits[speaker] >= 1:
            return decided("stay", "fits the speaker")
        if _takes_anything(persona) or (persona.knowledge and not persona.scope.examples):
            return decided("stay", "no colleague clearly fits")
        if answering or follows or (context and max(*fits.values(), held[speaker]) >= _STRAY_FIT):
            return decided("stay", "continues the conversation")
        if not persona.knowledge and (generalist := self._generalist(colleagues)):
            return decided("hand_off", "a colleague takes any subject", generalist)
        return decided("nobody", "fits nobody")

    def pick(self, text: str, vector: Vector | None, *, caller: str, candidates: Sequence[str]) -> str | None:
        """The best colleague, once a model has said that this is not the caller's job."""
        colleagues = [each for each in candidates if each != caller and each in self._cast]
        if not colleagues:
            return None
        best, fit = _ranked(self._weighted(self._fits(Probe.of(text, vector), colleagues), caller, None))[0]
        if fit >= 1:
            return best
        return self._generalist(colleagues) or (best if fit >= _FAINT_FIT else None)

    def overlaps(self) -> list[tuple[str, str, float]]:
        """Pairs whose scopes overlap, with the share in doubt, worst first. It retrains, so it is slow."""
        if self._scorer is None:
            return []
        without_examples = [i for i, persona in enumerate(self._cast.values()) if not persona.scope.examples]
        shares = overlaps.by_sentences(self._scorer, self._sentences, len(self._ids))
        shares |= overlaps.by_documents(self._shelves, without_examples)
        worst_first = sorted(shares.items(), key=lambda pair: -pair[1])
        return [(self._ids[a], self._ids[b], round(share, 2)) for (a, b), share in worst_first]

    def _fits(self, probe: Probe, personas: Sequence[str]) -> dict[str, float]:
        fits = dict(zip(self._ids, self._scorer.fits(probe).tolist(), strict=True)) if self._scorer else {}
        return {persona: fits.get(persona, 0.0) for persona in personas}

    def _weighted(self, fits: Mapping[str, float], speaker: str, favoured: str | None) -> dict[str, float]:
        """The colleagues' fits, with a head start for teammates and the favoured."""
        team = self._cast[speaker].team
        return {
            each: fit
            * (_FAVOUR if each == favoured else _TEAMMATE if team and self._cast[each].team == team else 1)
            for each, fit in fits.items()
            if each != speaker
        }

    def _needed(
        self, speaker: str, alone: float, held: float, continuing: bool, follows: bool, answering: bool
    ) -> float:
        """The fit at which a colleague takes the message from the speaker."""
        least = _CLEAR_FIT if _takes_anything(self._cast[speaker]) else 1
        if answering:
            return _LEAD_OF_ANSWER * max(alone, held, 1)
        lead = _LEAD_OF_FOLLOW_UP if follows else _LEAD_IN_CONVERSATION if continuing else _LEAD_AT_OPENING
        return max(least, lead * max(alone, held))

    def _generalist(self, colleagues: Sequence[str]) -> str | None:
        """One who takes any subject. A description names a job, unless it is the default persona's."""
        default = self._cast.default.id
        for each in sorted(colleagues, key=lambda each: each != default):
            if _takes_anything(self._cast[each]) and (each == default or not self._cast[each].description):
                return each
        return None


def _takes_anything(persona: Persona) -> bool:
    return not (persona.scope.examples or persona.scope.out_of_scope or persona.knowledge)


def _has_choices(cast: Cast) -> bool:
    return len(cast) > 1 or any(persona.scope.examples for persona in cast.values())


def _ranked(fits: Mapping[str, float]) -> list[tuple[str, float]]:
    return sorted(fits.items(), key=lambda pair: -pair[1])


async def _vectors(texts: Sequence[str], embedder: Embedder | None) -> dict[str, Vector]:
    if embedder is None:
        return {}
    try:
        return dict(zip(texts, await embedder.embed(texts, as_queries=True), strict=True))
    except EncoderError as error:
        log.warning("Routing on n-grams alone until the next reload: %s", error)
        return {}
