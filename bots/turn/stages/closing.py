"""Dresses the answer with sources, notes and buttons, and addresses it to its audience."""

from collections.abc import Sequence
from dataclasses import replace

from bots.chat.outbound import Button, Post, Source
from bots.conversation import trace as steps
from bots.conversation.buttons import CastVote, Escalate, MarkSolved, PostDraft, Reveal, ShowPassages
from bots.conversation.events import Begin, Finish, Recipient, Text
from bots.knowledge.passage import Passage
from bots.knowledge.sources.threads import thread_sources
from bots.text.formatting import fill, plain
from bots.turn.moves import SILENCE, Answer
from bots.turn.stages.cameos import leave, stage_directions
from bots.turn.stages.nudges import intent_in
from bots.turn.stages.other_passages import in_full, references
from bots.turn.stages.overhearing import may_be_chatter
from bots.turn.stages.staff import can_escalate, escalate, report_budget, tell_staff
from bots.turn.stages.supporting import offer_support
from bots.turn.turn import Turn, speaker_of
from bots.util import codec

UNANSWERED = ("unknown", "out_of_scope")
_OUTSIDE_ANY_WORKSPACE = ("not_served", "which_workspace", "ask_in_workspace")
_DRAFT_QUESTION_WIDTH = 300
_COUNTED_AS = {"model": "written", "quotation": "quoted", None: "suggested"}


async def close(turn: Turn, answer: Answer) -> Answer:
    if may_be_chatter(turn, answer):
        answer = SILENCE
    answer = replace(
        answer,
        sources=(*answer.sources, *sources_of(turn, answer.passages)),
        asks=answer.asks or bool(turn.output.offers),
    )
    turn.trace.outcome, turn.output.cited = answer.outcome, answer.sources
    is_own_question = not (turn.verdict.social or turn.borrowed or intent_in(turn, turn.text))
    is_kept = answer.outcome in ("answered", "fallback", *UNANSWERED) and is_own_question
    turn.output.question = turn.text if is_kept else None
    if answer.outcome not in ("ignored", "cued"):
        turn.spend.count(turn.speaker.id, answer.outcome)
    if answer.by or answer.suggested:
        turn.spend.count(turn.speaker.id, _COUNTED_AS[answer.by])
    if turn.job.overheard:
        answer = _if_wanted(turn, answer)
    if answer.text and turn.job.trial and not (turn.private or turn.job.refusal):
        _send_draft(turn, answer)
        answer = replace(answer, text="")
    await offer_support(turn, answer)
    if answer.text:
        answer = stage_directions(turn, answer)
        _say(turn, answer)
        _remember(turn, answer)
    else:
        leave(turn)
    await report_budget(turn)
    for event in turn.output.afterwards:
        turn.output.emit(event)
    return answer


def sources_of(turn: Turn, passages: Sequence[Passage]) -> list[Source]:
    sources = (
        Source(document=passage.document, title=passage.title, url=turn.shelf.url(turn.speaker.id, passage))
        for passage in passages
    )
    return list(dict.fromkeys(sources))


def _if_wanted(turn: Turn, answer: Answer) -> Answer:
    """Nobody asked the bot, so it speaks only to help. In a trial, nothing private may go unseen."""
    if answer.outcome == "crisis":
        return answer
    if answer.outcome in ("answered", "deflected") and not (turn.job.trial and turn.private):
        return answer
    on_unknown = turn.workspace.channel(turn.place).on_unknown
    unanswered = answer.outcome in (*UNANSWERED, "fallback") and not turn.stale
    if unanswered and on_unknown != "quiet" and can_escalate(turn) and not turn.private:
        if on_unknown == "escalate":
            called = escalate(turn, private=False)
            return replace(answer, text=f"{answer.text}\n\n{called.text}") if answer.suggested else called
        if not answer.suggested:
            return replace(answer, outcome="unknown", text=turn.phrasebook.lines.offer_a_person)
    if answer.suggested and on_unknown != "quiet" and not turn.private:
        return answer
    if answer.text:
        turn.trace.note(steps.Close(quiet="it was overheard, and there is no answer to give"))
    return replace(answer, text="", suggested=())


def _send_draft(turn: Turn, answer: Answer) -> None:
    lines = turn.phrasebook.lines
    draft = PostDraft(persona=turn.speaker.id, text=answer.text, sources=answer.sources)
    question = plain(turn.text, _DRAFT_QUESTION_WIDTH)
    titles = "; ".join(source.title for source in answer.sources)
    shown = f"**{turn.speaker.name}:** {answer.text}" + (f"\n\n*{titles}*" if titles else "")
    text = fill(
        lines.staff_draft, member=plain(turn.member.name), link=turn.link(), question=question, draft=shown
    )
    tell_staff(turn, text, buttons=(turn.cue_button(lines.staff_post_button, draft, style="primary"),))
    turn.output.review = "draft"
    has_staff = turn.workspace.staff_place(turn.speaker)
    turn.trace.note(
        steps.Close(quiet="trial: the draft went to staff" if has_staff else "trial, with no staff channel")
    )


def _say(turn: Turn, answer: Answer) -> None:
    notes = [*answer.notes, *turn.output.notes]
    if turn.output.masked:
        notes.append(fill(turn.phrasebook.safety_lines.masked, kinds=", ".join(turn.output.masked)))
    finish = Finish(
        sources=answer.sources,
        notes=tuple(notes),
        buttons=(
            *turn.output.offers,
            *answer.buttons,
            *_passage_button(turn, answer),
            *_feedback_buttons(turn, answer),
            *_solved_button(turn, answer),
        ),
        files=tuple(turn.output.files),
        private=turn.private,
    )
    _limit_passage_buttons(turn)
    speaker = None if turn.job.refusal in _OUTSIDE_ANY_WORKSPACE else speaker_of(turn.speaker)
    if turn.goes_by_dm:
        shared = {name: getattr(finish, name) for name in ("sources", "notes", "buttons", "files", "private")}
        finish = _with_stand_ins(turn, answer, finish, Post(text=answer.text, speaker=speaker, **shared))
    audience: Recipient = "asker" if turn.goes_by_dm else "everyone"
    turn.output.emit(Begin(speaker=speaker, audience=audience, titled=answer.outcome != "blocked"))
    turn.output.emit(Text(answer.text))
    turn.output.emit(finish)


def _with_stand_ins(turn: Turn, answer: Answer, finish: Finish, post: Post) -> Finish:
    """What the channel sees comes from the host, and so does not tell what the matter is."""
    if answer.outcome == "crisis":
        return replace(finish, otherwise=replace(post, private=False))
    lines, host = turn.phrasebook.lines, speaker_of(turn.host)
    waiting = Reveal(post=post, limits=turn.audience.stored_limits)
    reveal = turn.button(lines.open_privately_button, waiting, style="primary")
    return replace(
        finish,
        pointer=None if turn.job.overheard or turn.job.cue else Post(text=lines.sent_privately, speaker=host),
        otherwise=Post(text=lines.open_privately, speaker=host, buttons=(reveal,)),
    )


def _passage_button(turn: Turn, answer: Answer) -> list[Button]:
    offered = (*answer.passages, *answer.suggested)
    shown = [passage for passage in offered if not turn.shelf.url(turn.speaker.id, passage)]
    if not shown:
        return []
    data = in_full(shown, private=turn.is_confidential)
    lines = turn.phrasebook.lines
    label = lines.closest_passage_button if answer.suggested else lines.show_passage_button
    return [turn.button(label, data)]


def _limit_passage_buttons(turn: Turn) -> None:
    """Whichever stage made them, they keep the reply's limits, which are checked again at each press."""
    rows = turn.output.buttons
    for row, shown in ShowPassages.among(rows):
        limited = replace(shown, limits=turn.audience.stored_limits)
        rows[rows.index(row)] = replace(row, data=codec.dump(limited))


def _feedback_buttons(turn: Turn, answer: Answer) -> list[Button]:
    if turn.job.scene:
        return []
    lines, buttons = turn.phrasebook.lines, []
    posted_draft = answer.outcome == "cued" and answer.remembered
    is_answer = (answer.outcome == "answered" or posted_draft) and not (turn.verdict.social or answer.asks)
    if is_answer:
        up = CastVote(persona=turn.speaker.id, helpful=True)
        down = replace(up, helpful=False, others=references(answer.others))
        buttons += [turn.button(lines.helpful_button, up), turn.button(lines.not_helpful_button, down)]
    if (
        (is_answer or answer.outcome in UNANSWERED)
        and can_escalate(turn)
        and "escalated" not in turn.output.changes
    ):
        data = Escalate(persona=turn.speaker.id, private=turn.private)
        buttons.append(turn.cue_button(lines.ask_a_person_button, data))
    return buttons


def _solved_button(turn: Turn, answer: Answer) -> list[Button]:
    """Where it is left to people, in a channel whose solved threads are kept."""
    place = turn.job.reply_place
    is_left = answer.outcome in UNANSWERED or turn.output.changes.get("escalated")
    if not (is_left and place.thread) or turn.job.alone or turn.private or turn.job.scene:
        return []
    if place.channel not in thread_sources(turn.cast, turn.workspace.pins):
        return []
    return [
        turn.button(
            turn.phrasebook.lines.solved_button, MarkSolved(channel=place.channel, thread=place.thread)
        )
    ]


def _remember(turn: Turn, answer: Answer) -> None:
    if turn.job.overheard and not turn.private:
        turn.output.changes["asker"] = turn.conversation.asker or turn.member.id
    if not answer.remembered:
        return
    turn.part.asked = answer.asks
    same_subject = turn.job.cue or turn.verdict.social or turn.verdict.type == "continuation"
    if not (answer.passages or answer.suggested or answer.asks or same_subject):
        turn.part.passages = []
    is_new = all(line.message != turn.job.message.id for line in (*turn.history, *turn.output.exchange))
    if is_new and turn.text and not turn.borrowed:
        turn.output.exchange.append(turn.line("user", turn.text))
    turn.output.exchange.append(turn.line("assistant", answer.text))
