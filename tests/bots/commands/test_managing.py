import csv
import io

import pytest

from bots.chat.platform import Finding
from tests.bots.commands.using import ERROR, UNKNOWN, prefilled, press, run, submit, teach, text_of
from tests.fakes.documents import zipped
from tests.harness import LEAVE_PAGE, helpdesk, member, write_folder

LEAVE = "How many days of annual leave does everyone get?"


@pytest.fixture
async def pair(start_bot):
    return await start_bot(helpdesk(default_persona="it") | {"personas/hr.yaml": {"name": "Hana"}})


async def test_a_binding_survives_a_restart_until_it_is_undone(pair):
    assert "**Hana** answers in #general. Listening is `mention`" in await run(
        pair, "/walkon-admin bind hana"
    )
    await pair.restart()

    assert (await pair.ask("hello")).persona == "hr"
    assert "#general: Hana, `mention`" in await run(pair, "/walkon-admin status")
    await pair.command("/walkon-admin unbind")
    assert (await pair.ask("hello")).persona == "it"


async def test_bind_says_how_to_fix_a_missing_permission(pair):
    async def check_channel(place):
        return [Finding(subject="posting", ok=False, detail="Invite the bot.")]

    pair.platform.check_channel = check_channel

    assert "Invite the bot." in await run(pair, "/walkon-admin bind hr")
    assert (await pair.ask("hello")).persona == "it"
    assert (await run(pair, "/walkon-admin status")).startswith("**Needs attention**")


async def test_listen_all_takes_questions_and_a_trial_needs_staff(pair):
    assert "needs a staff channel" in await run(pair, "/walkon-admin listen trial")
    await pair.command("/walkon-admin listen all")

    assert "expired" in (await pair.ask(ERROR, mention=False)).text


async def test_pausing_a_channel_or_everything(bot):
    await bot.command("/walkon-admin pause")
    assert (len(await bot.say(ERROR)), len(await bot.say(ERROR, place=bot.place("C2")))) == (0, 1)

    await bot.command("/walkon-admin pause everywhere")
    assert await bot.say(ERROR, place=bot.place("C2")) == []
    assert "paused everywhere" in await run(bot, "/walkon-admin resume")

    await bot.command("/walkon-admin resume everywhere")
    assert await bot.say(ERROR)


async def test_setup_names_the_staff(pair):
    await pair.command("/walkon-admin setup staff_channel <#STAFF|staff>")
    await pair.command("/walkon-admin setup notify <!subteam^S1|@it> <@U2>")

    _, [_, notice] = await pair.click(await pair.ask(ERROR), "Ask a person")

    assert (notice.place.channel, notice.notify) == ("STAFF", ("S1", "U2"))
    await pair.command("/walkon-admin setup notify none")
    await pair.command("/walkon-admin setup staff_channel none")
    assert "Ask a person" not in (await pair.ask(ERROR)).labels


async def test_setup_declines_what_cannot_work(pair):
    mistakes = {
        "notify <!channel>": "never notify everyone",
        "notify <@&W1>": "never notify everyone",
        "notify mods": "not an id",
        "staff_channel #staf": "Did you mean `#staff`?",
        "tokens_per_user_per_day -5": "cannot be",
        "tokens_per_user_per_day 500.000": "cannot be",
        "cost_per_user_per_day nan": "cannot be",
    }
    for line, fix in mistakes.items():
        assert fix in await run(pair, f"/walkon-admin setup {line}")

    assert "Nothing has been changed" in await run(pair, "/walkon-admin audit")


async def test_a_budget_from_the_form_holds(start_bot, model):
    bot = await start_bot(helpdesk(model, budgets={"tokens_per_workspace_per_day": 500_000}))
    form = await press(bot, await bot.command("/walkon-admin setup"), "Change")

    await submit(bot, form, tokens_per_workspace_per_day="10")

    assert prefilled(form)["tokens_per_workspace_per_day"] == "500000"
    assert "expired" in (await bot.ask(ERROR)).text
    assert not model.requests
    assert "500,000" in await run(bot, "/walkon-admin setup tokens_per_workspace_per_day default")


async def add_document(bot, name, content):
    return text_of(await submit(bot, await bot.command("/walkon-admin docs add it"), file=(name, content)))


async def test_a_document_is_added_replaced_and_removed(bot):
    assert "Added `leave.md`" in await add_document(bot, "leave.md", LEAVE_PAGE.encode())
    assert "Replaced" in await add_document(bot, "../leave.md", LEAVE_PAGE.replace("20", "25").encode())
    assert "earlier version stays" in await add_document(bot, "leave.md", b"")

    assert "25 days" in (await bot.ask(LEAVE)).text
    assert "`leave.md` 2 passages, added in chat" in await run(bot, "/walkon-admin docs list")
    assert "1. Leave › Annual leave" in await run(bot, f"/walkon-admin docs search it {LEAVE}")
    assert "file of the bot folder" in await run(bot, "/walkon-admin docs remove it vpn.md")
    assert "Removed" in await run(bot, "/walkon-admin docs remove it leave.md")
    assert "25 days" not in (await bot.ask(LEAVE)).text


async def test_search_opens_no_limited_document(start_bot):
    bot = await start_bot(helpdesk(persona={"knowledge": [{"path": "knowledge", "roles": ["OPS"]}]}))

    assert "Nothing that you can see" in await run(bot, f"/walkon-admin docs search it {ERROR}")


async def test_nothing_from_chat_crosses_to_another_workspace(start_bot):
    bot = await start_bot(helpdesk(workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    await add_document(bot, "leave.md", LEAVE_PAGE.encode())
    await teach(bot, "When is lunch?", "At one.")
    await submit(bot, await bot.command("/walkon-admin persona create chef"))
    await bot.ask(UNKNOWN)
    lines = ("docs list", "faq list", "persona list", "gaps", "audit", "stats")

    for workspace, expected in (("W1", True), ("W2", False)):
        place = bot.place(workspace=workspace)
        shown = "".join([await run(bot, f"/walkon-admin {line}", place=place) for line in lines])
        assert {word in shown for word in ("leave.md", "lunch", "chef", "desk", "Root", "1 message")} == {
            expected
        }


def table_in(response):
    return list(csv.DictReader(io.StringIO(response[0].files[0].content.decode("utf-8-sig"))))


async def test_stats_at_a_glance_and_as_csv(bot):
    await bot.ask(ERROR)
    await bot.click(await bot.ask(UNKNOWN), "Ask a person")

    response = await bot.command("/walkon-admin stats 30")
    [row] = table_in(await press(bot, response, "Get as CSV"))

    assert text_of(response).startswith("**Last 30 days:** 2 messages, 50% answered")
    assert "·█" in text_of(response)
    assert [row[name] for name in ("persona", "answered", "unknown", "escalated")] == ["it", "1", "1", "1"]
    assert "from 1 to 366" in await run(bot, "/walkon-admin stats 0")


async def test_the_audit_log_says_who_changed_what_and_holds_no_formula(bot):
    await bot.command("/walkon-admin pause", by=member("=1+1", is_admin=True))

    [row] = table_in(await press(bot, await bot.command("/walkon-admin audit"), "Get all as CSV"))

    assert (row["name"], row["change"]) == ("'=1+1", "paused #general")


async def test_reload_reports_faults_and_keeps_the_last_good_version(bot):
    (bot.path / "personas/it.yaml").write_text("name: Ivy\ndeflect:\n  - match: '('\n    reply: x\n")

    assert "it.yaml:3" in await run(bot, "/walkon-admin reload")
    assert (await bot.ask(ERROR)).speaker.name == "Ida"


async def test_what_an_upload_lacks_is_said(bot):
    said = await add_document(bot, "all.zip", zipped({"leave.md": LEAVE_PAGE, "old.pages": "?"}))
    assert "old.pages: .pages files are not read" in said


async def test_the_setup_form_undoes_nothing_that_was_set_since(bot):
    await run(bot, "/walkon-admin setup notify <@U11111111>")
    overview = await bot.command("/walkon-admin setup")
    await run(bot, "/walkon-admin setup notify <@U22222222>")

    await submit(bot, await press(bot, overview, "Change"), tokens_per_user_per_day="50k")

    workspace = await bot.core.directory.get("W1")
    assert workspace.staff().notify == ("U22222222",)
    assert workspace.budgets.tokens_per_user_per_day == 50_000


async def test_default_resets_only_the_setting_that_is_named(start_bot):
    bot = await start_bot(helpdesk(staff={"notify": "HELPERS"}))
    for line in ("staff_channel #staff", "notify <@U11111111>", "notify default"):
        await run(bot, f"/walkon-admin setup {line}")

    staff = (await bot.core.directory.get("W1")).staff()
    assert (staff.channel, staff.notify) == ("STAFF", ("HELPERS",))


async def test_a_limit_follows_a_channel_that_was_renamed_in_the_folder_too(start_bot):
    def limited_to(name):
        return helpdesk(persona={"knowledge": [{"path": "knowledge", "channels": name}]})

    bot = await start_bot(limited_to("#it-help"))
    assert "expired" in (await bot.ask(ERROR, place=bot.place("C2"))).text

    bot.platform.channel_names["C2"] = "tech-help"
    write_folder(bot.path, limited_to("#tech-help"))
    await bot.core.reload()

    assert "expired" in (await bot.ask(ERROR, place=bot.place("C2"), by="bob")).text
