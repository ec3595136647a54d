from datetime import datetime

import pytest

from bots.chat.inbound import Command, Place
from bots.commands.call import Declined
from bots.commands.catalog import COMMANDS
from bots.commands.expiry import expiry
from bots.commands.parsing import arguments, find_command
from bots.text.formatting import moment
from bots.wording.admin import AdminLines
from tests.bots.commands.using import run
from tests.harness import ADMIN, helpdesk

LINES = AdminLines()
NOW = datetime.fromisoformat("2031-03-05T10:00Z").timestamp()  # A Wednesday.


def parse(line, *, admin=True, **given):
    place = Place(platform="memory", workspace="W1", channel="C1")
    command = Command(id="c", place=place, author=ADMIN, admin=admin, line=line, arguments=given)
    action, rest = find_command(COMMANDS, command, LINES)
    return action.name, *arguments(action, command, rest, LINES).values()


@pytest.mark.parametrize(
    ("line", "parsed"),
    [
        ("", ("help",)),
        ("  BIND   Resume Builder ", ("bind", "Resume Builder")),
        ('bind "Resume Builder"', ("bind", "Resume Builder")),
        (
            "docs search “Front Desk” what's the users' guide?",
            ("docs search", "Front Desk", "what's the users' guide?"),
        ),
        ("docs search 'Ida's desk' vpn", ("docs search", "Ida's desk", "vpn")),
        ('docs search it "quoted" and "more"', ("docs search", "it", '"quoted" and "more"')),
        ('docs search it an "open quote\nand a line', ("docs search", "it", 'an "open quote\nand a line')),
        ("docs remove `hr` `Leave policy.pdf`", ("docs remove", "hr", "Leave policy.pdf")),
        ("listen ALL escalate", ("listen", "all", "escalate")),
        ("listen off", ("listen", "off", "")),
        ("faq", ("faq list", "")),
    ],
)
def test_a_typed_line(line, parsed):
    assert parse(line) == parsed


def test_arguments_that_the_platform_has_parsed_stay_as_they_are():
    assert parse("ask", admin=False, question='"Hi"') == ("ask", '"Hi"')


@pytest.mark.parametrize(
    ("line", "admin", "fix"),
    [
        ("bnid it", True, "Did you mean `/walkon-admin bind PERSONA`?"),
        ("bind it", False, "Did you mean `/walkon-admin bind PERSONA`?"),
        ("forget me", False, "Did you mean `/walkon forget-me`?"),
        ("docs ad it", True, "Did you mean `/walkon-admin docs add PERSONA [ADDRESS]`?"),
        ("docs upload", True, "`/walkon-admin docs add PERSONA [ADDRESS]`"),
        ("where is the printer", False, "/walkon ask"),
        ("bind", True, "The persona is missing. Usage: `/walkon-admin bind PERSONA`"),
        ("listen mentions", True, "Did you mean `mention`?"),
        ("unbind now", True, "takes nothing more"),
    ],
)
def test_a_mistake_names_its_fix(line, admin, fix):
    with pytest.raises(Declined) as declined:
        parse(line, admin=admin)

    assert fix in str(declined.value)


@pytest.mark.parametrize(
    ("typed", "at"),
    [
        ("3 pm", "03-05T15:00"),
        ("until 3PM", "03-05T15:00"),
        ("9am", "03-06T09:00"),
        ("12 a.m.", "03-06T00:00"),
        ("noon", "03-05T12:00"),
        ("2h", "03-05T12:00"),
        ("in 1 hour and 30 minutes", "03-05T11:30"),
        ("1h30m", "03-05T11:30"),
        ("2 hrs", "03-05T12:00"),
        ("midnight", "03-06T00:00"),
        ("15.30 CET", "03-05T14:30"),
        ("a week", "03-12T10:00"),
        ("tomorrow", "03-06T23:59"),
        ("tomorrow at 8:15", "03-06T08:15"),
        ("Friday 9.30am", "03-07T09:30"),
        ("wed 9am", "03-12T09:00"),
        ("next wednesday", "03-12T23:59"),
        ("15:00 CET", "03-05T14:00"),
        ("3pm UTC+5:30", "03-06T09:30"),
        ("15:00-02:00", "03-05T17:00"),
        ("1 July 9am Europe/Paris", "07-01T07:00"),
        ("March 31st", "03-31T23:59"),
        ("2031-04-01", "04-01T23:59"),
        ("2031-04-01T08:00Z", "04-01T08:00"),
        (moment(NOW + 60), "03-05T10:01"),
    ],
)
def test_an_expiry_as_people_write_it(typed, at):
    assert expiry(typed, NOW, LINES) == datetime.fromisoformat(f"2031-{at}Z").timestamp()


@pytest.mark.parametrize(
    "typed",
    [
        *("soon", "3", "13 pm", "25:00", "2031-02-30", "3pm Mars/Base", "2020-01-01", "0h", "at"),
        *("04/05/2031", "04/05/2031 15:00", "11-08-2031"),
    ],
)
def test_an_unclear_or_past_expiry_is_not_guessed(typed):
    with pytest.raises(Declined):
        expiry(typed, NOW, LINES)


@pytest.mark.parametrize(
    ("now", "typed", "at"),
    [
        ("07-07T11:30", "3pm Europe/Paris", "07-07T13:00"),
        ("03-05T16:00", "9am America/New_York", "03-06T14:00"),
        ("01-31T20:00", "3 pm", "02-01T15:00"),
        ("01-31T20:00", "15:00 CET", "02-01T14:00"),
    ],
)
def test_a_time_with_no_day_is_the_next_such_time(now, typed, at):
    now, at = (datetime.fromisoformat(f"2031-{each}Z").timestamp() for each in (now, at))
    assert expiry(typed, now, LINES) == at


@pytest.mark.parametrize("command", ["setup notify", "forget"])
async def test_a_channel_is_not_taken_for_people(bot, command):
    for typed in ("HR", "<#C024BE91L>"):
        assert "is not an id" in await run(bot, f"/walkon-admin {command} {typed}")
    assert "is not an id" not in await run(bot, f"/walkon-admin {command} <@U024BE7LH>")


async def test_a_persona_is_found_after_an_at_sign_and_half_a_name_gets_a_hint(start_bot):
    bot = await start_bot(helpdesk(persona={"name": "Front Desk"}))

    assert "**Front Desk** answers" in await run(bot, "/walkon-admin bind @Front Desk")
    assert "write `it`" in await run(bot, "/walkon-admin docs search Front Desk vpn")
