"""Reading a YAML file into a schema, with a line for every fault.

The schema decides what a scalar is, not YAML: `no`, `off` and `0123` stay text until a field asks
for something else.
"""

import math
import re
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from personas.faults import Fault, closest, suggest
from personas.yaml_errors import explain
from personas.yaml_syntax import compose

Model = TypeVar("Model", bound=BaseModel)
At = tuple[str | int, ...]
"""The way to a value: keys and list positions."""

# Ignoring a misspelling of one of these would open up what the admin meant to close.
_GUARDS = re.compile(
    r"private|hidden|safety|off_limits|handoff|roles|channels|admins|workspaces|banned|listen|privacy"
    r"|budgets|crisis_reply|confirm|mask_\w+|allow_\w+|\w+_per_day"
)
_NEAR_MISS = 0.76
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)(?::-([^}]*))?\}")
_SMART_QUOTED = re.compile(r"[“„]([^“”]*)[”“]|‘([^‘]*)’")
_JSON_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_LEFT_OUT = object()


class YamlFile:
    """With `env`, `${NAME}` in it stands for a variable."""

    def __init__(self, text: str, name: str, env: Mapping[str, str] | None = None) -> None:
        self.name = name
        self._env = env
        self._root, self.faults = compose(text, name)
        self.is_parsed = self._root is not None or not self.faults
        self._lines: dict[At, int] = {}
        self._explained: set[At] = set()
        self._variables: dict[At, list[str]] = {}
        self._enclosing: list[type[BaseModel]] = []

    def read(self, model: type[Model]) -> Model:
        """Keys with faults keep their defaults, so that the rest can still be checked. See `faults`."""
        data = self._value(self._root, model, ()) if self._root else {}
        data = data if isinstance(data, dict) else {}
        try:
            return model.model_validate(data)
        except ValidationError as invalid:
            errors = invalid.errors()
        for error in errors:
            at = self._known_part(error["loc"])
            # Of `text | mapping`, pydantic reports on both, though only one was written.
            is_other_branch = error["loc"][-1:] == ("str",) and isinstance(error["input"], dict)
            if error["type"] == "missing":
                at = (*self._known_part(error["loc"][:-1]), error["loc"][-1])
            if not is_other_branch and at not in self._explained:
                self.report(at, *explain(error, _label(at)))
        faulty = {error["loc"][0] for error in errors}
        return model.model_validate({key: value for key, value in data.items() if key not in faulty})

    def report(self, at: At, problem: str, fix: str, *, warning: bool = False) -> None:
        self.faults.append(Fault(self.name, self._lines.get(self._known_part(at)), problem, fix, warning))

    def written(self, *at: str) -> list[str]:
        """The keys written under a key, valid or not."""
        return [str(path[-1]) for path in self._lines if path and path[:-1] == at]

    def variables(self, *at: str) -> set[str]:
        """The names of the variables that are used under a key."""
        return {name for path, names in self._variables.items() if path[: len(at)] == at for name in names}

    def _known_part(self, location: At) -> At:
        at: At = ()
        for step in location:
            if (*at, step) in self._lines:
                at = (*at, step)
        return at

    def _refuse(self, at: At, problem: str, fix: str) -> object:
        self.report(at, problem, fix)
        self._explained.add(at)
        return _LEFT_OUT

    def _value(self, node: yaml.Node, annotation: Any, at: At) -> Any:
        self._lines.setdefault(at, node.start_mark.line + 1)
        if not node.tag:
            self._explained.add(at)
            return _LEFT_OUT
        kind = _expected(annotation, node)
        if isinstance(node, yaml.ScalarNode) and _is_null(node) and kind is not Any:
            if name := _swallowed_name(node):
                return self._refuse(at, f"An unquoted `{name}` starts a comment.", f'Write "{name}".')
            return _LEFT_OUT
        if get_origin(kind) in (tuple, list, frozenset) or isinstance(node, yaml.SequenceNode):
            return self._list(node, kind, at)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, kind, at)
        assert isinstance(node, yaml.ScalarNode)
        if _needs_keys(kind):
            return self._refuse_shape(kind, at)
        text = self._text(node, at)
        if kind is Any and isinstance(text, str) and node.style is None:
            return _natural(text)
        return text.lower() if get_origin(kind) is Literal and isinstance(text, str) else text

    def _refuse_shape(self, kind: Any, at: At) -> object:
        example = next(iter(kind.model_fields)) if _is_model(kind) else "key"
        fix = f"Write one `{example}: value` to a line{', indented under it' if at else ''}, with no quotes"
        return self._refuse(
            at, f"{f'`{_label(at)}`' if at else 'The file'} must hold keys.", f"{fix} or dash."
        )

    def _list(self, node: yaml.Node, kind: Any, at: At) -> Any:
        if _is_model(kind) or get_origin(kind) is dict:
            return self._refuse_shape(kind, at)
        item = get_args(kind)[0] if get_origin(kind) in (tuple, list, frozenset) else Any
        values: list[Any] = []
        for child in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            self._lines[(*at, len(values))] = child.start_mark.line + 1
            value = self._value(child, item, (*at, len(values)))
            if value is not _LEFT_OUT:
                values.append(value)
            else:
                self._explained.discard((*at, len(values)))
        return values

    def _mapping(self, node: yaml.MappingNode, kind: Any, at: At) -> dict[str, Any]:
        values: dict[str, Any] = {}
        seen: dict[str, int] = {}
        left_empty = ""
        for key_node, child in node.value:
            line = key_node.start_mark.line + 1
            key = self._key(key_node, at)
            if key is None:
                continue
            if key in seen:
                problem = f"`{key}` is already set on line {seen[key]}."
                self.faults.append(Fault(self.name, line, problem, "Merge the two, or remove one."))
                continue
            seen[key] = self._lines[(*at, key)] = line
            if not _is_model(kind):
                value = self._value(child, get_args(kind)[1] if get_origin(kind) is dict else Any, (*at, key))
            elif key in _keys_of(kind):
                self._enclosing.append(kind)
                value = self._value(child, kind.model_fields[key].annotation, (*at, key))
                self._enclosing.pop()
                left_empty = key if child.value == "" else ""
            else:
                self._unknown_key(key, kind, (*at, key), after=left_empty)
                continue
            if value is not _LEFT_OUT:
                values[key] = value
        return values

    def _key(self, node: yaml.Node, at: At) -> str | None:
        line = node.start_mark.line + 1
        if not isinstance(node, yaml.ScalarNode):
            self.faults.append(Fault(self.name, line, "A key must be plain text.", "Put it in quotes."))
        elif node.value == "<<" and node.style is None:
            self.faults.append(Fault(self.name, line, "`<<` merges are not allowed.", "Write the keys out."))
        elif node.tag:
            self._lines[(*at, node.value)] = line
            key = self._text(node, (*at, node.value))
            return key if isinstance(key, str) else None
        return None

    def _unknown_key(self, key: str, model: type[BaseModel], at: At, *, after: str) -> None:
        """`after`: the known key before it, if that has no value."""
        known = _keys_of(model)
        spelt = re.sub(r"[-\s]", "_", key.partition(":")[0])
        near = closest(spelt, known) if _GUARDS.fullmatch(spelt) else closest(spelt, known, _NEAR_MISS)
        is_outer = any(key in _keys_of(outer) for outer in self._enclosing)
        if (is_outer or key == "roles") and _GUARDS.fullmatch(key):
            fix = "Indent it less." if is_outer else "It belongs beside a `path` under `knowledge`."
            self.report(at, f"`{key}` guards access or safety, but has no effect here.", fix)
        elif near and _GUARDS.fullmatch(near):
            self.report(
                at, f"`{key}` is not a key, and `{near}` guards access or safety.", suggest(near, known)
            )
        else:
            outer, dot, inner = key.partition(".")
            if dot and outer in known:
                fix = f"Write `{outer}:`, and `{inner}:` indented on the next line."
            elif after and not (near or is_outer):
                fix = f"If it belongs to `{after}`, indent it."
            else:
                fix = "Indent it less." if is_outer else suggest(spelt, known)
            self.report(at, f"`{key}` is not a key here, and is ignored.", fix, warning=True)

    def _text(self, node: yaml.ScalarNode, at: At) -> object:
        # JSON writes an emoji as two \u escapes, which PyYAML leaves apart.
        text: str = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if node.style is None:
            if name := _swallowed_name(node):
                problem = f"`{name}` starts a comment, so the value ends before it."
                self.report(at, problem, "Put the whole value in quotes, or a space after #.", warning=True)
            if quoted := _SMART_QUOTED.fullmatch(text):
                text = quoted[1] or quoted[2] or ""
                problem = "Curly quotes are not YAML's quotes; they were dropped."
                self.report(at, problem, "Use straight ones.", warning=True)
        return text if self._env is None else self._substitute(text, self._env, at)

    def _substitute(self, text: str, env: Mapping[str, str], at: At) -> object:
        for escaped, name, default in (found.groups() for found in _VARIABLE.finditer(text)):
            if not escaped:
                self._variables.setdefault(at, []).append(name)
            if not escaped and name not in env and default is None:
                fix = f"Add {name}=… to .env or the environment, or write ${{{name}:-default}}."
                self._refuse(at, f"The variable {name} is not set.", fix)
        filled = _VARIABLE.sub(lambda use: use[0][1:] if use[1] else env.get(use[2]) or use[3] or "", text)
        return _LEFT_OUT if at in self._explained or (text and not filled) else filled


def _label(at: At) -> str:
    return ".".join(step for step in at if isinstance(step, str))


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, BaseModel)


def _needs_keys(kind: Any) -> bool:
    """False for a section with a short form, such as a bare path for a source."""
    if not _is_model(kind):
        return get_origin(kind) is dict
    return not any(
        each.info.mode == "before" for each in kind.__pydantic_decorators__.model_validators.values()
    )


def _keys_of(model: type[BaseModel]) -> list[str]:
    return [name for name, field in model.model_fields.items() if not field.exclude]


def _expected(annotation: Any, node: yaml.Node) -> Any:
    """The bare type; of a union, the member that has the node's shape."""
    if get_origin(annotation) is Annotated:
        return _expected(get_args(annotation)[0], node)
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    members = [_expected(member, node) for member in get_args(annotation) if member is not NoneType]
    return next(
        (kind for kind in members if _is_model(kind) == isinstance(node, yaml.MappingNode)), members[0]
    )


def _is_null(node: yaml.ScalarNode) -> bool:
    return node.style is None and node.value in ("", "~", "null", "Null", "NULL")


def _swallowed_name(node: yaml.ScalarNode) -> str | None:
    """A #channel right after a plain value, which YAML takes for a comment."""
    end: Any = node.end_mark
    found = re.compile(r" +(#\w[\w-]*)").match(end.buffer, end.pointer)
    return found[1] if found else None


def _natural(text: str) -> object:
    if text.lower() in _JSON_WORDS:
        return _JSON_WORDS[text.lower()]
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,30})", text):
        return int(text)
    is_decimal = re.fullmatch(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", text)
    return float(text) if is_decimal and math.isfinite(float(text)) else text
