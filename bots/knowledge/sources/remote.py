"""The websites and repositories that are named: what their documents are called, and who has which."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote

from yarl import URL

from bots.knowledge.sources import origin
from bots.knowledge.sources.addresses import is_below, page_name, pages_copied_by, source_keys
from bots.knowledge.sources.excluding import Exclusions, is_settings
from bots.knowledge.sources.links import Site
from bots.knowledge.sources.origin import Bounds, Origin, SourceFailed
from bots.knowledge.sources.source import Terms
from personas.schema import KnowledgeSource, Persona
from storage.remote_sources import AddedSource

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_ANY_ROOT = os.sep + "source"


class Mention:
    """An entry of `knowledge`, or an address from chat, that names a website or a repository."""

    def __init__(self, source: KnowledgeSource, persona: str = "", added: AddedSource | None = None) -> None:
        self.source = source
        self.persona = persona
        self.added = added
        self._exclusions = Exclusions([(_ANY_ROOT, source)])
        if source.site:
            self._prefix, self.root = "", page_name(URL(source.site).with_fragment(None))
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
            # Nothing that the operator or another workspace may reach is shared with this one.
            *((added.workspace,) if added else ()),
        )
        self.key = _digest(what)
        """The same for all entries that fetch the same, whoever may then see it."""

    @classmethod
    def of(cls, added: AddedSource) -> "Mention":
        """Raises ValueError if the address names no source."""
        return cls(KnowledgeSource.model_validate(source_keys(added.address)), added.persona, added)

    def name(self, path: str) -> str:
        return self._prefix + path

    def excludes(self, path: str) -> bool:
        if self.source.git and is_settings(path):
            return True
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

    def unused_patterns(self) -> set[str]:
        """Those of `exclude` that have matched no path so far."""
        return {pattern for _, pattern in self._exclusions.unused()}

    def site(self, path: str, address: str) -> Site | None:
        source = self.source
        if source.site:
            return Site(url=address, path="")
        if source.url:
            return Site(url=source.url, path=self._inside(path), mkdocs="{stem}/" in source.url)
        repository, ref = _repository(source), quote(source.ref or "HEAD")
        if not (source.git or "").startswith("http"):
            repository = re.sub(r"^([^/:]*):\d+", r"\1", repository)  # The port is that of SSH.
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
        first = self.mentions[0]
        return first.added.address if first.added else first.root

    @property
    def workspace(self) -> str:
        """The one in which it was added; empty for a source of the bot folder."""
        return added.workspace if (added := self.mentions[0].added) else ""

    @property
    def bounds(self) -> Bounds:
        return origin.FROM_CHAT if self.mentions[0].added else origin.OF_THE_FOLDER

    @property
    def refresh_seconds(self) -> float:
        return min(each.source.refresh_seconds for each in self.mentions)

    @property
    def selection(self) -> str:
        """Changes when other documents of it are wanted."""
        return _digest(sorted({each.source.exclude for each in self.mentions}))

    def excludes(self, path: str) -> bool:
        # Each is asked, so that each learns which of its patterns match.
        return all([each.excludes(path) for each in self.mentions])  # noqa: C419

    def unused_patterns(self) -> list[str]:
        return sorted(set[str]().union(*(each.unused_patterns() for each in self.mentions)))

    def origin(self, folder: Path, env: Mapping[str, str]) -> Origin:
        """Raises SourceFailed. Imports late, since most bots need neither kind."""
        source = self.mentions[0].source
        if source.site:
            from bots.knowledge.sources.website import Website

            headers = {name: _filled(value, env) for name, value in source.headers.items()}
            return Website(source.site, headers, self.excludes, self.bounds)
        from bots.knowledge.sources.repository import Repository

        address = source.git or ""
        return Repository(
            address=address if ":" in address else str(folder / os.path.expanduser(address)),  # noqa: PTH111
            ref=source.ref,
            folder=source.folder,
            token=_filled(source.token, env),
            excludes=self.excludes,
            bounds=self.bounds,
        )


def remotes_of(cast: Mapping[str, Persona], added: Iterable[AddedSource]) -> list[Remote]:
    """Those of the bot folder first."""
    mentions = [
        Mention(source, persona_id)
        for persona_id, persona in cast.items()
        for source in persona.knowledge
        if source.site or source.git
    ]
    for each in added:
        # Only a database that another version wrote can hold such a row, and it must not stop a start.
        with suppress(ValueError):
            mentions.append(Mention.of(each))
    found: dict[str, Remote] = {}
    for mention in mentions:
        found.setdefault(mention.key, Remote(mention.key)).mentions.append(mention)
    return list(found.values())


class Coverage:
    """Which of one persona's entries cover a document, however each spells the address."""

    def __init__(self, mentions: Iterable[Mention], folder: Path) -> None:
        """`mentions`: the widest first. `folder`: the bot's, from which a repository's path starts."""
        self._folder = folder
        self._roots = [
            (each, self._spot(each, each.root if each.source.site else each.source.folder))
            for each in mentions
        ]
        paths = [(root.replace("/", os.sep), each.source) for each, root in self._roots]
        self._tops = {root for root, _ in paths}
        self._exclusions = {
            ref: Exclusions([(root, source) for root, source in paths if source.ref == ref], self._tops)
            for ref in {source.ref for _, source in paths}
        }

    def excludes(self, mention: Mention, path: str) -> bool:
        """By the patterns of all entries of its branch."""
        spot = self._spot(mention, path).replace("/", os.sep)
        forms = (spot, f"{spot}{os.sep}index.html") if mention.source.site else (spot,)
        exclusions = self._exclusions[mention.source.ref]
        return any(exclusions.excludes(each) for each in forms if each not in self._tops)

    def terms(self, mention: Mention, path: str, address: str = "") -> Terms:
        """A limit holds in every branch and tag, which share most of their text. A priority does not."""
        spot = self._spot(mention, path)
        spots = (spot, *pages_copied_by(spot)) if mention.source.site else (spot,)
        covering = [each for each, root in self._roots if any(is_below(root, at) for at in spots)]
        own = [each for each in covering if each.source.ref == mention.source.ref]
        published = next((each for each in reversed(own) if each.source.url), mention)
        terms = Terms.under((each.source for each in own), published.site(path, address))
        return replace(terms, limits=Terms.under(each.source for each in covering).limits)

    def _spot(self, mention: Mention, path: str) -> str:
        source = mention.source
        if source.site:
            spot = re.sub(r"^https?://(www\.)?", "", path)
        elif source.git and (":" not in source.git or source.git.startswith("file://")):
            local = re.sub(r"^file://[^/]*", "", source.git)
            place = os.path.normpath(self._folder.absolute() / os.path.expanduser(local))  # noqa: PTH111
            spot = f"git:{place.removesuffix('.git').rstrip('/')}/{path}"
        else:
            # SSH and HTTPS have different ports.
            repository = re.sub(r"^(?:www\.)?([^/]*?)(?::\d+)?/+", r"\1/", _repository(source))
            spot = f"git:{repository}/{path}"
        # Many servers ignore case and escapes.
        return unquote(spot).lower().rstrip("/")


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
