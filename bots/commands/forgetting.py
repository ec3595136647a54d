"""Erasing a member, at their own word or an admin's."""

from bots.admin import members
from bots.chat.menu import Option
from bots.chat.outbound import Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.conversation.buttons import (
    Forget,
    ForgetMe,
)
from bots.text.formatting import code, fill, plain
from storage import buttons
from storage.buttons import StoredButton


async def _erase(call: Call, row: StoredButton, member: str) -> bool:
    is_gone = await members.forget(call, member)
    async with call.core.database.write() as connection:
        await buttons.remove(connection, [row.id])
    return is_gone


async def _forget_me(call: Call, _: Values) -> Post:
    button = call.button(call.lines.forget_button, ForgetMe(), style="danger")
    return Post(text=call.lines.forget_question, buttons=(button,))


async def _forget_me_confirmed(call: Call, row: StoredButton) -> str:
    return call.lines.forget_done if await _erase(call, row, call.member.id) else call.lines.forget_pending


async def _forget(call: Call, values: Values) -> Post:
    named = call.platform.ids_in(values["member"])
    member = " ".join(each.id for each in named)
    if [each.kind for each in named] != ["people"]:
        raise Declined(fill(call.words.forget_bad_id, typed=code(member)))
    known = await call.platform.member(call.workspace.id, member)
    who = (
        f"**{plain(known.name)}** ({code(member)})"
        if known
        else fill(call.words.forget_stranger, member=code(member))
    )
    return Post(
        text=fill(call.words.forget_member_warning, who=who),
        buttons=(call.button(call.words.forget_member_label, Forget(member=member), style="danger"),),
    )


async def _forget_confirmed(call: Call, row: StoredButton) -> str:
    if not await _erase(call, row, member := Forget.of(row).member):
        return call.lines.forget_pending
    return fill(call.words.forget_member_done, member=code(member))


ACTIONS = (
    CommandAction("forget-me", "Erase what the bot has stored of you.", Rights.MEMBER, _forget_me),
    CommandAction(
        "forget",
        "Erase what the bot has stored of a member.",
        Rights.ADMIN,
        _forget,
        (Option(name="member", description="A mention, or their id"),),
    ),
    ButtonAction("forget_me", Rights.ASKER, _forget_me_confirmed),
    ButtonAction("forget", Rights.ADMIN, _forget_confirmed),
)
