"""A Discord on loopback, for the real discord.py to talk to."""

from datetime import UTC, datetime

from aiohttp import web

from tests.fakes.discord.people import Person
from tests.fakes.discord.state import State
from tests.fakes.discord.traffic import Fault, Hold, Traffic
from tests.fakes.discord.world import (
    BOT_RIGHTS,
    FORUM,
    MEMBER_RIGHTS,
    TEXT,
    Channel,
    Guild,
    Role,
    Webhook,
    bits,
)


class FakeDiscord(State):
    """The gateway and the REST API. Its state outlives any bot that connects, in this process or another.

        async with FakeDiscord() as discord:        # give the bot discord.token and discord.api_url
            guild = discord.add_guild()
            channel = discord.add_channel(guild, "help")
            ana = discord.add_member(guild, "Ana")
            await discord.until_ready()
            ana.ask(channel, "Where is the VPN guide?")
            answer = await discord.until_shown("vpn.md")
            thanks = await ana.click(answer, "Helpful").reply()
            assert discord.violations == []

    Acting. A `people.Person` can say, ask, reply, dm, open_thread, post (in a forum), command,
    autocomplete, shortcut, click and submit; `delete` removes messages. None of these is awaited, and
    all ids are strings. What happens while no bot is connected is only in the history, unless it resumes.

    Reading. `shown` lists the bot's messages that still stand, `shown_in` those of one channel, thread
    or DM. A `world.Message` has text, name, avatar, buttons, files, versions, notified, ephemeral,
    reply_to, channel (a thread has a parent) and changed_at. An `interactions.Interaction` has replies,
    modal, fields, choices, deferred and acknowledged_after. `calls` lists the REST requests.

    Waiting. `until_shown`, `until_ready`, an interaction's `acknowledged`, `answered` and `reply`, or
    `until` for anything else. Under load, append a function to `watchers` instead: it is called with
    each message that the bot posts or edits.

    Enforced. The token; intents (`message_content_intent`); permissions with overwrites, where the bot's
    role has what the invite link asks for; lengths and counts; webhook names, caps and ownership; nonces;
    closed DMs (`accepts_dms`); archived and locked threads; three seconds to acknowledge. A request that
    breaks a rule which the bot could have known is also listed in `violations`. `validate` checks bodies
    against Discord's OpenAPI description if that is at hand; turn it off to measure speed.

    Faults. `fail` and `hold` for REST; `gateway.drop`, `ask_to_reconnect`, `forget_sessions`, `go_silent`
    and `close_with` for the socket. discord.py keeps one API address a process: use one fake at a time.
    """

    def __init__(self, *, rate_limits=False, validate=True):
        super().__init__()
        self.traffic = Traffic(self, rate_limits=rate_limits, validate=validate)
        self.calls = self.traffic.calls

    async def __aenter__(self):
        app = web.Application(client_max_size=25 * 2**20)
        app.router.add_get("/gateway", self.gateway.handle)
        app.router.add_get("/attachments/{id}", self._download)
        self.traffic.add_routes(app)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        for hold in self.traffic.holds:
            hold.release.set()
        self.gateway.drop()
        await self._runner.cleanup()

    @property
    def api_url(self):
        return f"{self.origin}/api/v10"

    def add_guild(self, name="Acme", *, bot_rights=BOT_RIGHTS):
        """A server that the bot is in, or joins now. Its `owner` is a Person too."""
        id, owner = self.new_id(), self.add_person("Owner")
        bot_role = Role(self.new_id(), self.bot.name, bits(bot_rights), bot_id=self.bot.id)
        # Members get their rights from a role, so that the bot has only what it was given.
        roles = [Role(id, "@everyone"), Role(self.new_id(), "Members", bits(MEMBER_RIGHTS)), bot_role]
        guild = self.guilds[id] = Guild(id, name, owner, bot_role, {role.id: role for role in roles})
        guild.members = {owner: [], self.bot: [bot_role]}
        self.gateway.announce("GUILD_CREATE", self.gateway.guild_payload(guild), guild=guild)
        return guild

    def remove_guild(self, guild):
        """The bot is kicked."""
        self.gateway.announce("GUILD_DELETE", {"id": guild.id}, guild=guild)
        del self.guilds[guild.id]

    def add_channel(self, guild, name="general", *, forum=False, tags=()):
        channel = Channel(self.new_id(), name, FORUM if forum else TEXT, guild)
        channel.tags = {name: self.new_id() for name in tags}
        self.channels[channel.id] = channel
        guild.channels.append(channel)
        self.gateway.announce("CHANNEL_CREATE", channel.payload(), guild=guild)
        return channel

    def add_role(self, guild, name, *, rights=(), mentionable=True):
        role = Role(self.new_id(), name, bits(rights), mentionable)
        guild.roles[role.id] = role
        self.gateway.announce(
            "GUILD_ROLE_CREATE", {"guild_id": guild.id, "role": role.payload()}, guild=guild
        )
        return role

    def add_person(self, name, *, bot=False):
        """Someone who is in no server."""
        person = Person(self.new_id(), name, bot, state=self)
        self.users[person.id] = person
        return person

    def add_member(self, guild, who, *, roles=(), admin=False, bot=False):
        """`who` is a name, or a Person who joins another server."""
        person = self.add_person(who, bot=bot) if isinstance(who, str) else who
        members = next(role for role in guild.roles.values() if role.name == "Members")
        admins = [self.add_role(guild, "Admins", rights=["manage_guild"])] if admin else []
        guild.members[person] = [members, *roles, *admins]
        return person

    def add_webhook(self, channel):
        """Someone else's."""
        webhook = Webhook(self.new_id(), "Builds", channel, None)
        self.webhooks[webhook.id] = webhook
        return webhook

    def overwrite(self, channel, who, *, allow=(), deny=()):
        """`who` is a role (such as `guild.everyone`) or a user (such as `bot`)."""
        channel.overwrites[who] = bits(allow), bits(deny)
        self.gateway.announce("CHANNEL_UPDATE", channel.payload(), guild=channel.guild)

    def archive(self, thread, *, locked=False):
        thread.archived, thread.locked = True, locked
        thread.archived_at = datetime.now(UTC).isoformat()
        self.gateway.announce("THREAD_UPDATE", thread.payload(), thread)

    def tag(self, post, *names):
        """As the post's author or a moderator would. These take the place of its tags."""
        post.tags = {name: post.parent.tags[name] for name in names}
        self.gateway.announce("THREAD_UPDATE", post.payload(), post)

    def delete_channel(self, channel):
        """Or a thread. None of its messages is reported."""
        guild = channel.guild
        if channel.parent:
            known = {key: channel.payload()[key] for key in ("id", "guild_id", "parent_id", "type")}
            self.gateway.announce("THREAD_DELETE", known, channel)
        else:
            self.gateway.announce("CHANNEL_DELETE", channel.payload(), guild=guild)
        for gone in [each for each in guild.channels if channel in (each, each.parent)]:
            guild.channels.remove(gone)
            del self.channels[gone.id]

    def fail(self, route, status=500, *, code=0, after=False, times=1, retry_after=0.05, is_global=False):
        """Fail the next requests to a route, named by its function: "execute_webhook", "create_message".

        With `after`, the request takes effect first. A status of None cuts the connection instead.
        """
        self.traffic.faults.append(Fault(route, status, code, after, times, retry_after, is_global))

    def hold(self, route, *, after=False):
        """Stall the next request to a route. Await `reached.wait()`, say to kill the bot; `release.set()`."""
        self.traffic.holds.append(hold := Hold(route, after))
        return hold

    def calls_to(self, route):
        return [call for call in self.calls if call.name == route]

    def shown_in(self, channel):
        return [message for message in self.shown if message.channel is channel]

    def thread_of(self, message):
        return self.channels.get(message.id)

    async def until_ready(self, timeout=60):
        """A bot is connected, and commands are registered."""
        await self.until(lambda: self.gateway.connected and self.commands, timeout)

    async def until_shown(self, wanted="", *, timeout=20):
        """The bot's first message that contains a text, or of which a function holds."""
        fits = wanted if callable(wanted) else lambda message: wanted in message.text
        return await self.until(lambda: next(filter(fits, self.shown), None), timeout)

    async def _download(self, request):
        content = self.uploads.get(request.match_info["id"])
        return web.Response(status=404) if content is None else web.Response(body=content)
