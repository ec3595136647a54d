import pytest

from storage import erasure, history
from storage.conversations import SCENE
from storage.history import StoredLine
from storage.tables import MessageKey

KEY = f"discord:W1:C1:{SCENE}"
# The role, the member, the message, and the text. The first reply answers a burst of two.
SAID = [
    ("user", "ann", "m1", "I show my ruby."),
    ("user", "ben", "m2", "I gasp."),
    ("assistant", "ben", "m2", "A ruby!"),
    ("user", "ben", "m3", "An ale."),
    ("assistant", "ben", "m3", "Two coppers."),
    ("user", "ann", "m4", "I leave."),
]


@pytest.mark.parametrize(
    ("erase", "left"),
    [
        (
            lambda c: erasure.erase_message(c, MessageKey("discord", None, "m1")),
            ["I gasp.", "An ale.", "Two coppers.", "I leave."],
        ),
        (lambda c: erasure.erase_member(c, "W1", "ann", 1), ["I gasp.", "An ale.", "Two coppers."]),
    ],
    ids=["deleting", "forgetting"],
)
async def test_a_line_takes_the_reply_to_its_burst_with_it_and_no_other(database, erase, left):
    lines = [
        StoredLine(
            conversation=KEY, workspace="W1", role=role, member=by, name=by, text=text, message=id, at=0
        )
        for role, by, id, text in SAID
    ]
    async with database.write() as connection:
        await history.add(connection, lines)
        await erase(connection)
        assert [line.text for line in await history.latest(connection, KEY, 10)] == left
