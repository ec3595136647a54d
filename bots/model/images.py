"""Image generation through a model server."""

import base64

from pydantic import BaseModel, Field, ValidationError

from bots.model.errors import EmptyReply, Rejected
from bots.model.transport import Transport

_PATH = "images/generations"


class _Image(BaseModel):
    b64_json: str | None = None
    url: str | None = None


class _Images(BaseModel):
    data: list[_Image] = Field(min_length=1)


async def generate_image(transport: Transport, model: str, prompt: str) -> bytes:
    body = {"model": model, "prompt": prompt}
    try:
        answer = await transport.post(_PATH, body | {"response_format": "b64_json"})
    except Rejected as error:
        # DALL·E sends a link unless told otherwise; GPT Image refuses to be told.
        if "response_format" not in error.complaint:
            raise
        answer = await transport.post(_PATH, body)
    try:
        image = _Images.model_validate(answer).data[0]
        if image.url and not image.b64_json and not image.url.startswith("data:"):
            content = await transport.download(image.url)
        else:
            content = base64.b64decode((image.b64_json or image.url or "").rpartition(",")[2])
    except (ValidationError, ValueError):
        content = b""
    if not content:
        raise EmptyReply(f"{model} gave no image.")
    return content
