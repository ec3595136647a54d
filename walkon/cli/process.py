"""Settings for the whole process, which only the command line may make: a library must not."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_M_ARENA_MAX = -8
# A start makes many objects that stay, and a burst of turns many that live for a second. The default of
# 700 looks them over and over.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def prepare() -> None:
    """Call it before numpy is imported, or a thread started."""
    # The products here are small. BLAS's threads spin after each, and on busy cores hold up the event loop.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With an arena for each thread, each would keep what its largest model run has needed.
    if mallopt := _from_glibc("mallopt"):
        mallopt(_M_ARENA_MAX, 1)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Python would otherwise look over every object several times on its way out.
    atexit.register(gc.freeze)


def quickest_loop() -> "AbstractEventLoop":
    if sys.platform == "win32":
        from asyncio import new_event_loop
    else:
        from uvloop import new_event_loop
    return new_event_loop()


def collect_hardly_ever() -> None:
    """For a command that ends within seconds, before its garbage can matter."""
    gc.set_threshold(10 * _OBJECTS_BETWEEN_COLLECTIONS)


def collect_rarely() -> None:
    """Call it after the imports, whose objects are then never looked over again."""
    gc.freeze()


def return_free_memory() -> None:
    """glibc keeps what indexing or a burst has freed. Takes some milliseconds."""
    if trim := _from_glibc("malloc_trim"):
        trim(0)


def _from_glibc(name: str) -> Callable[..., int] | None:
    return getattr(ctypes.CDLL(None), name, None) if os.name == "posix" else None
