"""A bare mention, or a nudge such as "any ideas?", stands for the question that came before it."""

from collections.abc import Sequence

from bots.text.form import read_form
from bots.text.purpose import Intent, intent_of
from bots.turn.turn import Turn
from storage.history import StoredLine

_READ_LINES = 50
_ADDED_DETAILS = 2


def intent_in(turn: Turn, text: str) -> Intent | None:
    own = text.removesuffix(turn.quoted)
    intent = intent_of(own, *(name for each in turn.cast.values() for name in (each.name, *each.aliases)))
    # Beside a quotation, "is this wrong?" and "what do you have on this?" are about the quotation.
    if own != text and intent != "person":
        return None
    return None if intent is None or _is_pleasantry(own) else intent


def only_points(turn: Turn) -> bool:
    """Whether the message has no subject of its own."""
    return not turn.text.strip() or (not turn.job.scene and intent_in(turn, turn.text) == "nudge")


def question_before(turn: Turn) -> str | None:
    """None if the message speaks for itself, or there is nothing that it could stand for."""
    bare, lines = not turn.text.strip(), turn.history[-_READ_LINES:]
    if not bare and (turn.was_asked or turn.job.scene or intent_in(turn, turn.text) != "nudge"):
        return None
    last = lines[-1] if lines else None
    if last and last.role == "assistant" and (bare or _wants_more(turn, last)):
        return None
    stretches = _stretches(turn, lines)
    # A bare mention may point at anything, a cry for help too, so the caller's last words always count.
    own_words = last if bare and last and last.member == turn.member.id else None
    for stretch in reversed(stretches):
        if asking := [line for line in stretch if line is own_words or _asks(line.text)]:
            first, *later = asking
            details = [line for line in later if line.member == first.member or line is own_words]
            return "\n".join(line.text for line in (first, *details[-_ADDED_DETAILS:]))
    said = [line for stretch in stretches for line in stretch]
    return said[-1 if bare else 0].text if said else None


def _wants_more(turn: Turn, reply: StoredLine) -> bool:
    """After a reply to this member, "any ideas?" goes on from it, unless it was "I don't know"."""
    converses = not turn.shelf.has_documents(reply.persona or "", turn.workspace.id)
    return reply.member == turn.member.id and (converses or bool(turn.part.passages))


def _stretches(turn: Turn, lines: Sequence[StoredLine]) -> list[list[StoredLine]]:
    """What members said that has a subject. A reply of ours, or the asker's thanks, closes a matter."""
    stretches: list[list[StoredLine]] = [[]]
    for line in lines:
        form = read_form(line.text, name="", has_history=True) if line.role == "user" else None
        if form is None or form.social == "thanks":
            stretches.append([])
        elif not (form.social or form.type == "continuation" or intent_in(turn, line.text)):
            stretches[-1].append(line)
    return stretches


def _asks(text: str) -> bool:
    return read_form(text, name="", has_history=False).wants_help


def _is_pleasantry(text: str) -> bool:
    return any(map(str.isalpha, text)) and read_form(text, name="", has_history=True).social is not None
