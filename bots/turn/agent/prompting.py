"""What the speaker's model is told: the same opening each turn, then the facts for this request."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bots.knowledge.passage import Passage
from bots.knowledge.search.packing import numbered
from bots.memory.history import Line
from bots.memory.prompt import compose
from bots.model.chat import ChatModel
from bots.model.tokens import estimate_tokens
from bots.model.types import ChatMessage, ChatRequest, PicturePart, ToolSpec, reply_limit
from bots.text.formatting import fill
from bots.text.logs import condensed
from bots.turn.agent.item_tools import open_item
from bots.turn.turn import Turn
from personas.schema import Persona
from storage.history import StoredLine

# When the server finds a prompt too long, the next try plans for this share of the context.
SHRINKING = (1.0, 0.7, 0.4)
_REPLY_TOKENS = 700
_COMPLEX_REPLY_TOKENS = 1400


@dataclass(frozen=True, kw_only=True)
class Task:
    """What a persona's model is to do, as far as it stays the same from round to round."""

    persona: Persona
    instructions: Sequence[str]
    facts: Sequence[str] = ()
    summary: str
    history: Sequence[Line]
    message: Line
    pictures: Sequence[PicturePart] = ()
    shared: bool = False
    """Several members speak, as in a scene."""
    reply_tokens: int = _REPLY_TOKENS


@dataclass(frozen=True, kw_only=True)
class Asking:
    """One request to a model."""

    request: ChatRequest
    passages: Sequence[Passage]
    """Those that fitted, in the order of their numbers."""


async def speakers_task(turn: Turn, model: ChatModel) -> Task:
    # The second to answer in a scene finds the message, and the first answer, in the turn's exchange.
    wordless = turn.phrasebook.prompts.only_pictures if turn.shown_pictures else "Hello"
    said = turn.output.exchange or [turn.line("user", turn.text or wordless)]
    *history, message = map(as_line, (*turn.history, *said))
    return Task(
        persona=turn.speaker,
        instructions=_instructions(turn, model),
        facts=await _facts(turn),
        summary=turn.conversation.summary,
        history=history,
        message=message,
        pictures=turn.shown_pictures,
        shared=bool(turn.job.scene),
        reply_tokens=_COMPLEX_REPLY_TOKENS if turn.verdict.type.startswith("complex") else _REPLY_TOKENS,
    )


def ask(
    turn: Turn,
    task: Task,
    *,
    passages: Sequence[Passage],
    tools: Sequence[ToolSpec] = (),
    tail: Sequence[ChatMessage] = (),
    context_tokens: int,
) -> Asking:
    persona = task.persona
    request = ChatRequest(
        messages=(), tools=tools, options=persona.options, prefill="" if tail else persona.prefill
    )
    own_limit = reply_limit(request)
    prompt = compose(
        persona=persona,
        instructions=task.instructions,
        facts=task.facts,
        passages=numbered(passages),
        summary=task.summary,
        history=task.history,
        message=replace(task.message, text=_fitting(task.message.text, context_tokens)),
        pictures=task.pictures,
        shared=task.shared,
        tail=tail,
        tools=tools,
        context_tokens=context_tokens,
        reply_tokens=own_limit or task.reply_tokens,
        prompts=turn.phrasebook.memory_prompts,
    )
    max_tokens = None if prompt.reply_tokens == own_limit else prompt.reply_tokens
    request = replace(request, messages=prompt.messages, tools=prompt.tools, max_tokens=max_tokens)
    return Asking(request=request, passages=passages[: prompt.passages_kept])


def _fitting(text: str, context_tokens: int) -> str:
    """A log that is too long for the prompt keeps its error lines, not just its two ends."""
    return condensed(text, context_tokens // 2) if estimate_tokens(text) > context_tokens // 2 else text


async def _facts(turn: Turn) -> list[str]:
    prompts, part, facts = turn.phrasebook.prompts, turn.part, []
    if part.cameo:
        briefing = part.cameo.briefing
        standing = part.cameo.message in (turn.job.message.id, *(line.message for line in turn.history))
        told = {key: value for key, value in vars(briefing).items() if value} if briefing and standing else {}
        told.pop("item", None)
        facts.append(fill(prompts.briefing_prompt, host=turn.host.name, briefing=_as_data(told)))
    if part.active_item:
        if item := await open_item(turn, part.active_item):
            shown = {"id": item.id, "kind": item.kind, "title": item.title, "content": item.content}
            facts.append(fill(prompts.active_item_prompt, item=_as_data(shown)))
        else:
            part.active_item = None
    if turn.stage.nobodys_job:
        facts.append(prompts.nobodys_job_prompt)
    if turn.shown_pictures:
        facts.append(prompts.pictures_prompt)
    if _has_quotations(turn):
        facts.append(prompts.quoted_prompt)
    return facts


def _has_quotations(turn: Turn) -> bool:
    said = (line for line in turn.history if line.role == "user")
    return bool(turn.quoted) or any(
        line.message == turn.job.message.reply_to or "\n> " in f"\n{line.text}" for line in said
    )


def as_line(line: StoredLine) -> Line:
    return Line(
        id=line.id, role=line.role, author=line.member, name=line.name, persona=line.persona, text=line.text
    )


def grounding_instructions(turn: Turn, persona: Persona) -> list[str]:
    if not turn.shelf.has_documents(persona.id, turn.workspace.id):
        return []
    prompts = turn.phrasebook.prompts
    rule = prompts.strict_grounding_prompt if persona.grounding == "strict" else prompts.open_grounding_prompt
    return [f"{prompts.passages_prompt} {rule}"]


def _instructions(turn: Turn, model: ChatModel) -> list[str]:
    prompts, persona = turn.phrasebook.prompts, turn.speaker
    instructions = grounding_instructions(turn, persona)
    colleagues = turn.cast.colleagues(persona)
    if turn.job.scene:
        instructions.append(_scene_instructions(turn))
    elif colleagues and model.takes_tools:
        listed = "\n".join(f"- {each.name}: {each.description}".rstrip(": ") for each in colleagues)
        instructions.append(fill(prompts.colleagues_prompt, colleagues=listed))
    if persona.scope.out_of_scope:
        instructions.append(persona.scope.out_of_scope.strip())
    return instructions


def _scene_instructions(turn: Turn) -> str:
    prompts = turn.phrasebook.scene_prompts
    others = (each for each in turn.cast.around(turn.host) if each.id != turn.speaker.id)
    listed = "\n".join(f"- {each.name}: {each.description}".rstrip(": ") for each in others)
    cast = fill(prompts.scene_cast_prompt, characters=listed) if listed else ""
    return f"{fill(prompts.scene_prompt, name=turn.speaker.name)} {cast}".strip()


def _as_data(values: dict[str, str]) -> str:
    return json.dumps(values, ensure_ascii=False)
