"""A member's own commands: who is here, and starting afresh."""

from bots.chat.inbound import Message
from bots.chat.outbound import Post
from bots.commands.actions import CommandAction, Rights, ShortcutAction, Values
from bots.commands.asking import aside_key
from bots.commands.call import Call, Declined
from bots.commands.text import bullets, paragraphs, plain
from bots.job import channel_prefix, conversation_key
from personas.schema import Persona
from storage import conversations, erasure, outbox, traces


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
            await erasure.erase_conversation(connection, key, call.now)
    if not keys:
        raise Declined(call.lines.reset_nothing)
    return Post(text=call.lines.reset_done)


async def _reset_here(call: Call, _: Values) -> Post:
    return await _reset(call, await _own_conversations(call, None))


async def _reset_at(call: Call, target: Message) -> Post:
    return await _reset(call, await _own_conversations(call, target))


ACTIONS = (
    CommandAction("cast", "See who can help here.", Rights.MEMBER, _cast),
    CommandAction("reset", "Start this conversation afresh.", Rights.MEMBER, _reset_here),
    ShortcutAction(
        "reset", "Reset conversation", "Start that conversation afresh.", Rights.MEMBER, _reset_at
    ),
)
