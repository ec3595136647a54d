"""Times as people write them."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bots.commands.call import Declined
from bots.text.formatting import code, fill, moment
from bots.wording.admin import AdminLines

# A bare number, or a date that reads both ways, would only be guessed at.
_UNCLEAR = re.compile(r"\d+|\d{1,2}[/.]\d{1,2}|\d{1,2}/\d{1,2} .*|\d{1,2}([/.-])\d{1,2}\1\d+\b.*")
_FILLER = re.compile(r"^(until|till|for|next(?! week| month))\s+", re.IGNORECASE)
_REGION = re.compile(r"\s([A-Za-z]+(?:/[A-Za-z_-]+)+)$")
_HAS_TIME = re.compile(
    r"\d:\d|\d\s*([ap]\.?m|[hmdw]\b|hrs?\b|h\d)|noon|midnight|hour|min|sec|\b(week|day)s?$", re.IGNORECASE
)
_ONLY_A_TIME = re.compile(
    r"(at )?(\d\d?(:\d\d)?\s*[ap]\.?m\.?|\d\d?:\d\d|noon|midnight)( (?-i:[A-Z]{2,5})| utc| gmt| ces?t)?",
    re.IGNORECASE,
)


def expiry(text: str, now: float, lines: AdminLines) -> float | None:
    """None: never. A day with no time lasts to its end; a time with no day is the next such time."""
    if text.strip().lower() in ("", "never", "no", "none"):
        return None
    at = _parse(_FILLER.sub("", text.strip()), now)
    if at is None:
        raise Declined(fill(lines.expiry_unreadable, typed=code(text)))
    if at <= now:
        raise Declined(fill(lines.expiry_passed, time=moment(at)))
    return at


def _parse(text: str, now: float) -> float | None:
    import dateparser  # It is slow to load, and seldom needed.

    region = _REGION.search(text)
    try:
        zone = ZoneInfo(region[1].title() if region[1].islower() else region[1]) if region else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
    text = re.sub(r"(?<=\d)\.(?=\d\d(\s*[ap]m| [A-Z]{2,5}$))", ":", _REGION.sub("", text))
    base = datetime.fromtimestamp(now, zone).replace(tzinfo=None)
    found = (
        None
        if _UNCLEAR.fullmatch(text)
        else dateparser.parse(
            text,
            languages=["en"],
            settings={
                "RELATIVE_BASE": base,
                "PREFER_DATES_FROM": "future",
                "TIMEZONE": str(zone),
                "RETURN_AS_TIMEZONE_AWARE": True,
            },
        )
    )
    if found and _ONLY_A_TIME.fullmatch(text):
        # dateparser picks the wrong day in other zones, and at the end of a month.
        clock = dateparser.parse(text, languages=["en"], settings={"RELATIVE_BASE": base}) or found
        there = datetime.fromtimestamp(now, clock.tzinfo or zone)
        today = there.replace(hour=clock.hour, minute=clock.minute, second=0, microsecond=0)
        found = today if today > there else today + timedelta(days=1)
    if found and not _HAS_TIME.search(text):
        found = found.replace(hour=23, minute=59, second=0, microsecond=0)
    return found.timestamp() if found else None
