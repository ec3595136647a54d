"""A generated handbook of 10,000 passages for the demo cast, and the questions that it answers."""

import itertools
import random
from dataclasses import dataclass
from pathlib import Path

import yaml

PAGES, SECTIONS_A_PAGE = 1250, 8
ASIDES = (3, 9)
SUBJECTS = ("it", "hr", "office")
_TEMPLATES = Path(__file__).parents[1] / "data" / "handbook.yaml"
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_LONG_CHARACTERS = 1000
_STORY = (
    "I already wrote about this last {day} in ticket {number}, but nobody has got back to me so far.",
    "My team lead said on {day} that request {number} would cover it, which does not seem to be so.",
    "We moved to room {number} on {day} and since then nothing has worked the way that it used to.",
    "A colleague from project {number} had something similar on {day} and could not remember the fix.",
    "Sorry for the long message, I have looked through about {number} pages since {day} without luck.",
    "It is getting a bit urgent because order {number} has to go out to the client by {day}.",
)


@dataclass(frozen=True, kw_only=True)
class Handbook:
    pages: dict[str, str]
    """Markdown, by its path in the bot folder."""
    questions: list[str]
    """All different, and shuffled."""


def handbook() -> Handbook:
    templates, chance = yaml.safe_load(_TEMPLATES.read_text()), random.Random(0)
    pairs = itertools.product(templates["first_words"].split(), templates["second_words"].split())
    names = chance.sample([" ".join(pair) for pair in pairs], PAGES)

    def filled(text: str, name: str) -> str:
        return text.format(
            name=name,
            person=chance.choice(templates["people"]),
            few=chance.randint(2, 8),
            some=chance.randint(15, 45),
            many=chance.randint(200, 2000),
            day=chance.choice(_DAYS),
            hour=f"{chance.randint(6, 10)}:{chance.choice(['00', '15', '30'])}",
        )

    pages, questions = {}, []
    for name, subject in zip(names, itertools.cycle(SUBJECTS)):
        kind = templates[subject]
        parts = [f"# {filled(kind['title'], name)}"]
        for heading, answer, *wordings in chance.sample(kind["sections"], SECTIONS_A_PAGE):
            sentences = chance.sample(kind["asides"], chance.randint(*ASIDES))
            sentences.insert(chance.randrange(3), answer)
            parts.append(f"## {heading}\n\n{' '.join(filled(each, name) for each in sentences)}")
            questions += [filled(wording, name) for wording in wordings]
        pages[f"knowledge/{subject}/{name.lower().replace(' ', '-')}.md"] = "\n\n".join(parts) + "\n"
    chance.shuffle(questions)
    return Handbook(pages=pages, questions=questions)


def at_length(question: str, chance: random.Random) -> str:
    """The question after a story, about 1,000 characters in all. Its numbers keep it out of any cache."""
    story = ""
    while len(story) + len(question) < _LONG_CHARACTERS - 40:
        values = {"day": chance.choice(_DAYS), "number": chance.randint(2, 9999)}
        story += f"{chance.choice(_STORY).format(**values)} "
    return story + question
