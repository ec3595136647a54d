"""A persona that is called by its name answers, whatever the router thinks."""

from dataclasses import replace

from bots.conversation import trace as steps
from bots.conversation.state import Briefing
from bots.text.form import read_form
from bots.turn.agent.retrieving import address_of
from bots.turn.moves import Handoff
from bots.turn.stages.cameos import walk_on
from bots.turn.turn import Turn


def is_called(turn: Turn) -> bool:
    return turn.speaker.id in address_of(turn).to


def call_by_name(turn: Turn) -> None:
    """It comes before the filters and the rules, since those of the persona who was called apply."""
    address = address_of(turn)
    if turn.job.cue or not address.to:
        return
    called = address.to[0]
    turn.trace.note(steps.Naming(called=(called,)))
    if called != turn.speaker.id:
        turn.stage.heard_by.clear()
        briefing = Briefing(
            request=turn.text, reason="The member asked for you by name.", item=turn.part.active_item
        )
        walk_on(turn, Handoff(guest=called, briefing=briefing))
    form = read_form(address.rest, name=turn.speaker.name, has_history=False)
    if turn.part.cameo and (address.summons or form.social == "greeting"):
        turn.part.cameo.invited = True


def reread_without_names(turn: Turn) -> None:
    """The filter took "hi Lyra" and "can I talk to Lyra?" for questions. Both are greetings."""
    address = address_of(turn)
    has_history = bool(turn.history or turn.conversation.summary)
    said = address.rest if any(map(str.isalnum, address.rest)) else ""
    form = read_form(said, name=turn.speaker.name, has_history=has_history)
    social = "greeting" if address.summons and form.social else form.social
    turn.stage.verdict = replace(turn.verdict, type=form.type, social=social)
