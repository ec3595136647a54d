"""Search time and memory at 10,000 and 100,000 passages, with vectors ready and before reranking.

    python -m benchmarks.search_speed

Where haystack-ai is installed, its in-memory hybrid search is timed beside Walkon's at 10,000. It is no
dependency of Walkon: install both into an environment of their own.
"""

import asyncio
import importlib.util
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import numpy as np

from bots.config.search import SearchSettings
from bots.encoders.embedder import unit_length
from bots.encoders.loading import load_embedder
from bots.knowledge.passage import Passage
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.index import SearchIndex
from bots.text.languages import ENGLISH, FUNCTION_WORDS
from storage.database import Database

SIZES = (10_000, 100_000)
QUESTIONS, RIVAL_QUESTIONS = 200, 30
WORDS_A_PASSAGE, VOCABULARY, DIMENSIONS = 130, 100_000, 384


def synthetic(size):
    """Passages whose words follow Zipf's law, random vectors, and questions made of a passage's words."""
    random = np.random.default_rng(0)
    syllables = [first + second for first in "bcdfghklmnprstvw" for second in "aeiou"]
    invented = ["".join(random.choice(syllables, random.integers(2, 5))) for _ in range(VOCABULARY)]
    words = np.array(sorted(FUNCTION_WORDS[ENGLISH]) + invented, object)
    shares = np.cumsum(1 / np.arange(1, len(words) + 1))
    passages = []
    for number in range(size):
        title, *text = words[np.searchsorted(shares, random.random(WORDS_A_PASSAGE) * shares[-1])]
        passages.append(Passage(document=f"{number}.md", position=0, headings=(title,), text=" ".join(text)))
    questions = [f"how do I {' '.join(passage.text.split()[:8])}" for passage in passages[:QUESTIONS]]
    vectors = [unit_length(random.standard_normal(DIMENSIONS, np.float32)) for _ in range(size)]
    return passages, vectors, questions


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


async def time_searches(index, questions):
    with tempfile.TemporaryDirectory() as scratch:
        database = await Database.open(Path(scratch, "walkon.db"))
        embedder = await load_embedder(SearchSettings(), database, Path(scratch))
        await database.close()
    finder, visible = Finder(embedder, None), np.ones(len(index.passages), bool)
    seconds = []
    # The first round leaves each question's vector in the embedder's memory. The second is timed.
    for question in questions * 2:
        start = time.perf_counter()
        findings = await finder.find(index, visible, question, thorough=False)
        seconds.append(time.perf_counter() - start)
        assert len(findings.hits) == 10
    return seconds[len(questions) :]


def measure_walkon(size):
    passages, vectors, questions = synthetic(size)
    before, start = peak_megabytes(), time.perf_counter()
    index = SearchIndex(passages).with_vectors(vectors)
    building, memory = time.perf_counter() - start, peak_megabytes() - before
    return asyncio.run(time_searches(index, questions)), building, memory


def measure_haystack(size):
    os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
    from haystack import Document
    from haystack.components.joiners import DocumentJoiner
    from haystack.document_stores.in_memory import InMemoryDocumentStore

    passages, vectors, questions = synthetic(size)
    store, joiner = InMemoryDocumentStore(), DocumentJoiner(join_mode="reciprocal_rank_fusion", top_k=10)
    pairs = zip(passages, vectors, strict=True)
    store.write_documents(
        [Document(content=each.searched_text, embedding=row.tolist()) for each, row in pairs]
    )
    seconds = []
    for question, vector in zip(questions[:RIVAL_QUESTIONS], vectors, strict=False):
        start = time.perf_counter()
        joiner.run([store.bm25_retrieval(question), store.embedding_retrieval(vector.tolist())])
        seconds.append(time.perf_counter() - start)
    return seconds


def in_fresh_process(function, size):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, size).result()


def times(seconds):
    return f"median {median(seconds) * 1000:.1f} ms, p95 {quantiles(seconds, n=20)[-1] * 1000:.1f} ms"


def main():
    medians = {}
    for size in SIZES:
        seconds, building, memory = in_fresh_process(measure_walkon, size)
        medians[size] = median(seconds)
        print(f"Walkon, {size:,}: {times(seconds)}; built in {building:.1f} s, peak +{memory:.0f} MB")
    if not importlib.util.find_spec("haystack"):
        print("Haystack is not installed, so it was not measured.")
        return
    seconds = in_fresh_process(measure_haystack, SIZES[0])
    print(
        f"Haystack, {SIZES[0]:,}: {times(seconds)}; {median(seconds) / medians[SIZES[0]]:.0f} times Walkon's"
    )


if __name__ == "__main__":
    main()
