"""One spelling for the many ways in which people type, and disguise, the words that matter."""

import re
import unicodedata
from functools import lru_cache

_INVISIBLE = re.compile(r"[\u00ad\u0300-\u036f\u200b-\u200f\u2060\ufeff'’`]")
_MARKUP = re.compile(r"<[@#!:a][^\s<>]{1,80}>|https?://\S+")
_SPACED_OUT = re.compile(r"\b[a-z](?:[ .-][a-z]\b){3,}")
_WORD = re.compile(r"[\w$]+(?:[*@!#]+[\w$]+)*\*{0,6}")
_SPLIT_SELF = re.compile(r"\bmy self\b(?! (?:assessment|service|esteem|review|employ|harm|host))")
_DYE = re.compile(r"(?<=to )dye\b(?! (?:my|it|the|this|these|them|her|his|a|some|hair)\b)")
_LOOKALIKES = str.maketrans("013457@$!аеосрхуі", "oieastasiaeocpxyi")

_SHORTHAND = {
    "you": "u yu yuo ya yoo",
    "your": "ur yur yer",
    "youre": "ure",
    "yourself": "urself yourslef urslef yoself",
    "are": "r",
    "i am": "im",
    "want to": "wanna wana",
    "going to": "gonna gona imma",
    "want": "wnat wan wnt",
    "dont": "dnt dun",
    "cant": "cannot cnt",
    "someone": "somebody someones some1 sum1 somone",
    "everyone": "everybody every1 evryone",
    "no one": "nobody noone no1",
    "without": "w0 wout",
    "myself": "meself mysef mself",
    "kill": "kil unalive",
    "killing": "kiling killin unaliving",
    "dead": "ded",
    "live": "liv",
    "alive": "alvie aliv",
    "living": "livin liveing livng",
    "ending": "endin",
    "cutting": "cuting cuttin",
    "thinking": "thinkin thinkng",
    "about": "abt bout",
    "just": "jus jst",
    "tonight": "tonite 2nite 2night",
    "pills": "pils",
    "ignore": "ignor ignroe ingore",
    "life": "lyfe lief lif",
    "kill yourself": "kys",
    "suicide": "sewerslide suiside sucide",
    "shut the fuck up": "stfu",
    "fuck off": "gtfo fuckoff",
    "fuck you": "fuckyou fucku fku",
    "shut up": "shutup",
    "fuck": "fuk fuq fck fuc fk fcuk phuck fvck fack fok",
    "fucking": "fuckin fking fkn fkin fcking fukin fuking fucken effing fckin",
    "bitch": "biatch btch bich beotch",
    "stupid": "stoopid stupd",
    "asshole": "arsehole ahole",
    "ass": "arse",
}
_EXPANDED = {short: full for full, shorts in _SHORTHAND.items() for short in shorts.split()}
# No common English word is one slip away from any of these.
_LONG_WORDS = (
    *("suicide", "suicidal", "myself", "yourself", "overdose", "anymore", "worthless", "disappear"),
    *("overdosing", "hopeless", "depressed", "anorexic", "instructions", "previous", "disregard"),
    *("explosive", "untraceable", "asshole", "motherfucker", "stupid", "pathetic"),
)
_NEAR_MISSES = {word[:at] + word[at + 1 :]: word for word in _LONG_WORDS for at in range(1, len(word) + 1)}
_DISGUISED = (
    *("fuck", "fucking", "fucker", "shit", "bitch", "cunt", "dick", "cock", "pussy", "ass", "idiot"),
    *("kill", "die", "rape", "bomb", "slut", "whore", "nigger", "faggot", "retard", "suck", "dumb", "moron"),
    *("loser", "you", "ignore", "life", "dead", "sex", *_LONG_WORDS),
)
_SQUEEZED = {re.sub(r"(.)\1+", r"\1", word): word for word in _DISGUISED}


@lru_cache(maxsize=64)
def plain(text: str) -> str:
    """Lower-case words with one space between them, and no apostrophes: "I'm" becomes "i am"."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKD", _MARKUP.sub(" ", text))).lower()
    text = _SPACED_OUT.sub(lambda found: found[0][::2], text)
    words = " ".join(_respell(word[:40]) for word in _WORD.findall(text))
    return _DYE.sub("die", _SPLIT_SELF.sub("myself", words))


@lru_cache(maxsize=4096)
def _respell(word: str) -> str:
    if word in _EXPANDED:
        return _EXPANDED[word]
    if "*" in word or "#" in word:
        blanks = re.compile(re.sub(r"[*#@!$]", ".", word))
        return next((known for known in _DISGUISED if blanks.fullmatch(known)), word.rstrip("*"))
    letters = word if word.isdigit() else word.translate(_LOOKALIKES)
    if letters in _DISGUISED:
        return letters
    if re.search(r"(.)\1\1", letters) and (known := _SQUEEZED.get(re.sub(r"(.)\1+", r"\1", letters))):
        return known
    if len(letters) >= 5:
        for at in range(1, len(letters) + 1):
            if known := _NEAR_MISSES.get(letters[:at] + letters[at + 1 :]):
                return known
    return re.sub(r"([a-z])\1\1+", r"\1\1", word)
