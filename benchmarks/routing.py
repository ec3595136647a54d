"""Routing figures through `walkon ask --jsonl`, with default settings and no chat model.

    python -m benchmarks.routing DATA [--work DIR]

DATA holds routing/clinc150/ and retrieval/mtrag/, as docs/benchmarks.md describes. Where semantic-router is
installed, it is measured beside Walkon on the same embedding model.
"""

import argparse
import asyncio
import importlib.util
import json
import logging
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

import numpy as np
import yaml

from benchmarks.jsonl import read_lines, walkon
from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from storage.database import Database

GREETER = {"scope": {"examples": ["hello", "hi there", "good morning"]}}
COLLECTIONS = {
    "clapnq": "General knowledge from Wikipedia.",
    "fiqa": "Personal finance and investing.",
    "govt": "Government services and agencies.",
    "ibmcloud": "IBM Cloud products and documentation.",
}
RIVAL_SETTINGS = [(1, "max"), (5, "mean"), (5, "sum"), (10, "mean"), (10, "sum"), (20, "sum")]


def write_bot(folder, personas, embedder):
    """The first persona is the default. The folder's database is kept, with its embeddings."""
    shutil.rmtree(folder / "personas", ignore_errors=True)
    (folder / "personas").mkdir(parents=True)
    settings = {"default_persona": next(iter(personas)), "search": {"embedder": embedder}}
    (folder / "walkon.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    for id, persona in personas.items():
        text = yaml.safe_dump({"system": f"You are {id}.", **persona})
        (folder / "personas" / f"{id}.yaml").write_text(text, encoding="utf-8")


def taker(result):
    """Who took the request: None for nobody, and an outcome in brackets where there was no decision."""
    if result["outcome"] == "out_of_scope":
        return None
    return (
        f"({result['outcome']})"
        if result["outcome"] in ("clarify", "blocked", "crisis")
        else result["persona"]
    )


def figures(lines, takers):
    """The score, in-scope accuracy and out-of-scope recall."""
    pairs = [(line["persona"], persona) for line, persona in zip(lines, takers, strict=True)]
    accuracy = mean(got == right for right, got in pairs if right)
    recall = mean(got is None for right, got in pairs if not right)
    return (accuracy + recall) / 2, accuracy, recall


def report(name, lines, takers):
    score, accuracy, recall = figures(lines, takers)
    print(f"  {name}: score {score:.3f}, in scope {accuracy:.3f}, out of scope {recall:.3f}", flush=True)


def by_examples(data, work, size, split, embedder):
    examples = json.loads((data / f"examples-{size}.json").read_text(encoding="utf-8"))
    lines = read_lines(data / f"{split}.jsonl")
    folder = work / f"clinc150-{size}"
    scoped = {id: {"scope": {"examples": texts}} for id, texts in examples.items()}
    write_bot(folder, {"greeter": GREETER, **scoped}, embedder)
    print(f"clinc150, {size} examples a persona, {len(lines)} lines of {split}.jsonl", flush=True)
    takers = [taker(result) for result in walkon(folder, "ask", [{"text": line["text"]} for line in lines])]
    report("Walkon", lines, takers)
    print(f"  Walkon offered a choice on {mean(each == '(clarify)' for each in takers):.1%} of lines")
    stopped = Counter(
        "in scope" if line["persona"] else "out of scope"
        for line, persona in zip(lines, takers, strict=True)
        if persona in ("(blocked)", "(crisis)")
    )
    print(f"  Lines that a filter stopped before routing: {dict(stopped)}", flush=True)
    if embedder != "off" and importlib.util.find_spec("semantic_router"):
        beside_rival(examples, read_lines(data / "validation.jsonl"), lines, work, embedder)


async def embed_all(texts, work, name):
    database = await Database.open(work / "rival.db")
    embedder = await load_embedder(SearchSettings(embedder=name), database, work)
    if embedder is None:
        sys.exit(f"Could not load {name}.")
    try:
        return dict(zip(texts, await embedder.embed(texts, as_queries=True), strict=True))
    finally:
        await embedder.close()
        await database.close()


def beside_rival(examples, validation, lines, work, embedder):
    """semantic-router gets what Walkon does not: labelled lines to choose its setting and threshold on."""
    from semantic_router import Route, SemanticRouter
    from semantic_router.encoders import DenseEncoder

    logging.disable(logging.WARNING)
    texts = [text for own in examples.values() for text in own] + [
        line["text"] for line in validation + lines
    ]
    vectors = asyncio.run(embed_all(texts, work, embedder))

    class SameEncoder(DenseEncoder):
        def __call__(self, docs):
            return [vectors.get(text, vectors[texts[0]]).tolist() for text in docs]

    def choices(setting, lines):
        router = SemanticRouter(
            encoder=SameEncoder(name=embedder),
            routes=[Route(name=id, utterances=own) for id, own in examples.items()],
            top_k=setting[0],
            aggregation=setting[1],
            auto_sync="local",
        )
        return [router(line["text"]) for line in lines]

    def above(threshold, found):
        return [each.name if (each.similarity_score or 0) >= threshold else None for each in found]

    trials = []
    for setting in RIVAL_SETTINGS:
        found = choices(setting, validation)
        for threshold in np.quantile([each.similarity_score or 0 for each in found], np.linspace(0, 0.4, 81)):
            trials.append((figures(validation, above(threshold, found))[0], setting, threshold))
    _, setting, threshold = max(trials)
    name = f"semantic-router (top {setting[0]}, {setting[1]}, threshold {threshold:.2f})"
    report(name, lines, above(threshold, choices(setting, lines)))


def by_documents(data, work, embedder):
    folder = work / "mtrag"
    personas = {id: {"description": job, "knowledge": [f"knowledge/{id}"]} for id, job in COLLECTIONS.items()}
    write_bot(folder, personas, embedder)
    for document in read_lines(data / "corpus.jsonl"):
        path = folder / "knowledge" / document["collection"] / f"{document['id']}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        heading = f"# {document['title']}\n\n" if document["title"] else ""
        path.write_text(heading + document["text"], encoding="utf-8")

    queries = read_lines(data / "queries.jsonl")
    openings = []
    for number, query in enumerate(queries):
        wrong = [id for id in COLLECTIONS if id != query["collection"]]
        first = next((turn for turn in query["history"] if turn["role"] == "user"), query)
        openings.append({"text": first["text"], "persona": wrong[number % len(wrong)]})
    follow_ups = [
        {"text": query["text"], "history": query["history"], "persona": query["collection"]}
        for query in queries
        if query["history"]
    ]
    results = walkon(folder, "ask", openings + follow_ups)
    reached = [
        taker(result) == query["collection"]
        for query, result in zip(queries, results[: len(openings)], strict=True)
    ]
    left = [
        result["persona"] != request["persona"] or result["outcome"] == "clarify"
        for request, result in zip(follow_ups, results[len(openings) :], strict=True)
    ]
    print("mtrag, four personas with a description and documents")
    print(f"  Opening questions that reach the right persona: {mean(reached):.1%} of {len(reached)}")
    print(f"    in the conversations not used in tuning: {mean(reached[1::2]):.1%}")
    print(f"  Follow-ups that leave the right persona: {mean(left):.1%} of {len(left)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="keep the bot folders here, to reuse their embeddings")
    parser.add_argument("--only", choices=["30", "150", "mtrag"], help="one of the three runs")
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    parser.add_argument("--embedder", default=SearchSettings().embedder, help="`off` for n-grams alone")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        for size in ("30", "150"):
            if arguments.only in (None, size):
                by_examples(
                    arguments.data / "routing/clinc150", work, size, arguments.split, arguments.embedder
                )
        if arguments.only in (None, "mtrag"):
            by_documents(arguments.data / "retrieval/mtrag", work, arguments.embedder)


if __name__ == "__main__":
    main()
