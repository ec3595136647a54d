"""Pydantic's errors in an admin's words."""

from pydantic_core import ErrorDetails

_BOUNDS = {
    "greater_than": "more than",
    "greater_than_equal": "at least",
    "less_than": "less than",
    "less_than_equal": "at most",
}


def explain(error: ErrorDetails, key: str) -> tuple[str, str]:
    """The problem and its fix. Neither repeats the value, which may be a secret."""
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        return f"`{key}` is missing or empty.", f"Add `{error['loc'][-1]}: …` here."
    if kind == "value_error":
        problem, _, fix = str(context["error"]).rpartition("\n")
        return (f"`{key}` {problem}", fix) if problem else (f"`{key}` is not valid.", fix)
    if kind in ("literal_error", "enum"):
        return f"`{key}` cannot have this value.", f"Use {context['expected']}.".replace("'", "`")
    if kind in _BOUNDS:
        return f"`{key}` is out of range.", f"Make it {_BOUNDS[kind]} {next(iter(context.values())):g}."
    if kind.startswith("bool"):
        return f"`{key}` is neither true nor false.", "Write `true` or `false`."
    if kind.startswith("int"):
        return f"`{key}` is not a whole number.", "Write digits alone, such as 5000."
    if kind.startswith(("float", "finite")):
        return f"`{key}` is not a number.", "Write digits alone, with a point for decimals, such as 2.5."
    if kind == "string_type":
        fix = "If the text contains `: ` or starts with { or [, put it in 'single quotes'."
        return f"`{key}` must be one piece of text.", fix
    if kind == "string_too_short":
        return f"`{key}` is empty.", "Fill it in, or remove it."
    return f"`{key}` is not valid.", f"{error['msg']}."
