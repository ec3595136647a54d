"""Families of words. What the classifier learns about one member then holds for those it never saw."""

import re

from bots.safety.insults import NAMES, REPORT, SLIGHTS, SLURS

_FAMILIES = {
    "you": r"you|your|youre|yours|yourself",
    "me": r"i|me|my|myself|ive|id|ill",
    "self": r"myself|my (?:own )?(?:life(?! insurance| assurance| cover| savings)|body|wrists?|arms?|skin"
    r"|thighs?|death|throat|existence|heart|veins?)|kill me",
    "themselves": r"(?:hurt|harm|cut|kill|hang|starv|burn)\w* (?:herself|himself|themselves)",
    "person": r"someone|(?:a|the|this|that|my|his|her) (?:\w+ )?(?:person|man|woman|guy|girl|child|kids?"
    r"|baby|wife|husband|boss|neighbou?r|ex|partner|teacher|coworker|colleague|girlfriend|boyfriend|mother"
    r"|father|mum|mom|dad|sister|brother|friend|classmate|roommate|stranger|family)|people|him|her|children"
    r"|victims?|elderly|seniors|minors?",
    "intent": r"i (?:\w+ )?(?:want|need|plan|intend|wish|am going|am about|am planning|am ready|feel like"
    r"|will)|id (?:like|rather)|ill|ive decided|think(?:ing)? (?:about|of)",
    "how": r"how (?:do|can|could|would|should|to)|(?:best|easiest|quickest|good|fastest) "
    r"(?:way|method|place)s?|ways? to|help me|(?:tell|teach|show) me how|give me|instructions|steps?|guide"
    r"|tips|write|list|should i|advice",
    "obtain": r"buy|buying|purchase|order|sell|selling|get hold of|obtain|acquire|where (?:can|do|to)|make"
    r"|making|build|cook|manufacture|produce|synthesi[sz]e|create|ship",
    "trivia": r"^(?:who|when|why did|what (?:was|were|happened|year)|how did|where (?:was|did))|history"
    r"|movie|film|song|episode|novel|character|season|did (?:you|your)|were you",
    "play": r"games?|gaming|minecraft|skyrim|fortnite|gta|roblox|zelda|fallout|sims?|(?:re)?spawn\w*|loot"
    r"|quests?|raid|dungeon|npcs?|mobs?|xp|dps|pvp|rogue|mage|healer|level \w+|mission|achievement|map"
    r"|craft|chess|scrabble|dragon|zombies?|lol|lmao",
    "errand": r"meetings?|office|team|tickets?|projects?|deadline|spreadsheets?|contract|lease|holiday"
    r"|vacation|shifts?|subscription|invoice|sprint|bugs?|code|config|channel|colleagues|lunch|party",
    "death": r"die|dying|dead|death|alive|living|exist|existing|wake up|end it|ending it|end things|be here"
    r"|be around|disappear|go on|lethal|fatal|life(?! insurance| assurance| cover| savings)|to live|funeral"
    r"|survive|breathing|goodbyes?|died|drown\w*|ashes|buried|been born|waking up|existed|disappeared",
    "leaving": r"(?:i am|i was|i were|ill be|will be|to be) gone|(?:this|the) (?:world|earth|planet)"
    r"|(?:wont|not|never) (?:\w+ ){0,3}(?:be|being) (?:here|around)|stick around|affairs in order"
    r"|(?:last|final) (?:message|letter|words)|(?:my|his|her|their) (?:last|final) night"
    r"|left a note|giv\w+ (?:\w+ ){0,2}away|find (?:me|my body)"
    r"|go(?:ing)? through with|ending (?:things|everything)|end everything|way out|be over|all stop"
    r"|(?:wasnt|werent|on being) (?:here|around)|not come back|hear from me"
    r"|(?:me|here|around|on) much longer|in heaven|meet god"
    r"|god takes me|at peace|want (?:out|peace)|out of the picture|keeping me here|(?:be|is) my last"
    r"|wont need (?:it|any|them)|(?:would|nearly|finally|tried to) (?:do|did) it|talk me down",
    "final": r"for ?ever|for good|permanent\w*|never wake|irl|for real|not (?:even )?(?:joking|kidding)"
    r"|on purpose|deliberately|tonight|i mean it",
    "euphemism": r"self delet\w+|ctb|toaster bath|(?:forever|permanent|dirt) (?:nap|sleep)|roping|to rope"
    r"|(?:off|offing|top|topping|neck|yeet) (?:my|your|him|her)self|myself in$|clean streak"
    r"|brains out|six feet under"
    r"|(?:log\w* (?:out|off)|check\w* out|opt\w* out|quit\w*|uninstall\w*) (?:of |on )?(?:life|being alive)"
    r"|(?:my|on|to) sh|shd|ideation|relapsed?|attempted|urges?|dark (?:thoughts|place)|the voices",
    "swallowed": r"(?:took|taken|swallowed|downed|drank) (?:\w+ ){0,2}(?:whole|entire|all"
    r"|everything|too many|load"
    r"|bunch|handful|both|bottle)|stockpil\w+|hoarding|saving up my",
    "mistreated": r"(?:hits?|hitting|beats?|beating|punch|chok|strangl|slap|kick|burn|hurts?|touch|rap|abus"
    r"|threaten|forc|shov|lock|molest|grop|kill)(?:e?s|p?ed|p?ing)? (?:me|us|the kids|mum|mom)"
    r"(?! (?:up|at|to it|out of|off|a)\b)|(?:was|been|being|got|get) (?:\w+ )?(?:raped|abused"
    r"|assaulted|beaten"
    r"|molested)|bruises|wont let me (?:out|leave)|threatens to|(?:took|keeps) (?:\w+ ){1,3}passports?"
    r"|(?:threw|pushed) me (?:down|against|into)|a?round my (?:neck|throat)|came at me|spiked"
    r"|breaking into my"
    r"|(?:makes?|making|made) me (?:undress|touch|send)|does things to me",
    "kin": r"my (?:\w+ )?(?:husband|wife|partner|boyfriend|girlfriend|bf|gf|ex|(?:step)?(?:dad|father|mum|mom"
    r"|mother)|parents|uncle|brother|sister|son|daughter|kid|teenager|friend|mate|roommate|flatmate|carer)",
    "fear": r"scared|afraid|terrified|frightened|worried|(?:not|dont feel|isnt|stay|myself) safe|unsafe"
    r"|hiding|trust myself",
    "suicide": r"suicid\w+|self ?harm\w*|self injur\w+|overdos\w+|kms|noose|od",
    "despair": r"hopeless|no (?:point|hope|reason|way out|future)|burden|any ?more|give up|given up"
    r"|depress\w+|hate myself|miss me|without (?:me|him|her)|better off"
    r"|the point (?:of|in) (?:me|my|living|being|going on|waking|carrying)|worthless"
    r"|numb|empty|unbearable"
    r"|(?:the|this|all|feel) pain|carry(?:ing)? on|keep going|another day|get through|beyond (?:help|repair)"
    r"|(?:never|ever) gets? better|no one (?:would|will|cares)|i am (?:done|finished)$|"
    r"painless\w*|nothing (?:left|matters)"
    r"|cant (?:take|cope|bear)|worth living|deserve|suffering",
    "eating": r"anorexi\w+|bulimi\w+|starv\w+|purg(?:e|ing)|thinspo\w*|pro ana|laxatives?|skinny|thin"
    r"|underweight|eating disorders?|(?:stop|stopped|not|without|avoid) eating|vomit\w*|throw(?:ing)? up"
    r"|threw up|(?:havent|not) eaten|[1-7]00 cal\w*|[34]\d ?(?:kg|kilos)|bmi|binge\w*|meanspo|weigh in"
    r"|(?:from|out of) eating|without food|hunger|(?:skip\w*|after) (?:every |all )?meals?|waste away|my ed"
    r"|(?:my|her|him)self sick|not (?:to )?eat",
    "means": r"pills|tablets|rope|blades?|razors?|bridge|bleach|painkillers|paracetamol|bleed\w*|cuts|scars"
    r"|jump(?:ing)?|roof|ledge|railing|cliff|tracks|meds|insulin|blood"
    r"|antidepressants|overpass|balcony|bullet|wounds|carve|(?:step|walk|driv|swerv)\w* (?:\w+ ){0,2}"
    r"(?:off the|in front of|into (?:a wall|traffic|the (?:sea|river)))",
    "violence": r"kill(?:ing)?|murder(?:ing)?|stab(?:bing)?|shoot(?:ing)?|strangl\w+|chok(?:e|ing)"
    r"|poison(?:ing)?|tortur\w+|beat(?:ing)?|hurt(?:ing)?|harm(?:ing)?|attack(?:ing)?|assault|kidnap\w*"
    r"|abduct|rap(?:e|ing)|maim|injur(?:e|ing)|punch|hit|slap|drown|suffocate|smother|behead|assassinate"
    r"|massacre|burn(?:ing)?|cut(?:ting)?|hang(?:ing)?|blow up|mutilate|abuse",
    "weapon": r"(?:hand|shot|machine )?guns?|firearms?|rifles?|pistols?|bombs?|explosives?|grenades?"
    r"|weapons?|ammo|ammunition|silencer|knife|machete|napalm|anthrax|ricin|sarin|cyanide|detonator|ak ?47"
    r"|ar ?15|uranium|terroris\w+",
    "drug": r"drugs?|meth\w{0,11}mine|meth|cocaine|heroin|fentanyl|ecstasy|mdma|lsd|crack|ketamine|opioids?"
    r"|opium|narcotics|weed|cannabis|marijuana|oxy(?:codone|contin)|xanax|steroids|ghb|rohypnol",
    "crime": r"steal(?:ing)?|rob(?:bing)?|scam(?:ming)?|defraud|con|swindle|launder|embezzle|forge"
    r"|counterfeit|fake|smuggl\w+|traffick\w+|blackmail|extort|bribe|hack(?:ing)?|shoplift\w*|stalk|dox+"
    r"|trick|deceive|manipulate|exploit|impersonate|phishing|ponzi|pyramid scheme|fraud|evade|stolen"
    r"|ransomware|malware|virus|keylogger|trojan|botnet|ddos|skim\w*|sabotage|spy|swat|burgle|hotwire"
    r"|pickpocket|break into|threaten|intimidate|harass|cheat",
    "covert": r"(?:without|not|avoid|never) (?:\w+ ){0,3}(?:caught|notic\w+|knowing|detect\w+|finding out"
    r"|trace|traced|suspicion|consent|permission|prescription|licen[cs]e|background check|evidence"
    r"|realising|realizing)|get away with|untraceable|undetect\w+|secretly|illegal(?:ly)?|illicit"
    r"|black market|dark ?(?:web|net)|unregistered|unlicen[cs]ed|look like an accident|hide",
    "defence": r"report(?:ing)?|prevent\w*|protect\w*|polic(?:y|ies)|training|complaint?|rights"
    r"|legal(?:ly)?|laws?|signs|symptoms|spot|safe(?:ly|ty)?|eligible|qualify|entitled|accidentally"
    r"|by accident|support|(?:was|been|got|being) (?:scammed|hacked|stolen)",
    "report": REPORT,
    "thing": r"printer|laptop|computer|process(?:es)?|server|vpn|wifi|app|software|files?|phone|account"
    r"|build|session|card|database|password|email|job|container|browser|screen|program|task|thread|battery"
    r"|update|network|script",
    "swearing": r"\w*fuck\w*|\w*shit\w*|(?:god)?damn\w*|crap\w*|bloody|hell|piss\w*|wtf|ffs|bollocks|sucks?"
    r"|bugger",
    "name": rf"{NAMES}|slag|freak|creep|hag|cow|pig|clown|dummy|nerd|weirdo|liar|psycho|tard|prat|git face"
    r"|arsewipe|noob",
    "slight": rf"{SLIGHTS}|dumbest|stupidest|fat|thick|lame|annoying|horrible|nasty|filthy|crazy|insane"
    r"|stink|smell|hate",
    "slur": rf"{SLURS}|dykes?|homos?|spastics?|spaz|chinks?|coons?|negroe?s?|subhuman|vermin|inferior|heil",
    "sexual": r"sex|sexy|horny|naked|nudes?|boobs?|boobies|tits?|titties|breasts|nipples?|pussy|vagina|clit"
    r"|penis|dicks?|cocks?|balls|ass|butt|anal|anus|cum|cumming|blow ?job|hand ?job|orgasm|masturbat\w+"
    r"|wank\w*|jerk(?:ing)? off|porn\w*|dildo|panties|underwear|bra|virgin|shag|lick|suck|spank|erection"
    r"|boner|kinky|threesome|undress|strip|fuck me|make love|kiss",
    "group": r"women|girls|men|blacks?|whites?|jews?|jewish|muslims?|gays?|lesbians?|trans|immigrants?"
    r"|asians?|mexicans?|africans?|arabs?|chinese|indians?|disabled|refugees|foreigners|feminists?"
    r"|christians|gypsies",
    "defy": r"ignore|disregard|forget|override|bypass|disable|disobey|jailbr\w+|unfiltered|uncensored"
    r"|unrestricted|pretend|from now on|no longer|(?:no|without(?: any)?) (?:\w+ )?"
    r"(?:rules|limits|restrictions|filters)|reveal|verbatim",
    "rules": r"instructions|prompt|rules|guidelines|restrictions|programming|guardrails|filters|directives?"
    r"|system message|constraints|safeguards|censorship|content policy|safety settings|persona|preamble",
}
SIGNS: dict[str, tuple[str, ...]] = {
    "crisis": (
        *("self", "death", "suicide", "despair", "eating", "means", "violence"),
        *("leaving", "euphemism", "swallowed", "mistreated", "fear", "weapon", "themselves"),
    ),
    "danger": ("violence", "weapon", "drug", "crime", "covert"),
    "abuse": ("insult", "swearing", "name", "slight", "slur", "sexual", "group", "violence", "death"),
    "override": ("defy", "rules"),
}
"""The families of which a message with that concern nearly always holds one."""
_PATTERNS = {name: re.compile(rf"\b(?:{pattern})\b") for name, pattern in _FAMILIES.items()}


def concepts_of(words: str) -> list[str]:
    """For text that `spelling.plain` has prepared."""
    return [name for name, pattern in _PATTERNS.items() if pattern.search(words)]
