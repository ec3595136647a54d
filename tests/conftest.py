import ipaddress
import os
import shutil
import sys
import threading

import pytest

from storage.database import Database
from tests.fakes.model import FakeModel
from tests.harness import RunningBot, write_folder
from walkon.scaffold import cast_path

_MODEL_HUB = ("huggingface.co", ".hf.co")
_PLATFORM_SECRETS = ("DISCORD_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET")


def pytest_configure():
    # A developer's own tokens would win over a test's .env.
    for name in _PLATFORM_SECRETS:
        os.environ.pop(name, None)
    sys.addaudithook(_stay_on_loopback)


def _stay_on_loopback(event, arguments):
    """Models are downloaded in a thread. Nothing else may leave the machine."""
    if event == "socket.getaddrinfo":
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
        proxies = " ".join(value for name, value in os.environ.items() if name.lower().endswith("_proxy"))
        allowed = not host or _is_loopback(host) or host.endswith(_MODEL_HUB) or host in proxies
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
        allowed = _is_loopback(host) or threading.current_thread() is not threading.main_thread()
    else:
        return
    if not allowed:
        raise RuntimeError(f"A test tried to reach {host}.")


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@pytest.fixture
async def database(tmp_path):
    database = await Database.open(tmp_path / "walkon.db")
    yield database
    await database.close()


@pytest.fixture
async def start_bot(tmp_path):
    """`await start_bot(files, template=...)` writes a bot folder, over a bundled cast if one is named."""
    started = []

    async def start(files=None, *, template=None):
        path = tmp_path / f"bot{len(started)}"
        if template:
            shutil.copytree(cast_path(template), path)
        started.append(RunningBot(write_folder(path, files or {})))
        return await started[-1].start()

    yield start
    for bot in started:
        await bot.stop()


@pytest.fixture
async def model():
    """A model server with an empty script, which must have been used up when the test ends."""
    async with FakeModel() as fake:
        yield fake
