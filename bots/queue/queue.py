"""Where stored messages go to wait for their turn."""

from typing import Protocol

from storage.inbox import Ticket


class Queue(Protocol):
    """Runs stored messages, in order within each conversation."""

    async def submit(self, ticket: Ticket) -> None: ...
