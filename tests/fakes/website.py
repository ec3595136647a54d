"""A website on loopback, and git's own HTTP server behind one."""

import asyncio
import base64
import hashlib
import mimetypes
import os
import subprocess

from aiohttp import web
from aiohttp.test_utils import TestServer


def page(title, text, *links, head=""):
    menu = "".join(f'<a href="{link}">more</a>' for link in links)
    body = f'<nav>{menu}</nav><main><h1>{title}</h1><h2 id="details">Details</h2><p>{text}</p></main>'
    return f"<html><head>{head}</head><body>{body}</body></html>"


def redirect(to):
    return lambda _request: web.Response(status=302, headers={"Location": to})


class FakeSite:
    """`pages` holds, by path, a body, a status, or a function of the request."""

    def __init__(self, tls=None):
        self._tls = tls
        self.pages = {}
        self.requests = []
        self.sent = []
        """The paths whose bodies went out."""

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._serve)
        self._server = TestServer(app, host="127.0.0.1")
        await self._server.start_server(ssl=self._tls)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.port}"
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def stop(self):
        await self._server.close()

    @property
    def asked(self):
        return [request.path for request in self.requests]

    async def _serve(self, request):
        self.requests.append(request)
        found = self.pages.get(request.path, self.pages.get("*", 404))
        if callable(found):
            found = found(request)
            found = await found if asyncio.iscoroutine(found) else found
        if isinstance(found, int | web.Response):
            return web.Response(status=found) if isinstance(found, int) else found
        body = found.encode() if isinstance(found, str) else found
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        if request.headers.get("If-None-Match") == tag:
            return web.Response(status=304)
        self.sent.append(request.path)
        kind = mimetypes.guess_type(request.path)[0] or "text/html"
        return web.Response(body=body, content_type=kind, headers={"ETag": tag})


class GitRepository:
    """A real repository. Give `serve` to a site as its page "*"."""

    def __init__(self, path):
        self.path, self.token = path, None
        path.mkdir()
        self.git("init", "-q", "-b", "trunk")

    def git(self, *arguments):
        settings = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
        subprocess.run(["git", *settings, *arguments], cwd=self.path, check=True, capture_output=True)

    def commit(self, files):
        for name, text in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if text is None else file.write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Change")

    async def serve(self, request):
        given = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if self.token and given.partition(":")[2] != self.token:
            return 401
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.path.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.content_type,
        }
        done = subprocess.run(
            ["git", "http-backend"], input=await request.read(), env=env, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return web.Response(status=int(headers.pop("Status", "200")[:3]), headers=headers, body=body)
