"""Keeps a slow machine, or midnight, from deciding a test."""

import asyncio
from datetime import UTC, datetime

import pytest

from bots.model import context
from bots.runtime import spend
from storage.database import Database
from tests.processes import PATIENCE, eventually


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """These waits end when their work does. A test of giving up shortens its own again."""
    monkeypatch.setitem(Database.scrub.__kwdefaults__, "patience", PATIENCE)
    monkeypatch.setattr(context, "FIRST_WAIT_SECONDS", PATIENCE)


@pytest.fixture(autouse=True)
def one_day(monkeypatch):
    """What is spent in a test is booked on the day on which it began."""
    began = datetime.now(UTC)

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return began

    monkeypatch.setattr(spend, "datetime", Stopped)


class Deadlines:
    """A time limit of `SECONDS` runs out when the test says so."""

    SECONDS = 77

    def __init__(self):
        self._made = []

    def timeout(self, seconds, real=asyncio.timeout):
        made = real(seconds)
        if seconds == self.SECONDS:
            self._made.append(made)
        return made

    async def expire(self, *, after=0):
        """Ends the newest one, once there are more than `after`. Should its step just finish, the next."""
        await eventually(lambda: len(self._made) > after)

        def has_expired():
            if not (expired := any(each.expired() for each in self._made)):
                self._made[-1].reschedule(0)
            return expired

        await eventually(has_expired)


@pytest.fixture
def deadlines(monkeypatch):
    made = Deadlines()
    monkeypatch.setattr(asyncio, "timeout", made.timeout)
    return made
