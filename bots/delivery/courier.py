"""Carries one turn's reply to the right places: paced drafts first, then the final messages."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from types import TracebackType
from typing import Self

from bots.chat.inbound import Place
from bots.chat.outbound import Post
from bots.chat.platform import BadToken, PlatformError, Refused, Unavailable
from bots.conversation.events import Event, Outgoing, Reply, Retire
from bots.conversation.job import Job
from bots.conversation.trace import Deliver
from bots.delivery.ledger import Ledger, sent_of
from bots.runtime.core import Core
from bots.text.formatting import shorten
from bots.util import codec
from bots.util.retry import retry
from storage import inbox, outbox, traces
from storage.errors import Outage, StorageError
from storage.inbox import Claim, Ending, Superseded
from storage.tables import Connection
from storage.text import storable_within

log = logging.getLogger(__name__)

# A reply that is finished this soon after its first words is posted once, and costs no edit.
_FIRST_DRAFT_SECONDS = 0.3
_THREAD_TITLE_LENGTH = 80


class Courier:
    """Shows one turn's drafts while it runs, and delivers its reply once that is committed."""

    def __init__(self, core: Core, claim: Claim, job: Job, *, patience: float) -> None:
        """`patience`: for how many seconds to keep trying a platform that is unavailable."""
        self.reply = Reply()
        self._core = core
        self._claim = claim
        self._job = job
        self._patience = patience
        self._platform = core.platforms[job.message.place.platform]
        self._ledger = Ledger(core.database, self._platform, claim, job)
        self._place: Place | None = None if job.opens_thread else job.message.place
        self._changed = asyncio.Event()
        self._over = asyncio.Event()
        self._drafting: asyncio.Task[None] | None = None

    @property
    def shows_drafts(self) -> bool:
        return self._platform.capabilities.edit_interval is not None

    async def __aenter__(self) -> Self:
        if self._claim.attempt > 1:
            await self._ledger.resume()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, asyncio.CancelledError) and self._drafting:
            self._drafting.cancel()
        await self._stop_drafting()
        if isinstance(error, Superseded):
            with suppress(StorageError):
                await self._ledger.stand_down()

    def show(self, event: Event) -> None:
        self.reply.apply(event)
        self._changed.set()
        if not (self._drafting or self._over.is_set()) and self.shows_drafts and self.reply.outgoing:
            self._drafting = asyncio.create_task(self._draft())

    @asynccontextmanager
    async def committing(self, reply: Reply) -> AsyncIterator[Connection]:
        """The transaction that stores the reply. After it, the turn is never run again."""
        await self._stop_drafting()
        reply.withdraw_draft()
        async with self._ledger.transaction() as connection:
            await inbox.set_reply(connection, self._claim, codec.dump(reply))
            yield connection

    async def has_committed(self, reply: Reply) -> bool:
        async with self._core.database.read() as connection:
            return bool(await inbox.reply_of(connection, self._claim) == storable_within(codec.dump(reply)))

    async def deliver(self, reply: Reply) -> None:
        """One that has been committed, in this try or an earlier one."""
        faults = await self._persist(reply)
        ending: Ending = "failed" if faults else "done" if reply.outgoing else "ignored"
        # A new try would know only the reply, and so skip the turn's metrics and its summary.
        await retry(lambda: self._ledger.write(ending), on=Outage)
        for fault in faults:
            await self._report(fault)
        for retire in reply.retired:
            await self._retire(retire)

    async def _draft(self) -> None:
        interval = self._platform.capabilities.edit_interval or 0
        pause = min(interval, _FIRST_DRAFT_SECONDS)
        # Whatever goes wrong here is met again, and dealt with, in the final delivery.
        with suppress(PlatformError, StorageError, Superseded):
            while await self._wait(pause):
                self._changed.clear()
                for number, outgoing in enumerate(list(self.reply.outgoing)):
                    if outgoing.audience != "everyone" or not outgoing.post.text.strip():
                        break
                    place = await self._conversation(titled=outgoing.titled)
                    if not await self._ledger.show(2 * number, place, outgoing.post):
                        return
                    pause = interval

    async def _wait(self, pause: float) -> bool:
        """For a pause and for something new to show. False once the turn is over."""
        await self._changed.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._over.wait(), pause)
        return not self._over.is_set()

    async def _stop_drafting(self) -> None:
        """Not by cancelling: a send that is cut short leaves us unsure whether it arrived."""
        self._over.set()
        self._changed.set()
        drafting, self._drafting = self._drafting, None
        if drafting:
            await drafting

    async def _persist(self, reply: Reply) -> list[str]:
        deadline = time.monotonic() + self._patience

        def may_pass(error: Exception) -> bool:
            passes = isinstance(error, Outage) or (
                isinstance(error, Unavailable) and time.monotonic() < deadline
            )
            if passes:
                log.warning("The reply to message %d is delayed. %s", self._claim.id, error)
            return passes

        try:
            return await retry(lambda: self._show_all(reply), on=may_pass)
        except Unavailable as error:
            return [str(error)]

    async def _show_all(self, reply: Reply) -> list[str]:
        """Each message has an even number; the odd one after it is for its pointer."""
        faults = []
        for number, outgoing in enumerate(reply.outgoing):
            try:
                pointer = await self._show_one(2 * number, outgoing)
                if pointer:
                    await self._ledger.show(2 * number + 1, await self._conversation(titled=False), pointer)
                else:
                    await self._ledger.clear(2 * number + 1)
                self._core.bad_tokens.pop(self._platform.name, None)
            except BadToken as error:
                self._core.bad_tokens[self._platform.name] = str(error)
                raise Unavailable(str(error)) from None
            except Refused as error:
                faults.append(str(error))
        for surplus in self._ledger.posts - set(range(2 * len(reply.outgoing))):
            await self._ledger.clear(surplus)
        return faults

    async def _show_one(self, number: int, outgoing: Outgoing) -> Post | None:
        """Returns what the conversation is shown in place of a private message."""
        audience, message = outgoing.audience, self._job.message
        if audience != "asker":
            place = (
                audience if isinstance(audience, Place) else await self._conversation(titled=outgoing.titled)
            )
            await self._ledger.show(number, place, outgoing.post)
            return None
        try:
            direct = await self._platform.open_direct(message.place.workspace, message.author.id)
            await self._ledger.show(number, direct, outgoing.post)
        except BadToken:
            raise
        except Refused:
            await self._ledger.clear(number)
            return outgoing.otherwise
        return outgoing.pointer

    async def _conversation(self, *, titled: bool) -> Place:
        """A private or refused message gives no title, which would outlast the message's deletion."""
        if self._place is None:
            message = self._job.message
            title = shorten(message.text, _THREAD_TITLE_LENGTH) if titled else ""
            try:
                self._place = await self._platform.open_thread(message, title)
            except Refused as error:
                log.info("Answering in the channel, since no thread could be opened. %s", error)
                self._place = message.place
        return self._place

    async def _report(self, fault: str) -> None:
        place = self._job.message.place
        log.error("A reply in channel %s could not be delivered. %s", place.channel, fault)
        async with self._core.database.write() as connection:
            step = Deliver(error=fault).stored()
            await traces.add_step(connection, place.workspace, place.channel, self._job.identity, step)

    async def _retire(self, retire: Retire) -> None:
        async with self._core.database.read() as connection:
            entries = await outbox.of(connection, retire.inbox_id)
        for entry in entries:
            shown = codec.load(Post, entry.shown) if entry.shown and entry.message else Post(text="")
            kept = tuple(button for button in shown.buttons if button.id not in retire.buttons)
            if kept == shown.buttons:
                continue
            # Their rows are gone, so buttons that stay on show do nothing.
            with suppress(PlatformError):
                await self._platform.edit(sent_of(entry), replace(shown, buttons=kept))
                async with self._core.database.write() as connection:
                    await outbox.put(
                        connection, [replace(entry, shown=codec.dump(replace(shown, buttons=kept)))]
                    )
