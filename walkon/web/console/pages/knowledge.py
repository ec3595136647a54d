"""Sources and documents: their state, reading and searching them, and adding more."""

import asyncio

from aiohttp import web

from bots.admin import shelves, sources
from bots.admin.preview import DocumentAdded, DocumentRemoved
from bots.commands.call import Declined
from bots.knowledge.reading.formats import LARGEST_FILE
from bots.knowledge.sources.syncing import Status
from bots.knowledge.sources.uploads import safe_name
from bots.text.formatting import count
from walkon.web.console.pages import previews
from walkon.web.console.visit import REFUSALS, Route, Visit, number

_PAGE = 50
_MOST_FILES = 50
_FORM_BYTES = 2**20


async def _statuses(visit: Visit) -> list[Status]:
    closed = await shelves.closed_sources(visit.viewer)
    return [each for each in await sources.statuses(visit.viewer) if not each.title.startswith(closed)]


async def _sources(visit: Visit) -> web.Response:
    viewer, statuses = visit.viewer, await _statuses(visit)
    if visit.is_partial:
        return visit.part("fetched", statuses=statuses, watches=False)
    shelf = viewer.workspace.snapshot.library.shelf
    shelves_by_persona = [
        (persona, await shelves.sources_of(viewer, persona), *await shelves.documents(viewer, persona))
        for persona in viewer.workspace.cast.values()
    ]
    return await visit.page(
        "knowledge",
        shelves=shelves_by_persona,
        statuses=statuses,
        watches=bool(visit.asked("fetching")),
        unread=await shelves.unread(viewer),
        embedded=shelf.embedded / max(len(shelf.index.passages), 1)
        if viewer.workspace.snapshot.embedder
        else None,
    )


async def _documents(visit: Visit, fault: str = "") -> web.Response:
    viewer, persona, page = visit.viewer, visit.persona(), number(visit.asked("page"))
    listed, closed = await shelves.documents(viewer, persona)
    named, question = visit.asked("name"), visit.asked("q")
    found = [each for each in listed if named.casefold() in f"{each.name} {each.title}".casefold()]
    return await visit.page(
        "documents",
        status=400 if fault else 200,
        fault=fault,
        address=viewer.masked(visit.typed("address")),
        persona=persona,
        documents=found[page * _PAGE : (page + 1) * _PAGE],
        total=len(listed),
        closed=closed,
        page=page,
        has_more=len(found) > (page + 1) * _PAGE,
        named=named,
        question=question,
        findings=await shelves.search(viewer, persona, question, 8) if question else None,
        most_megabytes=LARGEST_FILE // 2**20,
    )


async def _document(visit: Visit) -> web.Response:
    persona, name = visit.persona(), visit.asked("name")
    passages, shelf = (
        await shelves.passages(visit.viewer, persona, name),
        visit.viewer.workspace.snapshot.library.shelf,
    )
    page = number(visit.asked("at")) // _PAGE
    return await visit.page(
        "document",
        persona=persona,
        name=name,
        first=passages[0],
        passages=passages[page * _PAGE : (page + 1) * _PAGE],
        total=len(passages),
        size=_PAGE,
        page=page,
        limits=shelf.limits(persona.id, passages[0]),
        link=shelf.url(persona.id, passages[0]),
    )


async def _add_files(visit: Visit) -> web.Response:
    persona, files = visit.persona(), visit.files("files")
    names = [safe_name(each.filename) for each in files]
    if not 0 < len(files) <= _MOST_FILES:
        raise Declined(f"Choose between 1 and {_MOST_FILES} files. Put more than that into a zip.")
    if len(set(names)) < len(names):
        raise Declined("Two of these files have the same name. Rename one.")
    changes = [
        DocumentAdded(persona.id, name, await asyncio.to_thread(each.file.read))
        for name, each in zip(names, files, strict=True)
    ]
    return await previews.begin(visit, changes)


async def _remove_file(visit: Visit) -> web.Response:
    return await previews.begin(visit, [DocumentRemoved(visit.persona().id, visit.typed("name"))])


async def _add_address(visit: Visit) -> web.Response:
    try:
        added = await sources.add(visit.viewer, visit.persona(), visit.typed("address"))
    except REFUSALS as refusal:
        return await _documents(visit, visit.worded(refusal))
    said = (
        f"It brought {count(added.status.report.documents, 'document')}."
        if added.status
        else "It is being fetched."
    )
    return visit.redirect(visit.url("knowledge", fetching=1), said)


async def _remove_address(visit: Visit) -> web.Response:
    await sources.remove(visit.viewer, visit.persona(), visit.typed("address"))
    return visit.redirect(visit.url("knowledge"), "It is removed, with its pages.")


async def _sync(visit: Visit) -> web.Response:
    started = await sources.start_sync(visit.viewer)
    return visit.redirect(visit.url("knowledge", fetching=1), f"Fetching {count(started, 'source')}.")


ROUTES = (
    Route("GET", "/knowledge", "admin", _sources),
    Route("POST", "/sync", "admin", _sync),
    Route("GET", "/knowledge/{persona}", "admin", _documents),
    Route("GET", "/knowledge/{persona}/document", "admin", _document),
    Route("POST", "/knowledge/{persona}/files", "admin", _add_files, LARGEST_FILE + _FORM_BYTES),
    Route("POST", "/knowledge/{persona}/files/remove", "admin", _remove_file),
    Route("POST", "/knowledge/{persona}", "admin", _add_address),
    Route("POST", "/knowledge/{persona}/addresses/remove", "admin", _remove_address),
)
