from dataclasses import replace

import pytest

from adapters.discord import interactions
from bots.chat.outbound import Button, Field, File, Form, Post, Speaker
from bots.chat.platform import Envelope

IDA = Speaker(persona="it", name="Ida")
FORM = Form(
    id="form-1",
    title="Save this answer so that everybody who asks again gets it",
    fields=(
        Field(name="question", label="Question", value="How?"),
        Field(name="answer", label="Answer", kind="paragraph"),
        Field(name="file", label="File", kind="file", required=False),
    ),
)


@pytest.fixture
def slow(core, monkeypatch):
    monkeypatch.setattr(interactions, "PATIENCE", 0.01)
    core.free.clear()


@pytest.fixture
async def answer(discord, connect, place):
    """Posted by another process."""
    post = Post(
        text="Restart it.", speaker=IDA, notes=("A note",), buttons=(Button(id="b1", label="Helpful"),)
    )
    await (await connect()).send(Envelope(place=place, key="k"), post)
    return discord.shown[0]


async def test_commands_are_registered_only_when_they_change(discord, serving, recorder, channel, ana):
    for logins, menu in enumerate([recorder.menu, recorder.menu, replace(recorder.menu, shortcuts=())], 1):
        recorder.menu = menu
        async with serving():
            await discord.until(lambda logins=logins: len(discord.calls_to("list_commands")) == logins)
            await discord.until(lambda logins=logins: len(discord.calls_to("set_commands")) > logins // 3)
    assert [len(call.body) for call in discord.calls_to("set_commands")] == [3, 2]


async def test_a_command_is_answered_privately_in_parts_and_pings_nobody(core, channel, place, ana):
    text = f"{ana.mention} @everyone " + "word " * 500 + "END"
    core.response = (
        Post(text=text, speaker=IDA, files=(File(name="a.csv", content=b"1"),), notify=(ana.id,)),
    )
    used = ana.command(channel, "/walkon ask", question="Why?")
    last = await used.reply(1)
    (command,) = core.interactions
    assert (command.line, command.arguments, command.admin) == ("ask", {"question": "Why?"}, False)
    assert (command.place, command.author.id) == (place, ana.id)
    assert last.text.endswith("END") and last.files == {"a.csv": b"1"}
    assert all(m.ephemeral and m.text.startswith("**Ida**\n") and not m.notified for m in used.replies)


async def test_anyone_reaches_an_admin_command_for_the_core_to_judge(core, platform, guild, channel, ana):
    await ana.command(channel, "/walkon-admin docs add", file=("a.md", b"# A")).answered()
    await guild.owner.command(channel, "/walkon-admin docs docs").answered()
    added, listed = core.interactions
    assert (added.line, added.admin, added.author.is_admin, added.arguments) == ("docs add", True, False, {})
    assert await platform.download(added.file, 100) == b"# A"
    assert (listed.line, listed.author.is_admin) == ("docs", True)


async def test_a_command_knows_its_thread_or_dm(core, channel, place, ana):
    thread = ana.open_thread(ana.say(channel, "Hi"))
    await ana.command(thread, "/walkon help").answered()
    await ana.command(ana.direct, "/walkon help").answered()
    in_thread, in_dm = (command.place for command in core.interactions)
    assert in_thread == replace(place, thread=thread.id)
    assert (in_dm.workspace, in_dm.channel, in_dm.is_direct) == ("", ana.direct.id, True)


async def test_suggestions_are_cut_to_what_discord_takes(core, channel, ana):
    core.suggestions = ["x" * 101, *map(str, range(30))]
    typed = await ana.autocomplete(channel, "/walkon ask", persona="i").answered()
    assert core.interactions == [("ask", "persona", "i")]
    assert typed.choices == list(map(str, range(25)))


async def test_slow_suggestions_are_none(slow, channel, ana):
    assert (await ana.autocomplete(channel, "/walkon ask", persona="i").answered()).choices == []


async def test_clicks_are_acknowledged_while_the_core_is_busy(core, slow, answer, ana):
    core.response = (Post(text="Thanks."),)
    clicks = [await ana.click(answer, "Helpful").acknowledged() for _ in range(2)]
    assert all(click.thinking for click in clicks)
    core.free.set()
    replies = [await click.reply() for click in clicks]
    assert [(reply.text, reply.only_for) for reply in replies] == [("Thanks.", ana)] * 2
    assert [(click.id, click.button) for click in core.interactions] == [(click.id, "b1") for click in clicks]


@pytest.mark.parametrize("late", [False, True])
async def test_an_empty_response_leaves_nothing_behind(discord, core, answer, channel, ana, late, request):
    if late:
        request.getfixturevalue("slow")
    used = [ana.click(answer, "Helpful"), ana.command(channel, "/walkon help")]
    for interaction in used:
        await interaction.acknowledged()
    core.free.set()
    for interaction in used:
        await interaction.answered()
    assert discord.shown == [answer]


async def test_a_failed_acknowledgement_does_not_cancel_the_command(discord, core, slow, channel, ana):
    finished = []

    async def respond(interaction):
        await core.free.wait()
        finished.append(interaction.line)
        discord.changed()
        return ()

    core.respond = respond
    discord.fail("respond", 404, code=10062)
    ana.command(channel, "/walkon help")
    await discord.until(lambda: discord.calls_to("respond"))
    await core.got(ana.say(channel, "Hello?"))
    core.free.set()
    assert await discord.until(lambda: finished) == ["help"]


async def test_a_shortcut_opens_a_form_whose_values_and_file_arrive(core, platform, answer, ana):
    core.response = FORM
    opened = await ana.shortcut(answer, "Save as FAQ").answered()
    core.response = (Post(text="Saved."),)
    saved = await ana.submit(opened, answer="Like so.", file=("a.txt", b"abc")).reply()
    shortcut, submission = core.interactions
    assert (shortcut.name, shortcut.target.id, shortcut.target.text) == ("faq", answer.id, "Restart it.")
    assert (submission.form, submission.values) == ("form-1", {"question": "How?", "answer": "Like so."})
    assert await platform.download(submission.file, 100) == b"abc"
    assert (saved.text, saved.ephemeral) == ("Saved.", True)


async def test_a_form_that_cannot_open_is_offered_as_a_button(core, slow, channel, ana, monkeypatch):
    core.response = FORM
    used = await ana.command(channel, "/walkon help").acknowledged()
    core.free.set()
    offer = await used.reply()
    assert offer.buttons == {FORM.title: FORM.id}
    monkeypatch.undo()
    opened = await ana.click(offer, FORM.title).answered()
    assert list(opened.fields) == ["question", "answer", "file"]
    assert (await ana.submit(opened, answer="Wrong").reply()).buttons == offer.buttons
