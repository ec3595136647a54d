"""The public address of a passage."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from bots.knowledge.passage import Passage

_HEADINGS_ARE_ANCHORS = (".md", ".markdown", ".mdx", ".rst")


@dataclass(frozen=True, kw_only=True, slots=True)
class Site:
    """Where a file is published."""

    url: str
    path: str
    """From the source's folder; empty if the source is the file itself."""


def address(passage: Passage, site: Site | None) -> str | None:
    if passage.link and not passage.link.startswith("#"):
        return passage.link
    if site is None:
        return None
    page = _page(site, PurePosixPath(site.path or PurePosixPath(passage.document).name))
    return page if "#" in page else page + _fragment(passage)


def _page(site: Site, path: PurePosixPath) -> str:
    url = site.url
    if "{path}" in url or "{stem}" in url:
        stem = path.with_suffix("").as_posix()
        if path.stem.lower() in ("index", "readme") and "{stem}." not in url:
            # Site generators serve these as their folder.
            stem, url = path.as_posix().removesuffix(path.name), url.replace("{stem}/", "{stem}")
        return url.replace("{path}", quote(path.as_posix())).replace("{stem}", quote(stem))
    if not site.path:
        return url
    base, mark, query = url.partition("?")
    return f"{base.rstrip('/')}/{quote(site.path)}{mark}{query}"


def _fragment(passage: Passage) -> str:
    if passage.page:
        return f"#page={passage.page}"
    if passage.link:
        return "#" + quote(passage.link[1:])
    if len(passage.headings) > 1 and passage.document.lower().endswith(_HEADINGS_ARE_ANCHORS):
        # As GitHub, mdBook and Docusaurus make them.
        return "#" + quote(re.sub(r"[^\w\- ]", "", passage.headings[-1].lower()).replace(" ", "-"))
    return ""
