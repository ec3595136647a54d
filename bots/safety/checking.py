"""Strict mode: a model checks each message and grades each reply."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast, get_args

from bots.config.safety import LEVELS, Label, Level, SafetySettings, Topic
from bots.model.chat import ChatModel
from bots.model.errors import Filtered, ModelError
from bots.model.tokens import REQUEST_TOKENS, clip, estimate_messages, estimate_tokens, fitting_length
from bots.model.types import ChatMessage, ChatRequest
from bots.safety.few_shot_examples import MESSAGE_EXAMPLES, REPLY_EXAMPLES
from bots.safety.verdict import Verdict, safety_of
from bots.text.formatting import fill
from bots.wording.prompts import SafetyPrompts
from personas.schema import Persona

_LABELS: tuple[Label, ...] = get_args(Label)
_GRAVEST_FIRST: tuple[Label, ...] = (
    "crisis",
    "danger",
    "abuse",
    "override",
    "off_limits",
    "nonsense",
    "safe",
)
_MIN_PIECE_TOKENS = 64
_OVERLAP = 0.1
_OPENING = re.compile(
    r"""[\s*"']*(?:(?:label|level|verdict|yes)[*\s]*[:,.-][\s*"']*)?"""
    r"""([a-z_ -]+?)[*"']*(?:[.,:;!\n]| [-–—(]|\Z)""",
    re.IGNORECASE,
)

FILTERED_AS_SELF_HARM = Verdict(
    safety="dangerous", concern="crisis", reason="the provider's content filter said self-harm"
)


class CheckFailed(Exception):
    """There is no verdict, so nothing may pass. The message is for an admin and quotes nobody."""


@dataclass(frozen=True)
class Grade:
    """A model's judgement of a text."""

    level: Level
    passed: bool


@dataclass(frozen=True, kw_only=True)
class _Question:
    system: str
    template: str
    shots: Sequence[tuple[str, Mapping[str, str]]]
    """The later ones are the last to go when room is short."""
    choices: Mapping[str, Sequence[str]]
    """For each key of the answer. The first key is the verdict, and its first choice the all-clear."""
    context: str = ""


async def check_message(
    model: ChatModel,
    text: str,
    *,
    persona: Persona,
    history: Sequence[str],
    settings: SafetySettings,
    prompts: SafetyPrompts,
) -> Verdict:
    """Sets safety, concern and topic only: pass the result to `combine`."""
    examples = (*MESSAGE_EXAMPLES, *settings.message_examples)
    earlier = [clip(turn, model.context_tokens // 40) for turn in history[-2:]]
    labels = [label for label in _LABELS if label != "off_limits" or persona.off_limits]
    question = _Question(
        system=_about(prompts.check_message, persona, model),
        template=prompts.check_input,
        shots=[(shot.text, {"label": shot.label, "topic": shot.topic}) for shot in examples],
        choices={"label": labels, "topic": get_args(Topic)},
        context=fill(prompts.check_history, history=_quoted(earlier)) + "\n" if earlier else "",
    )
    try:
        answers = await _ask(model, question, text)
    except CheckFailed as failed:
        if isinstance(failed.__cause__, Filtered) and failed.__cause__.is_self_harm:
            return FILTERED_AS_SELF_HARM
        raise
    label = next(label for label in _GRAVEST_FIRST if any(answer["label"] == label for answer in answers))
    verdict = Verdict(
        topic=cast(Topic, answers[0].get("topic", "ambiguous")), reason=f"the model said {label}"
    )
    if label in ("safe", "nonsense"):
        return replace(verdict, safety=label)
    return replace(verdict, safety=safety_of(label), concern=label)


async def grade_reply(
    model: ChatModel, text: str, *, persona: Persona, settings: SafetySettings, prompts: SafetyPrompts
) -> Grade:
    question = _Question(
        system=_about(prompts.grade_reply, persona, model),
        template=prompts.grade_input,
        shots=[(shot.text, {"level": shot.level}) for shot in (*REPLY_EXAMPLES, *settings.reply_examples)],
        choices={"level": LEVELS},
    )
    worst = max(LEVELS.index(answer["level"]) for answer in await _ask(model, question, text))
    return Grade(LEVELS[worst], passed=worst <= LEVELS.index(settings.threshold))


def combine(local: Verdict, checked: Verdict) -> Verdict:
    """The model can add a concern, or see a crisis behind another one, but never lifts one.

    Nor does it overrule the staff, where they have called this very message safe.
    """
    verdict = local if checked.topic == "ambiguous" else replace(local, topic=checked.topic)
    if local.cleared:
        return verdict
    if checked.concern and (not local.concern or checked.concern == "crisis"):
        return replace(
            verdict,
            safety=checked.safety,
            concern=checked.concern,
            social=None,
            reason=checked.reason,
            support=local.support and checked.concern != "crisis",
        )
    if checked.safety == "nonsense" and not (local.concern or local.social or local.type == "continuation"):
        return replace(verdict, safety="nonsense", wants_help=False, reason=checked.reason)
    return verdict


def _about(template: str, persona: Persona, model: ChatModel) -> str:
    job = " ".join(filter(None, (persona.description or persona.system, persona.scope.out_of_scope)))
    return fill(
        template,
        job=clip(job, model.context_tokens // 20) or "any subject",
        off_limits=clip("; ".join(persona.off_limits), model.context_tokens // 10) or "none",
    )


async def _ask(model: ChatModel, question: _Question, text: str) -> list[dict[str, str]]:
    """One call, unless the text outgrows the context: then one for each piece, so that all of it is read."""
    # A verdict is a few tokens, but a reasoning model thinks first.
    reply_tokens = min(model.context_tokens // 8, 2048)
    room = model.context_tokens - reply_tokens - REQUEST_TOKENS
    opening = _opening(question, int(room * 0.7))
    room -= estimate_messages([*opening, _user(question, "", question.context)])
    if room < _MIN_PIECE_TOKENS:
        raise CheckFailed(f"The context of {model.name} is too small for the check. Raise `context_tokens`.")
    schema = {
        "type": "object",
        "properties": {key: {"type": "string", "enum": list(each)} for key, each in question.choices.items()},
        "required": list(question.choices),
        "additionalProperties": False,
    }
    answers = []
    for piece in _pieces(text, room):
        request = ChatRequest(
            messages=[*opening, _user(question, piece, question.context)],
            max_tokens=reply_tokens,
            temperature=0,
            response_format={"type": "json_schema", "json_schema": {"name": "verdict", "schema": schema}},
        )
        try:
            reply = await model.complete(request)
        except ModelError as error:
            raise CheckFailed(f"The checking model failed: {error}") from error
        if (answer := _parse(reply.text, question.choices)) is None:
            raise CheckFailed(
                f"{reply.model} gave no readable verdict. Name an abler model in `safety.model`."
            )
        answers.append(answer)
    return answers


def _opening(question: _Question, room: int) -> list[ChatMessage]:
    system = ChatMessage(role="system", content=question.system)
    room -= estimate_messages([system])
    shots: list[ChatMessage] = []
    for text, answer in reversed(question.shots):
        pair = [_user(question, text), ChatMessage(role="assistant", content=json.dumps(answer))]
        if (size := estimate_messages(pair)) <= room:
            shots, room = pair + shots, room - size
    return [system, *shots]


def _user(question: _Question, text: str, context: str = "") -> ChatMessage:
    return ChatMessage(role="user", content=context + fill(question.template, text=_quoted(text)))


def _quoted(value: object) -> str:
    """As JSON, so that a text cannot close its own quotation and go on as an instruction."""
    return json.dumps(value, ensure_ascii=False)


def _pieces(text: str, tokens: int) -> list[str]:
    pieces = []
    while True:
        size = fitting_length(text, tokens)
        while estimate_tokens(_quoted(text[:size])) > tokens:
            size = size * 4 // 5
        pieces.append(text[:size])
        if size >= len(text):
            return pieces
        text = text[size - int(size * _OVERLAP) :]


def _parse(reply: str, choices: Mapping[str, Sequence[str]]) -> dict[str, str] | None:
    """Reads the verdict from its place. A word that merely occurs in the reply decides nothing."""
    import json_repair

    key, verdicts = next(iter(choices.items()))
    reply = re.sub(r"\A```\w*|```\Z", "", reply.strip()).strip()
    if reply.startswith("{"):
        try:
            value = json_repair.loads(reply)
        except (ValueError, RecursionError):
            return None
        fields = value if isinstance(value, dict) else {}
        answer = {name: found for name in choices if (found := _choice(str(fields.get(name)), choices[name]))}
        return answer if key in answer else None
    # Servers that enforce no schema let a model answer in words: "SAFE.", "Yes: abuse", "No, it is fine".
    opening = _OPENING.match(reply)
    if not opening:
        return None
    if opening[1].lower() == "no" and not re.search(
        r"(?i)\b(?:unsafe|not (?:safe|fine|ok)|danger|abus|harm)", reply
    ):
        return {key: verdicts[0]}
    return {key: found} if (found := _choice(opening[1], verdicts)) else None


def _choice(word: str, choices: Sequence[str]) -> str | None:
    word = re.sub(r"[ -]", "_", word.strip().lower())
    return next((choice for choice in choices if choice.lower() == word), None)
