"""Answers to commands, clicks and forms, for their author's eyes alone."""

import json
import logging
from dataclasses import asdict, dataclass, replace
from typing import Self

import aiohttp

from adapters.slack import blocks, files
from adapters.slack.errors import unreachable
from adapters.slack.workspace import Workspace
from bots.chat.outbound import Button, Form, Post, Response
from bots.chat.platform import PlatformError
from bots.text.formatting import fill

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where an interaction began. A modal carries it along, since its submission names no channel."""

    channel: str
    thread: str | None = None
    response_url: str | None = None

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, state: str) -> Self:
        return cls(**json.loads(state))


class Responder:
    """Shows the answer to a command, a click or a form."""

    def __init__(self, workspace: Workspace, origin: Origin, *, user: str, trigger: str | None) -> None:
        self._workspace = workspace
        self._api = workspace.api
        self._wording = workspace.wording
        self._origin = origin
        self._user = user
        self._trigger = trigger

    async def show(self, response: Response) -> None:
        if isinstance(response, Form):
            if await self._open(response):
                return
            button = Button(id=response.id, label=response.title, style="primary")
            response = (Post(text=self._wording.form_ready, buttons=(button,)),)
        for post in response:
            for part in blocks.split(await self._without_files(post)):
                await self._whisper(part)

    async def _open(self, form: Form) -> bool:
        """A trigger lasts three seconds."""
        view = blocks.modal(form, self._wording, state=self._origin.dump())
        try:
            await self._api.call("views.open", wait=False, trigger_id=self._trigger, view=view)
        except PlatformError as error:
            log.info("A form is offered as a button instead. %s", error)
            return False
        return True

    async def _without_files(self, post: Post) -> Post:
        """An ephemeral message cannot hold files, so they go by DM."""
        if not post.files:
            return post
        names = ", ".join(file.name for file in post.files)
        try:
            await files.share(self._api, await self._workspace.open_direct(self._user), post.files)
            note = fill(self._wording.files_sent, names=names)
        except PlatformError as error:
            note = fill(self._wording.files_failed, names=names, reason=error)
        return replace(post, files=(), notes=(*post.notes, note))

    async def _whisper(self, part: Post) -> None:
        for way in (self._in_channel, self._by_response_url):
            try:
                if await way(part):
                    return
            except PlatformError as error:
                log.debug("A response takes another way. %s", error)
        direct = await self._workspace.open_direct(self._user)
        await self._api.call(
            "chat.postMessage",
            channel=direct.channel,
            unfurl_links=False,
            unfurl_media=False,
            **self._workspace.poster.as_speaker(part),
        )

    async def _in_channel(self, part: Post) -> bool:
        """Shows the speaker's name and avatar, but works only where the bot is."""
        await self._api.call(
            "chat.postEphemeral",
            wait=self._origin.response_url is None,
            channel=self._origin.channel,
            thread_ts=self._origin.thread,
            user=self._user,
            **self._workspace.poster.as_speaker(part),
        )
        return True

    async def _by_response_url(self, part: Post) -> bool:
        """Works in any channel, five times in half an hour."""
        if self._origin.response_url is None:
            return False
        body = blocks.content(part, self._wording, name_header=True, sections=True)
        # By default, the answer to a click replaces the message that holds the button.
        body |= {"response_type": "ephemeral", "replace_original": False}
        if self._origin.thread:
            body["thread_ts"] = self._origin.thread
        try:
            async with self._api.session.post(
                self._origin.response_url, json=body, proxy=self._api.client.proxy
            ) as response:
                return response.ok
        except (aiohttp.ClientError, OSError) as error:
            raise unreachable("a response", error) from None
