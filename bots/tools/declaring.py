"""What a tools.py imports from `walkon`."""

import inspect
import math
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, Protocol, TypeVar, cast, overload

F = TypeVar("F", bound=Callable[..., Any])

_ATTRIBUTE = "__walkon_tool__"
READ_SECRET = "__walkon_secret__"
"""Among the built-in names of a persona's code, so it is found in any thread, and at import."""


class Misuse(Exception):
    """A persona's code has broken a rule of Walkon's. The text names the fix, and quotes no member."""


@dataclass(frozen=True, kw_only=True)
class Asker:
    """Who is asking. A parameter of this type is filled in by Walkon, and hidden from the model."""

    id: str
    name: str
    """Chosen by the member, so no proof of who they are."""
    roles: tuple[str, ...]
    is_admin: bool
    platform: str
    workspace: str
    channel: str


@dataclass(frozen=True, kw_only=True)
class Line:
    """Something that was said earlier in a conversation."""

    role: Literal["user", "assistant"]
    name: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A piece of a document."""

    document: str
    title: str
    text: str
    url: str | None = None


class Conversation(ABC):
    """What a persona's `ask` function is given: the message, and the means to answer it."""

    text: str
    """The message, with its attachments' text."""
    history: tuple[Line, ...]
    """What came before it, oldest first."""

    @abstractmethod
    async def search(self, query: str | None = None, *, limit: int = 5) -> list[Passage]:
        """The best of the persona's passages that the asker may see. With no query, for the message."""

    @abstractmethod
    async def complete(
        self, prompt: str, *, passages: Iterable[Passage] = (), history: Iterable[Line] = ()
    ) -> str:
        """The reply of the persona's model, under its system prompt. Raises ModelError."""

    @abstractmethod
    async def consult(self, specialist: str, prompt: str) -> str | None:
        """The answer of one of the persona's `specialists`, or None if they have none."""


def secret(name: str) -> str:
    """A variable of the environment or of .env. Its value is then kept out of results and errors."""
    value: str | None = sys._getframe(1).f_builtins.get(READ_SECRET, os.environ.get)(name)
    if not value:
        raise Misuse(f"The variable {name} is not set. Add {name}=… to .env or the environment.")
    return value


@dataclass(frozen=True, kw_only=True)
class ToolOptions:
    """What `@tool` was told about a function."""

    confirm: bool = False
    timeout: float | None = None


@dataclass(frozen=True)
class Step:
    """One call of a function whose results are stored."""

    function: Callable[..., Any]
    arguments: inspect.BoundArguments
    seconds: float | None
    """For which its result holds. None: no limit of its own."""


class StepRunner(Protocol):
    """Answers a step from the stored results, or runs it."""

    async def step(self, step: Step) -> Any: ...

    def blocking_step(self, step: Step) -> Any: ...


RUNNER: ContextVar[StepRunner | None] = ContextVar("runner", default=None)
"""None outside a turn, where a marked function is an ordinary one."""


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *, confirm: bool = ..., timeout: float | None = ..., cache: bool | float = ...
) -> Callable[[F], F]: ...
def tool(
    function: F | None = None,
    /,
    *,
    confirm: bool = False,
    timeout: float | None = None,
    cache: bool | float = False,
) -> F | Callable[[F], F]:
    """`confirm`: wait for the asker's button. `timeout`: seconds to wait for the result.

    `cache`: store the result for equal arguments; a number is for how many seconds.
    """
    if timeout is not None and not timeout > 0:
        raise ValueError("A tool's `timeout` is a number of seconds above 0.")
    if cache is not False and not (isinstance(cache, int | float) and 0 < cache < math.inf):
        raise ValueError("A tool's `cache` is True, or a number of seconds above 0.")

    def mark(function: F) -> F:
        if cache:
            function = _as_step(function, None if cache is True else cache)
        setattr(function, _ATTRIBUTE, ToolOptions(confirm=confirm, timeout=timeout))
        return function

    return mark if function is None else mark(function)


def options_of(function: Callable[..., Any]) -> ToolOptions:
    return getattr(function, _ATTRIBUTE, ToolOptions())


def _as_step(function: F, seconds: float | None) -> F:
    if "<" in function.__qualname__:
        # What it closes over, such as the asker, would be no part of the key.
        raise Misuse("`cache` needs a function at the top of its file. Pass it what it uses as arguments.")
    signature = inspect.signature(function)

    def step(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Step:
        arguments = signature.bind(*args, **kwargs)
        arguments.apply_defaults()
        return Step(function, arguments, seconds)

    @wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        runner = RUNNER.get()
        return await (runner.step(step(args, kwargs)) if runner else function(*args, **kwargs))

    @wraps(function)
    def plain(*args: Any, **kwargs: Any) -> Any:
        runner = RUNNER.get()
        return runner.blocking_step(step(args, kwargs)) if runner else function(*args, **kwargs)

    return cast(F, awaited if inspect.iscoroutinefunction(inspect.unwrap(function)) else plain)
