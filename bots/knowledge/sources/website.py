"""Goes through a website's pages below one address."""

import asyncio
import functools
import itertools
import mimetypes
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from yarl import URL

from bots.knowledge.reading import formats
from bots.knowledge.sources.addresses import is_below, page_name, pages_copied_by
from bots.knowledge.sources.origin import (
    Before,
    Bounds,
    Fetched,
    Finding,
    LeftOut,
    SourceFailed,
    Unavailable,
    Unchanged,
)
from bots.knowledge.sources.web_client import Answer, WebClient
from bots.knowledge.sources.web_pages import NEEDS_JAVASCRIPT, Link, Memo, Outcome, Pages, Visit, last_part

CONCURRENCY = 4
# How far requests may run ahead of a slow page, or of the parser.
_AHEAD_PAGES = 32
_AHEAD_BYTES = 8 * formats.MEGABYTE
_LINKS_BATCH = 100
_FAILURES_IN_A_ROW = 20
_ASSETS = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/javascript")
_ARCHIVES = ("zip", "gz", "tgz", "xz", "exe", "dmg", "whl")


@dataclass(frozen=True)
class Website:
    """A site, found through its links, its sitemaps and its llms.txt; or a single file."""

    address: str
    headers: Mapping[str, str]
    excludes: Callable[[str], bool]
    bounds: Bounds

    async def read(self, before: Before) -> AsyncGenerator[Finding, None]:
        start = URL(self.address).with_fragment(None)
        async with (
            aclosing(WebClient(start, self.headers, self.bounds)) as client,
            aclosing(_Crawl(self, Pages(start, client, before, self.excludes), before).run()) as findings,
        ):
            async for finding in findings:
                yield finding


class _Crawl:
    """One run through a site: which pages to ask for, and which of them count."""

    def __init__(self, site: Website, pages: Pages, before: Before) -> None:
        self._excludes = site.excludes
        self._bounds = site.bounds
        self._pages = pages
        self._before = before
        self._queue: deque[Link] = deque()
        self._running: deque[tuple[asyncio.Future[Outcome], Link]] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self._busy = self._waiting_bytes = 0
        self._seen: set[str] = set()
        """Addresses as they were written, so that a menu's links cost next to nothing."""
        self._queued = {pages.root}
        self._named: dict[str, bool] = {}
        """With whether the page itself settles what is read there, rather than a Markdown copy."""
        self._first_with: dict[str, str] = {}
        """The first page with each digest, and with each canonical address."""
        self._asked = {pages.root}
        self._put_off: list[tuple[Link, str, str]] = []
        """Copies that came before their canonical page: each one's link, its name, and that page's."""
        self._stored_links: dict[str, str] = {}
        self._complete = True

    async def run(self) -> AsyncGenerator[Finding, None]:
        listings = self._pages.listings
        start = await self._visit_start()
        if finding := await self._take(start, 0):
            yield finding
        if finding and not isinstance(finding, LeftOut) and _is_file(self._pages.start):
            return
        async for listed in listings.sitemaps():
            self._add(listed, 0)
        for_models = await listings.llms_txt()
        for fault in listings.faults:
            self._complete = self._complete and isinstance(fault, LeftOut)
            yield fault
        # llms.txt comes late, since it often lists a Markdown copy of each page.
        rounds: tuple[Callable[[], list[str]], ...] = (list, lambda: for_models, self._unaccounted)
        for more in rounds:
            self._add(more(), 0)
            while self._queue:
                async with aclosing(self._drain()) as findings:
                    async for found in findings:
                        yield found
                for copy in self._take_up_copies():
                    yield copy

    def _unaccounted(self) -> list[str]:
        """What failed may have listed the stored pages that nothing else did, so each is asked for itself."""
        return [] if self._complete else [each.address for each in self._before.entries.values()]

    async def _visit_start(self) -> Visit:
        link = Link(str(self._pages.start), self._pages.root, 0)
        visit = await self._pages.judge(link, await self._pages.request(link))
        if isinstance(visit.finding, Unavailable):
            raise SourceFailed(visit.finding.cause)
        return visit

    async def _drain(self) -> AsyncGenerator[Finding, None]:
        """Takes the answers in the order of asking, so that the same copy of a page wins each time."""
        running, failures = self._running, 0
        try:
            while self._queue or running:
                self._start_workers()
                coming, link = running[0]
                outcome = await coming
                visit = await self._pages.judge(link, outcome)
                finding = None if self._puts_off(link, visit) else await self._take(visit, link.depth)
                running.popleft()
                self._waiting_bytes -= _size(outcome)
                if finding:
                    yield finding
                failures = failures + 1 if isinstance(finding, Unavailable) else 0
                if failures and failures % _FAILURES_IN_A_ROW == 0:
                    # Tells an outage, which ends the run, from a part of the site that is closed or broken.
                    await self._visit_start()
        finally:
            for worker in self._workers:
                worker.cancel()
            await asyncio.gather(*self._workers, return_exceptions=True)

    def _start_workers(self) -> None:
        while self._busy < CONCURRENCY and (first := self._next()):
            self._busy += 1
            self._workers.add(worker := asyncio.create_task(self._work(first)))
            worker.add_done_callback(self._workers.discard)

    def _next(self) -> tuple[asyncio.Future[Outcome], Link] | None:
        if not self._queue or len(self._running) >= _AHEAD_PAGES or self._waiting_bytes >= _AHEAD_BYTES:
            return None
        self._running.append((asyncio.Future(), self._queue.popleft()))
        return self._running[-1]

    async def _work(self, job: tuple[asyncio.Future[Outcome], Link] | None) -> None:
        """Only asks, so that the server is at the next page while the last is looked at."""
        while job:
            coming, link = job
            outcome = await self._pages.request(link)
            self._waiting_bytes += _size(outcome)
            if not coming.cancelled():
                coming.set_result(outcome)
            job = self._next()
        self._busy -= 1

    def _puts_off(self, link: Link, visit: Visit) -> bool:
        """An old version of a page, say, must not take the place of the current one by coming first."""
        self._asked.add(link.name)
        canonical, name = visit.canonical, visit.finding.path if visit.finding else ""
        is_coming = canonical in self._queued and canonical not in self._asked
        if puts_off := bool(name) and name != canonical and is_coming:
            self._put_off.append((link, name, canonical))
        return puts_off

    def _take_up_copies(self) -> Iterator[LeftOut]:
        """One whose canonical page gave nothing is asked for again, and stands in for it."""
        put_off, self._put_off = self._put_off, []
        for link, name, canonical in put_off:
            if canonical not in self._first_with:
                self._asked.add(canonical)
                self._queue.append(link)
            elif name not in self._named:
                self._named[name] = True
                yield LeftOut(name, f"it is the same page as {self._first_with[canonical]}")

    async def _take(self, visit: Visit, depth: int) -> Finding | None:
        finding, links = visit.finding, visit.links
        if finding:
            path, known = finding.path, self._before.entries.get(finding.path)
            if path in self._named:
                return None
            self._queued.add(path)
            if isinstance(finding, Fetched):
                digest, refusal = finding.digest, finding.refusal
            else:
                digest, refusal = (known.digest, "" if known.has_text else known.fault) if known else ("", "")
            self._named[path] = not isinstance(finding, LeftOut) and refusal != NEEDS_JAVASCRIPT
            if isinstance(finding, Fetched | Unchanged) and digest != refusal:
                for mark in (digest, visit.canonical or path):
                    # A page that was found late is not left out for its own copy.
                    if path not in (first := self._first_with.setdefault(mark, path), mark):
                        # Its links are not followed: relative ones would lead to copies without end.
                        return LeftOut(path, f"it is the same page as {first}")
            if links is None:
                links = await self._links_of(path) if known else self._behind(path)
        self._add(links or (), depth + 1)
        return finding

    async def _links_of(self, name: str) -> list[str]:
        if name not in self._stored_links:
            coming = itertools.chain((link for _, link in self._running), self._queue)
            names = [name, *(link.name for link in itertools.islice(coming, _LINKS_BATCH))]
            self._stored_links = await self._before.links(names)
        return self._stored_links.pop(name, "").splitlines()

    def _behind(self, name: str) -> list[str]:
        """Where an address that fails, and is no stored page, has led before."""
        if led_to := self._redirects.get(name):
            return [led_to]
        # A new page may have taken over another's links. One that failed last time too is a broken link.
        self._complete = self._complete and name in self._before.skipped
        return []

    @functools.cached_property
    def _redirects(self) -> dict[str, str]:
        return {Memo.of(each).via: each.address for each in self._before.entries.values()}

    def _add(self, addresses: Sequence[str], depth: int) -> None:
        bounds, root = self._bounds, self._pages.root
        if len(self._seen) > 4 * bounds.documents:
            self._seen.clear()
        for address in itertools.filterfalse(self._seen.__contains__, addresses):
            self._seen.add(address)
            name = page_name(address)
            if name in self._queued or not is_below(root, name):
                continue
            if self._excludes(name) or _is_asset(address) or self._is_twin(name):
                continue
            if len(self._queued) >= bounds.documents:
                raise bounds.passed(f"it has more than {bounds.documents:,} pages")
            if depth > bounds.depth:
                raise bounds.passed(f"its links go more than {bounds.depth:,} deep, at {name}")
            self._queued.add(name)
            self._queue.append(Link(address, name, depth))

    def _is_twin(self, name: str) -> bool:
        """Whether it is the Markdown copy of a page that was read, or that is not to be."""
        pages = (each for each in pages_copied_by(name) if is_below(self._pages.root, each))
        return any(self._named.get(each) or self._excludes(each) for each in pages)


def _size(outcome: Outcome) -> int:
    return len(outcome.body) if isinstance(outcome, Answer) else 0


def _is_file(url: URL) -> bool:
    """Nothing lies below one, so no listing is looked for."""
    return bool(url.suffix) and formats.format_of(url.name) not in (None, "html")


def _is_asset(address: str) -> bool:
    """Also the lists for models, which repeat the pages."""
    name = last_part(address).lower()
    _, dot, ending = name.rpartition(".")
    return bool(dot) and (name in ("llms.txt", "llms-full.txt") or _is_ending_of_asset(ending))


@functools.lru_cache
def _is_ending_of_asset(ending: str) -> bool:
    return ending in _ARCHIVES or (mimetypes.guess_type(f"a.{ending}")[0] or "").startswith(_ASSETS)
