import asyncio
import io
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image

from bots.knowledge.library import Library
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import look_at, read_document
from bots.text.secrets import mask
from personas.schema import Persona
from storage.extras import needs
from tests.fakes.documents import PAGE_PICTURE, line, pdf
from tests.fakes.pictures import drawn, saved, screenshot, without_extras

FULL = "The disk is full.\nDelete some files first."


def letters(text):
    """The model may miss a narrow space or a dot."""
    return text.replace(" ", "").replace(".", "")


def turned_by_the_camera():
    notes = Image.Exif()
    notes[0x0112], notes[0x010F] = 6, "Some Phone"
    return saved(drawn(FULL).rotate(90, expand=True), "JPEG", exif=notes, quality=90)


def recording():
    last = drawn(FULL)
    return saved(Image.new("RGB", last.size, "grey"), "GIF", save_all=True, append_images=[last])


PICTURES = {
    "dark": lambda: screenshot(FULL, ink="#ccc", ground="#1e1e1e"),
    "small": lambda: screenshot(FULL, size=10),
    "light on nothing": lambda: screenshot(FULL, ink="white", ground=(255, 255, 255, 0), mode="RGBA"),
    "16 bits": lambda: saved(
        drawn(FULL, ink=60, mode="L").convert("I").point(lambda v: v * 256).convert("I;16")
    ),
    "camera": turned_by_the_camera,
    "recording": recording,
    **{
        f"turned {angle}": lambda angle=angle: saved(
            drawn(FULL, size=22).rotate(angle, Image.BICUBIC, expand=True, fillcolor="white")
        )
        for angle in (94, 180, 266)
    },
}


@pytest.mark.parametrize("kind", PICTURES)
def test_the_text_of_an_awkward_screenshot_is_read(kind):
    assert letters(look_at(PICTURES[kind](), for_model=False).text) == letters(FULL)


def test_windows_side_by_side_are_read_apart_and_a_label_keeps_its_value():
    desk = Image.new("RGB", (520, 130), "white")
    for text, place in (
        ("Inbox\nDrafts", (0, 0)),
        (FULL, (250, 0)),
        ("Password:", (0, 90)),
        ("hunter2", (300, 90)),
    ):
        desk.paste(drawn(text), place)
    assert set(letters(look_at(saved(desk), for_model=False).text).split("\n\n")) == {
        "Inbox\nDrafts",
        letters(FULL),
        "Password:hunter2",
    }


def test_a_zero_in_a_word_of_capitals_is_a_letter_but_not_in_a_code():
    text = look_at(screenshot("DB_PASSW0RD=walrus\nStop C0DE at E4012", size=22), for_model=False).text
    assert text.startswith("DB_PASSWORD=")
    assert text.endswith("E4012")


def test_writing_in_an_alphabet_that_is_not_read_is_noticed():
    found = look_at((Path(__file__).parent / "samples" / "russian.png").read_bytes(), for_model=False)
    assert found.partly


@pytest.mark.parametrize("size", [(1, 1), (9000, 2), (2, 9000), (300, 200)])
def test_a_picture_without_text_gives_none(size):
    found = look_at(saved(Image.radial_gradient("L").resize(size)), for_model=True)
    assert found.text == ""
    assert not found.partly


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: screenshot()[:900], "damaged"),
        (lambda: b"http://127.0.0.1:1/a.png", "no picture"),
        (lambda: saved(drawn("Hi"), "EPS"), "no picture"),
        (lambda: saved(Image.new("1", (8100, 8100))), "64 million pixels"),
        (lambda: saved(Image.new("1", (14000, 14000))), "64 million pixels"),
    ],
)
def test_a_bad_picture_is_refused_with_its_cause(make, cause):
    with pytest.raises(Unreadable, match=cause):
        look_at(make(), for_model=False)


def test_a_models_copy_is_scaled_upright_and_without_the_cameras_notes(monkeypatch):
    without_extras(monkeypatch)
    notes = Image.Exif()
    notes[0x0112], notes[0x010F] = 6, "Some Phone"
    found = look_at(saved(Image.new("RGB", (4000, 3000)), "JPEG", exif=notes), for_model=True)
    assert Image.open(io.BytesIO(found.jpeg)).size == (866, 1154)
    assert b"Some Phone" not in found.jpeg


def with_scans(*texts, typed="This page is typed."):
    """A page of real text, and then a scanned page for each."""
    document = pypdfium2.PdfDocument(pdf([line(typed, 100)]))
    for text in texts:
        document.import_pages(pypdfium2.PdfDocument(saved(drawn(text), "PDF", quality=95)))
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


@pytest.fixture
def small_scans(monkeypatch):
    monkeypatch.setattr("bots.knowledge.reading.pdf.scans.MOST_PIXELS", 100_000)


def test_scanned_pages_are_read_among_typed_ones_up_to_a_limit(monkeypatch, small_scans):
    monkeypatch.setattr(formats, "MOST_SCANNED_PAGES", 1)
    gaps = []
    passages = read_document("a.pdf", with_scans("Park behind the depot.", "Too late."), gaps.append)
    assert {each.page: each.text for each in passages} == {
        1: "This page is typed.",
        2: "Park behind the depot.",
    }
    assert gaps[0].startswith("there is only a picture on p. 3; only 1 scanned")


def test_without_the_extra_scanned_pages_are_named_and_blank_ones_are_not(monkeypatch):
    without_extras(monkeypatch)
    gaps = []
    data = pdf([line("It is so.", 100)], [], [PAGE_PICTURE], [PAGE_PICTURE, line("4", 760)])
    assert [each.text for each in read_document("a.pdf", data, gaps.append)] == ["It is so."]
    assert gaps == [f"there is only a picture on p. 3, 4; {needs('ocr', 'scanned text')}"]


async def test_each_page_of_a_scan_renews_the_parsers_time(monkeypatch):
    renewed, reschedule = [], asyncio.Timeout.reschedule
    monkeypatch.setattr(asyncio.Timeout, "reschedule", lambda *given: (renewed.append(1), reschedule(*given)))
    parser = Parser()
    tiff = saved(
        drawn("Park behind the depot."), "TIFF", save_all=True, append_images=[drawn("Lunch is at noon.")]
    )
    passages = await parser.read("fax.tif", tiff)
    await parser.close()
    assert {each.page: each.text for each in passages} == {
        1: "Park behind the depot.",
        2: "Lunch is at noon.",
    }
    # Once when it begins.
    assert len(renewed) == 3


async def test_what_was_skipped_is_read_once_the_extras_are_there(
    tmp_path, database, monkeypatch, small_scans
):
    async def read(_parser, name, data, on_gap=None):
        return read_document(name, data, on_gap)

    async def shelf():
        library = Library(tmp_path, database, None)
        await library.refresh({"it": Persona(id="it", knowledge=["docs"])})
        return library.shelf

    monkeypatch.setattr(Parser, "read", read)
    files = {
        "a.rtf": rb"{\rtf1 One.}",
        "b.txt": rb"{\rtf1 Two.}",
        "c.pdf": saved(drawn("Park behind the depot."), "PDF", quality=95),
        "d.png": screenshot("Lunch is served at noon."),
        "logo.png": screenshot("Acme"),
    }
    (tmp_path / "docs").mkdir()
    for name, data in files.items():
        (tmp_path / "docs" / name).write_bytes(data)
    with monkeypatch.context() as patch:
        without_extras(patch)
        before = await shelf()
    assert ["pip install" in each.cause for each in before.skipped] == [True] * 3
    assert before.unsupported == ("docs/d.png", "docs/logo.png")

    after = await shelf()

    texts = [each.text for each in after.index.passages]
    assert texts == ["One.", "Two.", "Park behind the depot.", "Lunch is served at noon."]
    assert after.skipped == ()


def test_a_secret_in_a_picture_file_is_masked():
    [passage] = read_document("a.png", screenshot("Then sign in as shown here.\npassword: Walrus!2281"))
    assert "sign in" in passage.text
    assert "Walrus" not in passage.text


def test_a_secret_on_a_scanned_page_is_masked_and_a_typed_one_stays(small_scans):
    typed = "The guest Wi-Fi password is Otter!7734."
    data = with_scans("Then sign in as shown here.\npassword: Walrus!2281", typed=typed)
    text = " ".join(each.searched_text for each in read_document("a.pdf", data))
    assert "sign in" in text
    assert "Walrus" not in text
    assert mask(typed).text != typed
    assert typed in text
