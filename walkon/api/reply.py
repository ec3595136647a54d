"""The Python API's reply."""

from dataclasses import dataclass

from bots.chat.outbound import File, Source


@dataclass(frozen=True, kw_only=True)
class Reply:
    """The cast's answer to one message."""

    text: str
    persona: str
    """The id of whoever spoke."""
    outcome: str
    """As in `walkon ask`, or `cued` after a button."""
    sources: tuple[Source, ...] = ()
    suggestions: tuple[Source, ...] = ()
    """Up to three sections that may help, where the outcome is `unknown`."""
    notes: tuple[str, ...] = ()
    files: tuple[File, ...] = ()
    buttons: tuple[str, ...] = ()
    """Labels, for `Chat.press`."""
    private: bool = False
    """It is meant for the asker alone."""
    support: bool = False
    """The support line is among the `notes`. Show it to the asker alone."""

    def __str__(self) -> str:
        return self.text
