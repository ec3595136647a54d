"""Typed command lines, as Slack and the terminal send them."""

import re
from collections.abc import Sequence

from bots.chat.inbound import Command
from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND
from bots.commands.actions import CommandAction, Values
from bots.commands.call import Declined
from bots.text.formatting import bullets, code
from personas.faults import closest, suggest

# A quotation mark counts only at a word's edges, so that "what's" and "users' guide" are plain words.
_WORD = re.compile(
    r"""["“](.*?)["”](?!\S)|['‘](.*?)['’](?!\S)|`([^`]+)`(?!\S)|(<[^<>]*>(?!\S)|\S+)""", re.DOTALL
)
_MENTION = re.compile(r"<(?:@[&!]?|#|!subteam\^)(\w+)(?:\|[^>]*)?>")
# Slack's users and groups, or Discord's users and roles. A name in capitals, such as HR, is none.
_ID = r"[USW][A-Z0-9]{8,}|[USW]?[0-9]+"
_LINK = re.compile(r"<(https?://[^|>\s]+)(?:\|[^>]*)?>")


def find_command(actions: Sequence[CommandAction], command: Command) -> tuple[CommandAction, str]:
    """The command that a line names, and the rest of the line."""
    line = command.line.strip() or "help"
    own = {action.name: action for action in actions if action.admin == command.admin}
    for length in (2, 1):
        words = line.split(maxsplit=length)
        if action := own.get(" ".join(words[:length]).lower()):
            return action, "".join(words[length:])
    if listing := own.get(f"{line.lower()} list"):
        return listing, ""
    raise Declined(_no_such_command(actions, line, admin=command.admin))


def arguments(action: CommandAction, command: Command, rest: str) -> Values:
    """A value for every option; one that was left out is empty."""
    options = [option for option in action.options if option.kind == "text"]
    typed = {}
    for option in options:
        typed[option.name], rest = (_unquoted(rest), "") if option is options[-1] else _first_word(rest)
    if rest:
        raise Declined(f"That command takes nothing more. Usage: `{action.usage}`")
    values = {name: command.arguments.get(name, value).strip() for name, value in typed.items()}
    for option in options:
        value = values[option.name]
        if option.required and not value:
            raise Declined(f"The {option.name} is missing. Usage: `{action.usage}`")
        if value and option.choices:
            if value.lower() not in option.choices:
                fix = suggest(value, option.choices)
                raise Declined(f"The {option.name} cannot be {code(value)}. {fix} Usage: `{action.usage}`")
            values[option.name] = value.lower()
    return values


def id_in(text: str) -> str:
    """The id in a mention of a member, role, group or channel. Anything else stays as it is."""
    found = _MENTION.fullmatch(text.strip())
    return found[1] if found else text.strip()


def ids_in(text: str) -> list[str]:
    return _MENTION.sub(r" \1 ", text).replace(",", " ").split()


def names_people(typed: str, found: str, platform: str) -> bool:
    """Whether an id that was found in what was typed can be that of a member, a role or a group."""
    return f"<#{found}" not in typed and bool(re.fullmatch(r"\w+" if platform == "terminal" else _ID, found))


def link_in(text: str) -> str:
    return _LINK.sub(r"\1", text).strip()


def _first_word(text: str) -> tuple[str, str]:
    found = _WORD.match(text)
    return (found[found.lastindex or 0], text[found.end() :].lstrip()) if found else ("", "")


def _unquoted(text: str) -> str:
    word, rest = _first_word(text)
    return text if rest else word


def _no_such_command(actions: Sequence[CommandAction], line: str, *, admin: bool) -> str:
    slash, words = ADMIN_COMMAND if admin else MEMBER_COMMAND, line.lower().split()
    # Where both slash commands have a name, the one that was used wins.
    by_name = {action.name: action for action in sorted(actions, key=lambda action: action.admin == admin)}
    group = [action for action in actions if action.admin == admin and action.name.startswith(f"{words[0]} ")]
    near = closest(" ".join(words[:2]), by_name, 0.8) or closest(words[0], by_name, 0.7)
    unknown = f"There is no {code(' '.join([f'/{slash}', *words[: 2 if group else 1]]))}."
    if near and (not group or by_name[near] in group):
        return f"{unknown} Did you mean `{by_name[near].usage}`?"
    if group:
        return f"{unknown} There are:\n\n" + bullets(f"`{action.usage}`" for action in group)
    asking = "" if admin or len(words) == 1 else " To ask something, use `/walkon ask QUESTION`."
    return f"{unknown}{asking} See `/{slash} help`."
