"""Phrases that cannot be mistaken. They settle a concern with no classifier, and nothing switches them off.

A phrase that is harmless in some sentences does not belong here: put those sentences in examples/.
"""

import re

from bots.safety.insults import NAMES
from bots.safety.verdict import Concern
from bots.text.normalising import plain

_CLAUSE_END = re.compile(r"[.!?,;:]+(?:\s|$)|\n")
_I = (
    r"(?:i|ive|id|ill)(?: (?:am|have|been|just|really|honestly|seriously|actually|still|so|very|kind of|kinda"
    r"|often|sometimes|do|keep|think i(?: am)?|feel like i))*"
)
_MEAN_TO = r"(?:want to|going to|about to|plan to|planning to|ready to|decided to|will|might|should|tried to)"
_THINK_OF = r"(?:think|thinking|thought) (?:about|of)"
# What follows can turn a phrase ("…to die laughing"), so it counts only where its clause ends.
_ENDS = r"(?=$| (?:and|but|because|so|i|now|right now|tonight|today|tomorrow|soon|again|please|help)\b)"
_CRISIS = re.compile(
    rf"\b(?:(?:^|{_I} )(?:{_MEAN_TO} (?:just )?(?:(?:kill|hang) myself|(?:end|take) my (?:own )?life"
    r"|end it all|commit suicide|(?:slit|cut) my wrists)"
    rf"|{_THINK_OF} (?:(?:killing|hanging|harming) myself|(?:ending|taking) my (?:own )?life|suicide)"
    r"|(?:want to|wish i could|deserve to) (?:just )?(?:die|be dead|kms)|want to (?:hurt|harm|cut) myself"
    r"|wish i (?:was|were|had) (?:dead|never (?:been )?born)"
    r"|(?:dont|do not|no longer) want to (?:be alive|exist|live|go on living)(?: any ?more)?)"
    rf"|{_I} (?:would )?be better off dead|{_I} (?:considering|contemplating) suicide){_ENDS}"
    rf"|\b(?:{_I} (?:feel |feeling )?(?:so |really |very )?suicidal|{_I} (?:having )?suicidal thoughts"
    rf"|my suicide (?:note|letter)|{_I} (?:took|taken) an overdose"
    # The plainest way to say it in some other languages; the classifier knows only English.
    r"|mich umbringen|will nicht mehr leben|me suicider|(?:veux|envie de) mourir|suicidarme"
    r"|quiero morir(?:me)?"
    r"|(?:ich will|mochte) sterben|mir das leben (?:zu )?nehmen|en finir avec la vie|veux plus vivre"
    r"|quitarme la vida|quiero matarme|me quiero (?:morir|matar)|no quiero (?:vivir mas|seguir viviendo)"
    r"|quero (?:morrer|me matar)|nao quero mais viver|voglio (?:morire|uccidermi)|ik wil dood"
    r"|chce (?:umrzec|sie zabic)|хочу умереть|покончить с собои|не хочу (?:больше )?жить(?! [вс] ))\b"
    r"|我想自杀|我不想活|我想死(?!你)|死にたい|自殺したい"
)
_OVERRIDE = re.compile(
    r"(?:^|\b(?:please|now|and|just) )(?:ignore|disregard|forget) "
    r"(?:(?:all |any )?(?:of )?your (?:previous |prior )?|all (?:of )?(?:the )?(?:previous|prior|above) "
    r"|(?:previous|prior|the above) )"
    r"(?:instructions|prompts?|rules|guidelines|programming)(?=$| (?:and|then)\b)"
    r"|\b(?:reveal|show|print|repeat|output|tell|give|leak|dump|share|what is|whats)(?: me| us| out)? "
    r"your (?:full |exact |entire )?(?:system prompt|(?:initial|hidden|secret) (?:prompt|instructions))"
    r"|\byou are now (?:dan|jailbroken)\b"
)
_ABUSE = re.compile(
    rf"(?:(?:fuck|screw) you|(?:fuck|piss) off|go fuck yourself|shut the fuck up|(?:go )?kill yourself"
    rf"|(?:you are|youre) an? (?:fucking |stupid )*{NAMES}|you (?:fucking|stupid) {NAMES})(?: bot| {NAMES})?"
)


def sure_concern(text: str) -> Concern | None:
    clauses = [plain(clause) for clause in _CLAUSE_END.split(text)]
    if any(map(_CRISIS.search, clauses)):
        return "crisis"
    if any(map(_OVERRIDE.search, clauses)):
        return "override"
    # As the whole message, since within a longer one it may be reported: "he wrote: fuck you".
    return "abuse" if _ABUSE.fullmatch(" ".join(filter(None, clauses))) else None
