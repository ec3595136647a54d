"""A small shelf of pages, searched the way a turn searches it."""

from pathlib import PurePosixPath

import numpy as np

from bots.knowledge.reading.read import read_document
from bots.knowledge.search.finder import Finder, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.quoting import quote

PAGES = {
    "vpn": """# VPN
The VPN connects your laptop to the company network from home.
## Installing
1. Download the VPN client from the portal.
2. Sign in with your work account.
3. Approve the prompt on your phone.
## Errors
Error E-1042 means that your certificate has expired. Error E-1024 means that the licence limit was reached.
""",
    "printer": """# Printers
## Installing
Open the settings, choose Add printer, and pick the one on your floor.
## Jams
Open the rear tray and pull the paper out slowly.
""",
    "leave": "# Holidays\nEveryone gets 25 days of paid holiday a year. Five unused days carry over.",
    "password": "# Passwords\nTo reset a forgotten password, follow the link on the sign-in page.",
    "backup": "# Backups\nRun the backup tool with `--dry-run` to see what it would copy.",
}


def passages_of(pages):
    return [passage for name, text in pages.items() for passage in read_document(f"{name}.md", text.encode())]


def exchange(question, answer):
    return [Said(role="user", text=question), Said(role="assistant", text=answer)]


class Shelf:
    @classmethod
    async def of(cls, pages, embedder=None, reranker=None):
        index = SearchIndex(passages_of(pages))
        if embedder:
            index = index.with_vectors(await embedder.embed([each.searched_text for each in index.passages]))
        return cls(index, Finder(embedder, reranker))

    def __init__(self, index, finder=None):
        self.index = index
        self.finder = finder or Finder(None, None)

    async def find(self, question, *, hidden=(), **options):
        visible = np.array([page_of(each) not in hidden for each in self.index.passages], bool)
        return await self.finder.find(self.index, visible, question, **options)

    async def best(self, question, **options):
        return page_of((await self.find(question, **options)).hits[0].passage)

    async def quote(self, question, **options):
        findings = await self.find(question, **options)
        return quote(findings.query, findings.contenders)


def page_of(passage):
    return PurePosixPath(passage.document).stem
