"""A web page, without what surrounds its content."""

import re

from bs4 import Tag

from bots.knowledge.reading.blocks import Heading, Outline
from bots.knowledge.reading.exports import tidy_export
from bots.knowledge.reading.implied import with_implied_headings
from bots.knowledge.reading.markdown import markdown_elements
from bots.knowledge.reading.markup import parse, remove, spell_out_fields, to_markdown

_CONTROLS = (
    "nav, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=search], "
    "[role=complementary], [role=dialog], [role=menu], .headerlink, .hash-link, .sr-only, .visually-hidden, "
    # MediaWiki's edit links, footnotes and boxes of related pages.
    ".mw-editsection, .mw-jump-link, sup.reference, ol.references, .navbox, .noprint, .printfooter, .catlinks"
)
_CHROME = re.compile(
    r"((site|page|main|top|side|global)[-_]?)?(nav|navbar|navigation|menu|sidebar|footer)"
    r"|breadcrumbs?|toc|table-of-contents|pagination|skip-link|dropdown-menu|vector-dropdown"
    r"|cookies?[-_]?(banner|consent|notice|bar)",
    re.I,
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")


def read_webpage(html: str) -> Outline:
    page = parse(html)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    tidy_export(page)
    content = _content(page)
    _remove_chrome(content)
    elements = with_implied_headings(markdown_elements(to_markdown(content), html=False))
    # A <title> mostly repeats the one <h1>, with the site's name added.
    has_own_title = sum(isinstance(each, Heading) and each.level == 1 for each in elements) == 1
    return Outline(elements=elements, title="" if has_own_title else title)


def _content(page: Tag) -> Tag:
    remove(page, "script, style, template")
    for selector in ("main, [role=main]", "article"):
        found = page.select(selector)
        share = len(found[0].get_text(strip=True)) / max(len(page.get_text(strip=True)), 1) if found else 0
        if len(found) == 1 and share > (0.5 if selector == "article" else 0):
            return found[0]
    return page


def _remove_chrome(content: Tag) -> None:
    remove(content, _CONTROLS)
    spell_out_fields(content)
    size = len(content.get_text())
    for tag in content.find_all(True):
        if tag.name == "button":
            _keep_question(tag)
        elif _is_chrome(tag) and not tag.find("h1") and len(tag.get_text()) < 0.9 * size:
            tag.extract()


def _keep_question(button: Tag) -> None:
    """Accordions put their questions on buttons."""
    if button.find_parent(re.compile(r"^h\d$|^dt$|^summary$")):
        button.name = "span"
    elif button.get_text().strip().endswith("?"):
        button.name = "dt"
    else:
        button.extract()


def _is_chrome(tag: Tag) -> bool:
    if tag.name in ("header", "footer", "aside"):
        is_note = re.search(
            "admonition|note|warning|callout|tip|caution|danger|important", str(tag.get("class", ""))
        )
        heads_a_part = tag.name == "header" and tag.find_parent("main") and tag.find(re.compile(r"^h\d$"))
        return not (is_note or heads_a_part) and not tag.find_parent(("article", "section"))
    if tag.has_attr("hidden") or _HIDDEN.search(str(tag.get("style", ""))):
        # A folded answer is hidden too, until its question is clicked.
        before = tag.find_previous_sibling(True)
        return not (
            tag.get("role") in ("tabpanel", "region") or (before and before.get_text().strip().endswith("?"))
        )
    if tag.name not in ("div", "ul", "ol", "a", "table", "td"):
        return False
    names = [*tag.get_attribute_list("class"), str(tag.get("id", ""))]
    named = [name.lower() for name in names if name and _CHROME.fullmatch(name)]
    # A canteen has a menu too, but not one of links.
    return bool(named) and (named != ["menu"] or tag.find("a") is not None)
