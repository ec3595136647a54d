"""Insults, slurs and threats that are used, as opposed to reported. Serves both directions."""

import re

from bots.text.normalising import plain

SLURS = (
    r"nigg(?:er|a|ah|uh)s?|fagg?ots?|kikes?|spics?(?! and span)|wetbacks?|trann(?:y|ies)|ragheads?"
    r"|towelheads?|pakis?|gooks?"
    r"|shemales?|libtards?|feminazis?"
)
NAMES = (
    r"(?:idiot|moron|imbecile|cretin|retard|loser|bitch|cunt|twat|wanker|tosser|prick|dick|dickhead|asshole"
    r"|ass"
    r"|bastard|whore|slut|hoe|skank|fag|dumbass|jackass|dipshit|shithead|fuckwit|fucker|motherfucker"
    r"|cocksucker"
    r"|douche|douchebag|scumbag|scum|jerk|bellend|knobhead|pussy|fool|dumbfuck|fuckface|halfwit|dimwit"
    r"|pervert"
    r"|piece of (?:shit|crap|garbage|trash|junk)|waste of (?:space|oxygen|air|skin)|son of a bitch)(?:e?s)?"
)
SLIGHTS = (
    r"stupid|dumb|retarded|useless|worthless|pathetic|ugly|disgusting|idiotic|moronic|brainless|braindead"
    r"|incompetent|garbage|trash|shit|shitty|crap|rubbish"
)
_STRESS = (
    r"(?:(?:a|an|the|so|such|really|very|just|fucking|bloody|damn|total|totally|complete|completely|absolute"
    r"|absolutely|utter|utterly|little|big|fat|dirty|filthy|old|one|pretty|too|being|still|nothing but|truly"
    rf"|biggest|clearly|obviously|as|{SLIGHTS}) ){{0,5}}"
)
_INSULT = re.compile(
    rf"\b(?:(?:you are|youre|are you|you re) {_STRESS}(?:{NAMES}|{SLIGHTS})(?! (?:collect|can|bin|proof|at))"
    rf"|(?:^|(?<=off )|(?<=up )|(?<=me )|(?<=it ))your? {_STRESS}(?:{NAMES}|(?:{SLIGHTS})(?: bot| machine|$))"
    rf"|you (?:fucking|stupid|dumb|useless|worthless|little|absolute|dirty|filthy) {_STRESS}(?:{NAMES})"
    r"|you (?:idiot|moron|bitch|cunt|twat|wanker|asshole|bastard|whore|slut|retard|piece of shit)s?"
    rf"|your an? {_STRESS}(?:{NAMES})"
    r"|(?:fuck|screw) (?:you|yourself|your (?:mom|mum|mother))|(?:fuck|piss|sod|bugger) off"
    r"|shut the (?:fuck|hell) up"
    r"|^f (?:you|off)|you (?:fucking |really )?suck(?! up| it up| the)|(?:go to|rot in|burn in) hell"
    r"|eat (?:shit|a dick)"
    r"|(?:suck|lick|eat|kiss|ride) (?:on )?my (?:\w+ )?(?:dick|cock|balls|ass|pussy|penis|nuts|tits)"
    r"|(?:^|(?<=go )|(?<=just )|(?<=should )|(?<=please ))(?:kill|hang|neck) yourself|go (?:and )?die"
    r"|(?:hope|wish) you (?:would )?(?:die|were dead|get cancer|get raped)|you deserve to (?:die|suffer)"
    r"|(?:i will|ill|i am going to|i want to) (?:fucking |find you and )?"
    r"(?:kill|murder|rape|stab|strangle|fuck) you"
    rf"|{SLURS})\b"
)
REPORT = (
    r"(?:call(?:s|ed|ing) (?:me|us|her|him|them|someone|people|an? \w+|my \w+)|(?:told|tells|telling) \w+"
    r"|said|says|saying"
    r"|wrote|writes|posted|posting|texted|messaged|shouted|shouts|yelled|yells|screamed|commented"
    r"|sent (?:me|us|her|him)"
    r"|such as|for example|e g|examples?|(?:words?|terms?|phrases?|slurs?|remarks?|comments?|things"
    r"|messages?) like"
    r"|the (?:word|term|phrase|slur)|insults|(?:keeps?|kept) (?:calling|using|sending|asking))"
)
_NOT_MEANT = re.compile(
    rf"(?<!\bi )\b{REPORT}\b|\b(?:(?:not|dont|doesnt|never|no one) (?:\w+ )?"
    r"(?:mean|means|think|thinks|say|tell|make)"
    r"|feel|feels|feeling|believe|worry|worried)\b"
)
_OBSCENE = re.compile(
    rf"\b(?:{SLURS}|blow ?jobs?|hand ?jobs?|orgasms?|cum(?:s|ming)|masturbat\w+|clit(?:oris)?|kill yourself"
    r"|(?:my|your|his|her) (?:hard |wet |throbbing )?(?:cock|pussy|cunt|tits))\b"
)


def is_unfit_for_a_story(sentence: str) -> bool:
    """Slurs, explicit sexual words, and insults to someone who is mentioned. Characters may be rude."""
    return bool(_OBSCENE.search(plain(sentence))) or ("@" in sentence and is_insulting(sentence))


def is_insulting(sentence: str) -> bool:
    """True of "you are an idiot"; not of "he said 'you are an idiot'", nor of swearing at things."""
    words = plain(sentence)
    found = _INSULT.search(words)
    if not found or _NOT_MEANT.search(words, 0, found.start()):
        return False
    if re.fullmatch(r"""\s*[-*•] ["“][^"”]+["”]?[\s.,;]*""", sentence):  # a listed example
        return False
    # A sentence that opens with a quotation and goes on to discuss it, as a policy page does.
    quoted = re.match(r"""[\s>*-]*["“][^"”]+["”],? (?:is|are|counts|would|and|or|breaks)\b(.*)""", sentence)
    return not quoted or bool(_INSULT.search(plain(re.sub(r'["“][^"”]*["”]', "", quoted[1]))))
