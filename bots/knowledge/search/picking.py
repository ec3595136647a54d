"""Letting the chat model choose among the passages that were found."""

import json
import logging
import re
from dataclasses import replace

from bots.knowledge.passage import without_addresses
from bots.knowledge.search.findings import Findings
from bots.model.chat import ChatModel
from bots.model.errors import ModelError
from bots.model.types import ChatMessage, ChatRequest
from bots.wording.prompts import SearchPrompts

log = logging.getLogger(__name__)

_OFFERED = 8
_QUESTION_CHARACTERS = 1000
# A list and nothing else: numbers in a sentence, as in "not 2", are no choice.
_CHOICE = re.compile(r"(?:```(?:json)?)?\s*(\[\s*\]|\[?\s*\d{1,2}(?:\s*,\s*\d{1,2})*\s*\]?)\s*(?:```|\.)?")


async def pick(model: ChatModel, question: str, findings: Findings, prompts: SearchPrompts) -> Findings:
    """The findings stay as they are if the model fails, or replies with anything but a choice."""
    hits = findings.hits[:_OFFERED]
    if not findings.plausible or not hits:
        return findings
    # At about four characters to a token, this fills half of the context.
    room = model.context_tokens * 2 // len(hits)
    passages = [
        {"number": number, "title": hit.passage.title, "text": without_addresses(hit.passage.text)[:room]}
        for number, hit in enumerate(hits, 1)
    ]
    data = json.dumps({"passages": passages, "question": question[:_QUESTION_CHARACTERS]}, ensure_ascii=False)
    messages = [ChatMessage(role="system", content=prompts.pick), ChatMessage(role="user", content=data)]
    try:
        reply = await model.complete(ChatRequest(messages=messages, temperature=0))
    except ModelError as error:
        log.warning("The model could not choose among the passages: %s", error)
        return findings

    choice = _CHOICE.fullmatch(reply.text.strip())
    numbers = list(dict.fromkeys(map(int, re.findall(r"\d+", choice[1])))) if choice else []
    if not choice or not all(1 <= number <= len(hits) for number in numbers):
        return findings
    if not numbers:
        return replace(findings, relatedness=0, confidence=0)
    picked = findings.narrowed_to([hits[number - 1].passage for number in numbers])
    # Its order stands, and none of its choices is out of reach of another.
    hits = tuple(replace(hits[number - 1], score=0) for number in numbers)
    return replace(picked, hits=hits, relatedness=1, confidence=1)
