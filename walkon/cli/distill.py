"""`walkon distill`."""

import itertools
import os
from contextlib import AsyncExitStack
from pathlib import Path

import click

from walkon.cli.running import Invocation, complete


@click.command()
@click.argument("files", metavar="FILE…", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--focus", default="", metavar="PROMPT", help="What to keep, such as 'duties of employers'.")
@click.option(
    "--to", type=click.Path(file_okay=False, path_type=Path), help="Default: distilled/ in the bot folder."
)
@click.option("--model", metavar="NAME", help="One of `models` in the settings.")
@click.pass_obj
def distill(
    invocation: Invocation, files: tuple[Path, ...], focus: str, to: Path | None, model: str | None
) -> None:
    """Have the model boil long documents down to factual bullet points, for review."""
    if failed := complete(
        _distill(invocation, files, focus, to or invocation.directory / "distilled", model)
    ):
        raise click.ClickException(f"{failed} of {len(files)} files could not be distilled.")


async def _distill(
    invocation: Invocation, files: tuple[Path, ...], focus: str, to: Path, name: str | None
) -> int:
    from bots.knowledge.distilling import distill as distill_passages
    from bots.knowledge.reading.errors import Unreadable
    from bots.knowledge.reading.parser import Parser
    from bots.model.catalog import Models
    from bots.model.errors import ModelError
    from bots.wording.phrasebook import Phrasebook

    settings = invocation.folder().settings
    phrasebook, parser, failed = Phrasebook().reworded(settings.wording), Parser(), 0
    async with AsyncExitStack() as stack:
        models = await stack.enter_async_context(
            Models(settings.model, settings.models, phrasebook.model_prompts)
        )
        stack.push_async_callback(parser.close)
        model = models.get(name)
        if model is None:
            raise click.ClickException(
                f"Distilling needs a model. Set `{f'models.{name}' if name else 'model'}` in walkon.yaml."
            )
        await models.learn_contexts()
        for given in files:
            file = given if given.exists() else invocation.directory / given
            try:
                text = await distill_passages(
                    await parser.read(file.name, file.read_bytes()),
                    source=given.as_posix(),
                    focus=focus,
                    model=model,
                    prompts=phrasebook.distill_prompts,
                    on_part=lambda done, total: click.echo(f"Part {done} of {total}", err=True),
                )
                click.echo(
                    f"Wrote {_write_new(to, file.stem, text)}. Review it, then move it among the documents."
                )
            except (ModelError, OSError, Unreadable) as error:
                click.echo(f"Skipped {given}: {getattr(error, 'strerror', error)}", err=True)
                failed += 1
    return failed


def _write_new(folder: Path, stem: str, text: str) -> Path:
    """Neither an original nor an earlier, perhaps edited, result is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    names = (f"{stem}.distilled{f'-{number}' if number > 1 else ''}.md" for number in itertools.count(1))
    path = next(path for name in names if not os.path.lexists(path := folder / name))
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return path
