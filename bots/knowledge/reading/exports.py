"""Undoes what Confluence, Google Docs and documentation generators do to a page."""

import re
from urllib.parse import parse_qs, urlsplit

from bs4 import Tag

from bots.knowledge.reading.markup import remove

_EXTRAS = (
    # Confluence's byline and contents.
    "#breadcrumb-section, .page-metadata, .toc-macro, "
    # The marks of comments in Google Docs.
    "a[id^=cmnt_ref], "
    # Line numbers beside code.
    ".linenos, .lineno, .linenodiv"
)
# Attachments and readers' comments: what gives each away, and the box that holds it.
_BOXES = {"#attachments": ".pageSection", "#comments": ".pageSection", "> p > a[href^='#cmnt_ref']": "div"}


def tidy_export(page: Tag) -> None:
    remove(page, _EXTRAS)
    for sign, box in _BOXES.items():
        for found in page.select(f"{box} {sign}"):
            if around := found.css.closest(box):
                around.extract()
    for folded in page.select(".expand-content[style]"):
        del folded["style"]
    for title in page.select("body.doc-content > p.title"):
        _raise_above_headings(title, page)
    for link in page.select("a[href^='https://www.google.com/url?']"):
        link["href"] = parse_qs(urlsplit(str(link["href"])).query).get("q", [str(link["href"])])[0]
    for struck in page.select("span[style*=line-through]"):
        struck.name = "del"
    for tabs in page.select("[role=tablist]"):
        _label_panels(tabs)


def _raise_above_headings(title: Tag, page: Tag) -> None:
    for heading in page.find_all(re.compile("^h[1-5]$")):
        heading.name = f"h{int(heading.name[1]) + 1}"
    title.name = "h1"


def _label_panels(tabs: Tag) -> None:
    """Each tab's name goes before its own text, or nothing would say which system a step is for."""
    names = tabs.select("[role=tab]")
    around = tabs.find_parent(role="tabpanel")
    near = tabs.parent.select("[role=tabpanel]") if tabs.parent else []
    panels = [panel for panel in near if panel.find_parent(role="tabpanel") is around]
    if names and len(names) == len(panels) and not tabs.select_one("[role=tabpanel]"):
        for name, panel in zip(names, panels, strict=True):
            label = Tag(name="p")
            label.string = name.get_text().strip() + ":"
            panel.insert(0, label)
        tabs.extract()
