"""The model-written question sets in benchmarks/data, with the documents that each is about."""

import asyncio
import json
import re
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.jsonl import read_lines
from bots.knowledge.library import Library
from bots.knowledge.search.findings import Said
from bots.knowledge.search.index import SearchIndex
from personas.schema import Persona

DATA = Path(__file__).parent / "data"
NAMES = sorted(path.parent.name for path in DATA.glob("*/queries.jsonl"))


def plain(text):
    return " ".join(re.sub(r"[`*\\]", "", text.lower()).split())


@dataclass
class Question:
    text: str
    history: list
    pages: list
    """Those that answer. Empty if none does."""
    phrases: list
    """Any of them shows that a text holds the answer. Empty: all of a right page does."""
    kind: str

    def is_on(self, passage):
        name = f"/{passage.document}"
        return any(name.endswith((f"/{page}", f"/{page}.md")) for page in self.pages)

    def is_in(self, text):
        return not self.phrases or any(plain(phrase) in plain(text) for phrase in self.phrases)

    def is_answered_by(self, passage):
        return self.is_on(passage) and self.is_in(passage.text)


def questions_of(folder):
    return [
        Question(
            text=row["text"],
            history=[Said(**said) for said in row["history"]],
            pages=row["relevant"],
            phrases=row.get("phrases", []),
            kind=row.get("kind", "plain"),
        )
        for row in read_lines(folder / "queries.jsonl")
    ]


async def index_of(name, work, database, embedder) -> SearchIndex:
    source = await asyncio.to_thread(_source, DATA / name, work / name)
    library = Library(work, database, embedder)
    try:
        await library.refresh({"reader": Persona(knowledge=[source])})
        await library.fill()
    finally:
        await library.close()
    return library.shelf.index


def _source(folder, work):
    """A persona's `knowledge` entry. A manual that is not ours is fetched with its package's source."""
    work.mkdir(parents=True, exist_ok=True)
    if (folder / "docs").is_dir():
        return str(folder / "docs")
    if (folder / "corpus.jsonl").exists():
        for row in read_lines(folder / "corpus.jsonl"):
            (work / f"{row['id']}.md").write_text(f"# {row['title']}\n\n{row['text']}", encoding="utf-8")
        return str(work)
    source = json.loads((folder / "source.json").read_text(encoding="utf-8"))
    if "path" in source:
        return str(DATA.parents[1] / source["path"])
    if not any(work.glob("*.tar.gz")):
        wanted = f"{source['package']}=={source['version']}"
        options = ["--quiet", "--no-deps", "--no-binary", source["package"], "--dest", work]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, wanted], check=True)
        with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
            archive.extractall(work / "source", filter="data")
    return {"path": str(next((work / "source").iterdir()) / source["folder"]), "exclude": source["exclude"]}
