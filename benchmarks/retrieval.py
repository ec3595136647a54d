"""Retrieval and abstention through `walkon search` and `ask`, with default settings and no chat model.

    python -m benchmarks.retrieval DATA [--work DIR] [--sets NAME ...] [--keywords-only]

DATA holds one folder for each set, as docs/benchmarks.md describes. The five-page set is always added.
"""

import argparse
import asyncio
import re
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np
import Stemmer
import yaml
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from benchmarks.jsonl import as_requests, read_lines, walkon
from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from storage.database import Database

FIVE_PAGES = Path(__file__).parent / "data" / "five-pages"
SOURCES_READ = 3


def write_bot(folder, corpus, search):
    """The folder's database is kept, with its embeddings."""
    for name in ("knowledge", "personas"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "walkon.yaml").write_text(yaml.safe_dump({"search": search}))
    (folder / "personas" / "guide.yaml").write_text("knowledge: [knowledge]\n")
    for row in corpus:
        heading = f"# {row['title']}\n\n" if row["title"] else ""
        (folder / "knowledge" / f"{row['id']}.md").write_text(heading + row["text"], encoding="utf-8")


def ids(results):
    return list(dict.fromkeys(Path(result["document"]).stem for result in results))


def hit_rates(rankings, queries):
    pairs = [(ranked, set(row["relevant"])) for ranked, row in zip(rankings, queries, strict=True)]
    rates = [mean(not wanted.isdisjoint(ranked[:k]) for ranked, wanted in pairs if wanted) for k in (1, 5)]
    return "{:.3f} / {:.3f}".format(*rates)


def abstention(sources, queries):
    """`sources`: for each query the documents cited, or None where it was not answered."""
    pairs = [(cited, set(row["relevant"])) for cited, row in zip(sources, queries, strict=True)]
    answered = mean(not wanted.isdisjoint((cited or [])[:SOURCES_READ]) for cited, wanted in pairs if wanted)
    declined = mean(cited is None for cited, wanted in pairs if not wanted)
    return (answered + declined) / 2, answered, declined


def bm25(documents, questions):
    stemmer = Stemmer.Stemmer("english")
    vectorizer = CountVectorizer(analyzer=lambda text: stemmer.stemWords(re.findall(r"\w+", text.lower())))
    counts = vectorizer.fit_transform(documents).astype(float).tocoo()
    lengths = np.bincount(counts.row, counts.data, len(documents))
    holders = np.bincount(counts.col)
    rarity = np.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
    damping = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())
    counts.data = rarity[counts.col] * counts.data * 2.2 / (counts.data + damping[counts.row])
    return ((vectorizer.transform(questions) > 0) @ counts.T).toarray()


async def cosines(folder, documents, questions):
    database = await Database.open(folder / "baselines.db")
    try:
        embedder = await load_embedder(SearchSettings(), database, folder)
        return await embedder.embed(questions, as_queries=True) @ (await embedder.embed(documents)).T
    finally:
        await database.close()


def baselines(folder, corpus, queries):
    """Scores of each whole document for each query."""

    def standard(scores):
        return (scores - scores.mean(1, keepdims=True)) / (scores.std(1, keepdims=True) + 1e-9)

    def reciprocal_rank(scores):
        return 1 / (61 + (-scores).argsort(1).argsort(1))

    def both(texts):
        return bm25(documents, texts), asyncio.run(cosines(folder, documents, texts))

    documents = [f"{row['title']}\n{row['text']}".strip() for row in corpus]
    questions = [row["text"] for row in queries]
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(documents)
    keywords, meanings = both(questions)
    blend = 0.4 * standard(keywords) + 0.6 * standard(meanings)
    old_keywords, old_meanings = both(
        [" ".join(turn["text"] for turn in row["history"][-2:]) for row in queries]
    )
    has_history = np.array([[bool(row["history"])] for row in queries])
    return {
        "TF-IDF": (tfidf.transform(questions) @ tfidf.transform(documents).T).toarray(),
        "BM25, English stems": keywords,
        "Embeddings": meanings,
        "Rank fusion of both": reciprocal_rank(keywords) + reciprocal_rank(meanings),
        "Sum of z-scores": blend,
        "The same, with the last two turns": blend
        + has_history * (0.2 * standard(old_keywords) + 0.3 * standard(old_meanings)),
    }


def measure(source, folder, search):
    corpus, queries = read_lines(source / "corpus.jsonl"), read_lines(source / "queries.jsonl")
    write_bot(folder, corpus, search)
    scores = baselines(folder, corpus, queries)
    rankings = {
        name: [[corpus[place]["id"] for place in row] for row in (-matrix).argsort(1)[:, :5]]
        for name, matrix in scores.items()
    }
    answerable = [row for row in queries if row["relevant"]]
    found = [ids(reply["results"]) for reply in walkon(folder, "search", as_requests(answerable))]
    cells = {name: hit_rates(ranked, queries) for name, ranked in rankings.items()}
    cells["Walkon"] = hit_rates(found, answerable)
    if len(answerable) == len(queries):
        return cells

    best = list(zip(rankings["Embeddings"], scores["Embeddings"].max(1), strict=True))
    by_cosine = max(
        abstention([ranked if cosine >= bar else None for ranked, cosine in best], queries)
        for bar in np.arange(0.1, 0.9, 0.01)
    )
    replies = walkon(folder, "ask", as_requests(queries))
    cited = [ids(reply["sources"]) if reply["outcome"] == "answered" else None for reply in replies]
    cells["Abstention: cosine, best threshold for the set"] = "{:.3f} ({:.2f}, {:.2f})".format(*by_cosine)
    cells["Abstention: Walkon"] = "{:.3f} ({:.2f}, {:.2f})".format(*abstention(cited, queries))
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep the bot folders here, so that embeddings are reused")
    parser.add_argument("--sets", nargs="+", help="only the sets of these names")
    parser.add_argument("--keywords-only", action="store_true", help="turn Walkon's two models off")
    arguments = parser.parse_args()

    found = sorted(path.parent for path in arguments.data.rglob("corpus.jsonl"))
    if not found:
        parser.error(f"there is no corpus.jsonl under {arguments.data}")
    sources = {path.name: path for path in [*found, FIVE_PAGES]}
    if unknown := set(arguments.sets or ()) - sources.keys():
        parser.error(f"no set named {', '.join(sorted(unknown))}; there are {', '.join(sources)}")
    search = {"embedder": "off", "reranker": "off"} if arguments.keywords_only else {}
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        columns = {name: measure(sources[name], work / name, search) for name in arguments.sets or sources}

    print("| hit@1 / hit@5; abstention (answered, declined) |", " | ".join(columns), "|")
    print("| --- " * (len(columns) + 1) + "|")
    for row in dict.fromkeys(row for cells in columns.values() for row in cells):
        print("|", " | ".join([row, *(cells.get(row, "") for cells in columns.values())]), "|")


if __name__ == "__main__":
    main()
