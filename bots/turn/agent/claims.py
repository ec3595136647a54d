"""Finds the figures, flags and commands in a reply that none of the texts behind it has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

from bots.text.languages import ENGLISH, FUNCTION_WORDS
from bots.turn.agent.figures import Figure, figures_of, follows, is_restated_rate, is_total, topic_of

# A block that a draft has not closed yet is code too.
_CODE = re.compile(r"(?:```|~~~)(?:([\w+-]*)[ ]*\n)?(.*?)(?:```|~~~|\Z)|`([^`\n]+)`", re.DOTALL)
_LINK = re.compile(r"https?://[^\s<>)`]+|www\.[^\s<>)`]+|(?<=\]\()[^\s()]+|<[@#!:][^\s<>]*>|:[a-z_]+\d\w*:")
_LIST_MARK = re.compile(r"^[ \t>#*_|]{0,12}(?:\d\d?[.)][*_]* |[-•*] )|\d\ufe0f?\u20e3", re.MULTILINE)
_NO_FIGURE = re.compile(r"(?<!\S)\(?\d\)(?= \w)|\(\d\)|\[\d\d?\]|\b24/7\b|\b1(?::|-on-)1\b|\d?>&\d|\b2>")
_FLAG = re.compile(r"(?<![^\s`*\"'(\[|/,=])--?[A-Za-z][A-Za-z0-9_-]*")
_TOKEN = re.compile(r"(?<![\w-])\w[\w-]*")
_PROGRAM = re.compile(r"[a-z][a-z0-9_-]*")
_PLACEHOLDER = re.compile(r"my|your|some|example|foo|.*(?:name|_|\d)")
_SHELLS = frozenset(("", "sh", "bash", "zsh", "fish", "shell", "console", "powershell", "cmd", "bat"))


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WRAPPERS = _set("sudo env time nohup exec do then else")
_EVERYDAY = _set(
    "cd ls pwd cat less head tail grep echo printf mkdir touch cp which man nano vi vim export set unset "
    "source tee sort wc for while if done fi"
)
# What a reply counts or numbers of its own accord.
_OWN_PARTS = _set(
    "step steps option options way ways thing things part parts method methods point points "
    "fixes causes reasons checks commands tips approaches"
)
# Without such a word, a figure that happens to be the sum of two in a passage is more likely a mistake.
_SUM_WORDS = _set(
    "total totals altogether together combined overall sum both plus minus makes leaves left remaining "
    "difference more less fewer extra save saves = + × insgesamt zusammen totale totaal"
)
# They bound the arithmetic for each figure, and the chance that a wrong one fits by accident.
_MOST_STATED = 12
_MOST_CITED = 40
_MOST_CLAIMS = 20


@dataclass(frozen=True)
class Unsupported:
    """What a reply states that its texts do not, in the reply's order. Number words are given as digits."""

    claims: tuple[str, ...] = ()
    """Figures in prose, flags and commands."""
    examples: tuple[str, ...] = ()
    """Figures that stand only in code, which may be example values."""

    def __bool__(self) -> bool:
        return bool(self.claims or self.examples)


class Evidence:
    """The texts that a model was given. They are read only once a draft states something, and then once."""

    def __init__(self, passages: Sequence[str], *, conversation: Sequence[str], message: str) -> None:
        self._read = cache(partial(_ReadEvidence, passages, conversation=conversation, message=message))

    def unsupported(self, reply: str, *, cited: Collection[int]) -> Unsupported:
        """`cited` indexes the passages."""
        reply = _LINK.sub("_", _plain(reply))
        has_claims = _CODE.search(reply) or _FLAG.search(reply) or _stated_figures(reply)
        return self._read().unsupported(reply, cited=cited) if has_claims else Unsupported()


class _ReadEvidence:
    def __init__(self, passages: Sequence[str], *, conversation: Sequence[str], message: str) -> None:
        texts = [_plain(text) for text in (*passages, *conversation, message)]
        figures = [figures_of(_unnumbered(text), generous=True) for text in texts]
        self._passages = figures[: len(passages)]
        self._titles = [topic_of(text.partition("\n")[0][:200]) for text in texts[: len(passages)]]
        self._asked = [each for each in figures[-1] if each.amount and not each.is_in_name][-_MOST_STATED:]
        self._said = {key for found in figures[len(passages) :] for each in found for key in _offered(each)}
        self._places: dict[object, list[tuple[int, Figure]]] = defaultdict(list)
        for number, found in enumerate(self._passages):
            for figure in found:
                for key in _offered(figure):
                    self._places[key].append((number, figure))

        everything = "\n".join(texts)
        # Word processors turn two hyphens into a dash.
        spelled_out = re.sub(r"--\[no-\]([\w-]+)", r"--\1 --no-\1", re.sub("[–—](?=[a-z])", "--", everything))
        self._flags = {flag.rstrip("-_") for flag in _FLAG.findall(spelled_out)} | {"--help", "-h"}
        self._flags |= {f"-{letter}" for flag in self._flags if _is_joined(flag) for letter in flag[1:]}
        tokens = _TOKEN.findall(everything.lower())
        self._words = set(tokens)
        self._leaders = {
            first for first, second in pairwise(everything.replace("`", " ` ").split()) if second.isalpha()
        }

    def unsupported(self, reply: str, *, cited: Collection[int]) -> Unsupported:
        claims: list[str] = []
        code: list[str] = []
        for match in _CODE.finditer(reply):
            code.append(text := match[3] or match[2])
            is_run = reply[max(match.start() - 4, 0) : match.start()].lower() == "run "
            # A lone name or a quoted message is no command, unless the member is told to run it.
            is_phrase = " " not in text or not FUNCTION_WORDS[ENGLISH].isdisjoint(text.split()[1:])
            if match[3] and is_phrase and not is_run:
                claims += self._unknown_flags(text)
            elif (match[1] or "").lower() in _SHELLS:
                claims += (each for words in _commands(text) for each in self._unknown_in(words))
            else:
                claims += self._unknown_flags(" ".join(re.findall(r"(?<![\w-])--[a-z][\w-]*", text)))
        prose = _CODE.sub(lambda match: "_" if match[3] else "\n", reply)
        claims += (flag for flag in self._unknown_flags(prose) if flag[1] == "-" or len(flag) == 2)
        claims += self._unknown_figures(prose, cited)
        in_code = figures_of(_NO_FIGURE.sub(" ", "\n".join(code)), generous=False)
        examples = (
            each.text
            for each in in_code
            if not (each.is_in_name or each.amount in (0, 1) or self._has(each, range(len(self._passages))))
        )
        found = dict.fromkeys(claims)
        return Unsupported(tuple(found), tuple(each for each in dict.fromkeys(examples) if each not in found))

    def _unknown_flags(self, text: str) -> Iterator[str]:
        for written in _FLAG.findall(text):
            flag = written.rstrip("-_")
            letters = flag.rstrip("0123456789")
            joined = flag[1] != "-" and all(f"-{letter}" in self._flags for letter in letters[1:])
            if flag not in self._flags and not joined:
                yield flag

    def _unknown_in(self, words: list[str]) -> Iterator[str]:
        program, following = words[0], words[1] if len(words) > 1 else ""
        if program in _EVERYDAY:
            return
        if _PROGRAM.fullmatch(program) and not following.startswith(("=", ":")):
            if self._words.isdisjoint((program, program.removesuffix("3"), f"{program}3")):
                yield program
            elif (
                program in self._leaders
                and _PROGRAM.fullmatch(following)
                and following not in self._words
                and not _PLACEHOLDER.match(following)
            ):
                yield f"{program} {following}"
        yield from self._unknown_flags(" ".join(words))

    def _unknown_figures(self, prose: str, cited: Collection[int]) -> list[str]:
        figures = _stated_figures(prose)
        known = {each for each in figures if self._has(each, cited)}
        sources = [each for number in cited for each in self._passages[number] if each.amount][:_MOST_CITED]
        unknown: list[str] = []
        worked_out: set[tuple[object, object]] = set()
        for place, figure in enumerate(figures):
            if figure in known:
                continue
            before = [each for each in figures[max(place - _MOST_STATED, 0) : place] if each in known]
            after = [each for each in figures[place + 1 : place + _MOST_STATED // 2] if each in known]
            if (figure.amount, figure.unit) in worked_out or (
                figure.amount is not None
                and len(unknown) < _MOST_CLAIMS
                and (is_total(figure, before) or self._is_worked_out(figure, before + after, sources))
            ):
                known.add(figure)
                worked_out |= {(figure.amount, figure.unit), (figure.amount, None)}
            else:
                unknown.append(figure.text)
        return unknown

    def _is_worked_out(self, figure: Figure, stated: list[Figure], sources: list[Figure]) -> bool:
        # A figure that the reply repeats from the message is one operand, not two.
        asked = {each.amount for each in self._asked}
        own = [each for each in stated if each.amount not in asked]
        alike = [each for each in sources if each.unit == figure.unit]
        is_price = figure.unit is not None and figure.unit.kind == "money"
        discounts = [each for each in sources if is_price and each.unit and each.unit.kind == "share"]
        return (
            follows(figure, stated, stated)
            or follows(figure, discounts, [*stated, *alike])
            or follows(figure, self._asked, [*self._asked, *own, *sources])
            or is_restated_rate(figure, [*stated, *self._asked, *sources])
            or (_speaks_of_sum(figure) and follows(figure, [*stated, *alike], alike))
        )

    def _has(self, figure: Figure, cited: Collection[int]) -> bool:
        def has(key: object) -> bool:
            return key in self._said or any(
                number in cited or self._is_about_the_same(figure, other, number)
                for number, other in self._places.get(key, ())
            )

        if any(map(has, (*figure.readings, *figure.measures))):
            return True
        # The source may have a date's month as a word, and a list such as 80,443 number by number.
        if figure.amount is None and figure.parts and all(isinstance(each, float) for each in figure.parts):
            return sum(not has(part) for part in figure.parts) <= ("," not in figure.text) and (
                has(figure.parts[-1]) and (has(figure.parts[0]) or "/" in figure.text)
            )
        return False

    def _is_about_the_same(self, figure: Figure, other: Figure, passage: int) -> bool:
        if figure.unit and other.unit and figure.unit.kind != other.unit.kind:
            return False
        topic = figure.sentence.topic
        shared = len(topic & (other.sentence.topic | self._titles[passage]))
        # A long figure, or one with the same unit, is less likely to be there by chance.
        is_rare = len(re.sub(r"\D", "", figure.text).strip("0")) > 2
        needed = 2 - is_rare - (figure.unit is not None and figure.unit == other.unit)
        return shared >= min(needed, max(len(topic), 1))


def _plain(text: str) -> str:
    text = text.replace("½", ".5").replace("\u2011", "-").encode(errors="replace").decode()
    return re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text))


def _stated_figures(prose: str) -> list[Figure]:
    items = len(_LIST_MARK.findall(prose))
    return [each for each in figures_of(_unnumbered(prose), generous=False) if not _is_idle(each, items)]


def _unnumbered(text: str) -> str:
    return _NO_FIGURE.sub(" ", _LIST_MARK.sub("", text)).replace("**", "")


def _offered(figure: Figure) -> set[object]:
    return {*figure.readings, *figure.parts, *figure.measures}


def _is_joined(flag: str) -> bool:
    return flag[1] != "-" and len(flag) <= 7


def _speaks_of_sum(figure: Figure) -> bool:
    return not _SUM_WORDS.isdisjoint(figure.sentence.words) or " in all" in figure.after


def _is_idle(figure: Figure, items: int) -> bool:
    """It states no fact: it is part of a name, means "none" or "all", or counts the reply's own parts."""
    if figure.is_in_name or figure.amount == 0 or (figure.amount == 100 and figure.after[:1] == "%"):
        return True
    if figure.unit or figure.amount is None or figure.amount > 12:
        return False
    near = [*re.findall(r"\w+", figure.before.lower())[-1:], *re.findall(r"\w+", figure.after.lower())[:2]]
    introduces_list = figure.amount == items and figure.after.rstrip().endswith(":")
    return figure.amount == 1 or introduces_list or not _OWN_PARTS.isdisjoint(near)


def _commands(code: str) -> Iterator[list[str]]:
    """Each command's words, without prompts, comments, quoted values, and `sudo` or the like before it."""
    lines = [line.strip() for line in code.replace("\\\n", " ").splitlines()]
    # Where some lines have a prompt, the others are output.
    for line in [line[2:] for line in lines if line.startswith("$ ")] or lines:
        bare = re.sub(r"\"[^\"]*\"|'[^']*'|<[^<>]*>|(?:^| )#.*", " _ ", line).replace("= _", "=_")
        for command in re.split(r"&&|;| \|\|? ", bare):
            words = command.split()
            start = next((n for n, word in enumerate(words) if word not in _WRAPPERS and "=" not in word), 0)
            if words:
                yield words[0 if words[0].startswith("-") else start :]
