"""Templates to HTML. Whatever members, documents and models wrote is escaped, or is Markdown without HTML."""

import difflib
import hashlib
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
from aiohttp import web
from heroicons.jinja import heroicon_outline
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from bots.commands.explaining import tell, tellable
from bots.text.formatting import count, duration, moment, money, shorten
from personas.cast import Cast

STATIC = Path(__file__).with_name("static")
_COLOURS = 6
_SCHEMES = ("http://", "https://", "mailto:")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A relative link in a document would lead into the console."""
        return url.lower().startswith(_SCHEMES)


_MARKDOWN = _Markdown("js-default", {"breaks": True}).disable("image")


def markdown(text: str) -> Markup:
    tokens = _MARKDOWN.parse(text)
    for token in _every(tokens):
        if token.type == "link_open":
            token.attrs |= {"rel": "noreferrer nofollow", "target": "_blank"}
        elif token.type in ("heading_open", "heading_close"):
            # A document's headings are not the page's.
            token.tag, token.attrs = "p", {"class": "heading"} if token.nesting > 0 else {}
        elif token.type in ("fence", "code_block"):
            token.info = ""
        token.attrs.pop("style", None)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def without_marks(text: str) -> str:
    """The words of some Markdown."""
    words = (each.content or " " for each in _every(_MARKDOWN.parse(text)) if _is_words(each))
    return " ".join("".join(words).split())


def _is_words(token: Token) -> bool:
    return token.type in ("text", "code_inline", "fence", "softbreak") or (token.block and token.nesting < 0)


def _every(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()


def ago(at: float) -> Markup:
    seconds = time.time() - at
    said = (
        "just now"
        if abs(seconds) < 60
        else f"{duration(seconds)} ago"
        if seconds > 0
        else f"in {duration(-seconds)}"
    )
    stamp = datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
    return Markup('<time datetime="{}" title="{}">{}</time>').format(stamp, moment(at), said)


def seconds(value: float) -> str:
    return f"{value:.1f} s" if value >= 1 else f"{value * 1000:.0f} ms"


def colour_of(persona: str | None, cast: Cast) -> str:
    """By its place in the cast, so that colleagues differ."""
    return f"c{list(cast).index(persona) % _COLOURS}" if persona and persona in cast else ""


def pairs(items: Iterable[object], value: str, label: str) -> list[tuple[object, object]]:
    return [(getattr(each, value), getattr(each, label)) for each in items]


def web_link(address: str | None) -> str | None:
    return address if address and _MARKDOWN.validateLink(address) else None


def differences(before: str, after: str) -> list[tuple[str, str]]:
    """Each line with "+", "-", " ", or "@" where some are left out."""
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=3))[3:]
    return [(line[0], "" if line[0] == "@" else line[1:]) for line in lines]


@lru_cache(maxsize=128)
def icon(name: str) -> str:
    return heroicon_outline(name, size=20, **{"class": "icon"})


@cache
def static(name: str) -> str:
    """Its address changes with its content, so browsers may keep it."""
    file = STATIC / name
    # htmx is put there when Walkon is installed. The pages work without it.
    return f"/static/{name}?v={hashlib.sha256(file.read_bytes()).hexdigest()[:8]}" if file.exists() else ""


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(STATIC.with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (
        ago,
        pairs,
        count,
        markdown,
        moment,
        money,
        seconds,
        shorten,
        tell,
        tellable,
        web_link,
        without_marks,
    )
    environment.filters |= {each.__name__: each for each in filters}
    environment.filters["thousands"] = "{:,.0f}".format
    environment.globals |= {
        "icon": icon,
        "static": static,
        "differences": differences,
        "colour_of": colour_of,
    }
    return environment


def response(template: str, /, *, status: int = 200, **values: Any) -> web.Response:
    html = _environment().get_template(f"{template}.html").render(values)
    return web.Response(
        body=html.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
    )
