import pytest

from bots.chat.outbound import Button, Field, File, Form, Post, Speaker

FORM = Form(
    id="form-1",
    title="Add a document to the handbook",
    fields=(
        Field(name="title", label="Title", value="VPN"),
        Field(name="note", label="Note", kind="paragraph", required=False),
        Field(name="file", label="File", kind="file"),
    ),
)


@pytest.fixture
async def answer(slack, platform, envelope):
    await platform.send(envelope, Post(text="**Restart** it.", buttons=(Button(id="b1", label="Helpful"),)))
    return slack.shown[0]


async def test_a_command_arrives_as_typed_and_is_answered_privately(core, ann, channel):
    core.response = (Post(text="Done <!channel>", speaker=Speaker(persona="it", name="Ida")),)
    response = await ann.command(channel, "/walkon-admin test *a* < b & c").response()
    [command] = core.interactions
    assert (command.admin, command.line, command.place.channel_name) == (True, "test *a* < b & c", "it-help")
    assert (response.only_for, response.name, response.notified) == (ann, "Ida", set())


async def test_a_demoted_admin_is_none_at_the_next_command(core, ann, channel):
    core.response = (Post(text="Done"),)
    for ann.admin in (True, False):
        await ann.command(channel, "/walkon-admin status").response()
    assert [command.author.is_admin for command in core.interactions] == [True, False]


async def test_clicks_are_acknowledged_while_the_core_is_busy(slack, core, ann, answer):
    await slack.settled()
    core.free.clear()
    core.response = (Post(text="Thanks"),)
    clicks = [ann.click(answer, "Helpful") for _ in range(2)]
    await slack.until(lambda: all(click.delivery.acknowledged for click in clicks))
    core.free.set()
    response = await clicks[0].response(2)
    assert (response.thread, answer.text) == (answer.thread, "**Restart** it.")
    assert [(click.button, click.place.thread) for click in core.interactions] == [("b1", answer.thread)] * 2


async def test_a_click_is_answered_in_its_thread_after_the_bot_has_left(core, ann, answer):
    answer.channel.has_bot = False
    core.response = (Post(text="Thanks @here"),)
    response = await ann.click(answer, "Helpful").response()
    assert (response.thread, response.notified, answer.text) == (answer.thread, set(), "**Restart** it.")


async def test_a_long_response_where_the_bot_is_absent_arrives_whole(slack, core, ann):
    core.response = (Post(text="word " * 4_500 + "END"),)
    ann.command(slack.workspace.add_channel("board", private=True, has_bot=False), "/walkon help")
    await slack.until(lambda: slack.shown and slack.shown[-1].text.endswith("END"))
    assert sum(post.text.count("word") for post in slack.shown) == 4_500
    assert all(post.only_for is ann or post.channel is ann.direct for post in slack.shown)
    assert not core.interactions[0].place.is_shared


async def test_files_in_a_response_go_by_dm(core, ann, channel):
    core.response = (Post(text="Exported.", files=(File(name="faq.md", content=b"# FAQ"),)),)
    response = await ann.command(channel, "/walkon-admin faq export").response()
    assert [file.content for post in ann.direct.messages for file in post.files] == [b"# FAQ"]
    assert (response.footer, channel.messages) == ("I sent you faq.md in a direct message.", [])


async def test_a_shortcut_opens_a_form_whose_submission_knows_its_place(core, platform, ann, answer):
    core.response = FORM
    modal = await ann.shortcut(answer, "teach").form()
    core.response = (Post(text="Saved"),)
    response = await ann.submit(modal, file=("vpn.md", b"# VPN")).response()
    shortcut, submission = core.interactions
    assert (shortcut.name, shortcut.target.id, shortcut.target.text) == (
        "teach",
        answer.ts,
        "**Restart** it.",
    )
    assert (submission.form, submission.values) == ("form-1", {"title": "VPN", "note": ""})
    assert (submission.place, response.thread) == (shortcut.place, answer.thread)
    assert await platform.download(submission.file, 100) == b"# VPN"


async def test_a_form_that_comes_too_late_is_offered_as_a_button(slack, core, ann, channel):
    core.response, slack.trigger_seconds = FORM, 0
    offer = await ann.command(channel, "/walkon-admin docs add").response()
    slack.trigger_seconds = 30
    modal = await ann.click(offer, FORM.title).form()
    assert (core.interactions[1].button, modal.fields["title"]) == ("form-1", "VPN")


async def test_a_member_is_told_when_slack_cannot_say_who_they_are(slack, core, ann, channel):
    slack.fail("users.info", status=503, times=9)
    response = await ann.command(channel, "/walkon-admin status").response()
    assert "try again" in response.text
    assert core.interactions == []
