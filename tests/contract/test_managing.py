"""Every command does its work on each platform, with its forms, files and buttons."""

from bots.commands.catalog import MENU
from tests.contract.cast import start
from tests.drivers.fixtures import on

PARKING = ("parking.md", b"# Parking\n\nVisitors park on level 3.\n")


def files_for(chat, member):
    """Slack sends them by DM, since its ephemeral messages hold none."""
    if chat.name == "slack":
        return {file.name: file.content for message in member.direct.messages for file in message.files}
    own = (post.raw for post in chat.posts if post.only_for is member)
    return {name: content for message in own for name, content in message.files.items()}


async def test_an_admin_can_use_every_command(bot, chat):
    await start(bot, persona="it", model=None)
    used = set()

    async def run(line, says="", **arguments):
        used.add(line)
        exchange = await chat.command(line, by=chat.admin, **arguments)
        assert says in exchange.text
        assert all(post.only_for is chat.admin or post.where == chat.admin.direct for post in exchange)
        return exchange

    async def answer_to(question):
        return (await chat.ask(question)).one

    form = await chat.click((await run("/walkon-admin setup")).one, "Change", by=chat.admin)
    assert "Saved" in (await chat.submit(form, staff_channel="here", notify=chat.admin.id)).text
    await run("/walkon-admin bind", "Ida", persona="it")
    await run("/walkon-admin listen", "`all`", mode="all")
    await run("/walkon-admin status", "#general")
    await run("/walkon-admin unbind", "`mention`")
    await run("/walkon-admin pause", "Paused")
    assert await chat.ask("ping") == []
    await run("/walkon-admin why", "paused")
    await run("/walkon-admin resume", "Ida")

    await chat.submit(await run("/walkon-admin docs add", persona="it"), file=PARKING)
    assert "level 3" in (await answer_to("Where do visitors park?")).text
    await run("/walkon-admin docs list", "parking.md")
    await run("/walkon-admin docs search", "level 3", persona="it", question="Where do visitors park?")
    await run("/walkon-admin docs remove", "Removed", persona="it", name="parking.md")
    await run("/walkon-admin docs sources", "no website or repository")
    await run("/walkon-admin docs sync", "no website or repository")

    await chat.click(await answer_to("Where do visitors park?"), "Ask a person")
    waiting = await run("/walkon-admin open", "Ana")
    assert "resolved" in (await chat.click(waiting.one, "Resolve 1", by=chat.admin)).text
    gaps = await run("/walkon-admin gaps", "visitors park")
    await chat.submit(await chat.click(gaps.one, "Teach 1", by=chat.admin), answer="On level 4.")
    await chat.submit(await run("/walkon-admin faq edit", number="1"), answer="On level 5.")
    assert (await answer_to("Where do visitors park?")).text == "On level 5."
    await chat.submit(await run("/walkon-admin faq add"), question="When is lunch?", answer="At noon.")
    await run("/walkon-admin faq remove", "removed", number="1")
    await run("/walkon-admin faq list", "At noon.")
    await run("/walkon-admin faq export")
    await run("/walkon-admin docs threads", "No persona has")
    await run("/walkon-admin faq suggested", "No suggested answers")
    await run("/walkon-admin faq offers", "No thread is waiting")

    await chat.submit(await run("/walkon-admin persona create", id="chef"))
    await chat.submit(await run("/walkon-admin persona edit", persona="chef"), yaml0="name: Remy")
    await run("/walkon-admin persona show", "Remy", persona="chef")
    await run("/walkon-admin persona restore", "last version", persona="chef")
    await run("/walkon-admin persona list", "Chef")
    await run("/walkon-admin persona remove", "is gone", persona="chef")
    await run("/walkon-admin reload", "Reloaded")

    await chat.click((await run("/walkon-admin stats", "Ida")).one, "Get as CSV", by=chat.admin)
    await chat.click((await run("/walkon-admin audit", "Olga"))[-1], "Get all as CSV", by=chat.admin)
    erasing = await run("/walkon-admin forget", "Ana", member=chat.ana.id)
    assert "erased" in (await chat.click(erasing.one, "Erase their data", by=chat.admin)).text
    for line in ("off", "on", "clear"):
        await run(f"/walkon-admin cache {line}")
    await run("/walkon-admin console", "console is off")
    await run("/walkon-admin help", "/walkon-admin faq export")

    await run("/walkon ask", "Pong", question="ping")
    await run("/walkon reset", "afresh")
    await run("/walkon restore", "is back")
    await run("/walkon items", "no items")
    await run("/walkon cast", "Ida")
    await run("/walkon help", "/walkon ask")
    await run("/walkon forget-me", "cannot be undone")

    files = files_for(chat, chat.admin)
    assert files.keys() == {"faq.md", "chef.yaml", "walkon-stats.csv", "walkon-audit.csv"}
    assert b"At noon." in files["faq.md"]
    assert used == {f"/walkon{'-admin' * spec.admin} {spec.name}" for spec in MENU.commands}


@on("discord")
async def test_a_document_can_be_attached_to_the_command(bot, chat):
    await start(bot, persona="it", model=None)

    assert "Added" in (await chat.command("/walkon-admin docs add", persona="it", file=PARKING)).text

    assert "level 3" in (await chat.ask("Where do visitors park?")).one.text
