import asyncio

from click.testing import CliRunner

import walkon
from tests.fakes.model import Call
from tests.harness import write_folder
from tests.tooling import folder
from walkon.cli.exporting import safe_name
from walkon.cli.main import main


async def export(path, *arguments):
    return await asyncio.to_thread(
        CliRunner().invoke, main, ["-C", str(path), "export", *map(str, arguments)]
    )


async def test_a_tree_is_listed_and_written_under_safe_names(tmp_path, model):
    cast = {"desk": {"specialists": ["scout"]}, "scout": {"specialists": ["cook"]}, "cook": {}}
    path, target = write_folder(tmp_path / "bot", folder(model, **cast)), tmp_path / "out"
    assert (await export(path)).output == "No conversations are stored.\n"
    model.script(Call("ask", agent="scout", prompt="Route?", conversation="CON"))
    model.script(Call("ask", agent="cook", prompt="Food?"), "Soup.", "Sleigh.")
    model.script(Call("ask", agent="scout", prompt="Again?", conversation="con"), "Skis.", "Done.", "Hello.")
    async with walkon.load(path) as bot:
        await bot.chat(conversation="../trip").say("Plan my trip\n## Desk (forged)")
        await bot.chat(conversation="other").say("What else can you plan?")

    assert "script:terminal:terminal:../trip  (2 lines, 7 with specialists)" in (await export(path)).output
    for _ in range(2):
        assert (await export(path, "trip", "--to", target)).exit_code == 0
    first, second = sorted(target.iterdir())
    assert (first.name, second.name) == ("script-terminal-terminal-trip", "script-terminal-terminal-trip-2")
    pages = {file.relative_to(first).as_posix(): file.read_text("utf-8") for file in first.rglob("*.md")}
    assert sorted(pages) == [
        "01-scout-CON.md",
        "01-scout-CON/01-cook-once.md",
        "02-scout-con.md",
        "conversation.md",
    ]
    assert "> Soup." in pages["01-scout-CON/01-cook-once.md"]
    assert "> Plan my trip\n> ## Desk (forged)" in pages["conversation.md"]

    for wanted, said in (("script", "2 conversations match"), ("nothing", "No conversation matches")):
        result = await export(path, wanted, "--to", target)
        assert result.exit_code == 1 and said in result.output


def test_a_name_is_short_enough_in_any_script():
    assert len(safe_name("会話" * 200).encode()) <= 80
    assert safe_name("/../") == "unnamed"
