"""Goes through the files of one commit of a git repository, fetched shallow and never checked out."""

import asyncio
import stat
import tempfile
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import urllib3
from dulwich.client import HTTPUnauthorized, get_transport_and_path
from dulwich.errors import NotGitRepository
from dulwich.object_store import iter_tree_contents, peel_sha
from dulwich.objects import S_ISGITLINK, Commit, ObjectID
from dulwich.repo import Repo

from bots.knowledge.reading import formats
from bots.knowledge.sources.origin import (
    MOST_BYTES,
    MOST_DOCUMENTS,
    USER_AGENT,
    Before,
    End,
    Fetched,
    Finding,
    LeftOut,
    SourceFailed,
    Unchanged,
)
from bots.util.tasks import in_own_thread

_SILENT_SECONDS = 120


class _OneHost(urllib3.PoolManager):
    """Follows no redirect to another host or port, which the operator has not named."""

    def __init__(self, address: str) -> None:
        super().__init__(headers={"User-Agent": f"git/2 {USER_AGENT}"}, timeout=_SILENT_SECONDS)
        own = urllib3.util.parse_url(address)
        self._own = (own.scheme, own.host, own.port or (443 if own.scheme == "https" else 80))

    def connection_from_context(self, request_context: dict[str, Any]) -> urllib3.HTTPConnectionPool:
        scheme, host, port = (request_context[key] for key in ("scheme", "host", "port"))
        if (scheme, host, port) != self._own:
            raise SourceFailed(
                f"it redirects to {scheme}://{host}:{port}; if it has moved, give the new address"
            )
        return super().connection_from_context(request_context)


class Repository:
    """A branch or tag of a repository, or one folder of it. Good for one run."""

    def __init__(
        self, address: str, *, ref: str, folder: str, token: str, excludes: Callable[[str], bool]
    ) -> None:
        self._address = address
        self._ref = ref
        self._folder = folder
        self._token = token
        self._excludes = excludes
        self._stopped = threading.Event()

    async def read(self, before: Before) -> AsyncGenerator[Finding, None]:
        with (
            tempfile.TemporaryDirectory(prefix="walkon-git-", ignore_cleanup_errors=True) as place,
            closing(await asyncio.to_thread(Repo.init_bare, place)) as clone,
        ):
            try:
                tip = await in_own_thread(lambda: self._fetch(clone, before.version))
            finally:
                self._stopped.set()
            if tip.decode() != before.version:
                for path, mode, blob in await asyncio.to_thread(self._files, clone, tip):
                    known = before.entries.get(path)
                    if S_ISGITLINK(mode):
                        yield LeftOut(path, "it is a submodule; name its repository as a source")
                    elif stat.S_ISLNK(mode):
                        yield LeftOut(path, "it is a link, and links are not followed")
                    elif not formats.format_of(path):
                        yield LeftOut(path, formats.unsupported_cause(path))
                    elif known and known.digest == blob.decode():
                        yield Unchanged(path)
                    else:
                        _, data = await asyncio.to_thread(clone.object_store.get_raw, blob)
                        yield Fetched(path=path, filename=path, data=data, digest=blob.decode())
        yield End(version=tip.decode())

    def _fetch(self, clone: Repo, stored: str) -> ObjectID:
        """Returns what the ref points to, and fetches nothing if that is stored already."""
        try:
            return self._download(clone, stored)
        except SourceFailed:
            raise
        except HTTPUnauthorized:
            cause = "the token was refused" if self._token else "it is private or missing; give a `token`"
        except NotGitRepository:
            cause = "there is no repository there, or the token may not read it"
        except Exception as error:
            # Each transport has errors of its own.
            said = " ".join(str(error).split()) or type(error).__name__
            cause = f"git failed: {said.replace(self._token, '…') if self._token else said}"[:300]
        raise SourceFailed(cause)

    def _download(self, clone: Repo, stored: str) -> ObjectID:
        options: dict[str, Any] = {"ssh_command": "ssh -o BatchMode=yes -o ServerAliveInterval=30"}
        if self._address.startswith(("http://", "https://")):
            options = {"pool_manager": _OneHost(self._address)}
            if self._token:
                options |= {"username": urlsplit(self._address).username or "oauth2", "password": self._token}
        client, path = get_transport_and_path(self._address, quiet=True, **options)
        names = [f"refs/heads/{self._ref}", f"refs/tags/{self._ref}", self._ref] if self._ref else ["HEAD"]
        tips: list[ObjectID] = []

        def wanted(refs: Any, depth: int | None = None) -> list[ObjectID]:
            tips.extend(refs[name.encode()] for name in names if refs.get(name.encode()))
            return [tip for tip in tips[:1] if tip.decode() != stored]

        with (Path(clone.path) / "incoming").open("w+b") as pack:

            def write(data: bytes) -> int:
                if self._stopped.is_set() or pack.tell() > MOST_BYTES:
                    raise SourceFailed(f"one commit of it is over {MOST_BYTES // formats.MEGABYTE:,} MB")
                return pack.write(data)

            try:
                client.fetch_pack(path, wanted, clone.get_graph_walker(), write, depth=1)
            finally:
                if pool := options.get("pool_manager"):
                    pool.clear()
            if not tips:
                raise SourceFailed(
                    f"it has no branch or tag `{self._ref}`" if self._ref else "it has no default branch"
                )
            if tips[0].decode() != stored:
                pack.seek(0)
                clone.object_store.add_thin_pack(pack.read, None)
        return tips[0]

    def _files(self, clone: Repo, tip: ObjectID) -> list[tuple[str, int, ObjectID]]:
        _, commit = peel_sha(clone.object_store, tip)
        if not isinstance(commit, Commit):
            raise SourceFailed(f"`{self._ref}` is not a commit")
        files, has_folder = [], not self._folder
        for entry in iter_tree_contents(clone.object_store, commit.tree):
            path = entry.path.decode(errors="backslashreplace")
            if not f"{path}/".startswith(f"{self._folder}/".lstrip("/")):
                continue
            has_folder = True
            inside = path.removeprefix(self._folder).split("/")
            is_hidden = any(part.startswith(".") or part == "node_modules" for part in inside)
            matters = formats.format_of(path) or formats.is_convertible(path) or S_ISGITLINK(entry.mode)
            if matters and not is_hidden and not self._excludes(path):
                files.append((path, entry.mode, entry.sha))
            if len(files) > MOST_DOCUMENTS:
                raise SourceFailed(
                    f"it has more than {MOST_DOCUMENTS:,} documents; use `folder` or `exclude`"
                )
        if not has_folder:
            raise SourceFailed(f"it has no folder `{self._folder}`")
        return files
