"""`walkon run`."""

from typing import TYPE_CHECKING

import click

from adapters.registry import Shards
from walkon.cli import process
from walkon.cli.running import Invocation, address_option, complete
from walkon.service.duty import Duty, parse_shards

if TYPE_CHECKING:
    from walkon.folder.loading import BotFolder


@click.command()
@click.option(
    "--role",
    type=click.Choice(["gateway", "worker"]),
    help="Only listen, or only take turns; needs PostgreSQL. Left out: both.",
)
@click.option(
    "--shards",
    type=parse_shards,
    metavar="FIRST-LAST/TOTAL",
    help="The shards to listen on, where a platform has them.",
)
@click.option(
    "--monitor", metavar="HOST:PORT", help="Serve /health and /metrics there, whatever `monitor` says."
)
@click.option("--web", metavar="HOST:PORT", help="Serve the console and the API there, whatever `web` says.")
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="JSON adds a line for each turn.",
)
@click.pass_obj
def run(
    invocation: Invocation,
    role: str | None,
    shards: Shards | None,
    monitor: str | None,
    web: str | None,
    log_format: str,
) -> None:
    """Serve each platform that has its tokens."""
    from walkon.cli.logs import log_for_service

    if shards and role == "worker":
        raise click.UsageError("A worker serves every shard. Give --shards to a gateway.")
    monitor, web = address_option(monitor, "--monitor"), address_option(web, "--web")
    folder = invocation.folder()
    log_for_service(folder, as_json=log_format == "json")
    duty = Duty(listens=role != "worker", works=role != "gateway", shards=shards, monitor=monitor, web=web)
    complete(_run(folder, duty), process.quickest_loop)


async def _run(folder: "BotFolder", duty: Duty) -> None:
    from walkon.service.signals import stop_on_signal

    stop = stop_on_signal()
    from walkon.service.serving import serve

    process.collect_rarely()
    await serve(folder, stop, duty)
