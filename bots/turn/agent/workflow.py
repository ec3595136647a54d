"""A persona's `ask` function, which writes its reply in place of the model."""

import itertools
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from bots.conversation import trace as steps
from bots.knowledge.passage import Passage
from bots.memory.history import Line
from bots.model.errors import ModelError, Rejected
from bots.model.types import ChatReply
from bots.safety.links import KnownLinks, find_links
from bots.safety.outgoing import OutgoingFilter
from bots.text.secrets import mask
from bots.tools import declaring
from bots.tools.declaring import Misuse
from bots.tools.tool import Result, result_without
from bots.turn.agent import tree
from bots.turn.agent.checking import Withheld, off_loop, texts_of
from bots.turn.agent.consultation import Consultation
from bots.turn.agent.loop import rounds
from bots.turn.agent.prompting import Asking, Task
from bots.turn.agent.retrieving import rest_on, retrieve, shareable
from bots.turn.agent.running import Failed, Run
from bots.turn.agent.specialist_tools import Request
from bots.turn.agent.toolbox import MOST_CALLS, Toolbox
from storage.text import storable

T = TypeVar("T")

Consult = Callable[[Consultation, Request], Awaitable[Result]]

_SECONDS = 120.0
_REPLY_TOKENS = 2000
_LONGEST_REPLY = 32_000


@dataclass(frozen=True, kw_only=True)
class FunctionReply:
    """What an `ask` function wrote, once it has passed its persona's outgoing filter."""

    text: str
    passages: tuple[Passage, ...]
    """All that it found."""


async def ask_function(
    consultation: Consultation, consult: Consult, text: str, history: Iterable[Line]
) -> FunctionReply | None:
    """None if the function has no answer. Raises Failed, or Withheld."""
    turn, persona = consultation.turn, consultation.persona
    function = await turn.core.functions.ask_of(persona)
    if function is None:
        raise Failed(None, f"The function {persona.ask} cannot be loaded. `walkon check` says why.")
    run = Run(turn, persona, function)

    def as_reply(value: object) -> str:
        if value is not None and not isinstance(value, str):
            raise Misuse(f"It must return text or None, not {type(value).__name__}.")
        if len(value or "") > _LONGEST_REPLY:
            raise Misuse(f"Its reply may have {_LONGEST_REPLY:,} characters at most.")
        return result_without(storable(value or ""), function.program.secrets).strip()

    conversation = _Conversation(run, consultation, consult, text, history)
    reply = await run.call(
        {function.conversation: conversation}, function.options.timeout or _SECONDS, as_reply
    )
    if not reply:
        return None
    passages = tuple(dict.fromkeys(run.gathered.passages))
    # The operator's code may link to anything, as a rule's reply may. The model that it calls may not.
    own_links = [f"<{link}>" for _, link in find_links(reply) if link not in run.gathered.invented_links]
    known = (
        *own_links,
        *texts_of(turn, persona, passages),
        text,
        *(line.text for line in conversation.history),
    )
    screen = OutgoingFilter(
        system_prompt=persona.system, known=known, settings=turn.settings.safety, level=persona.safety
    )
    if flag := await off_loop(turn, screen.check, reply):
        raise Withheld(flag.detail, reply)
    return FunctionReply(text=reply, passages=passages)


class _Conversation(declaring.Conversation):
    def __init__(
        self, run: Run, consultation: Consultation, consult: Consult, text: str, history: Iterable[Line]
    ) -> None:
        self.text = text
        self.history = tuple(
            declaring.Line(role=line.role, name=line.name, text=line.text) for line in history
        )
        self._run, self._turn, self._persona = run, run.turn, run.persona
        self._consultation, self._consult = consultation, consult

    async def search(self, query: str | None = None, *, limit: int = 5) -> list[declaring.Passage]:
        return await self._counted(self._search(query, limit))

    async def complete(
        self,
        prompt: str,
        *,
        passages: Iterable[declaring.Passage] = (),
        history: Iterable[declaring.Line] = (),
    ) -> str:
        return await self._counted(self._complete(prompt, tuple(passages), tuple(history)))

    async def consult(self, specialist: str, prompt: str) -> str | None:
        return await self._counted(self._ask(specialist, prompt))

    async def _counted(self, work: Coroutine[Any, Any, T]) -> T:
        self._turn.tool_state.tool_calls += 1
        if self._turn.tool_state.tool_calls > MOST_CALLS:
            work.close()
            raise Misuse(f"A turn allows {MOST_CALLS} searches, model calls and consultations in all.")
        return await self._run.on_loop(work)

    async def _search(self, query: str | None, limit: int) -> list[declaring.Passage]:
        turn, persona = self._turn, self._persona
        if query is not None and not query.strip():
            return []
        # The speaker's own message is read with its history, so that a follow-up finds its subject.
        question = query or (self.text if self._consultation.caller else None)
        findings = await retrieve(turn, persona, thorough=False, question=question and storable(question))
        hits = shareable(turn, persona, findings).hits if findings.plausible else ()
        found = [hit.passage for hit in itertools.islice(hits, limit)]
        rest_on(turn, persona, found)
        self._run.gathered.passages += found
        return [
            declaring.Passage(
                document=each.document, title=each.title, text=each.text, url=turn.shelf.url(persona.id, each)
            )
            for each in found
        ]

    async def _complete(
        self, prompt: str, passages: tuple[declaring.Passage, ...], history: tuple[declaring.Line, ...]
    ) -> str:
        turn, persona = self._turn, self._persona
        if not (isinstance(prompt, str) and prompt.strip()):
            raise Misuse("`complete` needs a prompt, as text.")
        model = turn.model(persona)

        async def write(asking: Asking) -> ChatReply:
            assert model
            return await model.complete(asking.request)

        task = Task(
            # Examples and a prefill shape a chat's reply, and would get in the way of any other job.
            persona=persona.model_copy(update={"examples": (), "prefill": ""}),
            instructions=[turn.phrasebook.tool_prompts.json_passages_prompt] if passages else [],
            summary="",
            history=[self._line(each.role, each.name, each.text) for each in history],
            message=self._line("user", "", prompt),
            reply_tokens=_REPLY_TOKENS,
        )
        given = [
            Passage(
                document=each.document, position=number, headings=(each.title,), text=self._clean(each.text)
            )
            for number, each in enumerate(passages)
        ]
        try:
            if model is None:
                raise Rejected(0, "`complete` needs a model. Set `model` in walkon.yaml.")
            [done] = [
                each async for each in rounds(turn, model, task, Toolbox(turn), given, write=write, most=1)
            ]
        except ModelError as error:
            turn.trace.note(steps.Respond(model=model.name if model else "", error=str(error)))
            raise
        reply = done.reply
        turn.trace.note(steps.Respond(model=reply.model, tokens=reply.usage.total_tokens, cost=reply.cost))
        read = (*(f"{each.text}\n{each.url or ''}" for each in passages), *(each.text for each in history))
        known = KnownLinks((persona.system, prompt, *read))
        self._run.gathered.invented_links += [link for _, link in find_links(reply.text) if link not in known]
        return reply.text

    def _line(self, role: Any, name: str, text: str) -> Line:
        is_own = role == "assistant" and name in ("", self._persona.name)
        speaker = None if role == "user" else self._persona.id if is_own else name
        # The prompt is nobody's line, and must not make a talk between two look like one in a group.
        author = name or next((each.name for each in reversed(self.history) if each.role == "user"), "")
        return Line(id=0, role=role, author=author, name=author, persona=speaker, text=self._clean(text))

    def _clean(self, text: str) -> str:
        """What a function passes to a model is masked, as a tool's result is. A document's text is not."""
        if any(text == each.text for each in self._run.gathered.passages):
            return text
        text = result_without(storable(text), self._run.function.program.secrets)
        return mask(text, story=self._persona.safety == "fiction").text

    async def _ask(self, name: str, prompt: str) -> str | None:
        consultation, specialist = self._consultation, self._turn.cast.find(name)
        if specialist is None or specialist.id not in self._persona.specialists:
            raise Misuse(
                f"`consult` takes one of `specialists`: {', '.join(self._persona.specialists) or 'none'}."
            )
        if not (isinstance(prompt, str) and prompt.strip()):
            raise Misuse("`consult` needs a prompt, as text.")
        if specialist.id in consultation.waiting or not consultation.may_consult:
            return None
        request = Request(
            specialist=specialist,
            prompt=self._clean(prompt),
            conversation=tree.unique_name("once"),
            inherit="none",
        )
        result = await self._consult(consultation, request)
        return None if result.failed else result.text
