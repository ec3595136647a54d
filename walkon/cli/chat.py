"""`walkon chat`."""

import click

from walkon.cli.running import Invocation, complete


@click.command()
@click.pass_obj
def chat(invocation: Invocation) -> None:
    """Talk to the cast in the terminal; outside a bot folder, to the demo cast."""
    from walkon.cli.terminal import converse, converse_with_demo
    from walkon.folder.loading import is_bot_folder

    in_folder = invocation.named or is_bot_folder(invocation.directory)
    complete(converse(invocation.folder()) if in_folder else converse_with_demo())
