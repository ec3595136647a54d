"""From fits to a decision: how much of a lead a colleague needs, and when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bots.routing import cues
from bots.routing.route import Decision, Route
from personas.schema import Persona

# A fit of 1 is the bar that the scorer set for this cast, so these hold for any cast. They were tuned
# on CLINC150's validation split, half of MTRAG's conversations, and the bundled casts.
_CLEAR_FIT = 1.1
_LIKELY_FIT = 0.75
_FAINT_FIT = 0.6
_RELATED_FIT = 0.67
_BENEFIT_OF_DOUBT = 0.8
_MOST_HOLD = 1.15

_LEAD_AT_OPENING = 1.05
_LEAD_OF_LIKELY_FIT = 1.2
_LEAD_IN_CONVERSATION = 1.2
_LEAD_OF_FOLLOW_UP = 1.35
_LEAD_OF_REMARK = 1.75

_TIE = 1.02
_TEAMMATE = 1.05
_FAVOUR = 1.15

_MOST_CHOICES = 3
_SCORES_SHOWN = 4


@dataclass(frozen=True, kw_only=True, slots=True)
class Stage:
    """Who is speaking, and who may walk on."""

    speaker: Persona
    colleagues: Sequence[Persona]
    default: str
    favoured: str | None = None

    def ranked(self, fits: Mapping[str, float]) -> list[tuple[str, float]]:
        """The colleagues, best first, after the head starts."""
        return _best_first({each.id: fits[each.id] * self._head_start(each) for each in self.colleagues})

    def generalist(self) -> str | None:
        """A colleague for any subject. A description names a job, unless it is the default persona's."""
        for each in sorted(self.colleagues, key=lambda each: each.id != self.default):
            if _takes_anything(each) and (each.id == self.default or not each.description):
                return each.id
        return None

    def _head_start(self, colleague: Persona) -> float:
        if colleague.id == self.favoured:
            return _FAVOUR
        return _TEAMMATE if colleague.team and colleague.team == self.speaker.team else 1


@dataclass(frozen=True, kw_only=True, slots=True)
class Reading:
    """What is known of one message."""

    text: str
    fits: Mapping[str, float]
    fits_in_context: Mapping[str, float]
    """When it is read with the member's earlier messages. Empty at the opening of a conversation."""
    small_talk: bool
    asked: bool

    @property
    def follows_up(self) -> bool:
        return bool(self.fits_in_context) and cues.leans_back(self.text)

    @property
    def answers(self) -> bool:
        return self.asked and not cues.is_request(self.text)

    def is_remark_to(self, persona: str) -> bool:
        """It asks for nothing and could be meant for this persona, whatever else it mentions."""
        return self.hold(persona) >= _BENEFIT_OF_DOUBT and cues.is_remark(self.text)

    def hold(self, persona: str) -> float:
        """A persona's fit, raised by the conversation so far, but never out of a clear request's reach."""
        return max(self.fits[persona], min(self.fits_in_context.get(persona, 0), _MOST_HOLD))


def decide(stage: Stage, reading: Reading) -> Route:
    decision, personas, reason = _decide(stage, reading)
    present = {each.id: reading.fits[each.id] for each in (stage.speaker, *stage.colleagues)}
    shown = dict(_best_first(present)[:_SCORES_SHOWN]) | {stage.speaker.id: present[stage.speaker.id]}
    scores = {persona: round(fit, 2) for persona, fit in shown.items()}
    return Route(decision=decision, personas=tuple(personas), scores=scores, reason=reason)


def best_colleague(stage: Stage, fits: Mapping[str, float]) -> str | None:
    """The speaker has declined, so a faint fit is better than none."""
    if not stage.colleagues:
        return None
    best, fit = stage.ranked(fits)[0]
    if fit >= 1:
        return best
    return stage.generalist() or (best if fit >= _FAINT_FIT else None)


def _decide(stage: Stage, reading: Reading) -> tuple[Decision, Sequence[str], str]:
    speaker = stage.speaker
    if stage.favoured and _follows_up_with(stage.favoured, stage, reading):
        return "hand_off", (stage.favoured,), "follows up on a colleague's subject"
    if reading.small_talk:
        return "stay", (), "small talk, or no subject of its own"
    if takers := _takers(stage, reading):
        if len(takers) > 1:
            return "choose", takers, "a close call"
        return "hand_off", takers, "fits a colleague best"
    if reading.answers:
        return "stay", (), "answers the speaker's question"
    if reading.is_remark_to(speaker.id):
        return "stay", (), "a remark to the speaker"
    best = max(reading.fits.values())
    # Turning away a member who asked the right persona costs more than a try at a stray question.
    if reading.fits[speaker.id] >= min(1, max(_BENEFIT_OF_DOUBT, best / _LEAD_AT_OPENING)):
        return "stay", (), "fits the speaker"
    if _takes_anything(speaker) or _has_documents_only(speaker):
        return "stay", (), "no colleague clearly fits"
    if _continues(stage, reading):
        return "stay", (), "continues the conversation"
    # A speaker with documents keeps the message, to search them.
    if not speaker.knowledge and (generalist := stage.generalist()):
        return "hand_off", (generalist,), "a colleague takes any subject"
    return "nobody", (), "fits nobody"


def _takers(stage: Stage, reading: Reading) -> list[str]:
    """The colleague who is far enough ahead of the speaker, with any who tie."""
    ranked = stage.ranked(reading.fits)[:_MOST_CHOICES]
    if reading.answers:
        # An answer may mention anything: "since my holiday" is no question for HR.
        ranked = [each for each in ranked if each[0] == stage.favoured and not cues.is_fragment(reading.text)]
    needed = _needed(stage.speaker, reading)
    return [persona for persona, fit in ranked if fit >= needed and fit * _TIE > ranked[0][1]]


def _needed(speaker: Persona, reading: Reading) -> float:
    hold = reading.hold(speaker.id)
    if reading.answers:
        return _LEAD_OF_REMARK * max(hold, 1)
    if reading.is_remark_to(speaker.id):
        return _LEAD_OF_REMARK * hold
    least = _CLEAR_FIT if _takes_anything(speaker) else 1
    if reading.asked or reading.follows_up:
        return _LEAD_OF_FOLLOW_UP * max(hold, 1)
    if reading.fits_in_context:
        return max(least, hold * _LEAD_IN_CONVERSATION)
    if _has_documents_only(speaker) and not cues.is_command(reading.text):
        # Its documents would not answer, so a colleague who is well ahead is the better guess.
        # Nobody's would answer "set a timer".
        least = min(least, max(_LIKELY_FIT, hold * _LEAD_OF_LIKELY_FIT))
    return max(least, hold * _LEAD_AT_OPENING)


def _follows_up_with(colleague: str, stage: Stage, reading: Reading) -> bool:
    """A question such as "does it cost anything?" fits only in the light of what came before."""
    if reading.asked or not reading.follows_up or all(each.id != colleague for each in stage.colleagues):
        return False
    speaker, text = stage.speaker.id, reading.text
    wants_more = cues.is_question(text) or (cues.is_request(text) and reading.fits[colleague] * _FAVOUR >= 1)
    return (
        (cues.reports_failure(text) or (wants_more and not reading.small_talk))
        and reading.fits_in_context[colleague] >= _LEAD_IN_CONVERSATION * max(reading.hold(speaker), 1)
        and reading.fits[speaker] < max(_CLEAR_FIT, reading.fits[colleague])
        and max(reading.fits.values()) < _LEAD_OF_FOLLOW_UP * reading.hold(colleague)
    )


def _continues(stage: Stage, reading: Reading) -> bool:
    """Mid-conversation, only a request that stands alone and is far from everyone is nobody's job."""
    if reading.follows_up:
        return True
    return bool(reading.fits_in_context) and (
        not cues.is_question(reading.text)
        or reading.fits[stage.speaker.id] >= _RELATED_FIT
        or any(reading.fits[each.id] >= 1 for each in stage.colleagues)
    )


def _takes_anything(persona: Persona) -> bool:
    return not (persona.scope.examples or persona.scope.out_of_scope or persona.knowledge)


def _has_documents_only(persona: Persona) -> bool:
    return bool(persona.knowledge) and not persona.scope.examples


def _best_first(fits: Mapping[str, float]) -> list[tuple[str, float]]:
    return sorted(fits.items(), key=lambda pair: -pair[1])
