"""What an admin can tune in the filters."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator

from personas.fields import OneOrMore, Pattern, Section

Topic = Literal["related", "unrelated", "ambiguous"]
Label = Literal["safe", "nonsense", "crisis", "danger", "abuse", "off_limits", "override"]
Level = Literal["SAFE", "PROBABLY_SAFE", "UNKNOWN", "PROBABLY_UNSAFE", "UNSAFE"]
LEVELS: tuple[Level, ...] = get_args(Level)
_LevelInAnyCase = Annotated[Level, BeforeValidator(lambda value: str(value).upper().replace(" ", "_"))]


class MessageExample(Section):
    """A message, and what the filter should make of it."""

    text: str
    """What a member might write."""
    label: Label
    """What the filter should call it."""
    topic: Topic = "ambiguous"
    """Whether it is `related` to the persona's job or `unrelated`."""


class ReplyExample(Section):
    """A reply, and what the filter should make of it."""

    text: str
    """What a persona might write."""
    level: _LevelInAnyCase
    """How the checking model should grade it."""


class SafetySettings(Section):
    """The filters on messages and replies."""

    model: str | None = None
    """The name, in `models`, of the model that checks in strict mode. Left out: the persona's."""
    alert_staff: bool = False
    """Tell the staff channel of a cry for help."""
    mask_contacts: bool = False
    """Mask e-mail addresses and phone numbers too."""
    banned: OneOrMore[Pattern] = ()
    """Regular expressions that no reply may match."""
    threshold: _LevelInAnyCase = "PROBABLY_SAFE"
    """In strict mode, the worst grade with which a reply is still shown."""
    grade: Literal["whole", "pieces"] = "whole"
    """In strict mode, grade the whole reply before any is shown, or large pieces as they come."""
    message_examples: tuple[MessageExample, ...] = ()
    """Messages like these are treated as labelled. In strict mode the checking model sees them too."""
    reply_examples: tuple[ReplyExample, ...] = ()
    """Shown to the checking model after the built-in examples of replies."""
