"""What a website says of itself as a whole: robots.txt, sitemaps and llms.txt."""

import asyncio
from collections.abc import AsyncIterator

from protego import Protego
from yarl import URL

from bots.knowledge.reading.formats import MEGABYTE
from bots.knowledge.sources import web_markup
from bots.knowledge.sources.addresses import Resolver, page_name
from bots.knowledge.sources.origin import LeftOut, Unavailable
from bots.knowledge.sources.web_client import Declined, NoAnswer, WebClient, origin_of

HTML = ("text/html", "application/xhtml+xml")

_ROBOT = "Walkon"
_MOST_SITEMAPS = 500


class Robots:
    """The rules of the site, and of each host that it redirects to."""

    def __init__(self, client: WebClient, site: URL) -> None:
        self._client = client
        self._site = site
        self._rules: dict[object, Protego | None] = {}
        self._reading = asyncio.Lock()

    async def allow(self, url: URL) -> bool:
        """Raises NoAnswer while the rules cannot be had."""
        origin = origin_of(url)
        if origin not in self._rules:
            async with self._reading:
                if origin not in self._rules:
                    self._rules[origin] = await self._read(url)
        rules = self._rules[origin]
        return rules is None or rules.can_fetch(str(url), _ROBOT)

    @property
    def sitemaps(self) -> list[str]:
        rules = self._rules.get(origin_of(self._site))
        return Resolver().all(self._site, rules.sitemaps) if rules else []

    async def _read(self, url: URL) -> Protego | None:
        try:
            answer = await self._client.get(url.with_path("/robots.txt"), lambda *_: 5 * MEGABYTE)
        except Declined:
            return None
        if answer.status >= 500:
            raise NoAnswer(f"its robots.txt answers {answer.status}, so nothing may be read for now")
        if not answer.body:
            return None
        rules = await asyncio.to_thread(Protego.parse, answer.body.decode("utf-8-sig", "replace"))
        if origin_of(url) == origin_of(self._site):
            self._client.delay = rules.crawl_delay(_ROBOT) or 0
        return rules


class Listings:
    """Reads the lists of a site's pages."""

    def __init__(self, client: WebClient, robots: Robots, site: URL) -> None:
        self.faults: list[Unavailable | LeftOut] = []
        self._client = client
        self._robots = robots
        self._site = site

    async def sitemaps(self) -> AsyncIterator[list[str]]:
        """The pages of each."""
        named = set(self._robots.sitemaps)
        sitemaps = list(dict.fromkeys((*self._robots.sitemaps, *self._usual_places("sitemap.xml"))))
        for number, address in enumerate(sitemaps):
            if number == _MOST_SITEMAPS:
                self.faults.append(Unavailable(address, f"the site has more than {_MOST_SITEMAPS} sitemaps"))
                return
            url = URL(address, encoded=True)
            if data := await self._get(url, is_named=address in named):
                try:
                    pages, more = await asyncio.to_thread(web_markup.sitemap_links, url, data)
                except ValueError as error:
                    self.faults.append(Unavailable(address, str(error)))
                    continue
                yield pages
                more = list(dict.fromkeys(more[: _MOST_SITEMAPS + 1]))
                named.update(more)
                if len(sitemaps) <= _MOST_SITEMAPS:
                    sitemaps += [each for each in more if each not in sitemaps]

    async def llms_txt(self) -> list[str]:
        pages = []
        for address in self._usual_places("llms.txt"):
            url = URL(address, encoded=True)
            if text := await self._get(url, is_named=False):
                pages += await asyncio.to_thread(web_markup.markdown_links, url, text)
        return pages

    def _usual_places(self, filename: str) -> list[str]:
        bases = (page_name(self._site.with_query(None)), str(self._site.origin()))
        return list(dict.fromkeys(f"{base}/{filename}" for base in bases))

    async def _get(self, url: URL, *, is_named: bool) -> bytes:
        """Empty if there is none."""
        try:
            if not await self._robots.allow(url):
                return b""
            answer = await self._client.get(url, lambda *_: web_markup.LARGEST_SITEMAP)
            # Where an address was only guessed, 403 is how some hosts say that there is no such file.
            if answer.status >= 500 or (is_named and answer.status not in (200, 404, 410)):
                raise NoAnswer(f"it answers {answer.status}")
        except (Declined, NoAnswer) as error:
            self.faults.append(
                (LeftOut if isinstance(error, Declined) else Unavailable)(str(url), str(error))
            )
            return b""
        # Many sites answer any address with a page, and some call their sitemap one.
        is_page = answer.content_type in HTML and not answer.body.lstrip().startswith((b"<?xml", b"<urlset"))
        return b"" if is_page else answer.body
