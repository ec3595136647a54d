import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.knowledge.passage import Passage
from bots.knowledge.search import keywords
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.spelling import is_typo
from bots.text.words import words_of
from tests.bots.knowledge.search.pages import PAGES, Shelf, passages_of

LANGUAGES = {
    "de": "Die Anträge für den Erholungsurlaub werden von der Abteilung geprüft und nicht verschoben.",
    "fr": "Les congés sont validés par le responsable dans la semaine.",
    "ru": "Заявления на отпуск подписывает руководитель отдела.",
    "zh": "员工每年有二十五天带薪年假。",
    "zh-other": "打印机卡纸时请打开后盖。",
    "ja": "パスワードを忘れた場合は再設定してください。",
    "ko": "출장비는 영수증을 제출하면 지급됩니다.",
    "th": "พนักงานสามารถจอดรถได้ที่ชั้นใต้ดิน",
}


@pytest.mark.parametrize(
    ("question", "page"),
    [
        ("Wer prüft meinen Antrag?", "de"),
        ("Erholungsurlaubsantrag", "de"),
        ("qui valide un conge", "fr"),
        ("Кто подписывает заявление об отпуске?", "ru"),
        ("年假有多少天？", "zh"),
        ("パスワードの再設定", "ja"),
        ("출장비 영수증", "ko"),
        ("จอดรถที่ไหน", "th"),
        ("ＶＰＮ client", "vpn"),
    ],
)
async def test_other_languages_are_found_beside_english_models(models, question, page):
    assert await (await Shelf.of(PAGES | LANGUAGES, *models)).best(question) == page


@pytest.mark.parametrize(
    ("exact", "lookalike"),
    [("--no-cache", "no cache"), ("HTTP_PROXY", "HTTP proxy"), ("1.2.3", "3.2.1"), ("C++", "C"), ("-v", "v")],
)
async def test_an_exact_string_beats_its_parts(exact, lookalike):
    shelf = await Shelf.of({"parts": f"Use {lookalike}.", "exact": f"Use `{exact}` when it is needed."})
    assert await shelf.best(f"{exact}?") == "exact"


@pytest.mark.parametrize("typed", ["pasword", "passwrod", "passsword", "passwerd"])
async def test_a_typo_finds_its_word(typed):
    assert await (await Shelf.of(PAGES)).best(typed) == "password"


@pytest.mark.parametrize(
    ("typed", "meant"), [("cooking", "booking"), ("leave", "leave"), ("print", "paints")]
)
def test_another_word_is_no_typo(typed, meant):
    assert not is_typo(typed, meant)


async def test_a_links_address_is_not_searched():
    shelf = await Shelf.of({"page": "See [the form](https://example.com/zebra)."})
    assert not (await shelf.find("zebra")).hits


async def test_an_update_analyses_only_what_changed_and_forgets_the_old_text(monkeypatch):
    old = SearchIndex(passages_of(PAGES | {"leave": "Everyone gets 20 days."}))
    analysed = []
    monkeypatch.setattr(keywords, "words_of", lambda text: analysed.append(text) or words_of(text))
    shelf = Shelf(SearchIndex(passages_of(PAGES), previous=old))
    assert len(analysed) == 1
    assert await shelf.best("25") == "leave"
    assert not (await shelf.find("20")).hits
    assert await Shelf(old).best("20") == "leave"


WORDS = ["vpn", "holiday", "holidays", "printer", "E-1042", "отпуск", "年假", "the", "!"]
SHELVES = st.lists(st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join), max_size=5)


@settings(max_examples=25, deadline=None)
@given(st.lists(SHELVES, min_size=2, max_size=4))
def test_any_run_of_updates_scores_like_a_fresh_index(versions):
    index = None
    for texts in versions:
        passages = [Passage(document="a.md", position=0, headings=(), text=text) for text in texts]
        index = SearchIndex(passages, previous=index)
    updated, fresh = (
        each.keywords.match(words_of(" ".join(WORDS)), "english", np.ones(len(passages), bool)).scores
        for each in (index, SearchIndex(passages))
    )
    np.testing.assert_allclose(updated, fresh, rtol=1e-5)
