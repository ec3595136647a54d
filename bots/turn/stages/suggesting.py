"""When no passage is sure to answer: "I don't know", with the sections that may help."""

from dataclasses import replace

from bots.conversation import trace as steps
from bots.knowledge.search.findings import Findings
from bots.knowledge.search.suggestions import Suggestion, suggest
from bots.text.formatting import escaped, shorten
from bots.turn.agent.retrieving import others_than, remember, rest_on, shareable
from bots.turn.moves import Answer
from bots.turn.stages.canned import own_default
from bots.turn.turn import Turn

_TITLE_WIDTH, _LINE_WIDTH = 120, 220


async def with_suggestions(turn: Turn, answer: Answer, findings: Findings) -> Answer:
    if answer.outcome != "unknown":
        return answer
    suggestions = await suggest(turn.snapshot.finder, shareable(turn, turn.speaker, findings))
    if not suggestions:
        return answer
    passages, lines = tuple(each.passage for each in suggestions), turn.phrasebook.lines
    rest_on(turn, turn.speaker, passages)
    remember(turn, passages)
    turn.trace.note(steps.Respond(by="suggesting"))
    # An admin's own words for "I don't know" often say whom to ask instead.
    is_own = own_default(turn) or lines.unknown != type(lines).unknown
    opening = f"{answer.text}\n\n{lines.may_help}" if is_own else lines.unsure
    return replace(
        answer,
        text="\n\n".join([opening, *(_entry(turn, each) for each in suggestions)]),
        suggested=passages,
        others=others_than(passages, findings),
    )


def _entry(turn: Turn, suggestion: Suggestion) -> str:
    passage = suggestion.passage
    # The page and the section tell most, so what is between them goes first.
    if len(passage.title) > _TITLE_WIDTH // 2 and len(passage.headings) > 2:
        passage = replace(passage, headings=(passage.headings[0], passage.headings[-1]))
    title = escaped(shorten(passage.title.replace("`", ""), _TITLE_WIDTH))
    if url := turn.shelf.url(turn.speaker.id, passage):
        title = f"[{title}]({url.replace('(', '%28').replace(')', '%29').replace(' ', '%20')})"
    return f"**{title}**" + (
        f"\n> {escaped(shorten(suggestion.line, _LINE_WIDTH))}" if suggestion.line else ""
    )
