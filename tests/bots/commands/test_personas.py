from tests.bots.commands.using import ERROR, prefilled, press, run, submit, text_of
from tests.harness import helpdesk, write_folder


async def edit(bot, text, persona="it"):
    return text_of(await submit(bot, await bot.command(f"/walkon-admin persona edit {persona}"), yaml0=text))


async def test_an_edit_applies_keeps_the_documents_and_can_be_undone(bot):
    await edit(bot, "name: Ivy")
    await edit(bot, "name: Iris")
    post = await bot.ask(ERROR)
    assert (post.speaker.name, "expired" in post.text) == ("Iris", True)

    [restored] = await bot.command("/walkon-admin persona restore it")
    assert restored.files[0].content == b"name: Iris\n"
    assert "name: Ivy" in await run(bot, "/walkon-admin persona show it")

    await bot.command("/walkon-admin persona restore it")
    assert (await bot.ask(ERROR)).speaker.name == "Ida"


async def test_a_persona_is_created_bound_and_removed(bot):
    await submit(bot, await bot.command("/walkon-admin persona create head-chef"))
    await bot.command("/walkon-admin bind Head Chef")
    assert (await bot.ask("hello")).persona == "head-chef"
    assert "taken" in await run(bot, "/walkon-admin persona create IT")
    assert "cannot be an id" in await run(bot, "/walkon-admin persona create ../x")

    await bot.command("/walkon-admin persona remove head-chef")
    assert (await bot.ask("hello")).persona == "it"


async def test_what_is_invalid_or_the_folders_to_set_changes_nothing(start_bot):
    vault = {"personas/vault.yaml": {"hidden": True, "private": True, "knowledge": ["knowledge"]}}
    bot = await start_bot(helpdesk() | vault)
    faults = {
        "deflect:\n  - match: '('\n    reply: x": "it.yaml:2",
        "knowledge: [personas]": "`knowledge` can only be set in the bot folder",
        "tools: [items]": "`tools` can only",
        "specialists: [vault]": "`specialists` can only",
        "staff: {notify: ALL}": "`staff` can only",
        "options: {model: dearest}": "`options.model` can only",
        "handoff: [vault]": "`vault` is hidden",
        "handoff: [nobody]": "no persona has that id",
        "model: big": "No model is called `big`",
        "": "empty",
    }
    for text, fault in faults.items():
        assert fault in await edit(bot, text)

    assert "Keep `private: true`" in await edit(bot, "hidden: true", "vault")
    assert "Keep `hidden: true`" in await edit(bot, "private: true", "vault")
    assert "Nothing has been changed" in await run(bot, "/walkon-admin audit")


async def test_a_long_persona_is_spread_over_fields_and_loses_nothing(start_bot):
    persona = {"system": "Be brief.\n" * 200, "scope": {"examples": [f"question {n}" for n in range(120)]}}
    bot = await start_bot(helpdesk(persona=persona))
    before = (await bot.core.directory.get("W1")).cast["it"]
    form = await bot.command("/walkon-admin persona edit it")
    trimmed = {name: value.strip().replace("Ida", "Ivy") for name, value in prefilled(form).items()}

    await submit(bot, form, **trimmed)

    assert len(trimmed) == 2
    assert (await bot.core.directory.get("W1")).cast["it"] == before.model_copy(update={"name": "Ivy"})


async def test_a_persona_that_fits_no_form_goes_by_file(start_bot):
    bot = await start_bot(helpdesk(persona={"system": "Be brief.\n" * 400}))
    response = await bot.command("/walkon-admin persona edit it")
    edited = response[0].files[0].content.replace(b"Ida", b"Ivy")

    await submit(bot, await press(bot, response, "Upload"), file=("it.yaml", edited))

    persona = (await bot.core.directory.get("W1")).cast["it"]
    assert (persona.name, persona.system.count("Be brief.")) == ("Ivy", 400)


async def test_a_persona_from_chat_leaves_no_documents_behind(bot):
    await submit(bot, await bot.command("/walkon-admin persona create cook"))
    await submit(
        bot, await bot.command("/walkon-admin docs add cook"), file=("soup.md", b"# Soup\n\nBoil it.")
    )

    for command in ("remove", "restore"):
        assert "documents first" in await run(bot, f"/walkon-admin persona {command} cook")
    await bot.command("/walkon-admin docs remove cook soup.md")

    assert "is gone" in await run(bot, "/walkon-admin persona remove cook")


async def test_the_files_guards_and_options_hold_over_an_earlier_edit(bot):
    await edit(bot, "name: Ivy\noptions: {temperature: 0}")

    write_folder(bot.path, helpdesk(persona={"private": True, "options": {"model": "large"}}))
    await bot.core.reload()

    persona = (await bot.core.directory.get("W1")).cast["it"]
    assert persona.name == "Ivy"
    assert persona.private
    assert persona.options == {"temperature": 0, "model": "large"}


async def test_show_lists_every_kind_of_source_and_no_key(start_bot):
    site = {"site": "http://127.0.0.1:1/", "headers": {"Authorization": "Bearer s3cr3t"}}
    bot = await start_bot(helpdesk(persona={"knowledge": ["knowledge", {"threads": "#it-help"}]}))
    assert "threads: '#it-help'" in await run(bot, "/walkon-admin persona show it")

    write_folder(bot.path, helpdesk(persona={"knowledge": [site]}))
    await bot.core.reload()

    shown = await run(bot, "/walkon-admin persona show it")
    assert "Authorization" in shown
    assert "s3cr3t" not in shown


async def test_going_back_to_the_form_keeps_the_text_as_it_was_typed(bot):
    typed = "system: The guest wifi password is Sunny2024!\nprivate: maybe"
    refused = await submit(bot, await bot.command("/walkon-admin persona edit it"), yaml0=typed)

    assert prefilled(await press(bot, refused, "Back to the form"))["yaml0"] == typed
