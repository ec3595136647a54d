"""A conversation in the terminal: lines become messages, commands and clicks."""

import asyncio
import re
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from rich.console import Group

from adapters.terminal.completion import ChatCompleter, slash_commands
from adapters.terminal.platform import TERMINAL, TerminalPlatform, new_id
from adapters.terminal.readers import (
    Abandoned,
    Keyboard,
    Reader,
    Script,
    logs_above_the_prompt,
    standard_input,
)
from adapters.terminal.render import Welcome, columns, plain, show_welcome
from bots.chat.gateway import Receiver
from bots.chat.inbound import Attachment, Click, Command, Interaction, Member, Message, Shortcut, Submission
from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND
from bots.chat.outbound import Field, Form, Response
from personas.faults import closest

__all__ = ["Welcome", "chat"]

# "/etc/hosts is empty" is a message.
_SLASH = re.compile(r"/([\w-]+)(?:\s+(.*))?", re.DOTALL)


async def chat(
    receiver: Receiver,
    platform: TerminalPlatform,
    *,
    settled: Callable[[], Awaitable[None]],
    welcome: Welcome,
    lines: AsyncIterator[str] | None = None,
    user: str = "you",
) -> None:
    """Until the member leaves or the lines end. `settled` returns once every turn has been delivered."""
    screen = platform.screen
    member = Member(id=user, name=user, is_admin=True)
    reader: Reader
    if lines is None and screen.is_live and sys.stdin.isatty():
        reader = Keyboard(screen, ChatCompleter(receiver, member, welcome.suggestions))
    else:
        reader = Script(lines or standard_input(), screen)
    await receiver.connected(TERMINAL.platform, {TERMINAL.workspace: "Terminal"})
    screen.print(show_welcome(welcome, [screen.colour_of(name) for name, _ in welcome.cast]))
    conversation = _Chat(receiver, platform, reader, member, settled)
    try:
        with logs_above_the_prompt(), suppress(Abandoned):
            await conversation.run()
    finally:
        for task in conversation.running:
            task.cancel()
        screen.close()


@dataclass
class _Chat:
    receiver: Receiver
    platform: TerminalPlatform
    reader: Reader
    member: Member
    settled: Callable[[], Awaitable[None]]
    attachments: list[Attachment] = field(default_factory=list)
    running: set[asyncio.Future[None]] = field(default_factory=set)

    async def run(self) -> None:
        # In a script, a bare word is a message like any other.
        leaving = ("/quit", "/exit", *(("quit", "exit") if isinstance(self.reader, Keyboard) else ()))
        while (line := (await self.reader.line(self.member.name)).strip()).lower() not in leaving:
            self.platform.begin_exchange()
            if slash := _SLASH.fullmatch(line):
                await self._slash(slash[1].lower(), slash[2] or "")
            elif line:
                await self._say(line)

    async def _say(self, text: str) -> None:
        message = Message(
            id=new_id(),
            place=TERMINAL,
            author=self.member,
            text=text,
            sent_at=time.time(),
            mentions_bot=True,
            attachments=tuple(self.attachments),
        )
        self.attachments.clear()
        await self.receiver.receive(message)
        await self._wait(self.settled())

    async def _slash(self, name: str, rest: str) -> None:
        known = slash_commands(self.receiver.menu)
        if name in (MEMBER_COMMAND, ADMIN_COMMAND):
            await self._command(name == ADMIN_COMMAND, rest)
        elif re.fullmatch(r"[0-9]{1,6}", name):
            await self._press(int(name))
        elif any(shortcut.name == name for shortcut in self.receiver.menu.shortcuts):
            await self._shortcut(name)
        elif name == "attach":
            if attachment := self._attach(rest):
                self.attachments.append(attachment)
                self._tell(f"{attachment.name} goes with your next message.")
        elif name == "help":
            rows = {"/1, /2, …": "Press a button"} | known
            table = columns([(plain(typed, "cyan"), plain(meaning)) for typed, meaning in rows.items()])
            self.platform.screen.print(Group(table, ""))
        else:
            commands = self.receiver.menu.commands
            full = [f"/{ADMIN_COMMAND if c.admin else MEMBER_COMMAND} {c.name}" for c in commands]
            near = next((each for each in full if each.split()[1] == name), None) or closest(
                f"/{name}", known
            )
            self._tell(f"There is no /{name}. " + (f"Did you mean {near}?" if near else "See /help."))

    async def _command(self, admin: bool, line: str) -> None:
        takes_file = any(
            line.startswith(spec.name) and option.kind == "file"
            for spec in self.receiver.menu.commands
            for option in spec.options
        )
        file = self.attachments.pop() if takes_file and self.attachments else None
        await self._interact(
            Command(id=new_id(), place=TERMINAL, author=self.member, admin=admin, line=line, file=file)
        )

    async def _press(self, number: int) -> None:
        if button := self.platform.button(number):
            await self._interact(Click(id=new_id(), place=TERMINAL, author=self.member, button=button.id))
        else:
            self._tell(f"There is no button {number} to press now.")

    async def _shortcut(self, name: str) -> None:
        if target := self.platform.last_reply():
            await self._interact(
                Shortcut(id=new_id(), place=TERMINAL, author=self.member, name=name, target=target)
            )
        elif name == "reset":  # The conversation may be from an earlier run.
            await self._command(False, name)
        else:
            self._tell(f"/{name} works on the last reply, and there is none yet.")

    async def _interact(self, interaction: Interaction) -> None:
        response: Response = ()

        async def respond() -> None:
            nonlocal response
            response = await self.receiver.respond(interaction)
            if not isinstance(response, Form):
                for post in response:
                    await self.platform.show(post)
                await self.settled()

        await self._wait(respond())
        if isinstance(response, Form):
            try:
                submission = await self._fill_in(response)
            except Abandoned:
                self._tell("The form was not sent.")
            else:
                await self._interact(submission)

    async def _fill_in(self, form: Form) -> Submission:
        self.platform.screen.print(Group(plain(form.title, "bold underline"), ""))
        values, file = {}, None
        for each in form.fields:
            if each.kind != "file":
                values[each.name] = await self._answer(each)
                continue
            while (path := await self._answer(each)) and not (file := self._attach(path)):
                self._tell("Ctrl-C leaves the form.")
        return Submission(
            id=new_id(), place=TERMINAL, author=self.member, form=form.id, values=values, file=file
        )

    async def _answer(self, question: Field) -> str:
        while not (text := await self.reader.field(question)).strip() and question.required:
            self._tell(f"{question.label} is needed. Ctrl-C leaves the form.")
        return text.rstrip() if question.kind == "paragraph" else text.strip()

    def _attach(self, path: str) -> Attachment | None:
        attachment = self.platform.attach(path)
        if attachment is None:
            self._tell(f"There is no file at {path}." if path else "Name the file: /attach PATH")
        return attachment

    async def _wait(self, work: Awaitable[None]) -> None:
        """Ctrl-C ends the waiting but not the work, which could be left half done."""
        task = asyncio.ensure_future(work)
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        try:
            with self.platform.screen.busy():
                await self.reader.wait(asyncio.shield(task))
        except Abandoned:
            self._tell("Stopped waiting. Ctrl-C again leaves.")

    def _tell(self, text: str) -> None:
        self.platform.screen.tell(text)
