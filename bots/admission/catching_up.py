"""Reading the messages that came while the bot was not listening, from the platform's history."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from bots.admission.admit import admit
from bots.admission.recent_places import haunts, spot
from bots.chat.inbound import Message, Place
from bots.chat.platform import PlatformError, Refused
from bots.conversation.job import conversation_key
from bots.queue.queue import Queue
from bots.runtime.core import Core
from bots.text.cleaning import scrubbed
from bots.util.retry import retry
from storage import activity, conversations, erasure, marks
from storage.errors import Outage, StorageError

log = logging.getLogger(__name__)

_PAGE = 100
_PAGES_IN_ONE_PLACE = 10
_REQUESTS = 400
_AT_ONCE = 4
_TRIES_IN_ONE_PLACE = 4
_TICK_SECONDS = 10.0
# A dead socket passes for healthy for up to a minute, and clocks differ. Reading twice does no harm.
_OVERLAP_SECONDS = 150
# A platform may want its acknowledgement within three seconds.
_HOLD_SECONDS = 1.0


class CatchUp:
    """Keeps a mark of the time up to which nothing was missed, and reads on from there after a gap."""

    def __init__(
        self, core: Core, queue: Queue, platform: str, *, share: str, is_ours: Callable[[str], bool]
    ) -> None:
        """`share` names the workspaces of this gateway, and `is_ours` knows them."""
        self._core, self._queue, self._is_ours = core, queue, is_ours
        self._platform = core.platforms[platform]
        self._first_mark, self._heard_mark = marks.FIRST_START + platform, marks.HEARD + share
        self._due = asyncio.Event()
        self._since: float | None = None
        """Set from a gap until it has been read."""
        self._closed = (0.0, 0.0)
        """When the last gap that has been read began, and when it ended."""
        self._reading: dict[tuple[str, str | None], asyncio.Task[None]] = {}
        self._requests = 0

    async def connected(self) -> None:
        now = time.time()
        async with self._core.database.write() as connection:
            first = await marks.earliest(connection, self._first_mark, now)
            heard = await marks.get(connection, self._heard_mark)
            await marks.put(connection, marks.LISTENING, now)
        if first != now:
            self._open_gap(max(first, (heard or 0) - _OVERLAP_SECONDS))

    def missed(self, message: Message) -> None:
        """It could not be stored, and the platform may not send it again."""
        self._open_gap(message.sent_at - 0.001)

    async def before(self, message: Message) -> None:
        """What was missed in a message's own conversation goes first, if it can be had quickly."""
        place = message.place
        in_conversation = place.is_direct or place.thread not in (None, message.id)
        if not in_conversation or message.from_bot:
            return
        if (since := self._since or await self._unread_since(message)) is not None:
            await asyncio.wait([self._read(place, since)], timeout=_HOLD_SECONDS)

    async def _unread_since(self, message: Message) -> float | None:
        """A thread or DM that began during the last gap was not among the places that were read then."""
        (since, until), oldest = self._closed, time.time() - self._reach
        if until <= oldest or self._requests >= _REQUESTS or spot(message.place) in self._reading:
            return None
        with suppress(Outage):
            async with self._core.database.read(brief=True) as connection:
                known = await conversations.get(
                    connection, conversation_key(message.place, message.author.id)
                )
            return None if known else max(since, oldest)
        return None

    @property
    def _reach(self) -> float:
        """In seconds. Past the traces' age, nothing shows what was ignored."""
        settings = self._core.directory.snapshot.settings
        return min(settings.limits.catch_up_minutes * 60, settings.privacy.trace_days * 86_400)

    async def run(self, healthy: Callable[[], bool]) -> None:
        """Until cancelled."""

        def may_pass(error: Exception) -> bool:
            if passes := isinstance(error, PlatformError | StorageError):
                log.warning("Catching up on %s has to wait. %s", self._platform.name, error)
            return passes

        async def step() -> None:
            await (self._close_gap(healthy) if self._since is not None else self._listen(healthy))

        try:
            while True:
                try:
                    await retry(step, on=may_pass, first_pause=1)
                except Exception:
                    # Trying again, or dying and starting again, would meet the same history.
                    log.exception("Catching up on %s was cut short.", self._platform.name)
                    self._since = None
                    self._due.clear()
        finally:
            for task in self._reading.values():
                task.cancel()
            await asyncio.gather(*self._reading.values(), return_exceptions=True)

    def _open_gap(self, since: float) -> None:
        if reach := self._reach:
            self._since = max(min(since, self._since or since), time.time() - reach)
            self._forget_readings()
            self._due.set()

    async def _listen(self, healthy: Callable[[], bool]) -> None:
        """The mark trails by a tick: a fresh login is healthy a moment before it reports its gap."""
        began, was_healthy = time.time(), healthy()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._due.wait(), _TICK_SECONDS)
        if was_healthy and healthy() and self._since is None:
            async with self._core.database.write() as connection:
                await marks.put(connection, self._heard_mark, began)
                await marks.put(connection, marks.LISTENING, began)

    async def _close_gap(self, healthy: Callable[[], bool]) -> None:
        # What comes between reading and listening would be missed.
        while not healthy():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        since, began = self._since or 0, time.time()
        self._due.clear()
        self._requests = 0
        # A write first, so that no request is spent while nothing can be stored.
        async with self._core.database.write() as connection:
            await marks.put(connection, marks.LISTENING, began)
        try:
            places = await haunts(self._core, self._platform, self._is_ours)
            line = iter(places)

            async def read_in_turn() -> None:
                for place in line:
                    if self._requests < _REQUESTS:
                        await asyncio.shield(self._read(place, since))

            readers = (read_in_turn() for _ in range(_AT_ONCE))
            outcomes = await asyncio.gather(*readers, return_exceptions=True)
            outcomes += await asyncio.gather(*self._reading.values(), return_exceptions=True)
        finally:
            self._forget_readings()
        if fault := next((outcome for outcome in outcomes if outcome), None):
            raise fault
        if self._requests >= _REQUESTS:
            log.warning("Catching up stopped after %d requests. Quiet channels were left out.", _REQUESTS)
        if not self._due.is_set():
            async with self._core.database.write() as connection:
                await marks.put(connection, self._heard_mark, began)
        if not self._due.is_set():
            self._since, self._closed = None, (since, began)
            log.info("Caught up on %s.", self._platform.name)

    def _forget_readings(self) -> None:
        self._reading = {key: task for key, task in self._reading.items() if not task.done()}

    def _read(self, place: Place, since: float) -> asyncio.Task[None]:
        if spot(place) not in self._reading:
            self._reading[spot(place)] = asyncio.create_task(self._read_patiently(place, since))
        return self._reading[spot(place)]

    async def _read_patiently(self, place: Place, since: float) -> None:
        def may_pass(error: Exception) -> bool:
            return isinstance(error, PlatformError) and not isinstance(error, Refused)

        try:
            await retry(
                lambda: self._read_pages(place, since),
                on=may_pass,
                attempts=_TRIES_IN_ONE_PLACE,
                first_pause=1,
            )
        except Refused as refusal:
            log.debug("Channel %s has no history to read. %s", place.channel, refusal)
        except PlatformError as error:
            log.warning("Could not catch up on channel %s. %s", place.channel, error)

    async def _read_pages(self, place: Place, since: float) -> None:
        for _ in range(_PAGES_IN_ONE_PLACE):
            if self._requests >= _REQUESTS:
                return
            self._requests += 1
            page = await self._platform.read_since(place, since, _PAGE)
            await self._take(place, [each for each in page if each.mentions_bot or not each.from_bot])
            # An adapter leaves out joins and pins, so a page that is not quite full may not be the last.
            if len(page) < _PAGE // 2:
                return
            since = page[-1].sent_at - 0.001

    async def _take(self, place: Place, messages: list[Message]) -> None:
        if not messages:
            return
        async with self._core.database.read() as connection:
            seen = await activity.considered(connection, place.channel, [each.id for each in messages])
            authors = (each.author.id for each in messages)
            forgotten = await erasure.forgotten_until(connection, place.workspace, authors)
        for message in messages:
            if message.id in seen or message.sent_at <= forgotten.get(message.author.id, 0):
                continue
            if place.is_direct and place.workspace:
                # A DM's history does not show whether its author is still a member, or in what roles.
                if not (author := await self._platform.member(place.workspace, message.author.id)):
                    continue
                message = replace(message, author=author)
            try:
                await admit(self._core, self._queue, scrubbed(message), caught_up=True)
            except (Outage, PlatformError):
                raise
            except Exception:
                log.exception("Message %s could not be taken in.", message.id)
