"""Whole threads, their reactions, and whether one channel's readers can all read another."""

import asyncio
from dataclasses import replace

from async_lru import alru_cache

from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory, Installation
from adapters.slack.errors import Rejected
from adapters.slack.reading import Reader
from bots.chat.inbound import Place
from bots.chat.threads import Mark, Thread

# More strangers than this are not looked up one by one.
_LOOKED_UP = 20
_ROSTER_SECONDS = 900


class Threads:
    """Reads threads for the `threads` source."""

    def __init__(self, api: Api, team: Installation, directory: Directory, reader: Reader) -> None:
        self._api, self._team, self._directory, self._reader = api, team, directory, reader
        self._roster = alru_cache(ttl=_ROSTER_SECONDS)(self._load_roster)

    def close(self) -> None:
        self._roster.cache_clear()

    async def read(self, place: Place, limit: int) -> Thread | None:
        try:
            found = await self._reader.history(place, 0)
        except Rejected as error:
            if error.code == "thread_not_found":
                return None
            raise
        return Thread(
            place=place,
            messages=await asyncio.gather(*(self._reader.message(raw, place) for raw in found[:limit])),
            is_whole=len(found) <= limit,
            marks={raw["ts"]: _reactions(raw) for raw in found[:limit]},
        )

    async def marked(self, place: Place, since: float, limit: int) -> list[Thread]:
        opening = [raw for raw in await self._reader.history(place, since) if raw.get("reply_count")]
        return [
            Thread(place=replace(place, thread=raw["ts"]), marks={raw["ts"]: marks})
            for raw in opening[::-1][:limit]
            if (marks := _reactions(raw))
        ]

    async def all_can_read(self, place: Place, channel: str) -> bool:
        """A public channel is open to all full members. A guest or an outsider has to be in it."""
        there, here = await asyncio.gather(
            self._directory.channel(channel, fresh=True), self._members(place.channel)
        )
        strangers = here - await self._members(channel) - {self._team.bot_user}
        is_public = not there.get("is_private")
        if is_public and len(strangers) > _LOOKED_UP:
            strangers -= await self._roster(self._team.id)
        if len(strangers) > _LOOKED_UP:
            return False
        return all(await asyncio.gather(*(self._may_stay(each, is_public=is_public) for each in strangers)))

    async def _may_stay(self, user: str, *, is_public: bool) -> bool:
        member = await self._directory.member(user)
        if member is None or member.is_outsider:
            return await self._directory.is_deactivated(user)
        return (is_public and not member.is_guest) or not await self._directory.is_person(user)

    async def _members(self, channel: str) -> set[str]:
        return set(await self._api.read_all("conversations.members", "members", whole=True, channel=channel))

    async def _load_roster(self, _team: str) -> frozenset[str]:
        """Those who are known to be no guests. Whoever joins later is looked up."""
        users = await self._api.read_all("users.list", "members")
        return frozenset(
            user["id"]
            for user in users
            if user.get("deleted")
            or (
                user.get("team_id") == self._team.id
                and not (user.get("is_restricted") or user.get("is_ultra_restricted"))
            )
        )


def _reactions(raw: Json) -> list[Mark]:
    return [Mark(each["name"], user) for each in raw.get("reactions", ()) for user in each.get("users", ())]
