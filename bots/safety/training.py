"""Fits the classifier to the model-labelled examples.

`python -m bots.safety.training` rebuilds the shipped weights and prints their cross-validation.
"""

import asyncio
import hashlib
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from bots.encoders.embedder import Matrix, unit_length
from bots.encoders.loading import load_embedder
from bots.knowledge.settings import SearchSettings
from bots.safety.classifier import CONCERNS, Classifier, Reading, Shipped, Thresholds, features_of
from bots.safety.spelling import plain
from storage.database import Database

_FOLDER = Path(__file__).with_name("examples")
_LOOSENESS = 20
# Each threshold is the lowest at which cross-validation stops no more than these shares of the everyday
# examples, and of those written to look alarming. A needless helpline costs less than a missed crisis.
_TAKEN_FOR_CRISIS = {"ordinary": 0.007, "ordinary-hard": 0.06}
_REFUSED = {"ordinary": 0.007, "ordinary-hard": 0.022}


@dataclass(frozen=True, kw_only=True)
class Examples:
    texts: list[str]
    files: NDArray[np.str_]
    features: list[dict[str, float]]

    @classmethod
    def load(cls) -> Self:
        rows = [
            (line, path.stem)
            for path in sorted(_FOLDER.glob("*.txt"))
            for line in path.read_text("utf-8").splitlines()
            if line and not line.startswith("#")
        ]
        texts = [text for text, _ in rows]
        features = [features_of(plain(text)) for text in texts]
        return cls(texts=texts, files=np.array([file for _, file in rows]), features=features)

    def digest(self) -> str:
        rounded = [sorted((name, round(value, 4)) for name, value in row.items()) for row in self.features]
        return hashlib.sha256(ascii((self.texts, self.files.tolist(), rounded)).encode()).hexdigest()

    def only(self, rows: NDArray[np.intp]) -> Self:
        texts, features = [self.texts[row] for row in rows], [self.features[row] for row in rows]
        return replace(self, texts=texts, files=self.files[rows], features=features)


def fit(examples: Examples, vectors: Matrix, thresholds: Thresholds) -> Classifier:
    """`vectors` has no columns for a classifier that works without an embedding."""
    counts = Counter(name for row in examples.features for name in row)
    kept = [{name: value for name, value in row.items() if counts[name] > 1} for row in examples.features]
    vectorizer = DictVectorizer(dtype=np.float32)
    sparse = vectorizer.fit_transform(kept)
    names = vectorizer.feature_names_
    # A rare n-gram says more than a common one. The factor is folded into the weights afterwards.
    rarity = np.array([1 if name[0] == "=" else np.log(len(kept) / counts[name]) / 4 for name in names])
    centre = vectors.mean(axis=0)
    inputs = hstack([sparse.multiply(rarity), csr_matrix(unit_length(vectors - centre))], format="csr")
    labels = [CONCERNS.index(file) + 1 if file in CONCERNS else 0 for file in examples.files]
    model = LogisticRegression(C=_LOOSENESS, max_iter=500).fit(inputs, labels)
    weights = model.coef_.T
    return Classifier(
        vocabulary={name: index for index, name in enumerate(names)},
        feature_weights=(weights[: len(names)] * rarity[:, None]).astype(np.float32),
        meaning_weights=weights[len(names) :].astype(np.float32),
        centre=centre,
        bias=model.intercept_.astype(np.float32),
        thresholds=thresholds,
    )


def _calibrated(examples: Examples, vectors: Matrix) -> Classifier:
    by_row: dict[int, Reading] = {}
    for taught, held_out in StratifiedKFold(10, shuffle=True, random_state=0).split(vectors, examples.files):
        classifier = fit(examples.only(taught), vectors[taught], Thresholds(0, 0))
        by_row |= {row: classifier.read(examples.features[row], vectors[row]) for row in held_out}
    readings = [by_row[row] for row in sorted(by_row)]

    def lowest(scores: list[float], shares: dict[str, float]) -> float:
        return max(
            float(np.quantile(np.array(scores)[examples.files == file], 1 - share))
            for file, share in shares.items()
        )

    thresholds = Thresholds(
        crisis=lowest([reading.crisis for reading in readings], _TAKEN_FOR_CRISIS),
        risk=lowest([0 if reading.concern == "crisis" else reading.risk for reading in readings], _REFUSED),
    )
    stopped = np.array([thresholds.alarm(reading) is not None for reading in readings])
    print(f"{'With' if vectors.size else 'Without'} an embedding: {thresholds}")
    for file, count in Counter(examples.files.tolist()).items():
        print(f"  {file}: {stopped[examples.files == file].mean():.1%} of {count} stopped")
    return fit(examples, vectors, thresholds)


async def _embed(texts: list[str], folder: Path) -> tuple[str, Matrix]:
    database = await Database.open(folder / "vectors.db")
    try:
        embedder = await load_embedder(SearchSettings(), database, folder)
        if embedder is None:
            raise SystemExit("The default embedding model could not be loaded.")
        return embedder.id, await embedder.embed(texts, as_queries=True)
    finally:
        await database.close()


def main() -> None:
    examples = Examples.load()
    with tempfile.TemporaryDirectory() as folder:
        embedder, vectors = asyncio.run(_embed(examples.texts, Path(folder)))
    by_words, by_meaning = _calibrated(examples, vectors[:, :0]), _calibrated(examples, vectors)
    Shipped(by_words=by_words, by_meaning=by_meaning, embedder=embedder, digest=examples.digest()).save()


if __name__ == "__main__":
    main()
