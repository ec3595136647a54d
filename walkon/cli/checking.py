"""Trying a cast before it goes live."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Literal

from bots.admin import persona_tests
from bots.admin.errors import AdminError, InvalidPersona
from bots.admin.persona_faults import checked
from bots.conversation.job import conversation_key
from bots.routing.router import Router
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.tools.functions import problems
from personas.schema import Persona, PersonaTest
from storage import retention
from walkon.api.asking import Question, ask
from walkon.folder.loading import BotFolder

_TERMINAL = "terminal"


@dataclass(frozen=True)
class Check:
    """One line of what `walkon check` found."""

    verdict: Literal["ok", "warning", "FAILED"]
    subject: str
    details: tuple[str, ...] = ()


def offline(folder: BotFolder) -> BotFolder:
    return replace(folder, settings=folder.settings.model_copy(update={"model": None, "models": {}}))


async def run_checks(core: Core) -> AsyncIterator[Check]:
    snapshot = core.directory.snapshot
    for skipped in snapshot.library.shelf.skipped:
        yield Check("warning", f"{skipped.document} is skipped: {skipped.cause}")
    for partial in snapshot.library.shelf.partly_read:
        yield Check("warning", f"{partial.document} is read only in part: {partial.cause}")
    for unused in snapshot.library.shelf.unused_patterns:
        subject = f"{unused.persona}: `{unused.pattern}` in `exclude` matches nothing in {unused.source}."
        yield Check("warning", subject, ("A pattern starts inside its source, as in `archive/**`.",))
    for problem in await asyncio.to_thread(problems, snapshot.cast, core.env):
        yield Check("FAILED", problem)
    overlaps = _overlaps(snapshot.router)
    for pair in overlaps:
        yield _overlap(pair)
    # The files are tried in the shell's own workspace, unless edits there would stand in for them.
    is_edited = bool((await core.directory.get(_TERMINAL)).edits)
    plain = persona_tests.CHECKER if is_edited else _TERMINAL
    for persona in snapshot.cast.values():
        for test in persona.tests:
            yield await _run(core, plain, persona, test)
    with_uploads = {workspace for _, workspace in snapshot.library.shelf.layout.uploads}
    for stored in await core.directory.all_served():
        workspace = await core.directory.get(stored.id)
        if stored.id != plain and (workspace.edits or stored.id in with_uploads):
            name = "".join(filter(str.isprintable, stored.name or stored.id))
            async for check in _check_edits(core, workspace, overlaps):
                yield replace(check, subject=f"In {name}, as edited: {check.subject}")


async def _check_edits(
    core: Core, workspace: Workspace, known_overlaps: list[tuple[str, str]]
) -> AsyncIterator[Check]:
    """An edit was valid when it was saved, but the folder may have changed under it."""
    for persona_id, text in workspace.edits.items():
        try:
            checked(workspace, persona_id, text)
        except InvalidPersona as invalid:
            yield Check("warning", f"{persona_id} has faults.", tuple(map(str, invalid.faults)))
        except AdminError:
            yield Check("warning", f"{persona_id} is no longer valid, and is left out.")
    if workspace.router is not workspace.snapshot.router:
        for pair in _overlaps(workspace.router):
            if pair not in known_overlaps:
                yield _overlap(pair)
    for persona in workspace.cast.values():
        for test in persona.tests:
            yield await _run(core, workspace.id, persona, test)


def _overlaps(router: Router) -> list[tuple[str, str]]:
    return [(first, second) for first, second, _ in router.overlaps()]


def _overlap(pair: tuple[str, str]) -> Check:
    advice = "Members may reach either. Sharpen their descriptions and scope.examples."
    return Check("warning", f"The scopes of {pair[0]} and {pair[1]} overlap.", (advice,))


async def _run(core: Core, workspace: str, persona: Persona, test: PersonaTest) -> Check:
    """It is put to the persona in whose file it stands, by a member who may see all its documents."""
    question = Question(
        text="-",
        persona=persona.id,
        conversation=f"check-{uuid.uuid4().hex}",
        user=persona_tests.CHECKER,
        roles=persona_tests.roles_of(persona),
        workspace=workspace,
        channel=persona_tests.first_channel(persona) or _TERMINAL,
    )
    try:
        faults = await persona_tests.run_test(
            test, lambda text: ask(core, question.model_copy(update={"text": text}))
        )
    finally:
        async with core.database.write() as connection:
            await retention.remove_conversation(connection, conversation_key(question.place, question.user))
    return Check("FAILED" if faults else "ok", f"{persona.id}: {persona_tests.title_of(test)}", faults)
