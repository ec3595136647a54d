"""What a change would do, in short, and the second click that failing tests need."""

from bots.admin.preview import Answered, Change, ChangedAnswer, Preview, Tested, preview
from bots.chat.outbound import Button, Post
from bots.commands.call import Call, file_name
from bots.conversation.buttons import Payload
from bots.text.formatting import bullets, code, count, fill, paragraphs, plain

# The admin waits for these with no sign of progress.
_QUESTIONS = 50
_LISTED = 3
_EXCERPT_WIDTH = 70


class BreaksTests(Exception):
    """A change to the documents waits for a second click."""

    def __init__(self, shown: Preview) -> None:
        super().__init__()
        self.shown = shown


async def short_preview(call: Call, change: Change) -> Preview:
    return await preview(call, change, most=_QUESTIONS)


async def require_passing(call: Call, change: Change) -> None:
    """Raises BreaksTests. Questions are replayed only then, so that an upload stays quick."""
    has_tests = any(persona.tests for persona in call.workspace.cast.values())
    if has_tests and (await preview(call, change, most=0)).blocking:
        raise BreaksTests(await short_preview(call, change))


def second_click(call: Call, shown: Preview, anyway: Payload, *others: Button) -> Post:
    return Post(
        text=paragraphs(call.words.failing_tests, summary(call, shown)),
        buttons=(call.button(call.words.preview_anyway_label, anyway, style="danger"), *others),
    )


def summary(call: Call, shown: Preview) -> str:
    words, parts = call.words, []
    if failing := sorted(shown.failing, key=lambda each: not each.blocks):
        title = fill(words.preview_tests_fail, failing=len(failing), tests=count(len(shown.tests), "test"))
        parts += [title, _listed(call, [_test(call, each) for each in failing])]
    elif shown.tests:
        parts.append(fill(words.preview_tests_pass, tests=count(len(shown.tests), "test")))
    questions = count(shown.replayed, "recent question")
    if shown.changed:
        lines = [_change(call, each) for each in shown.changed]
        parts += [fill(words.preview_changed, changed=len(lines), questions=questions), _listed(call, lines)]
    elif shown.replayed:
        parts.append(fill(words.preview_unchanged, questions=questions))
    return paragraphs(*parts)


def _listed(call: Call, lines: list[str]) -> str:
    more = [fill(call.words.list_more, count=len(lines) - _LISTED)] if lines[_LISTED:] else []
    return bullets(lines[:_LISTED] + more)


def _test(call: Call, tested: Tested) -> str:
    parts = (
        f"{code(tested.persona)} {plain(tested.title, 80)}:",
        plain(" ".join(tested.faults), 200),
        call.words.preview_failed_before if tested.failed_before else "",
        call.words.preview_lacks_access if tested.lacks_access else "",
        call.words.preview_lacks_function if tested.lacks_function else "",
    )
    return " ".join(filter(None, parts))


def _change(call: Call, changed: ChangedAnswer) -> str:
    was, now = changed.excerpts(_EXCERPT_WIDTH)
    before, after = _answer(call, changed.before, was), _answer(call, changed.after, now)
    return f"“{plain(changed.question, 80)}”: {before} → {after}"


def _answer(call: Call, answered: Answered, excerpt: str) -> str:
    what = f"“{plain(excerpt)}”"
    if answered.outcome in ("clarify", "blocked", "crisis", "ignored"):
        what = getattr(call.words, f"why_outcome_{answered.outcome}")
    source = f" ({file_name(answered.sources[0].document)})" if answered.sources else ""
    return f"**{plain(answered.name)}**, {what}{source}"
