"""Shortcuts, forms and the buttons of private responses, as a member uses them."""

import time
import uuid

from bots.chat.inbound import Attachment, Click, Message, Shortcut, Submission
from tests.harness import ADMIN, member

HELPER = member("hal", roles=("HELPERS",))
ERROR = "What does error E4012 mean?"
UNKNOWN = "Where do I find a standing desk?"


def text_of(response):
    return "\n".join(post.text for post in response)


async def run(bot, line, **how):
    return text_of(await bot.command(line, **how))


async def press(bot, response, label, *, by=ADMIN, place=None):
    [button] = [button for post in response for button in post.buttons if button.label == label]
    return await press_id(bot, button.id, by=by, place=place)


async def press_id(bot, button, *, by, place=None):
    click = Click(id=uuid.uuid4().hex, place=place or bot.place(), author=member(by), button=button)
    response = await bot.receiver.respond(click)
    await bot.settled()
    return response


async def shortcut(bot, name, target, *, by=ADMIN):
    """`target`: a member's message, or a post of the bot."""
    if not isinstance(target, Message):
        shown = f"{target.text}\nSources: as the platform shows them"
        target = Message(
            id=target.id,
            place=target.place,
            author=member("bot"),
            text=shown,
            sent_at=time.time(),
            from_bot=True,
        )
    return await bot.receiver.respond(
        Shortcut(id=uuid.uuid4().hex, place=target.place, author=member(by), name=name, target=target)
    )


def prefilled(form):
    return {field.name: field.value for field in form.fields if field.kind != "file"}


async def submit(bot, form, *, by=ADMIN, place=None, file=None, **typed):
    """`file`: a name and its bytes."""
    if file:
        bot.platform.files[file[0]] = file[1]
    submission = Submission(
        id=uuid.uuid4().hex,
        place=place or bot.place(),
        author=member(by),
        form=form.id,
        values=prefilled(form) | typed,
        file=file and Attachment(name=file[0], url=file[0], size=len(file[1])),
    )
    response = await bot.receiver.respond(submission)
    await bot.settled()
    return response


async def teach(bot, question, answer, **more):
    form = await bot.command("/walkon-admin faq add")
    return text_of(await submit(bot, form, question=question, answer=answer, **more))
