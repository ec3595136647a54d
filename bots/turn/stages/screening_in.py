"""The incoming filter: a cry for help first, then limits, then what is refused."""

from bots.conversation import trace as steps
from bots.conversation.buttons import Alarm, ChooseWorkspace
from bots.encoders.embedder import Vector
from bots.safety.checking import FILTERED_AS_SELF_HARM, CheckFailed, check_message, combine
from bots.safety.screen import Circumstances
from bots.text.formatting import fill, plain
from bots.text.out_of_character import in_character
from bots.turn.moves import SILENCE, Answer, notice
from bots.turn.stages.staff import tell_staff
from bots.turn.turn import Turn

_CHECKED_LINES = 4


async def screen_in(turn: Turn) -> Answer | None:
    turn.stage.verdict = await turn.snapshot.screen.classify(
        turn.text,
        persona=turn.speaker,
        has_history=bool(turn.history or turn.conversation.summary),
        circumstances=_circumstances(turn),
    )
    answer = _judge(turn) or await _second_opinion(turn)
    verdict = turn.verdict
    _keep_for_marking(turn)
    turn.trace.note(
        steps.ScreenIn(
            safety=verdict.safety,
            concern=verdict.concern,
            topic=verdict.topic,
            type=verdict.social or verdict.type,
            because=verdict.reason,
            masked=turn.output.masked,
            refusal="stale" if turn.stale else turn.job.refusal,
            ignored="it is neither a question nor a problem" if answer is SILENCE else None,
        )
    )
    return answer


def _circumstances(turn: Turn) -> Circumstances:
    def nearest_passage(vector: Vector) -> float:
        index = turn.shelf.index
        if index.vectors.shape[1] != len(vector):
            return -1
        return float(
            (index.vectors @ vector)[turn.shelf.visible(turn.speaker.id, turn.reader)].max(initial=-1)
        )

    has_files = turn.job.message.attachments and not turn.borrowed
    return Circumstances(
        attached=turn.text.removeprefix(turn.job.message.text.strip()) if has_files else turn.quoted,
        examples=turn.settings.safety.message_examples,
        false_alarms=turn.workspace.false_alarms,
        others=list(
            {line.name for line in turn.history if line.role == "user" and line.member != turn.member.id}
        ),
        out_of_character=turn.speaker.safety == "fiction" and in_character(turn.text) != turn.text.strip(),
        nearest_passage=nearest_passage if turn.has_documents else None,
    )


def _keep_for_marking(turn: Turn) -> None:
    """A stopped message is not stored, so its fingerprints wait in case the staff call it a false alarm.

    They are kept as a button's row, which is erased with the message and with its author.
    """
    verdict, by_staff = turn.verdict, turn.workspace.is_staff(turn.member)
    was_stopped = verdict.concern or verdict.safety == "nonsense"
    # Staff know of a support line, or of a private message, only if it was their own.
    can_be_marked = (
        (was_stopped or verdict.support) if by_staff else was_stopped and not turn.job.confidential
    )
    if can_be_marked and verdict.fingerprints and not turn.borrowed:
        turn.button("", Alarm(fingerprints=[vars(each) for each in verdict.fingerprints]))


def _judge(turn: Turn) -> Answer | None:
    concern, lines = turn.verdict.concern, turn.phrasebook.lines
    if concern == "crisis":
        return _comfort(turn)
    if turn.job.refusal == "which_workspace":
        choices = (
            turn.button(name, ChooseWorkspace(workspace=key, job=turn.job))
            for key, name in turn.job.workspaces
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
        turn.trace.note(steps.Check(error=str(error)))
        # Past a budget no model writes anything, and quotations need no second opinion.
        return None if turn.spend.spent else notice(turn.phrasebook.safety_lines.check_failed, "blocked")
    turn.stage.verdict = combine(turn.verdict, checked)
    return _judge(turn)


def heed_filter(turn: Turn) -> Answer:
    """For when the provider's content filter has seen self-harm where ours did not."""
    turn.stage.verdict = combine(turn.verdict, FILTERED_AS_SELF_HARM)
    return _comfort(turn)


def _comfort(turn: Turn) -> Answer:
    borrowed = (
        line for line in turn.history if turn.borrowed and line.role == "user" and line.text in turn.text
    )
    authors = {line.member: line.name for line in borrowed}
    # Called to someone else's cry, the bot answers in the thread, where its author will see it.
    is_anothers = bool(authors) and turn.member.id not in authors
    turn.audience.narrow(to_asker=not is_anothers)
    if turn.settings.safety.alert_staff:
        name = next(iter(authors.values())) if is_anothers else turn.member.name
        alert = fill(turn.phrasebook.lines.staff_crisis, member=plain(name), link=turn.link())
        tell_staff(turn, alert, urgent=True)
    return notice(turn.settings.crisis_reply or turn.phrasebook.safety_lines.crisis, "crisis")
