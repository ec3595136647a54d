import html

from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.lengths import utf16_length
from adapters.splitting import split_markdown, tables_as_text

LINK = "[the VPN guide. Read it](https://example.com/a_(b))"
HEADER = "| Plan | Days | Notes |\n| --- | ---: | --- |\n"


def squeezed(text):
    return "".join(text.split())


def test_short_text_is_untouched_and_blank_text_has_no_parts():
    assert split_markdown("  a\n\nb ", 10) == ["  a\n\nb "]
    assert split_markdown(" \n", 10) == split_markdown(" \n" * 20, 10) == []


def test_cuts_prefer_paragraphs_then_lines_then_sentences_then_words():
    assert split_markdown("One two three\n\nFour\nfive six seven", 25)[0] == "One two three"
    assert split_markdown("One two three\nFour. Five six seven", 25)[0] == "One two three"
    assert split_markdown("One two three. Four five six seven", 25)[0] == "One two three."
    assert split_markdown("One two three four five six seven", 25)[0] == "One two three four five"


def test_a_heading_stays_with_its_text():
    parts = split_markdown("Some opening words.\n\n## VPN\n\nRestart the client.", 35)
    assert parts == ["Some opening words.", "## VPN\n\nRestart the client."]


def test_a_long_fence_is_closed_and_reopened_with_every_line_intact():
    lines = [f"    print({n})  # a. b" if n % 7 else "" for n in range(1, 200)]
    parts = split_markdown("```python\n" + "\n".join(lines) + "\n```", 2000)
    assert len(parts) == 2
    assert all(part.startswith("```python\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


def test_blank_lines_at_the_edges_of_a_fence_get_no_part_of_their_own():
    for limit in range(30, 70):
        parts = split_markdown("```py\n\n\n" + "z" * 50 + "\n\n\n```", limit)
        assert all(part.startswith("```py\n") and "z" in part and part.endswith("\n```") for part in parts)


def test_a_fence_inside_a_longer_fence_does_not_end_it():
    parts = split_markdown("````md\n```\n" + "line\n" * 30 + "```\n````", 80)
    assert all(part.startswith("````md\n") and part.endswith("\n````") for part in parts)


def test_a_long_table_repeats_its_header():
    rows = [f"| plan {n} | {n} | none |" for n in range(30)]
    parts = split_markdown(HEADER + "\n".join(rows), 200)
    assert all(part.startswith(HEADER) for part in parts)
    assert [row for part in parts for row in part.split("\n")[2:]] == rows


def test_length_is_counted_as_the_platform_counts_it():
    assert split_markdown("😀" * 6, 4) == ["😀😀"] * 3
    assert split_markdown("& & & &", 11, lambda text: len(html.escape(text))) == ["& &", "& &"]


@settings(deadline=None, database=None)
@given(st.text("ab `~|-\n.[]()#*😀。", max_size=300), st.integers(2, 60))
def test_any_text_fits_and_nothing_is_lost(text, limit):
    parts = split_markdown(text, limit)
    assert all(part.strip() and utf16_length(part) <= limit for part in parts)
    shown = iter("".join(parts))
    assert all(character in shown for character in squeezed(text))


prose = st.lists(st.sampled_from(["word", "End.", "😀", "x" * 90, LINK, "\n"]), min_size=1).map(" ".join)
code = st.lists(st.sampled_from(["", "  y = 1", "z" * 150]), min_size=1).map("\n".join)


@settings(deadline=None, database=None)
@given(st.lists(prose | code.map("```py\n{}\n```".format), min_size=1).map("\n\n".join), st.integers(70, 200))
def test_fences_stay_balanced_links_stay_whole_and_nothing_is_added(text, limit):
    def content(markdown):
        return squeezed(markdown.replace("```py", "").replace("```", ""))

    parts = split_markdown(text, limit)
    assert all(part.count("```") == 2 * part.count("```py") for part in parts)
    assert sum(part.count(LINK) for part in parts) == text.count(LINK)
    assert content("\n".join(parts)) == content(text)


def test_a_table_becomes_a_list_with_every_cell():
    table = HEADER + "| Basic | 20 | `a|b` or c \\| d |\n| Plus | | [more](https://example.com) | extra |\n"
    assert tables_as_text(f"Before\n\n{table}\nAfter") == (
        "Before\n\n**Plan · Days · Notes**\n"
        "- **Basic** — Days: 20 · Notes: `a|b` or c | d\n"
        "- **Plus** — Notes: [more](https://example.com) · extra\n\nAfter"
    )


def test_two_columns_need_no_labels():
    assert tables_as_text("Plan | Days\n-|-\nBasic | 20") == "**Plan · Days**\n- **Basic** — 20"


def test_what_only_looks_like_a_table_is_left_alone():
    for text in (f"```\n{HEADER}| a | b | c |\n```", "a | b\n---\nc | d"):
        assert tables_as_text(text) == text
