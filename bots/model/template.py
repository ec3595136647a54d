"""Takes a chat template's markup out of a model's text: reasoning, tool calls and special tokens.

A server with the right parser for its model does this itself; many have none. The text is read once, and
the result is the same however it is cut into pieces. Code stays as written.
"""

from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Literal, TypeAlias

import regex

from bots.model.written_calls import is_call

_Match: TypeAlias = "regex.Match[str]"
_Pattern: TypeAlias = "regex.Pattern[str]"
_Rule: TypeAlias = tuple[_Pattern, Callable[[_Match], None]]

# Every pattern has a longest match and ends in a fixed character, so little text waits for the next piece.
_THOUGHT = r"(?:\w{1,12}:)?(?i:think|thinking|thought|reasoning)"
_THOUGHT_START = regex.compile(
    rf"<{_THOUGHT}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>|<\|channel>"
)
_THOUGHT_END = regex.compile(
    rf"</{_THOUGHT}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>"
)
_NEVER = regex.compile(r"\0")  # It is taken out of every reply.
_CALL_TAG = r"(?:\w{1,12}:|｜DSML｜)?(?i:tool_?calls?|function_?calls?|tool_use|tool_code)"
# How a call starts, and how it ends.
_CALL_FORMS = tuple(
    (regex.compile(start), regex.compile(end))
    for start, end in (
        (rf"<{_CALL_TAG}>", rf"</{_CALL_TAG}>"),  # Hermes, Qwen, GLM, MiniMax, Nemotron
        (r"<function(?:=| name=)", r"</function>"),  # Llama 3.1, Qwen Coder
        (r"<tools>\s{0,20}(?P<next>\{)", r"</tools>"),
        (r"<invoke name=", r"</invoke>"),
        (r"<\|python_(?:tag|start)\|>", r"<\|(?:eo[mt]_id|python_end)\|>"),  # Llama
        (r"\[TOOL_CALLS\]", r"</s>"),  # Mistral
        (r"\[TOOL_REQUEST\]", r"\[END_TOOL_REQUEST\]"),  # LM Studio
        (
            r"<[|｜]tool[▁_]calls[▁_](?:section_)?begin[|｜]>",
            r"<[|｜]tool[▁_]calls[▁_](?:section_)?end[|｜]>",
        ),
        (
            r"<[|｜]tool[▁_]call[▁_](?:begin|start)[|｜]>",
            r"<[|｜]tool[▁_]call[▁_]end[|｜]>",
        ),  # DeepSeek, Kimi
        (r"<\|tool_call\|?>", r"<tool_call\|>|<\|/tool_call\|>"),  # Gemma, Granite, Phi
        (r"<start_function_call>", r"<end_function_call>"),
        (r"<\|START_ACTION\|>", r"<\|END_ACTION\|>"),  # Command
        (r"```tool_(?:code|call)", r"```"),  # Gemini
    )
)
_MENTIONED_TAG = regex.compile(rf"<{_CALL_TAG}> [a-z]{{1,20}}[ .,]")
_TAG_AS_A_WORD = regex.compile(
    rf"(?<= )(?:</?{_THOUGHT}>|\[INST\]) (?:tags?|tokens?|blocks?|markers?|and|or)[ .,]"
)
# gpt-oss heads each message with its channel and, for a call, its recipient.
_HEADER = regex.compile(
    r"<\|(?:start|channel)\|>(?:[\w .=-]|<\|(?:channel|constrain)\|>){0,160}<\|message\|>"
)
_MESSAGE_END = regex.compile(r"<\|(?:end|call)\|>|final<\|message\|>|(?P<next><\|(?:start|channel)\|>)")
_WORDS_OF_FINAL = regex.compile(r"assistantfinal|final<\|message\|>")
_TURN = r"(?:<\|(?:im_start|start_header_id|start_of_role)\|>|<start_of_turn>)"
# The model has gone on to write the member's next message, or a tool's result.
_MADE_UP_TURN = regex.compile(rf"{_TURN}(?:user|system|tool)|<[|｜](?i:user|observation)[|｜]>|\[INST\]")
_MADE_UP_RESULT = regex.compile(r"<tool_(?:response|result)>"), regex.compile(r"</tool_(?:response|result)>")
_OWN_TURN = regex.compile(rf"{_TURN}(?:assistant|model)|<\|channel\|>final")
_TOKEN = regex.compile(
    r"<[|｜]/?[\w▁]{1,40}[|｜]>|<(?:/?s|[be]os|pad|(?:start|end)_of_turn|/answer|/final|/function)>"
    rf"|</{_CALL_TAG}>|\[/INST\]"
)
_FENCE = regex.compile(r"(?P<mark>`{3,12})(?P<next>[^`])|(?<![^\n ])(?P<mark>~~~)(?P<next>[\w\n])")
_INLINE_CODE = regex.compile(r"`[^`\n]{1,300}`|``[^`\n][^\n]{0,300}?``")
_DATA = regex.compile(
    r"(?P<next>(?:\[\s{0,20})?\{\s{0,20}[\"'][\w-]{1,40}[\"'] ?:"
    r"|(?<![^\n>])\[[A-Za-z_][\w.]{0,63}\(\w{1,40}=)"
)
_MAY_START = regex.compile(r"[<\[{`~◁]")
_NOT_BLANK = regex.compile(r"\S")
_DATA_SIGN = regex.compile(r"""[][{}()"'\\<]""")


# Each reply needs the same few, and the library is slow to find one that it has compiled before.
_compiled = lru_cache(maxsize=512)(regex.compile)


class TemplateReader:
    """Divides a reply into the text to show and the tool calls that are written in it."""

    def __init__(self, *, tools: Collection[str], wants_json: bool, expect_bare_reasoning: bool) -> None:
        self.calls: list[str] = []
        """As they were written."""
        self.saw_reasoning = False
        self.saw_bare_reasoning = False
        """A closing tag came with no opening one, so all the text before it was reasoning."""
        self._wants_json, self._expect_bare_reasoning = wants_json, expect_bare_reasoning
        self._tools = tools
        self._unread, self._previous = "", "\n"
        self._begun = False
        self._shown: list[str] = []
        self._inside: Literal["prose", "code", "hidden", "call", "data"] = "prose"
        self._end = _THOUGHT_END
        self._body: list[str] = []
        self._brackets = _Brackets()
        self._rules: list[_Rule] = [
            (_THOUGHT_START, partial(self._think, _THOUGHT_END)),
            (_THOUGHT_END, self._end_thought),
            (_MENTIONED_TAG, self._keep),
            *((start, partial(self._enter, "call", end)) for start, end in _CALL_FORMS),
            (_HEADER, self._open_message),
            (_compiled(r"<\|message\|>"), self._open_message),
            (_MADE_UP_TURN, partial(self._enter, "hidden", _NEVER)),
            (_MADE_UP_RESULT[0], partial(self._enter, "hidden", _MADE_UP_RESULT[1])),
            (_OWN_TURN, _drop),
            (_TOKEN, _drop),
            (_FENCE, self._open_fence),
            (_INLINE_CODE, self._keep),
            (_DATA, self._open_data),
            *((_compiled(rf"(?P<next>\[{regex.escape(name)}\()"), self._open_data) for name in tools),
        ]
        self._first_rules = [*self._opening_rules(tools), *self._rules]
        self._rules.insert(0, (_TAG_AS_A_WORD, self._keep))
        self._any_rule = _compiled("|".join(pattern.pattern for pattern, _ in self._rules))

    def feed(self, piece: str, *, last: bool = False) -> str:
        """The text that is settled now."""
        text, at = self._previous + self._unread + piece, 1
        while at < len(text):
            before = at, self._inside
            if self._inside == "prose":
                at = self._read_prose(text, at, last)
            else:
                at = self._read_data(text, at) if self._inside == "data" else self._read_block(text, at, last)
            if (at, self._inside) == before:
                break
        self._previous, self._unread = text[at - 1], text[at:]
        if last:
            self._leave()
        shown, self._shown = "".join(self._shown), []
        return shown

    def _opening_rules(self, tools: Collection[str]) -> list[_Rule]:
        """For what is markup only as the first thing in a reply."""
        rules: list[_Rule] = [
            # Some servers take out the special tokens and leave the words between them.
            (_compiled(r"analysis(?:[A-Z]|<\|message\|>)"), partial(self._think, _WORDS_OF_FINAL)),
            (
                _compiled(r"assistant(?:\n|final|(?P<next><))|<answer>|<final>|functools(?P<next>\[)"),
                _drop,
            ),
        ]
        if tools:
            name = "|".join(map(regex.escape, tools))
            called = rf"\[?(?:{name})\("
            named = rf'(?:<\w{{1,20}}>|\[)?\s{{0,20}}\{{\s{{0,20}}"name": ?"(?:{name})"'
            # Later in a reply, a code block that holds a call is an example.
            fenced = _compiled(rf"```\w{{0,8}}\n(?P<next>{called}|{named})")
            rules.append((fenced, partial(self._enter, "call", _compiled("```"))))
            rules.append((_compiled(rf"(?P<next>{called})"), self._open_data))
        return rules

    def _read_prose(self, text: str, at: int, last: bool) -> int:
        sign = (_MAY_START if self._begun else _NOT_BLANK).search(text, at)
        start = sign.start() if sign else len(text)
        self._show(text[at:start])
        if not sign:
            return start
        rules = self._first_rules
        if self._begun:
            rules = self._rules if self._any_rule.match(text, start, partial=not last) else []
        for pattern, act in rules:
            if found := pattern.match(text, start, partial=not last):
                if found.partial:
                    return start
                act(found)
                return _end_of(found)
        self._show(text[start])
        return start + 1

    def _read_block(self, text: str, at: int, last: bool) -> int:
        found = self._end.search(text, at, partial=not last)
        start = found.start() if found else len(text)
        if self._inside == "code":
            self._show(text[at:start])
        elif self._inside == "call":
            self._body.append(text[at:start])
        if not found or found.partial:
            return start
        if self._inside == "code" and found[0][0] in "`~":
            self._show(found[0])
        self._leave()
        return _end_of(found)

    def _read_data(self, text: str, at: int) -> int:
        end = self._brackets.end(text, at)
        self._body.append(text[at:end])
        if end is None:
            return len(text)
        self._leave()
        return end

    def _show(self, text: str) -> None:
        self._shown.append(text)
        self._begun = self._begun or bool(text.strip())

    def _keep(self, found: _Match) -> None:
        self._show(found[0])

    def _enter(self, block: Literal["code", "hidden", "call"], end: _Pattern, found: _Match) -> None:
        self._inside, self._end = block, end
        # These tags hold the tool's name.
        self._body = [found[0]] if block == "call" and found[0].endswith("=") else []

    def _leave(self) -> None:
        body, self._body = "".join(self._body), []
        if self._inside == "call" or (
            self._inside == "data" and not self._wants_json and is_call(body, self._tools)
        ):
            self.calls.append(body)
        else:
            self._show(body)
        self._inside = "prose"

    def _think(self, end: _Pattern, found: _Match) -> None:
        self.saw_reasoning = True
        self._enter("hidden", end, found)

    def _end_thought(self, _found: _Match) -> None:
        if not self.saw_reasoning:
            self.saw_bare_reasoning, self._begun = True, False
            self._shown, self.calls = [], []
        self.saw_reasoning = True

    def _open_message(self, found: _Match) -> None:
        if recipient := regex.search(r"to=([\w.-]+)", found[0]):
            self._enter("call", _MESSAGE_END, found)
            self._body.append(f"{recipient[1]} ")
        elif "analysis" in found[0] or "commentary" in found[0]:
            self._think(_MESSAGE_END, found)
        elif self._begun:
            self._end_thought(found)

    def _open_fence(self, found: _Match) -> None:
        self._show(found["mark"])
        # Reasoning need not close the blocks that it opens.
        thinking = self._expect_bare_reasoning and not self.saw_reasoning
        end = found["mark"] + (f"|(?P<next>{_THOUGHT_END.pattern})" if thinking else "")
        self._enter("code", _compiled(end), found)

    def _open_data(self, _found: _Match) -> None:
        self._inside, self._brackets = "data", _Brackets()


class _Brackets:
    """Finds the end of a JSON value or a Python call that comes in pieces."""

    def __init__(self) -> None:
        self._depth, self._quote, self._escaped = 0, "", False

    def end(self, text: str, at: int) -> int | None:
        """Where its last bracket closes, or where a tag shows that it never will."""
        escaped = at if self._escaped else -1
        for sign in _DATA_SIGN.finditer(text, at):
            if sign.start() == escaped:
                continue
            if sign[0] == "\\":
                escaped = sign.end()
            elif self._quote:
                self._quote = "" if sign[0] == self._quote else self._quote
            elif sign[0] in "\"'":
                self._quote = sign[0]
            elif sign[0] == "<":
                return sign.start()
            else:
                self._depth += 1 if sign[0] in "[{(" else -1
                if not self._depth:
                    return sign.end()
        self._escaped = escaped == len(text)
        return None


def _end_of(found: _Match) -> int:
    """A group called `next` is looked at, and left to be read."""
    return found.start("next") if found.groupdict().get("next") else found.end()


def _drop(_found: _Match) -> None:
    pass
