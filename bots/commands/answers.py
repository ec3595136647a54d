"""Listing, editing, removing and exporting approved answers."""

from bots.admin import answers
from bots.admin.answers import Draft, blank, may_see
from bots.chat.menu import Option
from bots.chat.outbound import File, Form, Post
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.commands.teaching import answer_form, audience
from bots.knowledge.faq import limits_of
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, count, fill, moment, paragraphs, plain, shorten
from storage.faq import FaqEntry

_LISTED = 20


def _facts(call: Call, entry: FaqEntry) -> str:
    facts = [call.name_of(entry.persona)]
    if entry.persona not in call.workspace.cast:
        facts.append(call.words.answer_unused)
    if entry.expires_at:
        facts.append(f"{'expired' if entry.expired(call.now) else 'until'} {moment(entry.expires_at)}")
    if entry.limits:
        facts.append(f"only {audience(call, limits_of(entry))}")
    return ", ".join(facts)


async def _add(call: Call, _: Values) -> Form:
    return answer_form(call, Draft(draft=blank(call)))


async def _list(call: Call, values: Values) -> str:
    entries, words = call.workspace.faq.entries, values["words"].casefold().split()
    if not entries:
        return call.words.answers_none
    lines = []
    for entry in reversed(entries):
        if words and not all(word in f"{entry.question} {entry.answer}".casefold() for word in words):
            continue
        if await may_see(call, entry):
            text = f"**{plain(entry.question)}** {plain(entry.answer, 100)}"
            lines.append(f"`{entry.id}` {text} ({plain(_facts(call, entry))})")
        elif not words:
            lines.append(f"`{entry.id}` ({plain(_facts(call, entry))})")
    more = fill(call.words.answers_newest, count=_LISTED)
    title = f"**{count(len(lines), 'approved answer')}**" + (call.words.answers_matching if words else "")
    return paragraphs(title, bullets(lines[:_LISTED]), more if len(lines) > _LISTED else "")


async def _edit(call: Call, values: Values) -> Form:
    entry = answers.entry_of(call, values["number"])
    if not await may_see(call, entry):
        raise Declined(fill(call.words.answer_limited, audience=audience(call, limits_of(entry))))
    return answer_form(call, Draft(draft=entry))


async def _remove(call: Call, values: Values) -> str:
    entry = answers.entry_of(call, values["number"])
    shown = await may_see(call, entry)
    await answers.remove(call, entry)
    was = (
        paragraphs(fill(call.words.answer_was, question=plain(entry.question, 500)), entry.answer)
        if shown
        else ""
    )
    return fill(call.words.answer_gone, number=entry.id, old_answer=was).strip()


async def _export(call: Call, _: Values) -> Post | str:
    entries = call.workspace.faq.entries
    if not entries:
        return call.words.answers_none
    sections = [
        f"## {shorten(entry.question, 500)}\n\n{entry.answer}\n\n<!-- {entry.id}: {_facts(call, entry)} -->"
        for entry in entries
        if await may_see(call, entry)
    ]
    left_out = len(entries) - len(sections)
    return Post(
        text=fill(call.words.answers_exported, answers=count(len(sections), "approved answer")),
        notes=(fill(call.words.answers_left_out, answers=count(left_out, "answer")),) if left_out else (),
        files=(File(name="faq.md", content=f"{paragraphs('# FAQ', *sections)}\n".encode()),),
    )


def _numbers(workspace: Workspace) -> list[str]:
    return [str(entry.id) for entry in reversed(workspace.faq.entries)]


_NUMBER = (Option(name="number", description="As `faq list` shows it", completes=True),)

ACTIONS = (
    CommandAction("faq add", "Write an approved answer.", Rights.STAFF, _add),
    CommandAction(
        "faq list",
        "List the approved answers.",
        Rights.STAFF,
        _list,
        (Option(name="words", description="Only those with these words", required=False),),
    ),
    CommandAction(
        "faq edit", "Change an approved answer.", Rights.STAFF, _edit, _NUMBER, {"number": _numbers}
    ),
    CommandAction("faq remove", "Remove one.", Rights.STAFF, _remove, _NUMBER, {"number": _numbers}),
    CommandAction("faq export", "Get them all as Markdown.", Rights.STAFF, _export),
)
