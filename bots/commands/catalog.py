"""Everything that can be done from chat."""

from bots.chat.menu import Menu
from bots.commands import (
    answers,
    asking,
    backlog,
    channels,
    clicks,
    coming_back,
    console,
    conversations,
    documents,
    feedback,
    forgetting,
    personas,
    reports,
    setup,
    solved,
    sources,
    status,
    teaching,
    tool_cache,
    why,
)
from bots.commands.actions import (
    Action,
    ButtonAction,
    CommandAction,
    FormAction,
    Rights,
    ShortcutAction,
    Values,
)
from bots.commands.call import Call
from bots.text.formatting import bullets, paragraphs
from storage.erasure import FORM


async def _member_help(call: Call, _: Values) -> str:
    more = call.words.help_for_staff_hint if call.workspace.is_staff(call.member) else ""
    return paragraphs(call.lines.help_intro, _listing(Rights.MEMBER), more)


async def _admin_help(call: Call, _: Values) -> str:
    for_admins = (
        (call.words.help_admins_title, _listing(Rights.ADMIN)) if call.workspace.is_admin(call.member) else ()
    )
    return paragraphs(*for_admins, call.words.help_staff_title, _listing(Rights.STAFF))


def _listing(rights: Rights) -> str:
    commands = [f"`{each.usage}` {each.description}" for each in COMMANDS if each.rights == rights]
    shortcuts = [
        f"**{each.label}**, in a message's menu: {each.description}"
        for each in SHORTCUTS.values()
        if each.rights == rights
    ]
    return bullets(commands + shortcuts)


ACTIONS: tuple[Action, ...] = (
    *asking.ACTIONS,
    *conversations.ACTIONS,
    *status.ACTIONS,
    *console.ACTIONS,
    *setup.ACTIONS,
    *channels.ACTIONS,
    *documents.ACTIONS,
    *sources.ACTIONS,
    *solved.ACTIONS,
    *personas.ACTIONS,
    *tool_cache.ACTIONS,
    *reports.ACTIONS,
    *forgetting.ACTIONS,
    *why.ACTIONS,
    *backlog.ACTIONS,
    *teaching.ACTIONS,
    *answers.ACTIONS,
    *coming_back.ACTIONS,
    *clicks.ACTIONS,
    *feedback.ACTIONS,
    CommandAction("help", "List the commands.", Rights.MEMBER, _member_help),
    CommandAction("help", "List the commands for staff and admins.", Rights.STAFF, _admin_help),
)
COMMANDS = tuple(action for action in ACTIONS if isinstance(action, CommandAction))
SHORTCUTS = {action.name: action for action in ACTIONS if isinstance(action, ShortcutAction)}
BUTTONS = {action.kind: action for action in ACTIONS if isinstance(action, ButtonAction)}
FORMS = {FORM + action.kind: action for action in ACTIONS if isinstance(action, FormAction)}
MENU = Menu(
    commands=tuple(action.spec for action in COMMANDS),
    shortcuts=tuple(action.spec for action in SHORTCUTS.values()),
)
