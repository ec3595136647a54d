import asyncio
import time
from dataclasses import replace

import pytest

from bots.chat.outbound import Button, File, Post, Source, Speaker
from bots.chat.platform import Refused, Unavailable

IDA = Speaker(persona="it", name="Ida", avatar="https://example.com/ida.png")
HELPFUL = Button(id="b1", label="Helpful")
PINGS = "@everyone @here <!channel> <!subteam^S1|@ops> <@U1> `<!here>`"


@pytest.fixture
def deliver(slack, platform, envelope):
    async def deliver(text="", **fields):
        for number, part in enumerate(platform.split(Post(text=text, **fields))):
            await platform.send(replace(envelope, key=f"key-{number}"), part)
        return slack.shown

    return deliver


async def test_a_persona_posts_under_its_own_name_in_one_request(slack, deliver, question):
    slack.calls.clear()
    sources = (
        Source(document="vpn.md", title="VPN <new>", url="https://example.com/a b?x=1&y=|"),
        Source(document="wifi.md", title="Wi-Fi"),
    )
    [post] = await deliver("Restart.", speaker=IDA, sources=sources, notes=("Quoted.",), buttons=(HELPFUL,))
    assert (post.name, post.icon, post.header, post.thread) == ("Ida", IDA.avatar, None, question.ts)
    assert (
        post.footer == "Sources: <https://example.com/a%20b?x=1&amp;y=%7C|VPN &lt;new&gt;> · Wi-Fi\nQuoted."
    )
    assert (post.text, post.buttons, post.unfurls) == ("Restart.", {"Helpful": "b1"}, False)
    assert len(slack.calls) == 1


async def test_a_name_header_stands_in_for_the_missing_scope(slack, connect, envelope):
    slack.workspace.scopes.remove("chat:write.customize")
    await (await connect()).send(envelope, Post(text="Hello", speaker=IDA))
    assert (slack.shown[0].name, slack.shown[0].header) == ("Walkon", "Ida")


async def test_a_long_fence_is_closed_and_reopened_with_no_line_lost(deliver):
    lines = [f"if (a{number} <b) {{ c && d; }}" for number in range(300)]
    posts = await deliver("\n".join(["```c", *lines, "```"]))
    assert len(posts) > 1
    assert all(post.text.startswith("```c\n") and post.text.endswith("\n```") for post in posts)
    assert [line for post in posts for line in post.text.split("\n")[1:-1]] == lines


@pytest.mark.parametrize(
    "filler", ["word " * 460, "word " * 640, "<a&b> " * 2_200, "# A\nb\n\n" * 200, "語" * 9_000]
)
async def test_the_ending_arrives_and_the_button_appears_once(deliver, platform, envelope, filler):
    posts = await deliver(filler + "FINAL STEP", buttons=(HELPFUL,), notify=("S1",))
    assert posts[-1].text.endswith("FINAL STEP")
    assert [bool(post.buttons) for post in posts] == [False] * (len(posts) - 1) + [True]
    assert [post.notified for post in posts] == [{"S1"}] + [set()] * (len(posts) - 1)
    [part, *_] = platform.split(Post(text=filler))
    await platform.edit(await platform.send(envelope, Post(text="…")), part)


async def test_markdown_goes_in_a_markdown_block_and_as_mrkdwn_in_the_fallback(deliver):
    text = "## VPN\n\n**Restart** [guide](https://example.com/v?a=1&b=2)\n\n> - one\n\n`a <b>`"
    [post] = await deliver(text)
    assert post.blocks == [{"type": "markdown", "text": text}]
    assert post.fallback.startswith("*VPN*\n\n*Restart* <https://example.com/v?a=1&amp;b=2|guide>")


async def test_slacks_own_links_work_and_package_names_are_unchanged(deliver):
    rest = "install @acme/cli @here/maps, ask ann@here.com or see <https://example.com>"
    [post] = await deliver(f"<https://example.com/v?a=1&amp;b=2|guide>, {rest}")
    assert post.text == f"[guide](https://example.com/v?a=1&b=2), {rest}"


async def test_a_table_keeps_every_cell(deliver):
    [post] = await deliver(
        "| Plan | Days | Who |\n|---|---|---|\n| Basic | 20 | staff |\n| Plus | 25 | leads |"
    )
    assert all(cell in post.text for cell in ["Plan", "Days", "Who", "Basic", "20", "staff", "25", "leads"])
    assert "|" not in post.text


async def test_only_notify_notifies(slack, platform, envelope, ann):
    post = Post(
        text=PINGS,
        speaker=Speaker(persona="it", name="<!here>"),
        sources=(Source(document="a", title=PINGS, url="https://example.com/><!here>"),),
        notes=(PINGS,),
        notify=(ann.id, "S77", "!channel", "123456789"),
    )
    await platform.edit(await platform.send(envelope, post), post)
    assert slack.shown[0].notified == {ann.id, "S77"}


async def test_oversized_trimmings_still_fit(deliver):
    [post] = await deliver(
        sources=tuple(
            Source(document="d", title=f"{n}" + "&" * 400, url="https://e.com/") for n in range(30)
        ),
        notes=("n" * 5_000, ""),
        buttons=tuple(Button(id=f"b{n}", label=f"{n}" + "😀" * 80) for n in range(30)),
    )
    assert len(post.buttons) == 30


@pytest.mark.parametrize("keeps", [True, False])
async def test_removing_buttons_does_not_lose_the_name(slack, connect, platform, envelope, keeps):
    slack.update_keeps_identity = keeps
    sent = await platform.send(envelope, Post(text="Hello", speaker=IDA, buttons=(HELPFUL,)))
    await (await connect()).edit(sent, Post(text="Hello", speaker=IDA))
    [post] = slack.shown
    assert (post.speaker, post.text, post.buttons) == ("Ida", "Hello", {})


@pytest.mark.parametrize("how", [{"status": 503}, {"cut": True}, {"error": "internal_error"}])
@pytest.mark.parametrize("arrived", [True, False])
async def test_an_interrupted_post_is_not_repeated_but_can_be_found(slack, platform, envelope, how, arrived):
    post, since = Post(text="Hello"), time.time()
    await platform.send(replace(envelope, key="another"), post)
    slack.fail("chat.postMessage", after=arrived, **how)
    with pytest.raises(Unavailable):
        await platform.send(envelope, post)
    found = await platform.find(envelope, post, since)
    assert len(slack.shown) == 1 + arrived
    assert (found and found.id) == (slack.shown[1].ts if arrived else None)


async def test_files_that_did_not_follow_their_post_are_sent_once(slack, platform, envelope):
    post = Post(text="Here.", files=(File(name="faq.md", content=b"# FAQ"),))
    slack.fail("files.completeUploadExternal")
    with pytest.raises(Unavailable):
        await platform.send(envelope, post)
    await platform.edit(await platform.find(envelope, post, 0), post)
    text, upload = slack.shown
    assert [(file.name, file.content) for file in upload.files] == [("faq.md", b"# FAQ")]
    assert upload.thread == text.thread


async def test_many_replies_wait_out_the_rate_limit_without_a_stampede(slack, platform, envelope):
    slack.rate_limits, slack.minute = True, 0.6
    await asyncio.gather(*(platform.send(envelope, Post(text=str(number))) for number in range(40)))
    assert sorted(int(post.text) for post in slack.shown) == list(range(40))
    assert 40 < len(slack.calls_of("chat.postMessage")) < 120


async def test_a_limit_too_long_to_wait_for_is_reported(slack, platform, envelope):
    slack.fail("chat.postMessage", status=429, retry_after=3_600)
    for _ in range(2):
        with pytest.raises(Unavailable, match="rate limit"):
            await platform.send(envelope, Post(text="Hello"))
    assert len(slack.calls_of("chat.postMessage")) == 1


async def test_a_refusal_says_how_to_fix_it(platform, envelope, channel):
    channel.has_bot = False
    with pytest.raises(Refused, match="/invite"):
        await platform.send(envelope, Post(text="Hello"))


async def test_deleting_twice_is_harmless(slack, platform, envelope):
    sent = await platform.send(envelope, Post(text="Hello"))
    await platform.delete(sent)
    await platform.delete(sent)
    assert slack.shown[0].deleted
