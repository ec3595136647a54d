import asyncio
from contextlib import suppress

import pytest
from yarl import URL

from bots.chat.inbound import Attachment
from bots.chat.outbound import Post, Speaker
from bots.chat.platform import Envelope
from bots.util.proxies import proxy_for


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
async def proxied(discord, monkeypatch):
    """All that was sent through a proxy, which leads to the fake Discord alone."""
    seen = bytearray()

    async def pipe(reader, writer, log):
        with suppress(ConnectionError):
            while data := await reader.read(2**16):
                log += data
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        answers, onward = await asyncio.open_connection("127.0.0.1", URL(discord.origin).port)
        await asyncio.gather(pipe(reader, onward, seen), pipe(answers, writer, bytearray()))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    yield seen
    server.close()


async def test_every_kind_of_request_goes_through_the_proxy(proxied, discord, core, platform, place):
    await platform.send(
        Envelope(place=place, key="k"), Post(text="Hi", speaker=Speaker(persona="it", name="Ida"))
    )
    await platform.download(Attachment(name="a", url=discord.upload("a", b"x")["url"], size=1), 9)
    for path in (b"/users/@me", b"/gateway?", b"/api/v10/webhooks/", b"/attachments/"):
        assert path in proxied


def test_https_proxy_applies_unless_the_host_is_exempt(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    assert proxy_for("https://discord.com/api/v10") == "http://proxy.example:3128"
    monkeypatch.setenv("NO_PROXY", "discord.com")
    assert proxy_for("https://discord.com/api/v10") is None
