"""The tools for a member's own records. The owner is always the asker, never an argument."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field, StringConstraints

from bots.knowledge.limits import Limits
from bots.model.tokens import estimate_tokens
from bots.text.formatting import fill
from bots.text.secrets import mask
from bots.tools.tool import Arguments, Result, Tool, as_json, failure
from bots.turn.turn import Turn
from bots.util import codec
from storage import items, journal
from storage.items import Item
from storage.text import storable

MOST_ITEMS = 500
_LISTED = 50
_LONGEST = 12_000
# Beyond this share of the context, a prompt may cut off the active item or a tool's result.
_SHOWN_WHOLE = 0.1
_ENDING = 60

_Kind = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=40)]
_Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
_Content = Annotated[str, StringConstraints(max_length=_LONGEST)]


class _Create(Arguments):
    kind: _Kind = Field(min_length=1)
    title: _Title = Field(min_length=1)
    content: _Content


class _Which(Arguments):
    id: str = Field(alias="itemId")


class _Update(_Which):
    title: _Title | None = None
    content: _Content | None = None
    replaces: _Content | None = None
    append: _Content | None = None


class _List(Arguments):
    kind: _Kind | None = None


def item_tools(turn: Turn) -> list[Tool]:
    prompts = turn.phrasebook.tool_prompts
    return [
        Tool.taking(
            _Create,
            name="createItem",
            description=prompts.create_item_tool,
            run=partial(_create, turn),
            has_effects=True,
        ),
        Tool.taking(
            _Update,
            name="updateItem",
            description=prompts.update_item_tool,
            run=partial(_update, turn),
            has_effects=True,
        ),
        Tool.taking(_List, name="listItems", description=prompts.list_items_tool, run=partial(_list, turn)),
    ]


def summary_tool(turn: Turn) -> Tool:
    description = turn.phrasebook.tool_prompts.get_summary_tool
    return Tool.taking(_Which, name="getSummary", description=description, run=partial(_read, turn))


async def open_item(turn: Turn, item_id: str) -> Item | None:
    """The reply takes on the item's limits and privacy."""
    if not (item_id.isascii() and item_id.isdigit()):
        return None
    async with turn.core.database.read() as connection:
        item = await items.get(connection, turn.workspace.id, turn.member.id, item_id)
    if item is None or not turn.audience.take_on(item.limits, private=item.private):
        return None
    turn.tool_state.personal = True
    return item


async def _create(turn: Turn, given: _Create) -> Result:
    item = Item(workspace=turn.workspace.id, member=turn.member.id, updated_at=turn.now, **vars(given))
    async with turn.core.database.write() as connection:
        await journal.require_unanswered(connection, turn.inbox_id)
        if len(await items.of(connection, item.workspace, item.member)) >= MOST_ITEMS:
            return failure(fill(turn.phrasebook.tool_prompts.too_many_items, count=MOST_ITEMS))
        item = await items.add(connection, _stamped(turn, item))
    turn.tool_state.personal = True
    return Result(text=as_json({"saved": _heading(item)}), item=item.id)


async def _update(turn: Turn, given: _Update) -> Result:
    prompts, item = turn.phrasebook.tool_prompts, await open_item(turn, given.id)
    if item is None:
        return failure(prompts.no_such_item)
    # Models fill an argument that they mean to leave out with an empty string.
    content = given.content or item.content
    if given.replaces:
        if given.content is None or item.content.count(given.replaces) != 1:
            return failure(prompts.nothing_to_replace)
        content = item.content.replace(given.replaces, given.content)
    elif _may_lose_its_end(turn, item.content, content):
        return failure(prompts.too_long_to_rewrite)
    content = "\n".join(filter(None, (content, given.append)))
    if len(content) > _LONGEST:
        return failure(fill(prompts.item_full, count=_LONGEST))
    item = replace(item, title=given.title or item.title, content=content)
    async with turn.core.database.write() as connection:
        await journal.require_unanswered(connection, turn.inbox_id)
        await items.put(connection, item := _stamped(turn, item))
    return Result(text=as_json({"updated": _heading(item)}), item=item.id)


def _may_lose_its_end(turn: Turn, old: str, new: str) -> bool:
    """The smallest context counts, since a specialist may have inherited the tool."""
    models = (turn.snapshot.models.get(persona.model) for persona in turn.cast.values())
    context = min((model.context_tokens for model in models if model), default=0)
    ending = " ".join(old.split())[-_ENDING:]
    return estimate_tokens(old) > _SHOWN_WHOLE * context and ending not in " ".join(new.split())


async def _list(turn: Turn, given: _List) -> Result:
    async with turn.core.database.read() as connection:
        own = await items.of(connection, turn.workspace.id, turn.member.id)
    wanted = [item for item in own if not given.kind or item.kind == given.kind]
    wanted = [item for item in wanted if codec.load(Limits, item.limits or {}).allows(turn.reader)]
    latest = sorted(wanted, key=lambda item: item.updated_at)[-_LISTED:]
    # Listing alone should not send a reply to the member's DMs, so a private title waits to be opened.
    listed = [
        _heading(item)
        if (turn.is_confidential or not item.private)
        and turn.audience.take_on(item.limits, private=item.private)
        else {"id": item.id, "title": "(private)"}
        for item in latest
    ]
    turn.tool_state.personal = True
    return Result(text=as_json({"items": listed, "total": len(wanted)}))


async def _read(turn: Turn, given: _Which) -> Result:
    item = await open_item(turn, given.id)
    if item is None:
        return failure(turn.phrasebook.tool_prompts.no_such_item)
    return Result(text=as_json(_heading(item) | {"content": item.content}), item=item.id)


def _stamped(turn: Turn, item: Item) -> Item:
    texts = (mask(storable(text)).text for text in (item.kind, item.title, item.content))
    kind, title, content = texts
    limits = turn.audience.stored_limits
    return replace(
        item,
        kind=kind,
        title=title,
        content=content,
        private=turn.is_confidential,
        limits=limits,
        updated_at=turn.now,
    )


def _heading(item: Item) -> dict[str, str]:
    return {"id": item.id, "kind": item.kind, "title": item.title}
