"""`walkon check`."""

import click

from walkon.cli.running import Invocation, complete, indexed


@click.command()
@click.option("--with-model", is_flag=True, help="Let the chat model answer, instead of running offline.")
@click.pass_context
def check(context: click.Context, with_model: bool) -> None:
    """Validate the folder and run the personas' tests, also as edited in chat or the console."""
    if not complete(_check(context.obj, with_model)):
        context.exit(1)


async def _check(invocation: Invocation, with_model: bool) -> bool:
    from walkon.cli.checking import offline, run_checks

    folder = invocation.folder()
    async with indexed(folder if with_model else offline(folder), reports_skipped=True) as parts:
        checks = [each async for each in run_checks(parts.core)]
    for each in checks:
        colour = {"ok": "green", "warning": "yellow", "FAILED": "red"}[each.verdict]
        click.echo(f"{click.style(each.verdict.ljust(8), fg=colour)}{each.subject}")
        for detail in each.details:
            click.echo(f"        {detail}")
    passed, warned, failed = (
        sum(each.verdict == verdict for each in checks) for verdict in ("ok", "warning", "FAILED")
    )
    warned += len(folder.warnings)
    click.echo(f"The files are valid. Checks: {passed} ok, {failed} failed, {warned} warnings.")
    return not failed
