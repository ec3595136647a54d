"""Searching a persona's own documents, as far as the asker may see them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bots.conversation import trace as steps
from bots.knowledge.passage import Passage
from bots.knowledge.search.findings import Findings, Hit, Said
from bots.knowledge.search.packing import pack
from bots.knowledge.search.picking import pick
from bots.knowledge.sources.threads import is_from_a_thread, title_to_keep
from bots.routing.names import Address, names_of, read_address
from bots.text.out_of_character import in_character
from bots.turn.turn import Turn
from personas.schema import Persona

HISTORY_LINES = 6
_TRACED_HITS = 5
_CONTEXT_SHARE = 0.6
_FOUND = 60
_OTHERS = 6

NOTHING = Findings()


async def retrieve(turn: Turn, persona: Persona, *, thorough: bool, question: str | None = None) -> Findings:
    """`question`: one that stands alone, instead of the member's message and its history."""
    if not turn.shelf.has_documents(persona.id, turn.workspace.id):
        return NOTHING
    findings = await turn.shelf.search(
        turn.snapshot.finder,
        persona,
        turn.reader,
        question or question_of(turn),
        history=() if question else said_before(turn),
        limit=_FOUND,
        thorough=thorough,
    )
    if turn.settings.search.model_picks and findings.plausible and (model := turn.model(persona)):
        findings = await pick(model, question or turn.text, findings, turn.phrasebook.search_prompts)
    traced = tuple(_traced(turn, persona, hit) for hit in findings.hits[:_TRACED_HITS])
    turn.trace.note(
        steps.Retrieve(
            of=persona.id, confidence=round(findings.confidence, 2), answers=findings.answers, passages=traced
        )
    )
    return findings


def _traced(turn: Turn, persona: Persona, hit: Hit) -> steps.Scored:
    """The trace is for admins, who may not be among those who can see a limited document."""
    passage, score = hit.passage, round(hit.score, 2)
    if turn.shelf.limits(persona.id, passage).roles:
        return steps.Scored(title="(limited)", score=score, digest=passage.digest)
    title = title_to_keep(passage.document, passage.title)
    return steps.Scored(title=title, score=score, digest=passage.digest, document=passage.document)


def said_before(turn: Turn) -> list[Said]:
    return [Said(role=line.role, text=line.text) for line in turn.history[-HISTORY_LINES:]]


def last_passages(turn: Turn) -> Findings:
    """Those behind the last answer, and then the passage that follows the first of them."""
    wanted = list(turn.part.passages)
    if not wanted:
        return NOTHING
    wanted.insert(1, (wanted[0][0], wanted[0][1] + 1))
    visible, documents = (
        turn.shelf.visible(turn.speaker.id, turn.reader),
        {document for document, _ in wanted},
    )
    found = {
        (passage.document, passage.position): passage
        for index, passage in enumerate(turn.shelf.index.passages)
        if passage.document in documents and visible[index]
    }
    hits = tuple(Hit(passage=found[key], score=0.0) for key in dict.fromkeys(wanted) if key in found)
    turn.trace.note(steps.Retrieve(of=turn.speaker.id, again=len(hits)))
    return Findings(hits=hits, confidence=1, relatedness=1) if hits else NOTHING


def shareable(turn: Turn, persona: Persona, findings: Findings) -> Findings:
    """A limited passage makes the reply private, so one that merely fills the list is left out."""
    limited = [bool(turn.shelf.limits(persona.id, hit.passage).roles) for hit in findings.hits]
    leads = any(turn.shelf.limits(persona.id, each.passage).roles for each in findings.contenders[:1])
    if turn.private or leads or any(limited[:1]) or not any(limited):
        return findings
    pairs = zip(findings.hits, limited, strict=True)
    return findings.narrowed_to({hit.passage for hit, is_limited in pairs if not is_limited})


def passages_to_send(turn: Turn, persona: Persona, findings: Findings, *, share: float = 1) -> list[Passage]:
    """`share`: of the room that the settings and the model's context leave for passages."""
    model = turn.snapshot.models.get(persona.model)
    if not (findings.plausible and model):
        return []
    tokens = min(turn.settings.search.passage_tokens, _CONTEXT_SHARE * model.context_tokens)
    return pack(shareable(turn, persona, findings), int(share * tokens))


def others_than(shown: Sequence[Passage], findings: Findings) -> tuple[Passage, ...]:
    """Further sections, best first. Buttons keep them, and would outlast a solved thread's erasure."""
    taken, others = {each.section for each in shown}, list[Passage]()
    for hit in findings.hits if findings.on_subject else ():
        if hit.passage.section not in taken and not is_from_a_thread(hit.passage):
            taken.add(hit.passage.section)
            others.append(hit.passage)
            if len(others) == _OTHERS:
                break
    return tuple(others)


def rest_on(turn: Turn, persona: Persona, passages: Iterable[Passage]) -> None:
    """The reply takes on the limits of all that its writer has seen."""
    for passage in passages:
        turn.audience.narrow(turn.shelf.limits(persona.id, passage))


def remember(turn: Turn, passages: Sequence[Passage], *, quoted_whole: bool = False) -> None:
    turn.part.passages = [
        (passage.document, passage.position + piece)
        for passage in passages
        for piece in range(passage.pieces)
    ]
    turn.part.quoted_whole = quoted_whole


def address_of(turn: Turn) -> Address:
    """The member's own words say who is meant, not an attachment or the question that a nudge stands for.

    Only those who could walk on are listening.
    """
    names = names_of((*turn.cast.around(turn.speaker), *turn.cast.around(turn.host)))
    typed = in_character(turn.job.message.text) if turn.job.scene else turn.job.message.text
    address = read_address(typed, names)
    if typed == turn.text:
        return address
    if address.to:
        return replace(address, rest=read_address(turn.text, names).rest)
    return read_address(turn.text, names) if turn.borrowed else Address(rest=turn.text)


def question_of(turn: Turn) -> str:
    """What to search for. No document holds the name that the member called out."""
    question = address_of(turn).rest or turn.text
    for clutter in turn.clutter:
        question = question.replace(f"\n\n{clutter}", "", 1)
    return question
