import asyncio

import pytest

from bots.knowledge.reading.parser import Parser
from bots.runtime import picture_queue
from bots.runtime.picture_queue import Busy, PictureQueue


class Desk:
    """A queue whose readings all last until `done` is set."""

    def __init__(self):
        self.queue, self.done, self.downloads = PictureQueue(), asyncio.Event(), 0

    async def download(self):
        self.downloads += 1
        return b"picture"

    def send(self, member, turns=256):
        return asyncio.create_task(self.queue.look(member, self.download, for_model=False, turns=turns))


@pytest.fixture
def desk(monkeypatch):
    desk = Desk()

    async def look(_parser, data, *, for_model):
        await desk.done.wait()
        return data

    monkeypatch.setattr(Parser, "look", look)
    return desk


@pytest.mark.parametrize(
    ("members", "turns", "taken"), [("abcdefghij", 256, 8), ("abc", 4, 2), ("ab", 1, 1), ("aaa", 256, 2)]
)
async def test_pictures_beyond_its_room_are_turned_away_before_their_download(desk, members, turns, taken):
    sent = [desk.send(member, turns) for member in members]
    for late in sent[taken:]:
        with pytest.raises(Busy):
            await late
    assert desk.downloads == taken
    desk.done.set()
    assert await asyncio.gather(*sent[:taken]) == [b"picture"] * taken
    assert await desk.send("a", turns) == b"picture"


async def test_the_end_of_the_wait_does_not_stop_a_reading_that_has_begun(desk, monkeypatch):
    monkeypatch.setattr(picture_queue, "_WAIT_SECONDS", 0)
    first, second = desk.send("a"), desk.send("b")
    with pytest.raises(Busy):
        await second
    desk.done.set()
    assert await first == b"picture"
