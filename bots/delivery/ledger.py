"""Makes the platform show given posts, keeping the outbox one step ahead so that none goes twice."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from bots.chat.inbound import Place
from bots.chat.outbound import Post
from bots.chat.platform import Envelope, Platform, PlatformError, Refused, Sent
from bots.conversation.job import Job
from bots.util import codec
from storage import inbox, outbox
from storage.database import Database
from storage.inbox import Claim, Ending
from storage.outbox import Entry
from storage.tables import Connection

Key = tuple[int, int]

# The platform's clock and ours may differ.
_CLOCK_SLACK_SECONDS = 60


class Ledger:
    """What the platform shows of one turn's reply, kept in step with the outbox."""

    def __init__(self, database: Database, platform: Platform, claim: Claim, job: Job) -> None:
        self._database = database
        self._platform = platform
        self._claim = claim
        self._job = job
        self._entries: dict[Key, Entry] = {}
        self._unwritten: set[Key] = set()

    @property
    def posts(self) -> set[int]:
        return {post for post, _ in self._entries}

    async def resume(self) -> None:
        self._entries = await self._recorded()
        if self._claim.reply is None:
            # The turn starts over, and what stands may have been edited after it was last recorded.
            for entry in [entry for entry in self._entries.values() if entry.message and entry.shown]:
                self._set(_as_draft(entry))

    async def show(self, number: int, place: Place, post: Post) -> bool:
        """False if it is a draft, and the platform cannot show one now."""
        parts = self._platform.split(post)
        for index, part in enumerate(parts):
            if not await self._show_part((number, index), place, part):
                return False
        await self.clear(number, keep=len(parts))
        return True

    async def clear(self, number: int, *, keep: int = 0) -> None:
        for key in [key for key in self._entries if key[0] == number and key[1] >= keep]:
            if entry := await self._settled(key):
                await self._take_down(entry)
            await self._forget(key)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        """One that also writes what the outbox does not know yet. The caller must check the claim in it."""
        async with self._database.write(brief=True) as connection:
            yield connection
            await outbox.put(connection, [self._entries[key] for key in self._unwritten])
        self._unwritten.clear()

    async def write(self, ending: Ending | None = None) -> None:
        async with self.transaction() as connection:
            await (
                inbox.finish(connection, self._claim, ending)
                if ending
                else inbox.hold(connection, self._claim)
            )

    async def stand_down(self) -> None:
        """Take back what we posted after losing the claim, unless its new holder has adopted it."""
        ours = {key: entry for key, entry in self._entries.items() if entry.message}
        for pause in (0.0, 1.0, 4.0):
            await asyncio.sleep(pause)
            recorded = await self._recorded()
            for key, entry in list(ours.items()):
                theirs = recorded.get(key)
                if theirs and theirs.shown and not theirs.message:
                    continue
                erased_draft = theirs and not theirs.shown and _shown(entry).draft
                with suppress(PlatformError):
                    if not theirs or theirs.message != entry.message or erased_draft:
                        await self._platform.delete(sent_of(entry))
                    elif theirs.shown and not _shown(theirs).draft and theirs.shown != entry.shown:
                        # An edit of ours may have landed after their last.
                        await self._platform.edit(sent_of(theirs), _shown(theirs))
                del ours[key]
            if not ours:
                return

    async def _recorded(self) -> dict[Key, Entry]:
        async with self._database.read() as connection:
            entries = await outbox.of(connection, self._claim.id)
        return {(entry.post, entry.part): entry for entry in entries}

    async def _show_part(self, key: Key, place: Place, part: Post) -> bool:
        entry = await self._settled(key)
        if entry and await self._edited(entry, place, part):
            self._set(replace(entry, shown=codec.dump(part)))
            return True
        # A send that was cut short is repeated under its own nonce, by which a platform can tell the two.
        cut_short = self._entries.get(key) if entry is None else None
        nonce = (cut_short and cut_short.via) or self._nonce(key, replacing=entry)
        intent = Entry(
            inbox_id=self._claim.id,
            post=key[0],
            part=key[1],
            place=codec.dump(place),
            shown=codec.dump(part),
            via=nonce,
        )
        self._set(intent)
        await self.write()
        try:
            sent = await self._platform.send(self._envelope(place, nonce), part)
        except Refused:
            await self._forget(key)
            raise
        if sent is None:
            await self._forget(key)
            return False
        self._set(_arrived(intent, sent))
        return True

    async def _edited(self, entry: Entry, place: Place, part: Post) -> bool:
        """False if the message cannot become this part. It is then deleted."""
        shown, sent = _shown(entry), sent_of(entry)
        if shown == part:
            return True
        # Once edited, a message could not be found by its text any more, so its id is recorded first.
        await self.write()
        with suppress(Refused):
            # No platform lets an edit change who speaks.
            if shown.speaker == part.speaker and sent.place.channel == place.channel:
                await self._platform.edit(sent, part)
                return True
        await self._take_down(entry)
        return False

    async def _take_down(self, entry: Entry) -> None:
        """It is recorded as a draft first: the platform reports the deletion, which would erase an answer."""
        self._set(_as_draft(entry))
        if (entry.post, entry.part) in self._unwritten:
            await self.write()
        with suppress(Refused):
            await self._platform.delete(sent_of(entry))

    async def _settled(self, key: Key) -> Entry | None:
        """The entry with its message's id, asking the platform if a send was cut short."""
        entry = self._entries.get(key)
        if entry is None or entry.message:
            return entry
        try:
            found = await self._find(entry)
        except Refused:
            return None
        if found is None:
            return None
        self._set(_arrived(entry, found))
        await self.write()
        return self._entries[key]

    async def _find(self, entry: Entry) -> Sent | None:
        """Passes over the same words where they answer another question, or are another part."""
        envelope = self._envelope(codec.load(Place, entry.place), entry.via)
        since = self._claim.received_at - _CLOCK_SLACK_SECONDS
        while found := await self._platform.find(envelope, _shown(entry), since):
            async with self._database.read() as connection:
                owner = await outbox.entry_of(connection, found.id, found.place.channel)
            if owner is None or (owner.inbox_id, owner.post, owner.part) == (
                entry.inbox_id,
                entry.post,
                entry.part,
            ):
                return found
            if envelope.reply_to == found.id:
                break
            envelope = replace(envelope, reply_to=found.id)
        return None

    async def _forget(self, key: Key) -> None:
        async with self._database.write() as connection:
            await inbox.hold(connection, self._claim)
            await outbox.remove(connection, self._claim.id, *key)
        del self._entries[key]
        self._unwritten.discard(key)

    def _set(self, entry: Entry) -> None:
        key = (entry.post, entry.part)
        if self._entries.get(key) != entry:
            self._entries[key] = entry
            self._unwritten.add(key)

    def _envelope(self, place: Place, nonce: str) -> Envelope:
        message = self._job.message
        beside = (place.channel, place.thread) == (message.place.channel, message.place.thread)
        return Envelope(
            place=place, key=nonce, asker=message.author.id, reply_to=message.id if beside else None
        )

    def _nonce(self, key: Key, *, replacing: Entry | None) -> str:
        parts = (self._job.message.place.channel, self._job.identity, key, replacing and replacing.message)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def sent_of(entry: Entry) -> Sent:
    return Sent(id=entry.message or "", place=codec.load(Place, entry.place), via=entry.via)


def _shown(entry: Entry) -> Post:
    return codec.load(Post, entry.shown or {"text": ""})


def _as_draft(entry: Entry) -> Entry:
    return replace(entry, shown=codec.dump(replace(_shown(entry), draft=True)))


def _arrived(entry: Entry, sent: Sent) -> Entry:
    return replace(entry, message=sent.id, via=sent.via, place=codec.dump(sent.place))
