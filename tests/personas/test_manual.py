import re
from pathlib import Path

from personas.loader import parse_persona

MANUAL = Path(__file__).parents[2] / "docs" / "personas.md"


def test_the_manuals_examples_make_one_valid_persona():
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    persona, warnings = parse_persona("it", "".join(examples), MANUAL.name)
    assert (persona.name, warnings) == ("Ida", ())
