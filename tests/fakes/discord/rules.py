"""What Discord refuses: its limits, and the published description of its API where that is at hand."""

import json
import re
from functools import cache, lru_cache
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tests.fakes.discord.world import ApiError

SPEC = Path(__file__).resolve().parents[4] / "shared/specs/discord/openapi.json"
INVALID_BODY = 50035


def length(text):
    return len(text.encode("utf-16-le")) // 2


def require(condition, problem):
    if not condition:
        raise ApiError(400, INVALID_BODY, f"Invalid Form Body: {problem}")


def check_message(body, files):
    require(length(body.get("content") or "") <= 2000, "content is over 2000 characters")
    require(len(str(body.get("nonce") or "")) <= 25, "nonce is over 25 characters")
    require(len(files) <= 10, "more than 10 files")
    rows = body.get("components") or []
    require(len(rows) <= 5 and all(1 <= len(row["components"]) <= 5 for row in rows), "over 5 by 5 buttons")
    buttons = [button for row in rows for button in row["components"]]
    require(all(1 <= length(button.get("label") or "") <= 80 for button in buttons), "a label's length")
    require(all(1 <= len(button["custom_id"]) <= 100 for button in buttons), "a custom_id's length")
    require(len({button["custom_id"] for button in buttons}) == len(buttons), "a custom_id is repeated")
    if any(len(content) > 10 * 2**20 for content in files.values()):
        raise ApiError(413, 40005, "Request entity too large")


def check_webhook_name(name):
    forbidden = re.search(r"clyde|discord|[@#:]|```|^(everyone|here)$", name, re.IGNORECASE)
    require(1 <= length(name.strip()) <= 80 and not forbidden, "username is not allowed")


def check_modal(modal):
    require(1 <= length(modal["title"]) <= 45, "the title's length")
    require(1 <= len(modal["components"]) <= 5, "a modal has one to five fields")
    for label in modal["components"]:
        require(1 <= length(label["label"]) <= 45, "a label's length")
        require(length(label["component"].get("value") or "") <= 4000, "a value is over 4000 characters")


def check_commands(commands):
    require(len({(c["type"], c["name"]) for c in commands}) == len(commands), "a command is repeated")
    for command in commands:
        if command["type"] == 1:
            require(_check_entry(command) <= 8000, "a command is over 8000 characters")
        else:
            require(1 <= len(command["name"]) <= 32 and not command.get("description"), "a context menu")


def _check_entry(entry):
    """The characters that it counts for."""
    name, options, choices = entry["name"], entry.get("options") or [], entry.get("choices") or []
    require(re.fullmatch(r"[-\w]{1,32}", name) and name == name.lower(), f"the name {name!r}")
    require(1 <= length(entry["description"]) <= 100, f"the description of {name}")
    require(len(options) <= 25 and len(choices) <= 25, f"{name} has over 25 options or choices")
    require(len({option["name"] for option in options}) == len(options), f"{name} repeats an option")
    require(not (choices and entry.get("autocomplete")), f"{name} has both choices and autocomplete")
    required = [bool(option.get("required")) for option in options]
    require(required == sorted(required, reverse=True), f"{name} has a required option after an optional one")
    own = len(name + entry["description"]) + sum(len(c["name"] + c["value"]) for c in choices)
    return own + sum(map(_check_entry, options))


def check_against_spec(method, path, body):
    if not SPEC.exists():
        return
    operation = _spec()["paths"].get(path, {}).get(method.lower())
    require(operation, f"the API has no {method} {path}")
    if "requestBody" in operation and (error := _first_error(method, path, json.dumps(_ids(body)))):
        require(False, f"{error.json_path}: {error.message[:200]}")


@lru_cache
def _first_error(method, path, body):
    """Remembered, since every start sends the same long list of commands."""
    return best_match(_validator(method, path).iter_errors(json.loads(body)))


@cache
def _spec():
    return json.loads(SPEC.read_text())


@cache
def _validator(method, path):
    schema = _spec()["paths"][path][method.lower()]["requestBody"]["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": _spec()["components"]})


def _ids(value, key=""):
    """Discord takes ids as numbers, which discord.py sends, though its description says strings."""
    if isinstance(value, dict):
        return {
            k: _ids(v, "attachment" if k == "id" and "filename" in value else k) for k, v in value.items()
        }
    if isinstance(value, list):
        return [_ids(item, key) for item in value]
    is_id = key in ("users", "roles", "attachment") or key.endswith("_id")
    return str(value) if is_id and isinstance(value, int) else value
