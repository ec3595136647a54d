import json
import logging
import signal

import pytest

from storage.errors import StorageError
from tests.deployment import answer, question
from tests.harness import helpdesk, write_folder
from walkon.cli.logs import PlainFormatter, ServiceFormatter


def _formatted(message, error=None, **options):
    formatter = ServiceFormatter(
        ["xoxb-12345678", "true"], **{"as_json": False, "with_text": False} | options
    )
    return formatter.format(
        logging.makeLogRecord({"msg": message, "exc_info": error and (None, error, None)})
    )


def test_secrets_are_blanked_by_value_and_by_shape():
    line = _formatted("true xoxb-12345678 postgresql://bot:hunter2@db/x /api/webhooks/12/abc-DEF?wait=1")
    assert line.endswith("true [secret] postgresql://[secret]@db/x /api/webhooks/[secret]?wait=1")


def test_a_foreign_error_shows_its_text_only_if_text_may_be_logged():
    error = StorageError("The disk is full.")
    error.__cause__ = KeyError("my diagnosis")
    assert "KeyError" in _formatted("Failed.", error)
    assert "The disk is full." in _formatted("Failed.", error)
    assert "my diagnosis" not in _formatted("Failed.", error)
    assert "my diagnosis" in _formatted("Failed.", error, with_text=True)


FORGED = "a\x1b[2J\r\nERROR b\x9b\u2028\u202ečí"
SHOWN = r"a\x1b[2J\r\nERROR b\x9b\u2028\u202ečí"


def test_escape_codes_and_line_breaks_show_as_text():
    record = logging.makeLogRecord({"msg": "Skipped %s", "args": (FORGED,)})
    assert _formatted(FORGED).endswith(SHOWN)
    assert PlainFormatter().format(record) == f"Skipped {SHOWN}"
    assert json.loads(_formatted(FORGED, as_json=True))["message"] == FORGED


@pytest.mark.parametrize("with_text", [False, True])
def test_an_errors_text_cannot_pass_for_a_line_of_the_log(with_text):
    _, *trace = _formatted("Failed.", StorageError(FORGED), with_text=with_text).splitlines()
    assert trace
    assert [line for line in trace if not (line.startswith("    ") and line.isprintable())] == []


async def test_a_run_logs_json_lines_without_text_and_stops_cleanly(site):
    bot = await site.run("--log-format", "json")
    await site.answered(site.ana.ask(site.channel, question(1)), answer(1))
    await site.answered(site.sam.mention(site.room, question(2)), answer(2))
    bot.send(signal.SIGTERM)
    assert await bot.ended() == 0

    lines = [json.loads(line) for line in bot.output.splitlines()]
    turns = [(line["platform"], line["outcome"]) for line in lines if line["logger"] == "bots.turns"]
    assert sorted(turns) == [("discord", "answered"), ("slack", "answered")]
    assert {line["level"] for line in lines} == {"info", "debug"}
    for private in ("parcel", site.discord.token, site.slack.bot_token, site.slack.app_token):
        assert private.lower() not in bot.output.lower()


async def test_the_log_follows_the_folder(start_bot):
    bot = await start_bot(helpdesk())
    handler = logging.NullHandler()
    handler.setFormatter(ServiceFormatter([], as_json=False, with_text=True))
    logging.getLogger().addHandler(handler)
    try:
        write_folder(bot.path, {".env": "SHOP_KEY=added-later-123\n"})
        await bot.core.reload()
    finally:
        logging.getLogger().removeHandler(handler)

    failed = (None, KeyError("my diagnosis"), None)
    line = handler.format(logging.makeLogRecord({"msg": "with added-later-123", "exc_info": failed}))
    assert "with [secret]" in line
    assert "my diagnosis" not in line
