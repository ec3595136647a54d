import asyncio
import logging
import time
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.discord import rendering
from adapters.lengths import utf16_length
from bots.chat.outbound import Button, File, Post, Source, Speaker
from bots.chat.platform import Envelope, Refused, Unavailable
from bots.wording.lines import PlatformLines

IDA = Speaker(persona="it", name="Ida", avatar="https://example.com/ida.png")
HELLO = Post(text="Hello.", speaker=IDA)
speakers = pytest.mark.parametrize("speaker", [IDA, None], ids=["persona", "bot"])


async def deliver(platform, place, post, **options):
    parts = enumerate(platform.split(post))
    key = time.monotonic_ns()
    return [
        await platform.send(Envelope(place=place, key=f"{key}-{n}", **options), part) for n, part in parts
    ]


async def test_a_persona_posts_under_its_own_name_with_all_the_trimmings(discord, platform, place):
    post = Post(
        text="Restart it.",
        speaker=IDA,
        sources=(
            Source(document="vpn.md", title="VPN [new]", url="https://example.com/a (b)"),
            Source(document="a_b_c.md", title=""),
        ),
        notes=("*Desk* is back.",),
        buttons=(Button(id="b1", label="Helpful"), Button(id="b2", label="x" * 99)),
        files=(File(name="log.txt", content=b"abc"),),
    )
    await deliver(platform, place, post)
    (shown,) = discord.shown
    assert (shown.name, shown.avatar, shown.files) == ("Ida", IDA.avatar, {"log.txt": b"abc"})
    assert shown.text == (
        "Restart it.\n"
        "-# Sources: [VPN (new)](<https://example.com/a%20%28b%29>) · a\\_b\\_c.md\n"
        "-# \\*Desk\\* is back."
    )
    assert shown.buttons == {"Helpful": "b1", "x" * 79 + "…": "b2"}
    assert shown.flags == 4  # No link previews.


async def test_a_channel_gets_one_webhook_and_then_a_reply_is_one_request(discord, connect, place, channel):
    discord.add_webhook(channel)
    platform = await connect()
    await asyncio.gather(*(deliver(platform, place, HELLO) for _ in range(4)))
    await deliver(await connect(), place, HELLO)
    assert len(discord.calls_to("create_webhook")) == 1
    discord.calls.clear()
    await deliver(platform, place, HELLO)
    assert [call.name for call in discord.calls] == ["execute_webhook"]


async def test_a_long_fence_arrives_whole(discord, platform, place):
    lines = [f"print('line {n:03}')" for n in range(195)]
    await deliver(platform, place, Post(text="```py\n" + "\n".join(lines) + "\n```", speaker=IDA))
    assert all(m.text.startswith("```py\n") and m.text.endswith("\n```") for m in discord.shown)
    assert [line for m in discord.shown for line in m.text.split("\n")[1:-1]] == lines


@speakers
async def test_a_draft_that_outgrows_its_message_keeps_its_ending(discord, platform, place, speaker):
    (sent,) = await deliver(platform, place, Post(text="Step one.", speaker=speaker, draft=True))
    final = Post(
        text="Step one. " * 230 + "FINAL STEP", speaker=speaker, buttons=(Button(id="b", label="OK"),)
    )
    first, rest = platform.split(final)
    await platform.edit(sent, first)
    await platform.send(Envelope(place=place, key="rest"), rest)
    assert " ".join(message.text for message in discord.shown) == final.text
    assert [message.buttons for message in discord.shown] == [{}, {"OK": "b"}]


@settings(deadline=None, database=None, max_examples=40)
@given(st.integers(0, 2100), st.integers(0, 60), st.text("*_😀a", max_size=120), st.integers(0, 60))
def test_every_part_fits_with_its_header_pings_and_footer(words, sources, name, buttons):
    post = Post(
        text="😀 " * words,
        speaker=Speaker(persona="p", name=name),
        sources=tuple(
            Source(document="d", title=f"t{n}!", url="https://example.com") for n in range(sources)
        ),
        buttons=tuple(Button(id=f"b{n}", label="b") for n in range(buttons)),
        notify=("123456789012345678",),
    )
    parts = rendering.split(post, PlatformLines())
    texts = [rendering.content(part, PlatformLines(), header=True, roles=post.notify) for part in parts]
    assert all(utf16_length(text) <= 2000 for text in texts)
    assert sum(part.text.count("😀") for part in parts) == words
    assert all(f"[t{n}!]" in "".join(texts) for n in range(sources))
    assert all(len(part.buttons) <= 25 for part in parts)
    assert tuple(button for part in parts for button in part.buttons) == post.buttons


async def test_markdown_that_discord_lacks_is_converted_outside_code(discord, platform, place):
    code = "```\n#### a\n```"
    text = f"#### Plans\n\n| Plan | Days | Cost |\n|-|-|-|\n| Basic | 20 | free |\n\n{code}\n![map](https://a.b/c)"
    await deliver(platform, place, Post(text=text))
    assert discord.shown[0].text == (
        f"### Plans\n\n**Plan · Days · Cost**\n- **Basic** — Days: 20 · Cost: free\n\n{code}\n[map](https://a.b/c)"
    )


async def test_an_open_fence_does_not_swallow_the_footer(discord, platform, place):
    await deliver(platform, place, Post(text="```sh\nls", notes=("Cut short.",)))
    assert discord.shown[0].text == "```sh\nls\n```\n-# Cut short."


@speakers
async def test_no_text_notifies_anyone(discord, platform, place, guild, channel, ana, speaker):
    loud = f"@everyone @here {ana.mention} {discord.add_role(guild, 'Staff').mention}"
    post = Post(text=loud, speaker=speaker, notes=(loud,), sources=(Source(document="d", title=loud),))
    (sent,) = await deliver(platform, place, post, reply_to=ana.say(channel, "Echo this").id)
    await platform.edit(sent, replace(post, text=f"Again {loud}"))
    assert len(discord.shown[0].versions) == 2
    assert discord.shown[0].notified == set()


@speakers
async def test_only_notify_pings_and_only_once(discord, platform, place, guild, ana, speaker):
    staff = discord.add_role(guild, "Staff")
    text = f"{guild.owner.mention} " + "word " * 500
    await deliver(platform, place, Post(text=text, speaker=speaker, notify=(staff.id, ana.id, "S0SLACK")))
    assert [message.notified for message in discord.shown] == [{staff.id, ana.id}, set()]


@speakers
async def test_another_process_edits_and_deletes_in_a_thread(discord, connect, place, channel, ana, speaker):
    place = replace(place, thread=ana.open_thread(ana.say(channel, "Help")).id)
    post = Post(text="One", speaker=speaker, buttons=(Button(id="b", label="OK"),))
    (sent,) = await deliver(await connect(), place, post)
    (shown,), other = discord.shown, await connect()
    await other.edit(sent, Post(text="Two", speaker=speaker, files=(File(name="a.txt", content=b"a"),)))
    assert (shown.channel.id, shown.text, shown.buttons, shown.files) == (
        place.thread,
        "Two",
        {},
        {"a.txt": b"a"},
    )
    await other.delete(sent)
    await other.delete(sent)
    assert discord.shown == []
    with pytest.raises(Refused, match="deleted"):
        await other.edit(sent, post)


@pytest.mark.parametrize("obstacle", ["permission", "cap", "name", "dm"])
async def test_a_name_header_stands_in_for_a_webhook(discord, platform, place, channel, ana, obstacle):
    name = "Discord Helper" if obstacle == "name" else "Ida"
    if obstacle == "permission":
        discord.overwrite(channel, discord.bot, deny=["manage_webhooks"])
    for _ in range(15 if obstacle == "cap" else 0):
        discord.add_webhook(channel)
    if obstacle == "dm":
        place = await platform.open_direct(place.workspace, ana.id)
    post = Post(text="x" * 2000, speaker=replace(IDA, name=name))
    sent, _ = await deliver(platform, place, post)
    await platform.edit(sent, replace(post, text="Short"))
    assert [(m.author, m.text.split("\n")[0]) for m in discord.shown] == [(discord.bot, f"**{name}**")] * 2
    assert len(discord.calls_to("list_webhooks")) <= 1


async def test_an_avatar_that_is_no_address_is_left_out(discord, platform, place):
    await deliver(platform, place, replace(HELLO, speaker=replace(IDA, avatar=":robot:")))
    assert (discord.shown[0].name, discord.shown[0].avatar) == ("Ida", None)


@pytest.mark.parametrize("fate", ["deleted", "moved"])
async def test_a_lost_webhook_is_replaced(discord, platform, place, guild, channel, fate):
    (sent,) = await deliver(platform, place, HELLO)
    if fate == "deleted":
        discord.webhooks.clear()
    else:
        discord.webhooks[sent.via].channel = discord.add_channel(guild, "elsewhere")
    await deliver(platform, place, HELLO)
    assert [(message.name, message.channel) for message in discord.shown] == [("Ida", channel)] * 2


@pytest.mark.parametrize("status", [500, 502, None])
@pytest.mark.parametrize("arrived", [True, False])
async def test_a_failed_webhook_post_is_never_repeated_but_can_be_found(
    discord, connect, place, status, arrived
):
    discord.fail("execute_webhook", status, after=arrived)
    envelope, began = Envelope(place=place, key="k"), time.time()
    with pytest.raises(Unavailable):
        await (await connect()).send(envelope, HELLO)
    assert len(discord.calls_to("execute_webhook")) == 1
    found = await (await connect()).find(envelope, HELLO, began)
    assert [(m.id, m.webhook_id) for m in discord.shown] == ([(found.id, found.via)] if arrived else [])
    assert (found is not None) == arrived


async def test_the_same_words_from_or_to_someone_else_are_not_found(connect, platform, place, channel, ana):
    began = time.time()
    await deliver(await connect(), place, HELLO)
    question = ana.say(channel, "Hi")
    ana.say(channel, HELLO.text)
    await deliver(platform, place, HELLO)
    await deliver(await connect(), place, replace(HELLO, speaker=replace(IDA, name="Hana")))
    assert await platform.find(Envelope(place=place, key="k", reply_to=question.id), HELLO, began) is None


async def test_the_key_makes_a_second_try_as_the_bot_harmless(discord, platform, place):
    envelope, began = Envelope(place=place, key="k"), time.time()
    discord.fail("create_message", 503, after=True)
    with pytest.raises(Unavailable):
        await platform.send(envelope, Post(text="Half", draft=True))
    found = await platform.find(envelope, Post(text="Half"), began)
    assert await platform.send(envelope, Post(text="Whole")) == found
    assert [message.text for message in discord.shown] == ["Whole"]


async def test_a_reply_points_to_its_question_where_it_may(discord, platform, place, channel, ana):
    question = ana.say(channel, "Hi")
    await deliver(platform, place, Post(text="One"), reply_to=question.id)
    discord.overwrite(channel, discord.bot, deny=["read_message_history"])
    await deliver(platform, place, Post(text="Two"), reply_to=question.id)
    assert [message.reply_to for message in discord.shown] == [question, None]


async def test_a_rate_limit_is_waited_out_and_logs_no_secret(discord, platform, place, caplog):
    caplog.set_level(logging.DEBUG)
    discord.fail("execute_webhook", 429)
    (sent,) = await deliver(platform, place, HELLO)
    assert len(discord.shown) == 1
    assert not any(text in caplog.text for text in (discord.webhooks[sent.via].token, HELLO.text))


async def test_cancelling_during_a_global_rate_limit_does_not_stop_all_delivery(discord, platform, place):
    limited = asyncio.Event()
    watcher = logging.Handler()
    watcher.emit = lambda record: limited.set()
    logging.getLogger("discord.http").addHandler(watcher)
    discord.fail("create_message", 429, is_global=True, retry_after=0.2)
    sending = asyncio.create_task(deliver(platform, place, Post(text="One")))
    await limited.wait()
    logging.getLogger("discord.http").removeHandler(watcher)
    sending.cancel()
    await deliver(platform, place, Post(text="Two"))
    assert "Two" in [message.text for message in discord.shown]


async def test_after_a_global_rate_limit_a_burst_keeps_under_fifty_a_second(discord, platform, place, guild):
    discord.fail("create_message", 429, is_global=True)
    await deliver(platform, place, Post(text="First"))
    places = [replace(place, channel=discord.add_channel(guild).id) for _ in range(51)]
    began = time.monotonic()
    await asyncio.gather(*(deliver(platform, place, Post(text="Hi")) for place in places))
    assert len(discord.shown) == 52
    assert time.monotonic() - began > 1


async def test_refusals_name_their_cause(discord, platform, place, channel, ana):
    ana.accepts_dms = False
    with pytest.raises(Refused, match="does not accept DMs"):
        await deliver(platform, await platform.open_direct(place.workspace, ana.id), HELLO)
    discord.archive(thread := ana.open_thread(ana.say(channel, "Old")), locked=True)
    with pytest.raises(Refused, match="locked"):
        await deliver(platform, replace(place, thread=thread.id), HELLO)
    with pytest.raises(Refused, match="not a Discord id"):
        await deliver(platform, replace(place, channel="C0SLACK"), HELLO)
    discord.overwrite(channel, discord.bot, deny=["view_channel"])
    with pytest.raises(Refused, match="View Channel"):
        await deliver(platform, place, Post(text="Hi"))
