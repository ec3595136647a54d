"""`walkon console`."""

import click

from walkon.cli.running import Invocation, address_option, complete


@click.command()
@click.option("--listen", metavar="HOST:PORT", help="Serve it there, whatever `web` says.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.pass_obj
def console(invocation: Invocation, listen: str | None, no_browser: bool) -> None:
    """Open the web console, with no platform; outside a bot folder, on the demo cast."""
    import threading
    import webbrowser

    from walkon.folder.loading import is_bot_folder
    from walkon.service.console import serve_console

    def show(link: str) -> None:
        click.echo(link)
        if not no_browser:
            # Some browsers keep the caller waiting until they are closed.
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    listen = address_option(listen, "--listen")
    in_folder = invocation.named or is_bot_folder(invocation.directory)
    complete(
        serve_console(
            invocation.folder() if in_folder else None, listen, show, lambda line: click.echo(line, err=True)
        )
    )
