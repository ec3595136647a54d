import asyncio
import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tests.harness import LEAVE_PAGE, companion, helpdesk, write_folder
from walkon.cli.main import main

pytestmark = pytest.mark.usefixtures("shortcuts")

ERROR = "What does error E4012 mean?"


def walkon(folder, *arguments, lines=()):
    typed = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    return CliRunner().invoke(main, ["-C", str(folder), *arguments], input=typed, catch_exceptions=False)


def jsonl(folder, command, *lines):
    return [json.loads(line) for line in walkon(folder, command, "--jsonl", lines=lines).stdout.splitlines()]


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path, helpdesk())


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "walkon", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint(
        {"numpy", "sklearn", "onnxruntime", "sqlalchemy", "discord", "slack_sdk", "httpx"}
    )


def test_each_line_gets_one_result_and_a_bad_line_stops_nothing(folder):
    lines = (
        {"text": ERROR},
        "not json",
        "",
        {"text": " "},
        {"text": "hi", "persona": "ti"},
        {"text": "best pizza?"},
    )

    answered, *bad, unknown = jsonl(folder, "ask", *lines)

    assert answered == {
        "persona": "it",
        "cameo": False,
        "outcome": "answered",
        "text": answered["text"],
        "model_calls": 0,
        "sources": [{"document": "knowledge/vpn.md", "title": "VPN › Error E4012"}],
    }
    assert [list(result) for result in bad] == [["error"]] * 4
    assert "no persona `ti`" in bad[3]["error"]
    assert (unknown["outcome"], unknown["sources"]) == ("unknown", [])


async def test_lines_continue_their_conversation_or_their_history_and_are_otherwise_apart(tmp_path, model):
    folder = write_folder(tmp_path, companion(model, limits={"messages_per_user_per_minute": 1}))
    model.script("Noted.", "Juniper.", "No idea.", "Maple.")
    question = "What is my laptop called?"
    lines = (
        {"text": "My laptop is called Juniper.", "conversation": "k"},
        {"text": question, "conversation": "k"},
        {"text": question},
        {"text": question, "history": [{"role": "user", "text": "My laptop is called Maple."}]},
    )

    results = await asyncio.to_thread(jsonl, folder, "ask", *lines)

    assert [result["model_calls"] for result in results] == [1, 1, 1, 1]
    assert ["called Juniper" in model.prompt(index) for index in (1, 2, 3)] == [True, False, False]
    assert "called Maple" in model.prompt(3)


def test_a_conversation_keeps_its_persona_and_its_subject(tmp_path):
    hr = {"personas/hr.yaml": {"knowledge": "hr"}, "hr/leave.md": LEAVE_PAGE}
    folder = write_folder(tmp_path, helpdesk(default_persona="it") | hr)
    first = {"text": "Are sick days paid?", "persona": "hr", "conversation": "k"}

    _, thanked = jsonl(folder, "ask", first, {"text": "thanks", "conversation": "k"})
    _, found = jsonl(folder, "search", first, {"text": "and by when?", "conversation": "k"})

    assert thanked["persona"] == "hr"
    assert found["results"][0]["title"] == "Leave › Sick days"


def test_odd_text_is_answered_and_odd_types_are_errors(folder):
    texts = (f"{ERROR}\0", "🙂", f"{ERROR} " + "The disk is slow. " * 6000)
    odd = ([], 7, {"text": None}, {"text": ["a"]}, {"text": "a", "history": "b"})

    results = jsonl(folder, "ask", *({"text": text, "conversation": 1} for text in texts), *odd)

    assert [bool(result.get("text")) for result in results] == [True] * 3 + [False] * 5
    assert "expired" in walkon(folder, "ask", f"{ERROR} \udcff").stdout


def test_ctrl_c_ends_a_run_that_waits_for_its_next_line(folder):
    # A shell has its background jobs, and so their children, ignore the signal.
    heeding = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [
        sys.executable,
        "-c",
        f"{heeding}; import walkon.__main__",
        "-C",
        str(folder),
        "ask",
        "--jsonl",
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as run:
        print(json.dumps({"text": ERROR}), file=run.stdin, flush=True)
        run.stdout.readline()

        run.send_signal(signal.SIGINT)

        assert (run.wait(timeout=60), run.stderr.read().strip()) == (1, "Aborted!")


def test_search_and_ask_respect_roles(tmp_path):
    files = helpdesk(persona={"knowledge": ["knowledge", {"path": "hr", "roles": [42]}]})
    folder = write_folder(tmp_path, files | {"hr/leave.md": LEAVE_PAGE})
    lines = ({"text": "days of annual leave"}, {"text": "days of annual leave", "roles": [42]})

    outsider, insider = jsonl(folder, "search", *lines)

    assert "hr/leave.md" not in {hit["document"] for hit in outsider["results"]}
    assert (insider["results"][0]["title"], list(insider["results"][0])) == (
        "Leave › Annual leave",
        ["document", "title", "score", "text"],
    )
    assert [result["outcome"] for result in jsonl(folder, "ask", *lines)] == ["unknown", "answered"]


def test_ask_prints_the_answer_its_source_and_why(folder):
    printed = walkon(folder, "ask", "--why", ERROR).stdout

    assert "certificate has expired" in printed
    assert "Source: VPN › Error E4012 (knowledge/vpn.md)" in printed
    assert "a script asked" in printed


def test_index_lists_what_it_skipped_and_why(folder):
    write_folder(folder, {"knowledge/broken.pdf": b"%PDF-1.4 nothing"})

    assert "1 added" in walkon(folder, "index").stdout
    again = walkon(folder, "index").stdout
    assert "0 added" in again
    assert "Skipped knowledge/broken.pdf: " in again


def test_index_names_a_gap_once_and_says_how_to_have_a_zip_read(folder):
    write_folder(folder, {"knowledge/a.md": 'Park here.\n\n--8<-- "lost.md"', "knowledge/old.zip": b"PK"})

    result = walkon(folder, "index")

    assert (result.stdout + result.stderr).count("Read only part of knowledge/a.md") == 1
    assert "A zip is read only if" in result.stdout


def test_a_faulty_folder_gives_file_line_and_no_traceback(folder):
    write_folder(folder, {"walkon.yaml": 'reply: thread\nchannels: \'["C1","C2"]\'\n'})

    result = walkon(folder, "ask", "hello")

    assert result.exit_code == 1
    assert "walkon.yaml:2" in result.stderr


def test_check_warns_of_an_exclude_pattern_that_matches_nothing(tmp_path):
    knowledge = [{"path": "knowledge", "exclude": ["vpn.md", "archiv/**"]}]
    printed = walkon(write_folder(tmp_path, helpdesk(persona={"knowledge": knowledge})), "check").stdout

    assert "`archiv/**` in `exclude` matches nothing" in printed
    assert "`vpn.md`" not in printed


def test_check_reports_each_miss_and_fails(tmp_path):
    tests = [
        {
            "say": ERROR,
            "source": "vpn.md",
            "contains": "expired",
            "then": [{"say": "thanks", "outcome": "fallback"}],
        },
        {"say": ERROR, "source": "pn.md", "outcome": "unknown", "excludes": "expired"},
    ]
    result = walkon(write_folder(tmp_path, helpdesk(persona={"tests": tests})), "check")

    assert result.exit_code == 1
    assert "1 ok, 1 failed" in result.stdout
    assert all(
        miss in result.stdout for miss in ("the source pn.md", "the outcome unknown", "Did not expect")
    )


@pytest.mark.parametrize("template", ["demo", "memoir", "advocate", "tavern"])
def test_each_bundled_cast_passes_its_own_tests(tmp_path, template):
    walkon(tmp_path, "init", "bot", "--template", template)

    result = walkon(tmp_path / "bot", "check")

    assert result.exit_code == 0, result.stdout
    assert " 0 ok" not in result.stdout
    assert "0 warnings" in result.stdout


async def test_distilling_overwrites_nothing_and_goes_on_past_a_bad_file(tmp_path, model):
    folder = write_folder(tmp_path, helpdesk(model))
    model.script("- E4012 is an expired certificate.", "- The client is Tunnelwerk.")
    arguments = ("distill", "missing.md", "knowledge/vpn.md", "knowledge/vpn.md", "--focus", "error codes")

    result = await asyncio.to_thread(walkon, folder, *arguments)

    first, second = (folder / "distilled" / name for name in ("vpn.distilled.md", "vpn.distilled-2.md"))
    assert "knowledge/vpn.md" in first.read_text()
    assert ("E4012" in first.read_text(), "Tunnelwerk" in second.read_text()) == (True, True)
    assert "error codes" in model.prompt(0)
    assert (result.exit_code, "Skipped missing.md" in result.stderr) == (1, True)


def test_the_manifest_needs_no_bot_folder(tmp_path):
    manifest = json.loads(walkon(tmp_path, "manifest").stdout)

    assert [each["command"] for each in manifest["features"]["slash_commands"]] == [
        "/walkon",
        "/walkon-admin",
    ]


def test_chat_outside_a_bot_folder_shows_a_cameo_of_the_demo_cast(tmp_path):
    command = [sys.executable, "-m", "walkon", "chat"]

    run = subprocess.run(
        command, cwd=tmp_path, input="How do I set up the VPN?\n", capture_output=True, text=True
    )

    assert (run.returncode, run.stderr) == (0, "")
    assert all(words in run.stdout for words in ("● Ida", "knowledge/it/vpn.md", "Front Desk is back."))
    assert list(tmp_path.iterdir()) == []


def test_a_line_can_take_away_the_roles_of_the_options(tmp_path):
    limited = helpdesk(persona={"knowledge": [{"path": "knowledge", "roles": "R1"}]})
    lines = [{"text": ERROR}, {"text": ERROR, "roles": None}, {"text": ERROR, "roles": []}]

    said = walkon(write_folder(tmp_path, limited), "search", "--jsonl", "--role", "R1", lines=lines).stdout

    assert [bool(json.loads(each)["results"]) for each in said.splitlines()] == [True, True, False]


def test_a_broken_persona_stops_no_backup_and_no_revoking(folder):
    walkon(folder, "keys", "add", "app")
    write_folder(folder, {"personas/it.yaml": "knowledge: ["})

    assert walkon(folder, "keys", "remove", "app").stdout == "Removed app.\n"
    assert walkon(folder, "backup", str(folder / "copy")).stdout.startswith("Wrote")


def test_a_check_leaves_nothing_in_the_way_of_a_restore(tmp_path):
    files = helpdesk(persona={"tests": [{"say": ERROR, "contains": "expired"}]})
    old, new = (write_folder(tmp_path / name, files) for name in ("old", "new"))
    walkon(old, "ask", ERROR)
    walkon(old, "backup", str(tmp_path / "copy"))

    assert walkon(new, "check").exit_code == 0
    assert walkon(new, "restore", str(tmp_path / "copy")).stdout.startswith("Restored")
