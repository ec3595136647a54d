import contextlib
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bots.wording.phrasebook import Phrasebook
from personas.faults import InvalidFiles
from personas.schema import Persona
from walkon.folder.loading import is_bot_folder, load_folder, settings_schema


@pytest.fixture
def load(tmp_path):
    def load(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_folder(tmp_path)

    return load


@pytest.fixture
def with_settings(load):
    return lambda text, env="": load({"walkon.yaml": text, ".env": env, "personas/it.yaml": ""})


def test_personas_alone_make_a_bot_folder(load, tmp_path):
    assert not is_bot_folder(tmp_path)
    with pytest.raises(InvalidFiles, match="walkon init"):
        load({})
    folder = load({"personas/Ida.YML": "", "personas/.#Ida.yaml": "[", "personas/notes.txt": "["})
    assert (list(folder.cast), folder.settings, folder.warnings) == (["Ida"], settings_schema()(), ())


def test_several_personas_need_a_default_once_there_are_settings(load):
    [warning] = load({"personas/a.yaml": "", "personas/b.yaml": ""}).warnings
    assert "`a` answers" in warning.problem
    with pytest.raises(InvalidFiles, match="default_persona"):
        load({"walkon.yaml": "stream: false"})
    assert load({"walkon.yaml": "default_persona: b"}).cast.default.id == "b"


def test_unquoted_ids_are_exact(with_settings):
    text = "channels:\n  123456789012345678: it\n  0123: {listen: off}\nadmins: [<@&42>, 007]\nmonitor: off"
    loaded = with_settings(text).settings
    assert loaded.channels["123456789012345678"].persona == "it"
    assert (loaded.channels["0123"].listen, loaded.admins, loaded.monitor) == ("off", ("42", "007"), "off")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("""channels: '["C1","C2"]'""", "one `key: value` to a line"),
        ("channels: [C1, C2]", "one `key: value` to a line"),
        ("""admins: '["U1","U2"]'""", "[A, B]"),
        ("workspaces: T1, T2", "[A, B]"),
        ("admins: 1.23457E+17", "rounded"),
        ("admin: [U1]", "Did you mean `admins`?"),
        ("budgets: {tokens_per_day: 5}", "guards"),
        ("default_persona: itt", "Did you mean `it`?"),
        ("channels: {C1: {persona: hr}}", "No persona has the id `hr`"),
        ("model: {name: a, backup: b}", "under `models`"),
        ("model: {base_url: 'http://localhost/v1'}", "`model.name` is missing"),
        ("model: llama3.2", "must hold keys"),
        ("search: {embedder: {timeout: 5}}", "name` is missing"),
        ("safety: {banned: ['(']}", "regular expression"),
        ("monitor: 9464", "HOST:PORT"),
        ("slack: {http: 'localhost:99999'}", "HOST:PORT"),
        ("limits: {queue: 0}", "at least 1"),
        ("database: ${WALKON_TEST_UNSET}", "WALKON_TEST_UNSET is not set"),
    ],
)
def test_a_bad_setting_names_the_file_the_line_and_the_fix(with_settings, text, words):
    with pytest.raises(InvalidFiles) as raised:
        with_settings(f"stream: true\n{text}\n")
    [fault] = raised.value.faults
    assert str(fault).startswith("walkon.yaml:2: ")
    assert words in str(fault)


def test_an_unquoted_channel_name_is_noticed(with_settings):
    [warning] = with_settings("channels:\n  C1: it\n  #it-help: it\n  # old: it\n").warnings
    assert (warning.line, 'Write "#it-help"' in warning.fix) == (3, True)


def test_wording_names_are_checked(with_settings):
    name = min(Phrasebook().phrases())
    [warning] = with_settings(f"wording:\n  {name}: Fine\n  {name}x: Ignored").warnings
    assert (warning.line, warning.fix) == (3, f"Did you mean `{name}`?")


def test_variables_come_from_the_environment_then_the_file(with_settings, monkeypatch):
    monkeypatch.setenv("T_NAME", "real")
    text = "model:\n  name: ${T_NAME}\n  api_key: ${T_KEY}\n  timeout: ${T_WAIT:-5}\ncrisis_reply: $${kept}"
    folder = with_settings(text, env="T_NAME=file\nexport T_KEY = 'a: #${b}'\n")
    model = folder.settings.model
    assert (model.name, model.api_key.get_secret_value(), model.timeout) == ("real", "a: #${b}", 5)
    assert folder.settings.crisis_reply == "${kept}"
    assert "T_KEY" not in os.environ
    assert "a: #" not in repr(folder)


def test_a_bad_env_line_is_not_repeated(with_settings):
    with pytest.raises(InvalidFiles, match=r"\.env:3: ") as raised:
        with_settings("", env="A=1\n\nDISCORD_TOKEN hunter2\n")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_files_saved_on_windows_read_the_same(load, encoding):
    files = {
        "walkon.yaml": "crisis_reply: ${T_A}\r\n",
        ".env": "T_A=café\r\n",
        "personas/a.yaml": "name: Zoë\r\n",
    }
    folder = load({name: text.encode(encoding) for name, text in files.items()})
    assert (folder.settings.crisis_reply, folder.cast["a"].name) == ("café", "Zoë")


def test_every_fault_of_every_file_comes_at_once(load):
    with pytest.raises(InvalidFiles) as raised:
        load(
            {
                "walkon.yaml": "default_persona: a\nreply: x",
                "personas/a.yaml": "safety: x\nhandoff:\n  - b\n  - nobody\nmodel: big\ntools: [serch]",
                "personas/a.yml": "",
                "personas/b.yaml": bytes(range(256)),
            }
        )
    assert [str(fault).split(": ")[0] for fault in raised.value.faults] == [
        *(f"personas/a.yaml:{line}" for line in (1, 4, 5, 6)),
        "personas/a.yml",
        "personas/b.yaml",
        "walkon.yaml:2",
    ]


def test_a_persona_folder_brings_documents_and_tools_without_running_them(load, tmp_path):
    folder = load(
        {
            "personas/it/persona.yaml": "knowledge: [faq.md, 'shared\\a.md', gone]\ntools: [items, ping]",
            "personas/it/tools.py": "raise SystemExit\nasync def ping(): ...",
            **dict.fromkeys(
                ["personas/it/knowledge/a.md", "personas/it/faq.md", "faq.md", "shared/a.md"], ""
            ),
        }
    )
    paths = [source.path for source in folder.cast["it"].knowledge]
    assert paths == ["personas/it/faq.md", "shared/a.md", "gone", "personas/it/knowledge"]
    assert folder.cast["it"].tools_file == tmp_path / "personas/it/tools.py"
    assert ["`gone` does not exist" in warning.problem for warning in folder.warnings] == [True]


@pytest.mark.parametrize("path", ["knowledge", "knowledge/pay.md", "../hr/knowledge", "."])
def test_a_limit_on_its_own_documents_is_not_lifted(load, path):
    files = {
        "personas/hr/hr.yaml": f"knowledge: {{path: {path}, roles: R1}}",
        "personas/hr/knowledge/pay.md": "",
    }
    assert [source.roles for source in load(files).cast["hr"].knowledge] == [("R1",)]


def test_broken_python_is_reported_with_its_line(load):
    with pytest.raises(InvalidFiles, match=r"personas/it/tools\.py:2: "):
        load({"personas/it/persona.yaml": "", "personas/it/tools.py": "\ndef ("})


KEYS = [
    *settings_schema().model_fields,
    *Persona.model_fields,
    "path",
    "backup",
    "banned",
    "embedder",
    "persona",
    "say",
]
VALUES = st.recursive(
    st.sampled_from(
        ["", "a", "it", "-1", "nan", "~x", "'${A}'", "'('", '"\\0"', "x" * 300, "*a", "''", ".."]
    ),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.builds("{{{}: {} }}".format, st.sampled_from(KEYS), inner)
    ),
    max_leaves=4,
)
FILES = st.lists(st.builds("{}: {}".format, st.sampled_from(KEYS), VALUES), max_size=4).map("\n".join)


@settings(deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck))
@given(FILES | st.binary(), FILES | st.binary(), st.binary())
def test_any_folder_loads_or_is_refused_with_faults(load, walkon, persona, env):
    with contextlib.suppress(InvalidFiles):
        assert load({"walkon.yaml": walkon, "personas/it.yaml": persona, ".env": env}).cast.default.id == "it"
