"""The samples were written for these tests, and saved by LibreOffice and python-pptx."""

import json
import struct
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pytest

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from tests.fakes.documents import zipped
from tests.fakes.pictures import without_extras

SAMPLES = Path(__file__).parent / "samples"


def sections(name, data=None, on_gap=None):
    passages = read_document(name, data or (SAMPLES / name).read_bytes(), on_gap)
    return {each.headings[-1]: each.text for each in passages}


@pytest.mark.parametrize("name", ["guide.odt", "guide.rtf", "guide.doc", "deck.pptx"])
def test_text_and_tables_stand_under_their_headings(name):
    found = sections(name)
    assert "second class" in found["Trains"]
    assert any("Leeds" in row and "£90" in row and "Paris" not in row for row in found["Hotels"].splitlines())


@pytest.mark.parametrize("name", ["guide.odt", "guide.rtf", "guide.doc", "guide.epub"])
def test_characters_come_through_as_written(name):
    text = "\n".join(sections(name).values())
    assert "Café bills count as meals (5 * 3 < 20), see file_name_here." in text
    assert "Привет, коллеги." in text
    assert "HYPERLINK" not in text


def test_hidden_slides_and_pictures_names_are_left_out():
    text = str(sections("deck.pptx"))
    assert "Secret" not in text
    assert ".png" not in text


def deck_with(part, old, new):
    with zipfile.ZipFile(SAMPLES / "deck.pptx") as deck:
        parts = {name: deck.read(name) for name in deck.namelist()}
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


def test_speaker_notes_follow_their_own_slide():
    assert sections("deck.pptx")["Trains"].endswith("Claim within 30 days\n\nFirst class needs approval.")


def test_a_hidden_slides_notes_are_left_out():
    deck = deck_with("ppt/slides/slide2.xml", b"<p:sld ", b'<p:sld show="0" ')
    assert "class" not in str(sections("deck.pptx", deck))


def test_an_old_workbook_gives_its_faq_and_dates_but_no_hidden_sheet():
    found = sections("book.xls")
    assert list(found) == ["Where do I park?", "When is lunch?", "Rates"]
    assert "| Paris | 140 | 2026-03-01 |" in found["Rates"]


def test_a_tracked_deletion_in_rtf_does_not_join_its_replacement():
    assert sections("pay.rtf", rb"{\rtf1 Pay is {\b0 \deleted\revauthdel1 10}{\revised 20}.\par}") == {
        "Pay": "Pay is 20."
    }


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.doc", rb"{\rtf1 Book second class.\par}"),
        ("a.txt", rb"{\rtf1 Book second class.\par}"),
        ("a.rtf", b"Book second class."),
        ("a.xls", b"<html><p>Book second class.</p>"),
        (
            "a.doc",
            b"Subject: Exported From Confluence\nMIME-Version: 1.0\n"
            b"Content-Type: text/html\n\n<p>Book second class.",
        ),
        ("a.docx", (SAMPLES / "guide.doc").read_bytes()),
        ("a.pdf", (SAMPLES / "deck.pptx").read_bytes()),
    ],
    ids=range(7),
)
def test_a_file_under_another_name_is_read_as_what_it_is(name, data):
    assert any(text.startswith("Book second class") for text in sections(name, data).values())


def test_a_protected_book_is_refused():
    with pytest.raises(Unreadable, match="encrypted"):
        read_document("a.epub", zipped({"mimetype": "application/epub+zip", "META-INF/rights.xml": "<a/>"}))


def test_a_mail_is_titled_by_its_subject_and_names_its_attachments_as_unread():
    mail, gaps = EmailMessage(), []
    mail["Subject"], mail["From"], mail["Date"] = (
        "Café hours",
        "ann@example.com",
        "Mon, 02 Mar 2026 10:00:00 +0000",
    )
    mail.set_content(
        "<p>Closed on <b>Friday</b>.</p><p>Use the kitchen.</p>", subtype="html", charset="latin-1"
    )
    mail.add_attachment("Soup.", filename="menu.txt")
    assert sections("a.eml", bytes(mail), gaps.append) == {
        "Café hours": "Closed on **Friday**.\n\nUse the kitchen.\n\n(Mon, 02 Mar 2026 10:00:00 +0000)"
    }
    assert "attachments" in gaps[0]


def outlook(subject, body):
    """A compound file with two streams, each padded to the size from which it gets whole sectors."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, right, child, start, size):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, free, right, child, start, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    table = struct.pack("<18I", 0xFFFFFFFD, end, *range(3, 10), end, *range(11, 18), end)
    entries = (
        entry("Root Entry", 5, free, 1, end, 0)
        + entry("__substg1.0_0037001F", 2, 2, free, 2, 4096)
        + entry("__substg1.0_1000001F", 2, free, free, 10, 4096)
        + struct.pack("<68x3I48x", free, free, free)
    )
    streams = b"".join(text.ljust(2048).encode("utf-16-le") for text in (subject, body))
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + entries + streams


def test_an_outlook_message_is_read():
    assert sections("a.msg", outlook("Café hours", "Closed on Friday.")) == {
        "Café hours": "Closed on Friday."
    }


def test_a_notebook_gives_its_prose_and_code_without_outputs():
    cells = [
        {"cell_type": "markdown", "source": ["# Loading\n", "\n", "- one\n", "- two"]},
        {"cell_type": "code", "source": "# all rows\nload()", "outputs": [{"text": ["42 rows"]}]},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}}
    assert sections("a.ipynb", json.dumps(notebook).encode()) == {
        "Loading": "- one\n- two\n\n```python\n# all rows\nload()\n```"
    }


@pytest.mark.parametrize("name", ["a.rtf", "a.txt"])
def test_without_the_extra_its_command_is_named(monkeypatch, name):
    without_extras(monkeypatch)
    with pytest.raises(Unreadable, match=r"`formats` extra: .* install .kreuzberg"):
        read_document(name, rb"{\rtf1 Hi}")


async def test_the_converter_runs_within_the_workers_limits():
    parser = Parser()
    assert await parser.read("guide.odt", (SAMPLES / "guide.odt").read_bytes())
    await parser.close()
