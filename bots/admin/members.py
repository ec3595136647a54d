"""What is kept of members: their conversations, which can be reset, and erasing all of it."""

from collections.abc import Sequence

from bots.admin import errors
from bots.admin.actor import Actor
from bots.admin.turns import traces_behind
from bots.admission.solved import take_in_threads
from bots.chat.inbound import Message
from bots.conversation.job import aside_key, channel_prefix, conversation_key, scene_key
from bots.runtime.stored_responses import delete_responses
from bots.text.formatting import count
from storage import conversations, erasure, snapshots, stored_responses


async def own_conversations(actor: Actor, target: Message | None) -> list[str]:
    """Those that the member has here, or that a message is part of."""
    member, place = actor.member.id, actor.place
    is_scene = actor.workspace.channel(place).listen == "scene" and not place.is_direct
    key = scene_key(place) if is_scene else conversation_key(place, member)
    if target:
        # What we post in the staff channel or a DM stems from a conversation elsewhere.
        keys = (
            trace.conversation or "" for trace in await traces_behind(actor, target.place.channel, target.id)
        )
        key = next((each for each in keys if each.startswith(channel_prefix(place))), key)
    async with actor.core.database.read() as connection:
        shared = await conversations.get(connection, key)
    if not (shared is None or shared.asker == member or key.endswith(f":@{member}") or actor.is_admin):
        raise errors.ResetNotYours
    return [key] if target else [key, aside_key(place, member)]


async def reset(actor: Actor, target: Message | None) -> list[str]:
    """Returns the conversations that were set aside."""
    keys = await own_conversations(actor, target)
    async with actor.core.database.write() as connection:
        keys = [key for key in keys if await conversations.get(connection, key)]
        for key in keys:
            await snapshots.take(connection, key, actor.workspace.id, actor.member.id, actor.now)
            await erasure.erase_conversation(connection, key, actor.now)
    if not keys:
        raise errors.ResetNothing
    return keys


async def restore(actor: Actor, keys: Sequence[str]) -> bool:
    """`keys` come from `reset` or `own_conversations`. False if none had been set aside."""
    async with actor.core.database.write() as connection:
        return any([await snapshots.restore(connection, key, actor.now) for key in keys])


async def forget(actor: Actor, member: str) -> bool:
    """Anyone may have themselves erased, and an admin anyone. False while the files still hold a copy."""
    is_own = member == actor.member.id
    if not is_own:
        actor.require_admin()
    async with actor.core.directory.change(actor.workspace.id) as connection:
        await actor.record(
            connection, "had their own data erased" if is_own else f"erased the data of {member}"
        )
        if answers := await erasure.erase_member(connection, actor.workspace.id, member, actor.now):
            what = f"thereby removed {count(len(answers), 'FAQ answer')} in that member's words: "
            await actor.record(connection, what + ", ".join(map(str, answers)), named=not is_own)
        stored = await stored_responses.give_up_member(connection, actor.workspace.id, member)
    await take_in_threads(actor.core)
    is_gone = await actor.core.database.scrub()
    if not await delete_responses(actor.core, stored):
        raise errors.ForgetLeftAtProvider
    return is_gone
