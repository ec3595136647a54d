"""Times as people write them."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bots.commands.call import Declined
from bots.text.formatting import code, moment

_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_SPAN = re.compile(
    r"(\d{1,4}(?:\.\d+)?|an? ) ?(m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])"
)
_CLOCK = re.compile(
    r"(?<![\d.-])(\d{1,2})(?:[:.](\d\d))? ?([ap])\.?m\b\.?|(?<![\d-])(\d{1,2}):(\d\d)(?::00)?"
)
_OFFSET = re.compile(r"(?:(?:utc|gmt) ?|(?<=:\d\d)|(?<= ))([+-])(\d{1,2})(?::?(\d\d))?$")
_ISO = re.compile(r"(\d)t(\d\d:\d\d)(?::\d\d)?z?")
_REGION = re.compile(r"[A-Za-z]+(?:/[A-Za-z_-]+)+$")
# An ambiguous abbreviation is taken in its commonest sense. The reply shows the result.
_ZONES = {"utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DATES = ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_FILLER = re.compile(r"\b(?:until|till|in|for|at|on|and|of)\b|(?<=\d)(?:st|nd|rd|th)\b|,")


def expiry(text: str, now: float) -> float | None:
    """None: never. A day with no time lasts to its end; a time with no day is the next such time."""
    if text.strip().lower() in ("", "never", "no", "none"):
        return None
    try:
        at = _parse(text.strip(), now)
    except (ValueError, OverflowError, ZoneInfoNotFoundError, OSError):
        raise Declined(
            f"I can't read {code(text)} as a time. Write it like `2h`, `3 pm`, `15:00 CET`, `tomorrow`, "
            "`friday 9am Europe/Paris` or `2031-01-31`. Without a zone it is UTC."
        ) from None
    if at <= now:
        raise Declined(f"{moment(at)} has already passed. Give a later time, or none.")
    return at


def _parse(text: str, now: float) -> float:
    text, zone = _without_zone(text)
    text = _FILLER.sub(" ", text).replace("noon", "12:00").strip()
    if text and not _SPAN.sub("", text).strip():
        spans = _SPAN.findall(text)
        return now + sum((1 if size[0] == "a" else float(size)) * _SECONDS[unit[0]] for size, unit in spans)
    found = _CLOCK.search(text)
    clock = _clock(found) if found else time(23, 59)
    day = " ".join(_CLOCK.sub(" ", text, count=1).split())
    if not (day or found):
        raise ValueError
    moments = [
        datetime.combine(each, clock, zone).timestamp()
        for each in _days(day, datetime.fromtimestamp(now, zone))
    ]
    return next((at for at in moments if at > now), moments[0])


def _without_zone(text: str) -> tuple[str, tzinfo]:
    if region := _REGION.search(text):
        return text[: region.start()].lower(), ZoneInfo(
            region[0].title() if region[0].islower() else region[0]
        )
    text = _ISO.sub(r"\1 \2", text.lower())
    if found := _OFFSET.search(text):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return text[: found.start()], timezone(offset if found[1] == "+" else -offset)
    rest, _, last = text.rpartition(" ")
    return (rest, timezone(timedelta(hours=_ZONES[last]))) if last in _ZONES else (text, UTC)


def _clock(found: re.Match[str]) -> time:
    if not found[3]:
        return time(int(found[4]), int(found[5]))
    if not 1 <= int(found[1]) <= 12:
        raise ValueError
    return time(int(found[1]) % 12 + (12 if found[3] == "p" else 0), int(found[2] or 0))


def _days(text: str, today: datetime) -> list[datetime]:
    """The days that it may mean, in order."""
    ahead = {
        "": (0, 1),
        "today": (0,),
        "tonight": (0,),
        "midnight": (0,),
        "tomorrow": (1,),
    }
    ahead["next week"] = (7,)
    for number, name in enumerate(_WEEKDAYS):
        days = (number - today.weekday()) % 7
        ahead[name] = ahead[name[:3]] = (days, days + 7)
        ahead[f"next {name}"] = (days or 7,)
    if text in ahead:
        return [today + timedelta(days=days) for days in ahead[text]]
    written = [text, f"{text} {today.year}", f"{text} {today.year + 1}"]
    if dates := [date for each in written for layout in _DATES if (date := _date(each, layout))]:
        return dates
    raise ValueError


def _date(text: str, layout: str) -> datetime | None:
    try:
        return datetime.strptime(text, layout).replace(tzinfo=UTC)
    except ValueError:
        return None
