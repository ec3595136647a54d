from contextlib import AsyncExitStack

import pytest

from tests.console import Console, office


@pytest.fixture
async def start_console(start_bot):
    async with AsyncExitStack() as stack:

        async def start(files):
            return await stack.enter_async_context(Console(await start_bot(files)))

        yield start


@pytest.fixture
async def console(start_console):
    return await start_console(office())


@pytest.fixture
def bot(console):
    return console.bot


@pytest.fixture
async def admin(console):
    return await console.signed_in()
