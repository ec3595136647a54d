import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from adapters.slack import blocks, markup, mrkdwn
from bots.chat.outbound import Field, Form, Post, Source, Speaker
from bots.text.formatting import plain
from bots.wording.lines import PlatformLines
from tests.fakes.slack import rules

PIECES = [
    *"<>@!|`*#\\\n &[]()./x",
    *["<!here>", "<@U1>", "<!subteam^S1|@ops>", "@channel", "everyone", "here", "U1", "&lt;", "**", "```"],
    *["https://e.com", "<https://e.com|", "](", "\n|-|-|\n", "# "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
thorough = settings(max_examples=200, deadline=None)


@thorough
@given(texts, st.sampled_from([0, 3_590]))
def test_no_text_in_a_post_can_notify(text, padding):
    post = Post(
        text="x" * padding + text,
        speaker=Speaker(persona="it", name=text),
        sources=(Source(document="d", title=text, url=f"https://e.com/{text}"),),
        notes=(text,),
    )
    for part in blocks.split(post):
        content = blocks.content(part, PlatformLines(), name_header=True)
        rules.check_blocks(content["blocks"])
        assert rules.notified_by(content["text"], content["blocks"]) == set()


@thorough
@given(texts)
def test_no_chunking_of_a_stream_can_notify(text):
    shown = ""
    for end in range(len(text) + 1):
        grown = markup.guarded(markup.settled(text[:end]))
        assert rules.mentioned(grown) == set()
        if grown.startswith(shown):
            assert rules.mentioned(markup.defuse(grown[len(shown) :])) == set()
            shown = grown


@given(texts)
@settings(max_examples=30, deadline=None)
def test_a_form_holds_nothing_that_slack_reads_as_markup(text):
    form = Form(id="f", title=text, fields=(Field(name="a", label=text, value=text),))
    view = blocks.modal(form, PlatformLines(), state="")
    rules.check_view(view)
    assert rules.notified_by("", view) == set()
    assert view["blocks"][0]["element"].get("initial_value", "") == text


def test_code_is_left_as_written():
    code = "```html\n<!DOCTYPE html>\n<a href='?a&b'>\n```"
    assert markup.guarded(f"<name> < 3\n{code}") == f"&lt;name> < 3\n{code}"


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("*bold* _it_ ~gone~ 2*3*4", "**bold** _it_ ~~gone~~ 2*3*4"),
        ("a &lt; b &amp;&amp; &amp;lt;", "a < b && &lt;"),
        (
            "<https://e.com/?a=1&amp;b=2|guide> <https://e.com>",
            "[guide](https://e.com/?a=1&b=2) https://e.com",
        ),
        ("<http://e.com|e.com> <mailto:a@e.com|a@e.com>", "e.com a@e.com"),
        ("<@U1> <@U2> <#C1|it> <!here> <!subteam^S1|@ops>", "@Ann @U2 #it @here @ops"),
        ("see ```*a* &lt;b&gt;``` and `*c*`", "see \n```\n*a* <b>\n```\n and `*c*`"),
        ("• one\n• two", "- one\n- two"),
    ],
)
def test_slacks_markup_becomes_markdown(sent, meant):
    assert mrkdwn.as_markdown(sent, {"@U1": "Ann"}) == meant


def test_an_angle_that_is_escaped_already_shows_as_itself():
    shown = MarkdownIt().render(markup.guarded(plain("List<String>")))
    assert html.unescape(shown) == "<p>List<String></p>\n"
