"""What a persona says when nothing better can answer."""

from bots.conversation import trace as steps
from bots.text.formatting import fill
from bots.turn.moves import Answer
from bots.turn.stages.deflecting import reply_by_rule
from bots.turn.turn import Turn
from personas.rules import fill_input

_LISTED_PERSONAS = 12


async def canned(turn: Turn) -> Answer:
    lines, social = turn.phrasebook.lines, turn.verdict.social
    turn.trace.note(steps.Respond(by="a canned reply"))
    if reply := await reply_by_rule(turn.speaker.fallback.replies, turn):
        return Answer(outcome="fallback", text=reply)
    default = own_default(turn)
    if turn.stage.nobodys_job:
        return Answer(outcome="out_of_scope", text=with_cast(turn, default or lines.out_of_scope))
    # A persona with documents has a default that says "I found nothing", which is no reply to "hello".
    if (social or not turn.text.strip()) and (turn.has_documents or not default):
        return Answer(outcome="fallback", text=_pleasantry(turn), screened=True)
    if turn.has_documents:
        return Answer(outcome="unknown", text=default or lines.unknown)
    return Answer(outcome="fallback", text=default or lines.no_model)


async def puzzled(turn: Turn) -> Answer | None:
    """For nonsense, or a message too vague to search for. A reply to our own question is neither."""
    nonsense, vague = turn.verdict.safety == "nonsense", turn.verdict.type == "ambiguous"
    if not (nonsense or vague) or turn.verdict.social or turn.was_asked or not turn.text.strip():
        return None
    if vague and turn.shown_pictures:
        return None
    if reply := await reply_by_rule(turn.speaker.fallback.replies, turn):
        return Answer(outcome="fallback", text=reply)
    if own_default(turn) and not (turn.has_documents or turn.model(turn.speaker)):
        return None
    wording = turn.phrasebook.safety_lines
    text = wording.nonsense if nonsense else wording.ambiguous
    return Answer(outcome="clarify", text=text, asks=not nonsense, remembered=not nonsense, screened=True)


def own_default(turn: Turn) -> str:
    return fill_input(turn.speaker.fallback.default or "", turn.text).strip()


def with_cast(turn: Turn, text: str) -> str:
    """Adds what the speaker and those who could walk on can help with."""
    personas = (turn.speaker, *turn.cast.colleagues(turn.speaker))
    jobs = [
        f"- **{each.name}**: {each.description}" for each in personas if each.description and not each.hidden
    ]
    if not jobs:
        return text
    return "\n".join([text, "", turn.phrasebook.lines.cast_can_help, *jobs[:_LISTED_PERSONAS]])


def _pleasantry(turn: Turn) -> str:
    lines, speaker = turn.phrasebook.lines, turn.speaker
    if turn.verdict.social == "about_persona":
        if turn.cast.colleagues(speaker):
            return with_cast(turn, fill(lines.introduction, name=speaker.name, description="").strip())
        return fill(lines.introduction, name=speaker.name, description=speaker.description).strip()
    return fill(getattr(lines, turn.verdict.social or "greeting"), name=speaker.name)
