import shutil
from pathlib import Path

import pytest

from bots.knowledge.library import Library
from bots.knowledge.reading import formats
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from bots.knowledge.sources import files
from personas.schema import Persona


@pytest.fixture(autouse=True)
def parsed(monkeypatch):
    names = []

    async def read(_parser, name, data, on_gap=None):
        names.append(name)
        return read_document(name, data, on_gap)

    monkeypatch.setattr(Parser, "read", read)
    return names


@pytest.fixture
def index(tmp_path, database):
    """Writes files, then starts a library on them."""

    async def index(pages, knowledge="docs"):
        for name, text in pages.items():
            (path := tmp_path / "bot" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        library = Library(tmp_path / "bot", database, None)
        await library.refresh({"it": Persona(id="it", knowledge=knowledge)})
        return library

    return index


def page(library, name="docs/a/page.md"):
    return "\n\n".join(each.text for each in library.shelf.index.passages if each.document == name)


PARTS = {
    "docs/part.inc": "Call 42.",
    "docs/_includes/note.inc": "{% include part.inc %}",
    "docs/a/long.inc": "One.\n# --8<-- [start:x]\nCall 42.\n# --8<-- [end:x]\nThree.",
    "docs/data/reusables/desk/call.md": "Call {% data variables.desk.number %}.",
    "docs/data/variables/desk.yml": "number: 42",
}


@pytest.mark.parametrize(
    "written",
    [
        '--8<-- "part.inc"',
        '--8<-- "docs/part.inc"',
        '--8<-- "long.inc:x"',
        "--8<--\npart.inc\n; other.inc\n--8<--",
        "{% include note.inc %}",
        "{% data reusables.desk.call %}",
        "{{#include long.inc:3}}",
        "{! ../part.inc !}",
        "[!INCLUDE [a](../part.inc)]",
        "---\ndesk: 42\n---\nCall {{ page.desk }}.",
    ],
)
async def test_an_include_inside_the_source_is_followed(index, written):
    library = await index(PARTS | {"docs/a/page.md": written})
    assert page(library) == "Call 42."
    assert library.shelf.partly_read == ()


async def test_an_include_in_a_code_span_is_only_an_example(index):
    written = "Write `{% include part.inc %}`."
    assert page(await index(PARTS | {"docs/a/page.md": written})) == written


@pytest.mark.parametrize(
    "target", ["../../out.md", ".hidden.md", "hr/pay.md", "old/pay.md", "page.md", "none.md"]
)
async def test_an_include_that_may_not_be_followed_is_named(index, target):
    secrets = dict.fromkeys(("out.md", "docs/.hidden.md", "docs/hr/pay.md", "docs/old/pay.md"), "Secret.")
    knowledge = [{"path": "docs", "exclude": ["old"]}, {"path": "docs/hr", "roles": ["R1"]}]
    library = await index(secrets | {"docs/a/page.md": f'Open.\n\n--8<-- "{target}"'}, knowledge)
    assert page(library) == "Open."
    assert target in library.shelf.partly_read[0].cause


async def test_an_edit_to_an_included_file_applies(index, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED_NS", -1)
    library = await index(PARTS | {"docs/a/page.md": '--8<-- "part.inc"'})
    (tmp_path / "bot/docs/part.inc").write_text("Call 43.")
    await library.refresh({"it": Persona(id="it", knowledge="docs")})
    assert page(library) == "Call 43."


async def test_includes_that_multiply_are_refused(index):
    parts = {f"docs/{at}.inc": f"{{% include {at + 1}.inc %}}" * 9 for at in range(9)}
    library = await index(parts | {"docs/a/page.md": "{% include 0.inc %}"})
    assert "add up to too much" in library.shelf.skipped[0].cause


async def test_what_is_lost_is_still_named_after_a_restart(index, parsed):
    await index({"docs/a/page.md": "Get {% data variables.app.name %} {{ site.version }}."})
    (partial,) = (await index({})).shelf.partly_read
    assert partial.cause.endswith("{% data variables.app.name %}, {{ site.version }}")
    assert parsed == ["docs/a/page.md"]


MKDOCS, OTHERS = ["name", "name_1", "-user", "cafe"], ["name", "name-1", "--user", "caf%C3%A9"]


@pytest.mark.parametrize(
    ("settings", "url", "anchors"),
    [
        ("mkdocs.yml", "{stem}.html", MKDOCS),
        ("notes", "{stem}/", MKDOCS),
        ("docusaurus.config.js", "{stem}/", OTHERS),
        ("notes", "{path}", OTHERS),
    ],
)
async def test_anchors_are_those_of_the_sites_generator(index, settings, url, anchors):
    text = "# T\n## Name\nOne.\n## Name\nTwo.\n## `--user`\nThree.\n## Café\nFour."
    knowledge = [{"path": "docs", "url": f"https://x.example/{url}"}]
    shelf = (await index({settings: "", "docs/a.md": text}, knowledge)).shelf
    assert [shelf.url("it", each).partition("#")[2] for each in shelf.index.passages] == anchors


@pytest.mark.parametrize(
    ("old", "new", "readings"),
    [("MEGABYTE =", "# A remark.\n\nMEGABYTE =", 1), ('"""Which', '"""What', 1), ("3000", "3001", 2)],
)
async def test_only_a_change_to_a_readers_code_parses_again(
    index, parsed, tmp_path, monkeypatch, old, new, readings
):
    module = Path(shutil.copytree(Path(formats.__file__).parent, tmp_path / "reading")) / "formats.py"
    monkeypatch.setattr(formats, "__file__", str(module))
    await index({"docs/a.md": "One."})
    assert old in module.read_text()
    module.write_text(module.read_text().replace(old, new, 1))
    await index({})
    assert len(parsed) == readings
