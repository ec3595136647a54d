"""How to reach a model."""

from pydantic import Field, SecretStr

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
    """Seconds to wait for the next piece of a reply."""


class Price(Section):
    """What a model's tokens cost."""

    input: float = Field(default=0, ge=0)
    """For a million prompt tokens."""
    output: float = Field(default=0, ge=0)
    """For a million reply tokens."""


class ModelSettings(ServerSettings):
    """One chat model."""

    backup: str | None = None
    """The name, in `models`, of the model that takes over when this one fails."""
    context_tokens: int | None = Field(default=None, ge=SMALLEST_CONTEXT)
    """How much a prompt and its reply may hold together. Left out: the server is asked."""
    price: Price = Price()
    """For cost budgets and statistics."""
    image_model: str | None = None
    """The model on the same server that the `image` tool uses."""
