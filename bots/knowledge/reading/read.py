"""One file's bytes to its passages."""

from bots.knowledge.passage import Passage
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import check
from bots.knowledge.reading.markdown import read_markdown
from bots.knowledge.reading.splitter import split
from personas.decoding import NotText, decode


def read_document(name: str, data: bytes) -> tuple[Passage, ...]:
    """Raises Unreadable. Slow, and trusts the file not to hang a parser: the bot calls it in a worker."""
    check(name, len(data))
    try:
        return split(name, read_markdown(decode(data)))
    except NotText as error:
        raise Unreadable("it is not text") from error
