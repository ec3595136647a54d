"""Typed command lines, for platforms that parse no arguments themselves."""

import re
from collections.abc import Sequence

from bots.chat.inbound import Command
from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND
from bots.commands.actions import CommandAction, Values
from bots.commands.call import Declined
from bots.text.formatting import bullets, code, fill
from bots.wording.admin import AdminLines
from personas.faults import closest, suggest

# A quotation mark counts only at a word's edges, so that "what's" and "users' guide" are plain words.
_WORD = re.compile(
    r"""["“](.*?)["”](?!\S)|['‘](.*?)['’](?!\S)|`([^`]+)`(?!\S)|(<[^<>]*>(?!\S)|\S+)""", re.DOTALL
)


def find_command(
    actions: Sequence[CommandAction], command: Command, lines: AdminLines
) -> tuple[CommandAction, str]:
    """The command that a line names, and the rest of the line."""
    line = command.line.strip() or "help"
    own = {action.name: action for action in actions if action.admin == command.admin}
    for length in (2, 1):
        words = line.split(maxsplit=length)
        if action := own.get(" ".join(words[:length]).lower()):
            return action, "".join(words[length:])
    if listing := own.get(f"{line.lower()} list"):
        return listing, ""
    raise Declined(_no_such_command(actions, line, lines, admin=command.admin))


def arguments(action: CommandAction, command: Command, rest: str, lines: AdminLines) -> Values:
    """A value for every option; one that was left out is empty."""
    options = [option for option in action.options if option.kind == "text"]
    typed = {}
    for option in options:
        typed[option.name], rest = (_unquoted(rest), "") if option is options[-1] else _first_word(rest)
    if rest:
        raise Declined(fill(lines.usage_too_much, usage=action.usage))
    values = {name: command.arguments.get(name, value).strip() for name, value in typed.items()}
    for option in options:
        value = values[option.name]
        if option.required and not value:
            raise Declined(fill(lines.usage_missing, option=option.name, usage=action.usage))
        if value and option.choices:
            if value.lower() not in option.choices:
                fix = suggest(value, option.choices)
                raise Declined(
                    fill(
                        lines.usage_bad_value,
                        option=option.name,
                        typed=code(value),
                        hint=fix,
                        usage=action.usage,
                    )
                )
            values[option.name] = value.lower()
    return values


def _first_word(text: str) -> tuple[str, str]:
    found = _WORD.match(text)
    return (found[found.lastindex or 0], text[found.end() :].lstrip()) if found else ("", "")


def _unquoted(text: str) -> str:
    word, rest = _first_word(text)
    return text if rest else word


def _no_such_command(actions: Sequence[CommandAction], line: str, lines: AdminLines, *, admin: bool) -> str:
    slash, words = ADMIN_COMMAND if admin else MEMBER_COMMAND, line.lower().split()
    # Where both slash commands have a name, the one that was used wins.
    by_name = {action.name: action for action in sorted(actions, key=lambda action: action.admin == admin)}
    group = [action for action in actions if action.admin == admin and action.name.startswith(f"{words[0]} ")]
    near = closest(" ".join(words[:2]), by_name, 0.8) or closest(words[0], by_name, 0.7)
    unknown = fill(lines.command_unknown, command=code(" ".join([f"/{slash}", *words[: 2 if group else 1]])))
    if near and (not group or by_name[near] in group):
        return fill(lines.command_closest, unknown=unknown, usage=by_name[near].usage)
    if group:
        return fill(lines.command_choices, unknown=unknown) + bullets(f"`{action.usage}`" for action in group)
    asking = "" if admin or len(words) == 1 else lines.command_ask_hint
    return fill(lines.command_see_help, unknown=unknown, ask_hint=asking, slash=slash)
