import time
from dataclasses import replace

import pytest

from bots.chat.outbound import Button, Post, Source, Speaker
from bots.chat.platform import Unavailable

IDA = Speaker(persona="it", name="Ida")


def draft(text):
    return Post(text=text, speaker=IDA, draft=True)


def final(text):
    sources = (Source(document="vpn.md", title="VPN"),)
    return Post(text=text, speaker=IDA, sources=sources, buttons=(Button(id="b1", label="Helpful"),))


async def stream(platform, envelope, posts):
    """As the core does it: a finished part is left alone, the others are sent or edited."""
    sent, finished = {}, set()
    for post in posts:
        for number, part in enumerate(platform.split(post)):
            if sent.get(number) is None:
                sent[number] = await platform.send(replace(envelope, key=f"key-{number}"), part)
            elif number not in finished:
                await platform.edit(sent[number], part)
            if not part.draft:
                finished.add(number)


async def test_a_draft_grows_and_ends_with_its_sources_and_buttons(slack, platform, envelope):
    sent = await platform.send(envelope, draft("One."))
    await platform.edit(sent, draft("One. Two."))
    await platform.edit(sent, final("One. Two. Three."))
    [post] = slack.shown
    assert post.history == ["One.", "One. Two.", "One. Two. Three."]
    assert (post.name, post.streaming, post.footer, list(post.buttons)) == (
        "Ida",
        False,
        "Source: VPN",
        ["Helpful"],
    )
    assert await platform.find(envelope, final("One. Two. Three."), 0) == sent
    assert not slack.calls_of("chat.update")


@pytest.mark.parametrize("size", [2_300, 4_500, 13_000])
async def test_a_stream_that_outgrows_a_message_goes_on_in_the_thread(slack, platform, envelope, size):
    text = "".join(f"Step {number:04} is done. " for number in range(size // 19)) + "FINAL STEP"
    await stream(platform, envelope, [*(draft(text[:end]) for end in range(500, size, 500)), final(text)])
    assert " ".join(post.text for post in slack.shown) == text
    assert {(post.speaker, post.streaming) for post in slack.shown} == {("Ida", False)}
    assert [post for post in slack.shown if post.buttons] == slack.shown[-1:]


async def test_markup_cut_anywhere_neither_notifies_nor_needs_replacing(slack, platform, envelope):
    text = "a@here.com <!here> @channel <@U1>, `<b>` <https://e.com|link>"
    text += "\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nBye."
    await stream(platform, envelope, [*(draft(text[:end]) for end in range(1, len(text))), final(text)])
    [post] = slack.shown
    assert (post.notified, post.streaming) == (set(), False)
    assert len(post.history) > 10
    assert not slack.calls_of("chat.update")


@pytest.mark.parametrize("keeps", [True, False])
@pytest.mark.parametrize("kind", [draft, final])
async def test_text_that_is_taken_back_is_replaced_under_the_same_name(
    slack, platform, envelope, keeps, kind
):
    slack.update_keeps_identity = keeps
    await platform.edit(await platform.send(envelope, draft("The secret is")), kind("I cannot say."))
    [post] = slack.shown
    assert (post.text, post.speaker, post.streaming) == ("I cannot say.", "Ida", False)


async def test_another_process_finishes_a_dead_ones_stream(slack, connect, platform, envelope):
    sent = await platform.send(envelope, draft("One."))
    await (await connect()).edit(sent, final("One. Two."))
    [post] = slack.shown
    assert (post.text, post.speaker, post.streaming, len(post.buttons)) == ("One. Two.", "Ida", False, 1)


async def test_a_stream_whose_start_went_unanswered_is_found_and_finished(slack, platform, envelope):
    since = time.time()
    slack.fail("chat.startStream", after=True)
    with pytest.raises(Unavailable):
        await platform.send(envelope, draft("One."))
    assert await platform.find(envelope, final("Anew."), since)
    assert [(post.text, post.streaming) for post in slack.shown] == [("Anew.", False)]


async def test_a_finished_post_is_never_taken_for_a_stray_stream(slack, platform, envelope):
    await platform.send(envelope, final("Earlier."))
    slack.shown[0].metadata = None
    assert await platform.find(replace(envelope, key="key-2"), final("Later."), 0) is None
    assert slack.shown[0].history == ["Earlier."]


@pytest.mark.parametrize("arrived", [True, False])
async def test_an_addition_in_doubt_is_neither_doubled_nor_lost(slack, platform, envelope, arrived):
    sent = await platform.send(envelope, draft("One."))
    slack.fail("chat.appendStream", after=arrived)
    with pytest.raises(Unavailable):
        await platform.edit(sent, draft("One. Two."))
    await platform.edit(sent, final("One. Two. Three."))
    assert slack.shown[0].text == "One. Two. Three."


async def test_a_rate_limited_addition_is_skipped_but_the_ending_is_not(slack, platform, envelope):
    slack.fail("chat.appendStream", status=429, retry_after=30)
    slack.fail("chat.stopStream", status=429)
    await stream(platform, envelope, [draft("One."), draft("One. Two."), final("One. Two. Three.")])
    assert slack.shown[0].history == ["One.", "One. Two. Three."]


@pytest.mark.parametrize("how", [{"error": "unknown_method"}, {"status": 429, "retry_after": 30}])
async def test_no_support_or_no_quota_is_remembered(slack, platform, envelope, how):
    slack.fail("chat.startStream", **how)
    assert [await platform.send(envelope, draft("One.")) for _ in range(3)] == [None] * 3
    assert len(slack.calls_of("chat.startStream")) == 1


async def test_there_is_no_draft_outside_a_thread(slack, platform, envelope):
    inline = replace(envelope, place=replace(envelope.place, thread=None))
    assert await platform.send(inline, draft("One.")) is None
    assert not slack.calls_of("chat.startStream")


async def test_a_stream_carries_the_name_where_the_scope_is_missing(slack, connect, envelope):
    slack.workspace.scopes.remove("chat:write.customize")
    await stream(await connect(), envelope, [draft("One."), final("One. Two.")])
    assert slack.shown[0].text == "**Ida**\n\nOne. Two."
