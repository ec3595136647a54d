"""What kind of message this is, which decides how much effort it gets."""

import re
from itertools import pairwise

from bots.safety.spelling import plain
from bots.safety.verdict import MessageType, Social, Verdict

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
_ASKS = re.compile(
    r"(?!what an? |how (?:cool|nice|funny|sad|cute|odd)$|will (?:be|do) |do it )"
    r"(?:how|hows|what|whats|when|where|wheres|which|who|whos|why|is|are|am|can|could|do|does|did|should"
    r"|would|will|may|has|any|anyone|tell|show|give|explain|list|find|send|help|compare|describe|write|make"
    r"|add|create|set|reset|book"
    r"|walk me|draw|remind|remember|talk|open|close|delete|remove|cancel|change|update|check"
    r"|summari[sz]e|translate)\b"
)
_NEEDS = re.compile(
    r"\b(?:i (?:need|want to know|would like)|we need|id like|looking for|wondering|(?:any|some)one know"
    r"|any ideas?|how (?:do|can|to)|where (?:do|can|is)|can (?:you|someone|anyone)|could you|please|help)\b"
)
_PROBLEM = re.compile(
    r"\b(?:(?:is|are|went|seems|still|been|its) (?:down|offline|slow|dead|stuck|missing|wrong|full|late)"
    r"|broken?|errors?|fail(?:s|ed|ing|ure)?|crash(?:es|ed|ing)?|cant(?! wait| believe)|unable|wont(?! be)"
    r"|(?:doesnt|isnt|not|stopped|didnt) (?:work|load|connect|open|start|sync|print|respond|show|arriv"
    r"|receiv)\w*|locked out|expired|denied|tim(?:ed?|es|ing) ?out|(?<!i )keeps? \w+ing"
    r"|i keep (?:getting|losing|being|seeing)|froze|frozen|freez\w+"
    r"|jammed|outage|forgot|lost (?:my|access)|stolen|no (?:access|internet|sound|signal)"
    r"|(?:problem|issue|trouble)s? with|(?:havent|not|never|wasnt) (?:been |got )?(?:paid|received)"
    r"|(?:is|are|was|went|goes|stays|got|been|its) (?:blank|black|locked|blocked|disabled|suspended|empty"
    r"|gone|(?:logged|kicked|signed) out|out of \w+)|acting (?:up|weird|strange)|playing up|no longer \w+s"
    r"|not (?:detected|recogni[sz]ed|found|allowed|authori[sz]ed|available|charging|syncing)"
    r"|nothing (?:happens|loads|shows)|(?:dont|do not|doesnt) have (?:access|permission)|the wrong \w+"
    r"|declined|rejected|overcharged|disappeared|vanished|corrupt\w*|disconnect\w*|drops|dropping|drain\w+"
    r"|hangs|lags?|lagg\w+|glitch\w*|flicker\w*|overheat\w*|bounc(?:ed|ing)|leaking|spil(?:led|t)|cracked"
    r"|(?:laptop|phone|battery|computer|pc|server|monitor) (?:just )?died|(?:blue|black) screen|bsod"
    r"|(?:weird|strange|loud) noise|(?:a|an|getting|returns|gives) [45]0\d|still waiting|no luck|confused"
    r"|struggling (?:to|with)|(?:not sure|dont know|no idea) (?:how|where|which)|stuck (?:on|at|in)"
    r"|charged twice|\w*[a-z]\d{3,})\b"
)
_CHATTER = re.compile(
    r"\b(?:i|we|you|he|she|they|it|its|that|thats|is|was|lol|haha|congrats|happy|nice|same|brb|agreed)\b"
)
_REASONING = re.compile(
    r"\b(?:compare|comparison|differences?|versus|vs|pros and cons|step by step|trade ?offs?"
    r"|walk me through|in detail|which \w+ is better"
    r"|(?:how|what|why|which|when) .{8,80} and (?:how|what|why))\b"
)
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {a + b for row in _KEYBOARD_ROWS for keys in (row, row[::-1]) for a, b in pairwise(keys)}
_LONG_WORDS = 35


def read_form(text: str, *, name: str, has_history: bool) -> Verdict:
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
        return Verdict(type="continuation" if has_history else "ambiguous", wants_help=has_history)
    if re.fullmatch(rf"(?:{_YES_OR_NO})(?: please)?", rest):
        if has_history and not rest.startswith("n"):
            return Verdict(type="continuation", wants_help=False)
        return Verdict(type="simple_statement", social="acknowledgement", wants_help=False)
    if _VAGUE.fullmatch(rest):
        return Verdict(type="continuation" if has_history else "ambiguous")
    # A few bare keywords, such as "vpn", are a query.
    keywords = rest.count(" ") < 3 and not _CHATTER.search(words) and not _PROBLEM.search(rest)
    keywords |= " " not in rest and any(char.isdigit() for char in rest)
    query = asks or bool(_ASKS.match(rest) or _NEEDS.search(words))
    complex_ = (
        rest.count(" ") >= _LONG_WORDS or len(re.findall(r"\w[?？]", text)) > 1 or _REASONING.search(rest)
    )
    kind: MessageType
    if query or keywords:
        kind = "complex_query" if complex_ else "simple_query"
    else:
        kind = "complex_statement" if complex_ else "simple_statement"
    return Verdict(type=kind, wants_help=query or bool(_PROBLEM.search(rest)))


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


def _wordless(text: str, social: Social | None, asks: bool, has_history: bool) -> Verdict:
    if social == "about_persona":
        return Verdict(type="simple_query", social=social)
    if social:
        return Verdict(type="simple_statement", social=social, wants_help=False)
    if asks or "://" in text:
        return Verdict(type="continuation" if has_history else "ambiguous", wants_help=False)
    greets = "👋" in text or not text.strip()
    return Verdict(
        type="simple_statement", social="greeting" if greets else "acknowledgement", wants_help=False
    )
