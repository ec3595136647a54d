import pytest
import yaml

from tests.bots.knowledge.test_zips import zipped
from tests.console import GAP, MANAGER, VPN, forget, office
from tests.harness import ADMIN, write_folder
from walkon.folder import editing
from walkon.folder.loading import load_folder

NO_VPN = "deflect: [{match: vpn, reply: The VPN is gone.}]\n"
CARDS = b"# Printing\n\n## Ordering business cards\n\nOrder business cards at the print shop.\n"


async def cast_of(bot):
    return (await bot.core.directory.get("W1")).cast


async def previewed(console, browser, more, page=None):
    page = page or await browser.open("/cast/it/yaml")
    return await console.settled(
        browser, await browser.press(page, "Preview", text=page.value("text") + more)
    )


async def test_a_preview_shows_what_would_change_and_failing_tests_need_their_own_click(console, bot, admin):
    await bot.say(VPN)

    page = await previewed(console, admin, NO_VPN)

    assert "1 of 1 fail" in page.text
    before, after = (each.get_text() for each in page.soup.select(".compared > div"))
    assert "Tunnelwerk" in before
    assert "The VPN is gone." in after
    await admin.press(page, "Apply although tests fail", despite_tests="")
    assert (await cast_of(bot))["it"].deflect == ()
    await admin.press(page, "Apply although tests fail")
    assert (await bot.ask(VPN, by="ben")).text == "The VPN is gone."


async def test_faults_are_shown_at_their_line_and_the_text_is_kept(admin):
    text = "name: Ida\nsafety: strickt\n"

    page = await admin.press(await admin.open("/cast/it/yaml"), "Preview", text=text)

    assert "Line 2 safety: strickt" in page.text
    assert page.value("text") == text


@pytest.mark.parametrize("key", ["tools: [search]", "knowledge: [/etc]", "ask: answer"])
async def test_not_even_the_operator_sets_a_tool_or_a_path_here(console, key):
    operator = await console.signed_in(None)

    page = await operator.press(await operator.open("/cast/it/yaml"), "Preview", text=f"name: Ida\n{key}\n")

    assert "can only be set in the bot folder" in page.text


async def test_the_form_changes_its_fields_and_keeps_all_other_keys(console, bot, admin):
    before = (await cast_of(bot))["it"]
    form = await admin.open("/cast/it")
    assert "Nothing had changed" in (await admin.press(form, "Preview")).text

    typed = {"system": "Be brief: always.\r\n# No jokes", "examples": "vpn is down\r\n\r\n2fa: lost \r\n"}
    await admin.press(await console.settled(admin, await admin.press(form, "Preview", **typed)), "Apply")

    after = (await cast_of(bot))["it"]
    assert after.system == "Be brief: always.\n# No jokes"
    assert after.scope.examples == ("vpn is down", "2fa: lost")
    assert after.model_copy(update={"system": before.system, "scope": before.scope}) == before


async def test_a_persona_is_made_and_removed(console, bot, admin):
    cast = await admin.open("/cast")
    assert "taken" in (await admin.press(cast, "New persona", id="hr")).soup.select_one(".callout").get_text()
    form = await admin.press(cast, "New persona", id="billing")
    assert (await admin.press(form, "Preview", avatar="nowhere")).status == 400

    await admin.press(await console.settled(admin, await admin.press(form, "Preview", name="Bill")), "Apply")

    assert (await cast_of(bot))["billing"].name == "Bill"
    await admin.press(await admin.open("/cast/billing/versions"), "Remove this persona")
    assert "billing" not in await cast_of(bot)


async def test_two_admins_editing_one_persona_lose_nothing(console, bot, admin):
    mine = await previewed(console, admin, "system: Mine.\n")
    manager = await console.signed_in(MANAGER)
    await manager.press(await previewed(console, manager, "system: Theirs.\n"), "Apply")

    page = await admin.press(mine, "Apply")

    assert (await cast_of(bot))["it"].system == "Theirs."
    assert page.soup.select_one("del").get_text() == "system: Theirs."
    assert "system: Mine." in page.value("text")
    await admin.press(await previewed(console, admin, "", page), "Apply")
    assert (await cast_of(bot))["it"].system == "Mine."


async def test_versions_are_compared_and_restored(console, bot, admin):
    await admin.press(await previewed(console, admin, "system: Be brief.\n"), "Apply")
    page = await admin.open("/cast/it/versions")
    assert page.soup.select_one("ins").get_text() == "system: Be brief."

    await admin.press(await console.settled(admin, await admin.press(page, "Restore")), "Apply")

    assert (await cast_of(bot))["it"].system == ""
    assert len((await admin.open("/cast/it/versions")).soup.select(".list > li")) == 3


async def test_overlapping_scopes_are_named(start_console):
    examples = {
        "scope": {
            "examples": [
                f"my vpn {fault}" for fault in ("is down", "drops", "is slow", "fails", "hangs", "is off")
            ]
        }
    }
    console = await start_console(
        office() | {"personas/it.yaml": examples | {"name": "Ida"}, "personas/net.yaml": examples}
    )

    assert "Ida and Net" in (await (await console.signed_in()).open("/overlaps")).text


async def test_files_are_previewed_added_read_searched_and_removed(console, bot, admin):
    await bot.say(GAP)
    files = {"cards.md": CARDS, "tea.txt": b"Tea is in the kitchen."}

    page = await console.settled(
        admin, await admin.press(await admin.open("/knowledge/it"), "Preview", files=files)
    )
    assert "1 of 1 change" in page.text
    assert "cards.md" not in (await admin.open("/knowledge/it")).text
    page = await admin.press(page, "Apply")

    assert "Added 2 files" in page.text
    assert "print shop" in (await admin.follow(page, "Printing")).text
    assert (
        "print shop"
        in (await admin.follow(await admin.open("/knowledge/it?q=business+cards"), "Ordering")).text
    )
    assert "print shop" in (await admin.open("/inbox/offers")).text
    await admin.press(await console.settled(admin, await admin.press(page, "Remove cards.md")), "Apply")
    assert "print shop" not in (await bot.ask(GAP, by="ben")).text


async def test_an_unreadable_file_is_refused_with_its_cause(console, admin):
    page = await admin.press(
        await admin.open("/knowledge/it"), "Preview", files={"broken.pdf": b"%PDF-1.4 oops"}
    )

    assert "broken.pdf was not added" in (await console.settled(admin, page)).text


async def test_a_zips_skipped_files_are_named_and_each_of_the_others_can_be_read(console, admin):
    archive = zipped({"a.md": "# Tea\n\nIn the kitchen.", "b.pdf": b"%PDF-1.4 oops", "cards.md": CARDS})
    form = await admin.open("/knowledge/it")

    page = await console.settled(admin, await admin.press(form, "Preview", files={"all.zip": archive}))

    assert "Skipped, or read in part all.zip b.pdf" in page.text
    whole = await admin.follow(await admin.press(page, "Apply"), "all.zip")
    assert "In the kitchen" in whole.text
    assert "print shop" in whole.text
    one = await admin.follow(await admin.open("/knowledge/it?q=business+cards"), "Ordering")
    assert "print shop" in one.text
    assert "In the kitchen" not in one.text


@pytest.mark.parametrize("how", ["deleted", "forgotten", "closed"])
async def test_a_preview_stops_showing_a_question_that_has_gone_and_keeps_the_edit(console, bot, admin, how):
    await bot.say(f"{VPN} For the okapi.")
    page = await previewed(console, admin, NO_VPN)
    assert "okapi" in page.text

    if how == "deleted":
        await bot.receiver.deleted(bot.last.place, bot.last.id)
    elif how == "forgotten":
        await forget(bot, "ann")
    else:
        bot.platform.unreadable.add(("C1", ADMIN.id))

    page = await console.settled(admin, await admin.request("GET", page.url))
    assert "okapi" not in page.html
    assert "The VPN is gone." in page.soup.select_one(".diff").get_text()


@pytest.mark.parametrize("written", ["limited", "./limited/"])
async def test_skipped_files_are_listed(start_console, written):
    files = office() | {"knowledge/broken.pdf": b"%PDF-1.4 oops", "limited/plan.pdf": b"%PDF-1.4 oops"}
    files["personas/it.yaml"]["knowledge"][1]["path"] = written
    console = await start_console(files)

    page = await (await console.signed_in()).open("/knowledge")

    assert "knowledge/broken.pdf" in page.text
    assert "plan.pdf" not in page.text


async def test_an_address_must_be_public_here_as_in_chat(console, admin):
    page = await admin.press(
        await admin.open("/knowledge/it"), "Add and fetch", address=f"{console.address}/"
    )

    assert "public" in page.soup.select_one(".callout.bad").get_text()
    assert page.value("address") == f"{console.address}/"


async def test_a_channel_is_bound_set_to_listen_and_paused(bot, admin):
    await admin.press(await admin.open("/channels"), "Save", persona="hr", listen="all")
    assert (await bot.ask("How many days of annual leave do I get?", mention=False)).persona == "hr"

    page = await admin.press(await admin.open("/channels"), "Pause everywhere")
    assert await bot.say(VPN) == []
    await admin.press(page, "Resume")

    assert await bot.say(VPN)
    assert "Root bound hr to #general" in (await admin.open("/audit")).text


async def test_saving_settings_leaves_what_another_admin_has_set(bot, admin):
    form = await admin.open("/settings")
    await bot.command("/walkon-admin setup tokens_per_user_per_day 7000")

    refused = await admin.press(form, "Save", tokens_per_workspace_per_day="500.000", notify="U123456789")
    assert refused.value("notify") == "U123456789"
    await admin.press(refused, "Save", tokens_per_workspace_per_day="500k")

    workspace = await bot.core.directory.get("W1")
    assert workspace.budgets.tokens_per_workspace_per_day == 500_000
    assert workspace.budgets.tokens_per_user_per_day == 7000
    assert workspace.staff().notify == ("U123456789",)


async def test_an_admin_gets_the_channels_health_and_the_operator_all_of_doctors(console, admin):
    operator = await console.signed_in(None)

    own, whole = [(await each.press(await each.open("/health"), "Check")).text for each in (admin, operator)]

    assert "#general" in own
    assert "SQLite" not in own
    assert "SQLite" in whole


async def test_the_operator_connects_a_model_which_is_checked_and_used(console, bot, model):
    operator = await console.signed_in(None)
    model.answer = lambda _: "Install the Tunnelwerk client, friend. [1]"
    data = {"base_url": model.url, "name": "fake", "api_key": "sk-hush-hush"}
    token = (await operator.open("/connect")).value("csrf")

    page = await operator.request("POST", "/w/W1/connect/model", data=data | {"csrf": token})

    assert "hush" not in page.html + (bot.path / "walkon.yaml").read_text()
    assert "Fine: Model" in (await operator.press(page, "Check again")).text
    assert "friend" in (await bot.ask(VPN)).text


async def test_renaming_the_model_keeps_a_variable_for_its_address_and_its_key(start_console, model):
    written = {"base_url": "${SERVER}", "name": "old", "api_key": "${KEY}"}
    files = office() | {".env": f"SERVER={model.url}\nKEY=hush\n"}
    files["walkon.yaml"]["model"] = written
    console = await start_console(files)
    operator = await console.signed_in(None)
    form = await operator.open("/connect")
    data = {"csrf": form.value("csrf"), "base_url": form.value("base_url"), "name": "new"}

    await operator.request("POST", "/w/W1/connect/model", data=data)

    saved = yaml.safe_load((console.bot.path / "walkon.yaml").read_text())
    assert saved["model"] == written | {"name": "new"}


SETTINGS = {
    "none": "# Ours\nreply: inline",
    "block": "# Ours\nmodel:\n  name: old\n  price:\n    input: 2\n\n# Replies\nreply: inline\n",
    "flow": "# Ours\r\nmodel: {name: old, price: {input: 2}}\r\nreply: inline\r\n",
}


@pytest.mark.parametrize("name", SETTINGS)
def test_setting_a_model_leaves_the_rest_of_the_files_as_it_is(tmp_path, name):
    files = {"walkon.yaml": SETTINGS[name].encode(), ".env": "# Keys\nOTHER=1", "personas/a.yaml": ""}
    write_folder(tmp_path, files)

    for key in ("first", "second"):
        editing.set_model(tmp_path, base_url="http://localhost:1/v1", name="new: 1", api_key=key)

    settings, text = load_folder(tmp_path).settings, (tmp_path / "walkon.yaml").read_text()
    assert settings.model.name == "new: 1"
    assert settings.model.price.input == (0 if name == "none" else 2)
    assert settings.reply == "inline"
    assert [line for line in text.splitlines() if "#" in line] == [
        line for line in SETTINGS[name].splitlines() if "#" in line
    ]
    assert (tmp_path / ".env").read_text() == "# Keys\nOTHER=1\nWALKON_MODEL_KEY=second\n"


@pytest.mark.parametrize(
    "written",
    [
        "model:\n  name: old  # Cheap\n  api_key: abc\n  options: {think: off, stop: [no, 010]}\n",
        "model:\n  options: {think: off, stop: [no, 010]}  # Cheap\n  name: old\n  api_key: abc\n",
        "model: {api_key: abc, name: old, options: {think: off, stop: [no, 010]}}  # Cheap\n",
        "model: {name: old, options: {think: off, stop: [no, 010]}, api_key: abc}  # Cheap\n",
    ],
)
def test_setting_a_model_keeps_its_options_and_comments_as_written(tmp_path, written):
    write_folder(tmp_path, {"walkon.yaml": written.encode(), "personas/a.yaml": ""})
    before = load_folder(tmp_path).settings.model

    editing.set_model(tmp_path, base_url="http://localhost:1/v1", name="new", api_key="")

    after = load_folder(tmp_path).settings.model
    assert (after.name, after.api_key) == ("new", None)
    assert after.options == before.options
    assert "# Cheap" in (tmp_path / "walkon.yaml").read_text()


async def test_with_no_platform_the_staff_of_the_file_are_not_replaced_unseen(bot, console):
    operator = await console.signed_in(None)
    bot.core.platforms.clear()
    await bot.core.reload()

    page = await operator.press(await operator.open("/settings"), "Save", notify="U123456789")

    assert "Change the staff in walkon.yaml" in page.text
    assert "staff" not in (await bot.core.directory.get("W1")).stored.overrides


async def test_trying_a_search_covers_the_documents_that_one_may_read(console, admin):
    operator = await console.signed_in(None)

    theirs, own = [(await each.open("/knowledge/it?q=bonus+pool")).text for each in (operator, admin)]

    assert "90,000" in theirs
    assert "90,000" not in own


def test_a_key_does_not_follow_the_model_to_another_server(tmp_path):
    write_folder(tmp_path, {"walkon.yaml": {"model": {"name": "a", "api_key": "${KEY}"}}})

    editing.set_model(tmp_path, base_url="http://localhost:1/v1", name="b", api_key="")

    assert "api_key" not in yaml.safe_load((tmp_path / "walkon.yaml").read_text())["model"]


def test_a_token_cannot_add_a_line(tmp_path):
    with pytest.raises(editing.NotEdited):
        editing.set_secrets(tmp_path, {"DISCORD_TOKEN": "a\nOTHER=b"})
