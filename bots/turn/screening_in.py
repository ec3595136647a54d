"""The incoming filter: a cry for help first, then limits, then what is refused."""

from bots import codec
from bots.safety.checking import CheckFailed, check_message, combine
from bots.turn.moves import SILENCE, Answer, notice
from bots.turn.staff import tell_staff
from bots.turn.turn import Turn
from bots.wording import fill

_CHECKED_LINES = 4


async def screen_in(turn: Turn) -> Answer | None:
    turn.verdict = await turn.snapshot.screen.classify(
        turn.text,
        turn.vector,
        persona=turn.speaker,
        has_history=bool(turn.history or turn.conversation.summary),
    )
    answer = _judge(turn) or await _second_opinion(turn)
    verdict = turn.verdict
    turn.trace.note(
        "screen in",
        safety=verdict.safety,
        concern=verdict.concern,
        topic=verdict.topic,
        type=verdict.social or verdict.type,
        because=verdict.reason,
        masked=list(turn.masked),
        refusal="stale" if turn.stale else turn.job.refusal,
        ignored="it is neither a question nor a problem" if answer is SILENCE else None,
    )
    return answer


def _judge(turn: Turn) -> Answer | None:
    concern, lines = turn.verdict.concern, turn.phrasebook.lines
    if concern == "crisis":
        return _comfort(turn)
    if turn.job.refusal == "which_workspace":
        job = codec.dump(turn.job)
        choices = (
            turn.button("home", name, {"workspace": key, "job": job}) for key, name in turn.job.workspaces
        )
        return notice(lines.which_workspace, "clarify", buttons=tuple(choices))
    if turn.job.refusal:
        return notice(getattr(lines, turn.job.refusal), "blocked")
    if turn.stale:
        return notice(lines.stale, "fallback")
    if concern:
        return notice(getattr(turn.phrasebook.safety_lines, concern), "blocked")
    if turn.job.overheard and (turn.verdict.social or not turn.verdict.wants_help):
        return SILENCE
    return None


async def _second_opinion(turn: Turn) -> Answer | None:
    model = turn.checker()
    if model is None or not turn.text.strip():
        return None
    try:
        checked = await check_message(
            model,
            turn.text,
            persona=turn.speaker,
            history=[line.text for line in turn.history[-_CHECKED_LINES:]],
            settings=turn.settings.safety,
            prompts=turn.phrasebook.safety_prompts,
        )
    except CheckFailed as error:
        turn.trace.note("check", error=str(error))
        # Past a budget no model writes anything, and quotations need no second opinion.
        return None if turn.spend.spent else notice(turn.phrasebook.safety_lines.check_failed, "blocked")
    turn.verdict = combine(turn.verdict, checked)
    return _judge(turn)


def _comfort(turn: Turn) -> Answer:
    turn.confided = True
    if turn.settings.safety.alert_staff:
        alert = fill(turn.phrasebook.lines.staff_crisis, member=turn.member.name, link=turn.link())
        tell_staff(turn, alert, urgent=True)
    return notice(turn.settings.crisis_reply or turn.phrasebook.safety_lines.crisis, "crisis")
