import pytest

from bots.knowledge.passage import Passage
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.parts import joined, parts_of
from bots.text.sentences import sentences_of
from tests.bots.knowledge.search.pages import PAGES, Shelf, exchange, page_of

FILLER = (
    "The building dates from 1931 and was a textile mill. Its windows were restored by a local firm.\n\n"
    "Plants are watered by the facilities team. Paintings in the hall are on loan from the city museum.\n\n"
    "Lost property is kept behind reception for a month, and then given to charity.\n\n"
    "The courtyard was paved in the eighties, and a fountain was added for the centenary of the street.\n\n"
    "Swifts nest under the eaves each summer, and leave again for the south when the nights draw in.\n\n"
    "A plaque by the gate names the architect.\n\n"
)
STEPS = "1. Open the lid.\n2. Take out the old cartridge.\n3. Push the new toner in until it clicks."
HEADER = "| Item | Limit |\n| --- | --- |\n"


async def quoted(models, text, question):
    return await (await Shelf.of({"office": f"# Office\n\n{text}"}, *models)).quote(question)


async def test_only_the_sentence_that_answers_is_quoted_with_its_exception(any_models):
    rule = "Bicycles are stored in the basement. However, electric ones must stay outside."
    quotation = await quoted(any_models, FILLER + rule, "where are bicycles stored?")
    assert (quotation.text, quotation.whole) == (rule, False)


async def test_a_sentence_that_points_back_brings_the_one_before(any_models):
    rule = "There is a gym on the roof. It closes at midnight."
    assert (await quoted(any_models, FILLER + rule, "what closes at midnight?")).text == rule


async def test_steps_come_whole_with_their_introduction(any_models):
    text = f"When the light blinks:\n\n{STEPS}"
    assert (await quoted(any_models, FILLER + text, "replace the toner cartridge")).text == text


async def test_a_table_row_comes_with_its_header(any_models):
    rows = ["| Taxi | 30 euros |", "| Hotel | 140 euros |", "| Lunch | 15 euros |"]
    quotation = await quoted(any_models, HEADER + "\n".join(rows), "what is the limit for a hotel?")
    assert quotation.text == HEADER + rows[1]


async def test_a_command_comes_with_the_sentence_that_introduces_it(any_models):
    text = "To mount the shared drive, run:\n\n```sh\nsudo attach /srv\n\nls /srv\n```"
    assert (await quoted(any_models, FILLER + text, "how do I mount the shared drive?")).text == text


async def test_an_error_code_gets_its_own_sentence(any_models):
    quotation = await (await Shelf.of(PAGES, *any_models)).quote("I get E-1024")
    assert quotation.text == "Error E-1024 means that the licence limit was reached."


async def test_a_question_that_matches_the_heading_gets_the_section(any_models):
    quotation = await (await Shelf.of(PAGES, *any_models)).quote("installing the VPN")
    assert quotation.whole and quotation.text == quotation.passages[0].text
    assert quotation.text.startswith("1. Download")


async def test_a_short_section_is_quoted_whole(any_models):
    text = FILLER[: FILLER.index("The courtyard")] + "Bicycles are stored in the basement."
    quotation = await quoted(any_models, text, "where are bicycles stored?")
    assert (quotation.text, quotation.whole) == (text, True)


async def test_a_next_paragraph_that_goes_on_is_quoted_too():
    rule = "Some visitors arrive with bicycles.\n\nIn that case, open the basement for them."
    assert (await quoted((), FILLER + rule, "visitors with bicycles")).text == rule


async def test_asking_which_there_are_gets_the_list_and_not_only_a_remark_on_it(any_models):
    table = (
        "We close on these:\n\n| Day | Date |\n| --- | --- |\n| May Day | 1 May |\n| Midsummer | 24 June |"
    )
    page = f"# Holidays\n\n{table}\n\nIf one is a Sunday, the company observes it on the Monday.\n\n{FILLER}"
    shelf = await Shelf.of({"leave": page}, *any_models)
    assert (await shelf.quote("which holidays does the company observe?")).text.startswith(table)


async def test_the_tail_of_a_long_procedure_gives_only_the_step_that_answers():
    steps = ["8. Return the key to reception.", "9. " + FILLER.replace("\n\n", " ")]
    passage = Passage(document="a.md", position=1, headings=("Office",), text="\n".join(steps))
    assert (await Shelf(SearchIndex([passage])).quote("return the key")).text == steps[0]


async def test_a_curt_special_case_comes_with_the_general_rule(models):
    page = (
        "# Mail\n## Suspicious mail\nIf you get a suspicious email, forward it to the security team.\n"
        "## Spam folder\nIf you get a suspicious email in your spam folder, ignore it."
    )
    text = (await (await Shelf.of({"mail": page}, *models)).quote("I got a suspicious email")).text
    assert "ignore it" in text and "forward it" in text


async def test_a_chinese_sentence_is_quoted_alone():
    text = "大楼建于一九三一年，原来是一家纺织厂。" * 15 + "\n\n自行车请停在地下室。"
    assert (await quoted((), text, "自行车停在哪里？")).text == "自行车请停在地下室。"


async def test_a_list_is_fetched_from_the_next_passage_when_its_introduction_answers():
    passages = [
        Passage(document="a.md", position=position, headings=("Office",), text=text)
        for position, text in enumerate(["To fix faded printing:", STEPS])
    ]
    assert (await Shelf(SearchIndex(passages)).quote("faded printing")).text.endswith(STEPS)


async def test_sources_are_the_passages_that_answer_and_no_others(models):
    pages = PAGES | {"leave-canada": "# Holidays\nEveryone in Canada gets 20 days of paid holiday a year."}
    quotation = await (await Shelf.of(pages, *models)).quote("how many days of paid holiday a year?")
    assert {page_of(passage) for passage in quotation.passages} == {"leave", "leave-canada"}
    assert all(passage.text in quotation.text for passage in quotation.passages)


@pytest.mark.parametrize(
    "pointer", ["For more, see the [bicycle page](https://example.com/b).", "See also the bicycle rules."]
)
async def test_a_quotation_does_not_end_by_pointing_elsewhere(any_models, pointer):
    rule = "Bicycles are stored in the basement."
    assert (await quoted(any_models, f"{rule} {pointer}", "where are bicycles stored?")).text == rule


async def test_the_rule_comes_before_its_caveat(any_models):
    rule = "Everyone may park in the yard. Vans that park there overnight need a permit."
    assert (await quoted(any_models, FILLER + rule, "park a van overnight, permit?")).text == rule


@pytest.mark.parametrize("between", ["", "## Solution\n\n"], ids=["same section", "next section"])
async def test_a_pasted_error_gets_its_fix_and_not_itself(any_models, between):
    error = "```\nspooler fault: queue file is held by another process\n```"
    fix = "Restart the machine, and wait until the light stays green."
    page = f"## Symptom\n\nYou may see this:\n\n{error}\n\n{between}{fix}"
    text = (await quoted(any_models, page, f"help\n{error}")).text
    assert fix in text
    assert "spooler fault" not in text


async def test_a_follow_up_on_another_case_gets_that_cases_passage(any_models):
    guests = "The wifi password for guests is printed on the visitor pass."
    staff = "Staff sign in to the wifi with their work account."
    shelf = await Shelf.of(PAGES | {"wifi": f"# Wifi\n## Guests\n{guests}\n## Staff\n{staff}"}, *any_models)
    quotation = await shelf.quote("and for staff?", history=exchange("wifi password for guests?", guests))
    assert quotation.text == staff


async def test_a_follow_up_never_gets_the_same_quotation_but_the_same_question_does(any_models):
    shelf, question = await Shelf.of({"leave": PAGES["leave"]}, *any_models), "how many days of holiday?"
    first = await shelf.quote(question)
    said = exchange(question, first.text)
    assert await shelf.quote("and is that holiday paid?", history=said) is None
    assert await shelf.quote(question, history=said) == first


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Dr. Lee, e.g. by mail.", "She replies daily!", "Is that quick?"],
        ["Run `a. B` first.", "See [Part 1. Basics](https://example.com/a).", "**Stop. Think.**"],
        ["Es gilt seit dem 3. Mai 2020, z. B. Montags.", "Version 1.2 ist alt."],
    ],
)
def test_sentences_do_not_end_inside_abbreviations_code_or_links(sentences):
    assert sentences_of(" ".join(sentences)) == sentences


def test_all_parts_together_are_the_passage_and_a_gap_is_marked():
    text = f"One. Two.\nThree.\n\n- a\n  - b\n- c\n\n> Note. Well.\n\n{HEADER}| x | y |\n\n```\nz\n```"
    parts = parts_of(text)
    assert joined(parts, range(len(parts))) == text
    assert joined(parts, [0, 2]) == "One. … Three."
