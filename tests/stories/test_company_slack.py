"""A company's Slack: an upload, a private cameo, a member with no rights, erasure, and a second workspace."""

import json
from types import SimpleNamespace

import pytest

from bots.commands.actions import Rights
from bots.commands.catalog import BUTTONS, FORMS, MENU, SHORTCUTS
from tests.drivers.fixtures import on
from tests.fakes.documents import line, pdf

pytestmark = on("slack")

POLICY = "You get 12 days of paid sick leave a year."
HANDBOOK = pdf(
    [
        line("Sick leave", 100, size=18, font="bold"),
        line(POLICY, 130),
        line("Tell your manager before 10:00 on the first day.", 145),
    ]
)
SICK_LEAVE = "How many days of paid sick leave do I get?"
FILES = {
    "personas/it.yaml": {
        "name": "Ida",
        "description": "Laptops, accounts, the VPN and software.",
        "knowledge": ["knowledge/it"],
        "scope": {"examples": ["my vpn keeps dropping", "i need a new laptop", "reset my password"]},
    },
    "personas/hr.yaml": {
        "name": "Hana",
        "description": "Leave, sick days, pay and benefits.",
        "private": True,
        "scope": {"examples": ["how much sick leave do i get", "i am ill today", "when is payday"]},
    },
    "knowledge/it/vpn.md": "# VPN\n\nTo reset the VPN, open Tunnel and press Reconnect.\n",
}
REFUSALS = ("Only admins can do that.", "Only staff can do that.", "That button is for the person who asked.")


@pytest.fixture
async def company(bot, chat):
    """Olga has set it all up from chat. The bot serves Globex too, and has no model."""
    globex = chat.add_workspace("Globex")
    it_help, staff = chat.add_channel("it-help"), chat.add_channel("staff")
    chat.add_group(chat.admin)
    await bot.start(FILES, default_persona="it", model=None, search={"reranker": "off"})
    await chat.command("/walkon-admin bind", it_help, persona="it")
    await chat.command("/walkon-admin setup", staff, setting="staff_channel", value="here")
    await chat.command("/walkon-admin setup", staff, setting="notify", value="@helpers")
    form = await chat.command("/walkon-admin docs add", staff, persona="hr")
    added = await chat.submit(form, file=("handbook.pdf", HANDBOOK))
    assert "Added `handbook.pdf`" in added.text
    return SimpleNamespace(it_help=it_help, staff=staff, globex=globex)


async def test_a_sick_leave_question_in_the_it_channel_gets_a_private_hr_cameo(bot, chat, company):
    asked = await chat.ask(SICK_LEAVE, company.it_help)

    answer, pointer = asked.at(chat.ana.direct).one, asked.at(chat.thread_of(asked.cause)).one
    assert len(asked) == 2
    assert (answer.speaker, POLICY in answer.text) == ("Hana", True)
    assert "Sick leave" in answer.small_print
    assert (pointer.speaker, pointer.small_print, pointer.buttons) == ("Ida", "", ())
    assert pointer.text == "I've answered you in a direct message."

    assert (await chat.say("How do I reset the VPN?", pointer.where)).one.speaker == "Ida"
    why = await chat.command("/walkon-admin why", company.staff, link=chat.link(asked.cause))
    assert "Handled in private" in why.text
    assert not any(word in why.text for word in ("sick", "Hana", "hr"))


async def test_a_member_tries_every_admin_command_and_button_and_changes_nothing(bot, chat, company):
    # Admins' buttons and forms are shown to them alone, so Mal gathers them before losing the rank.
    mal, staff = chat.add_member("Mal", admin=True), company.staff
    unknown = (await chat.ask("Which laptop stand should I buy?", company.it_help)).one
    await chat.click(unknown, "Ask a person")
    await chat.command("/walkon-admin listen", company.it_help, mode="trial")
    await chat.say("How do I reset the VPN?", company.it_help)
    for command in ("setup", "open", "gaps", "stats", "audit", "forget @Ana"):
        await chat.command(f"/walkon-admin {command}", staff, by=mal)
    forms = [
        (await chat.command("/walkon-admin faq add", staff, by=mal), {"question": "Why?", "answer": "So."}),
        (
            await chat.command("/walkon-admin docs add hr", staff, by=mal),
            {"file": ("pay.md", b"# Pay\n\nNo.")},
        ),
        (await chat.command("/walkon-admin persona edit it", staff, by=mal), {"yaml0": "name: Mal"}),
    ]
    overview = next(post for post in chat.posts if "Change" in post.buttons and post.only_for is mal)
    forms.append((await chat.click(overview, "Change", by=mal), {"notify": mal.id}))
    mal.admin = False
    before = lasting_rows(bot)

    tries = []
    for spec in MENU.commands:
        if spec.admin:
            arguments = {
                option.name: next(iter(option.choices), "hr")
                for option in spec.options
                if option.kind == "text"
            }
            tries.append(
                await chat.command(f"/walkon-admin {spec.name}", company.it_help, by=mal, **arguments)
            )
    for shortcut in SHORTCUTS.values():
        if Rights.MEMBER not in shortcut.rights:
            tries.append(await chat.shortcut(unknown.raw, shortcut.label, by=mal))
    kinds = {row["id"]: kind_of(row) for row in before["buttons"]}
    guarded = {kind for kind, action in (BUTTONS | FORMS).items() if Rights.MEMBER not in action.rights}
    tried = set()
    for post in chat.posts:
        for label, button in post.raw.buttons.items():
            if post.only_for in (None, mal) and kinds[button] in guarded:
                tries.append(await chat.click(post, label, by=mal))
                tried.add(kinds[button])
    for opened, values in forms:
        tries.append(await chat.submit(opened, **values))
        tried.add(kinds[opened.cause.modal.view["callback_id"]])

    # These need a stopped message or eleven gaps. tests/bots/commands tries them as a member.
    tried |= {"false_alarm", "false_alarm_undo", "gaps_more"}
    tried |= {"save_persona", "change_document"}  # And these a failing test.
    tried |= {"suggestion_review", "suggestion_dismiss", "offer", "threads_read"}  # And these a thread.
    assert tried >= {kind for kind in guarded if Rights.ASKER not in (BUTTONS | FORMS)[kind].rights}
    for each in tries:
        assert (each.one.text in REFUSALS, each.one.only_for, each.cause.modal) == (True, mal, None)
    assert lasting_rows(bot) == before


async def test_no_text_of_a_forgotten_member_is_left_in_the_databases_bytes(bot, chat, company):
    ben = chat.add_member("Ben")
    thread = chat.thread_of((await chat.say("My quokka laptop is slow today.", company.it_help)).cause)
    await chat.ask("How do I reset the VPN, asks the walrus?", thread, by=ben)
    unknown = (await chat.ask("Which laptop stand suits a narwhal?", company.it_help)).one
    await chat.click(unknown, "Ask a person")
    await chat.command("/walkon-admin gaps", company.staff)
    await chat.ask(f"I caught the axolotl flu. {SICK_LEAVE}", company.it_help)
    await chat.dm("How do I reset the VPN?", files={"vpn.log": b"the pangolin tunnel is down"})
    await chat.command("/walkon ask", company.it_help, question="Is the VPN safe from a capybara?")
    hers = [b"quokka", b"narwhal", b"axolotl", b"pangolin", b"capybara"]
    assert [word for word in hers if word in bot.stored_bytes()] == hers

    confirmation = (await chat.command("/walkon forget-me")).one
    assert "erased" in (await chat.click(confirmation, "Forget me")).one.text

    assert [word for word in hers if word in bot.stored_bytes()] == []
    assert b"walrus" in bot.stored_bytes()
    await chat.ask("How do I reset the VPN?", chat.thread_of(unknown.raw), by=ben)
    await bot.restart()
    await chat.ask("How do I reset the VPN?", thread, by=ben)
    assert [word for word in hers if word in bot.stored_bytes()] == []


async def test_a_second_workspace_sees_nothing_of_the_first(bot, chat, company):
    lobby, gus = (
        chat.add_channel("it-help", company.globex),
        chat.add_member("Gus", company.globex, admin=True),
    )
    await chat.ask(SICK_LEAVE, company.it_help)
    unknown = await chat.ask("Which laptop stand suits a narwhal?", company.it_help)
    await chat.click(unknown.one, "Ask a person")
    form = await chat.command("/walkon-admin faq add", company.staff)
    await chat.submit(form, question="Where is the spare laptop?", answer="Under the quokka poster.")
    form = await chat.command("/walkon-admin persona create", company.staff, id="axolotl")
    await chat.submit(form)

    async def all_that_an_admin_sees(channel, admin):
        reports = (
            "status",
            "setup",
            "docs list",
            "faq list",
            "persona list",
            "gaps",
            "open",
            "stats",
            "audit",
        )
        commands = (*reports, f"docs search hr {SICK_LEAVE}", f"why {chat.link(unknown.cause)}")
        seen = [await chat.command(f"/walkon-admin {command}", channel, by=admin) for command in commands]
        seen += [
            await chat.ask(text, channel, by=admin) for text in (SICK_LEAVE, "Where is the spare laptop?")
        ]
        return "\n".join(exchange.text for exchange in seen)

    of_the_first = ["handbook.pdf", "12 days", "narwhal", "quokka", "axolotl", "#staff", "Olga", "% answered"]
    second = await all_that_an_admin_sees(lobby, gus)
    first = await all_that_an_admin_sees(company.it_help, chat.admin)

    assert [text for text in of_the_first if text in first] == of_the_first
    assert [text for text in of_the_first if text in second] == []
    assert "Reconnect" in (await chat.ask("How do I reset the VPN?", lobby, by=gus)).one.text


def lasting_rows(bot):
    """ToolOptions record only how long the bot has been listening."""
    return {table: rows for table, rows in bot.stored_rows().items() if table != "marks"}


def kind_of(button):
    return f"cue:{json.loads(button['data'])['cue']}" if button["kind"] == "cue" else button["kind"]
