"""`walkon init`."""

import shlex
from pathlib import Path

import click

from walkon.cli.running import Invocation


@click.command()
@click.argument("target", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--docs",
    metavar="PATH|URL",
    help="A file, folder, website or .git address for one persona to answer from.",
)
@click.option(
    "--template",
    type=click.Choice(["demo", "memoir", "advocate", "tavern"]),
    help="A bundled cast. Default: demo.",
)
@click.pass_obj
def init(invocation: Invocation, target: Path, docs: str | None, template: str | None) -> None:
    """Write a working bot folder."""
    from walkon.folder.scaffold import ScaffoldError, create_folder

    target = invocation.directory / target
    is_address = docs and ("://" in docs or docs.startswith("git@"))
    source = invocation.directory / Path(docs).expanduser() if docs and not is_address else docs
    try:
        written = create_folder(target, template=template, docs=source)
    except ScaffoldError as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Wrote {len(written)} files to {target}. Next:\n")
    for command, purpose in (("chat", "try it in the terminal"), ("run", "once its .env holds your tokens")):
        click.echo(f"  walkon -C {shlex.quote(str(target))} {command:<6}# {purpose}")
    if docs and not is_address:
        click.echo(
            "\nIf the documents are on a site, set `url` in personas/helper.yaml, and answers link to it."
        )
