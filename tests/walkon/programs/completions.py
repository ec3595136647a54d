"""Asking through OpenAI's own client."""

import openai

from tests.harness import companion
from tests.walkon.programs.office import add_key

EXPIRED = "Your VPN certificate has expired [1]."
SOURCE = "*Source: [VPN › Error E4012](https://docs.example.com/vpn#error-e4012)*"
REFUND = '''
from pathlib import Path
from walkon import tool

@tool(confirm={confirm})
def refund(order: int) -> str:
    """Refund an order."""
    Path(__file__).with_name("refunded.log").touch()
    return "refunded"
'''


async def connect(bot, *arguments, key=None, **rights):
    key = key or await add_key(bot, *arguments, **rights)
    client = openai.AsyncOpenAI(base_url=str(bot.url / "v1"), api_key=key, max_retries=0)
    return await bot.closing.enter_async_context(client)


def turns(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


async def ask(client, *texts, model="it", **more):
    return await client.chat.completions.create(model=model, messages=turns(*texts), **more)


def content(completion):
    return completion.choices[0].message.content


def shop(model, *, confirm):
    files = companion(model, persona={"tools": ["refund"]})
    files["personas/it/persona.yaml"] = files.pop("personas/it.yaml")
    return files | {"personas/it/tools.py": REFUND.format(confirm=confirm)}
