"""A member's own commands: who is here, their items, and starting afresh."""

from collections.abc import Sequence

from bots.admin import members
from bots.chat.inbound import Message
from bots.chat.menu import Option
from bots.chat.outbound import Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, ShortcutAction, Values
from bots.commands.call import Call, Declined
from bots.conversation.buttons import (
    UndoReset,
)
from bots.knowledge.limits import Limits
from bots.text.formatting import bullets, code, fill, paragraphs, plain
from bots.util import codec
from personas.schema import Persona
from storage import items
from storage.buttons import StoredButton

_ITEMS_LISTED = 40


async def _cast(call: Call, _: Values) -> str:
    cast, host = call.workspace.cast, call.workspace.persona_of(call.place)

    def introduce(persona: Persona) -> str:
        facts = {call.lines.cast_here: persona is host, call.lines.cast_private: persona.private}
        aside = ", ".join(fact for fact, holds in facts.items() if holds)
        name = f"**{plain(persona.name)}**" + (f" ({aside})" if aside else "")
        return f"{name}: {persona.description}" if persona.description else name

    colleagues = [persona for persona in cast.colleagues(host) if not persona.hidden]
    return paragraphs(
        bullets(map(introduce, [host, *colleagues])), call.lines.cast_intro if colleagues else ""
    )


async def _reset(call: Call, target: Message | None) -> Post:
    undo = call.button(
        call.lines.restore_button, UndoReset(conversations=tuple(await members.reset(call, target)))
    )
    return Post(text=call.lines.reset_done, buttons=(undo,))


async def _restore(call: Call, keys: Sequence[str]) -> str:
    return call.lines.restore_done if await members.restore(call, keys) else call.lines.restore_nothing


async def _reset_here(call: Call, _: Values) -> Post:
    return await _reset(call, None)


async def _restore_here(call: Call, _: Values) -> str:
    return await _restore(call, await members.own_conversations(call, None))


async def _restore_at(call: Call, target: Message) -> str:
    return await _restore(call, await members.own_conversations(call, target))


async def _undo(call: Call, row: StoredButton) -> str:
    return await _restore(call, UndoReset.of(row).conversations)


async def _items(call: Call, values: Values) -> str:
    async with call.core.database.read() as connection:
        stored = await items.of(connection, call.workspace.id, call.member.id)
    reader = call.workspace.reader(call.place, call.member)
    own = [item for item in stored if codec.load(Limits, item.limits or {}).allows(reader)]
    if wanted := values["number"].lstrip("#"):
        for item in own:
            if item.id == wanted:
                return paragraphs(f"**{plain(item.title)}** ({plain(item.kind)})", item.content)
        raise Declined(fill(call.lines.item_missing, number=code(wanted)))
    lines = [
        f"`{item.id}` **{plain(item.title)}** ({plain(item.kind)}): {plain(item.content, 80)}"
        for item in own[-_ITEMS_LISTED:]
    ]
    title = fill(call.lines.items_title, shown=len(lines), count=len(own))
    return paragraphs(title, bullets(lines)) if own else call.lines.items_none


ACTIONS = (
    CommandAction("cast", "See who can help here.", Rights.MEMBER, _cast),
    CommandAction("reset", "Start this conversation afresh.", Rights.MEMBER, _reset_here),
    CommandAction("restore", "Bring back what the last reset set aside.", Rights.MEMBER, _restore_here),
    CommandAction(
        "items",
        "See the items that personas keep for you.",
        Rights.MEMBER,
        _items,
        (Option(name="number", description="One item, in full", required=False),),
    ),
    # Some platforms have no slash commands in threads.
    ShortcutAction("reset", "Reset conversation", "Start that conversation afresh.", Rights.MEMBER, _reset),
    ShortcutAction("restore", "Restore conversation", "Undo its last reset.", Rights.MEMBER, _restore_at),
    ButtonAction("restore", Rights.ASKER, _undo),
)
