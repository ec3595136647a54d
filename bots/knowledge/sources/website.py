"""Goes through a website's pages below one address."""

import asyncio
import hashlib
import json
import mimetypes
import re
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from protego import Protego
from yarl import URL

from bots.knowledge.reading import formats
from bots.knowledge.sources import web_markup
from bots.knowledge.sources.addresses import is_below, page_name, resolve
from bots.knowledge.sources.origin import (
    MOST_DOCUMENTS,
    Before,
    End,
    Fetched,
    Finding,
    LeftOut,
    SourceFailed,
    Unavailable,
    Unchanged,
)
from bots.knowledge.sources.web_client import Answer, Declined, NoAnswer, WebClient

CONCURRENCY = 4
MOST_DEPTH = 1000
_MOST_SITEMAPS = 500
_FAILURES_IN_A_ROW = 20
_ROBOT = "Walkon"
_HTML = ("text/html", "application/xhtml+xml")
_ASSETS = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/javascript")
_ARCHIVES = (".zip", ".gz", ".tgz", ".xz", ".exe", ".dmg", ".whl")
_MARKDOWN_TWIN = re.compile(r"(/index)?(\.html)?\.md$")
_NEEDS_JAVASCRIPT = "it has no text without JavaScript, which Walkon does not run"


@dataclass(frozen=True)
class _Visit:
    """What one request brought."""

    finding: Fetched | Unchanged | Unavailable | LeftOut | None
    links: Sequence[URL] = ()
    canonical: str = ""


class Website:
    """A site, found through its links, its sitemaps and its llms.txt. Good for one run."""

    def __init__(self, address: str, headers: Mapping[str, str], excludes: Callable[[str], bool]) -> None:
        self._start = URL(address).with_fragment(None)
        self._root = page_name(self._start)
        self._headers = headers
        self._excludes = excludes
        self._robots = Protego.parse("")
        self._queue: deque[tuple[URL, int]] = deque()
        self._queued: set[str] = set()
        self._named: set[str] = set()
        self._first_with: dict[str, str] = {}
        """The first page with each digest, and with each canonical address."""
        self._complete = True

    async def read(self, before: Before) -> AsyncGenerator[Finding, None]:
        async with aclosing(WebClient(self._start, self._headers)) as client:
            await self._read_robots(client)
            self._queued.add(self._root)
            start = await self._visit(client, self._start, before)
            if isinstance(start.finding, Unavailable):
                raise SourceFailed(start.finding.cause)
            if finding := self._take(start, 0, before):
                yield finding
            listed, faults = await self._read_sitemaps(client)
            for_models = await self._read_llms_txt(client, faults)
            for fault in faults:
                self._complete = self._complete and isinstance(fault, LeftOut)
                yield fault
            self._add(listed, 0)
            # llms.txt comes last, since it often lists a Markdown copy of each page.
            for more in ((), for_models):
                self._add((url for url in more if not self._is_twin(url)), 0)
                async with aclosing(self._crawl(client, before)) as findings:
                    async for finding in findings:
                        yield finding
        yield End(complete=self._complete)

    async def _crawl(self, client: WebClient, before: Before) -> AsyncGenerator[Finding, None]:
        """Takes the answers in the order of asking, so that the same copy of a page wins each time."""
        running: deque[tuple[asyncio.Task[_Visit], int]] = deque()
        failures = 0
        try:
            while self._queue or running:
                while self._queue and len(running) < CONCURRENCY:
                    url, depth = self._queue.popleft()
                    running.append((asyncio.create_task(self._visit(client, url, before)), depth))
                task, depth = running[0]
                finding = self._take(await task, depth, before)
                running.popleft()
                if finding:
                    yield finding
                failures = failures + 1 if isinstance(finding, Unavailable) else 0
                if failures == _FAILURES_IN_A_ROW:
                    raise SourceFailed(f"{failures} pages in a row could not be fetched")
        finally:
            for task, _ in running:
                task.cancel()
            await asyncio.gather(*(task for task, _ in running), return_exceptions=True)

    def _take(self, visit: _Visit, depth: int, before: Before) -> Finding | None:
        finding = visit.finding
        if finding:
            if finding.path in self._named:
                return None
            self._named.add(finding.path)
            self._queued.add(finding.path)
        if isinstance(finding, Fetched | Unchanged):
            digest = finding.digest if isinstance(finding, Fetched) else before.entries[finding.path].digest
            for mark in (digest, visit.canonical or finding.path):
                if (first := self._first_with.setdefault(mark, finding.path)) != finding.path:
                    # Its links are not followed: relative ones would lead to copies without end.
                    return LeftOut(finding.path, f"it is the same page as {first}")
        if isinstance(finding, Unavailable):
            self._complete = self._complete and finding.path in before.entries
        self._add(visit.links, depth + 1)
        return finding

    def _add(self, urls: Iterable[URL], depth: int) -> None:
        for url in urls:
            name = page_name(url)
            if (
                name in self._queued
                or not is_below(self._root, name)
                or _is_asset(url)
                or self._excludes(name)
            ):
                continue
            if len(self._queued) >= MOST_DOCUMENTS:
                raise SourceFailed(
                    f"it has more than {MOST_DOCUMENTS:,} pages; name a part, or use `exclude`"
                )
            if depth > MOST_DEPTH:
                raise SourceFailed(f"its links go more than {MOST_DEPTH:,} deep, at {name}; use `exclude`")
            self._queued.add(name)
            self._queue.append((url, depth))

    def _is_twin(self, url: URL) -> bool:
        name = page_name(url)
        stem = _MARKDOWN_TWIN.sub("", name)
        return stem != name and any(each in self._first_with for each in (stem, f"{stem}.html"))

    async def _visit(self, client: WebClient, url: URL, before: Before) -> _Visit:
        name = page_name(url)

        async def prepare(hop: URL) -> Mapping[str, str]:
            if hop.origin() == self._start.origin() and not self._robots.can_fetch(str(hop), _ROBOT):
                raise Declined("robots.txt forbids reading it")
            known = before.entries.get(page_name(hop))
            return json.loads(known.version)["ask"] if known and known.address == str(hop) else {}

        try:
            answer = await client.get(url, _most_bytes, prepare)
            if is_below(self._root, landed := page_name(answer.url)):
                name = landed
            elif answer.content_type in _HTML:
                # A file may lie on another host. A page there is another site's, or asks to sign in.
                raise Declined(f"it leads to {answer.url.with_query(None)}, which is not below {self._root}")
            known = before.entries.get(name)
            if answer.status == 304 and known:
                canonical = json.loads(known.version)["canonical"]
                return _Visit(Unchanged(name), await _stored_links(before, name), canonical)
            if answer.status in (404, 410):
                raise Declined(f"it answers {answer.status}")
            if answer.status != 200:
                hint = "; a private site needs `headers`" if answer.status in (401, 403) else ""
                raise NoAnswer(f"it answers {answer.status}{hint}")
        except Declined as refusal:
            return _Visit(LeftOut(name, str(refusal)))
        except NoAnswer as failure:
            return _Visit(Unavailable(name, str(failure)), await _stored_links(before, name))
        return await asyncio.to_thread(self._examine, name, url, answer)

    def _examine(self, name: str, asked: URL, answer: Answer) -> _Visit:
        is_page = answer.content_type in _HTML
        facts = web_markup.page_facts(answer.url, answer.body) if is_page else web_markup.PageFacts()
        robots = facts.robots | web_markup.directives(answer.headers.get("x-robots-tag", ""))
        links = [] if "nofollow" in robots else [u for u in facts.links if is_below(self._root, page_name(u))]
        if facts.forwards_to and page_name(facts.forwards_to) != name:
            return _Visit(LeftOut(name, f"it forwards to {facts.forwards_to}"), [facts.forwards_to])
        if self._excludes(name):
            return _Visit(None, links)
        if "noindex" in robots:
            return _Visit(LeftOut(name, "it is marked noindex"), links)
        if facts.is_shell:
            return _Visit(LeftOut(name, _NEEDS_JAVASCRIPT), links)
        canonical = page_name(facts.canonical) if facts.canonical else ""
        # Some sites give their front page as the canonical address of every page.
        if not is_below(self._root, canonical) or (canonical == self._root and not answer.url.query):
            canonical = ""
        validators = (("If-None-Match", "etag"), ("If-Modified-Since", "last-modified"))
        ask = {request: answer.headers[reply] for request, reply in validators if reply in answer.headers}
        fetched = Fetched(
            path=name,
            filename=_filename(answer.url, answer.content_type),
            data=answer.body,
            digest=hashlib.blake2b(answer.body, digest_size=16).hexdigest(),
            address=str(answer.url if page_name(answer.url) == name else asked),
            version=json.dumps({"ask": ask, "canonical": canonical}),
            links=tuple(map(str, links)),
            if_empty=_NEEDS_JAVASCRIPT if facts.has_scripts else "",
        )
        return _Visit(fetched, links, canonical)

    async def _read_robots(self, client: WebClient) -> None:
        try:
            answer = await client.get(self._start.with_path("/robots.txt"), lambda *_: formats.MEGABYTE)
        except Declined:
            return
        except NoAnswer as failure:
            raise SourceFailed(str(failure)) from None
        if answer.status >= 500:
            raise SourceFailed(f"its robots.txt answers {answer.status}, so nothing may be read for now")
        self._robots = await asyncio.to_thread(Protego.parse, answer.body.decode("utf-8-sig", "replace"))
        client.delay = self._robots.crawl_delay(_ROBOT) or 0

    def _usual_places(self, filename: str) -> list[URL]:
        return list(dict.fromkeys(URL(f"{base}/{filename}") for base in (self._root, self._start.origin())))

    async def _listing(self, client: WebClient, url: URL, faults: list[Unavailable | LeftOut]) -> bytes:
        """Empty if there is none."""
        if url.origin() == self._start.origin() and not self._robots.can_fetch(str(url), _ROBOT):
            return b""
        try:
            answer = await client.get(url, lambda *_: web_markup.LARGEST_SITEMAP)
            if answer.status >= 500:
                raise NoAnswer(f"it answers {answer.status}")
        except (Declined, NoAnswer) as error:
            faults.append((LeftOut if isinstance(error, Declined) else Unavailable)(str(url), str(error)))
            return b""
        # Many sites answer any address with a page.
        return b"" if answer.content_type in _HTML else answer.body

    async def _read_sitemaps(self, client: WebClient) -> tuple[list[URL], list[Unavailable | LeftOut]]:
        declared = (resolve(self._start, each) for each in self._robots.sitemaps)
        sitemaps = list(dict.fromkeys((*filter(None, declared), *self._usual_places("sitemap.xml"))))
        pages: dict[URL, None] = {}
        faults: list[Unavailable | LeftOut] = []
        for url in sitemaps:
            if len(sitemaps) > _MOST_SITEMAPS:
                faults.append(Unavailable(str(url), f"the site has more than {_MOST_SITEMAPS} sitemaps"))
                break
            if data := await self._listing(client, url, faults):
                try:
                    listed, more = await asyncio.to_thread(self._own_listed, url, data)
                except ValueError as error:
                    faults.append(Unavailable(str(url), str(error)))
                    continue
                pages |= dict.fromkeys(listed)
                sitemaps += [
                    each for each in dict.fromkeys(more[: _MOST_SITEMAPS + 1]) if each not in sitemaps
                ]
        return list(pages), faults

    def _own_listed(self, url: URL, data: bytes) -> tuple[list[URL], list[URL]]:
        pages, sitemaps = web_markup.sitemap_links(url, data)
        return [each for each in pages if is_below(self._root, page_name(each))], sitemaps

    async def _read_llms_txt(self, client: WebClient, faults: list[Unavailable | LeftOut]) -> list[URL]:
        pages = []
        for url in self._usual_places("llms.txt"):
            text = await self._listing(client, url, faults)
            pages += await asyncio.to_thread(web_markup.markdown_links, url, text)
        return pages


async def _stored_links(before: Before, name: str) -> list[URL]:
    return [URL(each, encoded=True) for each in await before.links(name)]


def _is_asset(url: URL) -> bool:
    """Also the lists for models, which repeat the pages."""
    name = url.name.lower()
    kind = mimetypes.guess_type(name)[0] or ""
    return kind.startswith(_ASSETS) or name.endswith(_ARCHIVES) or name in ("llms.txt", "llms-full.txt")


def _filename(url: URL, content_type: str) -> str:
    name = page_name(url.with_query(None)).rpartition("/")[2]
    name = URL(f"/{name}", encoded=True).name
    if content_type in _HTML:
        return name if formats.format_of(name) == "html" else f"{name}.html"
    if formats.format_of(name):
        return name
    ending = ".md" if content_type == "text/markdown" else mimetypes.guess_extension(content_type)
    return name + (ending or "")


def _most_bytes(url: URL, content_type: str) -> int:
    name = _filename(url, content_type)
    if not formats.format_of(name):
        raise Declined(formats.unsupported_cause(name))
    return formats.LARGEST_TEXT if content_type.startswith("text/") else formats.LARGEST_FILE
