"""Whose job a message is."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from bots.encoders.embedder import Embedder, EncoderError, Vector
from bots.routing import cues, overlaps
from bots.routing.neutral_sentences import CHATTER, STRAYS
from bots.routing.route import Route
from bots.routing.rules import Reading, Stage, best_colleague, decide
from bots.routing.scorer import Scorer
from bots.routing.similarity import Probe, is_unreadable
from bots.routing.training_data import EmbeddedPassage, Sentence, excerpts_of, sentences_of, stacked
from personas.cast import Cast

log = logging.getLogger(__name__)

# Tuned on half of MTRAG's conversations: follow-ups that stay, against new subjects that move.
_CONTEXT_WEIGHT = 0.7
_CONTEXT_MESSAGES = 2


class Router:
    """Build it with `train`. It never changes, so turns can share it."""

    def __init__(
        self,
        cast: Cast,
        sentences: Sequence[Sentence],
        documents: Mapping[str, Sequence[EmbeddedPassage]],
        background: Mapping[str, Vector],
    ) -> None:
        excerpts = excerpts_of([documents.get(persona, ()) for persona in cast])
        strays = stacked([background.get(text) for text in STRAYS])
        texts = [(each.text, each.vector) for group in (sentences, excerpts) for each in group]
        if strays is not None and is_unreadable(texts, strays):
            log.warning(
                "Routing on n-grams alone: the embedding model cannot read this cast's language. "
                "Set search.embedder to a multilingual model."
            )
            background = {}
        if not background:
            sentences = [replace(sentence, vector=None) for sentence in sentences]
            excerpts = [replace(excerpt, vector=None) for excerpt in excerpts]
        self._cast = cast
        self._sentences = sentences
        self._shelves = Counter(excerpt.personas for excerpt in excerpts)
        self._scorer = Scorer(sentences, excerpts, len(cast), background) if sentences or excerpts else None

    @classmethod
    async def train(
        cls, cast: Cast, documents: Mapping[str, Sequence[EmbeddedPassage]], embedder: Embedder | None
    ) -> Self:
        if len(cast) == 1 and not cast.default.scope.examples:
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
        """Whether the speaker keeps a message.

        `earlier` is what the member said before, oldest first. `asked` says that the speaker awaits an
        answer. `favoured`, a cameo's host or a guest who has just left, needs less of a lead.
        """
        if self._scorer is None:
            return Route(decision="stay", reason="no scopes to compare")
        probe = Probe.of(text, vector)
        subjects = [said for said in earlier if cues.has_subject(said[0])]
        context = [Probe.of(*said) for said in subjects[-_CONTEXT_MESSAGES:]]
        small_talk = not cues.has_subject(text) or self._scorer.is_chatter(probe)
        reading = Reading(
            text=text,
            fits=self._fits(probe),
            fits_in_context=self._fits(probe.after(context, _CONTEXT_WEIGHT)) if context else {},
            small_talk=small_talk and (bool(context) or asked or not self._scorer.is_claimed(probe)),
            asked=asked,
        )
        return decide(self._stage(speaker, candidates, favoured), reading)

    def pick(self, text: str, vector: Vector | None, *, caller: str, candidates: Sequence[str]) -> str | None:
        """The best colleague, once a model has said that this is not the caller's job."""
        return best_colleague(self._stage(caller, candidates), self._fits(Probe.of(text, vector)))

    def overlaps(self) -> list[tuple[str, str, float]]:
        """Pairs whose scopes overlap, with the share in doubt, worst first. It retrains, so it is slow."""
        if self._scorer is None:
            return []
        ids = list(self._cast)
        without_examples = [i for i, persona in enumerate(self._cast.values()) if not persona.scope.examples]
        shares = overlaps.by_sentences(self._scorer, self._sentences, len(ids))
        shares |= overlaps.by_documents(self._shelves, without_examples)
        worst_first = sorted(shares.items(), key=lambda pair: -pair[1])
        return [(ids[a], ids[b], round(share, 2)) for (a, b), share in worst_first]

    def _fits(self, probe: Probe) -> dict[str, float]:
        if self._scorer is None:
            return dict.fromkeys(self._cast, 0.0)
        return dict(zip(self._cast, self._scorer.fits(probe).tolist(), strict=True))

    def _stage(self, speaker: str, candidates: Sequence[str], favoured: str | None = None) -> Stage:
        cast = self._cast
        colleagues = [cast[each] for each in candidates if each != speaker]
        return Stage(speaker=cast[speaker], colleagues=colleagues, default=cast.default.id, favoured=favoured)


async def _vectors(texts: Sequence[str], embedder: Embedder | None) -> dict[str, Vector]:
    if embedder is None:
        return {}
    try:
        return dict(zip(texts, await embedder.embed(texts, as_queries=True), strict=True))
    except EncoderError as error:
        log.warning("Routing on n-grams alone until the next reload: %s", error)
        return {}
