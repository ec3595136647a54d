import asyncio
import io
from dataclasses import replace

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from rich.console import Console

from adapters.terminal.chat import Welcome, chat
from adapters.terminal.completion import ChatCompleter
from adapters.terminal.platform import TERMINAL, TerminalPlatform
from adapters.terminal.readers import Abandoned, Keyboard
from bots.chat.inbound import Member
from bots.chat.menu import CommandSpec, Menu, Option, ShortcutSpec
from bots.chat.outbound import Button, Field, File, Form, Post, Source, Speaker
from bots.chat.platform import Envelope, Refused

ENVELOPE = Envelope(place=TERMINAL, key="k")
ANSWER = Post(
    text="Restart it.",
    speaker=Speaker(persona="it", name="Ida"),
    sources=(Source(document="vpn.md", title="VPN"),),
    notes=("Desk is back.",),
    buttons=(Button(id="yes", label="Helpful"), Button(id="no", label="Not helpful")),
    private=True,
)
BIND = (
    Option(name="persona", description="", completes=True),
    Option(name="m", description="", choices=("all", "off")),
)


class Core:
    menu = Menu(
        commands=(CommandSpec(name="bind", description="Bind", admin=True, options=BIND),),
        shortcuts=(ShortcutSpec(name="why", label="Why", description="Explain"),),
    )

    def __init__(self, downloads, **console):
        self.output = io.StringIO()
        self.platform = TerminalPlatform(Console(file=self.output, width=60, **console), downloads)
        self.seen, self.responses, self.waiting, self.sent = [], [], [], []

    async def connected(self, platform, workspaces):
        self.workspaces = {platform: workspaces}

    async def receive(self, message):
        self.seen.append(message)
        self.waiting.append(message)

    async def settled(self):
        while self.waiting:
            self.sent.append(
                await self.platform.send(Envelope(place=TERMINAL, key=self.waiting.pop().id), ANSWER)
            )

    async def respond(self, interaction):
        self.seen.append(interaction)
        return self.responses.pop(0) if self.responses else ()

    async def suggest(self, command, option, typed):
        return [f"{command.line}-{option}-{typed}"]

    async def chat(self, *lines):
        async def typed():
            for line in lines:
                yield line

        welcome = Welcome(cast=[("Ida", "IT help")], suggestions=["VPN?"])
        await chat(self, self.platform, settled=self.settled, welcome=welcome, lines=typed())
        return self.output.getvalue()


@pytest.fixture
def core(tmp_path):
    return Core(tmp_path, force_terminal=False)


async def test_piped_lines_make_a_transcript(core):
    shown = await core.chat("vpn?\n", "", "/quit", "never read")
    assert shown.split("VPN?\n\n")[1] == (
        "you › vpn?\n\n● Ida · only you can see this\n  Restart it.\n\n  ↳ VPN  vpn.md\n  Desk is back.\n"
        "  [/1 Helpful] [/2 Not helpful]\n\nyou › /quit\n\n"
    )
    [message] = core.seen
    assert message.mentions_bot and message.author.is_admin
    assert core.workspaces == {"terminal": {"terminal": "Terminal"}}


async def test_lines_become_messages_clicks_commands_and_shortcuts(core):
    shown = await core.chat(
        "/why", "2", "/etc/hosts is empty", "/2", "/3", "/walkon-admin bind it", "/why", "/bind"
    )
    number, path, click, command, shortcut = core.seen
    assert (number.text, path.text, click.button) == ("2", "/etc/hosts is empty", "no")
    assert (command.admin, command.line) == (True, "bind it")
    assert (shortcut.target.id, shortcut.target.from_bot) == (core.sent[-1].id, True)
    assert "there is none yet" in shown
    assert "no button 3" in shown
    assert "Did you mean /walkon-admin bind?" in shown


async def test_a_form_is_asked_field_by_field(core, tmp_path):
    file = tmp_path / "my faq.md"
    file.write_text("hello")
    fields = (
        Field(name="kept", label="Kept", value="old"),
        Field(name="needed", label="Needed"),
        Field(name="long", label="Long", kind="paragraph"),
        Field(name="file", label="File", kind="file"),
    )
    core.responses = [Form(id="f", title="Teach", fields=fields), (Post(text="Saved it."),)]
    shown = await core.chat("/walkon x", "", "", "now", "a:", "", "  b", ".", "/no/such", f"'{file}'")
    submission = core.seen[-1]
    assert submission.values == {"kept": "old", "needed": "now", "long": "a:\n\n  b"}
    assert await core.platform.download(submission.file, 5) == b"hello"
    assert "Saved it." in shown


async def test_an_unfinished_form_is_not_sent(core):
    core.responses = [Form(id="f", title="T", fields=(Field(name="a", label="A", kind="paragraph"),))]
    assert "not sent" in await core.chat("/walkon x", "half")
    assert len(core.seen) == 1


async def test_only_attached_files_within_the_limit_are_read(core, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("hello")
    await core.chat(f"/attach {tmp_path}/a.txt", "see this", "and now")
    [attachment], none = (message.attachments for message in core.seen)
    assert none == ()
    with pytest.raises(Refused, match="larger"):
        await core.platform.download(attachment, 4)
    with pytest.raises(Refused, match="not attached"):
        await core.platform.download(replace(attachment, url=(tmp_path / "b.txt").as_uri()), 99)


async def test_taking_a_button_away_prints_nothing_and_retires_its_number(core):
    sent = await core.platform.send(ENVELOPE, ANSWER)
    before = core.output.getvalue()
    await core.platform.edit(sent, replace(ANSWER, buttons=ANSWER.buttons[1:]))
    assert core.output.getvalue() == before
    assert (core.platform.button(1), core.platform.button(2).id) == (None, "no")


async def test_drafts_show_on_a_terminal_and_not_in_a_pipe(core, tmp_path):
    draft = Post(text="Half a", draft=True)
    assert await core.platform.send(ENVELOPE, draft) is None
    assert core.output.getvalue() == ""
    live = Core(tmp_path, force_terminal=True, _environ={"TERM": "xterm"})
    await live.platform.edit(await live.platform.send(ENVELOPE, draft), Post(text="Whole answer"))
    drafted, _, after_erasing = live.output.getvalue().rpartition("\x1b[2K")
    assert "Half a" in drafted
    assert "Whole answer" in after_erasing and "Half" not in after_erasing


async def test_escapes_and_markup_stay_text_everywhere(core):
    text = "[/red]<b>\x1b[2J\x9b"
    post = Post(
        text=text,
        speaker=Speaker(persona="a", name=text),
        sources=(Source(document="a", title=text),),
        notes=(text,),
        buttons=(Button(id="a", label=text),),
    )
    await core.platform.send(ENVELOPE, post)
    assert core.output.getvalue().count("[/red]<b>\ufffd[2J\ufffd") == 5


async def test_a_wide_table_keeps_every_cell(core):
    await core.platform.send(ENVELOPE, Post(text=f"| a | b |\n| - | - |\n| {'x' * 70} | {'z' * 70} |"))
    assert (core.output.getvalue().count("x"), core.output.getvalue().count("z")) == (70, 70)


async def test_files_stay_in_the_folder_and_overwrite_nothing(core, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    files = (File(name="../../a.csv", content=b"new"), File(name=".env", content=b"x"))
    await core.platform.send(ENVELOPE, Post(text="", files=files))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.csv": "mine",
        "a-2.csv": "new",
        "env": "x",
    }


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("/wh", ["/why"]),
        ("/walkon-admin b", ["bind"]),
        ("/walkon b", []),
        ("/walkon-admin bind i", ["bind-persona-i"]),
        ("/walkon-admin bind it o", ["off"]),
        ("", ["VPN?"]),
    ],
)
async def test_completion(core, typed, expected):
    found = ChatCompleter(core, Member(id="you"), ["VPN?"]).get_completions_async(
        Document(typed), CompleteEvent()
    )
    assert [completion.text async for completion in found] == expected


async def test_the_keyboard_edits_clears_interrupts_and_leaves(core):
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keyboard = Keyboard(core.platform.screen, ChatCompleter(core, Member(id="you"), []))
        keys.send_text("oops\x03hello\r")
        assert await keyboard.line("you") == "hello"
        keys.send_text("\rtwo\x04")
        assert await keyboard.field(Field(name="a", label="A", kind="paragraph", value="one")) == "one\ntwo"
        keys.send_text("ahead\x03")
        with pytest.raises(Abandoned):
            await keyboard.wait(asyncio.Event().wait())
        keys.send_text("\r")
        assert await keyboard.line("you") == "ahead"
        keys.send_text("\x04")
        with pytest.raises(Abandoned):
            await keyboard.line("you")


async def test_reset_needs_no_earlier_reply(core):
    core.menu = Menu(commands=(), shortcuts=(ShortcutSpec(name="reset", label="Reset", description="Reset"),))
    await core.chat("/reset")
    assert [each.line for each in core.seen] == ["reset"]
