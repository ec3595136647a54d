"""What pages, sitemaps and llms.txt say about where else to look."""

import io
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from lxml import etree  # type: ignore[import-untyped]
from yarl import URL

from bots.knowledge.reading.formats import MEGABYTE
from bots.knowledge.sources.addresses import Resolver, resolve

LARGEST_SITEMAP = 50 * MEGABYTE
_MARKDOWN_LINK = re.compile(r"\]\(<?([^\s()<>\]]+)")
_FORWARD = re.compile(r"\s*\d\s*;\s*url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)
_UTF8 = etree.HTMLParser(encoding="utf-8", collect_ids=False, remove_comments=True)
_AS_DECLARED = etree.HTMLParser(collect_ids=False, remove_comments=True)
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


@dataclass(kw_only=True, slots=True)
class PageFacts:
    """What a page says besides its text."""

    links: Sequence[str] = ()
    robots: frozenset[str] = frozenset()
    canonical: str = ""
    forwards_to: str = ""
    has_scripts: bool = False
    is_shell: bool = False
    """It has scripts, and no text but for what stands in for them."""


def page_facts(url: URL, html: bytes, resolver: Resolver) -> PageFacts:
    try:
        html.decode()
        parser = _UTF8
    except UnicodeDecodeError:
        parser = _AS_DECLARED
    facts, page = PageFacts(), etree.fromstring(html, parser) if html.strip() else None
    if page is None:
        return facts
    base, canonical, forwards_to = None, "", ""
    for tag in page.iter("base", "meta", "link", "script"):
        match tag.tag:
            case "script":
                facts.has_scripts = True
            case "base" if tag.get("href"):
                base = base or resolve(url, tag.get("href"))
            case "link" if tag.get("rel", "").lower() == "canonical":
                canonical = tag.get("href", "")
            case "meta" if tag.get("name", "").lower() in ("robots", "walkon"):
                facts.robots |= directives(tag.get("content", ""))
            case "meta" if tag.get("http-equiv", "").lower() == "refresh":
                if (target := _FORWARD.match(tag.get("content", ""))) and not list(
                    tag.iterancestors("noscript")
                ):
                    forwards_to = target[1]
    base = base or url
    written = {
        link.partition("#")[0]: None
        for tag in page.iter("a", "area")
        if (link := tag.get("href")) and not ((rel := tag.get("rel")) and "nofollow" in rel.lower())
    }
    written.pop("", None)
    facts.links = resolver.all(base, written)
    facts.canonical = str(canonical and (resolve(base, canonical) or ""))
    facts.forwards_to = str(forwards_to and (resolve(base, forwards_to) or ""))
    if facts.has_scripts:
        etree.strip_elements(page, "head", "script", "style", "noscript", "template", with_tail=False)
        texts = filter(None, (text.strip().rstrip(".…").lower() for text in page.itertext()))
        facts.is_shell = all(text == "loading" for text in texts)
    return facts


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


def markdown_links(url: URL, text: bytes) -> list[str]:
    return Resolver().all(url, _MARKDOWN_LINK.findall(text.decode(errors="replace")))


def sitemap_links(url: URL, data: bytes) -> tuple[list[str], list[str]]:
    """Its pages, and the sitemaps that it names. Raises ValueError if it is damaged."""
    places: dict[str, list[str]] = {"url": [], "sitemap": []}
    try:
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, LARGEST_SITEMAP)
        data = data.strip()
        if data.startswith((b"http://", b"https://")):
            return Resolver().all(url, data.decode(errors="replace").split()), []
        entries = etree.iterparse(
            io.BytesIO(data), tag=("{*}url", "{*}sitemap"), resolve_entities=False, no_network=True
        )
        for _, entry in entries:
            if place := (entry.findtext("{*}loc") or "").strip():
                places[entry.tag.rpartition("}")[2]].append(place)
            entry.clear()
    except (zlib.error, etree.XMLSyntaxError) as error:
        raise ValueError("it is not a sound sitemap") from error
    return Resolver().all(url, places["url"]), Resolver().all(url, places["sitemap"])
