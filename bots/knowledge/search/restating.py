"""Letting the chat model put a message into searches, in the documents' language and words."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from bots.knowledge.search.findings import Findings, Hit, Said
from bots.model.chat import ChatModel
from bots.model.types import ChatMessage, ChatRequest, PicturePart, TextPart
from bots.text.formatting import fill
from bots.text.logs import condensed
from bots.wording.prompts import SearchPrompts

_MOST_SEARCHES = 3
_REPLY_TOKENS = 300
_MESSAGE_CHARACTERS, _LINE_CHARACTERS, _SEARCH_CHARACTERS = 1500, 300, 200
_TITLES = 8
_DECORATION = re.compile(r"^(?:[-*•]|\d+[.)]|search \d:)\s+|^[\[\"'“`*\s]+|[\]\"'”`*,\s]+$", re.IGNORECASE)


async def restate(
    model: ChatModel,
    message: str,
    history: Sequence[Said],
    found: Findings,
    prompts: SearchPrompts,
    pictures: Sequence[PicturePart] = (),
) -> list[str]:
    """Up to three searches. Plain lines are asked for, since any model can write those."""
    data = {
        "some_titles": list(dict.fromkeys(hit.passage.title for hit in found.hits))[:_TITLES],
        "conversation": [f"{said.role}: {said.text[:_LINE_CHARACTERS]}" for said in history],
        "message": condensed(message, _MESSAGE_CHARACTERS),
    }
    task = fill(prompts.restate, language=found.language.title())
    messages = [
        ChatMessage(role="system", content=f"{task} {prompts.restate_pictures}" if pictures else task),
        ChatMessage(role="user", content=(TextPart(json.dumps(data, ensure_ascii=False)), *pictures)),
    ]
    reply = await model.complete(ChatRequest(messages=messages, max_tokens=_REPLY_TOKENS))
    lines = re.split(r'\n|",\s*"', reply.text)
    searches = (_DECORATION.sub("", line[:_SEARCH_CHARACTERS].strip()) for line in lines if "```" not in line)
    usable = (each for each in searches if any(map(str.isalnum, each)) and not each.endswith(":"))
    return list(dict.fromkeys(usable))[:_MOST_SEARCHES]


def merged(searches: Sequence[Findings]) -> Findings | None:
    """The hits of each in turn, the surest search first. None if all were off the subject."""
    related = sorted((each for each in searches if each.plausible), key=lambda each: -each.confidence)
    if not related:
        return None
    hits: dict[object, Hit] = {}
    for rank in zip_longest(*(each.hits for each in related)):
        for hit, findings in zip(rank, related, strict=True):
            if hit:
                # Scores compare within one search only, so each counts from its own best.
                behind = hit.score - findings.hits[0].score
                hits.setdefault(hit.passage, Hit(passage=hit.passage, score=behind))
    return replace(related[0], hits=tuple(sorted(hits.values(), key=lambda hit: -hit.score)))
