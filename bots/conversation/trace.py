"""The account of a turn, which `why` shows. It holds verdicts and scores, not the member's text."""

import time
from dataclasses import dataclass, field, replace
from typing import ClassVar

from bots.chat.outbound import Source
from bots.util import codec
from storage.tables import Json


@dataclass(frozen=True, kw_only=True)
class Step:
    """What one stage did. It is stored as its fields, under the name in `stage`."""

    stage: ClassVar[str]
    ms: float | None = None
    """Since the step before it."""

    def stored(self) -> Json:
        return {"stage": self.stage, **codec.dump(self)}

    @staticmethod
    def load(stored: Json) -> "Step | None":
        """None for a stage that only a later release knows."""
        kind = next((each for each in Step.__subclasses__() if each.stage == stored["stage"]), None)
        return codec.load(kind, stored) if kind else None


@dataclass(frozen=True, kw_only=True)
class Scored:
    """A passage that a search found."""

    title: str
    score: float
    digest: str = ""
    """Of the passage, by which a new or edited one can be told from it later."""
    document: str = ""
    """Empty for one that is limited to roles."""


@dataclass(frozen=True, kw_only=True)
class Recall(Step):
    """The history was read."""

    stage = "recall"
    lines: int | None = None
    read_from_thread: int | None = None


@dataclass(frozen=True, kw_only=True)
class Casting(Step):
    """Who began the turn."""

    stage = "cast"
    speaker: str
    host: str | None = None


@dataclass(frozen=True, kw_only=True)
class Naming(Step):
    """The member called personas by name."""

    stage = "name"
    called: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Cueing(Step):
    """A button asked for the turn."""

    stage = "cue"
    button: str


@dataclass(frozen=True, kw_only=True)
class ScreenIn(Step):
    """What the incoming filter made of the message."""

    stage = "screen in"
    safety: str
    concern: str | None = None
    topic: str
    type: str
    because: str = ""
    masked: tuple[str, ...] = ()
    refusal: str | None = None
    ignored: str | None = None


@dataclass(frozen=True, kw_only=True)
class Check(Step):
    """The checking model failed."""

    stage = "check"
    error: str


@dataclass(frozen=True, kw_only=True)
class Deflect(Step):
    """A rule or an approved answer matched."""

    stage = "deflect"
    by: str
    score: float | None = None


@dataclass(frozen=True, kw_only=True)
class Intent(Step):
    """The message was about the conversation itself."""

    stage = "intent"
    taken_for: str


@dataclass(frozen=True, kw_only=True)
class Routing(Step):
    """Whose job the message is."""

    stage = "route"
    decision: str
    to: tuple[str, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)
    because: str = ""


@dataclass(frozen=True, kw_only=True)
class WalkOn(Step):
    """A colleague took over."""

    stage = "handoff"
    to: str


@dataclass(frozen=True, kw_only=True)
class Scene(Step):
    """Who answers a line in a scene."""

    stage = "scene"
    answering: tuple[str, ...] = ()
    burst: int | None = None
    quiet: str = ""


@dataclass(frozen=True, kw_only=True)
class Retrieve(Step):
    """A persona's documents were searched."""

    stage = "retrieve"
    of: str
    confidence: float | None = None
    answers: bool | None = None
    passages: tuple[Scored, ...] = ()
    again: int | None = None


@dataclass(frozen=True, kw_only=True)
class Respond(Step):
    """The speaker wrote, quoted or failed."""

    stage = "respond"
    by: str = ""
    model: str = ""
    tokens: int | None = None
    cost: float | None = None
    tools: tuple[str, ...] = ()
    dropped: str = ""
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class Specialist(Step):
    """A specialist was asked, or answered."""

    stage = "specialist"
    asked: str = ""
    of: str = ""
    by: str = ""
    inherit: str = ""
    lines: int | None = None
    model: str = ""
    tokens: int | None = None
    cost: float | None = None
    calls: int | None = None
    withheld: str = ""
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class ToolUse(Step):
    """A tool was called."""

    stage = "tool"
    name: str
    failed: bool = False


@dataclass(frozen=True, kw_only=True)
class CacheHit(Step):
    """A function was not run, since its result was stored."""

    stage = "cache"
    name: str
    age_seconds: int


@dataclass(frozen=True, kw_only=True)
class ScreenOut(Step):
    """What the outgoing filter made of the reply."""

    stage = "screen out"
    passed: bool
    because: str = ""
    withheld: str | None = None


@dataclass(frozen=True, kw_only=True)
class Grade(Step):
    """What the checking model made of the reply."""

    stage = "grade"
    level: str
    passed: bool


@dataclass(frozen=True, kw_only=True)
class Support(Step):
    """The support line went to the member. Only they may learn of it."""

    stage = "support"
    because: str


@dataclass(frozen=True, kw_only=True)
class Close(Step):
    """Why the reply was not posted."""

    stage = "close"
    quiet: str


@dataclass(frozen=True, kw_only=True)
class Deliver(Step):
    """The platform did not take the reply."""

    stage = "deliver"
    error: str


@dataclass(frozen=True, kw_only=True)
class Cite(Step):
    """The documents that a reply in the open named as its sources."""

    stage = "cite"
    sources: tuple[Source, ...]


@dataclass(frozen=True, kw_only=True)
class Reuse(Step):
    """The approved answers in a member's words that the reply drew on."""

    stage = "reuse"
    answers: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Total(Step):
    """What the turn spent on models."""

    stage = "total"
    calls: int
    tokens: int
    cost: float


@dataclass
class Trace:
    """The steps of a turn so far, and how it ended."""

    steps: list[Step] = field(default_factory=list)
    outcome: str = "ignored"
    tokens: int = 0
    cost: float = 0.0
    _last: float = field(default_factory=time.perf_counter)

    def note(self, step: Step) -> None:
        now = time.perf_counter()
        self.steps.append(replace(step, ms=round((now - self._last) * 1000, 1)))
        self._last = now
