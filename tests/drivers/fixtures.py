"""Fixtures for tests of the whole product. A conftest imports them."""

import logging

import pytest

from tests.drivers.bot import DRIVERS, Bot


def on(*platforms):
    """Which platforms a test's `chat` is. Left out: Discord and Slack."""
    return pytest.mark.parametrize("chat", platforms, indirect=True)


everywhere = on(*DRIVERS)


@pytest.fixture(params=["discord", "slack"])
async def chat(request):
    async with DRIVERS[request.param]() as chat:
        yield chat


@pytest.fixture
async def bot(tmp_path, chat, model, caplog, shortcuts):
    """Not yet started. Whatever it logs as an error fails the test."""
    async with Bot(tmp_path / "bot", chat, model=model) as bot:
        yield bot
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert [record.getMessage() for record in errors] == []
