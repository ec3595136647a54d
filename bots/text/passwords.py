"""Tells "my password is hunter2" from "my password is expired"."""

import re
from collections.abc import Iterator

_PASSWORD = r"pas{1,3}(?:word|owrd|wrod|wor[dt]|wr?d|code|phrase)"
_STATED = re.compile(
    rf"(?P<noun>{_PASSWORD}|contraseña|mot de passe|senha|пароль|wi-?fi key"
    r"|(?<![a-z])(?:pwd?|p/w|pass|pin(?: code| number)?|cv[vc]|otp|(?:2fa|mfa|security|verification) code))"
    r"[\"'*`]{0,3}(?: (?:for|to|on|of|at|i (?:used?|set|chose|tried|typed))(?: [\w@.'-]{1,40}){0,4}?"
    r"(?= is | was |:))?"
    r"(?P<link> (?:is|was|ist|est?|é|(?:will|should|used to) be)(?: now| still| just| currently| set to)?"
    r":?[ \n]|['’]s | to | ?[-=]> ?| [-–] |, | \(|>"
    r"| ?[:=](?:\*\*)?[ \t]{0,8}(?:\r?\n(?:```\w{0,9}\r?\n(?=\S{1,200}+ ?(?:[\r\n]|\Z)))?)?| )"
    r"(?=(?:\*\*)?(?:[\"'`“‘](?P<quoted>[^\n\"'`”’]{1,80})[\"'`”’](?!\w)|(?P<bare>[^\s　-鿿，]{1,200})))",
    re.IGNORECASE,
)
# Where the password comes first, or has only a user name before it, it must look like one.
_STRONG = r"[\"'`]?(?=\S{0,40}[A-Za-z])(?=\S{0,40}\d)(?P<value>[^\s\"'`]{6,64}?)[\"'`]?"
_SAME_COMMAND = r"(?:[^\n]|(?<=\\)\n|(?<=\\\r)\n){0,160}?"
# A placeholder, or the rest of a mistyped option or of a sentence about one.
_STANDS_FOR_ONE = (
    rf"(?:(?:my|api)?[_-]?(?:{_PASSWORD}|pass|pwd|token|secret|key)|(?-i:[A-Z_]+)|ort|assword|option|flag)"
    r"[.,;:?)]?(?![^\s\"'`])"
)
_IMPLIED = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\S){_STRONG} (?:(?:is|was|as) (?:my|our|the)|an? (?:good|strong|safe|secure))"
        rf" (?:new |old |current |wifi )?{_PASSWORD}(?=[.,;!?\n]|\Z| (?:for|and|but|to|on|now)\b)",
        rf"\b(?:log ?in|creds|credentials)(?: is| are|:) [\w@.-]{{1,60}}(?<!http)(?<!https)(?: / |:(?!/))"
        rf"{_STRONG}(?=[.,]?(?:\s|\Z))",
        rf"(?:\bmysql\w{{0,5}} {_SAME_COMMAND}(?<= )(?-i:-p)|\bsshpass -p ?"
        rf"|\bcurl {_SAME_COMMAND}(?<=\s)(?:(?-i:-u) ?|--user )[\"']?[\w@.-]{{1,60}}:)"
        rf"[\"']?(?!{_STANDS_FOR_ONE})(?P<value>[^\s\"'`$<][^\s\"'`<]{{2,63}})",
    )
)
UNSETTLED = r"(?<!\S)(?=\S{0,40}[A-Za-z])(?=\S{0,40}\d)\S{6,66}(?: (?:[iwa]\w{0,2}(?: [\w ]{0,32})?)?)?\Z"
"""The end of a growing text that may yet go on "… is my password"."""
_PLACEHOLDER = re.compile(
    r"(?i)\[masked|^(?:[<{\[(].*[>}\])]|\$\{?[A-Z_]+\}?|[*•x.…_-]+|your.*|none|null|true|false|str|string|n/a)$"
    r"|^(?:https?://|www\.|~?/|<[@#h])|\w\($|\(\)|\w[(\[][\"']|^(?:os|self|process|config|settings)\."
)
_MEASURE = re.compile(
    r"(?i)\d{1,3}(?:\+|[-–]\d{1,3}|-[a-z-]+|st|nd|rd|th|x|%|chars?|days?)?|[2m]fa|(?:sha|aes|md|base|wpa|utf)-?\d+"
    r"|[om]365|1password|e\.g|i\.e"
)
_CLAUSE_END = re.compile(r"(?i)[.,;!]*(?:[ \t]*(?:\n|\Z)| (?:and|but|so|btw|lol|if|can|please)\b)|[.,;!]")
_OWNED = re.compile(r"(?i)\b(?:my|our|his|her|the) (?:[\w-]+ ){0,2}\Z")
_QUESTION = re.compile(r"(?i)\b(?:what|where|if|when|whether|why|how|says?|said|that|sure)\b[^.,!?\n]*\Z")
_STATE_ENDING = re.compile(r"(?:ed|ing|ly|[ai]ble|ive|ous|less|ful|ory|ary|ical|ent|ant|n['’]t)$")
_STATES = frozenset(
    """
    a about above again all also an at awful bad below blank broken case-sensitive complex correct crap dead
    default down due easy empty enough expire expires fine forgot forgotten garbage gone good great hard here
    hidden in incomplete incorrect insecure invalid it key known later long longer lost mine new no not now
    null obsolete off ok okay old on one optional out over overdue personal private public random ready reset
    right rubbish safe same secret secure sent set short shorter shown simple something still stolen strong
    stronger stuck that the there this toast too unique unknown unsafe unset up up-to-date valid void weak
    weird what where which why written wrong yes yours abgelaufen falsch help how please one-time
    """.split()  # noqa: SIM905
)


def stated_passwords(text: str, start: int) -> Iterator[tuple[int, int]]:
    for found in _STATED.finditer(text, start):
        group = "quoted" if found["quoted"] else "bare"
        value = found[group] if found["quoted"] else found[group].rstrip(".,;:?*")
        if found["link"] in (" (", ">"):
            value = re.split(r"\)|</", value)[0]
        before = text[max(0, found.start() - 60) : found.start()]
        end = found.start(group) + len(value)
        if value and not _PLACEHOLDER.search(value) and _is_secret(found, value, before, end):
            yield found.start(group), end
    for pattern in _IMPLIED:
        for found in pattern.finditer(text, start):
            if not _PLACEHOLDER.search(found["value"]) and not _MEASURE.fullmatch(found["value"]):
                yield found.span("value")


def _is_secret(found: re.Match[str], value: str, before: str, end: int) -> bool:
    noun, link = found["noun"].lower(), found["link"].strip().lower()
    word = value.strip("!\"'()[]_`“”‘’")
    if noun.startswith(("pin", "cv", "otp")) or noun.endswith(" code"):
        is_verb = noun == "pin" and not link and found.string.startswith((" to ", " in ", " on "), end)
        shortest = 3 if noun.startswith(("cv", "security")) else 4
        return word.isdigit() and shortest <= len(word) <= 8 and not is_verb
    if len(word) < 3 or word.lower() in _STATES or _MEASURE.fullmatch(word):
        return False
    has_digit = any(char.isdigit() for char in word)
    if link in (",", "(", "-", "–", ">", "should be"):
        # As often the start of a remark: "password (INC0012345)", "password should be 8-20 long".
        is_reference = re.fullmatch(r"[A-Z]*[\d.-]*|[\W\d]*|v[\d.]+|0x\w+", word)
        return has_digit and len(word) >= 6 and not is_reference and noun != "pass"
    if link in ("", "to") or noun == "pass":
        # "Send the password to bob2" and "a boarding pass is A1234" state none.
        changed = link != "to" or re.search(r"(?i)\b(?:chang|set|reset|updat)", before)
        named = noun != "pass" or link in (":", "=") or before.lower().endswith("my ")
        mixed = has_digit and len(word) >= 6 and not word.isdigit()
        return bool(changed and named and (mixed or (link == "to" and (found["quoted"] or has_digit))))
    if found["quoted"] or has_digit or re.search(r"[@#$%^&*+=_!~]|[a-z][A-Z]", word):
        return True
    if link == "=":
        return True
    # A plain word counts only where it ends the clause and does not describe the password.
    if _STATE_ENDING.search(word.lower()) or not word.isascii() or not _CLAUSE_END.match(found.string, end):
        return False
    return link.startswith(":") or bool(_OWNED.search(before) and not _QUESTION.search(before))
