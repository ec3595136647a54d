"""What passes between Walkon and an MCP server, free of the SDK's types."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bots.tools.tool import BadArguments
from storage.text import storable_within

_LONGEST_NAME = 64


class Down(Exception):
    """A server cannot be used just now, and was sent no call. The text names the cause, and no secret."""


class Lost(Exception):
    """A call was sent and got no result, so it may have acted."""


@dataclass(frozen=True, kw_only=True)
class RemoteTool:
    """A tool, as its server lists it."""

    server: str
    name: str
    description: str
    schema: Mapping[str, Any]

    @property
    def title(self) -> str:
        """As a persona's file names it."""
        return f"{self.server}.{self.name}"

    @property
    def alias(self) -> str:
        """For models, whose providers take no dot in a name."""
        whole = f"{self.server}__{self.name}"
        plain = re.sub(r"[^A-Za-z0-9_-]", "_", whole)
        if plain == whole and len(whole) <= _LONGEST_NAME:
            return whole
        return f"{plain[: _LONGEST_NAME - 9]}_{hashlib.sha256(ascii(whole).encode()).hexdigest()[:8]}"

    @property
    def parameters(self) -> dict[str, Any]:
        """Providers refuse an object that lists no properties, and some refuse `$schema`."""
        kept = {key: value for key, value in self.schema.items() if key not in ("$schema", "title")}
        return {"properties": {}, **kept, "type": "object"}

    def read(self, written: str) -> dict[str, Any]:
        from jsonschema import Draft202012Validator
        from jsonschema.validators import validator_for
        from referencing import Registry

        try:
            arguments = storable_within(json.loads(written))
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            raise BadArguments([("", "They must be one JSON object")])
        try:
            # An empty registry keeps a $ref from being fetched.
            validator = validator_for(self.schema, Draft202012Validator)(self.schema, registry=Registry())
            faults = [
                (".".join(map(str, each.path)), each.message) for each in validator.iter_errors(arguments)
            ]
        except Exception:  # Such as a pattern that only JavaScript reads. The server checks that itself.
            faults = []
        if faults:
            raise BadArguments(faults)
        return arguments


@dataclass(frozen=True, kw_only=True)
class Unread:
    """A part of a result that is not text."""

    kind: str
    base64: str = ""
    """Of what claims to be a picture."""


@dataclass(frozen=True, kw_only=True)
class RemoteResult:
    """What a server answered to a call."""

    parts: tuple[str | Unread, ...]
    failed: bool = False
