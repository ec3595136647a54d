"""Markdown on its way to Slack, which has no switch to turn mentions off: they are broken in the text."""

import re
from collections.abc import Callable
from urllib.parse import quote

from adapters.lengths import utf16_length
from adapters.splitting import tables_as_text

_BREAK = "\u200b"
_CODE = re.compile(
    r"^[ \t>]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:\n[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<![`\\])(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
_SLACK_LINK = re.compile(r"<((?:https?://|mailto:)[^\s<>|]+)\|([^<>\n]+)>")
_MARKDOWN_LINK = re.compile(r"(?<!\\)\[([^\[\]\n]+)\]\((https?://[^\s()|]+)\)")
_MENTION = re.compile(r"<(?=@|!(?:here|channel|everyone|group|subteam))", re.IGNORECASE)
# `@here/maps` is a package, and `ann@here.com` an address.
_BROADCAST = re.compile(r"(?!(?<=\w)@\w+\.\w)@(?=(?:here|channel|everyone)\b(?!/\w))", re.IGNORECASE)
# With its backslash, if it is escaped already: that would escape the entity instead.
_ANGLE = re.compile(r"(?:(?<!\\)\\)?(?<!\]\()<(?!\s|(?:https?://|mailto:)[^\s<>|]+>|#[CG]\w+(?:\|[\w-]*)?>)")
_OWN_BLOCK = re.compile(r"^ {0,3}(?:#{1,6} |[-*_=]{3})", re.MULTILINE)
_UNFINISHED = re.compile(r"(?:\\?<(?!\s)[^<>\n]{0,500}|\\|@\w{0,8}[./]?)\Z")

# Slack makes a block of each heading or rule and of what follows it, and takes 50 in a message.
_BLOCK_WEIGHT = 200
# chat.update refuses a longer `text`.
_FALLBACK_BYTES = 3_800


def normalise(markdown: str) -> str:
    """Tables as text, and links in Slack's own syntax as Markdown."""
    return _in_prose(tables_as_text(markdown), lambda prose: _SLACK_LINK.sub(_markdown_link, prose))


def defuse(text: str) -> str:
    """Breaks mentions in code too, so that safety does not rest on agreeing with Slack's parser."""
    return _BROADCAST.sub("@" + _BREAK, _MENTION.sub("<" + _BREAK, text))


def guarded(markdown: str) -> str:
    """For a markdown block or a stream. Slack reads its `<…>` tokens there too."""
    return defuse(_in_prose(normalise(markdown), lambda prose: _ANGLE.sub("&lt;", prose)))


def guarded_length(markdown: str) -> int:
    """An upper bound for normalised text, wherever it is cut."""
    growth = 3 * markdown.count("<") + markdown.count("@")
    return utf16_length(markdown) + growth + _BLOCK_WEIGHT * len(_OWN_BLOCK.findall(markdown))


def settled(draft: str) -> str:
    """Without the ending that more text could make look different, since a stream can only grow."""
    lines = draft.rstrip().split("\n")
    while lines and "|" in _SLACK_LINK.sub("", lines[-1]):
        lines.pop()
    if lines and "`" in _CODE.sub("", lines[-1]):
        lines[-1] = lines[-1][: lines[-1].index("`")]
    return _UNFINISHED.sub("", "\n".join(lines)).rstrip()


def escaped(text: str) -> str:
    """For mrkdwn, Slack's older markup."""
    return defuse(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def mrkdwn_link(url: str, label: str) -> str:
    return f"<{quote(url, safe=':/?#[]@!$&()*+,;=%').replace('&', '&amp;')}|{escaped(label)}>"


def as_mrkdwn(markdown: str) -> str:
    text = _in_prose(escaped(normalise(markdown)), _as_mrkdwn)
    # Slack would show a fence's language as the first line of the code.
    return defuse(re.sub(r"(?m)^```\w+$", "```", text))


def mrkdwn_length(markdown: str) -> int:
    """An upper bound for normalised text, wherever it is cut."""
    return utf16_length(markdown) + 4 * sum(map(markdown.count, "&<>@"))


def fallback(markdown: str) -> str:
    """The mrkdwn that notifications, search and screen readers use."""
    text = as_mrkdwn(markdown)
    encoded = text.encode(errors="replace")
    if len(encoded) <= _FALLBACK_BYTES:
        return text
    cut = encoded[:_FALLBACK_BYTES].decode(errors="ignore")
    return defuse(re.sub(r"(?:<[^>]*|&\w*)\Z", "", cut) + "…")


def _as_mrkdwn(prose: str) -> str:
    prose = re.sub(r"(?m)^#{1,6} +(.+)$", lambda heading: f"**{heading[1].strip('* ')}**", prose)
    prose = re.sub(r"\*\*([^*\n]+)\*\*", r"*\1*", prose)
    prose = _MARKDOWN_LINK.sub(r"<\2|\1>", prose)
    # It has no backslash escapes, so a mark that could start emphasis is parted from its word.
    prose = re.sub(r"(?<!\w)\\([*_~`])", rf"{_BREAK}\1{_BREAK}", prose)
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", prose)


def _markdown_link(link: re.Match[str]) -> str:
    label = re.sub(r"[\[\]]", r"\\\g<0>", link[2])
    url = link[1].replace("&amp;", "&").replace("(", "%28").replace(")", "%29")
    return f"[{label}]({url})"


def _in_prose(markdown: str, change: Callable[[str], str]) -> str:
    pieces, start = [], 0
    for code in _CODE.finditer(markdown):
        pieces += [change(markdown[start : code.start()]), code[0]]
        start = code.end()
    return "".join(pieces) + change(markdown[start:])
