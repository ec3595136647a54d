"""The keys of walkon.yaml."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from bots.config.mcp import McpServerSettings, ServerName
from bots.config.model import ModelSettings
from bots.config.safety import SafetySettings
from bots.config.search import SearchSettings
from personas.fields import Id, OneOrMore, Section, Staff, Text, WebAddress

Listen = Literal["mention", "all", "scene", "trial", "off"]
OnUnknown = Literal["quiet", "offer", "escalate"]
ReplyIn = Literal["thread", "inline"]


def host_and_port(value: str) -> str:
    found = re.fullmatch(r"(?:\[[0-9a-fA-F:]+\]|[\w.-]+):([0-9]{1,5})", value)
    if not found or int(found[1]) > 65535:
        raise ValueError("is not HOST:PORT.\nWrite it like 127.0.0.1:8080.")
    return value


def _address_or_off(value: str) -> str:
    return "off" if value.lower() in ("off", "false", "no") else host_and_port(value)


AddressOrOff = Annotated[str, AfterValidator(_address_or_off)]


class ChannelSettings(Section):
    """Who answers in a channel, and when."""

    persona: str | None = None
    """Who answers there. Left out: the default persona."""
    listen: Listen = "mention"
    """What wakes the bot."""
    on_unknown: OnUnknown = "quiet"
    """What to do with an overheard question that has no answer."""
    reply: ReplyIn | None = None
    """Left out: as for the whole bot."""

    @model_validator(mode="before")
    @classmethod
    def _bare_persona(cls, value: Any) -> Any:
        return {"persona": value} if isinstance(value, str) else value


class LimitSettings(Section):
    """Bounds on load and on waiting."""

    messages_per_user_per_minute: int = Field(default=10, ge=0)
    """0: no limit."""
    queue: int = Field(default=1000, ge=1)
    """Messages that may wait in one workspace; past that, members are told."""
    concurrent_turns: int = Field(default=256, ge=1)
    """Turns that one process runs at once, for each platform."""
    stale_minutes: float = Field(default=60, gt=0)
    """A question that has waited longer gets an apology instead of an answer."""
    catch_up_minutes: float = Field(default=60, ge=0)
    """How far back to look for messages that came while the bot was down."""
    cameo_idle_minutes: float = Field(default=15, gt=0)
    """A guest leaves after this much silence."""
    scene_pause_seconds: float = Field(default=1.5, ge=0, le=30)
    """In a scene, messages that follow each other within this time get one reply."""


class Budgets(Section):
    """How much may be spent on models."""

    tokens_per_user_per_day: int | None = Field(default=None, ge=0)
    """Tokens that one member may use in a day. Left out: no limit."""
    tokens_per_persona_per_day: int | None = Field(default=None, ge=0)
    """Tokens that one persona may use in a day. Left out: no limit."""
    tokens_per_workspace_per_day: int | None = Field(default=None, ge=0)
    """Tokens that one workspace may use in a day. Left out: no limit."""
    cost_per_user_per_day: float | None = Field(default=None, ge=0)
    """Money, by the models' `price`, that one member may use in a day. Left out: no limit."""
    cost_per_persona_per_day: float | None = Field(default=None, ge=0)
    """Money, by the models' `price`, that one persona may use in a day. Left out: no limit."""
    cost_per_workspace_per_day: float | None = Field(default=None, ge=0)
    """Money, by the models' `price`, that one workspace may use in a day. Left out: no limit."""


class BudgetSettings(Budgets):
    """The operator's budgets, and whether they bind a workspace's admins."""

    ceiling: bool = False
    """Admins can lower a budget from chat, but neither raise nor lift it."""


class Privacy(Section):
    """What is kept, and for how long."""

    trace_days: float = Field(default=30, gt=0)
    """How long traces, gaps, buttons and delivery records are kept."""
    history_days: float | None = Field(default=None, gt=0)
    """How long an idle conversation is kept. Left out: until it is reset or forgotten."""
    log_text: bool = False
    """Write members' messages, masked, to the log."""


class Access(Section):
    """The base of an adapter's settings, where its platform has guests or spans organisations."""

    allow_guests: bool = False
    """Serve guest accounts."""
    allow_outsiders: bool = False
    """Serve members of other organisations."""
    allow_shared_channels: bool = False
    """Answer in channels that are shared with another organisation."""


class WebSettings(Section):
    """The port of the console and the API. `web: off` closes it."""

    listen: AddressOrOff = "127.0.0.1:8470"
    """`HOST:PORT`, or `off`."""
    public_url: WebAddress | None = None
    """The address at which browsers reach it, behind a proxy. Sign-in links start with it."""
    hosts: OneOrMore[Text] = ()
    """More host names to answer to, such as a container's. Numeric addresses and localhost always are."""

    @field_validator("public_url")
    @classmethod
    def _without_path(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^/?#@]+/?", url, re.IGNORECASE):
            raise ValueError("has more than a host and a port.\nGive the console a host name of its own.")
        return url and url.rstrip("/")

    @model_validator(mode="before")
    @classmethod
    def _bare_address(cls, value: Any) -> Any:
        return {"listen": str(value)} if isinstance(value, str | bool) else value


class Settings(Section):
    """walkon.yaml, apart from the section that each adapter adds under its name."""

    default_persona: str | None = None
    """Who answers where no persona is bound. Optional while there is only one."""
    model: ModelSettings | None = None
    """Left out: answers are quoted from the documents."""
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    """More models by name, for personas and backups."""
    mcp_servers: dict[ServerName, McpServerSettings] = Field(default_factory=dict)
    """MCP servers by name. A persona lists their tools as `SERVER.TOOL`."""
    tool_cache: bool = True
    """Use the stored results of functions marked `@tool(cache=...)`."""
    channels: dict[Id, ChannelSettings] = Field(default_factory=dict)
    """By id or "#name". A slash command overrides an entry."""
    reply: ReplyIn = "thread"
    """Whether an answer in a channel opens a thread."""
    stream: bool = True
    """Show text while the model writes."""
    admins: OneOrMore[Id] = ()
    """Users, roles or groups, besides the platform's own admins."""
    allow_bots: OneOrMore[Id] = ()
    """Bots, webhooks and workflows whose mentions are answered. Left out: none."""
    workspaces: OneOrMore[Id] = ()
    """Who may use this bot. Left out: those it was in at its first start."""
    staff: Staff = Staff()
    """Who is called when a member needs a person."""
    limits: LimitSettings = LimitSettings()
    """How much the bot takes on, and how long it waits."""
    budgets: BudgetSettings = BudgetSettings()
    """Daily caps on the model. Past one, answers are quoted from the documents."""
    crisis_reply: Text | None = None
    """The reply to a cry for help, with resources near your members."""
    wording: dict[str, str] = Field(default_factory=dict)
    """Your own text for any built-in line or prompt, by its name."""
    search: SearchSettings = SearchSettings()
    """The models that find passages."""
    safety: SafetySettings = SafetySettings()
    """The filters on messages and replies."""
    privacy: Privacy = Privacy()
    """What is kept, and for how long."""
    database: str | None = None
    """A postgresql:// address. Left out: SQLite in .walkon/."""
    monitor: AddressOrOff = "127.0.0.1:9464"
    """`HOST:PORT` for /health and /metrics, or `off`."""
    web: WebSettings = WebSettings()
    """Where the console and the API are served."""
