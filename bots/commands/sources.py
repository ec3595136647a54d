"""Websites and repositories: adding one, fetching them now, and how their last runs went."""

import time

from bots.admin import sources
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call
from bots.knowledge.sources.syncing import Status
from bots.text.formatting import bullets, code, count, fill, paragraphs, plain
from personas.schema import Persona

_LISTED = 12


async def add_address(call: Call, persona: Persona, typed: str) -> str:
    added, words = await sources.add(call, persona, typed), call.words
    if added.status is None:
        return fill(words.address_fetching, address=code(added.address))
    report = added.status.report
    done = words.address_fetched_again if added.again else words.address_added
    said = [fill(done, address=code(added.address), documents=count(report.documents, "document"))]
    if report.documents:
        said.append(fill(words.document_in_use, persona=plain(persona.name)))
    if report.failure:
        said.append(fill(words.source_failed, cause=plain(report.failure, 300)))
    if report.skipped:
        said.append(fill(words.address_skipped, documents=count(len(report.skipped), "page")))
    return " ".join(said)


async def _sync(call: Call, _: Values) -> str:
    started = await sources.start_sync(call)
    return (
        fill(call.words.sync_started, sources=count(started, "source"))
        if started
        else call.words.sources_none
    )


async def _list(call: Call, _: Values) -> str:
    found = await sources.statuses(call)
    sections = (_section(call, each, max(2, _LISTED // len(found))) for each in found)
    return paragraphs(*sections) or call.words.sources_none


def _section(call: Call, status: Status, most: int) -> str:
    words, report, said = call.words, status.report, []
    if status.progress is not None:
        said.append(fill(words.source_running, done=f"{status.progress:,}"))
    if report.ran_at:
        said.append(
            fill(
                words.source_ran,
                when=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(report.ran_at)),
                documents=count(report.documents, "document"),
                added=f"{report.added:,}",
                changed=f"{report.changed:,}",
                removed=f"{report.removed:,}",
            )
        )
    if report.failure:
        said.append(fill(words.source_failed, cause=plain(report.failure, 300)))
    if report.held:
        held = words.source_held_from_chat if status.workspace else words.source_held
        said.append(fill(held, documents=count(report.held, "document")))
    skipped = [f"{code(path)} {plain(cause, 200)}" for path, cause in list(report.skipped.items())[:most]]
    if len(report.skipped) > most:
        skipped.append(fill(words.source_more_skipped, count=f"{len(report.skipped) - most:,}"))
    title = code(status.title)
    if status.workspace:
        title += " " + fill(words.source_from_chat, personas=", ".join(map(code, status.personas)))
    summary = f"{title}\n{' '.join(said) or words.source_not_fetched}"
    return paragraphs(f"{summary} {words.source_skipped}", bullets(skipped)) if skipped else summary


ACTIONS = (
    CommandAction("docs sync", "Fetch the websites and repositories now.", Rights.ADMIN, _sync),
    CommandAction(
        "docs sources", "See how the websites and repositories were last fetched.", Rights.ADMIN, _list
    ),
)
