"""The parts that serve one workspace, under its token."""

import logging
from typing import Self

from adapters.slack.api import Api, is_token
from adapters.slack.directory import Directory, Installation
from adapters.slack.errors import Rejected
from adapters.slack.manifest import ESSENTIAL_SCOPES, SCOPES, missing_scope
from adapters.slack.posting import Poster
from adapters.slack.reading import Reader
from adapters.slack.streams import Streams
from adapters.slack.threads import Threads
from adapters.slack.working import Working
from bots.chat.inbound import Place
from bots.chat.platform import SetupError
from bots.wording.lines import PlatformLines

log = logging.getLogger(__name__)


class Workspace:
    """All that belongs to one bot token."""

    def __init__(self, api: Api, team: Installation, wording: PlatformLines) -> None:
        self.api = api
        self.team = team
        self.wording = wording
        self.directory = Directory(api, team)
        self.reader = Reader(api, team, self.directory)
        self.threads = Threads(api, team, self.directory, self.reader)
        streams = Streams(api)
        self.poster = Poster(api, team, self.reader, streams, wording)
        self.working = Working(api, streams, wording.working)

    @classmethod
    async def log_in(cls, api: Api, wording: PlatformLines, *, setting: str) -> Self:
        fix = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page."
        if not is_token(api.client.token or ""):
            raise SetupError(f"{setting} holds characters that no token has. {fix}")
        try:
            who = await api.read("auth.test")
        except Rejected as error:
            raise SetupError(f"Slack refused {setting} ({error.code}). {fix}") from None
        if not (who.get("bot_id") and who.get("team_id")):
            raise SetupError(f"{setting} is not a bot's token. {fix}")
        missing = [scope for scope in SCOPES if not api.may(scope)]
        if essential := [scope for scope in missing if scope in ESSENTIAL_SCOPES]:
            raise SetupError(" ".join(map(missing_scope, essential)))
        for scope in missing:
            log.warning("%s", missing_scope(scope))
        team = Installation(
            id=who["team_id"],
            name=who.get("team", ""),
            url=who.get("url", "https://slack.com/"),
            enterprise=who.get("enterprise_id"),
            bot_user=who["user_id"],
            bot=who["bot_id"],
        )
        return cls(api, team, wording)

    async def open_direct(self, member: str) -> Place:
        answer = await self.api.read("conversations.open", users=member)
        return self.directory.direct(answer["channel"]["id"])

    async def close(self) -> None:
        await self.working.close()
        self.threads.close()
        self.directory.close()
