"""`walkon run` with an adapter that only an entry point names."""

import asyncio
import json
import os
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.fakes.model import Say
from tests.harness import companion, write_folder


class Loft:
    """The other end of the pigeon's socket."""

    def __init__(self, reader, writer):
        self._reader, self._writer, self._counts = reader, writer, Counter()

    def write(self, **facts):
        self._writer.write(json.dumps(facts).encode() + b"\n")

    def _next_id(self, channel):
        self._counts[channel] += 1
        return str(self._counts[channel])

    async def ask(self, channel, text):
        self.write(channel=channel, id=self._next_id(channel), by="ann", text=text)
        post = json.loads(await self._reader.readline())
        if "key" in post:
            self.write(receipt=post["key"], id=self._next_id(post["channel"]))
        return post


@pytest.fixture
async def loft(tmp_path, model):
    connected = asyncio.get_running_loop().create_future()
    server = await asyncio.start_server(lambda *ends: connected.set_result(Loft(*ends)), "127.0.0.1", 0)
    write_folder(tmp_path, companion(model, pigeon={"loft": "attic"}, monitor="off", web="off"))
    paths = [str(Path(__file__).parent / "plugin"), *sys.path]
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join(paths),
        "PIGEON_PORT": str(server.sockets[0].getsockname()[1]),
    }
    bot = await asyncio.create_subprocess_exec(sys.executable, "-m", "walkon", "-C", tmp_path, "run", env=env)
    ended = asyncio.ensure_future(bot.wait())
    await asyncio.wait([connected, ended], return_when=asyncio.FIRST_COMPLETED)
    yield connected.result()
    bot.terminate()
    await ended
    server.close()


async def test_messages_with_one_id_in_two_channels_are_answered_and_erased_apart(loft, model):
    model.script(Say("Pears, then."), Say("Plums, then."), Say("I forget."), Say("Plums."))

    first, second = await loft.ask("north", "I like pears"), await loft.ask("south", "I like plums")
    assert (first["workspace"], first["channel"], first["text"]) == ("attic", "north", "Pears, then.")
    assert (second["channel"], second["text"]) == ("south", "Plums, then.")

    loft.write(channel="north", deleted="1")
    await loft.ask("north", "What fruit is it that I like?")
    assert "pears" not in str(model.requests[-1]).lower()
    await loft.ask("south", "What fruit is it that I like?")
    assert "I like plums" in str(model.requests[-1])

    assert "Ida" in (await loft.ask("south", "/walkon cast"))["told"]
