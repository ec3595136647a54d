"""Slack's events and interactions, as the core's `Gateway`."""

import logging
import re

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult

from adapters.slack import interactions
from adapters.slack.api import library_logger, web_client
from adapters.slack.blocks import Json
from adapters.slack.events import Events
from adapters.slack.platform import SlackPlatform
from adapters.slack.signed_http import SignedHttp
from adapters.slack.socket_mode import SocketMode
from adapters.slack.workspace import Workspace
from bots.chat.gateway import Receiver
from bots.chat.platform import PlatformError
from bots.util.tasks import Background

log = logging.getLogger(__name__)

_ANY = re.compile(".*")


class SlackGateway:
    """Brings Slack's events, by socket or by HTTP."""

    def __init__(
        self,
        platform: SlackPlatform,
        *,
        app_token: str | None,
        signing_secret: str | None,
        ping_interval: float = 10,
    ) -> None:
        self._platform = platform
        self._signing_secret = (signing_secret or "").strip()
        self._transport: SocketMode | SignedHttp
        if platform.settings.http is None:
            self._transport = SocketMode(platform.session, app_token, ping_interval)
        else:
            self._transport = SignedHttp(platform.settings.http, self._signing_secret)

    @property
    def healthy(self) -> bool:
        return self._transport.healthy

    async def serve(self, receiver: Receiver) -> None:
        names = {key: workspace.team.name for key, workspace in self._platform.workspaces.items()}
        await receiver.connected(self._platform.name, names)
        background = Background()
        app = self._app(receiver, background)
        try:
            if isinstance(self._transport, SignedHttp):
                await self._transport.serve(app)
            else:
                # Slack may not replay what happened between two sockets, so each counts as a fresh login.
                await self._transport.serve(
                    app, reconnected=lambda: background.start(receiver.connected(self._platform.name, names))
                )
        finally:
            await background.close(grace=2)

    def _app(self, receiver: Receiver, background: Background) -> AsyncApp:
        platform = self._platform
        events = {key: Events(workspace, receiver) for key, workspace in platform.workspaces.items()}

        async def on_message(body: Json, context: AsyncBoltContext) -> None:
            if workspace := self._workspace(body, context):
                await events[workspace.team.id].take(body)

        async def on_interaction(ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
            await ack()
            if workspace := self._workspace(body, context):
                background.start(
                    interactions.answer(workspace, receiver, body),
                    name=f"interaction {body.get('trigger_id') or id(body)}",
                )

        app = AsyncApp(
            # Bolt gives the logger of this name the library's level, which would silence our own.
            name="slack_bolt.app",
            logger=library_logger(),
            client=web_client(platform.session, platform.settings.api_url, None),
            signing_secret=self._signing_secret,
            authorize=_authorize,
            # Otherwise Bolt acknowledges an event before the core has stored it.
            process_before_response=True,
            # Bolt's filter would also hide that one of the bot's messages was deleted.
            ignoring_self_events_enabled=False,
        )
        app.event("message")(on_message)
        app.event("app_mention")(on_message)
        app.event(_ANY)(_ignore)
        app.command(_ANY)(on_interaction)
        app.message_shortcut(_ANY)(on_interaction)
        app.block_action(_ANY)(on_interaction)
        app.view_submission(_ANY)(on_interaction)
        app.error(_report)
        return app

    def _workspace(self, body: Json, context: AsyncBoltContext) -> Workspace | None:
        """In a shared channel, the outer team id can be the sender's."""
        installed = [authorization.get("team_id") for authorization in body.get("authorizations") or ()]
        for team in (*installed, context.team_id):
            if team is not None and team in self._platform.workspaces:
                return self._platform.workspaces[team]
        log.warning("Ignored the workspace %s: SLACK_BOT_TOKEN holds no token for it.", context.team_id)
        return None


async def _authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
    """Bolt makes no calls of its own, so it needs no token."""
    return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)


async def _ignore() -> None:
    """Slack turns off the events of an app that leaves too many unacknowledged."""


async def _report(error: Exception) -> None:
    cause = str(error) if isinstance(error, PlatformError) else type(error).__name__
    log.error("An event was not stored, so Slack will send it again: %s", cause)
    log.debug("The failure in full:", exc_info=error)
