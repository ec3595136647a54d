"""Which messages of a solved thread are its question and its answer."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bots.chat.inbound import Message
from bots.chat.threads import Thread
from bots.text.form import may_answer, thanks
from bots.text.formatting import paragraphs
from bots.text.names import without_names
from bots.text.purpose import intent_of, kind_of
from bots.text.secrets import mask

_QUESTION_MESSAGES = 3
# People send one answer as several messages. After a longer pause it is an afterthought.
_PAUSE_SECONDS = 600
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(<?(https?://[^\s()<>]+)>?\)")
# With a title, brackets or a definition on another line, a link is still shown as its words alone.
_OTHER_LINK = re.compile(r"(?<=\])(?=[(:]\s*+<?https?://)", re.IGNORECASE)

Run = tuple[Message, ...]
"""Messages that one person sent one after another."""


@dataclass(frozen=True, kw_only=True)
class Solution:
    """A question and its answer, masked and without names."""

    question: str
    answer: str
    accepted: Message
    messages: Run
    """All that it was made from."""


def opening_of(thread: Thread) -> Message | None:
    """None if it was deleted, or is our own. Another bot's counts, since a form may post the question."""
    first = next(iter(thread.messages), None)
    is_there = first and first.id == thread.place.thread and (first.bot_ids or not first.from_bot)
    return first if is_there else None


def replies_in(thread: Thread) -> list[Run]:
    """What people have said that may be an answer. No bot's message ever is."""
    return [run for each in _runs(thread)[1:] if (run := _telling(each))]


def likely_answer(thread: Thread, ticked: Collection[str]) -> Message | None:
    """For a thread whose mark names no answer. None where it is unclear: a wrong one would be quoted.

    `ticked`: the messages that the asker or staff have marked too.
    """
    asker = thread.messages[0].author.id
    order = {each.id: number for number, each in enumerate(thread.messages)}
    replies = replies_in(thread)
    if chosen := [each for run in replies for each in run if each.id in ticked]:
        return chosen[-1]
    replies = [run for run in replies if run[0].author.id != asker]
    *earlier, last = [run for run in _runs(thread) if run[0].author.id == asker]
    said = _text(last)
    if earlier and (thanks(said) or not _asks(said)):
        pointed = {each.reply_to for each in last}
        if chosen := [each for run in replies for each in run if each.id in pointed]:
            return chosen[-1]
        # What came before their message before last had not yet settled it.
        since = order[earlier[-1][-1].id]
    else:
        since = order[last[-1].id]
    best = max(
        (run for run in replies if order[run[0].id] > since), key=lambda run: len(_text(run)), default=None
    )
    if best is None:
        return None
    # They may be telling how they solved it themselves.
    has_last_word = order[last[0].id] > order[best[0].id] and len(said) > len(_text(best))
    return None if has_last_word and not thanks(said) else best[0]


def solution(thread: Thread, accepted: str, *, mask_contacts: bool) -> Solution | None:
    """None unless the thread has its opening post, and `accepted` is a person's reply with words in it."""
    opening = opening_of(thread)
    chosen = next((each for each in thread.messages[1:] if each.id == accepted and not each.from_bot), None)
    if opening is None or chosen is None:
        return None
    first, *others = _runs(thread)
    asked = first[: min(_QUESTION_MESSAGES, thread.messages.index(chosen))]
    run = next((each for each in others if chosen in each), (chosen,))
    told = tuple(each for each in run if each is chosen or _telling((each,)))
    names = {name for each in thread.messages for name in _names_in(each)}

    def cleaned(messages: Run) -> str:
        texts = (
            mask(each.shown if each.from_bot else each.text, contacts=mask_contacts).text for each in messages
        )
        # A member's link must not hide its address when the bot repeats it.
        text = paragraphs(*(without_names(text, names) for text in texts))
        return _OTHER_LINK.sub(" ", _LINK.sub(r"\1 (\2)", text))

    question, answer = cleaned(asked), cleaned(told)
    if not (question and any(map(str.isalnum, answer))):
        return None
    return Solution(question=question, answer=answer, accepted=chosen, messages=(*asked, *told))


def _runs(thread: Thread) -> list[Run]:
    runs: list[list[Message]] = []
    for message in thread.messages:
        before = runs[-1][-1] if runs else None
        if (
            before
            and before.author.id == message.author.id
            and message.sent_at - before.sent_at < _PAUSE_SECONDS
        ):
            runs[-1].append(message)
        else:
            runs.append([message])
    return list(map(tuple, runs))


def _telling(run: Run) -> Run:
    """Without what only asks back, thanks, or says "same here"."""
    return tuple(
        each
        for each in run
        if not (each.from_bot or each.mentions_bot) and may_answer(each.text) and not intent_of(each.text)
    )


def _asks(text: str) -> bool:
    """The model of purposes reads words, and makes nothing of a thumbs-up."""
    return "?" in text or (any(map(str.isalpha, text)) and kind_of(text) in ("question", "problem"))


def _names_in(message: Message) -> Sequence[str]:
    return () if message.from_bot else (message.author.name, *message.mentioned)


def _text(run: Run) -> str:
    return "\n".join(each.text for each in run)
