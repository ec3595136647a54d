"""Every built-in line and prompt, under the admin's `wording`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from bots.wording.admin import AdminLines
from bots.wording.commands import CommandLines
from bots.wording.lines import Lines, PlatformLines, SafetyLines
from bots.wording.programs import ProgramLines
from bots.wording.prompts import (
    DistillPrompts,
    MemoryPrompts,
    ModelPrompts,
    SafetyPrompts,
    ScenePrompts,
    SearchPrompts,
    TurnPrompts,
)
from bots.wording.tools import ToolPrompts


@dataclass(frozen=True, kw_only=True)
class Phrasebook:
    """All lines and prompts, chapter by chapter."""

    lines: Lines = field(default_factory=Lines)
    command_lines: CommandLines = field(default_factory=CommandLines)
    admin_lines: AdminLines = field(default_factory=AdminLines)
    platform_lines: PlatformLines = field(default_factory=PlatformLines)
    program_lines: ProgramLines = field(default_factory=ProgramLines)
    safety_lines: SafetyLines = field(default_factory=SafetyLines)
    prompts: TurnPrompts = field(default_factory=TurnPrompts)
    scene_prompts: ScenePrompts = field(default_factory=ScenePrompts)
    safety_prompts: SafetyPrompts = field(default_factory=SafetyPrompts)
    memory_prompts: MemoryPrompts = field(default_factory=MemoryPrompts)
    model_prompts: ModelPrompts = field(default_factory=ModelPrompts)
    tool_prompts: ToolPrompts = field(default_factory=ToolPrompts)
    search_prompts: SearchPrompts = field(default_factory=SearchPrompts)
    distill_prompts: DistillPrompts = field(default_factory=DistillPrompts)

    def phrases(self) -> dict[str, str]:
        """By the name under which `wording` overrides each."""
        return {name: text for chapter in vars(self).values() for name, text in vars(chapter).items()}

    def reworded(self, wording: Mapping[str, str]) -> Self:
        return replace(self, **{name: chapter.reworded(wording) for name, chapter in vars(self).items()})
