import io

import pytest
from rich.console import Console

from adapters.terminal.platform import TERMINAL
from tests.harness import companion, helpdesk, write_folder
from walkon.api.asking import Question, ask
from walkon.cli.suggesting import suggestions
from walkon.cli.terminal import converse
from walkon.folder.loading import load_folder
from walkon.folder.scaffold import cast_path
from walkon.wiring import assemble

pytestmark = pytest.mark.usefixtures("shortcuts")

EXAMPLES = {"examples": ["where is my standing desk", "what does error E4012 mean"]}


async def test_the_welcome_suggests_only_examples_that_the_documents_answer(tmp_path):
    async def leave():
        yield "/quit"

    screen = io.StringIO()
    folder = load_folder(write_folder(tmp_path, helpdesk(persona={"scope": EXAMPLES})))

    await converse(folder, console=Console(file=screen), lines=leave())

    assert "what does error E4012 mean" in screen.getvalue()
    assert "standing desk" not in screen.getvalue()


@pytest.mark.parametrize("name", ["demo", "documents alone"])
async def test_each_suggestion_is_answered(tmp_path, name):
    path = cast_path("demo") if name == "demo" else write_folder(tmp_path / "bot", helpdesk())
    async with assemble(load_folder(path), state=tmp_path / "state") as parts:
        await parts.staging.embed()
        questions = await suggestions(parts.core, TERMINAL)
        outcomes = [(await ask(parts.core, Question(text=each))).answer.outcome for each in questions]

    assert set(outcomes) == {"answered"}


async def test_a_persona_with_only_a_model_has_its_examples_suggested_with_no_call(start_bot, model):
    bot = await start_bot(companion(model, persona={"scope": EXAMPLES}))

    assert await suggestions(bot.core, bot.place()) == EXAMPLES["examples"]
    assert model.requests == []


async def test_a_persona_with_neither_model_nor_documents_has_nothing_suggested(start_bot):
    bot = await start_bot(companion(persona={"scope": EXAMPLES}))

    assert await suggestions(bot.core, bot.place()) == []
