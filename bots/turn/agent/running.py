"""One call of a persona's own function: its time limit, its errors, and the steps that are not repeated."""

import asyncio
import contextvars
import hashlib
import inspect
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from bots.conversation import trace as steps
from bots.knowledge.passage import Passage
from bots.knowledge.shelf import Layout
from bots.model.errors import ModelError
from bots.tools import cache
from bots.tools.declaring import RUNNER, Asker, Misuse, Step
from bots.tools.signatures import OwnFunction
from bots.turn.turn import Turn
from bots.util import codec
from bots.util.tasks import in_own_thread
from personas.schema import Persona
from storage.errors import Outage
from storage.inbox import Superseded
from storage.tables import Json
from storage.tool_results import Origin

log = logging.getLogger(__name__)

T = TypeVar("T")

_VERSIONS: WeakKeyDictionary[Layout, str] = WeakKeyDictionary()


class Failed(Exception):
    """A function raised, or ran out of time. It has been logged."""

    def __init__(self, error: BaseException | None, summary: str) -> None:
        super().__init__(summary)
        self.error = error
        """None for a time-out. Its text may quote a member or a key; the summary does not."""


@dataclass
class Gathered:
    """What a reply may rest on. It is kept with a result, so that a stored one cites the same sources."""

    passages: list[Passage] = field(default_factory=list)
    invented_links: list[str] = field(default_factory=list)
    """Written by the model, and in nothing that it was given."""


class Run:
    """A persona's function at work in a turn."""

    def __init__(self, turn: Turn, persona: Persona, function: OwnFunction) -> None:
        self.turn, self.persona, self.function = turn, persona, function
        self.gathered = Gathered()
        self._loop = asyncio.get_running_loop()
        self._from_threads: list[Future[Any]] = []
        self._is_over = False

    async def call(self, keywords: dict[str, Any], seconds: float, read: Callable[[object], T]) -> T:
        """Raises Failed. `read` takes the function's value, in a thread."""
        turn, function, member = self.turn, self.function, self.turn.member
        turn.tool_state.personal |= bool(function.askers)
        turn.audience.narrow(to_asker=self.persona.private)
        asker = Asker(
            id=member.id,
            name=member.name,
            roles=member.roles,
            is_admin=member.is_admin,
            platform=turn.place.platform,
            workspace=turn.workspace.id,
            channel=turn.place.channel,
        )
        deadline, outer = asyncio.timeout(seconds), RUNNER.set(self)
        try:
            async with deadline:
                value = await _call(
                    partial(function.code, **keywords, **dict.fromkeys(function.askers, asker))
                )
            return await in_own_thread(partial(read, value))
        except (Superseded, Outage):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise self._failed(None if deadline.expired() else error, seconds) from None
        finally:
            RUNNER.reset(outer)
            self._is_over = True
            for future in self._from_threads:
                future.cancel()

    def _failed(self, error: BaseException | None, seconds: float) -> Failed:
        while isinstance(error, BaseExceptionGroup):  # From a TaskGroup.
            error = error.exceptions[0]
        name, place = self.function.name, self.function.program.where(error)
        if error is None:
            summary = f"The function {name} of {self.persona.id} gave no result in {seconds:g} seconds."
        elif isinstance(error, Misuse | ModelError):
            summary = f"The function {name} stopped at {place}. {error}"
        else:
            summary = f"The function {name} raised {type(error).__name__} at {place}."
        if error is None or error is not self.turn.spend.spent:
            log.warning("%s", summary)
        return Failed(error, summary)

    async def on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        """A plain function runs in a thread, where it may start an event loop of its own."""
        if asyncio.get_running_loop() is self._loop and not self._is_over:
            return await work
        return await asyncio.wrap_future(self._submit(work))

    async def step(self, step: Step) -> Any:
        return await self.on_loop(self._step(step))

    def blocking_step(self, step: Step) -> Any:
        running = None
        with suppress(RuntimeError):
            running = asyncio.get_running_loop()
        if running is self._loop:
            name = step.function.__name__
            raise Misuse(
                f"`{name}` is cached, and would block the bot if an async function called it. "
                f"Make it async, or write `await asyncio.to_thread({name}, …)`."
            )
        return self._submit(self._step(step)).result()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if self._is_over:
            work.close()
            raise Misuse(f"The turn is over for `{self.function.name}`. Await all that it starts.")

        async def contained() -> T:
            try:
                return await work
            except SystemExit as error:  # In a task of its own, it would end the event loop.
                raise RuntimeError(repr(error)) from error

        self._from_threads.append(future := asyncio.run_coroutine_threadsafe(contained(), self._loop))
        return future

    async def _step(self, step: Step) -> object:
        turn, inputs = self.turn, cache.Inputs(step)
        work = partial(_call, partial(step.function, *step.arguments.args, **step.arguments.kwargs))
        if not turn.workspace.caches_tools:
            return await work()
        # Through a conversation, a step can reach specialists who work with the member's own records.
        is_own = inputs.has_asker or (inputs.has_conversation and turn.tool_state.personal)
        key = cache.digest(
            (turn.workspace.id, turn.member.id if is_own else None, self.persona.id),
            (self.function.program.version, step.function.__module__.partition(".")[2]),
            (step.function.__qualname__, inputs.plain),
            await _surroundings(turn) if inputs.has_conversation else None,
        )
        origin = Origin(
            workspace=turn.workspace.id,
            member=turn.member.id,
            message=turn.job.message.id,
            channel=turn.place.channel,
        )
        slots = turn.core.cache.slot(
            turn.core.database, key, origin, seconds=step.seconds, inbox_id=turn.inbox_id
        )
        async with slots as slot:
            if slot.found and slot.found.result and self._take_on(slot.found.result):
                age = round(max(time.time() - slot.found.at, 0))
                turn.trace.note(steps.CacheHit(name=step.function.__name__, age_seconds=age))
                return cache.read(step.function, slot.found.result["value"])
            noted, left = len(turn.trace.steps), self._left_for_the_reply()
            value = await work()
            try:
                secrets = self.function.program.secrets
                text, value = await asyncio.to_thread(cache.written, step.function, value, secrets)
            except cache.Unstorable as why:
                log.warning("A result of %s is not stored, since %s.", step.function.__name__, why)
                return value
            if not inputs.has_conversation:
                slot.result = {"value": text}
            elif (
                (is_own or not turn.tool_state.personal)
                and left == self._left_for_the_reply()
                and not any(map(_went_wrong, turn.trace.steps[noted:]))
                # A solved thread has been read, here or by a specialist. A copy would outlast its erasure.
                and not turn.audience.limits.readers_of
            ):
                audience = {"limits": turn.audience.stored_limits, "private": turn.audience.asker_only}
                slot.result = {"value": text, "gathered": codec.dump(self.gathered), **audience}
            return value

    def _left_for_the_reply(self) -> object:
        """What a specialist's tools add to the reply. A stored result could not add it again."""
        return self.turn.tool_state.offered, len(self.turn.output.files)

    def _take_on(self, stored: Json) -> bool:
        """False if it rests on what this asker may not see here."""
        if not self.turn.audience.take_on(stored.get("limits"), private=stored.get("private", False)):
            return False
        gathered = codec.load(Gathered, stored.get("gathered", {}))
        self.gathered.passages += gathered.passages
        self.gathered.invented_links += gathered.invented_links
        return True


async def _call(function: Callable[[], object]) -> object:
    # An async function starts only when it is awaited, so it too can be called in the thread.
    value = await in_own_thread(partial(contextvars.copy_context().run, function))
    return await value if inspect.isawaitable(value) else value


def _went_wrong(step: steps.Step) -> bool:
    """A function may carry on after a model's failure, but what it then makes is not worth keeping."""
    if isinstance(step, steps.ToolUse):
        return step.failed
    return isinstance(step, steps.Respond | steps.Specialist) and bool(step.error)


async def _surroundings(turn: Turn) -> str:
    """All that a conversation's searches, model calls and specialists depend on."""
    layout, settings = turn.shelf.layout, turn.settings
    if layout not in _VERSIONS:
        _VERSIONS[layout] = await asyncio.to_thread(_version_of, layout)
    return cache.digest(
        _VERSIONS[layout],
        [limits.allows(turn.reader) for masks in layout.masks.values() for limits in masks],
        [persona.model_dump_json() for persona in turn.cast.values()],
        [model and model.name for model in (settings.model, *settings.models.values())],
        [
            (each.id, each.answer)
            for each in turn.workspace.faq.entries
            if not (each.expires_at or turn.now) < turn.now
        ],
    )


def _version_of(layout: Layout) -> str:
    """Of the documents, and of who may see which."""
    version = hashlib.sha256()
    for passage in layout.passages:
        version.update(repr(passage).encode(errors="replace"))
    for persona, masks in layout.masks.items():
        for limits, mask in masks.items():
            version.update(repr((persona, limits)).encode() + mask.tobytes())
    version.update(repr(layout.uploads).encode(errors="replace"))
    return version.hexdigest()
