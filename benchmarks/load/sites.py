"""The loopback platforms, peopled, with a stopwatch on each question."""

import asyncio
import itertools
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

from benchmarks.load.model import ANSWER
from bots.wording.lines import Lines
from tests.fakes.discord.server import FakeDiscord
from tests.fakes.slack.server import FakeSlack

# So many that none meets the default limit of ten messages a minute.
MEMBERS = 1000
_LOOK_EVERY_SECONDS = 0.02


@dataclass(kw_only=True)
class Exchange:
    asked_at: float
    member: Any
    replies: list[Any] = field(default_factory=list)
    over: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def ended_at(self) -> float:
        """When the platform took the last post or edit, so a draft never stops the watch."""
        return max(reply.changed_at for reply in self.replies)

    @property
    def seconds(self) -> float:
        return self.ended_at - self.asked_at

    @property
    def answered(self) -> bool:
        """Only an answer can be voted on. The bare bot has no buttons."""
        return any(Lines().helpful_button in each.buttons or each.text == ANSWER for each in self.replies)


def _is_draft(text: str) -> bool:
    """The model's last words are not shown before it has finished."""
    return ANSWER[:20] in text and ANSWER[-20:] not in text


class Site(ABC):
    """Questions go round the channels and the members."""

    name: str

    def __init__(self, fake: Any, channels: int) -> None:
        self.fake = fake
        self._channels = channels
        self._exchanges: dict[str, Exchange] = {}
        """By the question's id, and by its asker's, for a reply that goes by DM."""

    async def __aenter__(self) -> Self:
        await self.fake.__aenter__()
        self._turns = zip(*map(itertools.cycle, self._people(self._channels)), strict=True)
        self._looking = asyncio.create_task(self._look())
        return self

    async def __aexit__(self, *details: object) -> None:
        self._looking.cancel()
        await self.fake.__aexit__(*details)

    def ask(self, text: str) -> Exchange:
        channel, member = next(self._turns)
        exchange = Exchange(asked_at=self._now(), member=member)
        self._exchanges[self._mention(member, channel, text)] = self._exchanges[member.id] = exchange
        return exchange

    def command(self) -> Any:
        channel, member = next(self._turns)
        return member.command(channel, "/walkon help")

    def vote(self, exchange: Exchange) -> Any:
        label = Lines().helpful_button
        return exchange.member.click(next(each for each in exchange.replies if label in each.buttons), label)

    async def _look(self) -> None:
        seen, unfinished = 0, []
        while True:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            for reply in self.fake.shown[seen:]:
                if not reply.ephemeral and (exchange := self._exchanges.get(self._question_of(reply))):
                    exchange.replies.append(reply)
                    unfinished.append((exchange, reply))
            seen = len(self.fake.shown)
            for exchange, reply in unfinished:
                if not _is_draft(reply.text):
                    exchange.over.set()
            unfinished = [(exchange, reply) for exchange, reply in unfinished if not exchange.over.is_set()]

    @property
    @abstractmethod
    def secrets(self) -> dict[str, str]: ...

    @property
    @abstractmethod
    def connected(self) -> bool: ...

    @abstractmethod
    def acknowledged_after(self, interaction: Any) -> float | None: ...

    @abstractmethod
    def _people(self, channels: int) -> tuple[list[Any], list[Any]]: ...

    @abstractmethod
    def _mention(self, member: Any, channel: Any, text: str) -> str: ...

    @abstractmethod
    def _question_of(self, reply: Any) -> str: ...

    @abstractmethod
    def _now(self) -> float:
        """By the clock with which the fake stamps its messages."""


class DiscordSite(Site):
    name = "discord"

    def __init__(self, *, channels: int, rate_limits: bool = False) -> None:
        super().__init__(FakeDiscord(validate=False, rate_limits=rate_limits), channels)

    @property
    def secrets(self) -> dict[str, str]:
        return {"DISCORD_TOKEN": self.fake.token}

    @property
    def connected(self) -> bool:
        return self.fake.gateway.connected

    def acknowledged_after(self, interaction: Any) -> float | None:
        return interaction.acknowledged_after

    def _people(self, channels: int) -> tuple[list[Any], list[Any]]:
        guild = self.fake.add_guild()
        return (
            [self.fake.add_channel(guild, f"room-{number}") for number in range(channels)],
            [self.fake.add_member(guild, f"Member{number}") for number in range(MEMBERS)],
        )

    def _mention(self, member: Any, channel: Any, text: str) -> str:
        return member.ask(channel, text).id

    def _question_of(self, reply: Any) -> str:
        if not reply.channel.guild:
            return reply.channel.people[0].id
        return reply.reply_to.id if reply.reply_to else reply.channel.id

    def _now(self) -> float:
        return time.perf_counter()


class SlackSite(Site):
    name = "slack"

    def __init__(self, *, channels: int, rate_limits: bool = False) -> None:
        super().__init__(FakeSlack(rate_limits=rate_limits), channels)

    @property
    def secrets(self) -> dict[str, str]:
        return {"SLACK_BOT_TOKEN": self.fake.bot_token, "SLACK_APP_TOKEN": self.fake.app_token}

    @property
    def connected(self) -> bool:
        return self.fake.transport.connected

    def acknowledged_after(self, interaction: Any) -> float | None:
        return interaction.delivery.ack_seconds

    def _people(self, channels: int) -> tuple[list[Any], list[Any]]:
        workspace = self.fake.workspace
        return (
            [workspace.add_channel(f"room-{number}") for number in range(channels)],
            [workspace.add_member(f"Member{number}") for number in range(MEMBERS)],
        )

    def _mention(self, member: Any, channel: Any, text: str) -> str:
        return member.mention(channel, text).ts

    def _question_of(self, reply: Any) -> str:
        return reply.channel.partner.id if reply.channel.partner else reply.thread

    def _now(self) -> float:
        return time.monotonic()


SITES = {site.name: site for site in (DiscordSite, SlackSite)}
