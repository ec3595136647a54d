"""Answering a question that once went unanswered, after staff have pressed the button for it."""

from dataclasses import replace

from bots.chat.inbound import Member, Place
from bots.chat.platform import Refused, Unavailable
from bots.conversation import trace as steps
from bots.conversation.buttons import ComeBack
from bots.conversation.job import Cue
from bots.knowledge.faq import limits_of
from bots.knowledge.limits import Reader
from bots.knowledge.passage import Passage
from bots.knowledge.shelf import Shelf
from bots.turn.agent.retrieving import remember, rest_on
from bots.turn.moves import SILENCE, Answer
from bots.turn.stages.cameos import leave
from bots.turn.turn import Turn
from bots.util.retry import retry
from storage import traces


async def come_back(turn: Turn, cue: Cue) -> Answer:
    """All is checked anew: the post may have waited, and whoever asked for it may not have had a platform."""
    back, workspace, lines = ComeBack.of(cue), turn.workspace, turn.phrasebook.lines
    place, asker = await retry(lambda: _as_they_are_now(turn), on=Unavailable)
    if not (place and asker):
        return _dropped(turn, "the asker or the bot is no longer there")
    if back.speaker not in turn.cast or not workspace.listens(place) or workspace.excludes(place, asker):
        return _dropped(turn, "that persona no longer answers the asker there")
    reader = replace(turn.reader, roles=asker.roles)
    passages = quoted_passages(turn.shelf, back, reader)
    entry = next((each for each in workspace.faq.entries if each.id == back.answer), None)
    is_approved = entry and entry.answer == back.text and not entry.expired(turn.now)
    if not (passages or (entry and is_approved and limits_of(entry).allows(reader))):
        return _dropped(turn, "the answer has changed or gone, or is not for the asker there")
    leave(turn)
    turn.stage.speaker = turn.cast[back.speaker]
    if entry:
        turn.audience.narrow(limits_of(entry))
        turn.output.draws_on(entry)
    rest_on(turn, turn.speaker, passages)
    remember(turn, passages)
    turn.output.changes["asker"] = turn.conversation.asker or asker.id
    channel, message = place.channel, turn.job.message.id
    turn.output.writes.append(
        lambda connection: traces.set_gap(connection, workspace.id, channel, message, gap=False)
    )
    return Answer(
        outcome="cued",
        text=f"{lines.coming_back}\n\n{back.text}".strip(),
        passages=passages,
        notes=(lines.approved_answer,) if entry else (),
    )


def quoted_passages(shelf: Shelf, back: ComeBack, reader: Reader) -> tuple[Passage, ...]:
    """Empty unless all of them are unchanged, and open to the reader."""
    found = {
        (document, passage.digest): passage
        for document in {document for document, _ in back.passages}
        for passage in shelf.read(back.speaker, reader, document)
    }
    return tuple(found[key] for key in back.passages) if found.keys() >= set(back.passages) else ()


async def _as_they_are_now(turn: Turn) -> tuple[Place | None, Member | None]:
    """The channel may have been shared since, and the asker may have lost a role or left."""
    platform, workspace = turn.core.platforms[turn.place.platform], turn.workspace.id
    try:
        listed = (each for each in await platform.channels(workspace) if each.channel == turn.place.channel)
        return next(listed, None), await platform.member(workspace, turn.member.id)
    except Refused:
        return None, None


def _dropped(turn: Turn, why: str) -> Answer:
    turn.trace.note(steps.Close(quiet=f"staff asked to come back to it, but {why}"))
    return SILENCE
