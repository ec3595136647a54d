"""Prints what a loopback platform shows, as it changes."""

import json

from rich.console import Group
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.rule import Rule
from rich.text import Text

from tests.fakes.model import Say

_WIDTH = 88
_COLOURS = {"Biographer": "cyan", "Resume Builder": "magenta"}


class Transcript:
    def __init__(self, console):
        self._console = console
        self._chat = None
        self._printed = {}

    def notice(self, title, text):
        self._print("", Panel(Text(text), title=title, border_style="yellow", padding=(1, 2)))

    def act(self, chat, subject):
        self._chat = chat
        self._print("", Rule(Text(f"{chat.name.title()}, scripted: {subject}", "bold"), characters="━"))

    def scene(self, heading):
        self._print("", Text(heading, "bold"), "")

    def member(self, name, text):
        self._print(_indented(Text.assemble((f"{name} › ", "bold green"), text)))

    def tools(self, replies):
        for reply in replies:
            for call in (reply if isinstance(reply, Say) else Say(reply)).calls:
                given = ", ".join(f"{key}={value!r}" for key, value in json.loads(call.arguments).items())
                line = Text(f"model › {call.name}({given})", "dim", no_wrap=True, overflow="ellipsis")
                self._print(_indented(line))

    def changes(self):
        """New messages first, then what has happened to the earlier ones."""
        posts = self._chat.posts
        for post in posts:
            if post.raw not in self._printed:
                self._print(_indented(self._box(post)))
        for post in posts:
            before = self._printed.get(post.raw, post)
            if gone := [label for label in before.buttons if label not in post.buttons]:
                edit = f"Taken off {post.speaker}'s earlier message:\n{_chips(gone)}"
                self._print(_indented(Text(edit, "dim italic")))
            self._printed[post.raw] = post

    def _box(self, post):
        colour = _COLOURS.get(post.speaker, "default")
        below = [Text(post.small_print, "dim italic")] if post.small_print else []
        if post.buttons:
            below.append(Text(_chips(post.buttons), "bold"))
        return Panel(
            Group(Markdown(post.text), *below),
            title=Text.assemble((post.speaker, f"bold {colour}"), (f" · {_placed(post)}", "dim")),
            title_align="left",
            border_style=colour,
        )

    def _print(self, *parts):
        self._console.print(Group(*parts), width=min(_WIDTH, self._console.width))


def _placed(post):
    parent = getattr(post.where, "parent", None)
    place = f"a thread in #{parent.name}" if parent else f"#{post.where.name}"
    return f"{place} · only {post.only_for.name} sees this" if post.only_for else place


def _chips(labels):
    return " ".join(f"[ {label} ]" for label in labels)


def _indented(part):
    return Padding(part, (0, 0, 0, 2), expand=not isinstance(part, Text))
