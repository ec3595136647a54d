"""Erasing a member, at their own word or an admin's."""

from bots.chat.menu import Option
from bots.chat.outbound import Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.commands.parsing import id_in, names_people
from bots.text.formatting import code, count, plain
from storage import buttons, erasure
from storage.buttons import StoredButton


async def _erase(call: Call, row: StoredButton, member: str) -> None:
    async with call.core.directory.change(call.workspace.id) as connection:
        what = "had their own data erased" if member == call.member.id else f"erased the data of {member}"
        await call.record(connection, what)
        await buttons.remove(connection, [row.id])
        answers = await erasure.erase_member(connection, call.workspace.id, member, call.now)
        if answers:
            what = f"thereby removed {count(len(answers), 'FAQ answer')} in that member's words: "
            await call.record(connection, what + ", ".join(map(str, answers)), named=member != call.member.id)
    await call.core.database.scrub()


async def _forget_me(call: Call, _: Values) -> Post:
    button = call.button("forget_me", call.lines.forget_button, style="danger")
    return Post(text=call.lines.forget_question, buttons=(button,))


async def _forget_me_confirmed(call: Call, row: StoredButton) -> str:
    await _erase(call, row, call.member.id)
    return call.lines.forget_done


async def _forget(call: Call, values: Values) -> Post:
    member = id_in(values["member"])
    if not names_people(values["member"], member, call.place.platform):
        raise Declined(f"{code(member)} is not an id. Pick the member after typing @, or paste their id.")
    known = await call.platform.member(call.workspace.id, member)
    who = (
        f"**{plain(known.name)}** ({code(member)})" if known else f"{code(member)}, who is not a member here"
    )
    return Post(
        text=f"This erases what I have stored in this workspace of {who}. It cannot be undone.",
        buttons=(call.button("forget", "Erase their data", {"member": member}, style="danger"),),
    )


async def _forget_confirmed(call: Call, row: StoredButton) -> str:
    await _erase(call, row, row.data["member"])
    return f"The data of {code(row.data['member'])} is erased."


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
