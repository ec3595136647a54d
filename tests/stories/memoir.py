"""The script of a cameo on the bundled memoir cast: what Ana says, and what the model answers."""

import time
from dataclasses import dataclass

from storage import items
from storage.items import Item
from tests.fakes.model import Call, Say

RESUME_ID, MEMORY_ID = "1", "2"
RESUME = "## Experience\nBarista, 2019 to 2023\n\n## Skills\n- Latte art"
MEMORY = "Last spring I took a night class at the library, where I learned SQL."


@dataclass(frozen=True)
class Step:
    says: str
    replies: tuple
    """The model's, one for each request."""


TELL = Step(
    MEMORY,
    (
        Call("createItem", kind="memory", title="Night class in SQL", content=MEMORY),
        "I've saved that memory. What do you remember best about the class?",
    ),
)
_WHICH = "You learned SQL at the library's night class. Shall I add it under skills only, or education too?"
ASK_THROUGH_THE_ROUTER = Step("Add that skill to my resume.", (_WHICH,))
# It reads like more of the story, so the router leaves it with the Biographer.
ASK_THROUGH_CALL_AVATAR = Step(
    "I was so proud when I finished that class. Employers should hear of it.",
    (
        Say(
            "That belongs on your resume.",
            Call(
                "callAvatar",
                request="Add SQL to the skills on my resume.",
                reason="Changing a resume is not the Biographer's job.",
                context="They learned SQL at a night class at the library.",
                itemId=MEMORY_ID,
            ),
        ),
        _WHICH,
    ),
)
CHOOSE = Step(
    "just the skill",
    (
        Call("listItems", kind="resume"),
        Call("getSummary", itemId=RESUME_ID),
        Call("updateItem", itemId=RESUME_ID, content=f"{RESUME}\n- SQL"),
        "SQL is now under Skills on your resume.",
    ),
)
GO_ON = Step(
    "The best part was our teacher, who brought us biscuits.",
    (
        Call("updateItem", itemId=MEMORY_ID, content=f"{MEMORY} Our teacher brought us biscuits."),
        "I've added the biscuits to that memory. Who else was in the class?",
    ),
)


async def give_a_resume(bot, chat):
    resume = Item(
        workspace=chat.workspace.id,
        member=chat.ana.id,
        kind="resume",
        title="My resume",
        content=RESUME,
        updated_at=time.time(),
    )
    async with bot.database() as database, database.write() as connection:
        assert (await items.add(connection, resume)).id == RESUME_ID


async def play(bot, chat, step, where=None):
    """With no thread to say it in, Ana mentions the bot in #general."""
    bot.model.script(*step.replies)
    return await (chat.say(step.says, where) if where else chat.ask(step.says))
