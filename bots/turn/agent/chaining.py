"""Continuing a conversation that the model's provider keeps, for as long as it is the same as ours."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace

from bots.conversation.state import Chain
from bots.memory.history import Line
from bots.model.chat import ChatModel
from bots.model.types import ChatReply, ChatRequest, StoredResponse
from bots.turn.agent.prompting import Task, as_line
from bots.turn.turn import Turn
from storage import stored_responses

# The provider's copy is never shortened, and has every tool's result. Past this, ours takes over.
_CONTEXT_SHARE = 0.75


class Chaining:
    """The speaker's requests in one turn, each continuing from the reply before it.

    Nothing has to tell it of a deletion, a reset, a handoff or a lost role: each changes the history that
    this member is shown, and so the fingerprint.
    """

    def __init__(self, turn: Turn, model: ChatModel, task: Task) -> None:
        self._turn, self._task = turn, task
        self._previous: StoredResponse | None = None
        chain = turn.part.chain
        fits = chain and chain.tokens <= _CONTEXT_SHARE * model.context_tokens
        if chain and fits and chain.fingerprint == self._fingerprint(task.history):
            self._previous = StoredResponse(source=chain.source, id=chain.response)

    def continued(self, request: ChatRequest) -> ChatRequest:
        # The provider would keep a picture with the rest.
        if self._turn.anonymous or self._turn.job.trial or self._task.pictures:
            return request
        return replace(request, previous=self._previous, on_stored=self._record)

    def advance(self, reply: ChatReply) -> None:
        self._previous = reply.stored

    def keep(self, reply: ChatReply, posted: str) -> None:
        """For the next turn, which goes on from here if the history then ends in these words."""
        self._turn.part.chain = None
        if reply.stored and not reply.tool_calls:
            lines = (*self._task.history, self._task.message, as_line(self._turn.line("assistant", posted)))
            self._turn.part.chain = Chain(
                source=reply.stored.source,
                response=reply.stored.id,
                fingerprint=self._fingerprint(lines),
                tokens=reply.usage.total_tokens,
            )

    def _fingerprint(self, lines: Sequence[Line]) -> str:
        conversation, persona = self._turn.conversation, self._task.persona
        facts = (
            (conversation.key, conversation.erasures, self._task.summary, persona.id),
            [(example.user, example.assistant) for example in persona.examples],
            [(line.role, line.author, line.persona, line.text) for line in lines],
        )
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    async def _record(self, stored: StoredResponse) -> None:
        turn = self._turn
        async with turn.core.database.write() as connection:
            await stored_responses.add(
                connection,
                stored.source,
                stored.id,
                workspace=turn.workspace.id,
                conversation=turn.job.conversation,
                members=(turn.member.id, *(line.member for line in turn.history)),
                read_at=turn.now,
            )
