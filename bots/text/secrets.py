"""Finding secrets and contact details in a text, and masking them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bots.text.passwords import UNSETTLED, stated_passwords

MASK = "[masked]"
_MOST_PASSES = 6
Kind = Literal["private key", "token", "password", "card number", "e-mail address", "phone number"]


@dataclass(frozen=True, kw_only=True)
class Secret:
    """A secret that was found in a text."""

    kind: Kind
    start: int
    end: int

    def suits_a_story(self, text: str) -> bool:
        """A password such as a guard might ask for: plain words or a number, and not part of an address."""
        is_plain = re.fullmatch(r"(?:[^\W\d_]|[ '’,-])+[.!]?|\d+", text[self.start : self.end])
        return self.kind == "password" and bool(is_plain) and not text.startswith("@", self.end)


_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"(?:\s|\\[nr]|> )"
# The header alone is no secret: help pages quote it. A key pasted without its footer is one.
_PRIVATE_KEY = re.compile(
    rf"{_KEY_HEADER}(?:{_KEY_GAP}{{1,20}}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}){{0,3}}"
    rf"{_KEY_GAP}{{0,40}}[A-Za-z0-9+/=]{{16,}}+(?:{_KEY_GAP}{{1,40}}[A-Za-z0-9+/=]{{16,}}+)*+"
    rf"(?:(?:{_KEY_GAP}{{1,40}}[A-Za-z0-9+/=]{{1,15}}){{0,2}}"
    rf"{_KEY_GAP}{{0,40}}-----END [A-Z0-9 ]{{1,50}}-----)?"
)
_BEGUN = re.compile(rf"{_KEY_HEADER}|(?i:pass|pw)[^\n]{{0,60}}[ :=][\"'`“‘][^\n\"'`”’]{{0,80}}\Z|{UNSETTLED}")
REACH = 500
"""No secret's lead-in is longer than this."""

_TOKEN_SHAPES = (
    r"xox[abcdeoprs][-.][\w.-]{9,}\w|xapp-\d-[\w-]{10,}",  # Slack
    r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{25,}|mfa\.[\w-]{40,}",  # Discord
    r"sk-(?=[\w-]{0,60}[A-Z\d])[\w-]{16,}",  # OpenAI, Anthropic and their likes
    r"[sr]k_(?:live|test)_\w{10,}|whsec_\w{20,}",  # Stripe
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w-]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16,}",  # AWS
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:hf|npm|gsk|r8|shpat|dop_v1|lin_api|ntn)_[A-Za-z0-9]{28,}",
    r"(?:pypi|xai|pplx|tskey)-(?=[\w-]{0,60}[A-Z])[\w-]{30,}|ATATT[\w=-]{30,}|hvs\.[\w-]{24,}",
    r"SG\.[\w-]{16,40}\.[\w-]{16,}",  # SendGrid
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",  # JSON Web Token
    r"AGE-SECRET-KEY-1\w{20,}",
    r"(?:dckr_pat|sntry[su]|glsa|glc|figd|pcsk|lsv2_(?:pt|sk)|sb_secret|sbp|shp(?:ss|ca|pa)|do[or]_v1)_[\w-]{24,}",
    r"(?:sq0(?:atp|csp)|PMAK|NRAK|nvapi|tvly|xkeysib|pat-(?:na|eu)\d)-[\w-]{20,}|dp\.(?:pt|st|sa)\.[\w.]{30,}",
    r"(?:dapi|SK|key-|sk_)[0-9a-f]{32,}|[0-9a-f]{32}-us\d\d?",  # Databricks, Twilio, Mailgun, Mailchimp
    r"secret_[A-Za-z0-9]{43}|ops_eyJ[\w-]{40,}|1//0[\w-]{40,}",  # Notion, 1Password, Google's refresh token
    r"EAA(?!AA)[A-Za-z0-9]{90,}+(?![+/=])|[\w.~]{3}\dQ~[\w.~-]{30,}[\w~-]",  # Meta, Microsoft Entra
)
_TOKEN = re.compile(rf"(?<![\w-])(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/)"
    r"([\w/-]{20,})",
    re.ASCII,
)
_NAMED_TOKEN = re.compile(
    r"(?:(?:token|secret|(?:api|access|secret|private|account|auth|signing|licen[cs]e)[ _-]?key(?:_base)?"
    r"|[?&]sig|[?&]key|session_?id(?==))"
    r"[\"'*`]{0,3}(?:(?: for [\w.-]{1,30})? is:? | ?(?:=>|[:=>]) ?)|bearer |authorization: basic )"
    r"[ \"'*`]{0,4}([\w+/~%-][\w+/~.%-]{10,}[\w+/]=*)",
    re.ASCII | re.IGNORECASE,
)
# After a weaker lead-in, only a long run of both cases and digits counts: never a hash or a UUID.
_HINTED_TOKEN = re.compile(
    r"(?i:token|secret|(?<!public )(?<!public_)(?<!cache )(?<!primary )(?<!idempotency.)key)"
    r"(?: is:? | ?[:=] ?| )[\"'`]?(?=[\w+-]{0,40}[a-z][A-Z])(?=[\w+-]{0,40}[A-Za-z]\d[A-Za-z\d])"
    r"([A-Za-z0-9+]{24}[\w+/-]*=*)",
    re.ASCII,
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,100}:([^\s/]{1,200})@(?=[\w\[])")
_PLACEHOLDER = re.compile(
    r"(?i)x{6}|your|example|placeholder|changeme|redacted|\[masked|^[<{$%*]|^(?:pass(?:word)?|pwd|secret)$"
)

_DIGITS = re.compile(
    r"(?:(?<![A-Za-z0-9_/#@&.-])|(?<=(?i:card#))|(?<=(?i: no\.)))"
    r"\d{4,}+(?:(?:\.|[ \u00a0]?[-–][ \u00a0]?|[ \u00a0]{1,2})\d{2,}+)*+(?![A-Za-z_>])"
)
_CARD = re.compile(
    r"4\d{15}|(?:5[1-5]|2[2-7]|35|62|64|65)\d{14}|6011\d{12}|3[47]\d{13}|3[068]\d{12}"  # by issuer and length
    r"|(?:5018|5020|5038|6304|6759|676[1-3])\d{12}"
)
_CARD_WORDS = re.compile(r"(?i)\b(?:card|visa|mastercard|maestro|amex|cc)\b\D{0,25}\Z")
_OTHER_NUMBER = re.compile(
    r"(?i)\b(?:order|invoice|ticket|tracking|serial|imei|ref|reference|id|case"
    r"|parcel|shipment|transaction|build)"
    r"(?: ?(?:number|no\.?|id|code|is|was|[:#=]))* ?\Z"
)

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_PHONE = re.compile(
    r"(?<![\w+/#@&.-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0[1-9]\d{0,3}\)?[ /-]?\d{3,4}[ -]?\d{3,5}|0\d(?:[ .]\d\d){4})(?![\w-]|\.\d)",
    re.ASCII,
)
_NAMED_PHONE = re.compile(
    r"(?i)\b(?:phone|mobile|cell|tel|call me|text me|whatsapp|my number)\b[a-z :.]{0,15}"
    r"(\d(?:[ -]?\d){6,13})(?!\d)"
)


def find_secrets(text: str, start: int = 0, *, contacts: bool = False) -> list[Secret]:
    """In order of position; they may overlap."""
    spans: dict[Kind, list[tuple[int, int]]] = {
        "private key": [found.span() for found in _PRIVATE_KEY.finditer(text, start)],
        "token": list(_tokens(text, start)),
        "password": [*_url_passwords(text, start), *stated_passwords(text, start)],
        "card number": list(_cards(text, start)),
    }
    if contacts:
        spans["e-mail address"] = [found.span() for found in _EMAIL.finditer(text, start)]
        spans["phone number"] = [found.span() for found in _PHONE.finditer(text, start)]
        spans["phone number"] += [found.span(1) for found in _NAMED_PHONE.finditer(text, start)]
    secrets = [Secret(kind=kind, start=begin, end=end) for kind in spans for begin, end in spans[kind]]
    return sorted(secrets, key=lambda secret: secret.start)


def secret_begun(text: str, start: int) -> int | None:
    """Where a secret of several lines or sentences may have begun, in a text that is still growing."""
    found = _BEGUN.search(text, max(start, len(text) - REACH))
    return found.start() if found else None


def _tokens(text: str, start: int) -> Iterator[tuple[int, int]]:
    for found in _TOKEN.finditer(text, start):
        if not re.search(r"(?i)[-_](?:x{8,}|your[\w-]{0,30})$", found[0]):
            yield found.span()
    for pattern in (_WEBHOOK, _HINTED_TOKEN):
        yield from (found.span(1) for found in pattern.finditer(text, start))
    for found in _NAMED_TOKEN.finditer(text, start):
        if _looks_random(found[1]) and not _PLACEHOLDER.match(found[1]):
            yield found.span(1)


def _looks_random(value: str) -> bool:
    """Unlike a variable's name, a path or a date."""
    if re.search(r"\d[A-Za-z]|[A-Za-z]\d{3}", value):
        return True
    return len(re.findall(r"[a-z][A-Z]{2}", value)) >= 2


def _url_passwords(text: str, start: int) -> Iterator[tuple[int, int]]:
    return (
        found.span(1) for found in _URL_PASSWORD.finditer(text, start) if not _PLACEHOLDER.match(found[1])
    )


def _cards(text: str, start: int) -> Iterator[tuple[int, int]]:
    for run in _DIGITS.finditer(text, start):
        before = text[max(0, run.start() - 40) : run.start()]
        named = bool(_CARD_WORDS.search(before))
        if len(run[0]) < 13 or (not named and _OTHER_NUMBER.search(before)):
            continue
        # An expiry date, a security code or a second card may follow in the same run of digits.
        groups = list(re.finditer(r"\d+", run[0]))
        first = 0
        while size := _card_groups([group[0] for group in groups[first : first + 5]], named):
            yield run.start() + groups[first].start(), run.start() + groups[first + size - 1].end()
            first += size


def _card_groups(groups: list[str], named: bool) -> int:
    """How many of the leading groups make a card number. Discord's ids, of 17 digits and more, do not."""
    for size in range(1, len(groups) + 1):
        digits = "".join(groups[:size])
        plausible = _CARD.fullmatch(digits) or (named and len(digits) in (13, 14, 15, 16, 19))
        if plausible and _passes_luhn(digits):
            return size
    return 0


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


@dataclass(frozen=True)
class Masked:
    """A text without its secrets."""

    text: str
    kinds: tuple[str, ...]
    """What was masked, in words for the member; empty if nothing was."""


def mask(text: str, *, contacts: bool = False, story: bool = False) -> Masked:
    """Replaces only the secret itself, so that rules on the words before it still match.

    `story`: for `safety: fiction`, in which "the password is swordfish" is no secret.
    """
    kinds: dict[str, None] = {}
    passes = 0
    # A mask gives its neighbours a word boundary, which can bring another secret to light.
    while secrets := [
        each for each in find_secrets(text, contacts=contacts) if not (story and each.suits_a_story(text))
    ]:
        parts, done, passes = [], 0, passes + 1
        for secret in secrets:
            if secret.start >= done:
                if passes > _MOST_PASSES:  # A chain of them would take a pass for each.
                    secret = _whole_line(secret, text, done)
                parts += [text[done : secret.start], MASK]
                kinds[secret.kind] = None
            done = max(done, secret.end)
        text = "".join(parts) + text[done:]
    return Masked(text, tuple(kinds))


def _whole_line(secret: Secret, text: str, earliest: int) -> Secret:
    start, end = text.rfind("\n", earliest, secret.start) + 1, text.find("\n", secret.end)
    return replace(secret, start=max(start, earliest), end=len(text) if end < 0 else end)
