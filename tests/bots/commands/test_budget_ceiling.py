import pytest

from tests.bots.commands.using import ERROR, press, run, submit, text_of
from tests.harness import helpdesk, write_folder
from walkon.folder.loading import load_folder

TOKENS = "tokens_per_workspace_per_day"


@pytest.fixture
async def capped(start_bot):
    return await start_bot(helpdesk(budgets={TOKENS: 2_000_000, "ceiling": True}))


@pytest.mark.parametrize("value", ["2000001", "3m", "none", "off"])
async def test_a_budget_cannot_be_raised_or_lifted(capped, value):
    assert f"`{TOKENS}` to 2,000,000 in" in await run(capped, f"/walkon-admin setup {TOKENS} {value}")
    assert "Nothing has been changed" in await run(capped, "/walkon-admin audit")


@pytest.mark.parametrize(
    "line", [f"{TOKENS} 0", f"{TOKENS} 2m", f"{TOKENS} default", "cost_per_user_per_day 9"]
)
async def test_a_budget_can_be_lowered_or_added(capped, line):
    assert "Saved" in await run(capped, f"/walkon-admin setup {line}")


async def test_blanking_a_budget_in_the_form_is_refused(capped):
    form = await press(capped, await capped.command("/walkon-admin setup"), "Change")

    assert "not raised or lifted" in text_of(await submit(capped, form, **{TOKENS: ""}))


async def test_a_raise_holds_until_there_is_a_ceiling(start_bot, model):
    bot = await start_bot(helpdesk(model, budgets={TOKENS: 10}))
    model.script("It has expired [1].")
    await bot.command(f"/walkon-admin setup {TOKENS} 1m")
    await bot.ask(ERROR)
    assert len(model.requests) == 1

    write_folder(bot.path, helpdesk(model, budgets={TOKENS: 10, "ceiling": True}))
    await bot.command("/walkon-admin reload")
    await bot.ask(ERROR, by="bob")

    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("budgets", "warned"),
    [
        ({TOKENS: 0}, True),
        ({TOKENS: 5, "ceiling": True}, False),
        ({TOKENS: 5, "ceiling": False}, False),
        ({}, False),
    ],
)
def test_budgets_that_admins_can_raise_are_warned_of(tmp_path, budgets, warned):
    warnings = load_folder(write_folder(tmp_path, helpdesk(budgets=budgets))).warnings

    assert any("ceiling: true" in str(warning) for warning in warnings) == warned
