"""Slack's events and interactions, as the core's `Gateway`."""

import logging
import re
from collections.abc import Mapping

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult

from adapters.slack import interactions
from adapters.slack.api import library_logger, listed, web_client
from adapters.slack.blocks import Json
from adapters.slack.events import Events
from adapters.slack.platform import SlackPlatform
from adapters.slack.signed_http import SignedHttp
from adapters.slack.socket_mode import SocketMode
from adapters.slack.workspace import Workspace
from bots.chat.gateway import Receiver
from bots.chat.platform import PlatformError, SetupError
from bots.util.tasks import Background, until_one_ends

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
        self._secrets = list(listed("SLACK_SIGNING_SECRET", signing_secret).values())
        self._http = SignedHttp(platform.settings.http) if platform.settings.http else None
        self._sockets = [
            SocketMode(platform.session, token, setting, ping_interval)
            for setting, token in listed("SLACK_APP_TOKEN", app_token).items()
        ]

    @property
    def healthy(self) -> bool:
        return self._http.healthy if self._http else all(socket.healthy for socket in self._sockets)

    async def serve(self, receiver: Receiver) -> None:
        workspaces = self._platform.workspaces
        names = {key: workspace.team.name for key, workspace in workspaces.items()}
        await receiver.only_in(self._platform.name, names)
        await receiver.connected(self._platform.name, names)
        background = Background()

        def reconnected() -> None:
            # Slack may not replay what happened between two sockets, so each counts as a fresh login.
            background.start(receiver.connected(self._platform.name, names))

        try:
            if self._http:
                signers = self._signers().items()
                await self._http.serve(
                    {key: self._app(receiver, background, own, key) for key, own in signers}
                )
            else:
                app = self._app(receiver, background, workspaces)
                await until_one_ends(*(each.serve(app, reconnected=reconnected) for each in self._sockets))
        finally:
            await background.close(grace=2)

    def _signers(self) -> dict[str, dict[str, Workspace]]:
        """Each secret with the workspaces that it speaks for: one's admin must not sign for another."""
        workspaces = self._platform.workspaces
        secrets = self._secrets * len(workspaces) if len(self._secrets) == 1 else self._secrets
        if len(secrets) != len(workspaces):
            raise SetupError("SLACK_SIGNING_SECRET needs one secret for each bot token, in the same order.")
        signers: dict[str, dict[str, Workspace]] = {}
        for secret, (key, workspace) in zip(secrets, workspaces.items(), strict=True):
            signers.setdefault(secret, {})[key] = workspace
        return signers

    def _app(
        self,
        receiver: Receiver,
        background: Background,
        workspaces: Mapping[str, Workspace],
        secret: str = "",
    ) -> AsyncApp:
        platform = self._platform
        events = {key: Events(workspace, receiver) for key, workspace in workspaces.items()}

        async def on_message(body: Json, context: AsyncBoltContext) -> None:
            if workspace := _workspace(workspaces, body, context):
                await events[workspace.team.id].take(body)

        async def on_interaction(ack: AsyncAck, body: Json, context: AsyncBoltContext) -> None:
            await ack()
            if workspace := _workspace(workspaces, body, context):
                background.start(
                    interactions.answer(workspace, receiver, body),
                    name=f"interaction {body.get('trigger_id') or id(body)}",
                )

        app = AsyncApp(
            # Bolt gives the logger of this name the library's level, which would silence our own.
            name="slack_bolt.app",
            logger=library_logger(),
            client=web_client(platform.session, platform.settings.api_url, None),
            signing_secret=secret,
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


def _workspace(
    workspaces: Mapping[str, Workspace], body: Json, context: AsyncBoltContext
) -> Workspace | None:
    """In a shared channel, the outer team id can be the sender's."""
    installed = [authorization.get("team_id") for authorization in body.get("authorizations") or ()]
    for team in (*installed, context.team_id):
        if team is not None and team in workspaces:
            return workspaces[team]
    log.warning(
        "Ignored the workspace %s: SLACK_BOT_TOKEN holds no token of that app for it.", context.team_id
    )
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
