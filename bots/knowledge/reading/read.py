"""One file's bytes to its passages."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from bots.knowledge.passage import Passage
from bots.knowledge.reading.blocks import Outline
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import MOST_PASSAGES, Format, check
from bots.knowledge.reading.signatures import true_format
from bots.knowledge.reading.splitter import split
from personas.decoding import NotText, decode

# Terminal colours, control characters, soft hyphens and zero-width spaces break words for search.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")


def read_document(name: str, data: bytes, on_gap: Callable[[str], None] | None = None) -> tuple[Passage, ...]:
    """Raises Unreadable. Blocks, and trusts the file not to hang a parser: the bot goes through `Parser`."""
    kind = check(name, len(data))
    try:
        kind = true_format(kind, data)
        outline = _outline(kind, data)
        passages = split(name, outline)
    except (Unreadable, ImportError):
        raise
    except NotText as error:
        raise Unreadable("it is not a text file, whatever its name says; check its extension") from error
    except MemoryError as error:
        raise Unreadable("reading it takes too much memory; split it into several files") from error
    except RecursionError as error:
        raise Unreadable("it is nested too deeply") from error
    except Exception as error:
        # Parsers raise all sorts of things at a damaged file.
        cause = f"it is damaged, or not really {kind.upper()} ({type(error).__name__}); save it again"
        raise Unreadable(cause) from error
    if len(passages) > MOST_PASSAGES:
        raise Unreadable(f"it makes more than {MOST_PASSAGES:,} passages; split it into several files")
    if outline.gap and on_gap:
        on_gap(_clean(outline.gap))
    return tuple(
        replace(
            each, text=_clean(each.text), headings=tuple(map(_clean, each.headings)), link=_clean(each.link)
        )
        for each in passages
    )


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def _unfenced(text: str) -> str:
    """Data that is pasted from a chat often comes with its code fence."""
    fenced = re.fullmatch(r"```\w*\n(.*)\n```", text.strip(), re.S)
    return fenced[1] if fenced else text


def _outline(kind: Format, data: bytes) -> Outline:
    """Imports only the parser that is needed: together they take longer to load than a file to read."""
    match kind:
        case "markdown" | "mdx":
            from bots.knowledge.reading.markdown import read_markdown

            return read_markdown(decode(data), mdx=kind == "mdx")
        case "text":
            from bots.knowledge.reading.markdown import read_text

            return read_text(decode(data))
        case "rst":
            from bots.knowledge.reading.restructured import read_restructured

            return read_restructured(decode(data))
        case "html":
            from bots.knowledge.reading.webpage import read_webpage

            return read_webpage(decode(data))
        case "pdf":
            from bots.knowledge.reading.pdf.read import read_pdf

            return read_pdf(data)
        case "docx":
            from bots.knowledge.reading.word import read_word

            return read_word(data)
        case "csv":
            from bots.knowledge.reading.delimited import read_delimited

            return read_delimited(_unfenced(decode(data)))
        case "xlsx":
            from bots.knowledge.reading.workbook import read_workbook

            return read_workbook(data)
        case "json":
            from bots.knowledge.reading.structured import read_json

            return read_json(_unfenced(decode(data)))
        case "yaml":
            from bots.knowledge.reading.structured import read_yaml

            return read_yaml(_unfenced(decode(data)))
        case "zip":
            raise Unreadable("it is a zip, not one document; unpack it first")
