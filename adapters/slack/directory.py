"""Who and what is in a workspace."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from async_lru import alru_cache

from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.errors import RateLimited, Rejected
from bots.chat.inbound import Member, Place
from bots.chat.platform import CanRead, PlatformError, Refused

PLATFORM = "slack"
_LISTING_SECONDS = 5
_CACHE_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Installation:
    """What auth.test says of a token."""

    id: str
    name: str
    url: str
    enterprise: str | None
    bot_user: str
    bot: str

    def wrote(self, message: Json) -> bool:
        """A customised post carries no user."""
        return message.get("bot_id") == self.bot or message.get("user") == self.bot_user


class Directory:
    """One workspace's people and channels, cached for a while."""

    def __init__(self, api: Api, team: Installation) -> None:
        self._api = api
        self._team = team
        self._users = alru_cache(maxsize=None, ttl=_CACHE_SECONDS)(self._load_user)
        self._groups = alru_cache(maxsize=None, ttl=_CACHE_SECONDS)(self._load_groups)
        self._channels = alru_cache(maxsize=None, ttl=_CACHE_SECONDS)(self._load_channel)
        self._listing = alru_cache(ttl=_LISTING_SECONDS)(self._load_listing)

    def close(self) -> None:
        for cache in (self._users, self._groups, self._channels):
            cache.cache_clear()

    async def member(self, user_id: str, *, fresh: bool = False) -> Member | None:
        if fresh:
            self._users.cache_invalidate(user_id)
        user, roles = await asyncio.gather(self._users(user_id), self._roles(user_id))
        if user is None or user.get("deleted"):
            return None
        grid = user.get("enterprise_user") or {}
        belongs = user.get("team_id") == self._team.id or self._team.id in grid.get("teams", ())
        colleague = self._team.enterprise is not None and grid.get("enterprise_id") == self._team.enterprise
        outsider = bool(user.get("is_stranger")) or not (belongs or colleague)
        has_rank = any(user.get(rank) for rank in ("is_admin", "is_owner", "is_primary_owner"))
        return Member(
            id=user_id,
            name=_name(user),
            roles=() if outsider else roles,
            # The rank may be held in a workspace of their own.
            is_admin=has_rank and belongs and not outsider,
            is_guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
            is_outsider=outsider,
        )

    async def author(self, user_id: str, *, fresh: bool = False) -> Member:
        """Someone whom Slack will not describe gets the least trust."""
        try:
            member = await self.member(user_id, fresh=fresh)
        except Refused:
            member = None
        return member or Member(id=user_id, is_guest=True, is_outsider=True)

    async def is_person(self, user_id: str) -> bool:
        try:
            user = await self._users(user_id)
        except Refused:
            return False
        return user is not None and not (user.get("is_bot") or user.get("is_workflow_bot"))

    async def is_deactivated(self, user_id: str) -> bool:
        return bool((await self._users(user_id) or {}).get("deleted"))

    async def channel(self, channel: str, *, fresh: bool = False) -> Json:
        if fresh:
            self._channels.cache_invalidate(channel)
        return await self._channels(channel)

    async def place(self, channel: str) -> Place:
        try:
            return self._place(await self.channel(channel))
        except Rejected as error:
            # Nothing can leak through a channel that the bot cannot even see. Any other may be shared.
            shared = error.code != "channel_not_found"
            return Place(platform=PLATFORM, workspace=self._team.id, channel=channel, is_shared=shared)

    def direct(self, channel: str) -> Place:
        return Place(platform=PLATFORM, workspace=self._team.id, channel=channel, is_direct=True)

    async def joined(self) -> list[Place]:
        return [self._place(channel) for channel in (await self._load_listing(self._team.id)).values()]

    async def can_read(self, channel_id: str, member: Member) -> bool:
        try:
            return await self._lets_in(await self.channel(channel_id, fresh=True), member)
        except Refused:
            return False

    async def access_of(self, member: Member) -> CanRead:
        listed = await self._load_listing(self._team.id)

        async def can_read(place: Place) -> bool:
            with suppress(Refused):
                if channel := listed.get(place.channel):
                    return await self._lets_in(channel, member)
            return await self.can_read(place.channel, member)

        return can_read

    async def _lets_in(self, channel: Json, member: Member) -> bool:
        if channel.get("is_im"):
            return bool(channel.get("user") == member.id)
        if not (channel.get("is_private") or member.is_guest or member.is_outsider):
            return True
        return member.id in await self._api.read_all(
            "conversations.members", "members", channel=channel["id"]
        )

    async def name(self, reference: str) -> str:
        """Of `@U1` or `#C1`; empty if it cannot be had."""
        try:
            if reference.startswith("#"):
                return str((await self.channel(reference[1:])).get("name", ""))
            return _name(await self._users(reference[1:]) or {})
        except PlatformError:
            return ""

    def _place(self, channel: Json) -> Place:
        if channel.get("is_im"):
            return self.direct(channel["id"])
        return Place(
            platform=PLATFORM,
            workspace=self._team.id,
            channel=channel["id"],
            channel_name=channel.get("name", ""),
            is_shared=bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared")),
        )

    async def _roles(self, user_id: str) -> tuple[str, ...]:
        try:
            groups = await self._groups(self._team.id)
        except PlatformError:
            return ()
        return tuple(group for group, users in groups.items() if user_id in users)

    async def _load_user(self, user_id: str) -> Json | None:
        try:
            return dict((await self._api.read("users.info", user=user_id))["user"])
        except Rejected as error:
            if error.code in ("user_not_found", "user_not_visible"):
                return None
            raise

    async def _load_groups(self, _team: str) -> dict[str, frozenset[str]]:
        try:
            answer = await self._api.read("usergroups.list", include_users=True)
        except Refused:
            # Free plans have no user groups.
            return {}
        return {group["id"]: frozenset(group.get("users", ())) for group in answer.get("usergroups", ())}

    async def _load_channel(self, channel: str) -> Json:
        try:
            answer = await self._api.read("conversations.info", wait=False, channel=channel)
        except RateLimited:
            # Slack describes about 50 channels a minute, but lists all of the bot's in one call.
            with suppress(Refused):
                if listed := (await self._listing(self._team.id)).get(channel):
                    return listed
            answer = await self._api.read("conversations.info", channel=channel)
        return {"id": channel, **answer["channel"]}

    async def _load_listing(self, _team: str) -> dict[str, Json]:
        types = "public_channel,private_channel" if self._api.may("groups:read") else "public_channel"
        found = await self._api.read_all(
            "users.conversations", "channels", types=types, exclude_archived=True
        )
        return {channel["id"]: channel for channel in found}


def _name(user: Json) -> str:
    profile = user.get("profile") or {}
    return str(profile.get("display_name") or user.get("real_name") or user.get("name", ""))
