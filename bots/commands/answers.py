"""Listing, editing, removing and exporting approved answers."""

from bots.chat.menu import Option
from bots.chat.outbound import File, Form, Post
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.commands.teaching import Lesson, audience, blank, lesson_form
from bots.knowledge.faq import limits_of
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, moment, paragraphs, plain, shorten
from storage import faq
from storage.faq import FaqEntry

_LISTED = 20
_NONE_YET = (
    "There are no approved answers yet. Use “Approve as an answer” on a reply, or `/walkon-admin faq add`."
)


async def _may_see(call: Call, entry: FaqEntry) -> bool:
    """Being staff does not open a limited document, nor an answer that rests on one."""
    limits = limits_of(entry)
    if any(set(roles).isdisjoint(call.member.roles) for roles in limits.roles):
        return False
    for names in limits.channels:
        channels = (call.workspace.pins.get(name.lower(), name) for name in names)
        if not any([await call.can_read(channel) for channel in channels if not channel.startswith("#")]):
            return False
    return True


def _entry(call: Call, number: str) -> FaqEntry:
    for entry in call.workspace.faq.entries:
        if str(entry.id) == number.lstrip("#"):
            return entry
    raise Declined(f"There is no answer {code(number)}. `/walkon-admin faq list` shows their numbers.")


def _facts(call: Call, entry: FaqEntry) -> str:
    facts = [call.name_of(entry.persona)]
    if entry.persona not in call.workspace.cast:
        facts.append("not in use: that persona is gone")
    if entry.expires_at:
        facts.append(f"{'expired' if entry.expired(call.now) else 'until'} {moment(entry.expires_at)}")
    if entry.limits:
        facts.append(f"only {audience(limits_of(entry))}")
    return ", ".join(facts)


async def _add(call: Call, _: Values) -> Form:
    return lesson_form(call, Lesson(draft=blank(call)))


async def _list(call: Call, values: Values) -> str:
    entries, words = call.workspace.faq.entries, values["words"].casefold().split()
    if not entries:
        return _NONE_YET
    lines = []
    for entry in reversed(entries):
        if words and not all(word in f"{entry.question} {entry.answer}".casefold() for word in words):
            continue
        if await _may_see(call, entry):
            text = f"**{plain(entry.question)}** {plain(entry.answer, 100)}"
            lines.append(f"`{entry.id}` {text} ({plain(_facts(call, entry))})")
        elif not words:
            lines.append(f"`{entry.id}` ({plain(_facts(call, entry))})")
    more = f"These are the newest {_LISTED}. Add words to search, or use `/walkon-admin faq export`."
    title = f"**{count(len(lines), 'approved answer')}**" + (" with those words" if words else "")
    return paragraphs(title, bullets(lines[:_LISTED]), more if len(lines) > _LISTED else "")


async def _edit(call: Call, values: Values) -> Form:
    entry = _entry(call, values["number"])
    if not await _may_see(call, entry):
        raise Declined(f"That answer is only {audience(limits_of(entry))}.")
    return lesson_form(call, Lesson(draft=entry))


async def _remove(call: Call, values: Values) -> str:
    entry = _entry(call, values["number"])
    shown = await _may_see(call, entry)
    async with call.change(f"removed FAQ answer {entry.id}") as connection:
        await faq.remove(connection, entry)
    was = paragraphs(f"It was **{plain(entry.question, 500)}**", entry.answer) if shown else ""
    return f"Answer {entry.id} is removed. {was}".strip()


async def _export(call: Call, _: Values) -> Post | str:
    entries = call.workspace.faq.entries
    if not entries:
        return _NONE_YET
    sections = [
        f"## {shorten(entry.question, 500)}\n\n{entry.answer}\n\n<!-- {entry.id}: {_facts(call, entry)} -->"
        for entry in entries
        if await _may_see(call, entry)
    ]
    left_out = len(entries) - len(sections)
    return Post(
        text=f"{count(len(sections), 'approved answer')}, as Markdown.",
        notes=(f"Left out: {count(left_out, 'answer')} for other roles or channels.",) if left_out else (),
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
