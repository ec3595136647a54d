"""What pages, sitemaps and llms.txt say about where else to look."""

import re
import zlib
from dataclasses import dataclass

from lxml import etree  # type: ignore[import-untyped]
from yarl import URL

from bots.knowledge.reading.formats import MEGABYTE
from bots.knowledge.sources.addresses import resolve

LARGEST_SITEMAP = 50 * MEGABYTE
_MARKDOWN_LINK = re.compile(r"\]\(<?([^\s()<>\]]+)")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


@dataclass(frozen=True, kw_only=True)
class PageFacts:
    """What a page says besides its text."""

    links: tuple[URL, ...] = ()
    robots: frozenset[str] = frozenset()
    canonical: URL | None = None
    forwards_to: URL | None = None
    has_scripts: bool = False
    is_shell: bool = False
    """It has scripts, and no text but for what stands in for them."""


def page_facts(url: URL, html: bytes) -> PageFacts:
    try:
        html.decode()
        encoding = "utf-8"
    except UnicodeDecodeError:
        encoding = None
    page = etree.fromstring(html, etree.HTMLParser(encoding=encoding)) if html.strip() else None
    if page is None:
        return PageFacts()
    base = next((resolve(url, tag.get("href", "")) for tag in page.iter("base")), None) or url
    robots, forwards_to, canonical = set[str](), None, None
    for tag in page.iter("meta"):
        content = tag.get("content", "")
        if tag.get("name", "").lower() in ("robots", "walkon"):
            robots |= directives(content)
        elif tag.get("http-equiv", "").lower() == "refresh" and not list(tag.iterancestors("noscript")):
            target = re.match(r"\s*\d\s*;\s*url\s*=\s*['\"]?([^'\"]+)", content, re.IGNORECASE)
            forwards_to = resolve(base, target[1]) if target else None
    for tag in page.iter("link"):
        if tag.get("rel", "").lower() == "canonical":
            canonical = resolve(base, tag.get("href", ""))
    written = dict.fromkeys(
        tag.get("href", "").partition("#")[0]
        for tag in page.iter("a", "area")
        if "nofollow" not in tag.get("rel", "").lower()
    )
    links = tuple(found for each in written if each and (found := resolve(base, each)))
    has_scripts = next(page.iter("script"), None) is not None
    etree.strip_elements(page, "head", "script", "style", "noscript", "template", with_tail=False)
    text = etree.tostring(page, method="text", encoding="unicode")
    return PageFacts(
        links=links,
        robots=frozenset(robots),
        canonical=canonical,
        forwards_to=forwards_to,
        has_scripts=has_scripts,
        is_shell=has_scripts and text.strip().rstrip(".…").lower() in ("", "loading"),
    )


def directives(text: str) -> set[str]:
    """Of a robots tag or header, without those that are meant for another crawler."""
    found, is_ours = set[str](), True
    for part in text.lower().split(","):
        agent, colon, rest = (each.strip() for each in part.partition(":"))
        if colon and agent not in _DIRECTIVES_WITH_VALUES:
            is_ours, part = agent == "walkon", rest
        if is_ours:
            found.update(part.split())
    return found | {"noindex", "nofollow"} if "none" in found else found


def markdown_links(url: URL, text: bytes) -> list[URL]:
    written = _MARKDOWN_LINK.findall(text.decode(errors="replace"))
    return [found for each in written if (found := resolve(url, each))]


def sitemap_links(url: URL, data: bytes) -> tuple[list[URL], list[URL]]:
    """Its pages, and the sitemaps that it names. Raises ValueError if it is damaged."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, LARGEST_SITEMAP)
        root = etree.fromstring(data.strip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except (zlib.error, etree.XMLSyntaxError) as error:
        raise ValueError("it is not a sound sitemap") from error

    def listed(kind: str) -> list[URL]:
        places = root.iterfind(f"{{*}}{kind}/{{*}}loc")
        return [found for each in places if each.text and (found := resolve(url, each.text))]

    return listed("url"), listed("sitemap")
