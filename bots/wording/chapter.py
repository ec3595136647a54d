"""What the groups of built-in lines and prompts have in common."""

import copy
from collections.abc import Mapping
from inspect import get_annotations
from typing import Self


# As dataclasses, with some 500 fields between them, the chapters would slow every start.
class Chapter:
    """A group of texts. A subclass lists them as annotated attributes, and `vars` gives them by name."""

    def __init__(self) -> None:
        vars(self).update({name: getattr(self, name) for name in get_annotations(type(self))})

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def reworded(self, wording: Mapping[str, str]) -> Self:
        """A copy, with those of the texts that belong here."""
        chapter = copy.copy(self)
        vars(chapter).update({name: text for name, text in wording.items() if name in vars(self)})
        return chapter
