"""Whether the names in a bot folder's files refer to things that exist."""

import ast
import importlib.util
import re
from collections.abc import Collection, Mapping

from bots.config.settings import ChannelSettings, Settings
from bots.wording.phrasebook import Phrasebook
from personas.cast import bad_references
from personas.faults import Fault, suggest
from personas.fields import valid_pattern
from personas.schema import BUILT_IN_TOOLS, Persona
from personas.yaml_file import At, YamlFile
from storage.extras import needs


def check_settings(settings: Settings, file: YamlFile, cast: Mapping[str, Persona]) -> None:
    _check_default(settings, file, cast)
    for key, channel in settings.channels.items():
        _check_name(file, ("channels", key, "persona"), channel.persona, cast, "persona")
        if not re.fullmatch(r"#.+|[A-Z0-9]+|terminal", key):
            problem = f"`{key}` looks like neither a channel's id nor a #name."
            file.report(("channels", key), problem, f'For a name, write "#{key}".', warning=True)
    models = file.written("models")
    if settings.model:
        _check_name(file, ("model", "backup"), settings.model.backup, models, "model")
    for name, model in settings.models.items():
        _check_name(file, ("models", name, "backup"), model.backup, set(models) - {name}, "other model")
    _check_name(file, ("safety", "model"), settings.safety.model, models, "model")
    for index, pattern in enumerate(settings.safety.banned):
        try:
            valid_pattern(pattern)
        except ValueError as error:
            problem, _, fix = str(error).rpartition("\n")
            file.report(("safety", "banned", index), f"`safety.banned` {problem}", fix)
    budgets = settings.budgets.model_dump(exclude_none=True, exclude_unset=True)
    if budgets and "ceiling" not in budgets:
        problem = "Any admin of a served workspace can raise these budgets from chat."
        fix = "Add `ceiling: true` under `budgets`, or `ceiling: false` to allow it."
        file.report(("budgets",), problem, fix, warning=True)
    if settings.mcp_servers and importlib.util.find_spec("mcp") is None:
        file.report(("mcp_servers",), "Their tools are left out.", needs("mcp", "MCP"), warning=True)
    for name in settings.wording:
        if name not in (known := Phrasebook().phrases()):
            problem = f"No built-in line is called `{name}`, so it is ignored."
            file.report(("wording", name), problem, suggest(name, known), warning=True)


def _check_default(settings: Settings, file: YamlFile, cast: Mapping[str, Persona]) -> None:
    visible = [id for id, persona in cast.items() if not persona.hidden] or list(cast)
    if settings.default_persona is None:
        if len(visible) > 1 and file.is_parsed:
            problem = "There are several personas, and none is the default."
            fix = f"Add `default_persona: ID` to {file.name}, with one of: {', '.join(visible)}."
            # A folder of base-format personas has no settings at all, and must work as it is.
            is_bare = not file.written()
            if is_bare:
                problem = f"No default persona is set, so `{visible[0]}` answers."
            file.report(("default_persona",), problem, fix, warning=is_bare)
    elif cast:
        _check_name(file, ("default_persona",), settings.default_persona, cast, "persona")


def check_channel_comments(text: str, file: YamlFile) -> None:
    """An unquoted `#name: persona` is a comment, so YAML itself never shows it."""
    in_channels = False
    for number, line in enumerate(text.split("\n"), start=1):
        if re.match(r"\w", line):
            in_channels = line.startswith("channels:")
        found = re.match(r"\s+#([^\W\dA-Z][\w-]*):(\s|$)", line)
        if in_channels and found and found[1] not in ChannelSettings.model_fields:
            problem = f"An unquoted `#{found[1]}` starts a comment, so this line is ignored."
            fix = f'Write "#{found[1]}", or put a space after # if it is a comment.'
            file.faults.append(Fault(file.name, number, problem, fix, warning=True))


def check_persona(persona: Persona, file: YamlFile, ids: Collection[str], settings_file: YamlFile) -> None:
    for bad in bad_references(persona, ids):
        file.report(*bad)
    if settings_file.is_parsed:
        _check_name(file, ("model",), persona.model, settings_file.written("models"), "model")
        _check_servers(persona, file, settings_file.written("mcp_servers"))
    for index, test in enumerate(persona.tests):
        _check_name(file, ("tests", index, "persona"), test.persona, ids, "persona")
        for step, turn in enumerate(test.then):
            _check_name(file, ("tests", index, "then", step, "persona"), turn.persona, ids, "persona")


def _check_servers(persona: Persona, file: YamlFile, servers: Collection[str]) -> None:
    """Which tools a server has is known only once it runs, and is for `walkon doctor` to check."""
    for index, name in enumerate(persona.tools):
        server, dot, tool = name.partition(".")
        if dot and server not in servers:
            fix = suggest(server, servers, "Add it under `mcp_servers` in the settings.")
            file.report(("tools", index), f"No server is called `{server}` under `mcp_servers`.", fix)
        elif dot and (not tool or ("*" in tool and tool != "*")):
            fix = f"Write a tool's whole name after `{server}.`, or `{server}.*` for all of them."
            file.report(("tools", index), f"`{name}` names no tool.", fix)


def check_tools(persona: Persona, file: YamlFile, code: str, code_file: str | None) -> None:
    """Reads tools.py without running it."""
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, cause = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (None, "too complex")
        file.faults.append(
            Fault(code_file or file.name, line, f"This is not valid Python: {cause}.", "Correct it.")
        )
        return
    functions = [
        node.name for node in module.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    imports = (node for node in module.body if isinstance(node, ast.ImportFrom))
    imported = [alias.asname or alias.name for node in imports for alias in node.names]
    public = [name for name in (*functions, *imported) if not name.startswith("_")]
    known, where = [*BUILT_IN_TOOLS, *public], code_file or f"personas/{persona.id}/tools.py"
    for index, name in enumerate(persona.tools):
        if name not in known and "." not in name:
            problem = f"`{name}` is neither a built-in tool nor a public function of {where}."
            file.report(("tools", index), problem, suggest(name, known))
    if persona.ask and persona.ask not in public:
        fix = suggest(persona.ask, public, "Define it there, or remove this line.")
        file.report(("ask",), f"`{persona.ask}` is not a public function of {where}.", fix)


def _check_name(file: YamlFile, at: At, name: str | None, known: Collection[str], kind: str) -> None:
    if name is not None and name not in known:
        if kind == "persona":
            file.report(at, f"No persona has the id `{name}`.", suggest(name, known, "Use a file's name."))
        else:
            fix = suggest(name, known, "Add it under `models` in the settings, or remove this line.")
            file.report(at, f"No {kind} is called `{name}` under `models`.", fix)
