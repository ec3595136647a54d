"""Fits the search's weights to the question sets in benchmarks/data, and reports each set with it left out.

    python -m benchmarks.fit_search [--work DIR] [--write]

It downloads four packages' source for their manuals, and takes about twenty minutes on one core.
"""

import argparse
import asyncio
import json
import random
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.question_sets import DATA, NAMES, Question, index_of, questions_of
from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder, load_reranker
from bots.knowledge.search import fitted
from bots.knowledge.search.confidence import discount, relatedness_of
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.findings import Findings
from bots.knowledge.search.quoting import quote
from storage.database import Database

LONGEST_QUOTATION = 1200
MANNERS = get_args(fitted.Manner)
ALL_MEANS = get_args(fitted.Means)
SIGNS = {
    "related": "best_cosine covered_words matched_words size detail leans personal",
    "first": "best_cosine covered_words lead size detail leans",
    "passage": "score cosine other_cosine part_cosine judgement length has_amount code",
    "part": "cosine coverage length is_code is_row leads_on has_amount has_code",
    **dict.fromkeys(MANNERS, "share judgement cosine part_cosine covered_words"),
}
# Each page of these holds one subject, so that hiding it leaves its questions without an answer.
SINGLE_SUBJECT_PAGES = ("articles", "conversations", "five-pages")
STRANGERS_A_SET = 40


@dataclass
class Trial:
    """One question put to one set's documents."""

    name: str
    question: Question
    findings: Findings

    @property
    def is_good(self):
        quotation = quote(self.findings.query, self.findings.contenders)
        return bool(
            quotation
            and len(quotation.text) <= LONGEST_QUOTATION
            and any(map(self.question.is_on, quotation.passages))
            and self.question.is_in(quotation.text)
        )


class Remembering:
    """An embedder or a reranker that is asked nothing twice."""

    def __init__(self, model):
        self._model, self._known = model, {}

    def __getattr__(self, name):
        return getattr(self._model, name)

    async def embed_query(self, text):
        if text not in self._known:
            self._known[text] = await self._model.embed_query(text)
        return self._known[text]

    async def score(self, question, texts):
        for text in texts:
            if (question, text) not in self._known:
                [self._known[question, text]] = await self._model.score(question, [text])
        return [self._known[question, text] for text in texts]


def matrix(rows, judgement):
    return np.array([[float(signs.get(name, 0)) for name in SIGNS[judgement].split()] for signs in rows])


def named(judgement, weights, **more):
    pairs = dict(zip(SIGNS[judgement].split(), weights, strict=True)) | more
    return {name: round(float(weight), 3) for name, weight in pairs.items() if round(weight, 3)}


def fit_chance(judgement, examples):
    """`examples`: pairs of signs and a truth."""
    signs, truths = zip(*examples, strict=True)
    rows = matrix(signs, judgement)
    # Signs that say much the same share their weight, which carries over to other documents best.
    centre, spread = rows.mean(0), np.maximum(rows.std(0), 0.1)
    model = LogisticRegression(C=0.1 if judgement in MANNERS else 1).fit((rows - centre) / spread, truths)
    weights = model.coef_[0] / spread
    return named(judgement, weights, always=model.intercept_[0] - weights @ centre)


def fit_choice(judgement, groups):
    """Makes the right ones of each group likely. `groups`: lists of such pairs."""
    groups = [group for group in groups if any(truth for _, truth in group)]
    signs, truths = zip(*(pair for group in groups for pair in group), strict=True)
    rows, right = matrix(signs, judgement), np.array(truths)
    owner = np.repeat(range(len(groups)), list(map(len, groups)))

    def loss(weights):
        odds = np.exp((sums := rows @ weights) - sums.max())
        every, good = np.bincount(owner, odds), np.bincount(owner, odds * right)
        slope = rows.T @ (odds / every[owner] - odds * right / good[owner])
        return np.log(every / good).sum() + 0.05 * weights @ weights, slope + 0.1 * weights

    return named(judgement, minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x)


def fit_choices(trials):
    passages = [
        [(each.signs, trial.question.is_answered_by(each.passage)) for each in trial.findings.contenders]
        for trial in trials
    ]
    parts = [
        [(each.signs, trial.question.is_in(each.part.text)) for each in contender.parts]
        for trial in trials
        for contender in trial.findings.contenders
        if trial.question.phrases and trial.question.is_on(contender.passage)
    ]
    return {"passage": fit_choice("passage", passages), "part": fit_choice("part", parts)}


def fit_chances(trials):
    found = [trial for trial in trials if trial.findings.hits]
    own = [trial for trial in found if trial.question.kind != "stranger"]
    related = [
        (trial.findings.signs, bool(trial.question.pages))
        for trial in found
        if trial.question.pages or trial.question.kind in ("stranger", "unrelated")
    ]
    first = [
        (each.findings.signs, each.question.is_answered_by(each.findings.hits[0].passage)) for each in own
    ]
    return {
        "related": fit_chance("related", related),
        "first": fit_chance("first", first),
        **{
            manner: fit_chance(
                manner,
                [(each.findings.signs, each.is_good) for each in own if each.findings.query.manner == manner],
            )
            for manner in MANNERS
        },
    }


async def put(name, index, questions, finder):
    """Besides its own questions, a set gets some with their pages hidden, and some of other sets."""
    everything, trials = np.ones(len(index.passages), bool), []

    async def ask(question, visible=everything, thorough=True):
        findings = await finder.find(
            index, visible, question.text, history=question.history, thorough=thorough
        )
        trials.append(Trial(name, question, findings))

    for question in questions[name]:
        await ask(question)
        if question.pages and name in SINGLE_SUBJECT_PAGES:
            visible = np.array([not question.is_on(passage) for passage in index.passages])
            await ask(replace(question, pages=[], kind="hidden"), visible)
    # Questions on another program or another company may well be related.
    unlike = ["articles", "conversations", "pip" if name in ("demo", "staff-handbook") else "staff-handbook"]
    strangers = [each for other in unlike if other != name for each in questions[other] if not each.history]
    for question in random.Random(name).sample(strangers, STRANGERS_A_SET):
        await ask(replace(question, pages=[], kind="stranger"), thorough=False)
    return trials


async def fit(means, indexes, questions, models):
    """The weights, and a line of figures for each set from weights that were fitted without it."""

    async def trials_of(name, weights):
        return await put(name, indexes[name], questions, Finder(*models, dict.fromkeys(ALL_MEANS, weights)))

    def without(name, trials):
        return [trial for trial in trials if trial.name != name]

    unweighed = [trial for name in indexes for trial in await trials_of(name, {})]
    trials = [
        trial for name in indexes for trial in await trials_of(name, fit_choices(without(name, unweighed)))
    ]
    for name in indexes:
        report(
            f"{means}, {name}",
            [each for each in trials if each.name == name],
            fit_chances(without(name, trials)),
        )
    return fit_choices(unweighed) | fit_chances(trials)


def report(label, trials, weights):
    def judged(findings):
        if not findings.hits:
            return findings
        related = relatedness_of(weights["related"], findings.signs, findings.means)
        sure = fitted.chance(weights[findings.query.manner], findings.signs)
        return replace(findings, relatedness=related, confidence=sure * discount(findings.signs))

    trials = [replace(trial, findings=judged(trial.findings)) for trial in trials]
    answerable = [trial for trial in trials if trial.question.pages]
    strangers = [trial for trial in trials if trial.question.kind in ("stranger", "unrelated")]
    quoted = [
        each for each in trials if each.findings.answers and each.question.kind not in ("stranger", "hidden")
    ]
    good = sum(trial.is_good for trial in quoted)
    shares = (
        good / max(len(quoted), 1),
        good / len(answerable),
        np.mean([trial.findings.plausible for trial in answerable]),
        np.mean([not trial.findings.on_subject for trial in strangers]),
    )
    print("|", label, "|", " | ".join(f"{share:.2f}" for share in shares), "|", flush=True)


async def fit_all(indexes, embedder, reranker):
    questions = {name: questions_of(DATA / name) for name in indexes}
    print("| Left out | Precision | Good | Answerable, read by a model | Unrelated, no suggestions |")
    print("| --- " * 5 + "|")
    means = zip(ALL_MEANS, ((None, None), (embedder, None), (embedder, reranker)), strict=True)
    return {name: await fit(name, indexes, questions, models) for name, models in means}


async def run(work):
    database, settings = await Database.open(work / "fit.db"), SearchSettings()
    try:
        embedder = await load_embedder(settings, database, work)
        indexes = {name: await index_of(name, work, database, embedder) for name in NAMES}
        return await fit_all(indexes, Remembering(embedder), Remembering(await load_reranker(settings, work)))
    finally:
        await database.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--work", type=Path, help="keep the manuals and their embeddings here")
    parser.add_argument("--write", action="store_true", help="replace the weights that Walkon ships")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        weights = asyncio.run(run(work.resolve()))
    if arguments.write:
        fitted.PATH.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
