"""A community's Discord forum is run from chat alone: a trial, a gap that is taught, a spent budget."""

from tests.drivers.fixtures import on

INSTALL = "Install Kettle with `pipx install kettle`. It needs Python 3.11 or later."
THEMES = "To change the theme, set `theme` to `dark` or `light` in kettle.toml."
FILES = {
    "personas/support.yaml": {"name": "Kit", "description": "Helps with Kettle.", "knowledge": ["knowledge"]},
    "knowledge/install.md": f"# Installing Kettle\n\n{INSTALL}\n",
    "knowledge/themes.md": f"# Themes\n\n{THEMES}\n",
}
TAUGHT = "Yes. Since 2.4 it runs on a Raspberry Pi 4 or later, on the 64-bit system."


@on("discord")
async def test_a_forum_goes_from_trial_to_live_and_learns_from_its_maintainers(bot, chat, model):
    forum, staff = chat.add_channel("support", forum=True), chat.add_channel("staff")
    maintainer, moderator, ben, cem, dee = map(chat.add_member, ["Max", "Mia", "Ben", "Cem", "Dee"])
    team = chat.add_group(maintainer, moderator)
    await bot.start(FILES, search={"reranker": "off"})

    # A forum takes commands only inside its posts.
    notice = (await chat.post(forum, "Read me first", "Please search before you ask.", by=chat.admin)).cause
    await chat.command("/walkon-admin setup", staff, setting="staff_channel", value="here")
    await chat.command("/walkon-admin setup", staff, setting="notify", value=f"<@&{team}>")
    await chat.command("/walkon-admin listen", notice.channel, mode="trial")

    # In the trial, only the staff see a draft, until one of them posts it.
    model.script("Run `pipx install kettle`. [1]")
    asked = await chat.post(forum, "Installing", "How do I install Kettle?")
    draft = asked.one
    assert draft.where == staff
    assert all(text in draft.text for text in ("pipx install kettle", chat.link(asked.cause)))
    assert "Only staff" in (await chat.click(draft, "Post it", by=ben)).one.text
    [posted] = (await chat.click(draft, "Post it", by=moderator)).at(asked.cause.channel)
    assert (posted.speaker, posted.text) == ("Kit", "Run `pipx install kettle`.")
    assert "Installing Kettle" in posted.small_print

    # It goes live.
    await chat.command("/walkon-admin listen", notice.channel, mode="all", on_unknown="offer")
    model.script("Set `theme` in kettle.toml. [1]")
    live = await chat.post(forum, "Colours", "How do I change the theme?")
    assert (live.one.where, live.one.text) == (live.cause.channel, "Set `theme` in kettle.toml.")

    # A question goes unanswered.
    model.answer = lambda _: "NO_ANSWER"
    unanswered = await chat.post(forum, "Small computers", "Does Kettle run on a Raspberry Pi?", by=ben)
    model.answer, post, offer = None, unanswered.cause.channel, unanswered.one
    assert "don't know" in offer.text
    assert "Raspberry Pi" in (await chat.command("/walkon-admin gaps", staff, by=moderator)).text

    # A maintainer is called, and the bot stays out of the way while they reply.
    [call] = (await chat.click(offer, "Ask a person", by=ben)).at(staff)
    assert call.notified == {team}
    assert all(text in call.text for text in ("Raspberry Pi", chat.link(unanswered.cause)))
    assert "Ben" in (await chat.command("/walkon-admin open", staff, by=maintainer)).text
    assert await chat.say("Is anyone there to help?", post, by=ben) == []
    reply = await chat.say(TAUGHT, post, by=maintainer)
    assert reply == []
    await chat.click(call, "Mark resolved", by=maintainer)
    assert "Nobody is waiting" in (await chat.command("/walkon-admin open", staff, by=maintainer)).text

    # A moderator approves the reply, and the next member's paraphrase gets it with no model call.
    form = await chat.shortcut(reply.cause, "Approve as an answer", by=moderator)
    assert "is approved" in (await chat.submit(form)).text
    calls = len(model.requests)
    paraphrase = await chat.post(forum, "Pi", "Can I run Kettle on my Raspberry Pi?", by=cem)
    assert (paraphrase.one.speaker, paraphrase.one.text) == ("Kit", TAUGHT)
    assert "No gaps" in (await chat.command("/walkon-admin gaps", staff, by=moderator)).text

    # The budget runs out. Answers go on as quotations, and the staff are told once.
    await chat.command("/walkon-admin setup", staff, setting="tokens_per_workspace_per_day", value="100")
    first = await chat.post(forum, "Set-up", "How do I install Kettle?", by=cem)
    second = await chat.post(forum, "Looks", "How do I change the theme?", by=ben)
    assert "pipx install kettle" in first.at(first.cause.channel).one.text
    assert "tokens_per_workspace_per_day" in first.at(staff).one.text
    assert (second.one.where, THEMES in second.text) == (second.cause.channel, True)
    assert len(model.requests) == calls

    # Someone says that they were ignored, and `why` tells the reason.
    ignored = await chat.say("How do I make the font larger?", live.cause.channel, by=dee)
    assert ignored == []
    why = (await chat.command("/walkon-admin why", staff, by=moderator, link=chat.link(ignored.cause))).one
    assert "another person has joined this thread, so the bot waits to be mentioned" in why.text
    assert why.only_for is moderator
    assert (await chat.shortcut(ignored.cause, "Explain this message", by=moderator)).one.text == why.text
    assert b"font larger" not in bot.stored_bytes()
