"""What Slack accepts, and whom it notifies. Written apart from the adapter, so that it can disagree."""

import re

TIER_2, TIER_3, TIER_4 = 20, 50, 100
CALLS_PER_MINUTE = {
    "assistant.threads.setStatus": 600,
    "chat.appendStream": TIER_4,
    "chat.delete": TIER_3,
    "chat.postEphemeral": TIER_4,
    "chat.startStream": TIER_2,
    "chat.stopStream": TIER_2,
    "chat.update": TIER_3,
    "conversations.history": TIER_3,
    "conversations.info": TIER_3,
    "conversations.members": TIER_4,
    "conversations.open": TIER_3,
    "conversations.replies": TIER_3,
    "files.completeUploadExternal": TIER_4,
    "files.getUploadURLExternal": TIER_4,
    "files.info": TIER_4,
    "reactions.add": TIER_3,
    "reactions.remove": TIER_2,
    "usergroups.list": TIER_2,
    "users.conversations": TIER_3,
    "users.info": TIER_4,
    "users.list": TIER_2,
    "views.open": TIER_4,
}
SCOPE_BY_PREFIX = {
    "assistant.": "chat:write",
    "chat.": "chat:write",
    "conversations.open": "im:write",
    "files.info": "files:read",
    "files.": "files:write",
    "reactions.": "reactions:write",
    "usergroups.": "usergroups:read",
    "users.info": "users:read",
    "users.list": "users:read",
}

_TOKEN = re.compile(r"<(?:@(\w+)|!subteam\^(\w+)|!(here|channel|everyone|group))(?:\|[^>]*)?>")
_BARE = re.compile(r"(?<![\w/])@(here|channel|everyone)\b(?!/\w)")


class SlackError(Exception):
    def __init__(self, code, **details):
        super().__init__(code)
        self.body = {"ok": False, "error": code, **details}


def require(condition, code, **details):
    if not condition:
        raise SlackError(code, **details)


def length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def mentioned(text, *, bare=True):
    """Ids, and `here`, `channel` or `everyone`. Code gets no pardon."""
    found = {next(filter(None, groups)) for groups in _TOKEN.findall(text)}
    return found | set(_BARE.findall(text) if bare else ())


def notified_by(text, blocks):
    found = mentioned(text)
    for node in _nodes(blocks):
        if node.get("type") in ("mrkdwn", "markdown"):
            found |= mentioned(node["text"], bare=not node.get("verbatim"))
    return found


def check_blocks(blocks, *, limit=50):
    markdown = [block.get("text", "") for block in blocks if block["type"] == "markdown"]
    require(sum(map(length, markdown)) <= 12_000, "msg_blocks_too_long")
    # Each heading or rule becomes a block, and so does the text after it.
    derived = sum(2 * len(re.findall(r"(?m)^(?:#{1,6} |---)", text)) for text in markdown)
    require(len(blocks) + derived <= limit, "invalid_blocks")
    for block in blocks:
        kind, elements = block["type"], block.get("elements", [])
        if kind == "markdown":
            require(block.get("text"), "invalid_blocks")
        elif kind in ("section", "header"):
            _check_text(block["text"], 3_000 if kind == "section" else 150)
        elif kind == "context":
            require(1 <= len(elements) <= 10, "invalid_blocks")
            for element in elements:
                _check_text(element, 3_000)
        elif kind == "actions":
            require(1 <= len(elements) <= 25, "invalid_blocks")
            require(len({button["action_id"] for button in elements}) == len(elements), "invalid_blocks")
            for button in elements:
                _check_text(button["text"], 75)
                require(button.get("style") in (None, "primary", "danger"), "invalid_blocks")
        elif kind == "input":
            _check_text(block["label"], 2_000)
            require(len(block["element"].get("initial_value", "")) <= 3_000, "invalid_blocks")
        else:
            require(kind == "divider", "invalid_blocks")


def check_view(view):
    require(view["type"] == "modal" and "submit" in view, "invalid_arguments")
    require(len(view.get("private_metadata", "")) <= 3_000, "invalid_arguments")
    require(all(block["type"] != "markdown" for block in view["blocks"]), "invalid_arguments")
    _check_text(view["title"], 24)
    _check_text(view["submit"], 24)
    check_blocks(view["blocks"], limit=100)


def _check_text(node, limit):
    require(1 <= length(node["text"]) <= limit, "invalid_blocks")


def _nodes(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _nodes(child)
