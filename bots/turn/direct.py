"""A turn whose reply goes back to the caller instead of to a platform."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from bots.chat.outbound import Post, Source
from bots.conversation.events import Reply
from bots.conversation.job import Job
from bots.knowledge.search.findings import Said
from bots.runtime.core import Core
from bots.turn.agent.tree import keeping_tree
from bots.turn.moves import Answer
from bots.turn.run import begin_turn, take_turn
from bots.turn.stages.closing import sources_of
from bots.turn.turn import Turn


@dataclass(frozen=True, kw_only=True)
class Played:
    """A turn that is over, with its reply."""

    turn: Turn
    """Not yet saved."""
    answer: Answer
    reply: Reply

    @property
    def suggestions(self) -> tuple[Source, ...]:
        return tuple(sources_of(self.turn, self.answer.suggested))

    @property
    def posts(self) -> tuple[Post, ...]:
        return tuple(each.post for each in self.reply.outgoing if isinstance(each.audience, str))


async def play(
    core: Core,
    job: Job,
    *,
    history: Sequence[Said] = (),
    inbox_id: int | None = None,
    keeps_tree: bool = True,
    anonymous: bool = False,
) -> Played:
    """`history` goes after what the conversation has stored."""
    reply = Reply()
    job = replace(job, alone=True)
    turn = await begin_turn(
        core, job, emit=reply.apply, inbox_id=inbox_id, anonymous=anonymous, earlier=history
    )
    async with keeping_tree(turn) if keeps_tree else nullcontext():
        answer = await take_turn(turn)
    return Played(turn=turn, answer=answer, reply=reply)
