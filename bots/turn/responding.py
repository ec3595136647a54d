"""The speaker's answer: from its model, else quoted from its documents, else canned."""

import logging
from dataclasses import replace

from bots.knowledge.search.findings import Findings
from bots.knowledge.search.quoting import quote
from bots.model.errors import ModelError
from bots.turn.canned import canned, puzzled
from bots.turn.generating import generate
from bots.turn.grounding import worth_asking
from bots.turn.moves import SILENCE, Answer, Move
from bots.turn.naming import question_of
from bots.turn.overhearing import is_none_of_ours
from bots.turn.retrieving import NOTHING, last_passages, remember, rest_on, retrieve, said_before
from bots.turn.routing import hand_to
from bots.turn.turn import Turn

log = logging.getLogger(__name__)


async def respond(turn: Turn) -> Move:
    if answer := await puzzled(turn):
        return answer
    model = None if turn.spend.spent else turn.model(turn.speaker)
    findings = await _find(turn, thorough=model is None)
    promising = findings.plausible if model else findings.answers
    if not promising and (colleague := await _colleague_who_knows(turn, findings)):
        return hand_to(turn, colleague)
    if is_none_of_ours(turn, findings):
        return SILENCE
    if model and worth_asking(turn, model, findings):
        try:
            return await generate(turn, model, findings) or await canned(turn)
        except ModelError as error:
            turn.trace.note("respond", model=model.name, error=str(error))
            if not turn.spend.spent:
                log.warning("%s answers without its model. %s", turn.speaker.name, error)
        findings = await _find(turn, thorough=True)
    return await _quotation(turn, findings) or _with_closest(turn, await canned(turn), findings)


async def _find(turn: Turn, *, thorough: bool) -> Findings:
    if turn.verdict.social or not turn.text.strip():
        return NOTHING
    if turn.verdict.type == "continuation" and turn.part.passages:
        return last_passages(turn)
    cameo = turn.part.cameo
    request = cameo.briefing.request if turn.entrance and cameo and cameo.briefing else turn.text
    if request != turn.text:
        # The host's model has put the request so that it stands alone.
        findings = await retrieve(turn, turn.speaker, thorough=thorough, question=request)
        if findings.plausible:
            return findings
    findings = await retrieve(turn, turn.speaker, thorough=thorough)
    # An answer to the model's own question, such as "the second", finds nothing by itself.
    return last_passages(turn) if turn.was_asked and not (thorough or findings.plausible) else findings


async def _colleague_who_knows(turn: Turn, own: Findings) -> str | None:
    """The router goes by likeness. A colleague's document that answers is better evidence."""
    if turn.runner_up is None or not (turn.has_documents or turn.nobodys_job):
        return None
    theirs = await retrieve(turn, turn.cast[turn.runner_up], thorough=True)
    return turn.runner_up if theirs.answers and theirs.confidence > own.confidence else None


async def _quotation(turn: Turn, findings: Findings) -> Answer | None:
    if not findings.answers:
        return None
    if turn.verdict.type == "continuation" and turn.part.passages:
        return _more(turn, findings)
    quotation = await quote(
        turn.snapshot.finder, turn.shelf.index, question_of(turn), findings, history=said_before(turn)
    )
    rest_on(turn, turn.speaker, quotation.passages)
    remember(turn, quotation.passages, quoted_whole=quotation.whole)
    turn.trace.note("respond", by="quoting")
    return Answer(outcome="answered", text=quotation.text, passages=quotation.passages)


def _with_closest(turn: Turn, answer: Answer, findings: Findings) -> Answer:
    if answer.outcome != "unknown" or not findings.plausible:
        return answer
    closest = findings.hits[0].passage
    return answer if turn.shelf.limits(turn.speaker.id, closest).roles else replace(answer, closest=closest)


def _more(turn: Turn, findings: Findings) -> Answer:
    """The whole of the passage last quoted, and after that the next one in its document."""
    document, position = turn.part.passages[0]
    wanted = (document, position + turn.part.quoted_whole)
    passages = tuple(
        hit.passage for hit in findings.hits if (hit.passage.document, hit.passage.position) == wanted
    )
    if not passages:
        return Answer(outcome="fallback", text=turn.phrasebook.lines.nothing_more, screened=True)
    rest_on(turn, turn.speaker, passages)
    remember(turn, passages, quoted_whole=True)
    turn.trace.note("respond", by="quoting further")
    heading = f"**{passages[0].headings[-1]}**\n\n" if passages[0].headings else ""
    return Answer(outcome="answered", text=heading + passages[0].text, passages=passages)
