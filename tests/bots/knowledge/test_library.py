import asyncio
import errno
import os

import numpy as np
import pytest
from sqlalchemy import func, select

from bots.encoders.embedder import Embedder, EncoderError
from bots.knowledge import vectors
from bots.knowledge.library import Library
from bots.knowledge.limits import Limits
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from bots.knowledge.shelf import DocumentInfo, Reader
from personas.schema import Persona
from storage.vectors import vectors as vector_table

ANYONE = Reader("w")


class Lengths:
    """An encoder whose vector can be told from its text."""

    def __init__(self, id="lengths"):
        self.id, self.seen, self.fails_after = id, [], None

    async def encode(self, texts, *, as_queries):
        if self.fails_after is not None and len(self.seen) >= self.fails_after:
            raise EncoderError("the server is down")
        self.seen += texts
        return np.array([[len(text), 1] for text in texts], np.float32)


def cast(**knowledge):
    return {id: Persona(id=id, knowledge=sources) for id, sources in knowledge.items()}


CAST = cast(it="docs")


def texts(library, reader=ANYONE, persona="it"):
    shelf = library.shelf
    return [shelf.index.passages[row].text for row in np.flatnonzero(shelf.visible(persona, reader))]


@pytest.fixture(autouse=True)
def parsed(monkeypatch):
    """The names of the files parsed, here and not in a worker, which has tests of its own."""
    names = []

    async def read(_parser, name, data, on_gap=None):
        names.append(name)
        return read_document(name, data, on_gap)

    monkeypatch.setattr(Parser, "read", read)
    return names


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / "bot" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


@pytest.fixture
def start(tmp_path, database):
    async def start(personas=CAST, encoder=None):
        library = Library(tmp_path / "bot", database, encoder and Embedder(encoder, database))
        await library.refresh(personas)
        return library

    return start


async def test_only_a_changed_file_is_read_and_embedded_again(write, start, parsed):
    path, _ = write("docs/leave.md", "20 days"), write("docs/vpn.md", "Connect.")
    library = await start(encoder=(encoder := Lengths()))
    assert (texts(library), library.shelf.embedded) == (["20 days", "Connect."], 0)
    await library.fill()
    before, times = library.shelf, path.stat()
    path.write_text("25 days")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

    assert (await library.refresh(CAST)).changed == ("docs/leave.md",)
    await library.fill()

    assert (texts(library), library.shelf.embedded) == (["25 days", "Connect."], 2)
    assert (parsed[2:], encoder.seen[2:]) == (["docs/leave.md"], ["Leave\n25 days"])
    assert before.index.passages[0].text == "20 days"
    assert not await library.refresh(CAST)


async def test_a_restart_parses_and_embeds_nothing_unless_the_model_changed(write, start, parsed):
    write("docs/a.md", "Text."), write("docs/bad.json", "{")
    await (await start(encoder=Lengths())).fill()
    parsed.clear()
    library = await start(encoder=Lengths())
    assert (texts(library), library.shelf.embedded, parsed) == (["Text."], 1, [])
    assert [each.document for each in library.shelf.skipped] == ["docs/bad.json"]
    assert (await start(encoder=Lengths("another"))).shelf.embedded == 0


async def test_a_broken_edit_keeps_the_last_good_version_and_is_reported_once(write, start):
    write("docs/faq.json", '{"Why?": "Because."}')
    library = await start()
    write("docs/faq.json", '{"Why?": ')
    (fault,) = (await library.refresh(CAST)).skipped
    assert "not valid JSON" in fault.cause and "last good version" in fault.cause
    assert not await library.refresh(CAST)
    assert texts(library) == texts(await start()) == ["Because."]


async def test_a_folder_that_cannot_be_opened_keeps_its_documents_and_their_limits(write, start, monkeypatch):
    write("docs/a.md", "One.")
    write("docs/hr/pay.md", "Pay.")
    library = await start()

    def stale(path):
        raise OSError(errno.ESTALE, "Stale file handle")

    with monkeypatch.context() as patched:
        patched.setattr(os, "listdir", stale)
        changes = await library.refresh(cast(it=["docs", {"path": "docs/hr", "roles": ["7"]}]))
        assert texts(await start()) == ["One.", "Pay."]

    assert all("Stale file handle" in each.cause and "last good" in each.cause for each in changes.skipped)
    assert len(changes.skipped) == 2
    assert texts(library) == ["One."]
    assert texts(library, Reader("w", roles=("7",))) == ["One.", "Pay."]


async def test_an_emptied_or_deleted_file_is_gone(write, start):
    write("docs/a.md", "One.")
    path = write("docs/b.md", "Two.")
    library = await start()
    write("docs/a.md", ""), path.unlink()
    assert (await library.refresh(CAST)).removed == ("docs/a.md", "docs/b.md")
    assert not library.shelf.has_documents("it", "w")


async def test_filling_survives_an_outage_and_resumes_with_vectors_aligned(write, start):
    write("docs/a.md", "\n".join(f"## H{n}\n{'x' * n}." for n in range(1, 151)))
    encoder, progress = Lengths(), []
    encoder.fails_after = 64
    library = await start(encoder=encoder)
    assert (await library.fill(), library.shelf.embedded) == ("the server is down", 64)
    encoder.fails_after = None
    write("docs/0.md", "First.")
    await asyncio.gather(
        library.fill(lambda *step: progress.append(step)), library.refresh(CAST), library.refresh(CAST)
    )
    await library.fill()
    assert len(encoder.seen) == 151 and progress[-1][0] == progress[-1][1]
    for passage, vector in library.shelf.open_passages("it"):
        assert vector[0] / vector[1] == pytest.approx(len(passage.searched_text))


async def test_stale_vectors_are_swept_after_a_while_but_not_those_in_use(
    write, start, database, monkeypatch
):
    async def stored():
        async with database.read() as connection:
            return await connection.scalar(select(func.count()).select_from(vector_table))

    library = await start(encoder=Lengths())
    for text in ("One.", "Two.", "Three.", "One."):
        write("docs/a.md", text)
        await library.refresh(CAST)
        await library.fill()
    assert await stored() == 3
    monkeypatch.setattr(vectors, "KEPT_SECONDS", -1)
    await library.refresh(CAST)
    assert (await stored(), (await start(encoder=Lengths())).shelf.embedded) == (1, 1)


async def test_hidden_files_settings_and_links_that_lead_out_are_never_read(write, start, tmp_path):
    for name in (
        "walkon.yaml",
        "personas/it.yaml",
        ".env",
        ".git/a.md",
        "docs/.draft.md",
        "docs/~$a.docx",
        "../out/a.md",
    ):
        write(name, "key: secret")
    docs = write("docs/a.md", "Open.").parent
    write("docs/logo.svg", "")
    os.mkfifo(docs / "pipe.md")
    for link, target in {
        "out.md": "../../out/a.md",
        "out": "../../out",
        "env.md": "../.env",
        "loop": ".",
    }.items():
        (docs / link).symlink_to(target)
    library = await start(cast(it=[".", ".env", "walkon.yaml", "typo"]))
    assert texts(library) == ["Open."]
    skipped = [each.document for each in library.shelf.skipped]
    assert skipped == [".env", "docs/env.md", "docs/out", "docs/out.md", "typo"]
    assert library.shelf.unsupported == ("docs/logo.svg",)


async def test_personas_share_one_copy_and_see_only_their_own(write, start, tmp_path):
    write("docs/a.md", "Shared."), write("docs/b.md", "Mine.")
    outside = write("../wiki/c.md", "Far.").resolve()
    personas = cast(it="./docs/", hr=["docs/a.md", str(outside.parent)])
    library = await start(personas)
    assert [each.document for each in library.shelf.index.passages] == [
        str(outside),
        "docs/a.md",
        "docs/b.md",
    ]
    assert (texts(library), texts(library, persona="hr")) == (["Shared.", "Mine."], ["Far.", "Shared."])
    assert library.watched_paths(personas) == (tmp_path / "bot/docs", outside.parent)


async def test_a_limited_source_inside_an_open_folder_stays_limited(write, start):
    write("docs/a.md", "Open."), write("docs/hr/b.md", "Staff.")
    pay = write("docs/hr/pay.md", "Pay.")
    (pay.parent.parent / "shortcut.md").symlink_to(pay)
    library = await start()
    limited = [
        {"path": "docs/hr", "roles": ["R1", "R2"]},
        {"path": "docs/hr/pay.md", "channels": ["#pay", "C9"]},
    ]
    await library.refresh(cast(it=["docs", *limited]))

    assert texts(library) == texts(library, Reader("w", "C9")) == ["Open."]
    assert texts(library, Reader("w", "C1", ("talk",), ("R2",))) == ["Open.", "Staff."]
    assert texts(library, Reader("w", "C1", ("old", "Pay"), ("R1",))) == ["Open.", "Staff.", "Pay."]
    shelf = library.shelf
    assert shelf.limits("it", shelf.index.passages[2]) == Limits(
        roles=(("R1", "R2"),), channels=(("#pay", "C9"),)
    )
    assert [passage.text for passage, _ in shelf.open_passages("it")] == ["Open."]


@pytest.mark.parametrize(
    ("name", "source", "url", "expected"),
    [
        ("a b/c.md", "docs", "https://x.example/d/", "https://x.example/d/a%20b/c.md#set-up"),
        ("a/c.md", "docs", "https://x.example/{stem}.html", "https://x.example/a/c.html#set-up"),
        ("a/index.md", "docs", "https://x.example/{stem}/", "https://x.example/a/#set-up"),
        ("c.md", "docs/c.md", "https://x.example/page", "https://x.example/page#set-up"),
        ("c.md", "docs", None, None),
    ],
)
async def test_a_passage_links_to_its_heading(write, start, name, source, url, expected):
    write(f"docs/{name}", "# T\n## Set up!\nText.")
    shelf = (await start(cast(it=[{"path": source, "url": url}]))).shelf
    assert shelf.url("it", shelf.index.passages[0]) == expected


async def test_an_upload_belongs_to_one_workspace_and_persona_on_every_worker(start):
    library, other = await start(), await start()
    assert await library.add_upload("w", "it", "../../faq.md", b"Old.", "U1") == 1
    await library.add_upload("w", "it", "faq.md", b"New.", "U1")
    with pytest.raises(Unreadable, match="no text"):
        await library.add_upload("w", "it", "faq.md", b" ", "U1")
    assert (await other.refresh(CAST)).added == ("uploads/faq.md",)

    assert texts(library) == texts(other) == ["New."]
    assert texts(library, Reader("elsewhere")) == texts(library, persona="hr") == []
    assert library.shelf.documents("it", "w") == [DocumentInfo("faq.md", 1, uploaded=True)]
    assert not library.shelf.open_passages("it")
    assert not await library.remove_upload("elsewhere", "it", "faq.md")
    assert await library.remove_upload("w", "it", "faq.md")
    assert texts(library) == []


PAGES = ("new.md", "new.draft.md", "Archive/a.md", "Archive/2025/b.md", "hr/archive/c.md", "#old/d.md")


@pytest.fixture
def pages(write):
    for name in PAGES:
        write(f"docs/{name}", f"Page {name}")


def left_out(library, reader=ANYONE, persona="it"):
    return {name for name in PAGES if f"Page {name}" not in texts(library, reader, persona)}


@pytest.mark.parametrize(
    ("exclude", "expected"),
    [
        *(
            (pattern, {"Archive/a.md", "Archive/2025/b.md"})
            for pattern in ("archive/**", "archive/*", "./archive", "/archive/", "archive\\**", ".\\Archive")
        ),
        *(
            (pattern, {"Archive/a.md", "Archive/2025/b.md", "hr/archive/c.md"})
            for pattern in ("archive", "archive/", "archive\\", "**/archive/**")
        ),
        ("*.draft.md", {"new.draft.md"}),
        ("hr\\archive\\c.md", {"hr/archive/c.md"}),
        ("#old", {"#old/d.md"}),
        (["archive/**", "!archive/a.md"], {"Archive/2025/b.md"}),
    ],
)
async def test_exclude_takes_patterns_as_people_write_them(pages, start, exclude, expected):
    library = await start(cast(it={"path": "docs", "exclude": exclude}))
    assert left_out(library) == expected
    assert library.shelf.unused_patterns == ()


@pytest.mark.parametrize("pattern", ["docs/archive", "!", "[z-a]", "../docs"])
async def test_a_pattern_that_matches_nothing_is_reported(pages, start, pattern):
    library = await start(cast(it={"path": "docs", "exclude": pattern}))
    assert left_out(library) == set()
    assert [each.pattern for each in library.shelf.unused_patterns] == [pattern]


async def test_excluded_files_are_neither_parsed_nor_reported(write, start, parsed, tmp_path):
    for name in ("new.md", "old/broken.pdf", "old/legacy.doc", "old/logo.png"):
        write(f"docs/{name}", "Text.")
    (tmp_path / "bot/docs/outside").symlink_to(tmp_path)
    library = await start(cast(it={"path": "docs", "exclude": ["old", "outside/"]}))
    assert parsed == ["docs/new.md"]
    assert library.shelf.skipped == ()
    assert library.shelf.unsupported == ()


async def test_a_file_that_one_persona_excludes_stays_for_another(pages, start):
    library = await start(cast(it={"path": "docs", "exclude": "new.md"}, hr="docs"))
    assert left_out(library) == {"new.md"}
    assert left_out(library, persona="hr") == set()


@pytest.mark.parametrize("narrower", ["docs/Archive/2025", "docs/Archive/2025/b.md"])
async def test_a_narrower_source_brings_back_what_it_names_with_its_limits(pages, start, narrower):
    library = await start(cast(it=[narrower, {"path": "docs", "exclude": "archive/**", "roles": "R"}]))
    assert left_out(library, Reader("w", roles=("R",))) == {"Archive/a.md"}
    assert texts(library) == []


async def test_other_patterns_still_hold_in_what_is_brought_back(pages, start):
    library = await start(cast(it=[{"path": "docs", "exclude": ["archive/**", "b.*"]}, "docs/Archive"]))
    assert left_out(library) == {"Archive/2025/b.md"}


async def test_what_a_limited_source_excludes_is_not_opened_by_a_wider_one(pages, start):
    library = await start(cast(it=["docs", {"path": "docs/hr", "exclude": "c.md", "roles": "R"}]))
    assert left_out(library) == {"hr/archive/c.md"}
    assert left_out(library, Reader("w", roles=("R",))) == {"hr/archive/c.md"}


async def test_an_edit_to_exclude_applies_at_the_next_refresh(pages, start):
    library = await start()
    await library.refresh(cast(it={"path": "docs", "exclude": "new.md"}))
    assert left_out(library) == {"new.md"}
    await library.refresh(CAST)
    assert left_out(library) == set()


async def test_the_narrowest_source_that_states_a_priority_decides(pages, start):
    sources = [
        {"path": "docs/Archive/2025", "priority": "normal"},
        {"path": "docs/Archive", "priority": "low"},
        {"path": "docs/hr", "roles": "R"},
        {"path": "docs", "priority": "high", "exclude": ["new*", "#old"]},
    ]
    shelf = (await start(cast(it=sources, hr="docs"))).shelf
    rows = zip(shelf.index.passages, shelf.priorities("it").tolist(), strict=True)
    assert {each.document: value for each, value in rows if value} == {
        "docs/Archive/a.md": -1,
        "docs/hr/archive/c.md": 1,
    }
    assert shelf.priorities("hr") is None
