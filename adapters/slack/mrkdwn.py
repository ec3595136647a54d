"""Slack's markup, as members' messages carry it, turned into plain Markdown."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")
_PICKED = ("@", "#", "!subteam^")
_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)
_EMPHASIS = re.compile(r"(?<![^\s(_])([*~])(?![\s*~])([^*~\n]+)(?<!\s)\1(?![^\s.,;:!?)_])")
_BULLET = re.compile(r"^( *)[•◦▪] ", re.MULTILINE)


def references(text: str) -> list[str]:
    """Whom and what the text points to: `@U1`, `#C1`, `!subteam^S1`, `!here`."""
    return list(dict.fromkeys(token[1] for token in _TOKEN.finditer(text) if token[1][0] in "@#!"))


def without_mention(text: str, user: str) -> str:
    mention = rf"<@{re.escape(user)}(?:\|[^<>]*)?>"
    return re.sub(rf"\A\s*{mention}[:,]?| ?{mention}", "", text).strip()


def as_typed(text: str) -> str:
    """For a command's arguments: `*` is not markup there, and what was picked keeps its id."""

    def typed(token: re.Match[str]) -> str:
        return f"<{token[1]}>" if token[1].startswith(_PICKED) else _plain(token, {}, links=False)

    return _unescaped(_TOKEN.sub(typed, text)).strip()


def as_markdown(text: str, names: Mapping[str, str]) -> str:
    pieces = _CODE.split(text)
    for index, piece in enumerate(pieces):
        is_code = index % 2 == 1
        if not is_code:
            piece = _BULLET.sub(r"\1- ", _EMPHASIS.sub(r"\1\1\2\1\1", piece))
        elif piece.startswith("```"):
            # Slack's fences need no lines of their own.
            before = "" if pieces[index - 1].endswith("\n") else "\n"
            after = "" if pieces[index + 1].startswith("\n") else "\n"
            piece = "\n".join([before + "```", piece[3:-3].strip("\n"), "```" + after])
        pieces[index] = _without_tokens(piece, names, links=not is_code)
    return _unescaped("".join(pieces)).strip()


def _without_tokens(text: str, names: Mapping[str, str], *, links: bool) -> str:
    return _TOKEN.sub(lambda token: _plain(token, names, links=links), text)


def _plain(token: re.Match[str], names: Mapping[str, str], *, links: bool) -> str:
    target, label = token[1], token[2] or ""
    if target[0] in "@#":
        return target[0] + (label or names.get(target) or target[1:])
    if target[0] == "!":
        return label or "@" + target[1:].removeprefix("subteam^")
    if not label:
        return target.removeprefix("mailto:")
    # Slack links whatever looks like an address, and keeps what was typed as the label.
    was_typed = label in (target, re.sub(r"^\w+:(//)?", "", target))
    return f"[{label}]({target})" if links and not was_typed else label


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
