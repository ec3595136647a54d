import re
import subprocess

import pytest

from personas.loader import dump_persona, parse_persona
from walkon.folder.loading import load_folder
from walkon.folder.scaffold import TEMPLATES, ScaffoldError, cast_path, create_folder


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_template_is_a_complete_folder_with_no_warnings(tmp_path, template):
    written = create_folder(tmp_path / "bot", template=template)
    folder = load_folder(tmp_path / "bot")
    assert folder.warnings == ()
    assert folder.settings.budgets.ceiling
    assert folder.cast == load_folder(cast_path(template)).cast
    assert set(written) == {path for path in tmp_path.rglob("*") if path.is_file()}
    assert (tmp_path / "bot/.env").stat().st_mode & 0o777 == 0o600
    for persona in folder.cast.values():
        assert persona.description and persona.tests and persona.scope.examples
        assert parse_persona(persona.id, dump_persona(persona), "dump") == (persona, ())


@pytest.mark.parametrize("docs", ["my docs #1: “new”/a.md", "bot/pages/a.md"])
def test_documents_stay_where_they_are(tmp_path, docs):
    page = tmp_path / docs
    page.parent.mkdir(parents=True)
    page.write_text("# A")
    create_folder(tmp_path / "bot", docs=page.parent)
    folder = load_folder(tmp_path / "bot")
    assert [folder.path / source.path for source in folder.cast.default.knowledge] == [page.parent]
    assert folder.warnings == ()


def test_the_commented_url_works_once_uncommented(tmp_path):
    (tmp_path / "docs").mkdir()
    create_folder(tmp_path / "bot", docs=tmp_path / "docs")
    file = tmp_path / "bot/personas/helper.yaml"
    file.write_text(file.read_text().replace("# url:", "url:"))
    [source] = load_folder(tmp_path / "bot").cast.default.knowledge
    assert source.url == "https://docs.example.com/{stem}/"


def test_the_commented_settings_work_once_uncommented(tmp_path):
    (tmp_path / "a.md").touch()
    create_folder(tmp_path / "bot", docs=tmp_path / "a.md")
    file = tmp_path / "bot/walkon.yaml"
    file.write_text(re.sub(r"(?m)^# (?=[a-z]+:|  )", "", file.read_text()).replace("\nmodel:", "\nlocal:", 1))
    loaded = load_folder(tmp_path / "bot").settings
    assert loaded.channels["#help"].persona == "helper"
    assert loaded.model.name == "gpt-4o-mini"


@pytest.mark.parametrize("name", [".env", ".walkon/walkon.db", "walkon.backup"])
def test_git_ignores_what_holds_secrets_or_messages(tmp_path, name):
    create_folder(tmp_path)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    assert subprocess.run(["git", "check-ignore", "--quiet", name], cwd=tmp_path).returncode == 0


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / ".env").write_text("MINE=1")
    create_folder(tmp_path, template="memoir")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ScaffoldError, match="already exists"):
        create_folder(tmp_path)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / ".env").read_text() == "MINE=1"


def test_a_bad_request_says_what_to_do_and_writes_nothing(tmp_path):
    for options, words in [
        ({"template": "../x"}, "demo, memoir, advocate"),
        ({"docs": tmp_path / "gone"}, "does not exist"),
        ({"docs": tmp_path}, "would be inside"),
        ({"docs": tmp_path, "template": "demo"}, "not both"),
    ]:
        with pytest.raises(ScaffoldError, match=words):
            create_folder(tmp_path / "bot", **options)
    assert list(tmp_path.iterdir()) == []
