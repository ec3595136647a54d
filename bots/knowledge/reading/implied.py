"""Finds the headings that a writer only implied: bold lines, capitals and questions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bots.knowledge.passage import without_addresses
from bots.knowledge.reading.blocks import QUESTION, TOPIC, Block, Element, Heading, Outline, paragraph
from bots.knowledge.reading.prose import is_question
from bots.knowledge.reading.ticks import MARKS

_ASKS = re.compile(r"[*_]*(?:(?:Q|Question|Frage|Вопрос|问)\s?\d*\s?[:：]|Q\d*[.)]\s)[*_]*\s*(?=\S)")
_ANSWERS = re.compile(r"([*_]*)(?:(?:A|Answer|Antwort|Ответ|答)\s?\d*\s?[:：]|A\d*\.(?=\s))\1\s*")
_BOLD = re.compile(r"(\*\*|__)((?:(?!\1).)+)\1")
_CALLOUT = re.compile(r"note|tip|warning|important|caution|example", re.I)
_MARKER = re.compile(r"(-|\d+\.) ")
_LONGEST_QUESTION = 250


def with_implied_headings(elements: Sequence[Element], *, bare_lines: bool = False) -> list[Element]:
    """`bare_lines` is for formats with no bold, where a short line by itself is all there is to go by."""
    stated = sum(isinstance(element, Heading) for element in elements)
    asked = sum(
        _is_asked(text) for each in elements if isinstance(each, Block) for text in _first_lines(each)
    )
    # Where a writer uses real headings, a bold line is a label and a question is rhetoric.
    finder = _Finder(questions=asked >= 2 and asked > stated, topics=stated <= 1, bare_lines=bare_lines)
    found: list[Element] = []
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        found += finder.expand(element, following) if isinstance(element, Block) else [element]
    return found


def titled(elements: Sequence[Element]) -> Outline:
    """Takes a short first line for the title, where a format has no other way to give one."""
    first, second = [*elements[:2], None, None][:2]
    if isinstance(first, Block) and first.kind == "paragraph" and second and _is_label(first.text):
        return Outline(elements=elements[1:], title=_words(first.text))
    if isinstance(first, Heading) and isinstance(second, Heading) and first.level == TOPIC:
        return Outline(elements=elements[1:], title=first.text)
    return Outline(elements=elements)


def _first_lines(block: Block) -> list[str]:
    if block.kind == "list":
        return [part.partition("\n")[0] for part in block.parts if "\n" in part or len(block.parts) == 1]
    return block.text.split("\n") if block.kind == "paragraph" else []


def _words(line: str) -> str:
    return " ".join(without_addresses(_BOLD.sub(r"\2", line)).strip("*_ ").split())


def _is_asked(line: str) -> bool:
    return is_question(line) and len(line) <= _LONGEST_QUESTION and line.count(". ") <= 2


def _is_label(line: str) -> bool:
    words = _words(line)
    return (
        0 < len(words) <= 80
        and "\n" not in line
        and words[-1] not in ".,;:!?。？"
        and not re.search(rf"://|: |@|[{MARKS}]|\[[ xX]\]", words)
        and not _CALLOUT.fullmatch(words)
        and any(map(str.isalpha, words))
    )


class _Finder:
    def __init__(self, *, questions: bool, topics: bool, bare_lines: bool) -> None:
        self._questions = questions
        self._topics = topics
        self._bare_lines = bare_lines
        self._answer_is_next = False

    def expand(self, block: Block, following: Element | None) -> Iterator[Element]:
        if block.kind == "paragraph":
            yield from self._lines(block, following)
        elif block.kind == "list" and self._lists_questions(block, following):
            for part in block.parts:
                question, *answer = part.split("\n")
                indent = question.index(" ") + 1
                yield Heading(level=QUESTION, text=_words(_ASKS.sub("", question[indent:], 1)))
                if answer:
                    yield paragraph("\n".join(line[indent:] for line in answer), block.page)
        else:
            yield block

    def _lists_questions(self, block: Block, following: Element | None) -> bool:
        answered = all("\n" in part for part in block.parts) or (
            len(block.parts) == 1 and isinstance(following, Block) and following.kind == "paragraph"
        )
        lines = _first_lines(block)
        return self._questions and answered and all(_MARKER.match(line) and _is_asked(line) for line in lines)

    def _lines(self, block: Block, following: Element | None) -> Iterator[Element]:
        lines = block.text.split("\n")
        body: list[str] = []
        for number, line in enumerate(lines, 1):
            after = (
                lines[number]
                if number < len(lines)
                else following.text
                if isinstance(following, Block)
                else ""
            )
            heading = self._heading(line, after, first=number == 1, alone=len(lines) == 1) if after else None
            if heading:
                if body:
                    yield replace(block, parts=("\n".join(body),))
                yield heading
                body = []
            else:
                label = _ANSWERS.match(line) if self._answer_is_next else None
                body += filter(None, [line[label.end() :] if label else line])
            self._answer_is_next = heading is not None and heading.level == QUESTION
        if body:
            yield replace(block, parts=("\n".join(body),))

    def _heading(self, line: str, after: str, *, first: bool, alone: bool) -> Heading | None:
        label = _ASKS.match(line) if len(line) <= _LONGEST_QUESTION else None
        # "Q1: 40 tickets" is a quarter, unless an answer follows.
        if label and (is_question(line) or _ANSWERS.match(after)):
            return Heading(level=QUESTION, text=_words(line[label.end() :]))
        bold = _BOLD.fullmatch(line)
        if _is_asked(line) and (bold or self._questions) and not _is_asked(after.partition("\n")[0]):
            return Heading(level=QUESTION, text=_words(line))
        if not (self._topics and first and _is_label(line.replace(":**", "**") if bold else line)):
            return None
        stands_out = line.isupper() or (alone and len(line.split()) <= 6 and len(after) > len(line))
        if bold or (self._bare_lines and stands_out and not line[0].islower()):
            return Heading(level=TOPIC, text=_words(line).rstrip(":"))
        return None
