"""Slack. Its libraries are slow to load, so this module leaves that to the methods that need them."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import click
from pydantic import field_validator

from adapters.registry import Adapter, ChannelsOf, Setup, SetupStep
from bots.config.settings import Access, host_and_port
from personas.fields import WebAddress

if TYPE_CHECKING:
    from bots.chat.gateway import Gateway
    from bots.chat.platform import Finding, Platform


class SlackSettings(Access):
    """How to reach Slack, and whom to serve there."""

    api_url: WebAddress = "https://slack.com/api/"
    """GovSlack, a proxy or a test server; files may come from this origin too."""
    http: str | None = None
    """`HOST:PORT` on which to take signed requests at /slack/events, instead of Socket Mode."""

    @field_validator("http")
    @classmethod
    def _address(cls, value: str | None) -> str | None:
        return None if value in (None, "off") else host_and_port(str(value))


@click.command("manifest")
@click.option("--name", default="Walkon", show_default=True, help="The app's name in Slack.")
def print_manifest(name: str) -> None:
    """Print a Slack app manifest."""
    click.echo(_manifest(name))


def _manifest(name: str) -> str:
    from adapters.slack.manifest import manifest
    from bots.commands.dispatch import MENU

    return json.dumps(manifest(MENU, name=name), indent=2)


class _Slack(Adapter):
    name, title = "slack", "Slack"
    tokens = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")
    tokens_help = ", both: the bot token (xoxb-...) and the app-level token (xapp-...)"
    settings = SlackSettings
    needs_restart = ("api_url", "http")
    commands = (print_manifest,)

    @asynccontextmanager
    async def connect(self, setup: Setup) -> "AsyncIterator[tuple[Platform, Gateway]]":
        from adapters.slack.gateway import SlackGateway
        from adapters.slack.platform import SlackPlatform

        env = setup.env
        slack = await SlackPlatform.connect(env["SLACK_BOT_TOKEN"], setup.settings, setup.lines)
        try:
            yield (
                slack,
                SlackGateway(
                    slack,
                    app_token=env.get("SLACK_APP_TOKEN"),
                    signing_secret=env.get("SLACK_SIGNING_SECRET"),
                ),
            )
        finally:
            await slack.close()

    async def diagnose(self, setup: Setup, channels_of: ChannelsOf) -> "Sequence[Finding]":
        from adapters.slack.platform import SlackPlatform
        from bots.chat.platform import Finding

        slack = await SlackPlatform.connect(setup.env.get("SLACK_BOT_TOKEN", ""), setup.settings)
        try:
            names = {key: workspace.team.name for key, workspace in slack.workspaces.items()}
            findings = await slack.diagnose(await channels_of(slack, names), setup.env.get("SLACK_APP_TOKEN"))
        finally:
            await slack.close()
        if setup.settings.http and not setup.env.get("SLACK_SIGNING_SECRET"):
            fix = "slack.http needs it. Copy it from the app's Basic Information page."
            findings.append(Finding(subject="SLACK_SIGNING_SECRET", ok=False, detail=fix))
        return findings

    def setup_steps(self) -> "Sequence[SetupStep]":
        return (
            SetupStep(
                "At [api.slack.com/apps](https://api.slack.com/apps), choose **Create New App**, then "
                "**From a manifest**, and paste this one.",
                to_copy=_manifest("Walkon"),
            ),
            SetupStep("Under **Basic Information**, make an **App-Level Token** with `connections:write`."),
            SetupStep("Under **Install App**, install it, and copy the **Bot User OAuth Token**."),
        )

    def owns_channel(self, channel: str) -> bool:
        return not channel.isdigit()


ADAPTER = _Slack()
