"""What a tools.py imports from `walkon`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])

_SECONDS = 30.0
_ATTRIBUTE = "__walkon_tool__"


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
class ToolOptions:
    """What `@tool` was told about a function."""

    confirm: bool = False
    timeout: float = _SECONDS


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, confirm: bool = ..., timeout: float = ...) -> Callable[[F], F]: ...
def tool(
    function: F | None = None, /, *, confirm: bool = False, timeout: float = _SECONDS
) -> F | Callable[[F], F]:
    """`confirm`: wait for the asker's button. `timeout`: seconds to wait for the result."""
    if not timeout > 0:
        raise ValueError("A tool's `timeout` is a number of seconds above 0.")

    def mark(function: F) -> F:
        setattr(function, _ATTRIBUTE, ToolOptions(confirm=confirm, timeout=timeout))
        return function

    return mark if function is None else mark(function)


def options_of(function: Callable[..., Any]) -> ToolOptions:
    return getattr(function, _ATTRIBUTE, ToolOptions())
