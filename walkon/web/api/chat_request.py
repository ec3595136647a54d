"""Reading a request for a chat completion, as real clients write it."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from bots.knowledge.search.findings import Said
from bots.programs.asking import Question
from bots.programs.errors import BadRequest
from bots.text.formatting import shorten
from storage.text import storable
from walkon.web.api.errors import first_fault

_TITLE_WIDTH = 50
# Mattermost sends this beside the first message of every chat, and has no setting against it.
_MATTERMOST_TITLE = "Write a short title for the following request."
_FIRST_QUESTION = re.compile(r"<chat_history>\s*(?:USER: )?(.*)")


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[_Part] = []

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        if content is None or isinstance(content, str):
            return [{"type": "text", "text": storable(content or "")}]
        return content

    @property
    def text(self) -> str:
        return storable("\n\n".join(part.text for part in self.content if part.text))


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Format(BaseModel):
    type: str = "text"


class ChatRequest(BaseModel):
    """The fields that matter. The persona's own settings decide all the others, which are passed over."""

    model: str = Field(min_length=1)
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    user: str | int | None = None
    n: int | None = None
    tool_choice: Any = None
    response_format: _Format | None = None

    @classmethod
    def read(cls, body: bytes) -> "ChatRequest":
        try:
            # pydantic's own parser refuses half an emoji, which a client that cuts text by length sends.
            given = json.loads(body)
        except (ValueError, RecursionError):
            raise BadRequest("The body is not JSON.") from None
        if not isinstance(given, dict):
            raise BadRequest("The body must be a JSON object, with `model` and `messages`.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise first_fault(error) from None

    @property
    def wants_usage(self) -> bool:
        return bool(self.stream_options and self.stream_options.include_usage)

    def question(self) -> Question:
        """System messages and the client's tool calls are left out. What cannot be honoured is refused."""
        if self.n not in (None, 1):
            raise BadRequest("A persona gives one reply, so `n` must be 1.", "n")
        if self.tool_choice not in (None, "auto", "none"):
            raise BadRequest("A persona calls only its own tools, so none can be required.", "tool_choice")
        if self.response_format and self.response_format.type != "text":
            raise BadRequest(
                "A persona replies in text, so `response_format` cannot be set.", "response_format"
            )
        spoken = [each for each in self.messages if each.role not in ("system", "developer")]
        if not spoken or spoken[-1].role != "user":
            raise BadRequest("The last message must be the user's.", "messages")
        *earlier, last = spoken
        history = [
            Said(role="user" if each.role == "user" else "assistant", text=each.text)
            for each in earlier
            if each.role in ("user", "assistant") and each.text.strip()
        ]
        return Question(
            text=last.text,
            persona=self.model,
            history=history,
            user=str(self.user or ""),
            has_unread_parts=any(part.type != "text" and not part.text for part in last.content),
        )

    def housekeeping(self) -> str | None:
        """The reply, if a chat program only wants a title, tags or follow-ups for its own display.

        As a turn, that would run the question's tools a second time and count as a gap.
        """
        text = self.messages[-1].text.strip()
        if text.startswith(_MATTERMOST_TITLE):
            return shorten(text.partition("\n")[2], _TITLE_WIDTH) or self.model
        # Each of Open WebUI's tasks reads its own key from the reply.
        if text.startswith("### Task:") and text.endswith("</chat_history>"):
            found = _FIRST_QUESTION.search(text)
            title = shorten(found[1], _TITLE_WIDTH) if found else self.model
            return json.dumps(
                {"title": title, "tags": [], "follow_ups": [], "queries": []}, ensure_ascii=False
            )
        return None
