"""Runs the first release on `bot/`, and keeps in `made/` what it stored and answered.

    git worktree add ../released b66f6ce
    PYTHONPATH=../released python tests/released/make.py

`tests` and `walkon` below are that checkout's. Never run it to mend a failing test.
"""

import asyncio
import gzip
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import program
import script

import walkon
from tests.bots.commands.using import submit, teach
from tests.fakes.model import Call, FakeModel, Gate, Say
from tests.harness import RunningBot

HERE = Path(__file__).parent
MADE = HERE / "made"
RELEASED = Path(walkon.__file__).parents[1]


def copy_of_bot(path, model):
    shutil.copytree(HERE / "bot", path)
    (path / ".env").write_text(script.env_file(model))
    return path


async def shell(folder, *arguments, typed=""):
    command = [sys.executable, "-m", "walkon", "-C", folder, *arguments]
    ran = await asyncio.to_thread(
        subprocess.run, command, cwd=RELEASED, input=typed, stdout=subprocess.PIPE, text=True, check=True
    )
    return ran.stdout


async def use(bot, model):
    """Returns the posts whose buttons nobody has pressed."""
    await teach(bot, script.OFFICE, script.HOURS)
    page = b"# Printer\n\n## Toner\n\nThe toner for the printer is in the grey cupboard.\n"
    await submit(bot, await bot.command("/walkon-admin docs add it"), file=("printer.md", page))
    edited = (bot.path / "personas/it.yaml").read_text().replace("Ida", "Ivy")
    await submit(bot, await bot.command("/walkon-admin persona edit it"), yaml0=edited)
    shop = bot.place("C2")
    await bot.command("/walkon-admin bind shop", place=shop)
    await bot.ask(script.NOTE, place=shop)
    posts = {
        "answer": await bot.ask(script.ERROR),
        "cameo": await bot.ask(script.LEAVE, by="bob"),
        "offer": await bot.ask(script.CANCEL, place=shop),
    }
    # The bot stops in the middle of a turn whose tool has run, with the member's next message behind it.
    model.script(Call("send_receipt", number=18), Say(gate := Gate()))
    thread = bot.place("C2", thread="t1")
    await bot.reception.receive(bot.message(script.RECEIPT, by="cy", place=thread))
    await gate.reached.wait()
    await bot.reception.receive(bot.message(script.NOTE, by="cy", place=thread))
    await bot.stop()
    gate.open()
    return {
        name: {
            "id": post.id,
            "channel": post.place.channel,
            "thread": post.place.thread,
            "buttons": {button.label: button.id for button in post.buttons},
        }
        for name, post in posts.items()
    }


async def main(scratch):
    async with FakeModel(answer=script.reply) as model:
        bot = RunningBot(copy_of_bot(scratch / "used", model))
        # Apart from the ids that a test's own messages and posts get.
        bot._ids, bot.platform._ids = itertools.count(9001), itertools.count(9001)
        record = {"posts": await use(await bot.start(), model), "stopped_at": time.time(), "jsonl": {}}
        stored = {"walkon.db": (bot.path / ".walkon/walkon.db").read_bytes()}
        await shell(bot.path, "backup", scratch / "backup.db")
        stored["backup.db"] = (scratch / "backup.db").read_bytes()

        record["program"] = await program.main(copy_of_bot(scratch / "program", model), model.url)
        folder = copy_of_bot(scratch / "shell", model)
        for command, lines in script.LINES.items():
            said = await shell(folder, *command.split(), "--jsonl", typed="\n".join(map(json.dumps, lines)))
            record["jsonl"][command] = [json.loads(line) for line in said.splitlines()]
    MADE.mkdir(exist_ok=True)
    for name, content in stored.items():
        (MADE / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))
    (MADE / "record.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(main(Path(name)))
