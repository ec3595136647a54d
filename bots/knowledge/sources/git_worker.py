"""The process that fetches one commit, shallow and never checked out, and hands out its files.

Unpacking is slow and can take any amount of memory, and a thread could not be stopped.
In: a line of JSON for the commit, then one for each file. Out: for each a size, then that many bytes.
"""

import contextlib
import errno
import json
import os
import shutil
import signal
import socket
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from dulwich.client import HTTPUnauthorized, get_transport_and_path, get_transport_and_path_from_url
from dulwich.errors import NotGitRepository, NotTreeError
from dulwich.object_store import peel_sha, tree_lookup_path
from dulwich.objects import Commit, ObjectID, Tree
from dulwich.repo import Repo

_SILENT_SECONDS = 120
_MEMORY = 2048 * 1024 * 1024
_MOST_FILES = 500_000


@dataclass(frozen=True, kw_only=True)
class _Request:
    address: str
    ref: str
    folder: str
    token: str
    stored: str
    """The commit that need not be fetched."""
    most_bytes: int
    seconds: int
    agent: str
    proxy: str | None
    dial: list[str] | None
    """IP addresses that were found public. With these, the host's name is not looked up again."""
    place: str


class _Failed(Exception):
    """The text is a clause for an admin."""


class _TooLarge(Exception):
    """The download has passed its limit."""


def _pool(request: _Request) -> urllib3.PoolManager:
    """Connects to the repository's own host and port, and follows no redirect to another."""
    options: dict[str, Any] = {
        "headers": {"User-Agent": f"git/2 {request.agent}"},
        "timeout": _SILENT_SECONDS,
    }
    if request.proxy:
        proxy = urllib3.util.parse_url(request.proxy)
        headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        pool: urllib3.PoolManager = urllib3.ProxyManager(request.proxy, proxy_headers=headers, **options)
    else:
        pool = urllib3.PoolManager(**options)
    own, connection_from_host = urllib3.util.parse_url(request.address), pool.connection_from_host
    usual_port = 443 if own.scheme == "https" else 80

    def to_own_host(host: str, port: int | None = None, scheme: str = "http", **more: Any) -> Any:
        if (scheme, host, port or usual_port) != (own.scheme, own.host, own.port or usual_port):
            there = f"{scheme}://{host}{f':{port}' if port else ''}"
            raise _Failed(f"it redirects to {there}; if it has moved, give the new address")
        return connection_from_host(host, port, scheme, **more)

    pool.connection_from_host = to_own_host  # type: ignore[assignment, method-assign]
    return pool


def _dial_only(addresses: list[str]) -> None:
    """From here on every name in this process stands for these, so no second answer can lead elsewhere."""
    look_up = socket.getaddrinfo

    def pinned(_host: object, *arguments: Any, **more: Any) -> Any:
        return [found for address in addresses for found in look_up(address, *arguments, **more)]

    socket.getaddrinfo = pinned  # type: ignore[assignment]


def _download(request: _Request, clone: Repo) -> ObjectID:
    """Returns what the ref points to, and fetches nothing if that is stored already."""
    address, ref = request.address, request.ref
    if address.startswith(("http://", "https://")):
        user = (urlsplit(address).username or "oauth2") if request.token else None
        # The function below would try SSH on an address that it cannot parse.
        client, path = get_transport_and_path_from_url(
            address, quiet=True, pool_manager=_pool(request), username=user, password=request.token or None
        )
    else:
        ssh = "ssh -o BatchMode=yes -o ServerAliveInterval=30"
        client, path = get_transport_and_path(address, quiet=True, ssh_command=ssh)
    names = [f"refs/heads/{ref}", f"refs/tags/{ref}", ref] if ref else ["HEAD"]
    tips: list[ObjectID] = []

    def wanted(refs: Any, depth: int | None = None) -> list[ObjectID]:
        tips.extend(refs[name.encode()] for name in names if refs.get(name.encode()))
        return [tip for tip in tips[:1] if tip.decode() != request.stored]

    with (Path(clone.path) / "incoming").open("w+b") as pack:

        def write(data: bytes) -> int:
            if pack.tell() + len(data) > request.most_bytes:
                raise _TooLarge
            return pack.write(data)

        client.fetch_pack(path, wanted, clone.get_graph_walker(), write, depth=1)
        if not tips:
            raise _Failed(f"it has no branch or tag `{ref}`" if ref else "it has no default branch")
        if tips[0].decode() != request.stored:
            pack.seek(0)
            clone.object_store.add_thin_pack(pack.read, None)
    return tips[0]


def _files(request: _Request, clone: Repo, tip: ObjectID) -> Iterator[tuple[str, int, str]]:
    """Those in the folder that are not hidden."""
    store = clone.object_store
    _, commit = peel_sha(store, tip)
    if not isinstance(commit, Commit):
        raise _Failed(f"`{request.ref}` is not a commit")
    top = (stat.S_IFDIR, commit.tree)
    if request.folder:
        try:
            top = tree_lookup_path(store.__getitem__, commit.tree, request.folder.encode())
        except (KeyError, NotTreeError):
            raise _Failed(f"it has no folder `{request.folder}`") from None
    waiting, count = [(request.folder, *top)], 0
    while waiting:
        path, mode, sha = waiting.pop()
        if (count := count + 1) > _MOST_FILES:
            raise _Failed(f"it has more than {_MOST_FILES:,} files of all kinds; name one folder")
        if not stat.S_ISDIR(mode):
            yield path, mode, sha.decode()
        elif isinstance(tree := store[sha], Tree):
            for entry in reversed(tree.items()):
                name = entry.path.decode(errors="backslashreplace")
                if not name.startswith(".") and name != "node_modules":
                    waiting.append((f"{path}/{name}".lstrip("/"), entry.mode, entry.sha))


def _commit(request: _Request, clone: Repo) -> dict[str, object]:
    try:
        tip = _download(request, clone)
        files = [] if tip.decode() == request.stored else list(_files(request, clone, tip))
        return {"tip": tip.decode(), "files": files}
    except _Failed as failure:
        cause = str(failure)
    except HTTPUnauthorized:
        private = "it is private or missing; a private one needs a `token` in the bot folder"
        cause = "the token was refused" if request.token else private
    except NotGitRepository:
        cause = "there is no repository there, or the token may not read it"
    except Exception as error:
        # Each transport has errors of its own.
        if isinstance(error, _TooLarge | MemoryError) or getattr(error, "errno", 0) == errno.EFBIG:
            return {"too_large": True}
        cause = _cause(request, error)
    return {"failure": cause}


def _cause(request: _Request, error: Exception) -> str:
    host = urlsplit(request.address).hostname
    match getattr(error.__cause__, "reason", None):
        case urllib3.exceptions.SSLError():
            return f"no secure connection to {host} could be made; check its certificate"
        case urllib3.exceptions.ProxyError():
            return "the proxy did not connect to it; check HTTPS_PROXY and NO_PROXY"
        case urllib3.exceptions.TimeoutError():
            return f"{host} cannot be reached"
    said = " ".join(str(error).split()) or type(error).__name__
    return f"git failed: {said.replace(request.token, '…') if request.token else said}"[:300]


def _confine(request: _Request) -> None:
    socket.setdefaulttimeout(_SILENT_SECONDS)
    if request.dial is not None:
        _dial_only(request.dial)
    if sys.platform != "win32":
        import resource

        os.nice(5)
        # The bot keeps the time, but it may be killed meanwhile.
        signal.alarm(request.seconds + 5)
        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_DATA: _MEMORY,
            resource.RLIMIT_FSIZE: request.most_bytes,
        }
        for kind, most in limits.items():
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(kind, (most, most))


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    # Whatever a library or ssh prints must not be taken for a reply.
    os.dup2(2, 1)

    def reply(body: bytes) -> None:
        replies.writelines((b"%d\n" % len(body), body))
        replies.flush()

    request = _Request(**json.loads(requests.readline()))
    try:
        _confine(request)
        with Repo.init_bare(request.place) as clone:
            reply(json.dumps(_commit(request, clone)).encode())
            while line := requests.readline():
                blob, most = json.loads(line)
                reply(clone.object_store.get_raw(blob.encode())[1][:most])
    finally:
        # The bot does this too, unless it was killed.
        shutil.rmtree(request.place, ignore_errors=True)


if __name__ == "__main__":
    serve()
