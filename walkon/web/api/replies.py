"""What a program is told of a turn besides its text, in the same fields over both protocols."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from bots.chat.outbound import Source
from bots.turn.direct import Played


class Cited(BaseModel):
    """A section of a document."""

    document: str
    title: str
    url: str | None = None


class Account(BaseModel):
    """A reply, taken apart."""

    text: str = Field(description="The answer alone, without its sources and notes.")
    persona: str = Field(description="Who answered. A colleague may have taken the question.")
    outcome: str = Field(description="`answered`, or else why not, such as `unknown`.")
    sources: list[Cited]
    suggestions: list[Cited] = Field(description="Sections that may help, where the outcome is `unknown`.")
    notes: list[str]
    private: bool = Field(description="It is meant for the asker alone.")
    support: bool = Field(description="A line on where to find help in a crisis is among the notes.")


def account_of(played: Played) -> Account:
    turn, answer = played.turn, played.answer
    return Account(
        text=answer.text,
        persona=turn.speaker.id,
        outcome=answer.outcome,
        sources=_cited(answer.sources),
        suggestions=_cited(played.suggestions),
        notes=[note for post in played.posts for note in post.notes],
        private=turn.private,
        support=turn.output.supported,
    )


def _cited(sources: Sequence[Source]) -> list[Cited]:
    return [Cited(document=each.document, title=each.title, url=each.url) for each in sources]
