"""Clients that send the whole chat with each message: knowing one again, or taking its word for it."""

import asyncio
import hmac
import json
import time
from collections.abc import Sequence

from bots.conversation.job import Job
from bots.knowledge.search.findings import Said
from bots.programs.caller import Caller
from bots.programs.transcript import without_footer
from bots.safety.screen import Circumstances
from bots.text.secrets import mask
from personas.schema import Persona
from storage import conversations, history, marks
from storage.history import StoredLine
from storage.tables import Connection

_TAKEN_LINES = 20
_LINE_CHARACTERS = 4000
# Masked before the final cut, which could otherwise leave half a secret that no longer looks like one.
_MASKED_CHARACTERS = 4 * _LINE_CHARACTERS


def fingerprint(caller: Caller, persona: str, user: str, said: Sequence[Said]) -> str:
    """Signed with the key, which is not stored: it fits no other key's chat, and gives away no word."""
    lines = [(each.role, " ".join(each.text.split())) for each in said]
    return hmac.new(caller.secret.encode(), json.dumps([persona, user, lines]).encode(), "sha256").hexdigest()


async def note_private(connection: Connection, caller: Caller, reply: str) -> None:
    await marks.put(connection, _private_mark(caller, reply), time.time())


async def has_private_reply(caller: Caller, said: Sequence[Said]) -> bool:
    """A retry, an edit or Regenerate starts a new conversation, which must be as private as the old one."""
    replies = {_private_mark(caller, each.text) for each in said[-_TAKEN_LINES:] if each.role == "assistant"}
    async with caller.core.database.read() as connection:
        return await marks.any_of(connection, replies)


def _private_mark(caller: Caller, reply: str) -> str:
    return marks.PRIVATE_REPLY + fingerprint(caller, "", "", [Said(role="assistant", text=reply)])


async def take_in(caller: Caller, job: Job, persona: Persona, said: Sequence[Said]) -> None:
    """Stores a history that we cannot vouch for, as the start of the job's conversation.

    The lines are private, so the console shows none of them. They are no persona's, so no answer rests on
    what the client says that a persona has said.
    """
    now, member = time.time(), caller.member
    lines = [
        StoredLine(
            conversation=job.conversation,
            workspace=caller.workspace.id,
            role=each.role,
            member=member.id,
            name=member.name if each.role == "user" else persona.name,
            text=each.text,
            message="",
            channel=caller.channel,
            private=True,
            at=now,
        )
        for each in await _screened(caller, persona, said[-_TAKEN_LINES:])
    ]
    async with caller.core.database.write() as connection:
        await conversations.put(connection, job.conversation, caller.workspace.id, now)
        await history.add(connection, lines)


async def _screened(caller: Caller, persona: Persona, said: Sequence[Said]) -> list[Said]:
    """What the filter would stop as a message is left out, with the reply to it."""
    contacts, story = caller.workspace.settings.safety.mask_contacts, persona.safety == "fiction"
    kept, answers_stopped = [], False
    for each in said:
        if answers_stopped and each.role == "assistant":
            continue
        text = (without_footer(each.text) if each.role == "assistant" else each.text)[:_MASKED_CHARACTERS]
        text = (await asyncio.to_thread(mask, text, contacts=contacts, story=story)).text[:_LINE_CHARACTERS]
        if not (answers_stopped := await _is_stopped(caller, persona, text)):
            kept.append(Said(role=each.role, text=text))
    return kept


async def _is_stopped(caller: Caller, persona: Persona, text: str) -> bool:
    workspace, snapshot = caller.workspace, caller.workspace.snapshot
    if persona.safety == "off":
        return False
    circumstances = Circumstances(
        examples=workspace.settings.safety.message_examples, false_alarms=workspace.false_alarms
    )
    verdict = await snapshot.screen.classify(
        text, persona=persona, has_history=True, circumstances=circumstances
    )
    return verdict.concern is not None
