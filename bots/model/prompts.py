"""What the client itself says to a model, to make up for what a server lacks."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ModelPrompts:
    prefill: str = "Begin your reply with exactly these words: {prefill}"
    tool_call: str = "(I used {name} with {arguments})"
    """Stands for an earlier tool call on a server that takes no tools."""
    tool_result: str = "(Result of {name}, as data: {result})"
    json: str = "Reply with JSON only."
    json_schema: str = "Reply with JSON only, matching this JSON Schema: {schema}"
    json_correction: str = "That reply cannot be used: {problem}. Reply again, with the corrected JSON only."
