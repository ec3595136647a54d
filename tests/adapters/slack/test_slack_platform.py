import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from adapters.slack import SlackSettings
from adapters.slack.files import is_slacks
from adapters.slack.gateway import SlackGateway
from adapters.slack.manifest import manifest
from adapters.slack.platform import SlackPlatform
from bots.chat.inbound import Attachment, Member, Place
from bots.chat.menu import Menu, ShortcutSpec
from bots.chat.outbound import Post
from bots.chat.platform import Envelope, Refused, SetupError, Unavailable
from tests.fakes.slack.server import FakeSlack


def place_of(channel, thread=None):
    return Place(platform="slack", workspace=channel.workspace.id, channel=channel.id, thread=thread)


@pytest.fixture
async def message(platform, channel, question):
    return (await platform.read_since(place_of(channel), 0, 1))[0]


@pytest.mark.parametrize("token", ["", "xoxb-wrong", "{good}, xoxb-wrong", "xoxb-é\x00"])
async def test_a_wrong_bot_token_names_its_setting(slack, token):
    with pytest.raises(SetupError, match="SLACK_BOT_TOKEN") as raised:
        await SlackPlatform.connect(token.format(good=slack.bot_token), SlackSettings(api_url=slack.api_url))
    assert "xoxb-wrong" not in str(raised.value)


async def test_a_missing_essential_scope_is_named(slack, connect):
    slack.workspace.scopes.remove("users:read")
    with pytest.raises(SetupError, match="users:read"):
        await connect()


async def test_an_address_that_is_not_slacks_names_its_setting(slack):
    with pytest.raises(Unavailable, match=r"slack\.api_url"):
        await SlackPlatform.connect(slack.bot_token, SlackSettings(api_url=f"{slack.origin}/elsewhere/"))


@pytest.mark.parametrize(
    ("http", "app_token", "secret", "setting"),
    [
        (None, "xapp-wrong", None, "SLACK_APP_TOKEN"),
        (None, None, None, "SLACK_APP_TOKEN"),
        ("127.0.0.1:0", None, " ", "SLACK_SIGNING_SECRET"),
        (None, "xapp-a\nb", None, "SLACK_APP_TOKEN"),
    ],
)
async def test_a_gateway_that_cannot_start_names_the_setting(connect, core, http, app_token, secret, setting):
    gateway = SlackGateway(await connect(http=http), app_token=app_token, signing_secret=secret)
    with pytest.raises(SetupError, match=setting):
        await gateway.serve(core)


async def test_a_port_in_use_names_its_setting(slack, serve):
    with pytest.raises(SetupError, match=r"slack\.http"):
        await serve(http=slack.origin.removeprefix("http://"))


async def test_the_diagnosis_gives_a_fix_for_each_fault(slack, connect, channel):
    slack.workspace.scopes.remove("files:read")
    absent = slack.workspace.add_channel("sales", has_bot=False)
    findings = await (await connect()).diagnose(
        [channel.id, "#it-help", absent.id, "#nope", "1234"], "xapp-no"
    )
    faults = {finding.subject: finding.detail for finding in findings if not finding.ok}
    assert list(faults) == [
        "SLACK_APP_TOKEN",
        "Slack scopes in Acme",
        "Slack channel #sales",
        "Slack channel #nope",
    ]
    assert "files:read" in faults["Slack scopes in Acme"]
    assert "/invite" in faults["Slack channel #sales"]


async def test_a_channel_check_sees_an_invitation_at_once(platform, channel):
    verdicts = []
    for channel.has_bot in (False, True):
        verdicts += [finding.ok for finding in await platform.check_channel(place_of(channel))]
    assert verdicts == [False, True]


async def test_posts_and_downloads_use_their_workspaces_token(slack, connect):
    gil = slack.add_workspace("Globex").add_member("Gil")
    gil.dm("see", files={"a.txt": b"text"})
    platform = await connect()
    place = await platform.open_direct(gil.workspace.id, gil.id)
    [message] = await platform.read_since(place, 0, 5)
    await platform.send(Envelope(place=place, key="k"), Post(text="Hello"))
    assert await platform.download(message.attachments[0], 10) == b"text"
    assert slack.shown[0].channel is gil.direct
    assert await platform.member(slack.workspace.id, gil.id) is None


async def test_a_thread_is_read_as_its_opening_post_and_the_latest(slack, platform, ann, question):
    slack.page_size = 2
    replies = [ann.reply(question, str(number)) for number in range(6)]
    thread = place_of(question.channel, question.ts)
    asked, _ = await platform.read_since(thread, float(replies[3].ts), 10)
    for limit, texts in [(1, []), (3, ["2", "3"]), (50, ["0", "1", "2", "3"])]:
        assert [one.text for one in await platform.read_thread(asked, limit)] == ["My VPN drops", *texts]


async def test_who_can_read_where(slack, platform, ann, channel):
    bob = slack.workspace.add_member("Bob")
    board = slack.workspace.add_channel("board", private=True, members=[bob])
    channel.members = [bob]
    places = [place_of(one) for one in (channel, board, ann.direct, bob.direct)]
    for member, expected in [
        (Member(id=ann.id), [True, False, True, False]),
        (Member(id=ann.id, is_guest=True), [False, False, True, False]),
        (Member(id=bob.id), [True, True, False, True]),
    ]:
        assert [await platform.can_read(place, member) for place in places] == expected
        can_read = await platform.access_of(places[0].workspace, member)
        assert [await can_read(place) for place in places] == expected
    assert [place.channel_name for place in await platform.channels(slack.workspace.id)] == [
        "it-help",
        "board",
    ]


async def test_a_link_points_to_its_message(platform, envelope):
    link = platform.link(envelope.place, "1700000000.000200")
    assert link.startswith(
        f"https://acme.slack.com/archives/{envelope.place.channel}/p1700000000000200?thread_ts="
    )
    assert platform.parse_link(link) == (envelope.place.channel, "1700000000.000200")
    assert platform.parse_link("https://example.com/") is None


async def test_a_download_is_bounded_and_a_login_page_is_no_file(slack, platform):
    file = slack.workspace.add_file("a.txt", b"x" * 100, "text/plain")
    attachment = Attachment(name="a.txt", url=file.url, size=1)
    with pytest.raises(Refused, match="larger than 50"):
        await platform.download(attachment, 50)
    slack.workspace.scopes.remove("files:read")
    with pytest.raises(Refused):
        await platform.download(attachment, 500)


async def test_the_token_goes_to_no_other_server(platform):
    async with FakeSlack() as other:
        url = other.workspace.add_file("a.txt", b"x", "text/plain").url
        with pytest.raises(Refused, match="not stored on Slack"):
            await platform.download(Attachment(name="a.txt", url=url, size=1), 50)
        assert other.calls == []


def test_slacks_file_host_is_matched_exactly():
    hosts = [
        "https://files.slack.com",
        "http://files.slack.com",
        "https://files.slack.com.example",
        "https://[",
    ]
    assert [is_slacks(f"{host}/a", "https://slack.com/api/") for host in hosts] == [True, False, False, False]


@pytest.mark.parametrize("has_status", [True, False])
async def test_working_shows_a_status_or_a_reaction_and_removes_it(
    slack, platform, question, message, has_status
):
    slack.thread_status = has_status
    async with platform.working(await platform.open_thread(message, "VPN"), message):
        await slack.until(lambda: question.channel.statuses if has_status else question.reactions)
    await slack.until(lambda: not question.channel.statuses and not question.reactions)


async def test_a_quick_answer_needs_no_sign_of_work(slack, platform, message):
    slack.calls.clear()
    async with platform.working(replace(message.place, thread=message.id), message):
        await asyncio.sleep(0)
    await platform.close()
    assert slack.calls == []


async def test_a_visible_draft_needs_no_sign_of_work(slack, platform, message, envelope, ann, channel):
    await platform.send(envelope, Post(text="One.", draft=True))
    other = replace(envelope.place, thread=ann.say(channel, "Me too").ts)
    async with platform.working(envelope.place, message), platform.working(other, message):
        await slack.until(lambda: channel.statuses)
    await platform.close()
    assert {call.arguments["thread_ts"] for call in slack.calls_of("assistant.threads.setStatus")} == {
        other.thread
    }


def test_the_manifest_lists_commands_and_shortcuts():
    menu = Menu(commands=(), shortcuts=(ShortcutSpec(name="why", label="Why?", description="Explain"),))
    features = manifest(menu, name="Help Desk")["features"]
    assert [command["command"] for command in features["slash_commands"]] == ["/walkon", "/walkon-admin"]
    assert (features["shortcuts"][0]["callback_id"], features["bot_user"]["display_name"]) == (
        "why",
        "help-desk",
    )


def test_the_manifest_needs_no_slack_library():
    code = "import sys, adapters.slack.manifest; sys.exit('slack_sdk' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
