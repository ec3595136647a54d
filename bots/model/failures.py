"""Reading the many shapes in which servers report an error."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from bots.model.errors import ContextOverflow, Filtered, ModelError, ModelUnavailable, OutOfTokens, Rejected

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|input token count"
    r"|exceeds? (?:the )?(?:available |maximum )?context|context (?:size|length) (?:has been )?exceeded"
    r"|context length of only|maximum model length|input is too large to process",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"(?:n_ctx|context (?:length|size|window)|model length|tokens allowed)\D{0,12}(\d[\d,]{2,})"
    r"|> (\d{3,}) maximum"
)
# llama.cpp without --jinja, and llama-cpp-python, report a request they cannot take as their own failure.
_REFUSAL_AS_500 = re.compile(r"\btools\b|tool_choice|response_format|json_schema|prefill|System role|\bimage")
_LONGEST_COMPLAINT = 300
# A shorter one, such as "x", only fills the setting, and is part of ordinary words.
_SHORTEST_KEY = 6
# Errors whose words mean another status than the one that they come with.
_MEANT_STATUS = (
    (re.compile(r"rate[_ ]limit|tokens per min", re.IGNORECASE), 429),  # Groq's 413; a failed response
    (re.compile(r"tool_use_failed|previous_response_not_found"), 400),  # Groq and LM Studio, in a stream
)
_FILTERED = re.compile(r"\bcontent_filter\b|content_policy_violation|ResponsibleAIPolicyViolation")  # Azure
_OUT_OF_TOKENS = re.compile(r"output limit was reached", re.IGNORECASE)  # OpenAI's GPT-5 models


def read_failure(status: int, body: Any, *, headers: Mapping[str, str], key: str) -> ModelError:
    """For an error status, or for an `error` object that came with a 200."""
    error = _innermost(body)
    if status == 200:
        code = error.get("code")
        status = code if isinstance(code, int) and 400 <= code < 600 else 500
    parts = (error.get(field) for field in ("param", "code", "type", "message"))
    words = ": ".join(part for part in parts if part and isinstance(part, str))
    words = " ".join((words.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else words).split())
    if _FILTERED.search(words):
        return Filtered(status, tuple(dict.fromkeys(_filtered_for(error))))
    if _OUT_OF_TOKENS.search(words):
        return OutOfTokens()
    meant = next((meant for says, meant in _MEANT_STATUS if says.search(words)), status)
    if meant == 413 or (meant != 429 and _OVERFLOW.search(words)):
        return ContextOverflow(_limit(f"n_ctx {error['n_ctx']}" if "n_ctx" in error else words))
    # A 401 quotes part of the key, and validation errors quote the request.
    complaint = "" if status == 401 else re.split(r"""['"]input['"]:""", words)[0][:_LONGEST_COMPLAINT]
    complaint = re.sub(r"base64,\S+", "base64,…", complaint)
    said = f"The model server answered {status}" + (f" ({complaint})." if complaint else ".")
    if status == 402 or "insufficient_quota" in words:
        return Rejected(status, f"{said} The account behind `api_key` is out of credit.", complaint=complaint)
    if meant in (408, 409, 429) or (meant >= 500 and not (meant == 500 and _REFUSAL_AS_500.search(words))):
        return ModelUnavailable(said, status=meant, retry_after=_retry_after(headers))
    return Rejected(meant, f"{said} {_advice(status, complaint)}", complaint=complaint)


def _innermost(body: Any) -> Mapping[str, Any]:
    if isinstance(body, list):  # Gemini
        return _innermost(body[0]) if body else {}
    if not isinstance(body, dict):
        return {"message": body}
    if body.get("error") and not (isinstance(body["error"], str) and "message" in body):
        return _innermost(body["error"])
    if isinstance(metadata := body.get("metadata"), dict) and (raw := metadata.get("raw")):  # OpenRouter
        with suppress(ValueError, TypeError, RecursionError):
            raw = json.loads(raw)
        inner = _innermost(raw)
        return {**inner, "code": inner.get("code") or body.get("code")}
    detail = body.get("detail", body.get("message"))
    if isinstance(detail, dict):  # Mistral
        return _innermost(detail)
    if isinstance(detail, list):  # FastAPI
        named = [(fault.get("loc"), fault.get("msg")) for fault in detail if isinstance(fault, dict)]
        return {"message": json.dumps(named)}
    return {**body, "message": detail}


def _filtered_for(verdicts: object) -> Iterator[str]:
    """Azure nests its categories at a depth that depends on the API."""
    if isinstance(verdicts, list):
        verdicts = dict(enumerate(verdicts))
    for name, verdict in verdicts.items() if isinstance(verdicts, Mapping) else ():
        if isinstance(verdict, dict) and verdict.get("filtered") is True:
            yield str(name)[:40]
        else:
            yield from _filtered_for(verdict)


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
