"""Commands, shortcuts, clicks and forms: each acknowledged in time, however slow the core is."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import discord
from discord import AppCommandOptionType, AppCommandType, InteractionType

from adapters.discord import commands, inbound, rendering
from adapters.discord.client import Client
from adapters.discord.commands import Json
from adapters.discord.errors import translated
from adapters.lengths import utf16_length
from bots.chat.gateway import Receiver
from bots.chat.inbound import Attachment, Click, Command, Interaction, Place, Shortcut, Submission
from bots.chat.menu import ADMIN_COMMAND, Menu
from bots.chat.outbound import Button, Form, Post, Response
from bots.wording.lines import PlatformLines

PATIENCE = 1.0
"""Of Discord's three seconds, how many the core gets. In a burst, saying "wait" can take another."""


async def answer(
    event: discord.Interaction[Client],
    receiver: Receiver,
    wording: PlatformLines,
    introduced: Callable[[], Awaitable[None]],
) -> None:
    """`introduced` returns once the core knows of the event's server."""

    async def respond() -> Response:
        await introduced()
        interaction = _translate(event, receiver.menu)
        return await receiver.respond(interaction) if interaction else ()

    async def suggest() -> Sequence[str]:
        await introduced()
        data = cast(Json, event.data)
        focused = next(option for option in commands.chosen(data)[1] if option.get("focused"))
        return await receiver.suggest(_command(event, data), focused["name"], str(focused["value"]))

    if event.type is InteractionType.autocomplete:
        await _complete(event, asyncio.create_task(suggest()))
        return
    response = asyncio.create_task(respond())
    try:
        if not await _in_time(event, response):
            try:
                async with translated("acknowledge an interaction"):
                    await event.response.defer(ephemeral=True, thinking=True)
            finally:
                await response  # What the member asked for is done, even if they cannot be told.
        shown = await response
        async with translated("answer an interaction"):
            await _show(event, shown, wording)
    finally:
        response.cancel()


async def _in_time(event: discord.Interaction[Client], work: asyncio.Task[Any]) -> bool:
    # The event may have queued behind a burst. The bounds keep a wrong clock from doing harm.
    age = time.time() - event.created_at.timestamp()
    await asyncio.wait([work], timeout=min(PATIENCE, max(PATIENCE / 5, PATIENCE - age)))
    return work.done()


async def _complete(event: discord.Interaction[Client], suggestions: asyncio.Task[Sequence[str]]) -> None:
    try:
        values = suggestions.result() if await _in_time(event, suggestions) else ()
    finally:
        suggestions.cancel()
    usable = [value for value in values if 0 < utf16_length(value) <= 100][: commands.MAX_CHOICES]
    async with translated("suggest values"):
        await event.response.autocomplete([discord.app_commands.Choice(name=v, value=v) for v in usable])


async def _show(event: discord.Interaction[Client], response: Response, wording: PlatformLines) -> None:
    if isinstance(response, Form):
        # A modal must be the first response, and cannot answer another modal.
        if not event.response.is_done() and event.type is not InteractionType.modal_submit:
            await event.response.send_modal(rendering.modal(response))
            return
        button = Button(id=response.id, label=response.title, style="primary")
        response = (Post(text=wording.form_ready, buttons=(button,)),)
    if not response:
        await _acknowledge_only(event)
    for post in response:
        for part in rendering.split(replace(post, notify=()), wording):
            send = event.followup.send if event.response.is_done() else event.response.send_message
            await send(
                rendering.content(part, wording, header=True),
                view=rendering.buttons(part) if part.buttons else discord.utils.MISSING,
                files=rendering.files(part) or discord.utils.MISSING,
                allowed_mentions=discord.AllowedMentions.none(),
                suppress_embeds=True,
                ephemeral=True,
            )


async def _acknowledge_only(event: discord.Interaction[Client]) -> None:
    if not event.response.is_done():
        # Only what came from a message can be acknowledged without showing anything.
        await event.response.defer(ephemeral=True, thinking=event.message is None)
        if event.message:
            return
    await event.delete_original_response()


def _translate(event: discord.Interaction[Client], menu: Menu) -> Interaction | None:
    data = cast(Json, event.data)
    id, place, author = str(event.id), _place(event), inbound.to_member(event.user)
    if event.type is InteractionType.component:
        return Click(id=id, place=place, author=author, button=data["custom_id"])
    if event.type is InteractionType.modal_submit:
        entries = [
            entry for row in data["components"] for entry in row.get("components") or [row["component"]]
        ]
        values = {entry["custom_id"]: entry["value"] or "" for entry in entries if "value" in entry}
        form = data["custom_id"]
        return Submission(id=id, place=place, author=author, form=form, values=values, file=_file(data))
    if data["type"] == AppCommandType.chat_input.value:
        return _command(event, data)
    names = {shortcut.label: shortcut.name for shortcut in menu.shortcuts}
    if data["name"] not in names:  # A client may still show a shortcut that has been removed.
        return None
    payload = data["resolved"]["messages"][data["target_id"]]
    # Only the library's command tree makes a Message of the target, and our commands are not in one.
    message = discord.Message(state=event._state, channel=cast(Any, event.channel), data=payload)
    target = inbound.to_message(message, place, event.client, event.guild)
    return Shortcut(id=id, place=place, author=author, name=names[data["name"]], target=target)


def _command(event: discord.Interaction[Client], data: Json) -> Command:
    line, options = commands.chosen(data)
    return Command(
        id=str(event.id),
        place=_place(event),
        author=inbound.to_member(event.user),
        admin=data["name"] == ADMIN_COMMAND,
        line=line,
        arguments={
            option["name"]: str(option["value"])
            for option in options
            if option["type"] != AppCommandOptionType.attachment.value
        },
        file=_file(data),
    )


def _place(event: discord.Interaction[Client]) -> Place:
    if isinstance(event.channel, discord.abc.GuildChannel | discord.Thread):
        return inbound.to_place(event.channel)
    return inbound.direct_place(event.channel_id or 0)


def _file(data: Json) -> Attachment | None:
    for file in data.get("resolved", {}).get("attachments", {}).values():
        media_type = file.get("content_type") or ""
        return Attachment(name=file["filename"], url=file["url"], size=file["size"], media_type=media_type)
    return None
