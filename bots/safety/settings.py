"""What an admin can tune in the filters."""

from personas.fields import OneOrMore, Section


class SafetySettings(Section):
    model: str | None = None
    """The name, in `models`, of the model that checks in strict mode. Left out: the persona's."""
    alert_staff: bool = False
    """Tell the staff channel of a cry for help."""
    mask_contacts: bool = False
    """Mask e-mail addresses and phone numbers too."""
    banned: OneOrMore[str] = ()
    """Regular expressions that no reply may match."""
