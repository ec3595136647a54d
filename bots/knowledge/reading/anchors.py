"""The anchors that site generators make of headings. Imports no parser."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator


def github_slug(heading: str) -> str:
    """Also mdBook's and Docusaurus's."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def mkdocs_slug(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def numbered(headings: Iterable[str]) -> Iterator[str]:
    """For each heading of a page, `#GITHUB MKDOCS` if either numbers its anchor, or else nothing.

    Which of the two applies depends on the source, which a reader does not know.
    """
    on_github: Counter[str] = Counter()
    on_mkdocs = Counter([""])
    for heading in headings:
        first, second = github_slug(heading), mkdocs_slug(heading)
        github = f"{first}-{on_github[first]}" if on_github[first] else first
        mkdocs = f"{second}_{on_mkdocs[second]}" if on_mkdocs[second] else second
        on_github[first] += 1
        on_mkdocs[second] += 1
        yield "" if (github, mkdocs) == (first, second) else f"#{github} {mkdocs}"
