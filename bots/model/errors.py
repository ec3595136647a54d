"""Whose fault a failed model call is: the admin's, the provider's or the model's."""


class ModelError(Exception):
    """Its text is written for an admin, and never holds a key."""


class Rejected(ModelError):
    """The server will not take this request, however often it is sent."""

    def __init__(self, status: int, message: str, *, complaint: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.complaint = complaint
        """The server's own words, without our advice."""


class Filtered(Rejected):
    """The provider's content filter stopped the prompt."""

    def __init__(self, status: int, categories: tuple[str, ...]) -> None:
        named = f" ({', '.join(categories)})" if categories else ""
        super().__init__(status, f"The provider's content filter stopped the request{named}.")
        self.is_self_harm = "self_harm" in categories


class ModelUnavailable(ModelError):
    """The server is down, slow, overloaded or broken."""

    def __init__(self, message: str, *, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class BrokeOff(ModelUnavailable):
    """A stream had begun, and then failed or said that the server is busy."""


class ModelTimeout(ModelUnavailable):
    """The server went silent."""


class ContextOverflow(ModelError):
    """The prompt and the room for its reply exceed the model's context."""

    def __init__(self, limit: int | None = None) -> None:
        size = f" of {limit} tokens" if limit else ""
        super().__init__(f"The request does not fit the model's context{size}. Lower `context_tokens`.")
        self.limit = limit


class EmptyReply(ModelError):
    """The model gave neither text nor a tool call."""


class OutOfTokens(EmptyReply):
    """The model reached its limit before it answered, as one does that thinks first."""

    def __init__(self) -> None:
        super().__init__(
            "The model used up its tokens before it answered. "
            "Lower `reasoning_effort`, or raise `max_tokens`, in its `options`."
        )


class BadJson(ModelError):
    """The model did not write the JSON that was asked for, even when corrected."""
