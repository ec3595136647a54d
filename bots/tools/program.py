"""A persona's tools.py together with the files that it imports from its folder.

They are kept off `sys.path`: two personas may each have a helpers.py, and a storage.py must not take the
place of Walkon's own.
"""

import ast
import builtins
import hashlib
import importlib.util
import json
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from bots.tools.declaring import READ_SECRET
from personas.decoding import decode

Environment = Callable[[], Mapping[str, str]]


@dataclass(frozen=True, kw_only=True)
class _Source:
    path: Path
    text: str
    code: CodeType
    package: str
    """In which its relative imports start."""


class Program:
    """One reading of a persona's code. It never changes: an edit makes a new one."""

    def __init__(self, path: Path, env: Environment) -> None:
        self.path = path
        self.version = ""
        """The same on each machine that has the same code."""
        self._env = env
        self._root = f"walkon_tools_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
        self._sources: dict[str, _Source] = {}
        self._stamps: dict[Path, object] = {}
        """Also of the files that were looked for in vain, since making one changes what an import means."""
        self._variables: dict[str, str | None] = {}
        self._modules = {"": ModuleType(self._root)}
        self._importing = threading.RLock()
        self._builtins = vars(builtins) | {"__import__": self._import, READ_SECRET: self._secret}

    def run(self) -> ModuleType:
        """Raises whatever the code raises."""
        self._add(self.path.stem, self.path)
        texts = sorted((name, source.text) for name, source in self._sources.items())
        self.version = hashlib.sha256(json.dumps(texts).encode()).hexdigest()
        return self._module(self.path.stem)

    @property
    def is_current(self) -> bool:
        env = self._env()
        return all(env.get(name) == value for name, value in self._variables.copy().items()) and all(
            _stamp(path) == stamp for path, stamp in self._stamps.copy().items()
        )

    @property
    def secrets(self) -> list[str]:
        """Those that the code has read so far."""
        return [value for value in self._variables.copy().values() if value]

    def where(self, error: BaseException | None = None) -> str:
        """The last line of the persona's own that the error passed through."""
        own = {str(path) for path in self._stamps.copy()}
        frames = traceback.extract_tb(error.__traceback__) if error else ()
        places = [(frame.filename, frame.lineno) for frame in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        file, line = next((each for each in reversed(places) if each[0] in own), (str(self.path), None))
        name = "/".join((*self.path.parts[-3:-1], *Path(file).relative_to(self.path.parent).parts))
        return f"{name}:{line}" if line else name

    def _secret(self, name: str) -> str | None:
        value = self._variables[name] = self._env().get(name)
        return value

    def _add(self, name: str, path: Path) -> None:
        """Reads ahead all that it may import, so that the version covers an import inside a function too."""
        self._stamps[path] = _stamp(path)
        # From the source: a cached .pyc would miss a second edit within one second.
        text = "" if path.is_dir() else decode(path.read_bytes()).replace("\r\n", "\n")
        tree = ast.parse(text, str(path))
        package = name if path.is_dir() or path.stem == "__init__" else name.rpartition(".")[0]
        code = compile(tree, str(path), "exec")
        self._sources[name] = _Source(path=path, text=text, code=code, package=package)
        for imported in _imports(tree, package):
            parts = imported.split(".")
            for depth in range(1, len(parts) + 1):
                if (module := ".".join(parts[:depth])) not in self._sources:
                    if not (found := self._find(parts[:depth])):
                        break
                    self._add(module, found)

    def _find(self, parts: Sequence[str]) -> Path | None:
        folder = self.path.parent.joinpath(*parts)
        for path in (folder / "__init__.py", folder.with_name(f"{folder.name}.py")):
            if self._stamps.setdefault(path, _stamp(path)):
                return path
        self._stamps.setdefault(folder, _stamp(folder))
        # As in Python itself, a folder with no __init__.py gives way to an installed package.
        is_free = folder.is_dir() and (len(parts) > 1 or importlib.util.find_spec(parts[0]) is None)
        return folder if is_free else None

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level:
            name = _absolute(name, (globals or {})["__package__"].partition(".")[2], level)
        elif top not in self._sources:
            return builtins.__import__(name, globals, locals, fromlist or ())
        module = self._module(name)
        for item in fromlist or ():
            if (inner := f"{name}.{item}".lstrip(".")) in self._sources and not hasattr(module, item):
                self._module(inner)
        return module if fromlist else self._module(top)

    def _module(self, name: str) -> ModuleType:
        with self._importing:
            if name in self._modules:
                return self._modules[name]
            if (source := self._sources.get(name)) is None:
                raise ModuleNotFoundError(f"No module named {name!r}")
            above, _, last = name.rpartition(".")
            parent = self._module(above)
            if name in self._modules:  # Its package has just imported it.
                return self._modules[name]
            module = self._modules[name] = ModuleType(f"{self._root}.{name}")
            package = f"{self._root}.{source.package}"
            vars(module).update(__file__=str(source.path), __package__=package, __builtins__=self._builtins)
            # Dataclasses and pydantic look their module up by name.
            sys.modules.update({self._root: self._modules[""], module.__name__: module})
            setattr(parent, last, module)
            try:
                exec(source.code, vars(module))
            except BaseException:
                del self._modules[name]
                delattr(parent, last)
                raise
            return module


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = _absolute(node.module or "", package, node.level) if node.level else node.module
            names = (f"{module}.{alias.name}".removesuffix(".*").lstrip(".") for alias in node.names)
            yield from filter(None, names)


def _absolute(name: str, package: str, level: int) -> str:
    parts = package.split(".") if package else []
    if level - 1 > len(parts):
        raise ImportError("A relative import cannot leave the persona's folder")
    return ".".join(filter(None, (*parts[: len(parts) - level + 1], name)))


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:
        return None
    return "folder" if path.is_dir() else (found.st_mtime_ns, found.st_size)
