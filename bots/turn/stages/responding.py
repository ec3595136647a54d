"""The speaker's answer: from its `ask` function or its model, else quoted from its documents, else canned."""

import logging
from dataclasses import replace

from bots.conversation import trace as steps
from bots.knowledge.search.findings import Findings
from bots.knowledge.search.quoting import quote
from bots.knowledge.search.restating import merged, restate
from bots.model.chat import ChatModel
from bots.model.errors import Filtered, ModelError
from bots.text.formatting import code, fill
from bots.turn.agent.checking import Withheld, grade
from bots.turn.agent.retrieving import (
    NOTHING,
    last_passages,
    others_than,
    passages_to_send,
    question_of,
    remember,
    rest_on,
    retrieve,
    said_before,
    shareable,
)
from bots.turn.moves import SILENCE, Answer, Move, NoAnswer
from bots.turn.stages.cameos import candidates
from bots.turn.stages.canned import canned, puzzled
from bots.turn.stages.overhearing import is_none_of_ours
from bots.turn.stages.routing import hand_to
from bots.turn.stages.screening_in import heed_filter
from bots.turn.stages.screening_out import withhold
from bots.turn.stages.suggesting import with_suggestions
from bots.turn.turn import Turn

log = logging.getLogger(__name__)


async def respond(turn: Turn) -> Move:
    move = await _respond(turn)
    stands_in = isinstance(move, Answer) and (move.by == "quotation" or move.outcome != "answered")
    if stands_in and turn.tool_state.ran and turn.verdict.concern != "crisis":
        # It reads as if nothing had happened, and the member would ask for it again.
        ran = ", ".join(map(code, dict.fromkeys(turn.tool_state.ran)))
        turn.output.notes.append(fill(turn.phrasebook.tool_prompts.ran_before_failing, tools=ran))
    return move


async def _respond(turn: Turn) -> Move:
    if answer := await puzzled(turn):
        return answer
    model = None if turn.spend.spent else turn.model(turn.speaker)
    has_writer = bool(model or turn.speaker.ask)
    findings = await _find(turn, thorough=not has_writer)
    good_enough = findings.promising if has_writer else findings.answers
    if not good_enough and (colleague := await _colleague_who_knows(turn, findings, thorough=not has_writer)):
        return hand_to(turn, colleague)
    if is_none_of_ours(turn, findings):
        return SILENCE
    if turn.speaker.ask:
        if written := await _ask_function(turn, findings):
            return written
        findings = await _find(turn, thorough=True)
    elif model:
        try:
            result, findings = await _ask_model(turn, model, findings)
        except ModelError as error:
            turn.trace.note(steps.Respond(model=model.name, error=str(error)))
            if isinstance(error, Filtered) and error.is_self_harm:
                return heed_filter(turn)
            if not turn.spend.spent:
                log.warning("%s answers without its model. %s", turn.speaker.name, error)
        else:
            if not isinstance(result, NoAnswer):
                return result
            if result is not NoAnswer.INVENTED:
                return await with_suggestions(turn, await canned(turn), findings)
        findings = await _find(turn, thorough=True)
    return await _quotation(turn, findings) or await with_suggestions(turn, await canned(turn), findings)


async def _ask_function(turn: Turn, findings: Findings) -> Answer | None:
    """None if it fails, which is met like a model's failure."""
    from bots.turn.agent.consulting import consult, speakers_consultation
    from bots.turn.agent.grounding import passages_used
    from bots.turn.agent.prompting import as_line
    from bots.turn.agent.reading_replies import asks_back
    from bots.turn.agent.running import Failed
    from bots.turn.agent.workflow import ask_function

    if _is_idle_talk(turn, findings):
        return await canned(turn)
    # The second to answer in a scene finds the message, and the first answer, in the turn's exchange.
    said = (*turn.history, *(line for line in turn.output.exchange if line.role == "assistant"))
    try:
        reply = await ask_function(
            speakers_consultation(turn), consult, question_of(turn), map(as_line, said)
        )
        turn.trace.note(steps.Respond(by=f"the function {turn.speaker.ask}"))
        if reply is None:
            return await with_suggestions(turn, await canned(turn), findings)
        await grade(turn, reply.text)
    except Withheld as withheld:
        return await withhold(turn, withheld)
    except (Failed, ModelError) as error:
        turn.trace.note(steps.Respond(error=str(error)))
        cause = error.error if isinstance(error, Failed) else error
        return heed_filter(turn) if isinstance(cause, Filtered) and cause.is_self_harm else None
    turn.trace.note(steps.ScreenOut(passed=True))
    used = passages_used(reply.text, (), reply.passages)
    remember(turn, used)
    return Answer(
        outcome="answered",
        text=reply.text,
        passages=used,
        others=others_than(used, findings),
        asks=asks_back(reply.text),
        screened=True,
    )


def _is_idle_talk(turn: Turn, findings: Findings) -> bool:
    """It was only overheard, and is not on the speaker's subject."""
    return turn.job.overheard and not findings.on_subject and (turn.has_documents or turn.stage.nobodys_job)


async def _ask_model(turn: Turn, model: ChatModel, findings: Findings) -> tuple[Move | NoAnswer, Findings]:
    """The model may restate the message once: first if the search cannot read it, else on giving up."""
    from bots.turn.stages.generating import generate

    is_in_a_picture = turn.has_documents and any(not each.is_read for each in turn.shown_pictures)
    restates_first = (findings.foreign or is_in_a_picture) and not findings.answers
    if restates_first:
        findings = await _search_again(turn, model, findings) or findings
    if not worth_asking(turn, model, findings):
        return NoAnswer.GAVE_UP, findings
    result = await generate(turn, model, findings)
    if result is not NoAnswer.GAVE_UP or restates_first or turn.job.overheard or not findings.plausible:
        return result, findings
    again = await _search_again(turn, model, findings)
    if again is None:
        return result, findings
    read, found = (
        {(each.document, each.position + piece) for each in sent for piece in range(each.pieces)}
        for sent in (passages_to_send(turn, turn.speaker, each) for each in (findings, again))
    )
    return (result if found <= read else await generate(turn, model, again)), again


async def _search_again(turn: Turn, model: ChatModel, first: Findings) -> Findings | None:
    # The titles guide its wording, and it need not see limited ones for that.
    hits = tuple(hit for hit in first.hits if not turn.shelf.limits(turn.speaker.id, hit.passage))
    prompts = turn.phrasebook.search_prompts
    # One is enough to search by, and fits any context that the answer will.
    unread = [each for each in turn.shown_pictures if not each.is_read][:1]
    try:
        searches = await restate(
            model, question_of(turn), said_before(turn), replace(first, hits=hits), prompts, unread
        )
    except ModelError as error:
        if isinstance(error, Filtered) and error.is_self_harm:
            raise
        turn.trace.note(steps.Respond(model=model.name, error=str(error)))
        return None
    turn.trace.note(steps.Respond(by="restating the question"))
    return merged([await retrieve(turn, turn.speaker, thorough=False, question=each) for each in searches])


async def _find(turn: Turn, *, thorough: bool) -> Findings:
    if turn.verdict.social or not turn.text.strip():
        return NOTHING
    if turn.verdict.type == "continuation" and turn.part.passages:
        return last_passages(turn)
    cameo = turn.part.cameo
    request = cameo.briefing.request if turn.stage.entrance and cameo and cameo.briefing else turn.text
    if request != turn.text:
        # The host's model has put the request so that it stands alone.
        findings = await retrieve(turn, turn.speaker, thorough=thorough, question=request)
        if findings.promising:
            return findings
    findings = await retrieve(turn, turn.speaker, thorough=thorough)
    # An answer to the model's own question, such as "the second", finds nothing by itself.
    if turn.was_asked and turn.part.passages and not (thorough or findings.promising):
        return last_passages(turn)
    return findings


async def _colleague_who_knows(turn: Turn, own: Findings, *, thorough: bool) -> str | None:
    """The router goes by likeness. A colleague's document that answers is better evidence."""
    if turn.stage.runner_up is None or not (turn.has_documents or turn.stage.nobodys_job):
        return None
    theirs = await retrieve(turn, turn.cast[turn.stage.runner_up], thorough=thorough)
    return turn.stage.runner_up if theirs.answers and theirs.confidence > own.confidence else None


async def _quotation(turn: Turn, findings: Findings) -> Answer | None:
    if not findings.answers:
        return None
    if turn.verdict.type == "continuation" and turn.part.passages:
        return _more(turn, findings)
    contenders = shareable(turn, turn.speaker, findings).contenders
    quotation = quote(findings.query, contenders)
    if quotation is None:
        return None
    rest_on(turn, turn.speaker, quotation.passages)
    remember(turn, quotation.passages, quoted_whole=quotation.whole)
    turn.trace.note(steps.Respond(by="quoting"))
    return Answer(
        outcome="answered",
        text=quotation.text,
        by="quotation",
        passages=quotation.passages,
        others=others_than(quotation.passages, findings),
    )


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
    turn.trace.note(steps.Respond(by="quoting further"))
    heading = f"**{passages[0].headings[-1]}**\n\n" if passages[0].headings else ""
    return Answer(outcome="answered", text=heading + passages[0].text, by="quotation", passages=passages)


def worth_asking(turn: Turn, model: ChatModel, findings: Findings) -> bool:
    """False when the only right reply is "I don't know", which needs no model."""
    from bots.turn.agent.grounding import is_strict, may_know

    if findings.on_subject if turn.job.overheard else findings.plausible:
        return True
    if _is_idle_talk(turn, findings):
        return False
    if not is_strict(turn):
        return True
    has_tools = (
        turn.speaker.tools or turn.speaker.specialists or (candidates(turn) and not turn.stage.nobodys_job)
    )
    in_the_middle = turn.was_asked or turn.part.active_item or len(turn.stage.heard_by) > 1
    return bool((has_tools and model.takes_tools) or in_the_middle or may_know(turn))
