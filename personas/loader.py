"""Personas from YAML, and back."""

import re
from typing import Any

import yaml

from personas.faults import Fault, only_warnings
from personas.schema import MAX_NAME, Persona
from personas.yaml_file import YamlFile

# A tool's name may have 64 characters, and `hand_off_to_` takes 12.
_ID = re.compile(r"[A-Za-z0-9_-]{1,52}")
_NUMERIC_OPTIONS = ("temperature", "top_p", "n", "max_tokens", "presence_penalty", "frequency_penalty")


def parse_persona(id: str, text: str, file: str) -> tuple[Persona, tuple[Fault, ...]]:
    """The persona and its warnings. Raises InvalidFiles."""
    source = YamlFile(text, file)
    return read_persona(id, source), only_warnings(source.faults)


def read_persona(id: str, source: YamlFile) -> Persona:
    """As much of the persona as is valid; the faults are left in `source`."""
    persona = source.read(Persona)
    if not _ID.fullmatch(id):
        fix = "Rename it, with up to 52 of A-Z, a-z, 0-9, - and _. Set `name` for what members see."
        source.faults.append(Fault(source.name, None, f"`{id}` cannot be a persona's id.", fix))
    for option in _NUMERIC_OPTIONS:
        if isinstance(persona.options.get(option), str):
            problem = f"`options.{option}` is text, which a model server may refuse."
            source.report(("options", option), problem, "Write a bare number, such as 0.5.", warning=True)
    for option, value in persona.options.items():
        if option.isdigit() and value is None:
            source.report(("options", option), "A decimal comma splits this number.", "Use a point: 0.5.")
    return persona.model_copy(update={"id": id, "name": persona.name or name_from(id)})


def name_from(id: str) -> str:
    words = re.split(r"[-_]+", id.strip("-_"))
    if len(words) == 1 and len(words[0]) == 2:
        return words[0].upper()
    return " ".join(word[:1].upper() + word[1:] for word in words)[:MAX_NAME] or id


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if tag.endswith(":str"):
            if re.search("[\x85\xa0\u2028\u2029]", value):
                style = '"'
            elif "\n" in value:
                style = "|"
            elif re.match(r"[“„‘]|[-+.]?\d|(?i:true|false|null)$", value):
                style = "'"
        return super().represent_scalar(tag, value, style)


def dump_persona(persona: Persona) -> str:
    """What differs from the defaults, as YAML that reads back the same."""
    data = persona.model_dump(mode="json", exclude_defaults=True)
    if persona.name == name_from(persona.id):
        data.pop("name", None)
    if "knowledge" in data:
        data["knowledge"] = [
            source["path"] if source.keys() == {"path"} else source for source in data["knowledge"]
        ]
    ordered = {key: data[key] for key in ("name", "description") if key in data} | data
    return yaml.dump(ordered, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000) if data else ""
