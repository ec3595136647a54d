"""`walkon doctor`."""

import click

from walkon.cli.running import Invocation, complete


@click.command()
@click.pass_context
def doctor(context: click.Context) -> None:
    """Probe tokens, permissions, models, MCP servers and the database, and say how to fix each fault."""
    if faults := complete(_report(context.obj)):
        click.echo(f"{faults} {'fault' if faults == 1 else 'faults'} found.")
        context.exit(1)
    click.echo("No faults found.")


async def _report(invocation: Invocation) -> int:
    from walkon.cli.diagnosis import diagnose

    faults = 0
    async for finding in diagnose(invocation.folder()):
        verdict = click.style("ok      ", fg="green") if finding.ok else click.style("FAULT   ", fg="red")
        if finding.warning:
            verdict = click.style("warning ", fg="yellow")
        click.echo(f"{verdict}{finding.subject}")
        for line in finding.detail.splitlines():
            click.echo(f"        {line}")
        faults += not finding.ok
    return faults
