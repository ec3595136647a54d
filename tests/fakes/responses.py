"""The Responses API's shapes, for the fake model server."""

from collections.abc import Iterator
from functools import cache

from pydantic import TypeAdapter


class Lost(Exception):
    """The previous response is not stored."""


@cache
def _official(name):
    # Importing it takes a second, which most tests need not spend.
    from openai.types.responses import response_create_params

    return TypeAdapter(getattr(response_create_params, name))


def check(body, stored):
    """Fails on a field that the official types lack or shape otherwise, and on a call with no result."""
    kind = "ResponseCreateParams" + ("Streaming" if body.get("stream") else "NonStreaming")
    # Validation drops the keys that it does not know.
    assert _unrolled(_official(kind).validate_python(body)) == body
    previous = body.get("previous_response_id")
    if previous and previous not in stored:
        raise Lost(f"Previous response with id '{previous}' not found.")
    items = [*stored.get(previous, []), *body["input"]]
    calls, results = (
        sorted(item["call_id"] for item in items if item["type"] == kind)
        for kind in ("function_call", "function_call_output")
    )
    assert calls == results


def _unrolled(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: _unrolled(each) for key, each in value.items()}
    return list(map(_unrolled, value)) if isinstance(value, list | Iterator) else value


def response(say, body, usage, *, number):
    output = []
    if say.thinks:
        sealed = {"encrypted_content": "sealed"} if "include" in body else {}
        output.append({"type": "reasoning", "id": f"rs_{number}", "summary": [], **sealed})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        phase = "commentary" if say.calls else "final_answer"
        message = {"role": "assistant", "status": "completed", "phase": phase, "content": content}
        output.append({"type": "message", "id": f"msg_{number}", **message})
    for index, call in enumerate(say.calls):
        ids = {"id": f"fc_{number}_{index}", "call_id": f"call_{number}_{index}"}
        output.append({"type": "function_call", **ids, "name": call.name, "arguments": call.arguments})
    is_cut = say.finish_reason == "length"
    return {
        "id": f"resp_{number}",
        "object": "response",
        "status": "incomplete" if is_cut else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "store": body.get("store", True),
        "output": output,
        "usage": usage
        and {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]},
    }


def events(say, whole):
    """The stream's events, and between them what it is to wait for."""
    yield {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}}
    for piece in say.pieces:
        yield {"type": "response.output_text.delta", "delta": piece} if isinstance(piece, str) else piece
    if say.cut:
        return
    for item in whole["output"]:
        if item["type"] == "function_call":
            yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": f"response.{whole['status']}", "response": whole}
