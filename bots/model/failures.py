"""Reading the many shapes in which servers report an error."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from bots.model.errors import ContextOverflow, ModelError, ModelUnavailable, Rejected

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|input token count"
    r"|exceeds? (?:the )?(?:available |maximum )?context|context (?:size|length) (?:has been )?exceeded"
    r"|context length of only|maximum model length",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"(?:n_ctx|context (?:length|size|window)|model length|tokens allowed)\D{0,12}(\d[\d,]{2,})"
    r"|> (\d{3,}) maximum"
)
# llama.cpp without --jinja, and llama-cpp-python, report a request they cannot take as their own failure.
_REFUSAL_AS_500 = re.compile(r"\btools\b|tool_choice|response_format|json_schema|prefill|System role")
_LONGEST_COMPLAINT = 300


def read_failure(status: int, body: Any, *, headers: Mapping[str, str], key: str) -> ModelError:
    """For an error status, or for an `error` object that came with a 200."""
    error = _innermost(body)
    if status == 200:
        code = error.get("code")
        status = code if isinstance(code, int) and 400 <= code < 600 else 500
    parts = (error.get(field) for field in ("param", "code", "type", "message"))
    words = ": ".join(part for part in parts if part and isinstance(part, str))
    words = " ".join((words.replace(key, "[key]") if key else words).split())
    if _OVERFLOW.search(words) or status == 413:
        return ContextOverflow(_limit(f"n_ctx {error['n_ctx']}" if "n_ctx" in error else words))
    # A 401 quotes part of the key, and validation errors quote the request.
    complaint = "" if status == 401 else re.split(r"""['"]input['"]:""", words)[0][:_LONGEST_COMPLAINT]
    said = f"The model server answered {status}" + (f" ({complaint})." if complaint else ".")
    if status == 402 or "insufficient_quota" in words:
        return Rejected(status, f"{said} The account behind `api_key` is out of credit.", complaint=complaint)
    if status in (408, 409, 429) or (status >= 500 and not (status == 500 and _REFUSAL_AS_500.search(words))):
        return ModelUnavailable(said, status=status, retry_after=_retry_after(headers))
    return Rejected(status, f"{said} {_advice(status, complaint)}", complaint=complaint)


def _innermost(body: Any) -> Mapping[str, Any]:
    if isinstance(body, list):  # Gemini
        return _innermost(body[0]) if body else {}
    if not isinstance(body, dict):
        return {"message": body}
    if body.get("error") and not (isinstance(body["error"], str) and "message" in body):
        return _innermost(body["error"])
    detail = body.get("detail", body.get("message"))
    if isinstance(detail, dict):  # Mistral
        return _innermost(detail)
    if isinstance(detail, list):  # FastAPI
        named = [(fault.get("loc"), fault.get("msg")) for fault in detail if isinstance(fault, dict)]
        return {"message": json.dumps(named)}
    return {**body, "message": detail}


def _limit(words: str) -> int | None:
    found = _LIMIT.search(words)
    return int((found[1] or found[2]).replace(",", "")) if found else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif re.fullmatch(r"[\d.]+", value := headers.get("retry-after", "")):
            seconds = float(value)
        else:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
    return seconds if seconds > 0 else None


def _advice(status: int, complaint: str) -> str:
    if status in (401, 403) or "api key" in complaint.lower():
        return "Check the model's `api_key`."
    if status == 404 and "model" in complaint.lower():
        return "Check the model's `name`."
    if status in (404, 405) or status < 400:
        return "Check the model's `base_url`, which usually ends in /v1, and its `name`."
    return "Check the model's `name` and the persona's `options`."
