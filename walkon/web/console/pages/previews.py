"""A change that waits: its preview runs in the background, and the admin then applies or drops it."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from aiohttp import web

from bots.admin import documents, errors, personas, preview
from bots.admin.actor import Actor
from bots.admin.persona_faults import checked
from bots.admin.preview import Change, DocumentAdded, PersonaEdit, Preview
from bots.text.formatting import count
from walkon.web.console.visit import REFUSALS, Refusal, Route, Visit

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5


@dataclass(kw_only=True)
class Pending:
    """One persona's edit, or changes to its uploads, that nobody has applied yet."""

    changes: Sequence[Change]
    based_on: str | None
    began_at: float
    roles: tuple[str, ...]
    """Of the admin, when it began. Its result may quote what they open."""
    done: int = 0
    total: int = 0
    result: Preview | None = None
    refusal: Refusal | None = None
    is_replayed: bool = True
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    _task: asyncio.Task[object] | None = None

    @property
    def edit(self) -> PersonaEdit | None:
        return self.changes[0] if isinstance(self.changes[0], PersonaEdit) else None

    async def run(self, actor: Actor) -> None:
        def count_on(done: int, total: int) -> None:
            self.done, self.total = done, total

        self._task = asyncio.current_task()
        most = preview.MOST_QUESTIONS if self.is_replayed else 0
        try:
            self.result = await preview.preview(actor, *self.changes, on_progress=count_on, most=most)
        except REFUSALS as refusal:
            self.refusal = refusal
        except Exception:
            log.exception("A preview failed.")
        self.ended.set()

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()


async def begin(visit: Visit, changes: Sequence[Change], *, based_on: str | None = None) -> web.Response:
    """A persona's faults are raised here, so that its editor can show them."""
    viewer = visit.viewer
    pending = Pending(changes=changes, based_on=based_on, began_at=viewer.now, roles=viewer.member.roles)
    if edit := pending.edit:
        await asyncio.to_thread(checked, viewer.workspace, edit.persona_id, edit.text)
        if not await personas.differs(viewer, edit.persona_id, edit.text, based_on=based_on):
            return visit.redirect(visit.url("cast", edit.persona_id, "yaml"), "Nothing had changed.")
    return _start(visit, pending)


def _start(visit: Visit, pending: Pending) -> web.Response:
    id = visit.kept.changes.add(visit.owner, pending)
    visit.viewer.core.background.start(pending.run(visit.viewer))
    return visit.redirect(visit.url("previews", id))


def _start_again(visit: Visit, old: Pending, *, is_replayed: bool) -> web.Response:
    visit.kept.changes.drop(visit.owner, visit.path("id"))
    viewer = visit.viewer
    pending = Pending(
        changes=old.changes,
        based_on=old.based_on,
        began_at=viewer.now,
        roles=viewer.member.roles,
        is_replayed=is_replayed,
    )
    return _start(visit, pending)


def pending_of(visit: Visit, id: str) -> Pending:
    if pending := visit.kept.changes.get(visit.owner, id):
        return pending
    raise errors.NotWaitingAnyMore


def _page_of(visit: Visit, pending: Pending) -> str:
    persona = pending.changes[0].persona_id
    return visit.url("cast") if pending.edit else visit.url("knowledge", persona)


async def _show(visit: Visit) -> web.Response:
    viewer, id = visit.viewer, visit.path("id")
    pending = pending_of(visit, id)
    # A small preview is over at once, and needs no progress bar.
    await asyncio.wait([waiting := asyncio.create_task(pending.ended.wait())], timeout=_LOOK_SECONDS)
    waiting.cancel()
    if visit.is_partial:
        over = web.Response(status=204, headers={"HX-Refresh": "true"})
        return over if pending.ended.is_set() else visit.part("preview_progress", id=id, pending=pending)
    if pending.result:
        result = await preview.as_it_stands(viewer, pending.result, pending.began_at)
        if result is None or not set(pending.roles) <= set(viewer.member.roles):
            return _start_again(visit, pending, is_replayed=pending.is_replayed)
        pending.result = result
    persona = viewer.workspace.cast.get(pending.changes[0].persona_id)
    visit.section = "cast" if pending.edit else "knowledge"
    return await visit.page(
        "preview",
        id=id,
        pending=pending,
        persona=persona,
        before=personas.editable(viewer, persona) if persona and pending.edit else "",
        uploads=documents.uploads_of(viewer.workspace, persona.id) if persona else (),
        fault=visit.worded(pending.refusal) if pending.refusal else "",
    )


async def _skip(visit: Visit) -> web.Response:
    return _start_again(visit, pending_of(visit, visit.path("id")), is_replayed=False)


async def _discard(visit: Visit) -> web.Response:
    pending = pending_of(visit, visit.path("id"))
    visit.kept.changes.drop(visit.owner, visit.path("id"))
    return visit.redirect(_page_of(visit, pending), "Nothing was changed.")


async def _apply(visit: Visit) -> web.Response:
    viewer, id = visit.viewer, visit.path("id")
    pending = pending_of(visit, id)
    if pending.result is None:
        return visit.redirect(visit.url("previews", id))
    if pending.result.blocking and not visit.typed("despite_tests"):
        raise errors.FailingTests(pending.result.blocking)
    if edit := pending.edit:
        try:
            saved = await personas.save(
                viewer, edit.persona_id, edit.text, based_on=pending.based_on, despite_tests=True
            )
        except (errors.PersonaChanged, errors.InvalidPersona):
            return visit.redirect(visit.url("cast", edit.persona_id, "yaml", pending=id))
        said = "Nothing had changed." if saved.outcome == "unchanged" else "The change is live."
    else:
        said = await _apply_to_documents(viewer, pending.changes)
    visit.kept.changes.drop(visit.owner, id)
    return visit.redirect(_page_of(visit, pending), said)


async def _apply_to_documents(actor: Actor, changes: Sequence[Change]) -> str:
    persona, passages = actor.persona(changes[0].persona_id), 0
    for change in changes:
        assert not isinstance(change, PersonaEdit)
        if not isinstance(change, DocumentAdded):
            return f"{await documents.remove(actor, persona, change.name)} is removed."

        async def fetch(_most: int, data: bytes = change.data) -> bytes:
            return data

        passages += (await documents.add(actor, persona, change.name, len(change.data), fetch)).passages
    return f"Added {count(len(changes), 'file')}, with {count(passages, 'passage')}."


ROUTES = (
    Route("GET", "/previews/{id}", "admin", _show),
    Route("POST", "/previews/{id}/apply", "admin", _apply),
    Route("POST", "/previews/{id}/skip", "admin", _skip),
    Route("POST", "/previews/{id}/discard", "admin", _discard),
)
