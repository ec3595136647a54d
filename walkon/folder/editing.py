"""The few edits that the operator makes to the bot folder from the console. All else in a file stays."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import yaml

from bots.config.model import ModelSettings
from personas.decoding import NotText, decode
from walkon.folder.env_file import ENV_FILE
from walkon.folder.loading import SETTINGS_FILE

MODEL_KEY = "WALKON_MODEL_KEY"
_BY_HAND = f"Set `model` in {SETTINGS_FILE} with an editor."


class NotEdited(Exception):
    """The text names the cause."""


def set_secrets(folder: Path, values: Mapping[str, str]) -> None:
    for name, value in values.items():
        if not re.fullmatch(r"[!-~]+", value) or re.search(r"""["'#\\]""", value):
            raise NotEdited(f"That is not what `{name}` looks like. Copy it again, with no quotes or spaces.")
    with _explained(ENV_FILE):
        file = folder / ENV_FILE
        text = decode(file.read_bytes()) if file.exists() else ""
        for name, value in values.items():
            line = re.compile(rf"^[ \t]*(?:export[ \t]+)?{re.escape(name)}[ \t]*=[^\r\n]*", re.MULTILINE)
            text, found = line.subn(f"{name}={value}", text)
            text = text if found else f"{_ended(text)}{name}={value}\n"
        _replace(file, text)


def set_model(folder: Path, *, base_url: str | None, name: str, api_key: str) -> None:
    """With no `base_url`, the server stays as it is written. With no `api_key`, so does that server's key."""
    if not (name and (base_url is None or re.fullmatch(r"https?://[^\s/@]+(/\S*)?", base_url))):
        raise NotEdited("Give the server's whole address, from http on, and the model's name.")
    names = (each for each in folder.iterdir() if each.name.lower() in (SETTINGS_FILE, "walkon.yml"))
    file = next(names, folder / SETTINGS_FILE)
    with _explained(file.name):
        text = decode(file.read_bytes()) if file.exists() else ""
        before = yaml.safe_load(text) or {}
        if not (isinstance(before, dict) and isinstance(old := before.get("model") or {}, dict)):
            raise NotEdited(_BY_HAND)
        model = old | ({"base_url": base_url} if base_url else {}) | {"name": name}
        if api_key:
            model["api_key"] = f"${{{MODEL_KEY}}}"
        elif base_url not in (None, old.get("base_url", ModelSettings.model_fields["base_url"].default)):
            model.pop("api_key", None)
        for key in ("name", "base_url", "api_key"):
            if model.get(key) != old.get(key):
                text = _with_key(text, key, model.get(key))
        if yaml.safe_load(text) != before | {"model": model}:
            raise NotEdited(_BY_HAND)
        if api_key:
            set_secrets(folder, {MODEL_KEY: api_key})
        _replace(file, text)


def _with_key(text: str, name: str, value: str | None) -> str:
    """One key of `model` is set, or with None removed. Parsing and dumping would respell the others."""
    pair, root = f"{name}: {json.dumps(value, ensure_ascii=False)}", yaml.compose(text)
    found = [each for each in root.value if each[0].value == "model"] if root else []
    if not found:
        return f"{_ended(text)}\nmodel:\n  {pair}\n"
    heading, model = found[0]
    if not (isinstance(model, yaml.MappingNode) and model.value):
        return f"{text[: heading.start_mark.index]}model:\n  {pair}{text[model.end_mark.index :]}"
    for key, old in model.value:
        if key.value == name:
            before, after = text[: key.start_mark.index], text[old.end_mark.index :]
            if value is not None:
                return before + pair + after
            return before.rstrip(" ") + (after.lstrip(" ,") if model.flow_style else after.lstrip(" "))
    first = model.value[0][0].start_mark
    gap = ", " if model.flow_style else "\n" + " " * first.column
    return text[: first.index] + pair + gap + text[first.index :]


def _ended(text: str) -> str:
    return text if text.endswith("\n") or not text else f"{text}\n"


def _replace(file: Path, text: str) -> None:
    """In one step, so that the running bot never reads half of it. A new file is its owner's alone."""
    file = file.resolve()
    with tempfile.NamedTemporaryFile("wb", dir=file.parent, prefix=".", delete=False) as draft:
        draft.write(text.encode())
    try:
        if file.exists():
            shutil.copymode(file, draft.name)
        Path(draft.name).replace(file)
    finally:
        Path(draft.name).unlink(missing_ok=True)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotEdited(f"{name} cannot be written: {error.strerror}.") from None
    except (NotText, yaml.YAMLError):
        raise NotEdited(f"{name} cannot be read as it is. Make this change with an editor.") from None
