"""Taking people's names out of what they wrote, so that it can be said to someone else."""

from collections.abc import Iterable

import regex

_CODE = r"(?:```.*?```|`[^`\n]+`|https?://\S+)(*SKIP)(*FAIL)|"
_GREETING = r"(?:hi|hey|hello|hallo|hola|dear|thanks|thank you|thx|cheers|regards)"
_MENTION, _NAME = r"(?<!\w)@\L<known>(?!\w)", r"@?\L<called>(?!\w)"
_OPENING = rf"{_GREETING}[ ,]+{_NAME}|{_NAME}(?=[,:!]\s)|{_MENTION}(?:[ ,]+{_MENTION}){{0,20}}"
_REMOVED = (
    rf"\A(?:{_OPENING})[,:!.]?\s*"
    rf"|(?:,[ ]?|[ ][-–—~][ ]?|^[-–—~][ ]?|(?<=,\n)){_NAME}(?=[.!?]{{0,3}}\Z)"
    rf"|(?<=\b{_GREETING}),?[ ]{_NAME}"
)
_REPLACED = rf"{_MENTION}|(?<!\w)\L<whole>(?!\w)"
_SOMEONE = "someone"


def without_names(text: str, names: Iterable[str]) -> str:
    """Mentions and whole names go wherever they stand, and a first name where it greets, calls or signs.

    Elsewhere a first name stays, since Will, Mark and Ruby are words too. Code is left as it is.
    """
    known = {name.strip() for name in names if name.strip()}
    if not known:
        return text.strip()
    whole = {name for name in known if " " in name}
    called = known | {name.split()[0] for name in whole}
    flags = regex.DOTALL | regex.MULTILINE | regex.IGNORECASE
    text = regex.compile(_CODE + _REMOVED, flags, known=known, called=called).sub("", text.strip())
    # An empty list would match everywhere.
    replaced = regex.compile(_CODE + _REPLACED, flags, known=known, whole=whole or {"\0"})
    return replaced.sub(_SOMEONE, text).strip()
