"""The websites and repositories that a cast names: what their documents are called, and who has which."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from yarl import URL

from bots.knowledge.limits import Limits
from bots.knowledge.sources.addresses import is_below, page_name
from bots.knowledge.sources.excluding import Exclusions
from bots.knowledge.sources.links import Site
from bots.knowledge.sources.origin import Origin, SourceFailed
from bots.knowledge.sources.scanning import Terms
from personas.schema import KnowledgeSource, Persona

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PRIORITIES = {"high": 1, "normal": 0, "low": -1}
_ANY_ROOT = os.sep + "source"


class Mention:
    """One entry of a persona's `knowledge` that names a website or a repository."""

    def __init__(self, source: KnowledgeSource) -> None:
        self.source = source
        self._exclusions = Exclusions([(_ANY_ROOT, source)])
        if source.site:
            self._prefix, self.root = "", page_name(URL(source.site))
        else:
            self._prefix = f"git:{_repository(source)}{f'@{source.ref}' if source.ref else ''}/"
            self.root = (self._prefix + source.folder).rstrip("/")
        what = (
            source.site and self.root,
            source.git,
            source.ref,
            source.folder,
            source.headers,
            source.token,
        )
        self.key = _digest(what)
        """The same for all entries that fetch the same, whoever may then see it."""

    def name(self, path: str) -> str:
        return self._prefix + path

    def excludes(self, path: str) -> bool:
        if not self.source.exclude:
            return False
        inside = self._inside(path)
        # A page's name has lost its last slash, and may stand for a folder's own page.
        forms = (unquote(inside), f"{unquote(inside)}/index.html") if self.source.site else (inside,)
        return any(
            self._exclusions.excludes(_ANY_ROOT + os.sep + form.lstrip("/").replace("/", os.sep))
            for form in forms
            if form
        )

    def site(self, path: str, address: str) -> Site | None:
        source = self.source
        if source.site:
            return Site(url=address, path="")
        if source.url:
            return Site(url=source.url, path=self._inside(path))
        repository, ref = _repository(source), quote(source.ref or "HEAD")
        if repository.startswith("github.com/"):
            return Site(url=f"https://{repository}/blob/{ref}", path=path)
        if repository.startswith("gitlab."):
            return Site(url=f"https://{repository}/-/blob/{ref}", path=path)
        return None

    def _inside(self, path: str) -> str:
        return self.name(path)[len(self.root) :].lstrip("/")


@dataclass
class Remote:
    """A website or a repository, which is fetched once for all the entries that name it."""

    key: str
    mentions: list[Mention] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.mentions[0].root

    @property
    def refresh_seconds(self) -> float:
        return min(each.source.refresh_seconds for each in self.mentions)

    @property
    def selection(self) -> str:
        """Changes when other documents of it are wanted."""
        return _digest(sorted({each.source.exclude for each in self.mentions}))

    def excludes(self, path: str) -> bool:
        return all(each.excludes(path) for each in self.mentions)

    def origin(self, folder: Path, env: Mapping[str, str]) -> Origin:
        """Raises SourceFailed. Imports late, since most bots need neither kind."""
        source = self.mentions[0].source
        if source.site:
            from bots.knowledge.sources.website import Website

            headers = {name: _filled(value, env) for name, value in source.headers.items()}
            return Website(source.site, headers, self.excludes)
        from bots.knowledge.sources.repository import Repository

        address = source.git or ""
        return Repository(
            address if ":" in address else str(folder / os.path.expanduser(address)),  # noqa: PTH111
            ref=source.ref,
            folder=source.folder,
            token=_filled(source.token, env),
            excludes=self.excludes,
        )


def mentions_of(persona: Persona) -> list[Mention]:
    """From the widest to the narrowest."""
    found = (Mention(source) for source in persona.knowledge if source.is_remote)
    return sorted(found, key=lambda each: len(each.root))


def remotes_of(cast: Mapping[str, Persona]) -> list[Remote]:
    found: dict[str, Remote] = {}
    for persona in cast.values():
        for mention in mentions_of(persona):
            found.setdefault(mention.key, Remote(mention.key)).mentions.append(mention)
    return list(found.values())


def terms_of(name: str, site: Site | None, mentions: list[Mention]) -> Terms:
    """As for files: every limit that covers a document applies, and the narrowest priority."""
    limits, priority = Limits(), 0
    for each in mentions:
        # Many servers ignore case and escapes, and a limit must not be lost to another spelling.
        if is_below(unquote(each.root).lower(), unquote(name).lower()):
            if each.source.priority:
                priority = _PRIORITIES[each.source.priority]
            if each.source.roles:
                limits |= Limits(roles=(tuple(each.source.roles),))
            if each.source.channels:
                limits |= Limits(channels=(tuple(each.source.channels),))
    return Terms(limits=limits, site=site, priority=priority)


def _repository(source: KnowledgeSource) -> str:
    """Host and path, the same over HTTPS and SSH."""
    address = source.git or ""
    if "://" not in address:
        address = address.replace(":", "/", 1)
    return re.sub(r"^(\w+://)?([^/@]*@)?", "", address).rstrip("/").removesuffix(".git")


def _filled(text: str, env: Mapping[str, str]) -> str:
    """Secrets are filled in only here, so that a persona never holds one."""
    for name in _VARIABLE.findall(text):
        if not env.get(name):
            raise SourceFailed(f"the variable {name} is not set; add it to .env or the environment")
    return _VARIABLE.sub(lambda found: env[found[1]].strip(), text)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
