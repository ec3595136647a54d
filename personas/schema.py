"""The persona format."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from personas.fields import Id, OneOrMore, Pattern, Section, Staff, Stripped, Text, WebAddress

BUILT_IN_TOOLS = ("items", "search", "image")
MAX_NAME = 80  # The least that a platform allows

_UNITS = {"m": 60, "h": 3600, "d": 86_400}
_KINDS_WITH = {
    "url": ("path", "git"),
    "refresh": ("site", "git", "threads"),
    "headers": ("site",),
    "ref": ("git",),
    "folder": ("git",),
    "token": ("git",),
    "marks": ("threads",),
    "history_days": ("threads",),
}

Outcome = Literal[
    "answered", "deflected", "fallback", "unknown", "out_of_scope", "clarify", "blocked", "crisis"
]


class Example(Section):
    """An exchange that shows the persona's voice."""

    user: str
    """What a member says."""
    assistant: str
    """What the persona answers."""


class Rule(Section):
    """A fixed reply to messages that match."""

    match: Pattern
    """A regular expression, searched for without regard to case."""
    reply: Text
    """`{input}` stands for the member's text."""


class Fallback(Section):
    """What the persona says with no model."""

    replies: tuple[Rule, ...] = ()
    """Tried in order when nothing better can answer."""
    default: str | None = None
    """Said when no rule matches."""


class KnowledgeSource(Section):
    """Documents, and who may see them."""

    path: Text = ""
    """A file or folder, relative to the bot folder. Give one of `path`, `site`, `git` and `threads`."""
    site: WebAddress | None = None
    """A website, of which the pages below this address are read."""
    git: Text | None = None
    """The address of a git repository."""
    threads: Id | None = None
    """A channel or forum, by id or as `"#name"`, whose solved threads are read."""
    marks: OneOrMore[Text] = ("solved", "resolved", "answered", "white_check_mark", "heavy_check_mark")
    """For `threads`: the forum tags and reactions that mean solved."""
    history_days: int = Field(default=365, ge=0, le=36_500)
    """For `threads`: how far back threads with such a mark are looked for."""
    ref: Stripped = ""
    """For `git`: a branch or tag. Left out: the default branch."""
    folder: Stripped = ""
    """For `git`: the only folder that is read."""
    token: Stripped = Field(default="", repr=False)
    """For `git` over HTTPS: `${NAME}`, the variable that holds an access token."""
    headers: dict[Text, Text] = Field(default_factory=dict, repr=False)
    """For `site`: sent to that site alone. `${NAME}` stands for a variable."""
    refresh: Stripped = "24h"
    """For `site`, `git` and `threads`: how often it is fetched, such as `30m`, `6h` or `7d`."""
    url: WebAddress | None = None
    """Its public address, for links in citations."""
    channels: OneOrMore[Id] = ()
    """Only for questions asked in these channels."""
    roles: OneOrMore[Id] = ()
    """Only for members of these roles or groups, and answered privately."""
    exclude: OneOrMore[Text] = ()
    """Files and folders in it that are not read, as patterns such as `archive/**`."""
    priority: Literal["high", "normal", "low"] | None = None
    """Decides among passages that fit about equally. Left out: that of a wider source, or normal."""

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("path")
    @classmethod
    def _local_path(cls, path: str) -> str:
        if "://" in path:
            raise ValueError("is a web address.\nWrite it as `site: ADDRESS`, or `git: ADDRESS`.")
        if "\0" in path:
            raise ValueError("has a control character.\nUse / between folders, or 'single quotes'.")
        return path.strip().replace("\\", "/")

    @field_validator("site")
    @classmethod
    def _plain_site(cls, site: str | None) -> str | None:
        if site and re.match(r"\w+://[^/]*@", site):
            raise ValueError("has a name or password in it.\nGive an Authorization header under `headers`.")
        return site

    @field_validator("git")
    @classmethod
    def _plain_repository(cls, git: str | None) -> str | None:
        if git and re.match(r"\s*\w+://[^/]*:[^/]*@", git):
            raise ValueError("has a password in it.\nPut that in .env, and write `token: ${NAME}`.")
        return git and git.strip()

    @field_validator("threads", mode="before")
    @classmethod
    def _one_channel(cls, channel: Any) -> Any:
        if isinstance(channel, str) and not re.fullmatch(r"#\S+|[A-Z0-9]+", channel.strip()):
            raise ValueError('is neither a channel\'s id nor a #name.\nWrite it like "#help".')
        return channel

    @field_validator("folder")
    @classmethod
    def _inner_folder(cls, folder: str) -> str:
        return "/".join(part for part in folder.replace("\\", "/").split("/") if part not in ("", "."))

    @field_validator("refresh")
    @classmethod
    def _interval(cls, refresh: str) -> str:
        if not re.fullmatch(r"[1-9][0-9]{0,4} ?[mhd]", refresh):
            raise ValueError("is not a length of time.\nWrite minutes, hours or days: 30m, 6h or 7d.")
        return refresh

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in ("path", "site", "git", "threads") if getattr(self, kind)]
        if len(kinds) != 1:
            raise ValueError(
                "needs exactly one of `path`, `site`, `git` and `threads`.\nGive each source its own entry."
            )
        for key, allowed in _KINDS_WITH.items():
            default = type(self).model_fields[key].get_default(call_default_factory=True)
            if kinds[0] not in allowed and getattr(self, key) != default:
                raise ValueError(f"has `{key}`, which does not go with `{kinds[0]}`.\nRemove it.")
        if self.token and not re.fullmatch(r"\$\{\w+\}", self.token):
            raise ValueError("has a token written out.\nPut it in .env, and write `token: ${NAME}`.")
        if self.token and not (self.git or "").startswith(("https://", "http://")):
            raise ValueError("has a `token`, which only an https:// address takes.\nSSH uses your keys.")
        return self

    @property
    def is_remote(self) -> bool:
        return bool(self.site or self.git)

    @property
    def refresh_seconds(self) -> int:
        return int(self.refresh[:-1]) * _UNITS[self.refresh[-1]]


class Scope(Section):
    """What the persona's job is."""

    examples: OneOrMore[str] = ()
    """Requests that are this persona's job."""
    out_of_scope: str = ""
    """Tells a model what belongs to a colleague."""


class Expectation(Section):
    """What a test expects of a reply."""

    say: Text
    """What the member says."""
    persona: str | None = None
    """Who must answer."""
    outcome: Outcome | None = None
    """How the turn must end."""
    source: str | None = None
    """A document that must be cited."""
    contains: OneOrMore[str] = ()
    """Text that must appear."""
    excludes: OneOrMore[str] = ()
    """Text that must not appear."""


class PersonaTest(Expectation):
    """A message that `walkon check` tries."""

    then: tuple[Expectation, ...] = ()
    """Further turns of the same conversation."""


class Persona(Section):
    """One character."""

    system: Stripped = ""
    """The system prompt."""
    examples: tuple[Example, ...] = ()
    """Exchanges sent after the system prompt and before the history."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Extra request fields, passed to the model as they are."""
    deflect: tuple[Rule, ...] = ()
    """Answered with no model call; the first match wins."""
    fallback: Fallback = Fallback()
    """For when nothing better can answer."""

    name: Stripped = ""
    """The name it posts under. Left out: made from its id."""
    aliases: OneOrMore[Text] = ()
    """What members may call it besides its name."""
    avatar: WebAddress | None = None
    """The public address of its picture."""
    description: Stripped = ""
    """Its job, in a line. Members see it, and the router learns from it."""
    team: str | None = None
    """Teammates win ties in routing."""
    model: str | None = None
    """A name from `models` in the settings."""
    prefill: str = ""
    """How its replies start."""
    knowledge: OneOrMore[KnowledgeSource] = ()
    """Its documents."""
    synonyms: dict[Text, OneOrMore[Text]] = Field(default_factory=dict)
    """For a word or phrase that members use, what the documents call it."""
    grounding: Literal["strict", "open"] = "strict"
    """When its documents do not answer: say so, or let the model go on."""
    scope: Scope = Scope()
    """What is its job, and what is not."""
    handoff: OneOrMore[str] | None = None
    """Who may walk on. Left out: all who are not hidden."""
    hidden: bool = False
    """Only for those who name it in `handoff` or `specialists`."""
    private: bool = False
    """Answers so that only the asker sees it."""
    safety: Literal["off", "fiction", "standard", "strict"] = "standard"
    """How messages and replies are screened."""
    off_limits: OneOrMore[str] = ()
    """Topics that it refuses."""
    specialists: OneOrMore[str] = ()
    """Who may be consulted out of sight."""
    specialist_tools: Literal["ask", "each"] = "ask"
    """One `ask` tool for all specialists, or a `hand_off_to_ID` tool for each."""
    tools: OneOrMore[str] = ()
    """`items`, `search`, `image`, functions of its own tools.py, or `SERVER.TOOL` and `SERVER.*`."""
    ask: Stripped | None = None
    """A function of its own tools.py that writes its replies, in place of the model."""
    staff: Staff | None = None
    """Its own staff, instead of the bot's."""
    tests: tuple[PersonaTest, ...] = ()
    """What `walkon check` tries."""

    # The loader sets these two; they are not keys of the file.
    id: str = Field(default="", exclude=True)
    tools_file: Path | None = Field(default=None, exclude=True)

    @field_validator("name")
    @classmethod
    def _postable_name(cls, name: str) -> str:
        if len(name) > MAX_NAME or "\n" in name:
            raise ValueError(f"is too long to post under.\nKeep it to one line of {MAX_NAME} characters.")
        return name
