"""Completing slash commands as the member types."""

from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from adapters.terminal.platform import TERMINAL, new_id
from bots.chat.gateway import Receiver
from bots.chat.inbound import Command, Member
from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND, CommandSpec, Menu


def slash_commands(menu: Menu) -> dict[str, str]:
    """All that a line can start with, and what each does."""
    return {
        f"/{MEMBER_COMMAND}": "Commands for everyone",
        f"/{ADMIN_COMMAND}": "Commands for admins",
        **{f"/{shortcut.name}": shortcut.description for shortcut in menu.shortcuts},
        "/attach": "Send a file with your next message",
        "/help": "Show this list",
        "/quit": "Leave (or Ctrl-D)",
    }


class ChatCompleter(Completer):
    """Completes commands as they are typed."""

    def __init__(self, receiver: Receiver, member: Member, suggestions: Sequence[str]) -> None:
        self._receiver = receiver
        self._member = member
        self._suggestions = suggestions

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        text = document.text_before_cursor
        word, space, rest = text.partition(" ")
        if not text.startswith("/"):
            return _matching(text, dict.fromkeys(self._suggestions, ""))
        if not space:
            return _matching(word, slash_commands(self._receiver.menu))
        if word == "/attach":
            return PathCompleter(expanduser=True).get_completions(Document(rest), complete_event)
        return _matching(rest, {spec.name: spec.description for spec in self._specs(word)})

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        for completion in self.get_completions(document, complete_event):
            yield completion
        word, _, rest = document.text_before_cursor.partition(" ")
        for spec in self._specs(word):
            if rest.startswith(f"{spec.name} "):
                *given, typed = rest.removeprefix(f"{spec.name} ").split(" ")
                for value in await self._values(spec, list(filter(None, given)), typed):
                    yield Completion(value, -len(typed))

    def _specs(self, word: str) -> list[CommandSpec]:
        commands = self._receiver.menu.commands
        return [spec for spec in commands if word == f"/{ADMIN_COMMAND if spec.admin else MEMBER_COMMAND}"]

    async def _values(self, spec: CommandSpec, given: Sequence[str], typed: str) -> Sequence[str]:
        options = [option for option in spec.options if option.kind == "text"]
        if len(given) >= len(options):
            return ()
        option = options[len(given)]
        if not option.completes:
            return [choice for choice in option.choices if choice.startswith(typed)]
        arguments = {each.name: value for each, value in zip(options, given, strict=False)}
        command = Command(
            id=new_id(),
            place=TERMINAL,
            author=self._member,
            admin=spec.admin,
            line=spec.name,
            arguments=arguments,
        )
        return await self._receiver.suggest(command, option.name, typed)


def _matching(typed: str, described: Mapping[str, str]) -> list[Completion]:
    return [
        Completion(text, -len(typed), display_meta=description)
        for text, description in described.items()
        if text.lower().startswith(typed.lower())
    ]
