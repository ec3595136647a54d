"""An OpenAI-compatible embeddings server on loopback, with the faults of real ones."""

import asyncio
import re
import zlib

import numpy as np
from aiohttp import web

from bots.config.model import ServerSettings


def vector_of(text, width=64):
    """Texts that share words point the same way."""
    vector = np.zeros(width, np.float32)
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector += np.random.default_rng(zlib.crc32(word.encode())).standard_normal(width, np.float32)
    return vector / np.linalg.norm(vector)


class FakeEmbeddings:
    def __init__(self):
        self.requests = []
        """The inputs of each request, refused ones too."""
        self.width = 64
        self.max_inputs = 2048
        self.max_characters = 30_000
        self.too_long = (400, "This model's maximum context length is 128 tokens.")
        self.rewrite = list
        """Turns the right `data` list into the one that is sent."""
        self.fails_after = None
        """How many requests are served before the key is refused."""
        self.asked = asyncio.Event()
        self.open = asyncio.Event()
        self.open.set()

    @property
    def inputs(self):
        return [text for request in self.requests for text in request]

    def settings(self, **overrides):
        return ServerSettings(**{"base_url": self.url, "name": "fake-embeddings"} | overrides)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/v1/embeddings", self._embed)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _embed(self, request):
        texts = (await request.json())["input"]
        if self.fails_after is not None and len(self.requests) >= self.fails_after:
            return _refusal(401, "Incorrect API key provided.")
        self.requests.append(texts)
        self.asked.set()
        await self.open.wait()
        if len(texts) > self.max_inputs:
            return _refusal(400, f"batch size is invalid, it should not be larger than {self.max_inputs}.")
        if not all(texts):
            return _refusal(400, "input cannot be an empty string")
        if max(map(len, texts)) > self.max_characters:
            return _refusal(*self.too_long)
        # Not every server scales its vectors to unit length.
        data = [
            {"index": index, "embedding": (3 * vector_of(text, self.width)).tolist()}
            for index, text in enumerate(texts)
        ]
        return web.json_response({"object": "list", "data": self.rewrite(data)})


def _refusal(status, message):
    return web.json_response({"error": {"message": message}}, status=status)
