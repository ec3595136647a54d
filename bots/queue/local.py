"""The queue of a single process. The inbox is its memory, so it keeps nothing that a crash could lose."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable

from bots.queue.quarantine import Quarantine
from storage.inbox import Ticket


class LocalQueue:
    """Takes turns among workspaces, and within each among members."""

    def __init__(self, handle: Callable[[int], Awaitable[object]], concurrency: Callable[[], int]) -> None:
        self._handle = handle
        self._concurrency = concurrency
        self._lines: dict[str, deque[Ticket]] = {}
        """By conversation; the first of each is running or ready."""
        self._ready: dict[str, dict[str, dict[str, deque[Ticket]]]] = {}
        """By platform, workspace and member, each in the order in which they are next served."""
        self._taken: Counter[str] = Counter()
        """Each platform has slots of its own, since one that is down holds all that it gets."""
        self._running: dict[asyncio.Task[None], Ticket] = {}
        self._quarantine = Quarantine()
        self._closed = False

    async def submit(self, ticket: Ticket) -> None:
        line = self._lines.setdefault(ticket.conversation, deque())
        if any(queued.id == ticket.id for queued in line):
            return
        line.append(ticket)
        if len(line) == 1:
            self._make_ready(ticket)
        self._fill()

    async def settled(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def close(self, grace: float) -> None:
        """Let running turns finish. Those that wait, or take too long, stay in the inbox."""
        self._closed = True
        if self._running:
            await asyncio.wait(self._running, timeout=grace)
        for task in self._running:
            task.cancel()
        await self.settled()

    def _make_ready(self, ticket: Ticket) -> None:
        workspaces = self._ready.setdefault(ticket.platform, {})
        workspaces.setdefault(ticket.workspace, {}).setdefault(ticket.author, deque()).append(ticket)

    def _fill(self) -> None:
        for platform, ready in self._ready.items():
            self._fill_for(platform, ready)

    def _fill_for(self, platform: str, ready: dict[str, dict[str, deque[Ticket]]]) -> None:
        while ready and not self._closed and self._taken[platform] < self._concurrency():
            workspace, members = next(iter(ready.items()))
            member, tickets = next(iter(members.items()))
            ticket = tickets.popleft()
            del members[member], ready[workspace]
            if tickets:
                members[member] = tickets
            if members:
                ready[workspace] = members
            task = asyncio.create_task(self._run(ticket))
            self._running[task] = ticket
            self._taken[platform] += 1
            task.add_done_callback(self._ended)

    async def _run(self, ticket: Ticket) -> None:
        async with self._quarantine.admit(ticket.tries):
            if not self._closed:
                await self._handle(ticket.id)

    def _ended(self, task: asyncio.Task[None]) -> None:
        ticket = self._running.pop(task)
        self._taken[ticket.platform] -= 1
        line = self._lines[ticket.conversation]
        line.popleft()
        if line:
            self._make_ready(line[0])
        else:
            del self._lines[ticket.conversation]
        self._fill()
