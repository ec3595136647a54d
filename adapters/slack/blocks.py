"""Posts and forms in Block Kit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from adapters.lengths import utf16_clip
from adapters.slack import markup
from adapters.splitting import closing_fence, split_markdown
from bots.chat.outbound import Button, Field, Form, Post, Source
from bots.wording.lines import PlatformLines

Json = dict[str, Any]

# A markdown block takes 12,000, but a part should also fit the 4,000 of its fallback text.
_PART_LENGTH = 3_600
_SECTION_LENGTH = 3_000
_ELEMENT_LENGTH = 2_000
_CONTEXT_ELEMENTS = 10
_ACTION_ELEMENTS = 25
_USER_OR_GROUP = re.compile(r"[UWS][A-Z0-9]+")


def split(post: Post) -> list[Post]:
    text = markup.normalise(markup.settled(post.text) if post.draft else _closed(post.text))
    *earlier, last = split_markdown(text, _PART_LENGTH, markup.guarded_length) or [""]
    parts = [Post(text=piece, speaker=post.speaker, private=post.private) for piece in earlier]
    parts.append(replace(post, text=last, notify=()))
    return [replace(parts[0], notify=post.notify), *parts[1:]]


def content(part: Post, wording: PlatformLines, *, name_header: bool, sections: bool = False) -> Json:
    """The `text` and `blocks` of a whole message. `sections`: for where markdown blocks are not taken."""
    blocks: list[Json] = []
    if name_header and part.speaker:
        blocks += _contexts([_mrkdwn(f"*{markup.escaped(part.speaker.name[:80])}*")])
    # A Discord role in shared settings means nothing here.
    mentions = " ".join(_mention(target) for target in part.notify if _USER_OR_GROUP.fullmatch(target))
    if mentions:
        blocks.append({"type": "section", "text": _mrkdwn(mentions)})
    if sections:
        pieces = split_markdown(part.text, _SECTION_LENGTH, markup.mrkdwn_length)
        blocks += [{"type": "section", "text": _mrkdwn(markup.as_mrkdwn(piece))} for piece in pieces]
    elif part.text.strip():
        blocks.append({"type": "markdown", "text": markup.guarded(part.text)})
    summary = part.text.strip() or " ".join([*part.notes, *(file.name for file in part.files)]) or "…"
    return {
        "text": f"{mentions} {markup.fallback(summary)}".strip(),
        "blocks": blocks + footer(part, wording),
        "parse": "none",
    }


def identity(part: Post) -> Json:
    if part.speaker is None:
        return {}
    name, avatar = markup.defuse(part.speaker.name[:80]), part.speaker.avatar or ""
    if re.fullmatch(r":[\w+-]+:", avatar):
        return {"username": name, "icon_emoji": avatar}
    return {"username": name, "icon_url": avatar} if _is_web(avatar) else {"username": name}


def footer(part: Post, wording: PlatformLines) -> list[Json]:
    sources = list(dict.fromkeys(_source(source) for source in part.sources))
    if sources:
        template = wording.source if len(sources) == 1 else wording.sources
        before, _, after = template.partition("{sources}")
        sources[0] = markup.escaped(before) + sources[0]
        sources[-1] += markup.escaped(after)
    notes = [markup.defuse(note) for note in part.notes if note.strip()]
    buttons = [_button(button) for button in part.buttons]
    return [
        *_contexts([_mrkdwn(text) for text in _packed(sources, " · ")]),
        *_contexts([_plain(text, _ELEMENT_LENGTH) for text in _packed(notes, "\n")]),
        *({"type": "actions", "elements": row} for row in _rows(buttons, _ACTION_ELEMENTS)),
    ]


def modal(form: Form, wording: PlatformLines, *, state: str) -> Json:
    return {
        "type": "modal",
        "callback_id": form.id,
        "private_metadata": state,
        "title": _plain(form.title, 24),
        "submit": _plain(wording.submit_button, 24),
        "blocks": [_input(field) for field in form.fields],
    }


def _closed(text: str) -> str:
    """A reply that was cut short may end inside a code block. A draft stays open, since it only grows."""
    closer = closing_fence(text)
    return text.rstrip("\n") + closer if closer else text


def _input(field: Field) -> Json:
    element: Json = {"type": "file_input", "max_files": 1}
    if field.kind != "file":
        element = {"type": "plain_text_input", "multiline": field.kind == "paragraph"}
        if field.value:
            element["initial_value"] = field.value
    return {
        "type": "input",
        "block_id": field.name,
        "label": _plain(field.label, 2_000),
        "optional": not field.required,
        "element": {**element, "action_id": field.name},
    }


def _mention(target: str) -> str:
    return f"<!subteam^{target}>" if target.startswith("S") else f"<@{target}>"


def _source(source: Source) -> str:
    title = utf16_clip(" ".join((source.title or source.document).split()), 150)
    if source.url and _is_web(source.url):
        link = markup.mrkdwn_link(source.url, title)
        if len(link) <= _ELEMENT_LENGTH:
            return link
    return markup.escaped(title)


def _button(button: Button) -> Json:
    style = {} if button.style == "plain" else {"style": button.style}
    label = _plain(button.label, 75)
    return {"type": "button", "action_id": button.id, "value": button.id, "text": label, **style}


def _is_web(url: str) -> bool:
    return url.startswith(("https://", "http://"))


def _contexts(elements: Sequence[Json]) -> list[Json]:
    return [{"type": "context", "elements": row} for row in _rows(elements, _CONTEXT_ELEMENTS)]


def _rows(elements: Sequence[Json], size: int) -> list[Sequence[Json]]:
    return [elements[start : start + size] for start in range(0, len(elements), size)]


def _packed(texts: Sequence[str], separator: str) -> list[str]:
    packed: list[str] = []
    for text in texts:
        if packed and len(packed[-1] + separator + text) <= _ELEMENT_LENGTH:
            packed[-1] += separator + text
        else:
            packed.append(text)
    return packed


def _mrkdwn(text: str) -> Json:
    # Without `verbatim`, Slack turns a bare @name into a mention.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _plain(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": utf16_clip(markup.defuse(text.strip()), limit) or "…"}
