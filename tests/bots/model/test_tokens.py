import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from bots.model.tokens import clip, estimate_tokens


@pytest.fixture(scope="module")
def tokenizer():
    try:
        return Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json"))
    except OSError:
        pytest.skip("the tokenizer cannot be downloaded")


@pytest.mark.parametrize(
    "text",
    [
        "Everyone gets twenty-five days of paid leave a year, and may carry five of them into the next.",
        "Laptops are replaced every three years, or sooner if they break.",
        "Urlaubsanträge müssen spätestens zwei Wochen vorher bei der Personalabteilung eingereicht werden.",
        "Каждый сотрудник получает двадцать пять дней оплачиваемого отпуска в год.",
        "每位员工每年有二十五天带薪假期，其中五天可以结转到下一年。",
        "for (let i = 0; i < rows.length; i++) {\n    total += rows[i].unitPrice * 1.19;\n}",
        "2031-04-17 09:41:07 10.20.30.40 4096 0.8731",
    ],
    ids=["english", "short words", "german", "russian", "chinese", "code", "digits"],
)
def test_the_estimate_errs_high_but_not_wildly(tokenizer, text):
    real = len(tokenizer.encode(text).ids)
    assert real <= estimate_tokens(text) <= 2 * real


@given(st.text(), st.integers(-5, 50))
def test_clipped_text_fits_and_is_a_start_of_the_text(text, tokens):
    clipped = clip(text, tokens)
    assert estimate_tokens(clipped) <= max(tokens, 0)
    assert text.startswith(clipped.removesuffix("…"))
