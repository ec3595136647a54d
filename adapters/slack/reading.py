"""Slack's messages, from events or from history, as the core's."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from adapters.slack import cards, mrkdwn
from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory, Installation
from bots.chat.inbound import Attachment, Member, Message, Place
from bots.chat.platform import Refused

_WRITTEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}
# Each name may cost a request, and a message can mention hundreds.
_NAMED_REFERENCES = 10


def is_written(message: Json) -> bool:
    """As opposed to a join, an edit, a new topic and the like."""
    return message.get("subtype") in _WRITTEN and not message.get("hidden")


def thread_of(message: Json) -> str | None:
    """Once it has replies, a thread's opening post names itself as its thread."""
    thread: str | None = message.get("thread_ts")
    return None if thread == message.get("ts") else thread


class Reader:
    """Turns Slack's messages into the core's."""

    def __init__(self, api: Api, team: Installation, directory: Directory) -> None:
        self._api = api
        self._team = team
        self._directory = directory

    async def from_event(self, event: Json, *, shared: bool) -> Message:
        if event.get("channel_type") == "im":
            return await self.message(event, self._directory.direct(event["channel"]))
        place, _ = await asyncio.gather(self._directory.place(event["channel"]), self._author(event))
        # The event knows before the cache does that a channel has been shared.
        shared = place.is_shared or (shared and not place.is_direct)
        return await self.message(event, replace(place, is_shared=shared))

    async def message(self, raw: Json, place: Place) -> Message:
        ours, from_bot = self._team.wrote(raw), await self._is_bot(raw)
        # Our own blocks add only the name, the sources and the notes.
        text = (raw.get("text") or "") if ours else cards.own_words(raw)
        quoted = cards.attached_words(raw)
        bot = f"@{self._team.bot_user}"
        references = mrkdwn.references(text)
        others = [reference for reference in references if reference != bot]
        in_cards = mrkdwn.references(quoted)
        named = [each for each in (*others, *in_cards) if each[0] in "@#"][:_NAMED_REFERENCES]
        ids = (raw.get(key) for key in ("bot_id", "user", "app_id", "workflow_id"))
        names = {reference: await self._directory.name(reference) for reference in named}
        return Message(
            id=raw["ts"],
            place=replace(place, thread=thread_of(raw)),
            author=await self._author(raw),
            text=mrkdwn.as_markdown(mrkdwn.without_mention(text, self._team.bot_user), names),
            quoted=mrkdwn.as_markdown(mrkdwn.without_mention(quoted, self._team.bot_user), names),
            sent_at=float(raw["ts"]),
            from_bot=from_bot,
            bot_ids=tuple(filter(None, ids)) if from_bot and not ours else (),
            # A bot's cards are its own, but a mention in what a person forwards is not theirs.
            mentions_bot=bot in references or (from_bot and bot in in_cards),
            mentions_others=any(other.startswith(("@", "!subteam")) for other in others),
            mentioned=tuple(names[other] for other in others if other[0] == "@" and names.get(other)),
            attachments=await self.attachments(cards.files_of(raw)),
        )

    async def attachments(self, files: Sequence[Json]) -> tuple[Attachment, ...]:
        described = [await self._described(file) for file in files]
        return tuple(
            Attachment(
                name=file.get("name") or file.get("title", ""),
                url=url,
                size=file.get("size", 0),
                media_type=file.get("mimetype", ""),
            )
            for file in described
            if (url := file.get("url_private_download") or file.get("url_private"))
        )

    async def history(self, place: Place, since: float) -> list[Json]:
        """Oldest first. A channel's history leaves out the replies in its threads."""
        query: Json = {
            "channel": place.channel,
            "oldest": f"{max(since, 0):.6f}",
            "include_all_metadata": True,
        }
        if place.thread:
            found = await self._api.read_all("conversations.replies", "messages", ts=place.thread, **query)
        else:
            found = await self._api.read_all("conversations.history", "messages", **query)
        # Each page of a thread starts with its opening post, however old.
        unique = {raw["ts"]: raw for raw in found if is_written(raw) and float(raw["ts"]) > since}
        return sorted(unique.values(), key=lambda raw: float(raw["ts"]))

    async def before(self, message: Message, limit: int) -> list[Message]:
        if message.place.thread is None or limit < 1:
            return []
        earlier = [
            raw for raw in await self.history(message.place, 0) if float(raw["ts"]) < float(message.id)
        ]
        del earlier[1 : max(1, len(earlier) - limit + 1)]
        return await asyncio.gather(*(self.message(raw, message.place) for raw in earlier))

    async def since(self, place: Place, since: float, limit: int) -> list[Message]:
        found, described = await asyncio.gather(
            self.history(place, since), self._directory.place(place.channel)
        )
        return await asyncio.gather(*(self.message(raw, described) for raw in found[:limit]))

    async def _is_bot(self, raw: Json) -> bool:
        if raw.get("user") in (None, "USLACKBOT") or self._team.wrote(raw):
            return True
        # What a person posts through an app bears the app's bot id too.
        return bool(raw.get("bot_id")) and (
            raw.get("subtype") == "bot_message" or not await self._directory.is_person(raw["user"])
        )

    async def _author(self, raw: Json) -> Member:
        if not await self._is_bot(raw):
            return await self._directory.author(raw["user"])
        name = raw.get("username") or (raw.get("bot_profile") or {}).get("name", "")
        return Member(id=raw.get("user") or raw.get("bot_id", ""), name=name)

    async def _described(self, file: Json) -> Json:
        """In a shared channel, an event gives little more than a file's id."""
        if file.get("file_access") != "check_file_info":
            return file
        try:
            return dict((await self._api.read("files.info", file=file["id"]))["file"])
        except Refused:
            return file
