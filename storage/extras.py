"""What to tell an operator who lacks an extra. It lies here since every layer has one to miss.

The command names the extra's own packages, and not Walkon. So it needs no checkout, wheel or git address
with its password, cannot change Walkon's version, and asks no registry for a package of that name.
"""

import functools
import re
import shlex
import sys
from importlib import metadata
from pathlib import Path


def needs(extra: str, what: str) -> str:
    return f"{what} needs Walkon's `{extra}` extra: {_advice(extra)}"


@functools.cache
def _advice(extra: str) -> str:
    installed = next(iter(metadata.distributions(name="walkon")), None)
    return advice(extra, installed, Path(sys.prefix), sys.executable)


def advice(extra: str, installed: metadata.Distribution | None, environment: Path, python: str) -> str:
    if (environment / "docker-image").exists():
        return f"add `{extra}` to EXTRAS, and build the image again"
    pip = f"{shlex.quote(python)} -m pip install"
    required = (installed.requires if installed else None) or ()
    found = (re.fullmatch(rf"(.+?) *; *extra == .{extra}.", each) for each in required)
    if not (installed and (packages := " ".join(f'"{each[1]}"' for each in found if each))):
        return f"in Walkon's checkout, run {pip} '.[{extra}]'"
    if (environment / "pipx_metadata.json").exists():
        return f"pipx runpip {shlex.quote(environment.name)} install {packages}"
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        return f"uv pip install --python {shlex.quote(python)} {packages}"
    return f"{pip} {packages}"
