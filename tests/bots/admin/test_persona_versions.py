"""Saving a persona: faults at their line, tests, two admins at once, and earlier versions."""

import asyncio

import pytest

from bots.admin import errors, members, personas
from tests.bots.admin.test_preview import E4012, acting
from tests.harness import helpdesk, member

OTHER = member("olga", is_admin=True)


@pytest.fixture
async def bot(start_bot):
    return await start_bot(helpdesk(persona={"tests": [E4012]}))


async def restore(actor, persona, version):
    await personas.save(actor, persona.id, await personas.text_of(actor, persona, version))


async def test_each_fault_has_its_line(bot):
    text = (
        "name: Ida\nhandoff:\n  - it\n  - nobody\nmodel: big\ntools: [items]\noptions:\n  n: 1\n  model: x\n"
    )

    with pytest.raises(errors.InvalidPersona) as raised:
        await personas.save(await acting(bot), "it", text)

    assert [fault.line for fault in raised.value.faults] == [4, 5, 6, 9]


async def test_a_failing_test_stops_a_save_unless_it_is_overruled(bot):
    admin, text = await acting(bot), "tests: [{say: hello, contains: zebra}]"

    with pytest.raises(errors.FailingTests) as raised:
        await personas.save(admin, "it", text)

    assert [each.title for each in raised.value.failing] == ["“hello”"]
    assert len(await personas.versions(admin, admin.persona("it"))) == 1
    assert (await personas.save(admin, "it", text, despite_tests=True)).outcome == "edited"


@pytest.mark.parametrize("persona", ["it", "new"])
async def test_of_two_saves_from_one_version_the_second_gets_the_firsts_text(bot, persona):
    one, other = await acting(bot), await acting(bot, OTHER)
    began = personas.version(one, persona)

    results = await asyncio.gather(
        personas.save(one, persona, "name: Ivy", based_on=began),
        personas.save(other, persona, "name: Iris", based_on=began),
        return_exceptions=True,
    )

    [refused] = [each for each in results if isinstance(each, errors.PersonaChanged)]
    now = await acting(bot)
    assert refused.theirs == personas.editable(now, now.persona(persona))
    assert refused.version == personas.version(now, persona)
    assert (await personas.save(now, persona, "name: Both", based_on=refused.version)).outcome == "edited"


async def test_a_change_to_the_file_counts_as_anothers_edit(bot):
    began = personas.version(await acting(bot), "it")
    (bot.path / "personas/it.yaml").write_text("name: Filed\nknowledge: [knowledge]")
    await bot.core.reload()

    with pytest.raises(errors.PersonaChanged):
        await personas.save(await acting(bot), "it", "name: Ivy", based_on=began)


async def test_any_version_is_restored_as_a_new_edit(bot):
    await personas.save(await acting(bot), "it", "name: Ivy")
    await personas.save(await acting(bot, OTHER), "it", "name: Iris")
    admin = await acting(bot)
    iris, ivy, filed = await personas.versions(admin, admin.persona("it"))

    await restore(admin, admin.persona("it"), ivy.id)
    await restore(await acting(bot), admin.persona("it"), filed.id)

    kept = await personas.versions(admin, admin.persona("it"))
    assert [each.text for each in kept] == [filed.text, ivy.text, iris.text, ivy.text, filed.text]
    assert [each.author_name for each in (iris, ivy, filed)] == ["Olga", "Root", ""]
    assert (await acting(bot)).workspace.cast["it"] == admin.workspace.snapshot.cast["it"]
    with pytest.raises(errors.NoSuchVersion):
        await restore(admin, admin.persona("it"), 99)


async def test_a_forgotten_author_has_no_name(bot):
    await personas.save(await acting(bot, OTHER), "it", "name: Iris")
    await members.forget(admin := await acting(bot), OTHER.id)

    assert (await personas.versions(admin, admin.persona("it")))[0].author_name == ""


async def test_a_file_with_nothing_but_documents_can_be_restored(start_bot):
    bot = await start_bot(helpdesk() | {"personas/it.yaml": {"knowledge": ["knowledge"]}})
    await personas.save(await acting(bot), "it", "name: Ivy")
    admin = await acting(bot)

    await restore(admin, admin.persona("it"), personas.FILE)

    assert (await acting(bot)).persona("it").name == "IT"
