"""Reading a bot folder: its settings, its cast and its secrets."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

from pydantic import Field, create_model

from adapters.registry import Adapter, installed
from bots.config.settings import Settings
from personas.cast import Cast
from personas.decoding import NotText, decode_plain
from personas.faults import Fault, InvalidFiles, only_warnings
from personas.loader import read_persona
from personas.schema import KnowledgeSource, Persona
from personas.yaml_file import YamlFile
from personas.yaml_syntax import MAX_CHARACTERS
from walkon.folder.cross_checks import check_channel_comments, check_persona, check_settings, check_tools
from walkon.folder.env_file import ENV_FILE, parse_env

SETTINGS_FILE = "walkon.yaml"
_YAML = (".yaml", ".yml")
# A server of files would otherwise have each path in its results masked.
_NO_SECRETS = {"HOME", "PATH", "PWD", "USER", "USERPROFILE"}


@dataclass(frozen=True, kw_only=True)
class BotFolder:
    """A bot folder, read and validated."""

    path: Path
    settings: Settings
    cast: Cast
    env: Mapping[str, str] = field(repr=False)
    """The real environment over .env."""
    warnings: tuple[Fault, ...] = ()


def is_bot_folder(path: Path) -> bool:
    reader = _Reader(path)
    return bool(reader.yaml_named(path, "walkon")) or any(reader.persona_files())


def load_folder(path: Path) -> BotFolder:
    """Raises InvalidFiles with every fault of every file."""
    return _Reader(_root(path)).load()


def load_settings(path: Path) -> tuple[Path, Settings]:
    """With the folder's real path, for what must work while a persona's file is broken."""
    reader = _Reader(root := _root(path))
    return root, reader.settings_alone()


def _root(path: Path) -> Path:
    path = path.expanduser().resolve()
    if not is_bot_folder(path):
        problem = f"This is not a bot folder: it has no {SETTINGS_FILE} and no personas."
        fix = "Make one with `walkon init DIR`, or name one with `walkon -C DIR`."
        raise InvalidFiles([Fault(str(path), None, problem, fix)])
    return path


class _Reader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._faults: list[Fault] = []

    def load(self) -> BotFolder:
        env = self._env()
        text, settings_file = self._settings_file(env)
        settings = _with_secrets(settings_file.read(settings_schema()), settings_file, env)
        personas = self._personas()
        cast = {persona.id: persona for persona, _ in personas}
        check_settings(settings, settings_file, cast)
        check_channel_comments(text, settings_file)
        for persona, file in personas:
            check_persona(persona, file, cast, settings_file)
        files = [settings_file, *(file for _, file in personas)]
        warnings = only_warnings([*self._faults, *(fault for file in files for fault in file.faults)])
        return BotFolder(
            path=self._root,
            settings=settings,
            cast=Cast(cast.values(), settings.default_persona),
            env=MappingProxyType(env),
            warnings=warnings,
        )

    def settings_alone(self) -> Settings:
        _, file = self._settings_file(self._env())
        settings = file.read(settings_schema())
        only_warnings([*self._faults, *file.faults])
        return settings

    def _settings_file(self, env: Mapping[str, str]) -> tuple[str, YamlFile]:
        found = self.yaml_named(self._root, "walkon")
        text = self._text(found) if found else ""
        return text, YamlFile(text, found.name if found else SETTINGS_FILE, env)

    def _env(self) -> dict[str, str]:
        file = self._root / ENV_FILE
        # A virtual environment is sometimes called .env too.
        values, faults = parse_env(self._text(file)) if os.path.isfile(file) else ({}, [])  # noqa: PTH113
        self._faults += faults
        # Container tools pass an unset variable on as an empty one.
        return values | {name: value for name, value in os.environ.items() if value or name not in values}

    def _personas(self) -> list[tuple[Persona, YamlFile]]:
        personas: dict[str, tuple[Persona, YamlFile]] = {}
        for id, path, home in self.persona_files():
            if twin := personas.get(id.casefold()):
                self._report(path, f"{twin[1].name} already has the id `{id}`.", "Rename or remove one.")
                continue
            file = YamlFile(self._text(path), self._name(path))
            persona = self._with_documents(read_persona(id, file), file, home)
            personas[id.casefold()] = self._with_tools(persona, file, home), file
        if not personas:
            fix = "Add a file such as personas/helper.yaml; an empty one will do."
            self._report(self._root / "personas", "There are no personas.", fix)
        return list(personas.values())

    def persona_files(self) -> Iterator[tuple[str, Path, Path | None]]:
        """Each persona's id, its YAML file, and its own folder if it has one."""
        entries = self._entries(self._root / "personas")
        files = [entry for entry in entries if entry.suffix.lower() in _YAML and not entry.is_dir()]
        folders = {entry.name: entry for entry in entries if entry.is_dir()}
        for file in files:
            yield file.stem, file, folders.get(file.stem)
        for id, home in folders.items():
            if inner := self.yaml_named(home, "persona", id):
                yield id, inner, home
            elif id != "__pycache__" and all(file.stem != id for file in files):
                self._report(home, "This folder is ignored.", "Add a persona.yaml to it.", warning=True)
        for entry in entries:
            if entry.name.lower().endswith((".yaml.txt", ".yml.txt")):
                self._report(entry, "This file is ignored.", "Take .txt off its name.", warning=True)

    def yaml_named(self, folder: Path, *stems: str) -> Path | None:
        names = {stem.lower() + suffix for stem in stems for suffix in _YAML}
        found = [entry for entry in self._entries(folder) if entry.name.lower() in names]
        for extra in found[1:]:
            self._report(extra, f"{self._name(found[0])} is there too.", "Merge the two, or remove one.")
        return found[0] if found else None

    def _with_documents(self, persona: Persona, file: YamlFile, home: Path | None) -> Persona:
        sources = []
        for index, source in enumerate(persona.knowledge):
            if not source.path:
                sources.append(source)
                continue
            written = Path(os.path.expanduser(source.path))  # noqa: PTH111 (Path's raises for an unknown user)
            tried = [base / written for base in (home, self._root) if base]
            found = next(filter(os.path.exists, tried), None)
            if found is None:
                problem = f"`{source.path}` does not exist, so nothing is read from it."
                fix = "Create it, or correct the path, which starts at the bot folder."
                file.report(("knowledge", index), problem, fix, warning=True)
            sources.append(source.model_copy(update={"path": self._name(found or tried[-1])}))
        own = home / "knowledge" if home else None
        if (
            own
            and own.is_dir()
            and not any(self._accounts_for(source, own) for source in sources if source.path)
        ):
            sources.append(KnowledgeSource(path=self._name(own)))
        return persona.model_copy(update={"knowledge": tuple(sources)})

    def _accounts_for(self, source: KnowledgeSource, folder: Path) -> bool:
        """It holds the folder already, or limits a part of it, which adding the whole would undo."""
        named, whole = Path(os.path.realpath(self._root / source.path)), folder.resolve()
        is_limited = bool(source.roles or source.channels)
        return whole.is_relative_to(named) or (is_limited and named.is_relative_to(whole))

    def _with_tools(self, persona: Persona, file: YamlFile, home: Path | None) -> Persona:
        path = home / "tools.py" if home and (home / "tools.py").is_file() else None
        check_tools(persona, file, self._text(path) if path else "", self._name(path) if path else None)
        return persona.model_copy(update={"tools_file": path})

    def _entries(self, folder: Path) -> list[Path]:
        """Without hidden files, and those that editors leave while they work."""
        try:
            return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "~", "#")))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self._report(folder, f"It cannot be read: {error.strerror}.", "Check its permissions.")
            return []

    def _text(self, path: Path) -> str:
        try:
            if path.exists() and not path.is_file():
                raise NotText
            with path.open("rb") as file:
                # Enough to be over the limit in any encoding.
                return decode_plain(file.read(4 * (MAX_CHARACTERS + 2)))
        except OSError as error:
            self._report(path, f"It cannot be read: {error.strerror}.", "Check the file and its permissions.")
        except NotText:
            self._report(path, "This is not a text file.", "Save it as plain text, in UTF-8.")
        return ""

    def _name(self, path: Path) -> str:
        return (path.relative_to(self._root) if path.is_relative_to(self._root) else path).as_posix()

    def _report(self, path: Path, problem: str, fix: str, *, warning: bool = False) -> None:
        self._faults.append(Fault(self._name(path), None, problem, fix, warning))


def _with_secrets(settings: Settings, file: YamlFile, env: Mapping[str, str]) -> Settings:
    """Tells each MCP server's settings which of their values came from variables."""
    servers = {}
    for name, server in settings.mcp_servers.items():
        variables = sorted(file.variables("mcp_servers", name) - _NO_SECRETS)
        servers[name] = server.model_copy(update={"secrets": tuple(filter(None, map(env.get, variables)))})
    return settings.model_copy(update={"mcp_servers": servers})


def settings_schema() -> type[Settings]:
    """With a section for each adapter."""
    return _schema_with(tuple(installed().values()))


@cache
def _schema_with(adapters: tuple[Adapter, ...]) -> type[Settings]:
    sections: dict[str, Any] = {
        each.name: (each.settings, Field(each.settings(), description=each.settings.__doc__))
        for each in adapters
    }
    return create_model("Settings", __base__=Settings, **sections)
