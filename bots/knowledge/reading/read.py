"""One file's bytes to its passages."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from bots.knowledge.passage import Passage
from bots.knowledge.reading.blocks import Outline
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import MOST_PASSAGES, Format, check, missing_extra
from bots.knowledge.reading.screenshot import Screenshot
from bots.knowledge.reading.signatures import true_format
from bots.knowledge.reading.splitter import split
from personas.decoding import NotText, decode

# Terminal colours, control characters, soft hyphens and zero-width spaces break words for search.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")


def read_document(
    name: str,
    data: bytes,
    on_gap: Callable[[str], None] | None = None,
    on_page: Callable[[], None] = lambda: None,
) -> tuple[Passage, ...]:
    """Raises Unreadable. Blocks, and trusts the file not to hang a parser: the bot goes through `Parser`.

    `on_page` is called after each scanned page.
    """
    kind = check(name, len(data))
    with _explained(kind):
        kind = true_format(kind, data)
    if cause := missing_extra(kind):
        raise Unreadable(cause)
    with _explained(kind):
        outline = _outline(kind, data, on_page)
        passages = split(name, outline)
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


def look_at(data: bytes, *, for_model: bool) -> Screenshot:
    """A member's picture. Raises Unreadable."""
    from bots.knowledge.reading.pictures import read_screenshot

    with _explained("picture"):
        found = read_screenshot(data, for_model=for_model)
    return replace(found, text=_clean(found.text))


@contextmanager
def _explained(kind: Format) -> Iterator[None]:
    try:
        yield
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
        what = "a picture" if kind == "picture" else kind.upper()
        cause = f"it is damaged, or not really {what} ({type(error).__name__}); save it again"
        raise Unreadable(cause) from error


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def _unfenced(text: str) -> str:
    """Data that is pasted from a chat often comes with its code fence."""
    fenced = re.fullmatch(r"```\w*\n(.*)\n```", text.strip(), re.S)
    return fenced[1] if fenced else text


def _outline(kind: Format, data: bytes, on_page: Callable[[], None]) -> Outline:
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

            return read_pdf(data, on_page)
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
        case "eml":
            from bots.knowledge.reading.mail import read_mail

            return read_mail(data)
        case "ipynb":
            from bots.knowledge.reading.notebook import read_notebook

            return read_notebook(decode(data))
        case "pptx" | "odt" | "epub" | "rtf" | "doc" | "xls" | "msg":
            from bots.knowledge.reading.converted import read_converted

            return read_converted(kind, data)
        case "picture":
            from bots.knowledge.reading.pictures import read_picture

            return read_picture(data, on_page)
        case "zip":
            raise Unreadable("it is a zip, not one document; unpack it first")
