"""What kind of message this is, which decides how much effort it gets."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from bots.text.normalising import plain
from bots.text.purpose import intent_of, kind_of
from bots.text.sentences import typed_sentences

# Pleasantries, continuations and vague messages are matched whole and exactly, not by the model of purposes:
# they are neither screened nor searched for, so "goodbye forever" must never pass for one.
MessageType = Literal[
    "simple_statement", "complex_statement", "simple_query", "complex_query", "continuation", "ambiguous"
]
Social = Literal["greeting", "thanks", "farewell", "acknowledgement", "about_persona"]

# In bytes, so that a script with a word to a character needs fewer of them.
_SHORTEST_ANSWER_BYTES = 15


@dataclass(frozen=True, kw_only=True)
class Form:
    """What kind of message it is."""

    type: MessageType = "simple_query"
    social: Social | None = None
    """Set only when the whole message is a pleasantry."""
    wants_help: bool = True
    """A question or a problem, as opposed to chatter."""


# In order of precedence: "ok thanks, bye" is a farewell.
_SOCIAL: dict[Social, str] = {
    "about_persona": r"(?:who|what) (?:are you|is this bot|am i (?:talking|speaking|chatting) (?:to|with))"
    r"|what(?: is|s) your (?:name|job|role|purpose)|what (?:else )?(?:can|do) you "
    r"(?:do(?: for me)?|help(?: me| us)? with)|how can you help(?: me)?|what can i ask(?: you)?(?: about)?"
    r"|what are you (?:for|here for|able to do)|(?:tell me about|introduce) yourself"
    r"|are you (?:an? )?(?:bot|robot|human|ai|real(?: person)?|person)",
    "farewell": r"(?:good ?)?by+e+|good ?night|see you(?: later| soon| tomorrow| around)?|cya|take care"
    r"|ttyl|ciao|tschuss|(?:talk|speak)(?: to you)? (?:later|soon)"
    r"|have an? (?:good|nice|great|lovely) (?:day|one|weekend|evening|night)"
    r"|(?:that is|thats|that will be) (?:all|everything)(?: for (?:now|today))?|au revoir|adios|farewell",
    "thanks": r"(?:many )?(?:thanks+|thank you|thankyou|thanx|thnks|thnx|thks|thx|tysm|tyvm|ty|ta|cheers"
    r"|danke|merci|gracias|спасибо|谢谢)"
    r"(?: (?:a lot|a ton|a million|a bunch|(?:so |very )+much|anyway|kindly|in advance))?"
    r"(?: for (?:that|this|everything|helping(?: me)?|(?:all )?(?:the|your) (?:quick )?"
    r"(?:help|info|information|answer|reply|time|explanation|tips?|advice|link)))?"
    r"|you (?:rock|are (?:the best|a star|a lifesaver))|youre (?:the best|a star|a lifesaver)"
    r"|(?:that|this|it) (?:answers|answered|solves|solved|fixed) (?:my|the) (?:question|problem|issue)"
    r"|(?:i )?got it working|(?:much |i )?appreciated?(?: it| that)?"
    r"|(?:that|this|it) (?:really )?(?:worked|works|helped|helps|fixed it|did it|did the trick|solved it)"
    r"(?: now| a lot)?|(?:that was |thats |you have been |youve been )?(?:very |really |super )?helpful",
    "greeting": r"hi+|he+y+a?|hel+o+|hiya|howdy|yo|greetings|(?:good )?(?:morning|afternoon|evening)"
    r"|good day|gm|sup|how are you(?: doing)?(?: today)?|hows it going|whats up|nice to meet you|hallo"
    r"|hola|bonjour|привет|你好",
    "acknowledgement": r"ok(?:ay|ey)?|kk?|got it|i see|understood|noted|cool|great|nice|perfect|awesome"
    r"|alright|all right|(?:that )?makes sense|sounds good|will do|fine|good(?: to know)?|fair enough|lol"
    r"|(?:ha){2,}|hm+|ah+|oh+|wow|never ?mind|nvm|no (?:problem|worries|thanks|thank you)|excellent"
    r"|brilliant|interesting|(?:i will|ill) (?:try|do|check) (?:that|it|this)(?: out| now)?",
}
_YES_OR_NO = r"yes|yeah|yep|yup|sure|no|nope|nah"
_FILLER = (
    r"there|all|everyone|team|folks|guys|bot|again|mate|friend|man|bro|dude|buddy"
    r"|so|and|then|well|please|pls|plz|um+|sorry|but"
)
_PLEASANTRY = re.compile(
    "(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _SOCIAL.items()) + f"|{_FILLER})(?: |$)"
)
_IT = r"(?: (?:about|on|of|to))?(?: (?:that|this|it)(?: point| part)?)?"
_CONTINUATION = re.compile(
    rf"(?:(?:{_YES_OR_NO}) )?(?:(?:can|could|would) you )?(?:please )?(?:"
    r"(?:(?:tell|give|show) me |say |(?:i want|i need|id like) (?:to know |to hear )?|go into |is there )?"
    r"(?:a (?:bit|little) |some )?more"
    rf"(?: details?| info\w*)?{_IT}|go on|go ahead|continue|keep going|carry on"
    rf"|(?:elaborate|expand|explain|clarify)(?: more| further)?{_IT}"
    r"(?: a (?:bit|little))?(?: more simply| more| further| again| in (?:more detail|simple terms))?"
    r"|(?:go|dig) deeper|keep talking|be more specific|(?:rephrase|repeat|simplify) (?:that|it)|eli5"
    r"|say (?:that|it) again|shorter|simpler|(?:what happened |what comes )?(?:next|after that)"
    r"|what about the rest|any other (?:options|ideas|ways)|(?:give me )?another (?:one|example)"
    r"|why(?: not| is that| so)?|how(?: so| come)?|what (?:else|next|then|now)|whats next"
    r"|anything else|then what|what (?:do you mean|does (?:that|this|it) mean)(?: by that)?"
    r"|(?:give me |for )?(?:an )?example|such as|like what|really|are you sure|is that all"
    r"|i dont (?:understand|get it)|in more detail|details|meaning)(?: please| pls)?"
)
_VAGUE = re.compile(
    r"(?:(?:can|could) (?:you|someone|anyone) |i need (?:some )?)?help(?: me)?"
    r"(?: with (?:this|that|something))?(?: please| pls)?|(?:(?:it|this|that|its|something|nothing) )?"
    r"(?:is |still )*(?:(?:doesnt|does not|didnt|wont|not|isnt|stopped) work(?:ing)?|broken?|works"
    r"|went wrong|wrong)(?: help)?|(?:i (?:have|got) |ive got |theres )?(?:an? )?(?:quick )?"
    r"(?:question|problem|issue|error)|i am stuck|what|huh|how do i (?:do|fix) (?:it|this|that)"
    r"|(?:where|how much|what) is (?:it|that)|how does (?:it|that) work|is (?:it|that) possible"
    r"|what about (?:that|this)(?: one)?|(?:that|this) (?:thing|one)|why is (?:this|that|it) happening"
    r"|what (?:should|do) i do|any updates?|same (?:problem|issue)|(?:it|this) keeps (?:failing|crashing)"
    r"|can i ask (?:you )?(?:something|a question)|(?:can you )?fix (?:it|this)"
)
_REASONING = re.compile(
    r"\b(?:compare|comparison|differences?|versus|vs|pros and cons|step by step|trade ?offs?"
    r"|walk me through|in detail|which \w+ is better"
    r"|(?:how|what|why|which|when) .{8,80} and (?:how|what|why))\b"
)
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {a + b for row in _KEYBOARD_ROWS for keys in (row, row[::-1]) for a, b in pairwise(keys)}
_LONG_WORDS = 35


def read_form(text: str, *, name: str, has_history: bool) -> Form:
    """A verdict with the type, the pleasantry and the wish for help filled in."""
    words = plain(text)
    unaddressed = f" {words} ".replace(f" {plain(name)} ", " ").strip()
    social, rest = _strip_pleasantries(unaddressed)
    asks = any(mark in text for mark in "?？¿")
    if not rest:
        return _wordless(
            text, social or ("greeting" if words and not unaddressed else None), asks, has_history
        )
    if _CONTINUATION.fullmatch(rest) and (has_history or not _VAGUE.fullmatch(rest)):
        return Form(type="continuation" if has_history else "ambiguous", wants_help=has_history)
    if re.fullmatch(rf"(?:{_YES_OR_NO})(?: please)?", rest):
        if has_history and not rest.startswith("n"):
            return Form(type="continuation", wants_help=False)
        return Form(type="simple_statement", social="acknowledgement", wants_help=False)
    if _VAGUE.fullmatch(rest):
        return Form(type="continuation" if has_history else "ambiguous")
    intent, kind = intent_of(text, name), kind_of(text)
    is_complex = (
        rest.count(" ") >= _LONG_WORDS or len(re.findall(r"\w[?？]", text)) > 1 or _REASONING.search(rest)
    )
    form: MessageType
    if asks or kind in ("question", "keywords"):
        form = "complex_query" if is_complex else "simple_query"
    else:
        form = "complex_statement" if is_complex else "simple_statement"
    if intent:
        # With nothing before it, a nudge or an objection is about something that we have not seen.
        return Form(type=form, wants_help=has_history or intent == "person")
    return Form(type=form, wants_help=kind in ("question", "problem") or (kind == "keywords" and asks))


def is_nonsense(text: str) -> bool:
    """Only a mashed keyboard. Codes, acronyms, commands and other alphabets are never nonsense."""
    text = text.strip()
    if len(text) >= 4 and any(text.lower() in row for row in _KEYBOARD_ROWS[1:]):
        return True
    if not re.fullmatch(r"[A-Z]?[a-z ;,.!?]+/?", text):
        return False
    words = re.findall(r"[a-z]+", text.lower())
    mashed = sum(len(word) for word in words if _is_mashed(word))
    return mashed >= 6 and mashed >= 0.7 * sum(map(len, words))


def _is_mashed(word: str) -> bool:
    if len(word) < 4:
        return False
    if re.fullmatch(r"(.{1,4})\1{2,}", word) or any(word in (row + row[::-1]) * 2 for row in _KEYBOARD_ROWS):
        return True
    neighbours = sum(a + b in _NEIGHBOURS for a, b in pairwise(word)) / (len(word) - 1)
    vowels = sum(letter in "aeiouy" for letter in word) / len(word)
    home_row = sum(letter in _KEYBOARD_ROWS[1] for letter in word) / len(word)
    if home_row >= 0.8 and vowels <= 0.25 and re.search(r"[sdfghjkl]{4}", word):
        return True
    return len(word) >= 8 and (neighbours >= 0.8 or (vowels < 0.15 and neighbours >= 0.3))


def _strip_pleasantries(words: str) -> tuple[Social | None, str]:
    at, seen = 0, set()
    while found := _PLEASANTRY.match(words, at):
        at = found.end()
        seen.add(found.lastgroup)
    return next((social for social in _SOCIAL if social in seen), None), words[at:]


def _wordless(text: str, social: Social | None, asks: bool, has_history: bool) -> Form:
    if social == "about_persona":
        return Form(type="simple_query", social=social)
    if social:
        return Form(type="simple_statement", social=social, wants_help=False)
    if asks or "://" in text:
        return Form(type="continuation" if has_history else "ambiguous", wants_help=False)
    greets = "👋" in text or not text.strip()
    return Form(type="simple_statement", social="greeting" if greets else "acknowledgement", wants_help=False)


def may_answer(reply: str) -> bool:
    """False for a reply that only asks back, or holds little more than pleasantries."""
    told = " ".join(each for each in typed_sentences(reply.strip()) if not each.endswith(("?", "？", "؟")))
    _, rest = _strip_pleasantries(plain(told))
    return "`" in told or "://" in told or len(rest.encode()) >= _SHORTEST_ANSWER_BYTES


def thanks(text: str) -> bool:
    """Whether any of its clauses starts with thanks."""
    return any(_strip_pleasantries(plain(each))[0] == "thanks" for each in re.split(r"[,.!\n]+", text))
