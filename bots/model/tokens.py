"""Token counts without the model's tokenizer: quick, and too high rather than too low."""

import json
import math
import re
from collections.abc import Iterable

from bots.model.types import ChatMessage, ChatRequest, PicturePart, ToolSpec

# A chat template wraps each message in role markers, and opens the reply with more.
MESSAGE_TOKENS = 6
REQUEST_TOKENS = 8
_TOOL_TOKENS = 24

# Tuned on SmolLM2's tokenizer, whose small vocabulary needs more tokens than most. A word's first seven
# letters are one token, or a name's first five; other letters go in pairs; a digit or a sign is one each.
_ASCII_TOKEN = re.compile(r" [a-z]{1,7}| [A-Z][a-z]{0,4}|[a-z]{1,2}|[!-~]| {2,8}| (?=\d)|[\x00-\x1f]")
# An accent marks a language whose plain words, too, break into more pieces than English ones.
_ACCENTED = re.compile("[À-ɏ]")


def estimate_tokens(text: str) -> int:
    tokens = _ASCII_TOKEN.subn("", text)[1]
    if not text.isascii():
        # 1.25 for a Cyrillic or Greek letter, 2.75 for a CJK character, 4.25 for an emoji.
        others = len(text) - len(text.encode("ascii", "ignore"))
        further_bytes = len(text.encode(errors="surrogatepass")) - len(text)
        tokens += math.ceil(1.5 * further_bytes - 0.25 * others) + 2 * len(_ACCENTED.findall(text))
    return tokens


def estimate_picture(picture: PicturePart) -> int:
    """The dearer of the two usual ways to count: by area, and by tiles."""
    tiles = math.ceil(picture.width / 512) * math.ceil(picture.height / 512)
    return max(math.ceil(picture.width * picture.height / 750), 85 + 170 * tiles)


def estimate_message(message: ChatMessage) -> int:
    calls = sum(_TOOL_TOKENS + estimate_tokens(call.name + call.arguments) for call in message.tool_calls)
    words = estimate_tokens(message.text) + estimate_tokens(message.name or "")
    return MESSAGE_TOKENS + words + calls + sum(map(estimate_picture, message.pictures))


def estimate_messages(messages: Iterable[ChatMessage]) -> int:
    return sum(map(estimate_message, messages))


def estimate_tool(tool: ToolSpec) -> int:
    schema = json.dumps(dict(tool.parameters), ensure_ascii=False, default=str)
    return _TOOL_TOKENS + estimate_tokens(f"{tool.name} {tool.description} {schema}")


def estimate_request(request: ChatRequest) -> int:
    """The prompt alone, without the room for the reply."""
    messages = estimate_messages(request.messages)
    tools = sum(map(estimate_tool, request.tools))
    return REQUEST_TOKENS + messages + tools + estimate_tokens(request.prefill)


def clip(text: str, tokens: int) -> str:
    """The start of the text, within that many tokens, ending in an ellipsis if anything was left off."""
    if estimate_tokens(text) <= tokens:
        return text
    kept = text[: fitting_length(text, tokens - estimate_tokens("…"))]
    whole_words = kept.rpartition(" ")[0]
    kept = (whole_words if len(whole_words) > 0.8 * len(kept) else kept).rstrip()
    return f"{kept}…" if kept else ""


def fitting_length(text: str, tokens: int, *, end: bool = False) -> int:
    """How many of its first characters, or its last, fit in that many tokens."""
    low, high = 0, min(len(text), 8 * max(tokens, 0))
    while low < high:
        middle = (low + high + 1) // 2
        if estimate_tokens(text[-middle:] if end else text[:middle]) <= tokens:
            low = middle
        else:
            high = middle - 1
    return low
