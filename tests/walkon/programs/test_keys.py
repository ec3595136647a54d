"""`walkon keys`."""

import asyncio

import pytest
from click.testing import CliRunner

from bots.programs.keys import digest_of
from storage import api_keys, retention, workspaces
from storage.database import Database
from tests.harness import write_folder
from tests.walkon.programs.office import office
from walkon.cli.main import main


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path, office())


def walkon(folder, *arguments):
    return CliRunner().invoke(main, ["-C", str(folder), *map(str, arguments)], catch_exceptions=False)


def in_database(folder, work):
    async def run():
        async with Database.opened(folder / ".walkon/walkon.db") as database, database.write() as connection:
            return await work(connection)

    return asyncio.run(run())


def add(folder, *arguments):
    return walkon(folder, "keys", "add", *arguments).output.split()[-1]


def stored(folder, secret):
    return in_database(folder, lambda connection: api_keys.find(connection, digest_of(secret)))


def join(folder, **names):
    in_database(folder, lambda connection: workspaces.enrol(connection, "slack", names))


def test_a_key_is_printed_once_and_only_its_hash_is_kept(folder):
    secret = add(folder, "webui", "--persona", "Hana", "--role", "managers", "--per-minute", 5)

    listed = walkon(folder, "keys", "list").output

    assert listed.splitlines()[1].split() == ["webui", "terminal", "hr", "managers", "5", "never"]
    assert stored(folder, secret).name == "webui"
    assert not any(secret.encode() in file.read_bytes() for file in folder.glob(".walkon/walkon.db*"))


def test_a_removed_key_is_gone_and_its_name_is_free(folder):
    old = add(folder, "webui")

    assert "already" in walkon(folder, "keys", "add", "WebUI").output
    assert "Did you mean `webui`?" in walkon(folder, "keys", "remove", "webiu").output
    walkon(folder, "keys", "remove", "webui")

    assert stored(folder, old) is None
    assert stored(folder, add(folder, "webui"))


def test_the_only_workspace_is_taken_for_granted(folder):
    add(folder, "early")
    join(folder, T1="Acme")
    join(folder, T2="A stranger who added the bot later")

    assert stored(folder, add(folder, "app")).workspace == "T1"


def test_among_several_workspaces_one_must_be_named(folder):
    join(folder, T1="Acme", T2="Beta")

    for command in (("keys", "add", "app"), ("keys", "add", "app", "--workspace", "T3")):
        assert "one of: T1 (Acme), T2 (Beta), terminal." in walkon(folder, *command).output
    assert stored(folder, add(folder, "app", "--workspace", "beta")).workspace == "T2"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["my key"], "letters, digits"),
        (["app", "--persona", "nobody"], "no persona `nobody`"),
        (["app", "--persona", "vault"], "is hidden"),
        (["app", "--persona", "vault", "--role", ""], "--role is empty"),
    ],
)
def test_a_key_that_could_not_work_is_not_made(folder, arguments, cause):
    result = walkon(folder, "keys", "add", *arguments)

    assert result.exit_code == 1
    assert cause in result.output
    assert in_database(folder, api_keys.in_force) == []


def test_a_restore_brings_back_no_removed_key_and_loses_no_new_one(folder):
    leaked = add(folder, "leaked")
    walkon(folder, "backup", folder / "backup")
    walkon(folder, "keys", "remove", "leaked")
    new = add(folder, "new")

    assert walkon(folder, "restore", folder / "backup", "--replace").exit_code == 0

    assert stored(folder, leaked) is None
    assert stored(folder, new)


def test_a_chat_whose_conversation_is_gone_is_not_taken_up(folder):
    async def after_pruning(connection):
        await api_keys.leave_chat(connection, "api:W1:api:key:app/1", "fingerprint")
        await retention.prune(connection, traces_before=0, history_before=1)
        return await api_keys.take_up_chat(connection, "fingerprint")

    assert in_database(folder, after_pruning) is None
