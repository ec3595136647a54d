"""A member's own commands: who is here, their items, and starting afresh."""

from bots.chat.inbound import Message
from bots.chat.menu import Option
from bots.chat.outbound import Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, ShortcutAction, Values
from bots.commands.call import Call, Declined
from bots.conversation.job import aside_key, channel_prefix, conversation_key, scene_key
from bots.knowledge.limits import Limits
from bots.text.formatting import bullets, code, fill, paragraphs, plain
from bots.util import codec
from personas.schema import Persona
from storage import conversations, erasure, items, outbox, snapshots, traces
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


async def _own_conversations(call: Call, target: Message | None) -> list[str]:
    """Those that the member has here, or that a message is part of."""
    member, key = call.member.id, conversation_key(call.place, call.member.id)
    if call.workspace.channel(call.place).listen == "scene" and not call.place.is_direct:
        key = scene_key(call.place)
    async with call.core.database.read() as connection:
        if target:
            origin = await outbox.origin(connection, call.place.platform, target.id)
            asked = await traces.of_message(
                connection, call.workspace.id, origin.message if origin else target.id
            )
            # What we post in the staff channel or a DM stems from a conversation elsewhere.
            keys = (trace.conversation or "" for trace in asked)
            key = next((each for each in keys if each.startswith(channel_prefix(call.place))), key)
        shared = await conversations.get(connection, key)
    is_theirs = shared is None or shared.asker == member or key.endswith(f":@{member}")
    if not (is_theirs or call.workspace.is_admin(call.member)):
        raise Declined(call.lines.reset_not_yours)
    return [key] if target else [key, aside_key(call.place, member)]


async def _reset(call: Call, keys: list[str]) -> Post:
    async with call.core.database.write() as connection:
        keys = [key for key in keys if await conversations.get(connection, key)]
        for key in keys:
            await snapshots.take(connection, key, call.workspace.id, call.member.id, call.now)
            await erasure.erase_conversation(connection, key, call.now)
    if not keys:
        raise Declined(call.lines.reset_nothing)
    undo = call.button("restore", call.lines.restore_button, {"conversations": keys})
    return Post(text=call.lines.reset_done, buttons=(undo,))


async def _restore(call: Call, keys: list[str]) -> str:
    async with call.core.database.write() as connection:
        restored = [key for key in keys if await snapshots.restore(connection, key, call.now)]
    return call.lines.restore_done if restored else call.lines.restore_nothing


async def _reset_here(call: Call, _: Values) -> Post:
    return await _reset(call, await _own_conversations(call, None))


async def _reset_at(call: Call, target: Message) -> Post:
    return await _reset(call, await _own_conversations(call, target))


async def _restore_here(call: Call, _: Values) -> str:
    return await _restore(call, await _own_conversations(call, None))


async def _restore_at(call: Call, target: Message) -> str:
    return await _restore(call, await _own_conversations(call, target))


async def _undo(call: Call, row: StoredButton) -> str:
    return await _restore(call, row.data["conversations"])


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
    # Slack has no slash commands in threads.
    ShortcutAction(
        "reset", "Reset conversation", "Start that conversation afresh.", Rights.MEMBER, _reset_at
    ),
    ShortcutAction("restore", "Restore conversation", "Undo its last reset.", Rights.MEMBER, _restore_at),
    ButtonAction("restore", Rights.ASKER, _undo),
)
