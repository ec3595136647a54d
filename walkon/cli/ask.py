"""`walkon ask` and `walkon search`."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from walkon.cli import process
from walkon.cli.running import Invocation, complete, indexed

if TYPE_CHECKING:
    from bots.runtime.core import Core
    from walkon.api.asking import Question

Result = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., None])


def _question_options(command: Function) -> Function:
    for option in (
        click.option(
            "--role", "roles", multiple=True, metavar="ID", help="A role or group that the asker has."
        ),
        click.option("--channel", metavar="ID", help="The channel in which it is asked, by id or #name."),
        click.option("--persona", metavar="ID", help="Who is asked, instead of the default persona."),
        click.option(
            "--jsonl", is_flag=True, help="Take JSON lines on standard input, and answer each with one."
        ),
        click.argument("text", nargs=-1),
    ):
        command = option(command)
    return command


@click.command()
@_question_options
@click.option("--conversation", metavar="NAME", help="Continue the conversation of that name.")
@click.option("--why", is_flag=True, help="Explain the answer, stage by stage.")
@click.option("--no-cache", is_flag=True, help="Neither use nor store the results of cached tools.")
@click.pass_obj
def ask(
    invocation: Invocation, /, text: tuple[str, ...], jsonl: bool, why: bool, no_cache: bool, **given: object
) -> None:
    """Put a question through the whole core."""

    async def answer(core: "Core", question: "Question") -> Result:
        from walkon.api import asking
        from walkon.cli import results

        return results.of_turn(await asking.ask(core, question), why=why)

    if result := complete(_serve(invocation, answer, " ".join(text), jsonl, given, no_cache=no_cache)):
        from walkon.cli.results import turn_as_text

        click.echo(turn_as_text(result))


@click.command()
@_question_options
@click.pass_obj
def search(invocation: Invocation, /, text: tuple[str, ...], jsonl: bool, **given: object) -> None:
    """Show a persona's ten best passages for a question."""
    latest: dict[str, Question] = {}

    async def answer(core: "Core", question: "Question") -> Result:
        from walkon.api import asking
        from walkon.cli import results

        if question.conversation:
            question = latest[question.conversation] = question.after(latest.get(question.conversation))
        return results.of_search(await asking.search(core, question))

    if result := complete(_serve(invocation, answer, " ".join(text), jsonl, given)):
        from walkon.cli.results import search_as_text

        click.echo(search_as_text(result))


async def _serve(
    invocation: Invocation,
    answer: Callable[["Core", "Question"], Awaitable[Result]],
    text: str,
    jsonl: bool,
    given: dict[str, object],
    *,
    no_cache: bool = False,
) -> Result | None:
    if not jsonl:
        process.collect_hardly_ever()
    if jsonl == bool(text.strip()):
        raise click.UsageError("Give either the question, or --jsonl to read questions from standard input.")
    options = {name: value for name, value in given.items() if value}
    folder = invocation.folder()
    if no_cache:
        folder = replace(folder, settings=folder.settings.model_copy(update={"tool_cache": False}))
    bot = indexed(folder)
    # While the models load, and not after waiting for them.
    from walkon.api.asking import BadQuestion, Question

    async with bot as parts:
        if jsonl:
            from walkon.cli.jsonl import answer_lines

            await answer_lines(
                lambda line: answer(
                    parts.core, Question.model_validate(options | line.model_dump(exclude_unset=True))
                )
            )
            return None
        try:
            return await answer(parts.core, Question.model_validate({"text": text, **options}))
        except BadQuestion as error:
            raise click.ClickException(str(error)) from error
