"""How to reach an MCP server."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from personas.fields import OneOrMore, Section, Text, WebAddress


def _server_name(name: str) -> str:
    # Models know a tool as SERVER__TOOL, so no name may hold those two underscores, or end in one.
    if len(name) > 32 or not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)*", name):
        raise ValueError("cannot be a server's name.\nUse up to 32 letters and digits, joined by - or _.")
    return name


ServerName = Annotated[str, AfterValidator(_server_name)]


class McpToolSettings(Section):
    """What differs for one tool of a server."""

    confirm: bool | None = None
    """Left out: as for the server."""
    timeout: float | None = Field(default=None, gt=0)
    """Left out: as for the server."""


class McpServerSettings(Section):
    """One MCP server."""

    command: OneOrMore[str] = Field(default=(), repr=False)
    """A program and its arguments, started in the bot folder. Give either `command` or `url`."""
    env: dict[Text, SecretStr] = Field(default_factory=dict)
    """For `command`: its variables. Of the bot's own it gets only `PATH`, `HOME` and the like."""
    url: WebAddress | None = Field(default=None, repr=False)
    """The address of a server that speaks Streamable HTTP."""
    headers: dict[Text, SecretStr] = Field(default_factory=dict)
    """For `url`: sent with each request."""
    confirm: bool = True
    """Each call waits for the asker's button."""
    timeout: float = Field(default=30, gt=0)
    """Seconds to wait for a call's result."""
    tools: dict[Text, McpToolSettings] = Field(default_factory=dict)
    """`confirm` and `timeout` for single tools, by name."""

    # The loader sets it to the values of the variables that the keys above use.
    secrets: tuple[str, ...] = Field(default=(), exclude=True, repr=False)

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and _is_plain(value.get_secret_value())):
                raise ValueError("has one that HTTP cannot send.\nWrite `Name: value`, in ASCII on one line.")
        return headers

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs exactly one of `command` and `url`.\nGive each server its own entry.")
        if self.env and self.url:
            raise ValueError("has `env`, which goes with `command`.\nGive a key under `headers`.")
        if self.headers and self.command:
            raise ValueError("has `headers`, which go with `url`.\nGive a key under `env`.")
        return self

    @property
    def target(self) -> tuple[Any, ...]:
        """A change to any of this needs a new connection."""
        return self.command, self.env, self.url, self.headers, self.secrets

    def confirms(self, tool: str) -> bool:
        own = self.tools.get(tool, McpToolSettings()).confirm
        return self.confirm if own is None else own

    def timeout_of(self, tool: str) -> float:
        return self.tools.get(tool, McpToolSettings()).timeout or self.timeout


def _is_plain(value: str) -> bool:
    return value.isascii() and value.isprintable()
