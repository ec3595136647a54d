"""Commands, shortcuts, clicks and forms, after they have been acknowledged."""

import asyncio
import logging
import uuid
from dataclasses import replace

from adapters.slack import mrkdwn
from adapters.slack.blocks import Json
from adapters.slack.reading import thread_of
from adapters.slack.responses import Origin, Responder
from adapters.slack.workspace import Workspace
from bots.chat.gateway import Receiver
from bots.chat.inbound import Click, Command, Interaction, Shortcut, Submission
from bots.chat.menu import ADMIN_COMMAND
from bots.chat.outbound import Post, Response
from bots.chat.platform import PlatformError

log = logging.getLogger(__name__)


async def answer(workspace: Workspace, receiver: Receiver, body: Json) -> None:
    origin = _origin(body)
    user = body["user_id"] if "command" in body else body["user"]["id"]
    response: Response
    try:
        interaction = await _interaction(workspace, body, origin, user)
    except PlatformError as error:
        log.warning("An interaction was not passed on. %s", error)
        response = (Post(text=workspace.wording.try_again),)
    else:
        response = await receiver.respond(interaction)
    try:
        await Responder(workspace, origin, user=user, trigger=body.get("trigger_id")).show(response)
    except PlatformError as error:
        log.warning("A response could not be shown. %s", error)


def _origin(body: Json) -> Origin:
    if "command" in body:
        return Origin(channel=body["channel_id"], response_url=body.get("response_url"))
    if body["type"] == "view_submission":
        return Origin.load(body["view"]["private_metadata"])
    # A click on an ephemeral message comes without the message.
    container = body.get("container") or {}
    message = body.get("message") or {"ts": container.get("message_ts"), **container}
    return Origin(
        channel=(body.get("channel") or {}).get("id") or container["channel_id"],
        thread=thread_of(message),
        response_url=body.get("response_url"),
    )


async def _interaction(workspace: Workspace, body: Json, origin: Origin, user: str) -> Interaction:
    # Asked afresh, so that an admin who was just demoted can change nothing more.
    author, channel = await asyncio.gather(
        workspace.directory.author(user, fresh=True), workspace.directory.place(origin.channel)
    )
    place = replace(channel, thread=origin.thread)
    unique = body.get("trigger_id") or uuid.uuid4().hex
    if "command" in body:
        admin = body["command"] == f"/{ADMIN_COMMAND}"
        line = mrkdwn.as_typed(body.get("text") or "")
        return Command(id=unique, place=place, author=author, admin=admin, line=line)
    if body["type"] == "message_action":
        target = await workspace.reader.message(body["message"], place)
        return Shortcut(id=unique, place=place, author=author, name=body["callback_id"], target=target)
    if body["type"] == "block_actions":
        return Click(id=unique, place=place, author=author, button=body["actions"][0]["action_id"])
    view = body["view"]
    inputs = {name: state for block in view["state"]["values"].values() for name, state in block.items()}
    uploads = await workspace.reader.attachments(
        [file for state in inputs.values() for file in state.get("files") or ()]
    )
    return Submission(
        id=unique,
        place=place,
        author=author,
        form=view["callback_id"],
        values={
            name: state.get("value") or ""
            for name, state in inputs.items()
            if state.get("type") != "file_input"
        },
        file=uploads[0] if uploads else None,
    )
