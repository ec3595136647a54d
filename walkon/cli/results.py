"""What `ask` and `search` print."""

from collections.abc import Sequence

from bots.chat.outbound import Source
from bots.knowledge.search.findings import Hit
from bots.text.cleaning import printable
from bots.text.formatting import shorten
from bots.turn.direct import Played
from storage.tables import Json

_EXCERPT = 240


def of_turn(played: Played, *, why: bool) -> Json:
    turn, answer = played.turn, played.answer
    result = {
        "persona": turn.speaker.id,
        "cameo": turn.speaker.id != turn.host.id,
        "outcome": answer.outcome,
        "text": answer.text,
        "model_calls": turn.spend.calls,
        "sources": _listed(answer.sources),
    }
    extras = {
        "suggestions": _listed(played.suggestions),
        "private": turn.private,
        "support": turn.output.supported,
        "notes": [note for post in played.posts for note in post.notes],
        "choices": [button.label for button in answer.buttons] if answer.outcome == "clarify" else [],
    }
    if why:
        from bots.commands.explaining import explain
        from bots.turn.saving import trace_of

        extras["why"] = explain(trace_of(turn), turn.phrasebook.admin_lines, to_author=True)
    return result | {key: value for key, value in extras.items() if value}


def _listed(sources: Sequence[Source]) -> list[Json]:
    return [{key: value for key, value in vars(source).items() if value} for source in sources]


def of_search(hits: Sequence[Hit]) -> Json:
    return {
        "results": [
            {
                "document": hit.passage.document,
                "title": hit.passage.title,
                "score": round(hit.score, 4),
                "text": hit.passage.text,
            }
            for hit in hits
        ]
    }


def turn_as_text(result: Json) -> str:
    footer = [
        *(f"- {choice}" for choice in result.get("choices", ())),
        *(f"Source: {each['title']} ({each.get('url', each['document'])})" for each in result["sources"]),
        *result.get("notes", ()),
    ]
    speaker = f"[{result['persona']}] " if result["cameo"] else ""
    blocks = (speaker + result["text"], "\n".join(footer), result.get("why"))
    return printable("\n\n".join(block for block in blocks if block))


def search_as_text(result: Json) -> str:
    blocks = [
        f"{rank}. {each['title']} ({each['document']}, {each['score']:.2f})\n"
        f"   {shorten(each['text'], _EXCERPT)}"
        for rank, each in enumerate(result["results"], 1)
    ]
    return printable("\n".join(blocks)) or "No passages. Does this persona have `knowledge`? Try --persona."
