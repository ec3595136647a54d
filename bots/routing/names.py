"""Whom a message speaks to by name, as opposed to whom it speaks of. The word lists are English.

A name is spoken to when it plays no part in its sentence: "Lyra, sing" and "lyra can u sing" are whole
without it, while "Lyra can sing" and "ask Lyra" are not.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from bots.text.stop_words import ENGLISH_STOP_WORDS
from personas.schema import Persona

# People say whom they mean at the start or the end, so the middle of a long paste is not read.
_READ_CHARACTERS = 600
_CLAUSE_WORDS = 16
_QUOTED = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^>.*?$|https?://\S+", re.DOTALL | re.MULTILINE)
# Dots, hyphens and @ inside a word belong to it, so "hr@example.com" and "IT-related" name nobody.
_TOKEN = re.compile(r":\w+:|[^\W_]+(?:(?:['’@/_-]|\.(?=[a-z]))[^\W_]+)*|\n|\S")
_DRAWN_OUT = re.compile(r"([^\W\d])\1{2,}$")
_ACTION_END = re.compile(r"(?<!\*)\* ")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GREETINGS = _words(
    "hi hii hey heya heyy hello hiya howdy yo oi ahoy hail greetings morning afternoon evening dear psst gm "
    "sup gn bye goodbye goodnight night farewell hallo hola bonjour salut ciao привет"
)
_THANKS = _words("thanks thank thx ty tysm cheers danke merci gracias спасибо")
_FILLERS = _words(
    "ok okay so and but well oh ah um hmm now also please pls plz sorry yes yeah yep no nope lol haha wow "
    "ooh ugh omg btw anyway alright actually right sure good great nice cool wait"
)
_YOU = _words("you u ya your ur youre youve youd youll yall")
_I = _words("i im ive id ill we weve my our")
_QUESTION_WORDS = _words("what whats wat who whos when where wheres why how hows which any")
_AUXILIARIES = _words(
    "can could would will should may shall do does did is are r am was were have has cant wont dont didnt "
    "isnt arent"
)
_IMPERATIVES = _words(
    "please pls plz tell sing play say give show explain come stop wait look listen go get bring pour make "
    "take write let lets try keep be help another more"
)
_OBJECTS = _words("me us a an the my our your some something another him her them yourself")
_PAST = _words(
    "said told gave took made got went came saw sang sent left kept knew thought wrote stole brought bought "
    "sold paid found lost won broke drank ate threw drew held led met ran spoke taught hit hurt beat"
)
# Clauses that want no further object, so that a name after them is left over.
_COMPLETE = re.compile(
    r"\b(?:thank|love|miss|see|hear|asked|are|r|about|and|to|for|with) (?:you|u|ya)$"
    r"|^(?:(?:is|was) (?:that|it) (?:true|so|right)|your turn|any \w+s)$"
    r"|\b(?:tell|show|help|to|for|with) (?:me|us)$"
    r"|\b(?:please|pls|think|reckon|there|here|today|tonight|now|again|much|lot|doing|going|ok|okay|sing)$"
    r"|\b(?:well (?:done|said|played)|(?:good|nice|great) (?:job|one|work)|shut up|come on|(?:you|u) from)$"
    r"|\b(?:thats|youre|(?:that|this) (?:is|was)|you (?:are|were))(?: so| really)? (?!from|on)\w+(?<!ing)$"
    r"|(?:^another|\b(?:me|us) (?:an?|another|some))(?: \w+){1,2}$|\b(?:me|us) something$"
)
_TURNS_TO = re.compile(r"\b(?:i (?:turn|say|whisper)|^turns|^whispers) to$|^(?:\w+ ){0,2}question for$")
_ENDEARMENTS = _words("dear darling old friend buddy mate man bro dude")
_DETERMINERS = _words("a an the my our your not just only")
_PREPOSITIONS = _words("of to about with for from at by on in like than as ask tell and or is was cc")
# A persona may be called by a word that opens ordinary sentences: "Help, my laptop…", "Hope you are well".
_EVERYDAY = ENGLISH_STOP_WORDS | _words(
    "help support hope guide coach mark grant chase pat sue check search ask answer question info chat test"
)

_WISH = (
    r"(?:\b(?:i|we|id|wed) (?:just |really |would |still )*|^)"
    r"(?:want|wanna|need|like|love|wish|rather|prefer)(?: to)? "
    r"|\b(?:can|could|may) (?:i|we) (?:please |just )?|\b(?:let me|let us|lemme) |^"
)
_TALK_TO = r"(?:talk|speak|chat)(?: directly)? (?:to|with)|(?:have )?a (?:word|chat) with|hear from"
_FETCH = (
    r"(?:put|pass|hand|transfer|connect|switch|take)(?: me| us)?(?: through| over| back)? (?:to|with)"
    r"|get(?: me| us)?|fetch|summon|bring (?:in|on|out|back)"
)
_SUMMONS = re.compile(
    rf"(?:(?:{_WISH})(?:{_TALK_TO})"
    rf"|(?:^|\b(?:can|could|would|will) (?:you|u) (?:please )?)(?:{_FETCH}))(?: the)?$"
)
_ASKS_FIRST = re.compile(
    r"\b(?:do|does|should|would|if|whether|when|how|why|where|dont|not|never) (?:i|we)\b"
)
_AFTER_SUMMONS = _words("about regarding please pls now instead again directly for first not")
_PRESENT = _words("there here around available")

_Role = Literal["summoned", "called", "thanked"]


@dataclass(frozen=True, kw_only=True)
class Address:
    """Those whom a message speaks to, and what it says to them."""

    to: tuple[str, ...] = ()
    summons: bool = False
    """It asks for them, as in "I want to talk to Lyra"."""
    rest: str
    """The message without their names, and without the words that ask for them."""


@dataclass(frozen=True, kw_only=True)
class _Token:
    word: str
    """Folded. Empty for punctuation and emoji."""
    typed: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class _Mention:
    """One name, or several joined by "and", as a span of tokens."""

    keys: tuple[str, ...]
    first: int
    after: int
    tagged: bool
    everyday: bool


def names_of(personas: Iterable[Persona]) -> dict[str, tuple[str, ...]]:
    return {persona.id: (persona.name, *persona.aliases) for persona in personas}


def read_address(text: str, names: Mapping[str, Sequence[str]]) -> Address:
    """`names`: all that each listener is called, by a key. Of two with one name, the first is meant."""
    return _address(text, tuple((key, tuple(own)) for key, own in names.items()))


# Admission and several stages ask about one message.
@lru_cache(maxsize=512)
def _address(text: str, listeners: tuple[tuple[str, tuple[str, ...]], ...]) -> Address:
    tokens, names = _tokens(text), dict(listeners)
    found: dict[_Role, list[tuple[_Mention, int]]] = {"summoned": [], "called": [], "thanked": []}
    for mention in _joined(list(_mentions(tokens, names)), tokens):
        if span := _summons(mention, tokens):
            found["summoned"].append((replace(mention, after=span[1]), span[0]))
        elif _is_spoken_to(mention, tokens):
            thanked = not _THANKS.isdisjoint(_thanks_before(tokens, mention))
            found["thanked" if thanked else "called"].append((mention, mention.first))
    # "Grimbold, get me Lyra" and "thanks Grimbold, Lyra what about you?" both want Lyra's answer.
    meant = next((each for each in found.values() if each), [])
    spans = [(first, mention.after) for each in found.values() for mention, first in each]
    return Address(
        to=tuple(dict.fromkeys(key for mention, _ in meant for key in mention.keys)),
        summons=bool(found["summoned"]),
        rest=_without(text, tokens, spans),
    )


def _fold(word: str) -> str:
    if word.isascii():
        return _DRAWN_OUT.sub(r"\1", word.lower()).replace("'", "")
    letters = _DRAWN_OUT.sub(r"\1", unicodedata.normalize("NFKD", word.casefold()))
    return "".join(each for each in letters if not unicodedata.combining(each) and each not in "'’")


def _tokens(text: str) -> list[_Token]:
    text = _QUOTED.sub(lambda quoted: "\n" + " " * (len(quoted[0]) - 1), text)
    if len(text) <= 2 * _READ_CHARACTERS:
        return _tokens_between(text, 0, len(text))
    # A word stands for the middle, so that the cut does not look like the edge of a sentence.
    middle = _Token(word="…", typed="…", start=_READ_CHARACTERS, end=len(text) - _READ_CHARACTERS)
    return [*_tokens_between(text, 0, middle.start), middle, *_tokens_between(text, middle.end, len(text))]


def _tokens_between(text: str, start: int, end: int) -> list[_Token]:
    return [
        _Token(
            word=_fold(each[0]) if each[0][0].isalnum() else "",
            typed=each[0],
            start=each.start(),
            end=each.end(),
        )
        for each in _TOKEN.finditer(text, start, end)
        # Emphasis is no punctuation, but the star that ends an action is: "*sits down* Lyra, sing".
        if each[0] not in "*_~" or _ACTION_END.match(text, each.start())
    ]


def _mentions(tokens: Sequence[_Token], names: Mapping[str, Sequence[str]]) -> Iterator[_Mention]:
    by_first_word: dict[str, list[tuple[str, list[_Token]]]] = {}
    for key, own in names.items():
        for name in own:
            if parts := [token for token in _tokens(name) if token.word]:
                by_first_word.setdefault(parts[0].word, []).append((key, parts))
    worded = [index for index, token in enumerate(tokens) if token.word]
    taken_to = 0
    for at, index in enumerate(worded):
        if index < taken_to:
            continue
        for key, parts in sorted(by_first_word.get(tokens[index].word, ()), key=lambda each: -len(each[1])):
            span = worded[at : at + len(parts)]
            if [tokens[each].word for each in span] == [part.word for part in parts]:
                taken_to = span[-1] + 1
                tagged = index > 0 and tokens[index - 1].typed == "@"
                everyday = len(parts) == 1 and _reads_as_word(tokens, index, parts[0].typed)
                yield _Mention(
                    keys=(key,), first=index - tagged, after=taken_to, tagged=tagged, everyday=everyday
                )
                break


def _reads_as_word(tokens: Sequence[_Token], index: int, name: str) -> bool:
    """Capitals that no sentence would call for make a name of it: "IT" anywhere, "Help" after a word."""
    if tokens[index].word not in _EVERYDAY:
        return False
    shouted = all(token.typed.isupper() for token in tokens if token.word)
    opens = index == 0 or not (tokens[index - 1].word or tokens[index - 1].typed == ",")
    return tokens[index].typed != name or name.islower() or shouted or (opens and not name.isupper())


def _joined(mentions: Sequence[_Mention], tokens: Sequence[_Token]) -> list[_Mention]:
    joined: list[_Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        between = [token.typed.lower() for token in tokens[last.after : mention.first]] if last else None
        if (
            last
            and between in ([], ["and"], ["&"], ["+"], ["n"], [",", "and"])
            and not (last.everyday or mention.everyday)
        ):
            joined[-1] = replace(last, keys=last.keys + mention.keys, after=mention.after)
        else:
            joined.append(mention)
    return joined


def _clause(tokens: Sequence[_Token], start: int, step: int) -> list[str]:
    """The words from there to the next punctuation, forwards or backwards, in the order of the text."""
    words: list[str] = []
    start += step > 0 and _mark(tokens, start) == "*"
    while 0 <= start < len(tokens) and tokens[start].word and len(words) < _CLAUSE_WORDS:
        words.append(tokens[start].word)
        start += step
    return words[::step]


def _mark(tokens: Sequence[_Token], index: int) -> str:
    return tokens[index].typed if 0 <= index < len(tokens) else ""


def _thanks_before(tokens: Sequence[_Token], mention: _Mention) -> list[str]:
    """In "thanks, Lyra" she is thanked; in "thanks, Lyra what about you?" someone else is."""
    set_off = _mark(tokens, mention.first - 1) == "," and not _clause(tokens, mention.after, 1)
    words = _clause(tokens, mention.first - 1 - set_off, -1)
    return words if not set_off or _is_lead_in(words) else []


def _is_lead_in(words: Sequence[str]) -> bool:
    said = re.sub(r"\b(thank) (?:you|u)\b|\b(?:excuse|pardon) me\b|(?<=\w) there$", r"\1", " ".join(words))
    return all(word in _GREETINGS or word in _THANKS or word in _FILLERS for word in said.split())


def _summons(mention: _Mention, tokens: Sequence[_Token]) -> tuple[int, int] | None:
    """The span of tokens that asks for them, if the message does."""
    before, after = _clause(tokens, mention.first - 1, -1), _clause(tokens, mention.after, 1)
    if mention.everyday and not mention.tagged:
        return None
    while before and _is_lead_in(before[:1]):
        before = before[1:]
    if before in (["is"], ["are"]) and len(after) == 1 and after[0] in _PRESENT:
        return mention.first - 1, mention.after + 1
    said = " ".join(before)
    asked = _SUMMONS.search(said)
    if not asked or _ASKS_FIRST.search(said) or (after and after[0] not in _AFTER_SUMMONS):
        return None
    closing = next((count for count, word in enumerate(after) if word not in _AFTER_SUMMONS), len(after))
    return mention.first - len(asked[0].split()), mention.after + closing


def _is_spoken_to(mention: _Mention, tokens: Sequence[_Token]) -> bool:
    before, after = _clause(tokens, mention.first - 1, -1), _clause(tokens, mention.after, 1)
    opens = _is_lead_in(before)
    greeted = opens and not _GREETINGS.isdisjoint(before)
    if mention.tagged:
        return opens or before[-1] not in _PREPOSITIONS
    if mention.everyday:
        return not after and (greeted or (not before and _mark(tokens, mention.after) == ":"))
    if not opens:
        return not after and _is_whole_without_it(before)
    if after and not _ENDEARMENTS.issuperset(after):
        return _opens_clause(after) or (greeted and not _tells_of(after[0]) and len(after) > 1)
    return not _is_described(mention, tokens)


def _is_described(mention: _Mention, tokens: Sequence[_Token]) -> bool:
    """Punctuation sets it off, and yet it is part of the sentence: "the bard, Lyra, sings", "(HR)"."""
    left, right = _mark(tokens, mention.first - 1), _mark(tokens, mention.after)
    if left in ("(", "[", "#", "/", "=", ":") or (left in "\"“'‘" and left and right in "\"”'’" and right):
        return True
    following = _clause(tokens, mention.after + 1, 1) if right == "," else []
    if following[:1] == ["or"]:
        return True
    if left != ",":
        return False
    earlier = _clause(tokens, mention.first - 2, -1)
    is_apposition = len(earlier) > 1 and earlier[-2] in ("the", "my", "our", "your")
    goes_on = bool(following) and not _opens_clause(following)
    return goes_on and (is_apposition or following[0] == "and")


def _opens_clause(words: Sequence[str]) -> bool:
    """Whether these words start a sentence of their own, with no need of the name as its subject."""
    first, second = words[0], words[1] if len(words) > 1 else ""
    if first in _YOU or first in _I or first in _QUESTION_WORDS or first in _GREETINGS | _THANKS:
        return True
    if first in ("thats", "its", "theres") or (first in ("that", "this", "it") and second in _AUXILIARIES):
        return True
    if first in _AUXILIARIES:
        # "Lyra is the best" tells of her, and "Lyra is there a room" asks her.
        is_order = first == "dont" or (first == "do" and second in _OBJECTS)
        return (
            is_order or second in _YOU - {"your", "ur"} or (second in ("i", "we", "there") and len(words) > 2)
        )
    if first in _IMPERATIVES:
        return second not in _AUXILIARIES or second in ("can", "could")
    return first not in ENGLISH_STOP_WORDS and not _tells_of(first) and second in _OBJECTS


def _tells_of(word: str) -> bool:
    """A verb whose subject the name would be."""
    inflected = word.endswith(("s", "ed", "ing")) and not word.endswith("ss")
    return inflected or word in _PAST or word in _AUXILIARIES


def _is_whole_without_it(before: Sequence[str]) -> bool:
    """For a name at the end with no comma: "what do you think lyra", "pour me an ale grimbold"."""
    if before[-2:] in (["are", "you"], ["r", "u"]) and _is_lead_in(before[:-2]):
        return False
    said = " ".join(before)
    wants_noun = before[-1] in (_PREPOSITIONS | _DETERMINERS) - {"from", "on"}
    return bool(_TURNS_TO.search(said) or (_COMPLETE.search(said) and not wants_noun))


def _without(text: str, tokens: Sequence[_Token], spans: Iterable[tuple[int, int]]) -> str:
    for first, after in sorted(spans, reverse=True):
        start, end = tokens[first].start, tokens[after - 1].end
        left, right = text[:start].rstrip(" ,*_"), text[end:].lstrip(" *_")
        if not any(map(str.isalnum, left)):
            text = right.lstrip(" ,:;.!?-–—\n")
        else:
            text = left + (" " if right[:1].isalnum() else "") + right
    return text.strip()
