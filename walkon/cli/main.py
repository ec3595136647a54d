"""The `walkon` command."""

import importlib
from pathlib import Path

import click

from adapters.registry import installed
from walkon.cli import process
from walkon.cli.running import Invocation

# In the order of `--help`, each with its module.
_COMMANDS = {
    "chat": "chat",
    "init": "init",
    "run": "run",
    "console": "console",
    "ask": "ask",
    "search": "ask",
    "index": "index",
    "sync": "sync",
    "check": "check",
    "replay": "replay",
    "doctor": "doctor",
    "distill": "distill",
    "export": "export",
    "keys": "keys",
    "mcp": "mcp",
    "backup": "backup",
    "restore": "backup",
}


def _adapters_commands() -> dict[str, click.Command]:
    return {each.name or "": each for adapter in installed().values() for each in adapter.commands}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *_adapters_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None
        if cmd_name in _COMMANDS:
            command = getattr(importlib.import_module(f"walkon.cli.{_COMMANDS[cmd_name]}"), cmd_name)
        else:
            command = _adapters_commands().get(cmd_name)
        if command is None:
            return None
        # Otherwise the list of commands cuts each description off at one line.
        command.short_help = command.get_short_help_str(limit=120)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The bot folder, instead of the current folder.",
)
@click.version_option(package_name="walkon")
@click.pass_context
def main(context: click.Context, directory: Path | None) -> None:
    """A cast of chat personas, answering from your documents."""
    process.prepare()
    context.obj = Invocation(directory=directory or Path(), named=directory is not None)
