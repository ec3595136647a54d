"""Writing a new bot folder."""

import json
import os
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

import personas
from adapters.registry import installed
from personas.schema import KnowledgeSource

TEMPLATES = ("demo", "memoir", "advocate", "tavern")

_ENV = """\
# Secrets. Keep this file out of version control. The real environment wins over it.

{tokens}# For a model that needs a key:
OPENAI_API_KEY=
"""
_IGNORED = ".env\n.walkon/\n*.backup\n"
_HELPER = """\
name: Helper
description: Answers questions from the documents.

# Used when walkon.yaml names a model.
system: |
  You answer questions from the documents that you are given. Be brief and exact.

# Files or folders, relative to the bot folder, or `site:` or `git:` with an address.
# Changes to them apply while the bot runs.
knowledge:
  - {source}

# Questions for `walkon check` to try:
# tests:
#   - {say: how do I get started, outcome: answered}
"""
_URL_HINT = """
    # If the documents are also on a site, give its address, and answers link to their pages.
    # url: https://docs.example.com/{stem}/"""
_HELPER_SETTINGS = {
    "default_persona: desk": "default_persona: helper",
    '"#people": hr': '"#general": helper',
    '"#it-help": {persona: it,': '"#help": {persona: helper,',
}


_OLLAMA = "# Ollama on this machine"
_IN_DOCKER = "; from Docker, host.docker.internal"
_SAMPLE_BUDGETS = "# budgets:\n"
_CEILING = "budgets:\n  ceiling: true    # admins can lower a budget from chat, but not raise it\n"


class ScaffoldError(Exception):
    """The text names the cause and the fix."""


def cast_path(name: str) -> Path:
    """The bot folder of a bundled cast. It is part of the installation: do not write to it."""
    if name not in TEMPLATES:
        raise ScaffoldError(f"There is no template called {name!r}. Use one of: {', '.join(TEMPLATES)}.")
    return Path(personas.__file__).parent / "casts" / name


def create_folder(target: Path, *, template: str | None = None, docs: Path | str | None = None) -> list[Path]:
    """The files written. An existing .env or .gitignore is kept; any other clash writes nothing.

    `docs` is a path, or as a string the address of a website or a repository.
    """
    if template and docs:
        raise ScaffoldError("Use --docs or --template, not both: a template brings its own personas.")
    try:
        if docs and isinstance(docs, str):
            files = _over_address(docs.strip())
        elif docs:
            files = _over_documents(target, Path(docs).expanduser())
        else:
            files = _copy_of(template or "demo")
        files["walkon.yaml"] = _with_ceiling(files["walkon.yaml"]).replace(_OLLAMA, _OLLAMA + _IN_DOCKER)
        _refuse_clashes(target, files)
        for name, text in ((".env", _env()), (".gitignore", _IGNORED)):
            if not os.path.lexists(target / name):
                files[name] = text
        return _write(target, files)
    except OSError as error:
        where = error.filename or target
        raise ScaffoldError(
            f"Cannot use {where}: {error.strerror}. Check the path and its permissions."
        ) from error


def _copy_of(template: str) -> dict[str, str]:
    root = cast_path(template)
    files = sorted(path for path in root.rglob("*") if path.suffix in (".yaml", ".md"))
    return {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in files}


def _over_documents(target: Path, docs: Path) -> dict[str, str]:
    if not docs.exists():
        raise ScaffoldError(f"{docs} does not exist. Give --docs a file or a folder on this machine.")
    docs, target = docs.resolve(), target.resolve()
    if target.is_relative_to(docs):
        raise ScaffoldError(
            f"The bot folder would be inside {docs}, and members could read its settings as documents. "
            f"Put it elsewhere, such as {docs.parent / 'bot'}."
        )
    path = docs.relative_to(target) if docs.is_relative_to(target) else docs
    return _with_helper(f"path: {json.dumps(path.as_posix(), ensure_ascii=False)}{_URL_HINT}")


def _over_address(address: str) -> dict[str, str]:
    from bots.knowledge.sources.addresses import source_keys

    keys = source_keys(address)
    try:
        KnowledgeSource.model_validate(keys)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ").replace("\n", " ")
        raise ScaffoldError(f"What --docs names {cause}") from None
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
    return _with_helper("\n    ".join(lines))


def _with_helper(source: str) -> dict[str, str]:
    settings = (cast_path("demo") / "walkon.yaml").read_text("utf-8")
    for demo, own in _HELPER_SETTINGS.items():
        settings = settings.replace(demo, own)
    persona = _HELPER.replace("{source}", source)
    return {"walkon.yaml": settings, "personas/helper.yaml": persona}


def _with_ceiling(settings: str) -> str:
    if _SAMPLE_BUDGETS in settings:
        return settings.replace(_SAMPLE_BUDGETS, _CEILING)
    return f"{settings}\n{_CEILING}"


def _refuse_clashes(target: Path, files: dict[str, str]) -> None:
    if target.exists() and not target.is_dir():
        raise ScaffoldError(f"{target} is a file. Name a new or empty folder.")
    for name in ("walkon.yaml", "walkon.yml", *files):
        if os.path.lexists(target / name):
            raise ScaffoldError(
                f"{target / name} already exists, so nothing was written. Name another folder."
            )


def _write(target: Path, files: dict[str, str]) -> list[Path]:
    written: list[Path] = []
    try:
        for name, text in files.items():
            path = target / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600 if name == ".env" else 0o666, exist_ok=False)
            written.append(path)
            path.write_text(text, "utf-8")
    except OSError:
        # Half a folder would make the next try refuse.
        for path in written:
            with suppress(OSError):
                path.unlink()
        raise
    return written


def _env() -> str:
    blocks = (
        "".join([f"# For {each.title}{each.tokens_help}:\n", *(f"{token}=\n" for token in each.tokens), "\n"])
        for each in installed().values()
    )
    return _ENV.format(tokens="".join(blocks))
