import asyncio
import io
import os
import signal
import subprocess
import sys
import zipfile

import pytest

from bots.knowledge.reading import formats, parser
from bots.knowledge.reading.errors import ParserStopped, Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from tests.fakes.documents import docx, line, para, pdf


def inflating():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(formats.LARGEST_UNPACKED + 1))
    return file.getvalue()


def aliases():
    levels = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12))
    return "\n".join(["a0: &a0 x", *levels]).encode()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("scan.pdf", lambda: pdf([]), "OCR"),
        ("locked.pdf", lambda: pdf([line("Hi", 100)], encrypted=True), "encrypted"),
        ("cut.pdf", lambda: pdf([line("Hi", 100)])[:60], "damaged"),
        ("long.pdf", lambda: pdf(*[[]] * (formats.MOST_PAGES + 1)), "3,000 pages"),
        ("locked.docx", lambda: bytes.fromhex("d0cf11e0a1b11ae1"), "encrypted"),
        ("cut.xlsx", lambda: docx(para("Hi"))[:100], "damaged"),
        ("inflating.docx", inflating, "unpacks to more"),
        ("huge.txt", lambda: bytes(formats.LARGEST_TEXT + 1), "larger than 20 MB"),
        ("picture.md", lambda: bytes(range(256)) * 4, "not a text file"),
        ("cut.json", lambda: b'{\n"a": ', "line 2"),
        ("deep.json", lambda: b"[" * 100_000, "nested too deeply"),
        ("bad.yaml", lambda: b"a: b\nc: d: e", "line 2"),
        ("aliases.yaml", aliases, "aliases"),
        ("old.ppt", lambda: b"", "save it as PPTX"),
        ("old.csv", lambda: bytes.fromhex("d0cf11e0a1b11ae1"), "old Office format"),
        ("empty.docx", lambda: b"", "it is empty"),
        ("download.pdf", lambda: b"<!DOCTYPE html><p>Sign in", "web page"),
        ("cut.pptx", lambda: b"PK\x03\x04", "damaged"),
        ("junk.doc", lambda: bytes(range(256)), "damaged"),
        ("cut.ipynb", lambda: b'{"cells": [', "damaged"),
        ("all.zip", lambda: b"PK", "unpack it"),
        ("stored.pdf", lambda: b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        read_document(name, make())


@pytest.fixture
async def worker():
    worker = Parser()
    await worker.read("a.md", b"Started.")
    yield worker
    await worker.close()


async def test_a_hanging_parser_costs_one_file(worker, monkeypatch):
    os.kill(worker._process.pid, signal.SIGSTOP)
    with monkeypatch.context() as patch, pytest.raises(ParserStopped, match="took over"):
        patch.setattr(worker, "_seconds", 0.05)
        await worker.read("a.md", b"One.")
    assert (await worker.read("a.md", b"Two."))[0].text == "Two."


async def test_a_crashing_parser_costs_one_file(worker):
    os.kill(worker._process.pid, signal.SIGSTOP)
    asyncio.get_running_loop().call_later(0.01, worker._process.kill)
    with pytest.raises(ParserStopped, match="crashed"):
        await worker.read("a.md", b"One.")
    assert (await worker.read("a.md", b"Two."))[0].text == "Two."


async def test_a_cancelled_read_does_not_answer_the_next(worker):
    first = asyncio.create_task(worker.read("a.md", b"One."))
    await asyncio.sleep(0)
    first.cancel()
    assert (await worker.read("a.md", b"Two."))[0].text == "Two."


async def test_the_worker_is_reused_and_leaves_when_idle(worker, monkeypatch):
    process = worker._process
    monkeypatch.setattr(parser, "_IDLE_SECONDS", 0)
    await worker.read("a.md", b"One.")
    assert worker._process in (process, None)
    assert await process.wait() == -signal.SIGKILL


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
async def test_a_parser_cannot_take_more_than_its_memory():
    small = Parser(memory=100 * formats.MEGABYTE)
    with pytest.raises(Unreadable, match="memory"):
        await small.read("a.json", b"[" + b"[]," * 5_000_000 + b"[]]")
    await small.close()


def test_the_bot_itself_imports_no_parser():
    script = "import sys, bots.knowledge.library; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"pypdfium2", "mammoth", "openpyxl", "docutils", "bs4", "kreuzberg", "rapidocr", "cv2"} & set(
        modules.split()
    )
