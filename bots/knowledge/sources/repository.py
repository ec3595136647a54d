"""Goes through the files of one commit of a git repository, which another process fetches and holds."""

import asyncio
import contextlib
import json
import os
import socket
import stat
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass
from typing import Any

from yarl import URL

from bots.knowledge.reading import formats
from bots.knowledge.sources.addresses import NOT_PUBLIC, is_public, without_secrets
from bots.knowledge.sources.origin import (
    USER_AGENT,
    Before,
    Bounds,
    Fetched,
    Finding,
    LeftOut,
    SourceFailed,
    Unchanged,
    Version,
)
from bots.util.proxies import proxy_for

_SUBMODULE = 0o160000
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# PostgreSQL cannot index a much longer key.
_LONGEST_PATH = 2000


@dataclass(frozen=True, kw_only=True)
class Repository:
    """A branch or tag of a repository, or one folder of it."""

    address: str
    ref: str
    folder: str
    token: str
    excludes: Callable[[str], bool]
    bounds: Bounds

    async def read(self, before: Before) -> AsyncGenerator[Finding, None]:
        request = {
            "address": self.address,
            "ref": self.ref,
            "folder": self.folder,
            "token": self.token,
            "stored": before.version,
            "most_bytes": self.bounds.bytes,
            "seconds": self.bounds.minutes * 60,
            "agent": USER_AGENT,
            **await self._route(),
        }
        with tempfile.TemporaryDirectory(prefix="walkon-git-", ignore_cleanup_errors=True) as place:
            worker = await _start_worker()
            try:
                commit = json.loads(await _ask(worker, request | {"place": place}))
                if commit.get("too_large"):
                    size = f"one commit of it is over {self.bounds.megabytes:,} MB, or too large to unpack"
                    raise SourceFailed(size, will_recur=True)
                if "failure" in commit:
                    raise SourceFailed(without_secrets(commit["failure"]))
                unpacked = 0
                for path, mode, blob in await asyncio.to_thread(self._wanted, commit["files"]):
                    finding = await _file(worker, path, mode, blob, before)
                    # A download of a few kilobytes can hold one large file under thousands of names.
                    unpacked += len(finding.data) if isinstance(finding, Fetched) else 0
                    if unpacked > self.bounds.bytes:
                        raise self.bounds.passed(f"its documents unpack to over {self.bounds.megabytes:,} MB")
                    yield finding
                yield Version(commit["tip"])
            finally:
                with contextlib.suppress(ProcessLookupError):
                    worker.kill()
                await worker.communicate()

    async def _route(self) -> dict[str, Any]:
        """For a source that must be public: the only IP addresses that the worker may dial."""
        is_http = self.address.startswith(("http://", "https://"))
        if not self.bounds.public_only:
            return {"proxy": proxy_for(self.address) if is_http else None, "dial": None}
        if not is_http:
            raise SourceFailed("only the bot folder can name a repository that is not on https://")
        url = URL(self.address)
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                url.raw_host, url.port, type=socket.SOCK_STREAM
            )
        except (OSError, UnicodeError):
            raise SourceFailed(f"{url.host} cannot be reached") from None
        if not (public := [str(each[4][0]) for each in found if is_public(str(each[4][0]))]):
            raise SourceFailed(f"it leads to {url.host}, which is {NOT_PUBLIC}")
        return {"proxy": None, "dial": public}

    def _wanted(self, files: list[tuple[str, int, str]]) -> list[tuple[str, int, str]]:
        wanted = [
            (path, mode, blob)
            for path, mode, blob in files
            if not self.excludes(path)
            and (formats.format_of(path) or formats.is_convertible(path) or mode == _SUBMODULE)
        ]
        if len(wanted) > self.bounds.documents:
            raise self.bounds.passed(f"it has more than {self.bounds.documents:,} documents")
        return wanted


async def _file(worker: Process, path: str, mode: int, blob: str, before: Before) -> Finding:
    if mode == _SUBMODULE:
        return LeftOut(path, "it is a submodule; name its repository as a source")
    if stat.S_ISLNK(mode):
        return LeftOut(path, "it is a link, and links are not followed")
    if not formats.format_of(path):
        return LeftOut(path, formats.unsupported_cause(path))
    if len(path.encode()) > _LONGEST_PATH:
        return LeftOut(path[:200], "its path is too long")
    if (known := before.entries.get(path)) and known.digest == blob:
        return Unchanged(path)
    # One byte over the limit is enough for the parser to refuse it.
    data = await _ask(worker, [blob, formats.LARGEST_FILE + 1])
    refusal = "it is stored in Git LFS, which is not fetched" if data.startswith(_LFS_POINTER) else ""
    return Fetched(path=path, filename=path, data=data, digest=blob, refusal=refusal)


async def _start_worker() -> Process:
    # ssh and TLS take their settings from the environment. -P keeps the current folder off the import path.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = (sys.executable, "-P", "-m", "bots.knowledge.sources.git_worker")
    return await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
    )


async def _ask(worker: Process, request: object) -> bytes:
    assert worker.stdin and worker.stdout
    try:
        worker.stdin.write(json.dumps(request).encode() + b"\n")
        return await worker.stdout.readexactly(int(await worker.stdout.readuntil()))
    except (OSError, EOFError):
        raise SourceFailed("git crashed or ran out of memory") from None
