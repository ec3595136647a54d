"""`walkon init`."""

import shlex
from pathlib import Path

import click

from walkon.cli.running import Invocation


@click.command()
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--docs", type=click.Path(path_type=Path), help="A file or folder for one persona to answer from."
)
@click.option(
    "--template",
    type=click.Choice(["demo", "memoir", "advocate", "tavern"]),
    help="A bundled cast. Default: demo.",
)
@click.pass_obj
def init(invocation: Invocation, target: Path, docs: Path | None, template: str | None) -> None:
    """Write a working bot folder."""
    from walkon.folder.scaffold import ScaffoldError, create_folder

    target = invocation.directory / target
    try:
        written = create_folder(
            target, template=template, docs=docs and invocation.directory / docs.expanduser()
        )
    except ScaffoldError as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Wrote {len(written)} files to {target}. Next:\n")
    for command, purpose in (("chat", "try it in the terminal"), ("run", "once its .env holds your tokens")):
        click.echo(f"  walkon -C {shlex.quote(str(target))} {command:<6}# {purpose}")
    if docs:
        click.echo(
            "\nIf the documents are on a site, set `url` in personas/helper.yaml, and answers link to it."
        )
