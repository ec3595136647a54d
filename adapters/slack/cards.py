"""The words in a message's blocks and attachments, as mrkdwn."""

from collections.abc import Iterable
from typing import Any

from adapters.slack.blocks import Json

# Where blocks keep what is read. Buttons and menus say nothing about the matter.
_PARTS = ("title", "subtitle", "text", "body", "description", "fields", "elements", "child_blocks")
_CONTROLS = {"actions", "button", "context_actions", "input"}
_RUNS = {"rich_text_section", "rich_text_quote", "rich_text_preformatted"}
_REFERENCES = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
}


def own_words(message: Json) -> str:
    """What a person types comes both as `text` and as rich text. An app's `text` may be only a summary."""
    text, blocks = message.get("text") or "", message.get("blocks") or []
    if text and not message.get("bot_id"):
        blocks = [block for block in blocks if block.get("type") != "rich_text"]
    return _with_summary(text, _words(blocks))


def attached_words(message: Json) -> str:
    """Forwarded messages, an alert's cards and previews of links."""
    return _lines(map(_attachment, message.get("attachments") or ()))


def files_of(message: Json) -> list[Json]:
    holders = (message, *(message.get("attachments") or ()))
    return [file for holder in holders for file in holder.get("files") or ()]


def _attachment(card: Json) -> str:
    fields = (
        ": ".join(str(part) for part in (field.get("title"), field.get("value")) if part not in (None, ""))
        for field in card.get("fields") or ()
    )
    forwarded = [each.get("message") or {} for each in card.get("message_blocks") or ()]
    body = own_words(card) or _lines(map(own_words, forwarded))
    # Around a forward, these only say who posted it and where.
    is_message = card.get("is_share") or card.get("is_msg_unfurl")
    author, footer = (None, None) if is_message else (card.get("author_name"), card.get("footer"))
    inner = map(attached_words, (card, *forwarded))
    words = _lines([card.get("pretext"), author, card.get("title"), body, *fields, *inner, footer])
    return words or card.get("fallback") or ""


def _with_summary(summary: str, words: str) -> str:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text))

    if letters(words) in letters(summary):
        return summary
    return words if letters(summary) in letters(words) else f"{summary}\n{words}"


def _words(node: Any) -> str:
    if isinstance(node, list):
        return _lines(map(_words, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    kind = node.get("type")
    if kind in _CONTROLS:
        return ""
    if kind == "table":
        return _lines(" | ".join(map(_words, row)) for row in node.get("rows") or ())
    if kind in _RUNS:
        run = "".join(map(_inline, node.get("elements") or ()))
        return f"```{run}```" if kind == "rich_text_preformatted" else run
    return _lines(_words(node.get(part)) for part in _PARTS)


def _inline(element: Json) -> str:
    if form := _REFERENCES.get(element.get("type", "")):
        try:
            return form.format_map(element)
        except KeyError:
            return ""
    # Rich text is literal, where mrkdwn is escaped.
    text = str(element.get("text") or element.get("url") or element.get("fallback") or "")
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _lines(texts: Iterable[str | None]) -> str:
    return "\n".join(filter(None, texts))
