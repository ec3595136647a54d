"""Application commands, and the life of one interaction."""

import time

from tests.fakes.discord import rules
from tests.fakes.discord.rest import USERS_ALLOWED, edit, fill, found, route
from tests.fakes.discord.world import EPHEMERAL, LOADING, ApiError, Message

COMMAND, CLICK, AUTOCOMPLETE, SUBMISSION = 2, 3, 4, 5
_MESSAGE, _THINKING, _SILENCE, _CHOICES, _MODAL = 4, 5, 6, 8, 9


class Interaction:
    """A member's command, click or form, and what came of it."""

    def __init__(self, state, user, channel, type, data, message=None):
        self._state = state
        self.id, self.token = state.new_id(), f"interaction-{state.new_id()}"
        self.user, self.channel, self.type, self.message = user, channel, type, message
        self.acknowledged_after = None
        """Seconds."""
        self.deferred = False
        self.modal = self.choices = self._original = None
        self._messages = []
        self.sent_at = time.perf_counter()
        state.interactions[self.token] = self
        state.gateway.announce("INTERACTION_CREATE", self._payload(data), guild=channel.guild)

    @property
    def replies(self):
        return [message for message in self._messages if not message.deleted]

    @property
    def thinking(self):
        return bool(self._original and self._original.flags & LOADING)

    @property
    def fields(self):
        """The modal's, by id: label, type (4 is text, 19 a file), value, required."""
        return {
            c["component"]["custom_id"]: c["component"] | {"label": c["label"]}
            for c in self.modal["components"]
        }

    async def acknowledged(self):
        await self._state.until(lambda: self.acknowledged_after is not None)
        return self

    async def answered(self):
        """Wait for a first reply, a modal, suggestions or a bare acknowledgement."""
        await self._state.until(lambda: self.acknowledged_after is not None and not self.thinking)
        return self

    async def reply(self, index=0):
        await self._state.until(lambda: len(self.replies) > index)
        return self.replies[index]

    def respond(self, kind, data, files):
        waited = time.perf_counter() - self.sent_at
        if self.acknowledged_after is not None:
            raise ApiError(400, 40060, "Interaction has already been acknowledged")
        if waited > 3:
            raise ApiError(404, 10062, "Unknown interaction")
        rules.require(kind in self._possible_responses(), f"response {kind} to interaction {self.type}")
        if kind == _MESSAGE:
            self._original = self._show(self._blank(data), data, files)
        elif kind == _THINKING:
            self._original = self._blank(data)
            self._original.flags |= LOADING
        elif kind == _MODAL:
            rules.check_modal(data)
            self.modal = data
        elif kind == _CHOICES:
            names = [choice["name"] for choice in data["choices"]]
            rules.require(len(names) <= 25 and all(1 <= len(name) <= 100 for name in names), "choices")
            self.choices = [choice["value"] for choice in data["choices"]]
        self.acknowledged_after, self.deferred = waited, kind == _THINKING

    def follow_up(self, body, files):
        if self.acknowledged_after is None or time.perf_counter() - self.sent_at > 15 * 60:
            raise ApiError(404, 10015, "Unknown Webhook")
        # The first follow-up takes the place, and the visibility, of "thinking".
        return self._show(self._original if self.thinking else self._blank(body), body, files)

    def edit_original(self, call):
        if self.thinking:
            return self._show(self._original, call.body, call.files).payload()
        return edit(self._state, self._target(), call, USERS_ALLOWED)

    def delete_original(self):
        message = self._target()
        message.flags &= ~LOADING
        self._state.delete(message)

    def _target(self):
        """After a silent acknowledgement, "the original" is the message that was clicked."""
        if not (message := self._original or self.message):
            raise ApiError(404, 10008, "Unknown Message")
        return message

    def _possible_responses(self):
        if self.type == AUTOCOMPLETE:
            return {_CHOICES}
        return {_MESSAGE, _THINKING, self.message and _SILENCE, self.type != SUBMISSION and _MODAL}

    def _blank(self, body):
        state, flags = self._state, (body.get("flags") or 0) & EPHEMERAL
        origin = {"application_id": state.application_id, "webhook_id": state.application_id}
        only_for = self.user if flags else None
        return Message(
            state.new_id(), self.channel, state.bot, type=20, flags=flags, only_for=only_for, **origin
        )

    def _show(self, message, body, files):
        fill(self._state, message, body, files, USERS_ALLOWED).flags &= ~LOADING
        self._messages.append(message)
        return self._state.publish(message)

    def _payload(self, data):
        payload = {
            "id": self.id,
            "application_id": self._state.application_id,
            "type": self.type,
            "token": self.token,
            "version": 1,
            "data": data,
            "channel": self.channel.payload(),
            "channel_id": self.channel.id,
            "attachment_size_limit": 10 * 2**20,
        }
        if self.message:
            payload["message"] = self.message.payload()
        if not (guild := self.channel.guild):
            return payload | {"user": self.user.payload()}
        member = guild.member_payload(self.user) | {"permissions": str(self.channel.rights(self.user))}
        return payload | {"guild_id": guild.id, "member": member}


def interaction_of(state, token):
    return found(state.interactions, token, 10062, "interaction")


@route("POST", "/interactions/{interaction_id}/{interaction_token}/callback")
def respond(state, call):
    interaction = interaction_of(state, call.ids["interaction_token"])
    interaction.respond(call.body["type"], call.body.get("data") or {}, call.files)
    return {"interaction": {"id": interaction.id, "type": interaction.type}}


@route("PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/@original")
def edit_original(state, call):
    return interaction_of(state, call.ids["webhook_token"]).edit_original(call)


@route("DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/@original")
def delete_original(state, call):
    interaction_of(state, call.ids["webhook_token"]).delete_original()


@route("GET", "/applications/{application_id}/commands")
def list_commands(state, call):
    return state.commands


@route("PUT", "/applications/{application_id}/commands")
def set_commands(state, call):
    rules.check_commands(call.body)
    added = {"application_id": state.application_id, "version": state.new_id(), "description": ""}
    state.commands = [added | {"id": state.new_id()} | _without_defaults(command) for command in call.body]
    return state.commands


def _without_defaults(entry):
    kept = {key: value for key, value in entry.items() if value not in (False, None, [])}
    return kept | ({"options": list(map(_without_defaults, kept["options"]))} if "options" in kept else {})
