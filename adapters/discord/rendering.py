"""Posts and forms as Discord shows them."""

import io
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import quote

import discord

from adapters.discord.errors import is_snowflake
from adapters.lengths import utf16_clip, utf16_length
from adapters.splitting import split_markdown, tables_as_text
from bots.chat.outbound import Form, Post, Source, Speaker
from bots.text.formatting import fill
from bots.wording.lines import PlatformLines

MESSAGE_LIMIT = 2000
SUBTEXT = "-# "
_MAX_BUTTONS, _MAX_FILES = 25, 10
_FENCE_END = "\n```"
_STYLES = {
    "plain": discord.ButtonStyle.secondary,
    "primary": discord.ButtonStyle.primary,
    "danger": discord.ButtonStyle.danger,
}
_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]+`)", re.DOTALL)
_DEEP_HEADING = re.compile(r"^#{4,6} ", re.MULTILINE)
_IMAGE = re.compile(r"!\[([^\[\]\n]*)\]\((?=https?://)")


def split(post: Post, wording: PlatformLines) -> list[Post]:
    # Whether a name header is needed shows only when sending, so every part leaves room for one.
    pings = _pings(post.notify, roles=post.notify)
    room = MESSAGE_LIMIT - utf16_length(f"{_header(post.speaker)}\n{pings}\n{_FENCE_END}\n")
    text, footer = _markdown(post.text), _footer(post, wording)
    if utf16_length(footer) > room // 2:
        text, footer, post = f"{text}\n{footer}", "", replace(post, sources=(), notes=())
    *texts, tail = split_markdown(text, room) or [""]
    texts += split_markdown(tail, room - utf16_length(footer)) or [""]

    bare = Post(text="", speaker=post.speaker, private=post.private)
    parts = [replace(bare, text=text) for text in texts]
    buttons, files = post.buttons, post.files
    while len(buttons) > _MAX_BUTTONS or len(files) > _MAX_FILES:
        parts[-1:] = [replace(parts[-1], buttons=buttons[:_MAX_BUTTONS], files=files[:_MAX_FILES]), bare]
        buttons, files = buttons[_MAX_BUTTONS:], files[_MAX_FILES:]
    parts[-1] = replace(post, text=parts[-1].text, buttons=buttons, files=files, notify=())
    parts[0] = replace(parts[0], notify=post.notify)
    return parts


def content(part: Post, wording: PlatformLines, *, header: bool, roles: Collection[str] = ()) -> str:
    """`roles` tells which of the ids to notify are roles; the others are users."""
    text = part.text.rstrip()
    if text.count("```") % 2 and re.search(r"^\s*```", text, re.MULTILINE):
        text += _FENCE_END  # An open fence, as in a draft, would swallow the footer.
    lines = [_header(part.speaker) if header else "", _pings(part.notify, roles), text]
    return "\n".join(filter(None, [*lines, _footer(part, wording)])).strip()


def allowed_mentions(part: Post, roles: Collection[str]) -> discord.AllowedMentions:
    targets = list(dict.fromkeys(filter(is_snowflake, part.notify)))
    return discord.AllowedMentions(
        everyone=False,
        replied_user=False,
        roles=[discord.Object(target) for target in targets if target in roles],
        users=[discord.Object(target) for target in targets if target not in roles],
    )


def buttons(part: Post) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in {button.id: button for button in part.buttons}.values():
        label = clip(button.label, 80)
        view.add_item(discord.ui.Button(custom_id=button.id, label=label, style=_STYLES[button.style]))
    view.stop()  # Clicks are routed by id; the library keeps an unfinished view for ever.
    return view


def files(part: Post) -> list[discord.File]:
    return [discord.File(io.BytesIO(file.content), file.name) for file in part.files]


def modal(form: Form) -> discord.ui.Modal:
    dialog = discord.ui.Modal(title=clip(form.title, 45), custom_id=form.id)
    for field in form.fields:
        entry: discord.ui.Item[discord.ui.Modal]
        if field.kind == "file":
            entry = discord.ui.FileUpload(custom_id=field.name, required=field.required)
        else:
            style = discord.TextStyle.long if field.kind == "paragraph" else discord.TextStyle.short
            entry = discord.ui.TextInput(
                custom_id=field.name, style=style, default=field.value or None, required=field.required
            )
        dialog.add_item(discord.ui.Label(text=clip(field.label, 45), component=entry))
    dialog.stop()
    return dialog


def clip(text: str, limit: int) -> str:
    """On one line, and at most `limit` long."""
    return utf16_clip(" ".join(text.split()), limit)


def _markdown(text: str) -> str:
    """Discord has no tables, no images in text and only three levels of heading."""
    pieces = _CODE.split(tables_as_text(text))
    for index in range(0, len(pieces), 2):
        prose = _DEEP_HEADING.sub("### ", pieces[index])
        pieces[index] = _IMAGE.sub(lambda image: f"[{image[1] or '🖼'}](", prose)
    return "".join(pieces)


def _plain(text: str) -> str:
    return discord.utils.escape_markdown(" ".join(text.split()))


def _header(speaker: Speaker | None) -> str:
    return f"**{_plain(clip(speaker.name, 80))}**" if speaker and speaker.name.strip() else ""


def _pings(targets: Sequence[str], roles: Collection[str]) -> str:
    return " ".join(f"<@&{id}>" if id in roles else f"<@{id}>" for id in targets if is_snowflake(id))


def _footer(post: Post, wording: PlatformLines) -> str:
    lines = [_plain(line) for note in post.notes for line in note.splitlines() if line.strip()]
    if sources := list(dict.fromkeys(map(_source, post.sources))):
        template = wording.source if len(sources) == 1 else wording.sources
        lines.insert(0, fill(template, sources=" · ".join(sources)))
    return "\n".join(SUBTEXT + line for line in lines)


def _source(source: Source) -> str:
    title = clip(source.title or source.document, 100)
    if not source.url or not source.url.startswith(("https://", "http://")):
        return _plain(title)
    # Backslashes show in a link's label, so brackets are swapped instead of escaped.
    label = title.replace("[", "(").replace("]", ")")
    return f"[{label}](<{quote(source.url, safe='%/:=&?~#+!$,;@*')}>)"
