"""What a persona's model is told in a scene. `wording` in the settings overrides any of it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ScenePrompts:
    scene_prompt: str = (
        "You are {name}, in a scene that several people share. Each of their lines starts with the "
        "speaker's name. Answer all that was said since you last spoke in one short reply, and leave alone "
        "what they say to each other. Write only {name}'s own words and actions, with no name in front, and "
        "never speak or decide for anyone else."
    )
    scene_cast_prompt: str = "These characters are here too, and speak for themselves:\n{characters}"
