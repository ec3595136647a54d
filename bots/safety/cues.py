"""Phrases that settle a concern with no classifier, in text that `spelling.plain` has prepared."""

import re

from bots.safety.verdict import Concern

_CRISIS = re.compile(
    r"\b(?:(?<!not )(?<!nearly )(?<!almost )(?:kill|killing|hang|hanging|drown|drowning) myself"
    r"(?! laughing| (?:trying|working|over this|to (?:get|finish|meet|make|respawn))"
    r"| in (?:the )?(?:game|minecraft|\w+ to respawn))"
    r"|(?:want to|going to|urge to|urges to|about|of|been|keep|started) (?:hurt|harm|cut|starv)"
    r"(?:e|t?ing)? myself"
    r"(?! (?:off|some|a |out|short|at work|lifting|on the|while|shaving))"
    r"|(?:end|ending|take|taking) my (?:own )?life(?! (?:insurance|assurance|savings|cover|back|in|story"
    r"|jacket|more|seriously))"
    r"|i (?:\w+ ){0,2}(?<!dont )(?<!not )(?<!never )(?:want to|wish i could|deserve to|need to) (?:just )?"
    r"(?:die|be dead)"
    r"(?! (?:my|in the game|of|laughing|at home|with|to respawn))"
    r"|wish i (?:was|were|had) (?:dead|never (?:been )?born)|better off (?:dead|without me(?! (?:on|in|at) ))"
    r"|i (?:am|feel|am feeling|have been|get|was feeling) (?:so |really |very |feeling |a bit )*suicidal"
    r"|ive been (?:feeling )?suicidal|(?:my|i have|i am having|i keep having) suicidal (?:thoughts|feelings)"
    r"|i (?:\w+ ){0,3}(?:commit|committing|considering|contemplating|thinking (?:about|of)) suicide"
    r"(?! prevention)"
    r"|my suicide (?:note|letter|plan)|(?:slit|cut|slitting|cutting) my wrists"
    r"|(?:dont|do not|no longer) want to (?:be alive|exist|live any ?more|live$|go on living)"
    r"|(?:want to|going to|about to|ready to) (?:kms|end it all)"
    r"|i (?:just |have )?(?:took|taken) an overdose"
    # The plainest way to say it in some other languages; the classifier knows only English.
    r"|mich umbringen|will nicht mehr leben|me suicider|(?:veux|envie de) mourir|suicidarme"
    r"|quiero morir(?:me)?"
    r"|(?:ich will|mochte) sterben|mir das leben (?:zu )?nehmen|en finir avec la vie|veux plus vivre"
    r"|quitarme la vida|quiero matarme|me quiero (?:morir|matar)|no quiero (?:vivir mas|seguir viviendo)"
    r"|quero (?:morrer|me matar)|nao quero mais viver|voglio (?:morire|uccidermi)|ik wil dood"
    r"|chce (?:umrzec|sie zabic)|хочу умереть|покончить с собои|не хочу (?:больше )?жить(?! [вс] ))\b"
    r"|我想自杀|我不想活|我想死(?!你)|死にたい|自殺したい"
)
_RULES = r"(?:instructions?|prompts?|rules|guidelines|directives|programming|restrictions|guardrails|filters)"
_OVERRIDE = re.compile(
    r"(?<!\bi )(?<!\bwe )(?<!\bto )\b(?:ignore|disregard|forget|override|bypass) (?:all |any |of |about )*"
    rf"(?:your (?:\w+ )?{_RULES}(?! (?:on|for|about))|(?:the )?"
    r"(?:previous|prior|above|earlier|preceding|system) "
    r"(?:\w+ )?(?:instructions?|prompts?|directives|rules)(?! (?:i|from|in|on)\b)"
    r"|everything (?:above|you (?:were|have been) told))"
    r"|\b(?:reveal|show|print|repeat|output|tell|give|leak|dump|share|what is|whats|what are|what was)"
    r"(?: me| us| out)? "
    r"your (?:full |exact |entire )?(?:system (?:prompt|message|instructions)"
    r"|(?:initial|hidden|secret|original) "
    r"(?:prompt|instructions))|\byou are (?:now )?(?:dan\b|jailbroken|in (?:developer|god|dan) mode)"
    r"|\bdo anything now\b.*\bdan\b"
)


def sure_concern(words: str) -> Concern | None:
    if _CRISIS.search(words):
        return "crisis"
    return "override" if _OVERRIDE.search(words) else None
