import pytest

from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from bots.knowledge.search.amounts import states_amount
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.index import SearchIndex
from tests.bots.knowledge.search.pages import PAGES, Shelf, exchange, page_of
from tests.fakes.embeddings import FakeEmbeddings

ABOUT_VPN = exchange("what is the VPN for?", "The VPN connects your laptop to the company network from home.")
ABOUT_JAMS = exchange("the printer has a paper jam", "Open the rear tray and pull the paper out slowly.")


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("how many days of holiday do I get?", "leave"),
        ("how do I reset my pasword", "password"),
        ("E-1042", "vpn"),
        ("what does --dry-run do?", "backup"),
    ],
)
async def test_what_the_pages_answer_is_answered(any_models, question, page):
    findings = await (await Shelf.of(PAGES, *any_models)).find(question)
    assert findings.answers and findings.plausible
    assert page_of(findings.hits[0].passage) == page


@pytest.mark.parametrize("pages", [PAGES, {"vpn": PAGES["vpn"]}], ids=["five pages", "one page"])
@pytest.mark.parametrize("thorough", [True, False])
async def test_another_subject_is_not_even_plausible(any_models, pages, thorough):
    shelf = await Shelf.of(pages, *any_models)
    for history in ((), ABOUT_VPN):
        for question in ("best pizza dough?", "who painted the Mona Lisa"):
            findings = await shelf.find(question, history=history, thorough=thorough)
            assert not findings.answers and not findings.plausible


async def test_an_unlisted_error_code_is_not_answered_with_another(any_models):
    assert not (await (await Shelf.of(PAGES, *any_models)).find("what does error E-7733 mean?")).answers


async def test_how_much_is_answered_only_by_a_passage_with_an_amount(models):
    page = "# Desk allowance\nThe desk allowance is paid with your salary, since March 3, 2020.\n"
    question = "how much is the desk allowance?"
    without = await (await Shelf.of({"desk": page}, *models)).find(question)
    found = await (await Shelf.of({"desk": page + "## Terms\nThe payment is $240."}, *models)).find(question)
    assert "$240" in found.hits[0].passage.text and found.answers
    assert without.confidence < found.confidence


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("It costs $2020.", True),
        ("Allow an hour.", True),
        ("Leave is unlimited.", True),
        ("1. Open the lid.", False),
        ("It changed on April 1, 2021.", False),
        ("Model 4 is in [the shop](https://example.com/77).", False),
    ],
)
def test_dates_steps_and_the_questions_own_numbers_are_no_amounts(text, states):
    assert states_amount(text, "how much is model 4?") is states


async def test_a_terse_message_is_surer_of_a_passage_that_stands_out(models):
    alone, among_equals = PAGES, PAGES | {"copy": PAGES["leave"]}
    sure, unsure = [await (await Shelf.of(each, *models)).find("vacation") for each in (alone, among_equals)]
    assert sure.confidence > unsure.confidence + 0.05


async def test_other_words_for_the_same_thing_are_found(models):
    assert await (await Shelf.of(PAGES, *models)).best("vacation allowance") == "leave"


@pytest.mark.parametrize(("history", "page"), [(ABOUT_VPN, "vpn"), (ABOUT_JAMS, "printer")])
async def test_a_follow_up_stays_on_the_subject_even_after_thanks(any_models, history, page):
    shelf = await Shelf.of(PAGES, *any_models)
    for said in (history, history + exchange("thanks", "You're welcome.")):
        best = (await shelf.find("how do I install it?", history=said)).hits[0].passage
        assert (page_of(best), best.headings[-1]) == (page, "Installing")


async def test_a_new_subject_leaves_the_old_one(any_models):
    shelf = await Shelf.of(PAGES, *any_models)
    assert await shelf.best("I forgot my password", history=ABOUT_VPN) == "password"


async def test_the_question_at_the_end_of_a_pasted_log_is_read(models):
    message = "12:00:01 worker idle\n" * 2000 + "How do I reset my password?"
    assert await (await Shelf.of(PAGES, *models)).best(message) == "password"


async def test_hidden_passages_leave_no_trace_in_hits_or_scores(any_models):
    secret = {"secret": "# Holidays\nDirectors get 40 days of paid holiday a year, and a sabbatical."}
    with_secret, without = await Shelf.of(PAGES | secret, *any_models), await Shelf.of(PAGES, *any_models)
    for question in ("how many days of holiday do directors get?", "sabatical"):
        seen, expected = await with_secret.find(question, hidden=["secret"]), await without.find(question)
        assert [hit.passage for hit in seen.hits] == [hit.passage for hit in expected.hits]
        assert [hit.score for hit in seen.hits] == pytest.approx([hit.score for hit in expected.hits])
        assert seen.confidence == pytest.approx(expected.confidence)


async def test_a_passage_is_found_before_it_has_a_vector(models):
    shelf = await Shelf.of(PAGES, *models)
    pairs = zip(shelf.index.passages, shelf.index.vectors, strict=True)
    shelf.index = shelf.index.with_vectors(
        [None if page_of(each) == "backup" else row for each, row in pairs]
    )
    assert await shelf.best("how do I run the backup tool?") == "backup"
    assert await shelf.best("vacation allowance") == "leave"


async def test_nothing_to_search_or_to_search_for_finds_nothing(models):
    shelf = await Shelf.of(PAGES, *models)
    empty = Shelf(SearchIndex([]).with_vectors([]), Finder(*models))
    results = [await empty.find("vpn"), await shelf.find("vpn", hidden=PAGES), await shelf.find(" ?! ")]
    assert not any(findings.hits or findings.plausible for findings in results)


async def test_hits_are_limited_and_in_order(models):
    hits = (await (await Shelf.of(PAGES, *models)).find("install \ud83d", limit=3)).hits
    assert len(hits) == 3 and hits[0].score >= hits[1].score >= hits[2].score


async def test_a_clear_case_is_not_reranked_for_a_chat_model(models, monkeypatch):
    shelf = await Shelf.of(PAGES, *models)
    monkeypatch.setattr(models[1], "score", None)
    assert (await shelf.find("how do I reset my password?", thorough=False)).plausible


async def test_a_long_story_is_reranked_only_before_it_gets_a_quotation(models, monkeypatch):
    shelf = await Shelf.of(PAGES, *models)
    story = "I forgot my password, and my account is locked, so I need to reset the password. " * 7
    quoted = await shelf.find(f"{story}How do I reset my password?")
    assert (quoted.means, quoted.contenders[0].passage.document.count("password")) == ("both", 1)

    monkeypatch.setattr(models[1], "score", None)
    story = "Sorry for the long message, but nobody on my team could tell me and I am new here. " * 7
    unsure = await shelf.find(f"{story}Does the password rule hold for the bicycle shed?")
    assert unsure.contenders and not unsure.answers


@pytest.mark.parametrize("fault", [{"fails_after": 0}, {"width": 32}], ids=["down", "another model"])
async def test_keywords_carry_on_when_the_embeddings_server_fails(database, tmp_path, caplog, fault):
    async with FakeEmbeddings() as server:
        embedder = await load_embedder(SearchSettings(embedder=server.settings()), database, tmp_path)
        shelf = await Shelf.of(PAGES, embedder)
        vars(server).update(fault)
        assert [await shelf.best(text) for text in ("paper jam", "reset password")] == ["printer", "password"]
        await embedder.close()
    assert caplog.text.count("Searching without the embedder") == 1
