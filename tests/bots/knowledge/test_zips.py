import asyncio
import errno
import io
import os
import struct
import tracemalloc
import zipfile
from unicodedata import normalize

import numpy as np
import pytest

from bots.knowledge.library import Library
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from bots.knowledge.shelf import Reader
from bots.knowledge.sources import uploads, zips
from personas.schema import Persona
from tests.fakes.documents import docx, para, zipped
from tests.fakes.pictures import without_extras

ID = "1f2e3d4c5b6a47988776655443322110"
ANYONE = Reader("w")


def notion(export, leave="Twenty days."):
    name = f"Export-{export * 8}-aaaa-bbbb-cccc-0123456789ab"
    pages = {
        f"{name}/Handbook {ID}/Leave {ID}.md": leave,
        f"{name}/Desks {ID}.csv": "Name,Floor\nAnn,2\n",
        f"{name}/Desks {ID}_all.csv": "Name,Floor\nAnn,2\nBo,3\n",
    }
    return zipped({f"{name}-Part-1.zip": zipped(pages)})


@pytest.fixture(autouse=True)
def parsed(monkeypatch):
    names = []

    async def read(_parser, name, data, on_gap=None):
        names.append(name)
        return read_document(name, data, on_gap)

    monkeypatch.setattr(Parser, "read", read)
    return names


@pytest.fixture
def start(tmp_path, database):
    async def start(files, *knowledge):
        for name, data in files.items():
            (tmp_path / "bot" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "bot" / name).write_bytes(data)
        library = Library(tmp_path / "bot", database, None)
        await library.refresh({"it": Persona(id="it", knowledge=list(knowledge))})
        return library

    return start


def passages(library, reader=ANYONE):
    shelf = library.shelf
    return [shelf.index.passages[row] for row in np.flatnonzero(shelf.visible("it", reader))]


def texts(library, reader=ANYONE):
    return {each.document: each.text for each in passages(library, reader)}


def causes(library):
    return {each.document: each.cause for each in library.shelf.skipped}


@pytest.mark.parametrize("sources", [["docs/all.zip"], ["docs", "docs/all.zip"]])
async def test_a_zip_is_read_as_a_folder(start, sources):
    files = {
        "a.md": "One.",
        "sub\\b.docx": docx(para("Two.")),
        "more.zip": zipped({"c.txt": "Three."}),
        "__MACOSX/._a.md": "Litter.",
        "bot/walkon.yaml": "model: {api_key: secret}",
        "run.sh": "true",
    }
    library = await start({"docs/all.zip": zipped(files)}, *sources)
    assert texts(library) == {
        "docs/all.zip/a.md": "One.",
        "docs/all.zip/sub/b.docx": "Two.",
        "docs/all.zip/more.zip/c.txt": "Three.",
    }
    assert causes(library) == {}
    assert "docs/all.zip" not in library.shelf.unsupported


async def test_a_copy_of_a_limited_folder_that_lies_in_a_source_is_not_opened(start):
    files = {"docs/hr/pay.md": b"Pay.", "docs/hr.zip": zipped({"hr/pay.md": "Pay."}), "docs/bad.zip": b"PK"}
    library = await start(files, "docs", {"path": "docs/hr", "roles": ["7"]})
    assert texts(library) == {}
    assert causes(library) == {}
    assert library.shelf.unsupported == ("docs/bad.zip", "docs/hr.zip")


@pytest.mark.parametrize(("stored", "written"), [("NFD", "NFC"), ("NFC", "NFD")])
async def test_a_limit_covers_a_folder_however_its_accents_are_stored(start, stored, written):
    files = {"all.zip": zipped({"a.md": "One.", normalize(stored, "Gehälter/pay.md"): "Pay."})}
    library = await start(files, "all.zip", {"path": normalize(written, "all.zip/Gehälter"), "roles": ["7"]})
    assert list(texts(library).values()) == ["One."]
    assert sorted(texts(library, Reader("w", roles=("7",))).values()) == ["One.", "Pay."]
    assert causes(library) == {}


@pytest.mark.parametrize("pattern", ["hr/**", "hr/"])
async def test_a_narrower_source_brings_back_a_folder_of_a_zip(start, pattern):
    files = {"all.zip": zipped({"a.md": "One.", "hr/pay.md": "Pay."})}
    library = await start(files, {"path": "all.zip", "exclude": pattern}, "all.zip/hr")
    assert texts(library) == {"all.zip/a.md": "One.", "all.zip/hr/pay.md": "Pay."}


async def test_a_folder_that_fails_gives_nobody_the_zip_that_lies_in_it(start, monkeypatch):
    library = await start({"docs/a.md": b"One.", "docs/hr.zip": zipped({"pay.md": "Pay."})}, "docs")
    cast = {"it": Persona(id="it", knowledge=["docs"]), "hr": Persona(id="hr", knowledge=["docs/hr.zip"])}
    await library.refresh(cast)

    def stale(path):
        raise OSError(errno.ESTALE, "Stale file handle")

    with monkeypatch.context() as patched:
        patched.setattr(os, "listdir", stale)
        await library.refresh(cast)

    assert texts(library) == {"docs/a.md": "One."}


async def test_a_named_zip_has_the_limits_of_the_folder_that_it_lies_in(start):
    files = {"hr/all.zip": zipped({"pay.md": "Pay."})}
    library = await start(files, {"path": "hr", "roles": ["7"]}, "hr/all.zip")
    assert texts(library) == {}
    assert texts(library, Reader("w", roles=("7",))) == {"hr/all.zip/pay.md": "Pay."}


async def test_mail_and_notebooks_in_a_folder_wait_for_the_extra(start, monkeypatch):
    without_extras(monkeypatch)
    library = await start({"docs/a.eml": b"Subject: Pay\n\nPay.", "docs/b.ipynb": b"{}"}, "docs")
    assert causes(library) == {}
    assert library.shelf.unsupported == ("docs/a.eml", "docs/b.ipynb")


async def test_a_notion_export_has_titles_without_ids_and_each_table_once(start):
    library = await start({"wiki.zip": notion("1")}, "wiki.zip")
    assert {each.document: each.headings[0] for each in passages(library)} == {
        f"wiki.zip/Desks {ID}_all.csv": "Desks",
        f"wiki.zip/Handbook {ID}/Leave {ID}.md": "Leave",
    }


async def test_of_a_new_export_only_what_changed_is_parsed(start, parsed):
    await start({"wiki.zip": notion("1")}, "wiki.zip")
    parsed.clear()
    library = await start({"wiki.zip": notion("2", leave="Thirty days.")}, "wiki.zip")
    assert parsed == [f"wiki.zip/Handbook {ID}/Leave {ID}.md"]
    assert texts(library)[parsed[0]] == "Thirty days."


async def test_a_confluence_export_is_cited_by_its_titles(start):
    page = "<html><title>IT : VPN</title><body><h1 id='title-heading'>IT : VPN</h1><p>Press Reconnect.</p>"
    export = zipped({"IT/VPN_98311.html": page, "IT/styles/site.css": "p {}"})
    [passage] = passages(await start({"it.zip": export}, "it.zip"))
    assert passage.title == "IT : VPN"


async def test_limits_exclusions_links_and_includes_reach_into_a_zip(start):
    files = {"a.md": '--8<-- "b.txt"', "b.txt": "Shared.", "old/c.md": "Old.", "hr/pay.md": "Pay."}
    whole = {"path": "all.zip", "exclude": ["old"], "url": "https://example.com/{stem}/"}
    library = await start({"all.zip": zipped(files)}, whole, {"path": "all.zip/hr", "roles": ["7"]})
    assert texts(library) == {"all.zip/a.md": "Shared.", "all.zip/b.txt": "Shared."}
    assert texts(library, Reader("w", roles=frozenset({"7"})))["all.zip/hr/pay.md"] == "Pay."
    assert library.shelf.url("it", passages(library)[0]) == "https://example.com/a/"
    assert causes(library) == {}


async def test_a_zip_that_is_excluded_or_missing_a_named_part(start):
    files = {"docs/old.zip": zipped({"a.md": "Old."}), "docs/bad.zip": b"PK"}
    library = await start(files, {"path": "docs", "exclude": ["*.zip"]}, "docs/old.zip/nowhere")
    assert texts(library) == {}
    assert list(causes(library)) == ["docs/old.zip/nowhere"]


async def test_no_path_leads_out_of_a_zip(start, tmp_path):
    link = zipfile.ZipInfo("link.md")
    link.external_attr = 0o120777 << 16
    files = {
        "../up.md": "Up.",
        "/root.md": "Root.",
        "a/..\\..\\b.md": "Back.",
        link: "../x",
        "ok.md": "Fine.",
    }
    library = await start({"docs/a.zip": zipped(files)}, "docs/a.zip")
    assert texts(library) == {"docs/a.zip/ok.md": "Fine."}
    assert len(causes(library)) == 4
    assert list(tmp_path.rglob("*.md")) == []


async def test_a_name_in_unmarked_utf8_is_read_as_that(start):
    data = zipped({"CafXX.md": "Open."}).replace(b"CafXX", "Café".encode())
    assert list(texts(await start({"a.zip": data}, "a.zip"))) == ["a.zip/Café.md"]


def with_field(data, offset, layout, value):
    """With one field changed in the list's entry for its only file."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(changed)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (zipped({"a.md": "Text."})[:-30], "damaged"),
        (zipped({"a.md": "Text."}, zipfile.ZIP_STORED).replace(b"Text", b"Tent"), "damaged"),
        (zipped({"in.zip": "no zip"}), "damaged"),
        (zipped({"entities.xml": "<a/>"}), "no documents"),
        (zipped({"a.md": "Text."}, zipfile.ZIP_BZIP2), "Deflate"),
        (with_field(zipped({"a.md": "Text."}), 8, "<H", 1), "encrypted"),
        (with_field(zipped({"a.md": "Text."}), 24, "<I", 3 * 2**30), "unpacks to more than 2,048 MB"),
        (zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({"a.md": "Deep."})})})}), "3 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_zip_is_refused_with_its_cause_as_a_source_and_as_an_upload(start, data, cause):
    library = await start({"a.zip": data}, "a.zip")
    [said] = causes(library).values()
    assert cause in said
    with pytest.raises(Unreadable, match=cause):
        await library.add_upload("w", "it", "a.zip", data, "ann")


async def test_files_are_counted_through_nested_zips(start, monkeypatch):
    monkeypatch.setattr(zips, "MOST_FILES", 5)
    part = zipped({"a.md": "A.", "b.md": "B."})
    library = await start({"a.zip": zipped({"1.zip": part, "2.zip": part})}, "a.zip")
    assert "more than 5 files" in causes(library)["a.zip"]


def test_a_file_that_understates_its_size_is_not_unpacked_whole():
    archive = zips.Zip(io.BytesIO(with_field(zipped({"a.md": bytes(20 * 2**20)}), 24, "<I", 10)))
    tracemalloc.start()
    with pytest.raises(Unreadable, match="damaged"):
        archive.read("a.md")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


async def test_an_uploaded_zip_is_kept_replaced_and_removed_as_one(start, caplog):
    library = await start({})
    first = zipped({"a.md": "One.", "@here/b.md": "Two.", "_here/b.md": "Three.", "bad.json": "{"})
    assert await library.add_upload("w", "it", "all.zip", first, "ann") == 3
    assert "bad.json" in caplog.text
    assert sorted(texts(await start({})).values()) == ["One.", "Three.", "Two."]
    await library.add_upload("w", "it", "all.zip", zipped({"c.md": "Four."}), "ann")
    assert texts(library) == {"uploads/all.zip/c.md": "Four."}
    await library.remove_upload("w", "it", "all.zip")
    assert texts(library) == {}


async def test_only_so_many_inner_zips_are_held_open(start, monkeypatch):
    monkeypatch.setattr(zips, "MOST_INNER_ZIPS", 1)
    part = zipped({"a.md": "A."})
    library = await start({"a.zip": zipped({"1.zip": part, "2.zip": part})}, "a.zip")
    assert list(texts(library)) == ["a.zip/1.zip/a.md"]
    assert "zips in a zip" in causes(library)["a.zip/2.zip"]


def test_a_file_that_would_be_refused_is_not_unpacked():
    archive = zips.Zip(io.BytesIO(with_field(zipped({"a.pages": "Text."}), 16, "<I", 0)))
    with pytest.raises(Unreadable, match="save it as DOCX"):
        archive.read("a.pages")


@pytest.fixture
def slow(monkeypatch):
    """An upload's time is up, and a file with "slow" in its name never ends."""

    async def read(_parser, name, data, on_gap=None):
        if "slow" in name:
            await asyncio.Event().wait()
        return read_document(name, data, on_gap)

    monkeypatch.setattr(Parser, "read", read)
    monkeypatch.setattr(uploads, "_ZIP_SECONDS", 0)


async def test_an_upload_keeps_its_pages_when_its_pictures_take_too_long(start, slow):
    library, gaps = await start({}), []
    export = zipped({"a-slow.png": "", "b-slow.png": "", "c.md": "Page."})
    await library.add_upload("w", "it", "all.zip", export, "ann", gaps.append)
    assert texts(library) == {"uploads/all.zip/c.md": "Page."}
    assert "2 of its pictures are left out" in gaps[0]


async def test_one_long_scan_does_not_outlast_an_uploads_time(start, slow):
    with pytest.raises(Unreadable, match="took over"):
        await (await start({})).add_upload("w", "it", "all.zip", zipped({"slow.pdf": ""}), "ann")
