"""What `walkon doctor` and `bind` say about Slack."""

import re
from collections.abc import Sequence

from adapters.slack.manifest import SCOPES, missing_scope
from adapters.slack.workspace import Workspace
from bots.chat.platform import Finding, PlatformError

_CHANNEL_ID = re.compile(r"[CDG][A-Z0-9]+")


def check_scopes(workspace: Workspace) -> list[Finding]:
    subject = f"Slack scopes in {workspace.team.name}"
    missing = [scope for scope in SCOPES if not workspace.api.may(scope)]
    faults = [Finding(subject=subject, ok=False, detail=missing_scope(scope)) for scope in missing]
    return faults or [Finding(subject=subject, ok=True)]


async def check_channel(workspace: Workspace, channel_id: str) -> Finding:
    try:
        channel = await workspace.directory.channel(channel_id, fresh=True)
    except PlatformError as error:
        return Finding(subject=f"Slack channel {channel_id}", ok=False, detail=str(error))
    kinds = (("is_im", "im"), ("is_mpim", "mpim"), ("is_private", "groups"))
    history = next((kind for flag, kind in kinds if channel.get(flag)), "channels") + ":history"
    fault = ""
    if channel.get("is_archived"):
        fault = "The channel is archived. Unarchive it, or choose another."
    elif channel.get("is_member") is False:
        fault = "The bot is not in the channel. Invite it there with /invite."
    elif channel.get("is_read_only"):
        fault = "The channel is read-only. Let the bot post there, in the channel's posting permissions."
    elif not workspace.api.may(history):
        fault = missing_scope(history)
    name = f"#{channel['name']}" if channel.get("name") else channel_id
    return Finding(subject=f"Slack channel {name}", ok=not fault, detail=fault)


async def check_named(workspaces: Sequence[Workspace], channel: str) -> list[Finding]:
    """A channel from settings, by id or "#name", in whichever workspace has it."""
    subject = f"Slack channel {channel}"
    if _CHANNEL_ID.fullmatch(channel):
        findings = [await check_channel(workspace, channel) for workspace in workspaces]
        return [max(findings, key=lambda finding: (finding.ok, finding.subject != subject))]
    if not channel.startswith("#"):
        return []
    try:
        findings = [
            await check_channel(workspace, place.channel)
            for workspace in workspaces
            for place in await workspace.directory.joined()
            if place.channel_name == channel[1:].lower()
        ]
    except PlatformError as error:
        return [Finding(subject=subject, ok=False, detail=str(error))]
    fault = "The bot is in no channel of that name. Check the name, and invite it there with /invite."
    return findings or [Finding(subject=subject, ok=False, detail=fault)]
