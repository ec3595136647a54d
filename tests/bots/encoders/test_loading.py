import asyncio
import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer, models, pre_tokenizers

from bots.config.search import SearchSettings
from bots.encoders.files import locate
from bots.encoders.loading import load_embedder, load_reranker

WORDS = ["[UNK]", "[PAD]", "query", "passage", ":", "red", "green", "blue"]
WIDTH, HEADS = 32, 4
LINEAR = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
LINEAR += ["intermediate.dense", "output.dense"]


@pytest.fixture(autouse=True)
def graphs_in_a_scratch_cache(request, tmp_path, monkeypatch):
    """One for all these tests, so that the same model is converted once."""
    if "default" not in request.node.name:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "graph-cache"))


def write_model(folder, model_type="bert", seed=0):
    """One layer with random weights."""
    random = np.random.default_rng(seed)
    shapes = {
        f"embeddings.{name}_embeddings.weight": (rows, WIDTH)
        for name, rows in (("word", len(WORDS)), ("position", 20), ("token_type", 2))
    }
    for name in LINEAR:
        shapes |= {f"encoder.layer.0.{name}.weight": (WIDTH, WIDTH), f"encoder.layer.0.{name}.bias": WIDTH}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{name}.LayerNorm.weight": WIDTH, f"{name}.LayerNorm.bias": WIDTH}
    weights = {
        name: random.normal(name.endswith("LayerNorm.weight"), 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    folder.mkdir(exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": model_type, "hidden_act": "gelu", "hidden_size": WIDTH, "pad_token_id": 1}
    config |= {"num_hidden_layers": 1, "num_attention_heads": HEADS, "max_position_embeddings": 20}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({word: id for id, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return weights


def reference_states(weights, text, first_position=0):
    """The same network in plain numpy."""

    def linear(states, name):
        return states @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def normalise(states, name):
        standard = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [WORDS.index(word) for word in text.split()]
    words, positions, segments = (
        weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
    )
    states = normalise(words[ids] + positions[first_position:][: len(ids)] + segments[0], "embeddings")
    heads = zip(*(np.split(linear(states, name), HEADS, 1) for name in LINEAR[:3]), strict=True)
    mixed = np.hstack([softmax(q @ k.T / np.sqrt(WIDTH / HEADS), 1) @ v for q, k, v in heads])
    states = normalise(states + linear(mixed, "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = linear(states, "intermediate.dense")
    narrow = linear(wide * (1 + erf(wide / np.sqrt(2))) / 2, "output.dense")
    return normalise(states + narrow, "encoder.layer.0.output")


def assert_parallel(vector, expected):
    assert vector @ expected / np.linalg.norm(expected) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize(("model_type", "first_position"), [("bert", 0), ("xlm-roberta", 2)])
async def test_a_folder_of_safetensors_gives_the_networks_vectors(
    tmp_path, database, model_type, first_position
):
    weights = write_model(tmp_path / "mine", model_type)
    embedder = await load_embedder(SearchSettings(embedder="mine"), database, tmp_path)
    expected = reference_states(weights, "red green blue", first_position).mean(0)
    assert_parallel(await embedder.embed_query("red green blue"), expected)
    assert len(await embedder.embed_query("red " * 500)) == WIDTH


async def test_pooling_and_prefixes_come_from_the_models_files_and_name(tmp_path, database):
    weights = write_model(tmp_path / "e5-tiny")
    (tmp_path / "e5-tiny/1_Pooling").mkdir()
    (tmp_path / "e5-tiny/1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    embedder = await load_embedder(SearchSettings(embedder="e5-tiny"), database, tmp_path)
    assert_parallel(await embedder.embed_query("red"), reference_states(weights, "query : red")[0])
    assert_parallel((await embedder.embed(["red"]))[0], reference_states(weights, "passage : red")[0])


async def test_new_weights_under_the_same_name_get_a_new_id(tmp_path, database):
    ids = set()
    for seed in (0, 1):
        write_model(tmp_path / "mine", seed=seed)
        ids.add((await load_embedder(SearchSettings(embedder="mine"), database, tmp_path)).id)
    assert len(ids) == 2


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("tokenizer.json", None, "needs config.json, tokenizer.json"),
        ("config.json", '{"model_type": "mpnet"}', "type mpnet needs an ONNX file"),
        ("model.onnx", "not a graph", "could not be read"),
    ],
)
async def test_a_broken_model_is_named_with_the_cause(tmp_path, database, caplog, file, content, cause):
    write_model(tmp_path / "mine")
    path = tmp_path / "mine" / file
    path.write_text(content) if content else path.unlink()
    assert await load_embedder(SearchSettings(embedder="mine"), database, tmp_path) is None
    [warning] = caplog.messages
    assert "mine" in warning and cause in warning


async def test_a_missing_folder_is_not_taken_for_a_hub_name(tmp_path, database, caplog):
    assert await load_embedder(SearchSettings(embedder="./models/mine"), database, tmp_path) is None
    assert "neither a folder nor a hub name" in caplog.text


@pytest.mark.parametrize("off", ["off", False])
async def test_off_loads_nothing_and_says_nothing(tmp_path, database, caplog, off):
    settings = SearchSettings(embedder=off, reranker=off)
    assert await load_embedder(settings, database, tmp_path) is None
    assert await load_reranker(settings, tmp_path) is None
    assert not caplog.messages


async def test_the_default_reranker_matches_its_model_card(tmp_path):
    reranker = await load_reranker(SearchSettings(), tmp_path)
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    assert await reranker.score("How many people live in Berlin?", passages) == pytest.approx(
        [8.607, -4.320], abs=0.5
    )


async def test_the_default_embedder_is_refused_as_a_reranker(tmp_path, caplog):
    assert await load_reranker(SearchSettings(reranker=SearchSettings().embedder), tmp_path) is None
    assert "not a cross-encoder" in caplog.text


async def test_a_default_vector_does_not_depend_on_its_batch(tmp_path, database):
    embedder = await load_embedder(SearchSettings(), database, tmp_path)
    batch = await embedder.embed(["My VPN drops.", "Holidays are booked in the calendar. " * 30])
    np.testing.assert_allclose(batch[0], await embedder.embed_query("My VPN drops."), atol=1e-6)


LOAD = """
import asyncio, pathlib
from bots.encoders.loading import load_reranker, SearchSettings
print(asyncio.run(load_reranker(SearchSettings(), pathlib.Path())) is not None)
"""


@pytest.mark.parametrize("cached", [True, False])
async def test_without_a_hub_the_default_comes_from_the_cache_or_is_given_up(tmp_path, cached):
    await asyncio.to_thread(locate, SearchSettings().reranker, tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "127.0.0.1"}
        environment = os.environ | hub | ({} if cached else {"HF_HUB_CACHE": str(tmp_path)})
        result = subprocess.run([sys.executable, "-c", LOAD], env=environment, capture_output=True, text=True)
    assert result.stdout.strip() == str(cached)
    assert result.stderr.count("could not be downloaded") == len(result.stderr.splitlines()) == (not cached)
