"""What becomes of a message that is over a limit, so that a flood costs little and hides no cry for help."""

import asyncio
import time
from contextlib import nullcontext
from typing import Literal
from weakref import WeakValueDictionary

from bots.conversation.job import Job, urgent_key
from bots.runtime.workspace import Workspace
from bots.safety.screen import Circumstances
from bots.text.out_of_character import in_character
from storage import marks
from storage.tables import Connection

Degree = Literal["crisis", "support"]
Fate = Literal["crisis", "support", "notice", "which_workspace", "trace"]
"""It is taken up as a cry for help of that degree, gets a notice, or leaves only a trace for `why`."""

# For each member. The degrees are counted apart, so that no number of unsure cries keeps out a sure one.
_A_MINUTE: dict[Fate, int] = {"crisis": 3, "support": 3, "notice": 1, "which_workspace": 5, "trace": 5}

# A member's messages are screened one at a time, or everyone's turns would wait behind them for the embedder.
_screening: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()


async def distress_in(workspace: Workspace, job: Job) -> Degree | None:
    """By the local filter, as its turn would judge it."""
    message, snapshot = job.message, workspace.snapshot
    host = workspace.persona_of(message.place)
    persona = next((each for each in workspace.cast.around(host) if each.safety != "off"), None)
    if persona is None or not (text := message.text.strip()):
        return None
    circumstances = Circumstances(
        examples=workspace.settings.safety.message_examples,
        false_alarms=workspace.false_alarms,
        out_of_character=persona.safety == "fiction" and in_character(text) != text,
    )
    # A phrase has given it away, so it waits for nothing. Its words tell whether that is only quoted.
    is_urgent = job.conversation == urgent_key(message.place, message.author.id)
    own_turn = _screening.setdefault((workspace.id, message.author.id), asyncio.Lock())
    async with nullcontext() if is_urgent else own_turn:
        verdict = await snapshot.screen.classify(
            text, persona=persona, has_history=False, circumstances=circumstances, by_words_alone=is_urgent
        )
    return "crisis" if verdict.concern == "crisis" else "support" if verdict.support else None


async def fate_of(connection: Connection, job: Job, degree: Degree | None, *, quiet: bool) -> Fate | None:
    """The best that its author has left this minute. None: nothing is kept of it. `quiet`: no notice."""
    workspace, member = job.message.place.workspace, job.message.author.id
    fates: list[Fate] = [degree] if degree else []
    if not (quiet or job.overheard):
        fates.append("which_workspace" if job.refusal == "which_workspace" else "notice")
    fates.append("trace")
    for fate in fates:
        name = marks.allowance(workspace, member, fate)
        if await marks.draw(connection, name, time.time(), a_minute=_A_MINUTE[fate]):
            return fate
    await marks.advance(connection, marks.dropped(workspace, member), job.message.sent_at)
    return None


async def was_dropped(connection: Connection, job: Job) -> bool:
    """Whether a message that is read from history may be one of a flood, of which nothing was kept."""
    message = job.message
    until = await marks.get(connection, marks.dropped(message.place.workspace, message.author.id))
    return until is not None and message.sent_at <= until
