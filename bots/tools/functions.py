"""Loading the personas' tools.py files, and loading them again when they change."""

import asyncio
import logging
import math
import os
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from bots.text.secrets import mask
from bots.tools.declaring import Misuse
from bots.tools.program import Environment, Program
from bots.tools.signatures import AskFunction, Function, Unusable, read_ask_function, read_function
from bots.tools.tool import error_without
from bots.util.tasks import in_own_thread
from personas.cast import Cast
from personas.schema import BUILT_IN_TOOLS, Persona

log = logging.getLogger(__name__)

_IMPORT_SECONDS = 30
# What it imports may have been installed by then, or what it connects to be back.
_RETRY_SECONDS = 60


@dataclass(frozen=True)
class _Wanted:
    tools: tuple[str, ...]
    ask: str | None

    @classmethod
    def by(cls, persona: Persona) -> "_Wanted | None":
        names = (name for name in persona.tools if name not in BUILT_IN_TOOLS and "." not in name)
        wanted = cls(tuple(dict.fromkeys(names)), persona.ask)
        return wanted if wanted.tools or wanted.ask else None


@dataclass(frozen=True, kw_only=True)
class _Loaded:
    program: Program | None = None
    wanted: _Wanted | None = None
    functions: dict[str, Function] = field(default_factory=dict)
    ask: AskFunction | None = None
    faults: tuple[str, ...] = ()
    retry_at: float = math.inf


class Functions:
    """The functions of the personas' own Python files. A broken edit keeps the last good version of each."""

    def __init__(self, env: Environment = lambda: os.environ) -> None:
        self.env = env
        self._loaded: dict[Path, _Loaded] = {}
        self._locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, persona: Persona) -> list[Function]:
        """Those that its `tools` names."""
        known = (await self._current(persona)).functions
        return [known[name] for name in dict.fromkeys(persona.tools) if name in known]

    async def ask_of(self, persona: Persona) -> AskFunction | None:
        """The one that its `ask` names, unless that has never loaded."""
        known = (await self._current(persona)).ask
        return known if known and known.name == persona.ask else None

    async def _current(self, persona: Persona) -> _Loaded:
        path, wanted = persona.tools_file, _Wanted.by(persona)
        if not (path and wanted):
            return _Loaded()
        async with self._locks[path]:
            known = self._loaded.get(path, _Loaded())
            is_unchanged = known.program and known.wanted == wanted and known.program.is_current
            if not is_unchanged or known.retry_at <= time.monotonic():
                program = Program(path, self.env)
                fresh = await _load_in_time(program, wanted)
                for fault in fresh.faults:
                    if not (is_unchanged and fault in known.faults):
                        log.error("%s", fault)
                functions, ask = known.functions | fresh.functions, fresh.ask or known.ask
                known = replace(fresh, program=program, wanted=wanted, functions=functions, ask=ask)
                self._loaded[path] = known
        return known


def problems(cast: Cast, env: Environment = lambda: os.environ) -> list[str]:
    """Runs each tools.py that is in use."""
    used = [(persona.tools_file, _Wanted.by(persona)) for persona in cast.values()]
    loads = (_load(Program(path, env), wanted) for path, wanted in used if path and wanted)
    return [fault for loaded in loads for fault in loaded.faults]


async def _load_in_time(program: Program, wanted: _Wanted) -> _Loaded:
    try:
        return await asyncio.wait_for(in_own_thread(lambda: _load(program, wanted)), _IMPORT_SECONDS)
    except TimeoutError:
        fix = "Move slow work into a function."
        return _Loaded(faults=(f"{program.where()}: It did not load in {_IMPORT_SECONDS} seconds. {fix}",))


def _load(program: Program, wanted: _Wanted) -> _Loaded:
    try:
        names = vars(program.run())
    except Misuse as error:
        return _Loaded(faults=(f"{program.where(error)}: {error}",))
    except (Exception, SystemExit) as error:
        cause = mask(error_without(f"{type(error).__name__}: {error}", program.secrets)).text
        fix = "Correct it, or install what it imports in Walkon's environment."
        fault = f"{program.where(error)}: It cannot be loaded ({cause}). {fix}"
        return _Loaded(faults=(fault,), retry_at=time.monotonic() + _RETRY_SECONDS)
    functions, ask, faults = {}, None, []
    for name in wanted.tools:
        try:
            functions[name] = read_function(name, names.get(name), program)
        except Unusable as unusable:
            faults.append(f"{program.where()}: `{name}` {unusable}")
    if wanted.ask:
        try:
            ask = read_ask_function(wanted.ask, names.get(wanted.ask), program)
        except Unusable as unusable:
            faults.append(f"{program.where()}: `{wanted.ask}` {unusable}")
    return _Loaded(functions=functions, ask=ask, faults=tuple(faults))
