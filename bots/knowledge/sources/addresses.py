"""Which web addresses are one page, which lie below another, and which are public."""

import ipaddress
import re

from yarl import URL

_INDEX = re.compile(r"/(index\.(html?|php))?$", re.IGNORECASE)
_TRACKING = ("utm_", "fbclid", "gclid")
# PostgreSQL cannot index a much longer key.
_LONGEST = 2000
_IPV6_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def resolve(base: URL, link: str) -> URL | None:
    """None for what is no plain web address."""
    try:
        url = base.join(URL(link.strip())).with_fragment(None)
        if url.scheme not in ("http", "https") or not url.host or not url.port or url.user or url.password:
            return None
        url = url.without_query_params(*(key for key in url.query if key.startswith(_TRACKING)))
        return url if len(str(url)) <= _LONGEST else None
    except ValueError:
        return None


def page_name(url: URL) -> str:
    """The same for /guide, /guide/ and /guide/index.html."""
    query = f"?{url.raw_query_string}" if url.raw_query_string else ""
    return f"{url.origin()}{_INDEX.sub('', url.raw_path)}{query}"


def is_below(root: str, name: str) -> bool:
    return name == root or name.startswith((f"{root}/", f"{root}?"))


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
