import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from personas.faults import InvalidFiles
from personas.loader import dump_persona, parse_persona
from personas.schema import Persona


def parse(text):
    return parse_persona("help-desk", text, "p.yaml")


def clean(text):
    persona, warnings = parse(text)
    assert warnings == ()
    return persona


def faults(text):
    with pytest.raises(InvalidFiles) as raised:
        parse(text)
    return raised.value.faults


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "---\n", "system:\nknowledge:\nhandoff: ~\nscope:\n---\n"]
)
def test_an_empty_file_is_a_persona(text):
    assert clean(text) == Persona(id="help-desk", name="Help Desk")


def test_the_system_prompt_is_stripped_and_keeps_its_lines():
    assert clean("system: |\n\n  One.\n  Two.\n\n").system == "One.\nTwo."


def test_words_and_ids_stay_as_written():
    persona = clean("safety: Off\nprivate: yes\ndeflect: [{match: no, reply: 1.10}]\nstaff: {channel: 00123}")
    assert (persona.safety, persona.private, persona.staff.channel) == ("off", True, "00123")
    assert (persona.deflect[0].match, persona.deflect[0].reply) == ("no", "1.10")


def test_options_get_json_types():
    text = "options: {a: 1, b: 1e-3, c: true, d: null, stop: [no, '7', 2024-01-01], logit_bias: {50: -100}}"
    expected = {"a": 1, "b": 0.001, "c": True, "d": None, "stop": ["no", "7", "2024-01-01"]}
    assert clean(text).options == expected | {"logit_bias": {"50": -100}}


@pytest.mark.parametrize(
    "text",
    [
        "scope:\n\xa0\xa0examples:\xa0[hi]",
        "scope:\t\n\t\n  examples:\thi\t# note",
        '{"scope": {"examples": ["hi"]}}',
    ],
)
def test_pasted_spaces_inner_tabs_and_json_are_read(text):
    assert clean(text).scope.examples == ("hi",)


def test_tabs_that_indent_are_read_with_a_warning():
    persona, [warning] = parse("deflect:\n\t- match: a\n\t\treply: b")
    assert (persona.deflect[0].reply, warning.line) == ("b", 2)


def test_a_markdown_fence_is_dropped_and_lines_still_count():
    persona, [warning] = parse("```yaml\nname: Ida\ncolour: red\n```\n")
    assert (persona.name, warning.line) == ("Ida", 3)


def test_an_emoji_escaped_as_json_is_one_character():
    assert clean(r'name: "\ud83d\ude00"').name == "😀"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("name: A\ndeflect:\n  - match: a\n", 3, "Add `reply"),
        ("deflect:\n  - reply: a\n    match: '(a'", 3, "regular expression"),
        ('deflect:\n  - reply: a\n    match: "\\bhi"', 3, "single quotes"),
        ('deflect:\n  - reply: a\n    match: "\\d"', 3, "single quotes"),
        ("deflect: {reply: a, match: '((a{999}){999}){999}'}", 1, "repeats too much"),
        ("name: A\nteam: b\nname: B", 3, "already set on line 1"),
        ("name: A\nsystem: *other", 2, "alias"),
        ("name: &a A", 1, "anchor"),
        ("name: !!python/name:os.getcwd x", 1, "tag"),
        ("<<: {name: A}", 1, "merges"),
        ("privte: true", 1, "Did you mean `private`?"),
        ("Off-Limits: [a]", 1, "Did you mean `off_limits`?"),
        ("knowledge:\n  - path: a\n    role: staff", 3, "Did you mean `roles`?"),
        ("knowledge: a\nroles: [staff]", 2, "beside a `path`"),
        ("scope:\n  examples: a\n  private: true", 3, "Indent it less"),
        ("knowledge:\n  - path: a\n    channels: #hr", 3, 'Write "#hr"'),
        ("knowledge:\n  - path: a\n    channels:\n      - #hr", 4, 'Write "#hr"'),
        ("knowledge:\n  - path: a\n    channels: [#hr]\nname: A", 3, '"#name"'),
        ("knowledge: https://example.com/docs", 1, "`site: ADDRESS`"),
        ("scope:\n    examples: a\n\tout_of_scope: b", 3, "tab"),
        ("privacy: true", 1, "Did you mean `private`?"),
        ("name: A\nsystem: “Rule: be kind”", 2, "straight"),
        ("name: 'A\nteam: b\n", 1, "never closed"),
        ("name: A\nsystem: 'Don't'\n", 2, "twice"),
        ("fallback:\n  default: {input}", 2, "quotes"),
        ("fallback: Sorry", 1, "must hold keys"),
        ("- name: A", 1, "must hold keys"),
        ("name: A\n---\nname: B", 3, "second YAML document"),
        ("options: " + "[" * 5000, 1, "nested"),
        ("options: {temperature: 0,3}", 1, "decimal comma"),
        ("safety: high", 1, "`off`, `fiction`, `standard` or `strict`"),
        ("avatar: ida.png", 1, "https://"),
        ("name: " + "x" * 81, 1, "80"),
        ("team: a\nname: \x07", 2, "U+0007"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_the_file_the_line_and_the_fix(text, line, words):
    [fault] = faults(text)
    assert str(fault).startswith(f"p.yaml:{line}: ")
    assert words in str(fault)


def test_all_faults_come_at_once_in_order():
    found = faults("safety: x\nexamples:\n  - user: a\nname: a\nname: b\ndeflect: {match: '[', reply: a}")
    assert [fault.line for fault in found] == [1, 3, 5, 6]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sytem: hello", "Did you mean `system`?"),
        ("tools_file: /tmp/x.py", "ignored"),
        ("system: Ask in #it-help", "starts a comment"),
        ("options:\n  temperature: 0,3", "bare number"),
    ],
)
def test_what_is_probably_a_slip_is_a_warning(text, words):
    persona, [warning] = parse(text)
    assert words in str(warning)
    assert persona.tools_file is None


def test_curly_quotes_do_not_become_part_of_a_pattern():
    persona, [warning] = parse("deflect:\n  - match: ‘\\bhi\\b’\n    reply: Hello")
    assert (persona.deflect[0].match, warning.line) == (r"\bhi\b", 2)


def test_an_id_is_a_safe_name():
    with pytest.raises(InvalidFiles, match="cannot be a persona's id"):
        parse_persona("../x", "", "form")


def test_a_dump_holds_only_what_differs_from_the_defaults():
    text = "system: |-\n  One.\n  Two.\nknowledge:\n  - docs\nhandoff: []\n"
    assert dump_persona(clean(text + "private: false")) == text


@settings(deadline=None, database=None)
@given(st.text() | st.sampled_from(["null", "1e3", "“a”", "a #b", "\xa0a\n\xa0b", "a\n\tb", "<<", "tRue"]))
def test_a_dump_reads_back_the_same(text):
    persona = Persona(id="help-desk", name="A", system=text, prefill=text, options={"x": [text, 1.5, None]})
    assert clean(dump_persona(persona)) == persona


PIECES = [
    *Persona.model_fields,
    "match",
    "reply",
    "path",
    "say",
    "then",
    "roles",
    "null",
    "a",
    "1",
    "\\U99999999",
]
PIECES += [": ", ":\n  ", "\n", "\n  ", "- ", "? ", "---", "<<", *"[]{},'\"#&*!|>%\t\\“”("]


@settings(deadline=None, database=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text())
def test_any_text_loads_or_is_refused_with_faults(text):
    with contextlib.suppress(InvalidFiles):
        assert parse(text)[0].name


def test_the_space_that_a_removed_comment_sign_leaves_is_named():
    [fault] = faults("knowledge:\n  - docs\n tests:\n   - {say: hi}")
    assert (fault.line, fault.problem) == (3, "This line starts with one space.")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("synonyms:\nPTO: annual leave", "If it belongs to `synonyms`, indent it."),
        ("scope.examples: [pto]", "Write `scope:`, and `examples:` indented on the next line."),
    ],
)
def test_a_key_that_should_be_nested_is_told_so(text, fix):
    _, [warning] = parse(text)
    assert warning.fix == fix
