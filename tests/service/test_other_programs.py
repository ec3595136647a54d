import asyncio
import re

import httpx2
import openai
import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.deployment import answer, question
from tests.processes import eventually
from walkon.cli.main import main


async def keys(site, *arguments):
    ran = await asyncio.to_thread(CliRunner().invoke, main, ["-C", str(site.path), "keys", *arguments])
    assert ran.exit_code == 0, ran.output
    return ran.output.split()[-1]


async def test_a_running_bot_takes_a_new_key_holds_it_to_its_limit_and_drops_it(site, either, caplog):
    site.configure(["slack"], database=either, web="127.0.0.1:0")
    await site.serve()
    [url] = await eventually(lambda: re.findall(r"Console and API: (\S+)", caplog.text))
    key = await keys(site, "add", "app")
    slow = await keys(site, "add", "slow", "--per-minute", "1")

    async with (
        openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as client,
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http,
    ):

        async def ask(*texts, key=key):
            said = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
            return (
                (await client.with_options(api_key=key).chat.completions.create(model="post", messages=said))
                .choices[0]
                .message.content
            )

        async with Client(streamable_http_client(f"{url}/mcp", http_client=http)) as assistant:
            told = await assistant.call_tool("ask", {"question": question(1)})
        second = await ask(question(2), await ask(question(2)), question(3))
        burst = await asyncio.gather(
            *(ask(question(number), key=slow) for number in range(4, 10)), return_exceptions=True
        )
        await keys(site, "remove", "app")
        with pytest.raises(openai.AuthenticationError):
            await client.models.list()

    assert told.structured_content["text"] == answer(1)
    assert second == answer(3)
    assert sum(isinstance(each, openai.RateLimitError) for each in burst) == 5
