"""Takes secrets out of a text before it is stored, logged or sent to a model."""

from dataclasses import dataclass

from bots.safety.secrets import MASK, find_secrets


@dataclass(frozen=True)
class Masked:
    text: str
    kinds: tuple[str, ...]
    """What was masked, in words for the member; empty if nothing was."""


def mask(text: str, *, contacts: bool = False, story: bool = False) -> Masked:
    """Replaces only the secret itself, so that rules on the words before it still match.

    `story`: for `safety: fiction`, in which "the password is swordfish" is no secret.
    """
    kinds: dict[str, None] = {}
    # A mask gives its neighbours a word boundary, which can bring another secret to light.
    while secrets := [
        each for each in find_secrets(text, contacts=contacts) if not (story and each.suits_a_story(text))
    ]:
        parts, done = [], 0
        for secret in secrets:
            if secret.start >= done:
                parts += [text[done : secret.start], MASK]
                kinds[secret.kind] = None
            done = max(done, secret.end)
        text = "".join(parts) + text[done:]
    return Masked(text, tuple(kinds))
