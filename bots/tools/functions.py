"""Loading the personas' tools.py files, and loading them again when they change."""

import asyncio
import hashlib
import logging
import sys
import traceback
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType

from bots.text.secrets import mask
from bots.tools.signatures import Function, Unusable, read_function
from bots.util.tasks import in_own_thread
from personas.cast import Cast
from personas.decoding import decode
from personas.schema import BUILT_IN_TOOLS, Persona

log = logging.getLogger(__name__)

_IMPORT_SECONDS = 30


@dataclass(frozen=True, kw_only=True)
class _Loaded:
    version: object = None
    functions: dict[str, Function] = field(default_factory=dict)
    faults: tuple[str, ...] = ()


class Functions:
    """The tools of the personas' own Python files."""

    def __init__(self) -> None:
        self._loaded: dict[Path, _Loaded] = {}
        self._locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, persona: Persona) -> list[Function]:
        """Those that its `tools` names. A broken edit keeps the last good version of each."""
        path, names = persona.tools_file, _own_names(persona)
        if not (path and names):
            return []
        async with self._locks[path]:
            known, version = self._loaded.get(path, _Loaded()), (_stamp(path), names)
            if known.version != version:
                fresh = await _load_in_time(path, names)
                for fault in fresh.faults:
                    log.error("%s", fault)
                known = replace(fresh, version=version, functions=known.functions | fresh.functions)
                self._loaded[path] = known
        return [known.functions[name] for name in names if name in known.functions]


def problems(cast: Cast) -> list[str]:
    """Runs each tools.py that is in use."""
    used = [(persona.tools_file, _own_names(persona)) for persona in cast.values()]
    return [fault for path, names in used if path and names for fault in _load(path, names).faults]


def where(error: BaseException, path: Path) -> str:
    """The file, and the last of its lines that the error passed through."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    if isinstance(error, SyntaxError) and error.filename == str(path):
        lines.append(error.lineno)
    return _name(path) + (f":{lines[-1]}" if lines else "")


async def _load_in_time(path: Path, names: tuple[str, ...]) -> _Loaded:
    try:
        return await asyncio.wait_for(in_own_thread(lambda: _load(path, names)), _IMPORT_SECONDS)
    except TimeoutError:
        fault = (
            f"{_name(path)}: It did not load in {_IMPORT_SECONDS} seconds. Move slow work into a function."
        )
        return _Loaded(faults=(fault,))


def _load(path: Path, names: tuple[str, ...]) -> _Loaded:
    module = ModuleType(f"walkon_tools_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    # Dataclasses and pydantic look their module up by name.
    sys.modules[module.__name__] = module
    try:
        # From the source: a cached .pyc would miss a second edit within one second.
        exec(compile(decode(path.read_bytes()), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        cause = mask(f"{type(error).__name__}: {error}").text
        fix = "Correct it, or install what it imports in Walkon's environment."
        return _Loaded(faults=(f"{where(error, path)}: It cannot be loaded ({cause}). {fix}",))
    functions, faults = {}, []
    for name in names:
        try:
            functions[name] = read_function(name, vars(module).get(name))
        except Unusable as unusable:
            faults.append(f"{_name(path)}: `{name}` {unusable}")
    return _Loaded(functions=functions, faults=tuple(faults))


def _own_names(persona: Persona) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(persona.tools) if name not in BUILT_IN_TOOLS)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size


def _name(path: Path) -> str:
    return "/".join(path.parts[-3:])
