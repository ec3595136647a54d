"""The .env file of a bot folder."""

import io
import re

from dotenv.parser import parse_stream

from adapters.registry import installed
from personas.faults import Fault, closest

ENV_FILE = ".env"

_SHELL_PREFIX = re.compile(r"^[ \t]*(?:set[ \t]+(?=\w+=)|\$env:)", re.IGNORECASE | re.MULTILINE)


def parse_env(text: str) -> tuple[dict[str, str], list[Fault]]:
    """Values are taken literally, and no fault repeats one."""
    values: dict[str, str] = {}
    faults, tokens = [], [token for adapter in installed().values() for token in adapter.tokens]
    for binding in parse_stream(io.StringIO(_SHELL_PREFIX.sub("", text.replace("\xa0", " ")))):
        written = binding.original.string
        line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            fix = "Write NAME=value, and close any quote."
            faults.append(Fault(ENV_FILE, line, "This line cannot be read.", fix))
        elif binding.key and binding.value is not None:
            name, value = binding.key, binding.value.strip().strip("“”‘’")
            if value and values.get(name, value) not in ("", value):
                faults.append(
                    Fault(ENV_FILE, line, f"{name} is set twice; this one counts.", "Remove one.", True)
                )
            if name not in tokens and (near := closest(name, tokens, cutoff=0.85)):
                faults.append(
                    Fault(ENV_FILE, line, f"{name} is not read as a token.", f"Did you mean {near}?", True)
                )
            values[name] = value or values.get(name, "")
    return values, faults
