"""Where sentences end."""

from itertools import pairwise

import regex

# Code, links and bold text are matched first and skipped, so that no cut falls inside them.
_END = regex.compile(
    r"""
    (?: `[^`\n]+` | \[[^\[\]\n]*\]\([^\s)\[]*\) | \*\*[^*\n]+\*\* ) (*SKIP)(*FAIL)
    | (?<= [.!?؟।] ["'”’)*_]{0,3} )
      (?<! \b(?: \p{Lu} | \p{L}\.\s?\p{L} | Mrs? | Ms | Dr | St | Nr | vs | bzw | ca )\. )  # abbreviations
      (?! (?<= \b\d{1,2}\. ) [ ]\p{Lu}\p{Ll}+[ ]\d{4} )  # 3. Mai 2020
      (?! (?<= \b\p{L}\. ) [ ]\p{L}\. )  # z. B.
      [ ]+ (?= [^\p{Ll}\s] )
    | (?<= [。！？] ) (?! [。！？”」』）] )
    | \n
    """,
    regex.VERBOSE,
)

_SETTLED_END = regex.compile(
    r"""
    \n
    | [ ] (?<= [.!?…] ["'”’)\]*_]{0,3} (?: \[\d\d?\] | 【[\w:†-]{1,20}】 ){0,4} [ ] )
    | (?<= [。！？] [」』”]? ) (?= [^!-~」』”。！？] )
    """,
    regex.VERBOSE,
)
LOOK_BACK = 100
"""Whether a sentence has ended for good depends on no more characters than this."""
_TYPED_END = regex.compile(r"(?<=[.!?])\s+|\n+")


def settled_ends(text: str, start: int = 0) -> list[int]:
    """Of a text that may still grow. Later text undoes none of them, and no link or token spans one."""
    return [found.end() for found in _SETTLED_END.finditer(text, start)]


def settled_sentences(text: str) -> list[str]:
    """Cut at those ends. Joined, they are the text again."""
    return [text[start:end] for start, end in pairwise((0, *settled_ends(text), len(text))) if end > start]


def typed_sentences(message: str) -> list[str]:
    """Of a chat message, where no capital need follow a full stop."""
    return _TYPED_END.split(message)


def sentences_of(text: str) -> list[str]:
    """Of written prose, such as a document or a model's reply."""
    return [sentence for part in _END.split(text) if (sentence := part.strip())]
