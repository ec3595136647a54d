"""The core's menu as Discord's application commands."""

from collections.abc import Mapping, Sequence
from typing import Any

from discord import AppCommandOptionType, AppCommandType

from adapters.discord.client import Client
from adapters.discord.errors import translated
from adapters.discord.rendering import clip
from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND, CommandSpec, Menu, Option
from bots.wording.lines import PlatformLines

Json = dict[str, Any]

MAX_CHOICES = 25
_SUBCOMMAND, _GROUP = AppCommandOptionType.subcommand.value, AppCommandOptionType.subcommand_group.value
_IN_SERVERS, _IN_DMS = 0, 1
_COMPARED = ("type", "name", "description", "required", "autocomplete", "value", "contexts")


def definitions(menu: Menu, wording: PlatformLines) -> list[Json]:
    # No default_member_permissions: Discord would hide the admin command from those whom only the
    # settings make admins. The core checks rights on every use.
    slash = [
        (MEMBER_COMMAND, wording.member_command, False, [_IN_SERVERS, _IN_DMS]),
        (ADMIN_COMMAND, wording.admin_command, True, [_IN_SERVERS]),
    ]
    commands: list[Json] = [
        _entry(AppCommandType.chat_input.value, name, description, options=options, contexts=contexts)
        for name, description, admin, contexts in slash
        if (options := _subcommands([spec for spec in menu.commands if spec.admin == admin]))
    ]
    return commands + [
        {"type": AppCommandType.message.value, "name": shortcut.label, "contexts": [_IN_SERVERS, _IN_DMS]}
        for shortcut in menu.shortcuts
    ]


async def register(client: Client, wanted: list[Json]) -> None:
    """Only if they differ: Discord allows 200 creations a day, and clients must reload after one."""
    async with translated("register the slash commands"):
        present = await client.http.get_global_commands(client.app.id)
        if _by_name(present) != _by_name(wanted):
            await client.http.bulk_upsert_global_commands(client.app.id, wanted)


def chosen(data: Json) -> tuple[str, list[Json]]:
    """The name of the command that was used, as the menu has it, and its options."""
    words, options = [], data.get("options", [])
    while options and options[0]["type"] in (_SUBCOMMAND, _GROUP):
        words.append(options[0]["name"])
        options = options[0].get("options", [])
    return " ".join(dict.fromkeys(words)), options


def _subcommands(specs: Sequence[CommandSpec]) -> list[Json]:
    groups: dict[str, list[CommandSpec]] = {}
    for spec in specs:
        groups.setdefault(spec.name.split()[0], []).append(spec)
    # A group cannot be run itself, so beside "docs add" a plain "docs" becomes "docs docs".
    return [
        _subcommand(members[0])
        if [spec.name for spec in members] == [name]
        else _entry(_GROUP, name, name.capitalize(), options=[_subcommand(spec) for spec in members])
        for name, members in groups.items()
    ]


def _subcommand(spec: CommandSpec) -> Json:
    required_first = sorted(spec.options, key=lambda option: not option.required)
    options = [_option(option) for option in required_first]
    return _entry(_SUBCOMMAND, spec.name.split()[-1], spec.description, options=options)


def _option(option: Option) -> Json:
    kind = AppCommandOptionType.attachment if option.kind == "file" else AppCommandOptionType.string
    entry = _entry(kind.value, option.name, option.description, required=option.required)
    if 0 < len(option.choices) <= MAX_CHOICES:
        entry["choices"] = [{"name": choice, "value": choice} for choice in option.choices]
    elif option.completes:
        entry["autocomplete"] = True
    return entry


def _entry(kind: int, name: str, description: str, **rest: Any) -> Json:
    return {"type": kind, "name": name, "description": clip(description, 100) or name, **rest}


def _by_name(commands: Sequence[Mapping[str, Any]]) -> Json:
    return {command["name"]: _essence(command) for command in commands}


def _essence(entry: Mapping[str, Any]) -> Json:
    """Discord adds ids and versions, and leaves out what is false or empty."""
    nested = {key: [_essence(inner) for inner in entry.get(key) or ()] for key in ("options", "choices")}
    return {key: entry.get(key) or None for key in _COMPARED} | nested
