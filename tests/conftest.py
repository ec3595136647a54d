import gc
import ipaddress
import os
import shutil
import sys
import traceback

import pytest
import sklearn.kernel_ridge  # noqa: F401  Once it is imported, no router starts a process to be fitted.
from hypothesis import HealthCheck, settings

from storage.database import Database
from tests.clocks import deadlines, one_day, unhurried  # noqa: F401
from tests.fakes.model import FakeModel
from tests.harness import RunningBot, write_folder
from tests.postgres import templates
from tests.shortcuts import default_models, put_empty_database, quick_databases, shortcuts  # noqa: F401
from walkon.folder.scaffold import cast_path

_PLATFORM_SECRETS = ("DISCORD_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET")

# The same examples in every run, at any speed. `--hypothesis-profile default` draws new ones.
settings.register_profile(
    "steady", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


def pytest_configure():
    # A developer's own tokens would win over a test's .env.
    for name in _PLATFORM_SECRETS:
        os.environ.pop(name, None)
    sys.addaudithook(_stay_on_loopback)
    # Nearly all that collecting the tests makes is there to stay.
    gc.set_threshold(1_000_000)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a worker waits for about a quarter of its time."""
    return (yield) + 1


def pytest_collection_finish():
    # Every module is imported by now, and would be looked over for garbage thousands of times.
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_sessionfinish():
    templates.close()


def _stay_on_loopback(event, arguments):
    """Nothing may leave the machine but the download of a model."""
    if event == "socket.getaddrinfo":
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host and not _is_loopback(host) and not _called_by_the_model_hub():
        raise RuntimeError(f"A test tried to reach {host}.")


def _called_by_the_model_hub():
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("huggingface_hub") for module in modules)


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@pytest.fixture
async def database(tmp_path):
    database = await Database.open(put_empty_database(tmp_path / "walkon.db"))
    yield database
    await database.close()


@pytest.fixture
async def start_bot(tmp_path, shortcuts):  # noqa: F811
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
