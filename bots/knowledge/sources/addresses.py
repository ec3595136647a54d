"""Which web addresses are one page, which lie below another, and which are public."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import unquote

from yarl import URL

NOT_PUBLIC = "not a public address"

_INDEX = re.compile(r"(?<!/)/(index\.(html?|php))?$", re.IGNORECASE)
_TRACKING = ("utm_", "fbclid", "gclid")
# PostgreSQL cannot index a much longer key.
_LONGEST = 2000
_REMEMBERED_LINKS = 20_000
_GITHUB = re.compile(r"(https://(?:www\.)?github\.com/[\w.-]+/[\w.-]+)(?:/(?:tree|blob)/([^/]+)(?:/(.*))?)?")
_GITLAB = re.compile(r"(https://gitlab\.com(?:/\w[\w.-]*){2,})(?:/-/(?:tree|blob)/([^/]+)(?:/(.*))?)?")
_QUERY = re.compile(r"(https?://[^\s?]*)\?\S*[^\s,;.]")
_USER = re.compile(r"(?<=://)[^\s/]*@")
_IPV6_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def source_keys(address: str) -> dict[str, str]:
    """The entry of `knowledge` that an address stands for, as someone would paste it."""
    bare = re.split("[?#]", address)[0].rstrip("/")
    if found := _GITHUB.fullmatch(bare) or _GITLAB.fullmatch(bare):
        parts = zip(("git", "ref", "folder"), found.groups(), strict=True)
        return {key: unquote(part).replace("//www.", "//") for key, part in parts if part}
    is_site = address.lower().startswith(("http://", "https://")) and not bare.endswith(".git")
    return {"site" if is_site else "git": address}


def without_secrets(text: str) -> str:
    """Leaves out the parts of the addresses in it that can hold a key."""
    return _USER.sub("", _QUERY.sub(r"\1?…", text))


def resolve(base: URL, link: str) -> URL | None:
    """None for what is no plain web address."""
    try:
        url = base.join(URL(link.strip())).with_fragment(None)
        if url.scheme not in ("http", "https") or not url.host or not url.port or url.user or url.password:
            return None
        if url.raw_query_string:
            url = url.without_query_params(*(key for key in url.query if key.startswith(_TRACKING)))
        return url if len(str(url)) <= _LONGEST else None
    except ValueError:
        return None


class Resolver:
    """Resolves the links of many pages. A site's menu is on each of them, and is worked out only once."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], str] = {}

    def all(self, base: URL, links: Iterable[str]) -> list[str]:
        """Without those that are no plain web addresses."""
        if len(self._known) > _REMEMBERED_LINKS:
            self._known = {}
        page, known, found = str(base), self._known, []
        top = str(base.origin()) + "/"
        folder = top + base.raw_path[1 : base.raw_path.rfind("/") + 1]
        for link in links:
            # The least of the base that decides where it leads.
            if link.startswith(("/", "https://", "http://")):
                start = top
            elif link[:1].isalnum() and ":" not in link:
                start = folder
            elif link.startswith("../") and "//" not in link and ":" not in link and " " not in link:
                start = folder
                while link.startswith("../") and start != top:
                    start, link = start[: start.rfind("/", 0, -1) + 1], link[3:]
            else:
                start = page
            if (address := known.get((start, link))) is None:
                address = str(resolve(URL(start, encoded=True), link) or "")
                if len(link) <= _LONGEST:
                    known[start, link] = address
            if address:
                found.append(address)
        return found


def page_name(url: URL | str) -> str:
    """The same for /guide, /guide/ and /guide/index.html. Takes an address that has no fragment."""
    path, mark, query = str(url).partition("?")
    return _INDEX.sub("", path) + mark + query


def is_below(root: str, name: str) -> bool:
    return name == root or name.startswith((f"{root}/", f"{root}?"))


def pages_copied_by(name: str) -> tuple[str, ...]:
    """Many sites serve a Markdown copy of each page, for models."""
    stem = re.sub(r"(/index)?(\.html)?\.md$", "", name)
    return () if stem == name else (stem, f"{stem}.html")


def is_public(address: str) -> bool:
    """Of an IP address. One that wraps an IPv4 address is judged by that."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip in _NAT64:
            ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        elif wrapped := ip.ipv4_mapped or ip.sixtofour:
            ip = wrapped
        elif ip not in _IPV6_UNICAST or ip.teredo:
            return False
    return ip.is_global and not ip.is_multicast
