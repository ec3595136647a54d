"""Finds links, and knows which ones a reply may use."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from urllib.parse import unquote

# Browsers read an ideographic full stop inside a host name as a dot.
_REST = r"(?:[^\s<>|\"`\]　-〿！-／：-？“”]|[。．](?=[A-Za-z0-9]))"
_HOST = r"(?<![A-Za-z0-9_@.-])(?:[A-Za-z0-9-]{1,63}\.){1,8}"
_LINK = re.compile(
    rf"(?i:(?:https?|ftps?|wss?|file|slack|discord|steam|smb)://|(?<![a-z0-9])www\.){_REST}+"
    rf"|(?:(?<=\]\()|(?<=<))(?i://|mailto:|tel:|javascript:|data:){_REST}+"
    # Slack links a bare domain too. Endings that also end file names and code count only before a path.
    rf"|{_HOST}(?:com|org|net|gov|edu|biz|xyz|ru|cn|tk|uk|de|gg|ly)(?![A-Za-z0-9_(@-]|\.[A-Za-z0-9])(?:[/?]{_REST}*)?"
    rf"|{_HOST}(?!(?:js|ts|md|py|sh|rs|cc)/)(?:[a-z]{{2}}|app|dev|info|top|site|link|online|shop|example)/{_REST}*"
)
_PARTS = re.compile(r"(?:[a-z]+:)?(?://)?(?:www\.)?([^/?#]*)([^?#]*)(\?[^#]*)?", re.IGNORECASE)


def find_links(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each link with its position, less the punctuation and Markdown that follow it."""
    for found in _LINK.finditer(text, start):
        link = found[0].rstrip(".,;:!?*_~')’")
        if link.count("(") > link.count(")") and found[0][len(link) :].startswith(")"):
            link += ")"
        if _parts(link)[0]:
            yield found.start(), link


class KnownLinks:
    """The links in some texts, and the pages above them. A deeper path or a new query is unknown."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._known: set[tuple[str, str, str]] = set()
        for text in texts:
            for address in re.findall(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+\w", text):
                self._known |= {(address.lower(), "", ""), (address.partition("@")[2].lower(), "", "")}
            for _, link in find_links(text):
                host, path, query = _parts(link)
                steps = path.split("/")[:30]
                self._known |= {(host, path, query), (host, path, "")}
                self._known |= {(host, "/".join(steps[:depth]), "") for depth in range(1, len(steps))}

    def __contains__(self, link: str) -> bool:
        return _parts(link) in self._known


def _parts(link: str) -> tuple[str, str, str]:
    """Credentials and a port stay in the host, so that `known.com@other.com` is not `known.com`."""
    found = _PARTS.match(unescape(link) if "&amp;" in link else link)
    assert found  # every part of the pattern is optional
    return found[1].lower(), unquote(found[2]).rstrip("/"), found[3] or ""
