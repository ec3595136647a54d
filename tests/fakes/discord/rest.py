"""The REST routes for servers, channels, messages and webhooks, under their OpenAPI paths."""

import time

from tests.fakes.discord import rules
from tests.fakes.discord.state import EVERYONE_ALLOWED
from tests.fakes.discord.world import (
    CATEGORY,
    FORUM,
    SUPPRESS_EMBEDS,
    TEXT,
    THREAD,
    ApiError,
    Message,
    User,
    Webhook,
)

USERS_ALLOWED = {"parse": ["users"]}
ROUTES = {}


def route(method, path):
    def register(handler):
        ROUTES[method, path] = handler
        return handler

    return register


def found(table, id, code, what):
    if id not in table:
        raise ApiError(404, code, f"Unknown {what}")
    return table[id]


def guild_of(state, call):
    return found(state.guilds, call.ids["guild_id"], 10004, "Guild")


def channel_of(state, call, *needs):
    channel = found(state.channels, call.ids["channel_id"], 10003, "Channel")
    if not channel.allows(state.bot, "view_channel"):
        raise ApiError(403, 50001, "Missing Access")
    if not all(channel.allows(state.bot, need) for need in needs):
        raise ApiError(403, 50013, "Missing Permissions")
    return channel


def message_of(channel, call):
    return found(channel.messages, call.ids["message_id"], 10008, "Message")


def writable(state, call):
    channel = channel_of(state, call)
    needs = ["send_messages_in_threads" if channel.parent else "send_messages"]
    channel_of(state, call, *needs, *["attach_files"] * bool(call.files))
    if channel.type in (FORUM, CATEGORY):
        raise ApiError(400, 50008, "Cannot send messages in a non-text channel")
    if channel.locked:
        raise ApiError(403, 160005, "Thread is locked")
    return channel


def fill(state, message, body, files, allowed):
    """Apply a create or edit request. `allowed` is who gets notified if the request does not say."""
    rules.check_message(body, files)
    text = body.get("content", message.text) or ""
    components = body.get("components", message.components) or []
    kept = message.attachments
    if "attachments" in body:
        kept = [a for a in kept if a["id"] in {str(named["id"]) for named in body["attachments"]}]
    if not (text.strip() or files or kept or components):
        raise ApiError(400, 50006, "Cannot send an empty message")
    state.write(message, text, body.get("allowed_mentions") or allowed)
    message.components, message.attachments = components, kept
    message.files = {a["filename"]: message.files[a["filename"]] for a in kept}
    message.flags |= (body.get("flags") or 0) & SUPPRESS_EMBEDS
    state.attach(message, files)
    return message


def edit(state, message, call, allowed):
    if message.channel.archived:
        raise ApiError(400, 50083, "Thread is archived")
    state.republish(fill(state, message, call.body, call.files, allowed))
    return message.payload()


@route("GET", "/users/@me")
def get_me(state, call):
    return state.bot.payload()


@route("GET", "/oauth2/applications/@me")
def get_application(state, call):
    blanks = {"description": "", "icon": None, "verify_key": "", "bot_require_code_grant": False}
    return blanks | {
        "id": state.application_id,
        "name": state.bot.name,
        "bot_public": False,
        "owner": User("1", "owner").payload(),
        "flags": state.message_content_intent << 19,
    }


@route("GET", "/gateway/bot")
def get_gateway(state, call):
    limit = {"total": 1000, "remaining": state.gateway.logins_left, "reset_after": 3_600_000}
    return {"url": state.gateway.url, "shards": 1, "session_start_limit": limit | {"max_concurrency": 1}}


@route("GET", "/users/@me/guilds")
def list_guilds(state, call):
    after = [guild for guild in state.guilds.values() if int(guild.id) > int(call.query.get("after", 0))]
    return [{"id": guild.id, "name": guild.name} for guild in after[: int(call.query.get("limit", 200))]]


@route("GET", "/guilds/{guild_id}")
def get_guild(state, call):
    return guild_of(state, call).payload()


@route("GET", "/guilds/{guild_id}/channels")
def list_channels(state, call):
    return [channel.payload() for channel in guild_of(state, call).channels if not channel.parent]


@route("GET", "/guilds/{guild_id}/members/{user_id}")
def get_member(state, call):
    guild, user = guild_of(state, call), found(state.users, call.ids["user_id"], 10013, "User")
    found(guild.members, user, 10007, "Member")
    return guild.member_payload(user)


@route("POST", "/users/@me/channels")
def open_dm(state, call):
    return state.direct_channel(found(state.users, str(call.body["recipient_id"]), 10013, "User")).payload()


@route("GET", "/channels/{channel_id}")
def get_channel(state, call):
    return channel_of(state, call).payload()


@route("GET", "/channels/{channel_id}/thread-members/{user_id}")
def get_thread_member(state, call):
    thread = channel_of(state, call)
    user = found({user.id: user for user in thread.people}, call.ids["user_id"], 10007, "Member")
    return {"id": thread.id, "user_id": user.id, "flags": 0}


@route("GET", "/guilds/{guild_id}/threads/active")
def list_active_threads(state, call):
    threads = [each for each in guild_of(state, call).channels if each.parent and not each.archived]
    shown = [each.payload() for each in reversed(threads) if each.rights(state.bot)]
    return {"threads": shown, "members": [], "has_more": False}


@route("GET", "/channels/{channel_id}/threads/archived/public")
def list_archived_threads(state, call):
    channel, limit = channel_of(state, call, "read_message_history"), int(call.query.get("limit", 50))
    rules.require(2 <= limit <= 100, "limit is 2 to 100")
    archived = [each for each in channel.guild.channels if each.parent is channel and each.archived]
    earlier = [
        each for each in archived if each.type == THREAD and each.archived_at < call.query.get("before", "9")
    ]
    earlier.sort(key=lambda each: each.archived_at, reverse=True)
    return {
        "threads": [each.payload() for each in earlier[:limit]],
        "members": [],
        "has_more": len(earlier) > limit,
    }


@route("POST", "/channels/{channel_id}/typing")
def show_typing(state, call):
    writable(state, call).typing += 1


@route("GET", "/channels/{channel_id}/messages")
def list_messages(state, call):
    channel, limit = channel_of(state, call), int(call.query.get("limit", 50))
    rules.require(1 <= limit <= 100, "limit is 1 to 100")
    if not channel.allows(state.bot, "read_message_history"):
        return []
    after, before = int(call.query.get("after", -1)), int(call.query.get("before", 2**64))
    messages = [message for message in channel.messages.values() if after < int(message.id) < before]
    page = messages[:limit] if "after" in call.query else messages[-limit:]
    return [state.readable(message) for message in reversed(page)]


@route("GET", "/channels/{channel_id}/messages/{message_id}")
def get_message(state, call):
    return state.readable(message_of(channel_of(state, call, "read_message_history"), call))


@route("POST", "/channels/{channel_id}/messages")
def create_message(state, call):
    channel, body = writable(state, call), call.body
    if not channel.guild and not channel.people[0].accepts_dms:
        raise ApiError(403, 50007, "Cannot send messages to this user")
    nonce = body.get("nonce")
    earlier, sent_at = state.nonces.get(nonce, (None, 0))
    if body.get("enforce_nonce") and earlier and time.monotonic() - sent_at < 120:
        return earlier.payload()
    message = Message(state.new_id(), channel, state.bot)
    if reference := body.get("message_reference"):
        if not channel.allows(state.bot, "read_message_history"):
            raise ApiError(403, 160002, "Cannot reply without permission to read message history")
        message.reply_to = channel.messages.get(str(reference["message_id"]))
        rules.require(message.reply_to or not reference.get("fail_if_not_exists", True), "message_reference")
    state.publish(fill(state, message, body, call.files, EVERYONE_ALLOWED))
    if nonce:
        state.nonces[nonce] = message, time.monotonic()
    return message.payload()


@route("PATCH", "/channels/{channel_id}/messages/{message_id}")
def edit_message(state, call):
    message = message_of(channel_of(state, call, *["attach_files"] * bool(call.files)), call)
    if message.author is not state.bot:
        raise ApiError(403, 50005, "Cannot edit a message authored by another user")
    return edit(state, message, call, EVERYONE_ALLOWED)


@route("DELETE", "/channels/{channel_id}/messages/{message_id}")
def delete_message(state, call):
    message = message_of(channel_of(state, call), call)
    if message.author is not state.bot:
        channel_of(state, call, "manage_messages")
    state.delete(message)


@route("POST", "/channels/{channel_id}/messages/{message_id}/threads")
def start_thread(state, call):
    channel = channel_of(state, call, "create_public_threads")
    if channel.type != TEXT:
        raise ApiError(400, 50024, "Cannot execute action on this channel type")
    rules.require(1 <= rules.length(call.body["name"].strip()) <= 100, "the thread's name")
    message = message_of(channel, call)
    if message.id in state.channels:
        raise ApiError(400, 160004, "A thread has already been created for this message")
    return state.add_thread(channel, call.body["name"], message.id).payload()


def hookable(state, call):
    channel = channel_of(state, call, "manage_webhooks")
    if channel.type not in (TEXT, FORUM):
        raise ApiError(400, 50024, "Cannot execute action on this channel type")
    return channel, [webhook for webhook in state.webhooks.values() if webhook.channel is channel]


@route("GET", "/channels/{channel_id}/webhooks")
def list_webhooks(state, call):
    return [webhook.payload() for webhook in hookable(state, call)[1]]


@route("POST", "/channels/{channel_id}/webhooks")
def create_webhook(state, call):
    channel, present = hookable(state, call)
    rules.check_webhook_name(call.body["name"])
    if len(present) >= 15:
        raise ApiError(400, 30007, "Maximum number of webhooks reached (15)")
    webhook = Webhook(state.new_id(), call.body["name"], channel, state.application_id)
    state.webhooks[webhook.id] = webhook
    return webhook.payload()


def webhook_of(state, call):
    """The webhook, and the channel or thread that the request is about."""
    webhook = found(state.webhooks, call.ids["webhook_id"], 10015, "Webhook")
    if webhook.token != call.ids["webhook_token"]:
        raise ApiError(401, 50027, "Invalid Webhook Token")
    if "thread_id" not in call.query:
        return webhook, webhook.channel
    thread = state.channels.get(call.query["thread_id"])
    if not thread or thread.parent is not webhook.channel:
        raise ApiError(400, 10003, "Unknown Channel")
    return webhook, thread


def webhook_message_of(state, call):
    webhook, channel = webhook_of(state, call)
    message = message_of(channel, call)
    if message.webhook_id != webhook.id:
        raise ApiError(404, 10008, "Unknown Message")
    return message


@route("POST", "/webhooks/{webhook_id}/{webhook_token}")
def execute_webhook(state, call):
    if interaction := state.interactions.get(call.ids["webhook_token"]):
        return interaction.follow_up(call.body, call.files).payload()
    (webhook, channel), body = webhook_of(state, call), call.body
    if channel.type == FORUM:
        raise ApiError(400, 220001, "Webhooks posted to forum channels must have a thread_name or thread_id")
    if channel.locked:
        raise ApiError(403, 160005, "Thread is locked")
    rules.check_webhook_name(name := body.get("username", webhook.name))
    rules.require((body.get("avatar_url") or "http").startswith("http"), "avatar_url is not a URL")
    rules.require(webhook.application_id or not body.get("components"), "buttons need an app's own webhook")
    origin = {"webhook_id": webhook.id, "application_id": webhook.application_id}
    author = User(webhook.id, name.strip(), bot=True)
    message = Message(state.new_id(), channel, author, avatar=body.get("avatar_url"), **origin)
    state.publish(fill(state, message, body, call.files, USERS_ALLOWED))
    return message.payload() if call.query.get("wait") in ("1", "true") else None


@route("PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/{message_id}")
def edit_webhook_message(state, call):
    return edit(state, webhook_message_of(state, call), call, USERS_ALLOWED)


@route("DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/{message_id}")
def delete_webhook_message(state, call):
    state.delete(webhook_message_of(state, call))
