"""Which models find passages."""

from pydantic import Field, field_validator

from bots.config.model import ServerSettings
from personas.fields import Section

OFF = "off"


class SearchSettings(Section):
    """How documents are searched."""

    embedder: str | ServerSettings = "Xenova/all-MiniLM-L6-v2"
    """A hub name, a folder, an OpenAI-compatible server, or `off` for keywords alone."""
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """A hub name, a folder, or `off`."""
    model_picks: bool = False
    """Let the chat model choose among the passages found, for one more call."""
    passage_tokens: int = Field(default=7000, ge=100)
    """The most that passages may take of a prompt. Less is cheaper, and finds the answer less often."""

    @field_validator("embedder", "reranker", mode="before")
    @classmethod
    def _false_is_off(cls, value: object) -> object:
        return OFF if value is False else value
