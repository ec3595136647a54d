"""Pasted logs: telling them from the member's own words, and cutting them down to what counts."""

import re

_GAP = "[…]"
_LONGEST_LINE = 300
_FAULT = re.compile(
    r"error|fatal|exception|panic|traceback|critical|fail|denied|refused|cannot|can't|could not|unable"
    r"|not found|no such|invalid|timed? ?out|\berr\b|\bE-?\d{3}",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"[0-9a-f]{6,}|\d+")
_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\dT?|\d\d:\d\d:\d\d(?:[.,]\d+)?Z?")
_FENCED = re.compile(r"```(?:\w*\n)?(.*?)(?:```|\Z)", re.DOTALL)
_PLAIN_WORD = re.compile(r"[(\"'“‘`*]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)\"'”’`*.,?!…]*")
# A timestamp, a prompt, an indented frame, or a label such as "ValueError:".
_MACHINE_START = re.compile(
    r"\s{2,}\S|\W?\d+[-:/]\d|[$>] |\[\w+\]|[\w.]*(?:error|exception|fatal|warn\w*):", re.I
)


def own_words_and_paste(message: str) -> tuple[str, str]:
    """What the member wrote, and what a program did, in or out of a code fence."""
    pieces = _FENCED.split(message)
    own, pasted = list[str](), pieces[1::2]
    lines = [line for piece in pieces[::2] for line in piece.splitlines() if line.strip()]
    for line in lines:
        (pasted if len(lines) > 1 and _is_machine_line(line) else own).append(line)
    return "\n".join(own).strip(), "\n".join(pasted).strip()


def condensed(text: str, size: int) -> str:
    """At most about `size` characters: the start, the lines that report a fault, and the end, in order."""
    if len(text) <= size:
        return text
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) <= 4:
        return f"{text[: size // 2]}\n{_GAP}\n{text[-size // 2 :]}"
    width = max(min(_LONGEST_LINE, size // 2), size // 8)
    # Lines that differ only in their numbers say the same, and the last of them stands for all.
    last_of_kind = {_VARIABLE.sub("", line[:width]): place for place, line in enumerate(lines)}
    distinct = sorted(last_of_kind.values(), reverse=True)
    faults = [place for place in distinct if _FAULT.search(lines[place], 0, width)]
    kept: dict[int, str] = {}
    used = 0
    # The question stands before or after the log. The first fault is often the cause of the others.
    for places, share in (([0, len(lines) - 1], 1.0), (faults[-1:] + faults, 0.85), (distinct, 1.0)):
        for place in places:
            if place in kept:
                continue
            line = lines[place][:width]
            if used + len(line) > size * share:
                break
            kept[place], used = line, used + len(line) + len(_GAP) + 2
    return "\n".join(
        kept[place] if place == 0 or place - 1 in kept else f"{_GAP}\n{kept[place]}" for place in sorted(kept)
    )


def reports_fault(text: str) -> bool:
    return _FAULT.search(text) is not None


def without_times(log: str) -> str:
    return _TIME.sub("", log)


def _is_machine_line(line: str) -> bool:
    words = line[:_LONGEST_LINE].split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) or not word.isascii() for word in words)
    return bool(_MACHINE_START.match(line)) or plain < 0.6 * len(words)
