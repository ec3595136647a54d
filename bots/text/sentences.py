"""Where sentences end."""

import regex

# Code, links and bold text are matched first and skipped, so that no cut falls inside them.
_END = regex.compile(
    r"""
    (?: `[^`\n]+` | \[[^\[\]\n]*\]\([^\s)]*\) | \*\*[^*\n]+\*\* ) (*SKIP)(*FAIL)
    | (?<= [.!?؟।] ["'”’)*_]{0,3} )
      (?<! \b(?: \p{Lu} | \p{L}\.\s?\p{L} | Mrs? | Ms | Dr | St | Nr | vs | bzw | ca )\. )  # abbreviations
      (?! (?<= \b\d{1,2}\. ) [ ]\p{Lu}\p{Ll}+[ ]\d{4} )  # 3. Mai 2020
      (?! (?<= \b\p{L}\. ) [ ]\p{L}\. )  # z. B.
      [ ]+ (?= [^\p{Ll}\s] )
    | (?<= [。！？] ) (?! [。！？”」』）] )
    | \s*\n\s*
    """,
    regex.VERBOSE,
)


_TYPED_END = regex.compile(r"(?<=[.!?])\s+|\n+")


def typed_sentences(message: str) -> list[str]:
    """Of a chat message, where no capital need follow a full stop."""
    return _TYPED_END.split(message)


def sentences_of(text: str) -> list[str]:
    """Of written prose, such as a document or a model's reply."""
    return [sentence for part in _END.split(text) if (sentence := part.strip())]
