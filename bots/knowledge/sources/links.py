"""The public address of a passage."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from bots.knowledge.passage import Passage
from bots.knowledge.reading.anchors import github_slug, mkdocs_slug

_HEADINGS_ARE_ANCHORS = (".md", ".markdown", ".mdx", ".rst")
_MKDOCS = ("mkdocs.yml", "mkdocs.yaml")
_OTHER_GENERATORS = (
    "docusaurus.config.js",
    "docusaurus.config.ts",
    "book.toml",
    "hugo.toml",
    "hugo.yaml",
    "_config.yml",
    "astro.config.mjs",
    ".vitepress",
)


@dataclass(frozen=True, kw_only=True, slots=True)
class Site:
    """Where a file is published."""

    url: str
    path: str
    """From the source's folder; empty if the source is the file itself."""
    mkdocs: bool = False
    """Whether its anchors are made as MkDocs makes them."""


def is_mkdocs(source: Path, url: str) -> bool:
    """By the generator's settings in or just above the source, or else by MkDocs's form of address."""
    for folder in (source, *source.parents[:3]):
        for name in (*_MKDOCS, *_OTHER_GENERATORS):
            if os.path.exists(folder / name):  # noqa: PTH110 (Path.exists raises where access is denied)
                return name in _MKDOCS
    return "{stem}/" in url


def address(passage: Passage, site: Site | None) -> str | None:
    if passage.link and not passage.link.startswith("#"):
        return passage.link
    if site is None:
        return None
    page = _page(site, PurePosixPath(site.path or PurePosixPath(passage.document).name))
    return page if "#" in page else page + _fragment(passage, site)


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


def _fragment(passage: Passage, site: Site) -> str:
    if passage.page:
        return f"#page={passage.page}"
    if passage.link:
        anchors = passage.link[1:].split(" ")
        return "#" + quote(anchors[-1 if site.mkdocs else 0])
    if len(passage.headings) > 1 and passage.document.lower().endswith(_HEADINGS_ARE_ANCHORS):
        slug = (mkdocs_slug if site.mkdocs else github_slug)(passage.headings[-1])
        return "#" + quote(slug) if slug else ""
    return ""
