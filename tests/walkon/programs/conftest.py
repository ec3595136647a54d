from contextlib import AsyncExitStack

import pytest
from yarl import URL

from walkon.web.server import web_server


@pytest.fixture
async def serve(start_bot):
    """`await serve(files)` gives a running bot whose web port is at `bot.url`."""
    async with AsyncExitStack() as stack:

        async def start(files):
            bot = await start_bot(files)
            bot.url = URL(await stack.enter_async_context(web_server(bot.parts, "127.0.0.1:0")))
            bot.closing = stack
            return bot

        yield start
