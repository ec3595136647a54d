"""Workspaces, channels and file hosts that differ from the plain case."""

from dataclasses import replace

import pytest
from aiohttp.test_utils import unused_port

from adapters.slack.files import is_slacks
from bots.chat.inbound import Attachment
from bots.chat.outbound import Post
from bots.chat.platform import Refused
from tests.fakes.slack.server import FakeSlack


def moved(slack, to=None):
    file = slack.workspace.add_file("a.txt", b"", "text/plain")
    file.redirect = to or file.url
    return Attachment(name="a.txt", url=file.url, size=1)


async def test_a_redirect_within_slack_is_followed_with_the_token(slack, platform):
    there = slack.workspace.add_file("a.txt", b"found", "text/plain").url
    assert await platform.download(moved(slack, there), 50) == b"found"
    assert is_slacks("https://files-origin.slack.com/files-pri/a", "https://slack.com/api/")


async def test_a_redirect_elsewhere_or_in_a_circle_is_refused(slack, platform):
    async with FakeSlack() as other:
        with pytest.raises(Refused, match="would not hand over"):
            await platform.download(moved(slack, other.workspace.add_file("a", b"x", "text/plain").url), 50)
        assert other.calls == []
    with pytest.raises(Refused, match="too many times"):
        await platform.download(moved(slack), 50)


async def test_each_workspace_may_have_an_app_of_its_own(slack, serve, ann, channel):
    other = slack.add_workspace("Globex")
    other.app_token = "xapp-globex"
    _, core = await serve(app_token=f"{slack.app_token}, xapp-globex")
    ann.say(channel, "one")
    other.add_member("Bo").say(other.add_channel("help"), "two")
    await slack.settled()
    assert {m.text: m.place.workspace for m in core.messages} == {"one": slack.workspace.id, "two": other.id}


async def test_a_diagnosis_says_which_app_token_is_wrong(slack, platform):
    [fault] = [each for each in await platform.diagnose([], f"{slack.app_token},xapp-wrong") if not each.ok]
    assert "token 2 in SLACK_APP_TOKEN" in fault.detail


async def test_a_signing_secret_speaks_for_its_own_workspace_only(slack, serve, ann, channel):
    other, address = slack.add_workspace("Globex"), f"127.0.0.1:{unused_port()}"
    other.signing_secret, slack.request_url = "globex", f"http://{address}/slack/events"
    _, core = await serve(http=address, signing_secret=f"{slack.signing_secret},globex")
    ann.say(channel, "one")
    other.add_member("Bo").say(other.add_channel("help"), "two")
    await slack.settled()
    slack.workspace.signing_secret = "globex"
    ann.say(channel, "signed by the other app")
    await slack.settled()
    assert {message.text for message in core.messages} == {"one", "two"}


async def test_where_threads_are_refused_the_answer_is_posted_in_the_channel(
    slack, platform, envelope, channel
):
    channel.threads = False
    sent = await platform.send(envelope, Post(text="Restart it."))
    assert [(post.text, post.thread) for post in slack.shown] == [("Restart it.", None)]
    assert await platform.find(envelope, Post(text="Restart it."), 0) == sent


@pytest.mark.parametrize("refused", ["threads", "streams"])
async def test_one_channels_refusal_leaves_the_others_streaming(
    slack, platform, envelope, ann, channel, refused
):
    setattr(channel, refused, False)
    draft, asked = Post(text="One.", draft=True), ann.say(slack.workspace.add_channel("random"), "Hi")
    assert await platform.send(envelope, draft) is None
    place = replace(envelope.place, channel=asked.channel.id, thread=asked.ts)
    await platform.send(replace(envelope, place=place), draft)
    assert slack.shown[0].streaming


async def test_a_response_url_gets_sections_in_slacks_own_markup(slack, core, ann):
    core.response = (
        Post(text="**Help** [guide](https://example.com/a) my\\_file " + "a&b " * 800 + "<!here>"),
    )
    absent = slack.workspace.add_channel("board", private=True, has_bot=False)
    response = await ann.command(absent, "/walkon help").response()
    assert {block["type"] for block in response.blocks} == {"section"}
    assert response.text.startswith("*Help* <https://example.com/a|guide> my_file a&amp;b")
    assert response.text.count("a&amp;b") == 800
    assert response.notified == set()
