"""The Web API's methods, as one workspace's bot token sees them."""

import time

from tests.fakes.slack import rules
from tests.fakes.slack.messages import Message, Modal
from tests.fakes.slack.rules import require


class Methods:
    """`chat.postMessage` is `chat_postmessage`. Each takes the call's arguments."""

    def __init__(self, workspace):
        self._workspace = workspace
        self._slack = workspace.slack

    def auth_test(self, _):
        workspace = self._workspace
        return {
            "url": f"https://{workspace.name.lower()}.slack.com/",
            "team": workspace.name,
            "team_id": workspace.id,
            "user_id": workspace.bot,
            "bot_id": workspace.bot_id,
        }

    def users_info(self, args):
        require(args["user"] in self._workspace.members, "user_not_found")
        return {"user": self._workspace.members[args["user"]].json()}

    def users_list(self, args):
        own = [member.json() for member in self._workspace.members.values() if not member.outsider]
        return self._page("members", own, args)

    def usergroups_list(self, args):
        listed = _yes(args.get("include_users"))
        groups = self._workspace.groups.items()
        return {"usergroups": [{"id": key, **({"users": users} if listed else {})} for key, users in groups]}

    def users_conversations(self, args):
        kinds = {"public_channel": "channels", "private_channel": "groups"}
        wanted = [kinds[kind] for kind in args.get("types", "public_channel").split(",")]
        for kind in wanted:
            self._need(f"{kind}:read")
        joined = [one for one in self._workspace.channels.values() if one.has_bot and one.kind in wanted]
        shown = [one.json() for one in joined if not (one.archived and _yes(args.get("exclude_archived")))]
        return self._page("channels", shown, args)

    def conversations_info(self, args):
        return {"channel": self._channel(args["channel"], "read", joined=False).json()}

    def conversations_members(self, args):
        return self._page("members", self._channel(args["channel"], "read", joined=False).member_ids, args)

    def conversations_open(self, args):
        require(args["users"] in self._workspace.members, "user_not_found")
        member = self._workspace.members[args["users"]]
        require(not member.deactivated, "user_disabled")
        return {"channel": {"id": member.direct.id}}

    def conversations_history(self, args):
        top = [one for one in self._channel(args["channel"], "history").messages if one.thread is None]
        return self._page("messages", self._since(top[::-1], args), args)

    def conversations_replies(self, args):
        messages = self._channel(args["channel"], "history").messages
        require(any(args["ts"] in (one.ts, one.thread) for one in messages), "thread_not_found")
        page = self._page(
            "messages", self._since([m for m in messages if m.thread == args["ts"]], args), args
        )
        return page | {
            "messages": [one.json() for one in messages if one.ts == args["ts"]] + page["messages"]
        }

    def chat_postmessage(self, args):
        message = self._new(self._writable(args["channel"]), args)
        require(message.channel.threads or not message.thread, "restricted_action_non_threadable_channel")
        message.unfurls = args.get("unfurl_links") is not False or args.get("unfurl_media") is not False
        message.metadata = args.get("metadata")
        _fill(message, args)
        return self._show(message)

    def chat_postephemeral(self, args):
        channel = self._writable(args["channel"])
        require(args["user"] in channel.member_ids, "user_not_in_channel")
        message = self._new(channel, args)
        message.only_for = self._workspace.members[args["user"]]
        _fill(message, args)
        return {"message_ts": self._show(message)["ts"]}

    def chat_update(self, args):
        message = self._own(args)
        require(not message.streaming, "streaming_state_conflict")
        require(len(args.get("text", "").encode(errors="replace")) <= 4_000, "msg_too_long")
        _fill(message, args)
        message.metadata = args.get("metadata", message.metadata)
        if not self._slack.update_keeps_identity:
            message.name, message.icon = self._slack.app_name, None
        message.record()
        message.channel.announce_edit(message)
        return {"ts": message.ts, "channel": message.channel.id}

    def chat_delete(self, args):
        message = self._own(args)
        message.channel.remove(message)
        return {}

    def chat_startstream(self, args):
        require(self._slack.streaming, "unknown_method")
        channel = self._writable(args["channel"])
        require(args.get("thread_ts"), "invalid_thread_ts")
        require(channel.threads, "restricted_action_non_threadable_channel")
        require(channel.streams, "channel_type_not_supported")
        require(channel.partner or args.get("recipient_user_id"), "missing_recipient_user_id")
        require(channel.partner or args.get("recipient_team_id"), "missing_recipient_team_id")
        message = self._new(channel, args)
        message.streaming, message.blocks = True, [{"type": "markdown", "text": ""}]
        _append(message, args)
        return self._show(message)

    def chat_appendstream(self, args):
        message = self._stream(args)
        require(args.get("markdown_text") or args.get("chunks"), "no_text")
        _append(message, args)
        message.record()
        return {"ts": message.ts}

    def chat_stopstream(self, args):
        message = self._stream(args)
        rules.check_blocks(args.get("blocks", []))
        _append(message, args)
        message.blocks += args.get("blocks", [])
        message.streaming, message.metadata = False, args.get("metadata")
        message.record()
        return {"ts": message.ts}

    def assistant_threads_setstatus(self, args):
        require(self._slack.thread_status, "not_allowed")
        statuses = self._writable(args["channel_id"]).statuses
        statuses.pop(args["thread_ts"], None)
        if args.get("status"):
            statuses[args["thread_ts"]] = args["status"]
        return {}

    def reactions_add(self, args):
        reactions = self._message(args["channel"], args["timestamp"]).reactions
        require(args["name"] not in reactions, "already_reacted")
        reactions.add(args["name"])
        return {}

    def reactions_remove(self, args):
        reactions = self._message(args["channel"], args["timestamp"]).reactions
        require(args["name"] in reactions, "no_reaction")
        reactions.remove(args["name"])
        return {}

    def views_open(self, args):
        interaction = self._slack.interactions.get(args["trigger_id"])
        require(interaction, "invalid_trigger_id")
        require(interaction.modal is None, "exchanged_trigger_id")
        require(time.monotonic() - interaction.started < self._slack.trigger_seconds, "expired_trigger_id")
        rules.check_view(args["view"])
        if any(block["element"]["type"] == "file_input" for block in args["view"]["blocks"]):
            self._need("files:read")
        interaction.modal = Modal(id=self._slack.next_id("V"), member=interaction.member, view=args["view"])
        return {"view": {"id": interaction.modal.id}}

    def files_info(self, args):
        require(args["file"] in self._slack.files, "file_not_found")
        return {"file": self._slack.files[args["file"]].json()}

    def files_getuploadurlexternal(self, args):
        require(int(args["length"]) > 0, "missing_argument")
        file = self._workspace.add_file(args["filename"], b"", "text/plain")
        return {"file_id": file.id, "upload_url": f"{self._slack.origin}/upload/{file.id}"}

    def files_completeuploadexternal(self, args):
        message = self._new(self._writable(args["channel_id"]), args)
        message.files = [self._slack.files[entry["id"]] for entry in args["files"]]
        require(all(file.content for file in message.files), "file_not_found")
        self._show(message)
        return {"files": [file.json() for file in message.files]}

    def respond(self, interaction, args):
        """A post to a response URL, which needs no membership of the channel."""
        require(interaction.responses_by_url < 5, "used_url")
        require(all(block["type"] != "markdown" for block in args.get("blocks", ())), "invalid_blocks")
        interaction.responses_by_url += 1
        if interaction.message and interaction.message.author is None and args.get("replace_original", True):
            _fill(interaction.message, args)
            interaction.message.record()
            return
        message = self._new(interaction.channel, {"thread_ts": args.get("thread_ts")})
        if args.get("response_type") != "in_channel":
            message.only_for = interaction.member
        _fill(message, args)
        self._show(message)

    def _need(self, scope):
        require(scope in self._workspace.scopes, "missing_scope", needed=scope)

    def _channel(self, key, access=None, *, joined=True):
        channel = self._workspace.channels.get(key)
        require(channel and (channel.has_bot or channel.kind == "channels"), "channel_not_found")
        if access:
            self._need(f"{channel.kind}:{access}")
        require(channel.has_bot or not joined, "not_in_channel")
        return channel

    def _writable(self, key):
        channel = self._channel(key)
        require(not channel.archived, "is_archived")
        return channel

    def _message(self, channel, ts):
        message = next((one for one in self._channel(channel).messages if one.ts == ts), None)
        require(message, "message_not_found")
        return message

    def _own(self, args):
        message = self._message(args["channel"], args["ts"])
        require(message.author is None, "cant_update_message")
        return message

    def _stream(self, args):
        message = self._own(args)
        require(message.streaming, "message_not_in_streaming_state")
        return message

    def _new(self, channel, args):
        slack = self._slack
        message = Message(
            ts=slack.next_ts(), channel=channel, thread=args.get("thread_ts"), name=slack.app_name
        )
        # Without the scope, Slack ignores the name and the icon.
        if "chat:write.customize" in self._workspace.scopes:
            message.name = args.get("username", message.name)
            message.icon = args.get("icon_emoji") or args.get("icon_url")
        return message

    def _show(self, message):
        message.record()
        self._slack.shown.append(message)
        if not message.ephemeral:
            message.channel.statuses.pop(message.thread, None)
            message.channel.add(message)
        return {"ts": message.ts, "channel": message.channel.id}

    def _since(self, messages, args):
        oldest, metadata = float(args.get("oldest", 0)), _yes(args.get("include_all_metadata"))
        return [one.json(metadata=metadata) for one in messages if float(one.ts) > oldest]

    def _page(self, key, items, args):
        start = int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit", 100)), self._slack.page_size)
        cursor = str(end) if end < len(items) else ""
        return {key: items[start:end], "response_metadata": {"next_cursor": cursor}}


def _yes(value):
    return value in (True, "1", "true")


def _fill(message, args):
    require(args.get("text") or args.get("blocks"), "no_text")
    rules.check_blocks(args.get("blocks", []))
    message.fallback, message.blocks = args.get("text", "")[:40_000], args.get("blocks", [])


def _append(message, args):
    text = args.get("markdown_text") or "".join(chunk.get("text", "") for chunk in args.get("chunks", ()))
    require(rules.length(message.blocks[0]["text"] + text) <= 12_000, "msg_too_long")
    message.notified |= rules.mentioned(text)
    message.blocks[0]["text"] += text
