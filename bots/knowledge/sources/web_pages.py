"""Asks for one page of a website, and tells what came back."""

import asyncio
import hashlib
import json
import mimetypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from yarl import URL

from bots.knowledge.reading import formats
from bots.knowledge.sources import web_markup
from bots.knowledge.sources.addresses import Resolver, is_below, page_name
from bots.knowledge.sources.origin import (
    Before,
    Fetched,
    LeftOut,
    Unavailable,
    Unchanged,
)
from bots.knowledge.sources.web_client import Answer, Declined, NoAnswer, WebClient
from bots.knowledge.sources.web_listings import HTML, Listings, Robots
from storage.remote_sources import Entry

# Looking at a smaller page holds up the event loop for about a millisecond, and a thread would cost as much.
_SMALL_PAGE = 32 * 1024
NEEDS_JAVASCRIPT = "it has no text without JavaScript, which Walkon does not run"


Outcome = Answer | Exception


class Link(NamedTuple):
    """A page to ask for."""

    address: str
    name: str
    depth: int


class Memo(NamedTuple):
    """What is stored of a page for the next run, as its version."""

    etag: str = ""
    modified: str = ""
    canonical: str = ""
    via: str = ""
    """The name of the address that redirected to it."""

    @classmethod
    def of(cls, entry: Entry) -> "Memo":
        return cls(*json.loads(entry.version)) if entry.version.startswith("[") else cls()


@dataclass(slots=True)
class Visit:
    """What one request brought."""

    finding: Fetched | Unchanged | Unavailable | LeftOut | None
    links: Sequence[str] | None = ()
    """None: those that were stored with it."""
    canonical: str = ""


class Pages:
    """Fetches single pages, and tells what each is."""

    def __init__(
        self, start: URL, client: WebClient, before: Before, excludes: Callable[[str], bool]
    ) -> None:
        self.start = start
        self.root = page_name(start)
        self._robots = Robots(client, start)
        self.listings = Listings(client, self._robots, start)
        self._client = client
        self._entries = before.entries
        self._excludes = excludes
        self._resolver = Resolver()

    async def request(self, link: Link) -> Outcome:
        try:
            return await self._client.get(URL(link.address, encoded=True), _most_bytes, self._prepare)
        except Exception as error:
            return error

    async def judge(self, link: Link, answer: Outcome) -> Visit:
        """Raises what the request did, unless that concerns this page alone."""
        address, name = link.address, link.name
        try:
            if isinstance(answer, Exception):
                raise answer
            if answer.was_redirected:
                if is_below(self.root, landed := page_name(answer.url)):
                    name, address = landed, str(answer.url)
                elif answer.content_type in HTML:
                    # A file may lie on another host. A page there is another site's, or asks to sign in.
                    there = answer.url.with_query(None)
                    raise Declined(f"it leads to {there}, which is not below {self.root}")
            if answer.status == 304 and (known := self._entries.get(name)):
                return Visit(Unchanged(name), None, Memo.of(known).canonical)
            if answer.status in (404, 410):
                raise Declined(f"it answers {answer.status}")
            if answer.status != 200:
                hint = "; a private site needs `headers` in the bot folder" * (answer.status in (401, 403))
                raise NoAnswer(f"it answers {answer.status}{hint}")
        except Declined as refusal:
            return Visit(LeftOut(name, str(refusal)))
        except NoAnswer as failure:
            return Visit(Unavailable(name, str(failure)), None)
        if len(answer.body) < _SMALL_PAGE:
            return self._examine(name, address, link.name, answer)
        return await asyncio.to_thread(self._examine, name, address, link.name, answer)

    async def _prepare(self, hop: URL) -> Mapping[str, str]:
        if not await self._robots.allow(hop):
            raise Declined("robots.txt forbids reading it")
        known = self._entries.get(page_name(hop)) if self._entries else None
        if not (known and known.digest and known.address == str(hop)):
            return {}
        memo = Memo.of(known)
        if memo.etag:
            return {"If-None-Match": memo.etag}
        return {"If-Modified-Since": memo.modified} if memo.modified else {}

    def _examine(self, name: str, address: str, asked: str, answer: Answer) -> Visit:
        root, refusal = self.root, ""
        if answer.content_type in HTML:
            facts = web_markup.page_facts(answer.url, answer.body, self._resolver)
        else:
            facts = web_markup.PageFacts()
        robots = facts.robots.union(*map(web_markup.directives, answer.robots))
        links = [] if "nofollow" in robots else [each for each in facts.links if each.startswith(root)]
        if facts.forwards_to and page_name(facts.forwards_to) != name:
            refusal, links = f"it forwards to {facts.forwards_to}", [facts.forwards_to]
        elif "noindex" in robots:
            refusal = "it is marked noindex"
        elif facts.is_shell:
            refusal = NEEDS_JAVASCRIPT
        # Any other page was judged when its link was found.
        if (name == root or name != asked) and self._excludes(name):
            return Visit(None, links)
        canonical = facts.canonical and page_name(facts.canonical)
        # Some sites give their front page as the canonical address of every page.
        if not is_below(root, canonical) or (canonical == root and not answer.url.raw_query_string):
            canonical = ""
        etag, modified = answer.headers.get("ETag", ""), answer.headers.get("Last-Modified", "")
        if not (etag + modified).isascii():
            etag = modified = ""
        fetched = Fetched(
            path=name,
            filename=_filename(answer.url, answer.content_type),
            data=answer.body,
            digest=refusal or hashlib.sha256(answer.body).hexdigest()[:32],
            address=address,
            version=json.dumps(Memo(etag, modified, canonical, asked if asked != name else "")),
            links=links,
            if_empty=NEEDS_JAVASCRIPT if facts.has_scripts else "",
            refusal=refusal,
        )
        return Visit(fetched, links, canonical)


def last_part(address: str) -> str:
    return address.partition("?")[0].rpartition("/")[2]


def _filename(url: URL, content_type: str) -> str:
    name = unquote(last_part(page_name(url))).replace("/", "_")
    if content_type in HTML:
        return name if name.endswith((".html", ".htm")) else f"{name}.html"
    if formats.format_of(name):
        return name
    ending = ".md" if content_type == "text/markdown" else mimetypes.guess_extension(content_type)
    return name + (ending or "")


def _most_bytes(url: URL, content_type: str) -> int:
    if content_type in HTML:
        return formats.LARGEST_TEXT
    name = _filename(url, content_type)
    if not formats.format_of(name):
        raise Declined(formats.unsupported_cause(name))
    return formats.LARGEST_TEXT if content_type.startswith("text/") else formats.LARGEST_FILE
