"""How to reach a model."""

from typing import Any, Literal, Self

from pydantic import Field, SecretStr, model_validator

from personas.fields import Section

SMALLEST_CONTEXT = 256


class ServerSettings(Section):
    """How to reach a model server."""

    base_url: str = "https://api.openai.com/v1"
    """The server's address, up to and including `/v1`."""
    name: str
    """The model's name on that server."""
    api_key: SecretStr | None = None
    """Write `${NAME}` to take it from the environment or .env."""
    timeout: float = Field(default=60, gt=0)
    """Seconds to wait for the next piece of a reply. A whole stream may take five times as long."""


class Price(Section):
    """What a model's tokens cost."""

    input: float = Field(default=0, ge=0)
    """For a million prompt tokens."""
    output: float = Field(default=0, ge=0)
    """For a million reply tokens."""

    def of(self, prompt_tokens: int, reply_tokens: int) -> float:
        return (prompt_tokens * self.input + reply_tokens * self.output) / 1e6


class ModelSettings(ServerSettings):
    """One chat model."""

    api: Literal["chat", "responses"] = "chat"
    """Which of OpenAI's two APIs the server is asked through: Chat Completions or Responses."""
    store: bool = False
    """With `api: responses`: the provider keeps conversations, and each turn sends only what is new."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Extra request fields for every call to this model. A persona's own `options` win."""
    backup: str | None = None
    """The name, in `models`, of the model that takes over when this one fails."""
    context_tokens: int | None = Field(default=None, ge=SMALLEST_CONTEXT)
    """How much a prompt and its reply may hold together. Left out: the server is asked."""
    price: Price = Price()
    """For cost budgets and statistics."""
    vision: bool = False
    """The model can see: members' pictures are sent to it."""
    image_model: str | None = None
    """The model on the same server that the `image` tool uses."""

    @model_validator(mode="after")
    def _stores_responses_only(self) -> Self:
        if self.store and self.api != "responses":
            raise ValueError("`store: true` needs `api: responses`")
        return self
