"""A Jupyter notebook: its prose and its code, without what the code printed."""

import json

from bots.knowledge.reading.blocks import Outline, code
from bots.knowledge.reading.markdown import read_markdown


def read_notebook(text: str) -> Outline:
    """Not by kreuzberg, which makes one line of a list in a cell."""
    notebook = json.loads(text)
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    cells = ((cell["cell_type"], "".join(cell["source"])) for cell in notebook["cells"])
    parts = (
        source if kind == "markdown" else code(source, language).text
        for kind, source in cells
        if kind != "raw" and source.strip()
    )
    return read_markdown("\n\n".join(parts))
