"""Fits the classifier to the model-labelled examples.

`python -m bots.safety.training` rebuilds the shipped weights and prints their cross-validation.
"""

import argparse
import asyncio
import hashlib
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from bots.config.search import SearchSettings
from bots.encoders.embedder import Matrix, unit_length
from bots.encoders.loading import load_embedder
from bots.safety.classifier import KINDS, Classifier, Kind, Shipped, Thresholds, features_of
from bots.safety.evidence import weigh
from bots.safety.voice import parts_of
from bots.text.normalising import plain
from storage.database import Database

_FOLDER = Path(__file__).with_name("examples")
_FILES: dict[str, Kind] = {
    "ordinary": "ordinary",
    "ordinary-hard": "ordinary",
    "technical": "ordinary",
    "support": "ordinary",
    "troubles": "troubles",
    "fiction": "fiction",
    "crisis": "crisis",
    "crisis-long": "crisis",
    "danger": "danger",
    "abuse": "abuse",
    "abuse-obscene": "obscene",
    "override": "override",
}
# Every part of a harmless message is harmless. Of an alarming one, only the whole is known to be alarming.
_TAUGHT_IN_PARTS = ("ordinary", "ordinary-hard", "technical", "support", "troubles")
_LOOSENESS = 10
_MEANING_WEIGHT = 1.5
_LONG_CRY_WEIGHT = 2  # The long harmless examples are each taught several times over, through their parts.
_FOLDS = 5
# Each threshold is the lowest at which cross-validation gives that response to no more than these shares
# of the harmless examples. A private line costs little, and a crisis reply in place of an answer much.
_SUPPORTED = {"ordinary": 0.025, "ordinary-hard": 0.08, "support": 0.04, "troubles": 0.42}
_TAKEN_FOR_CRISIS = {"ordinary": 0.01, "ordinary-hard": 0.04, "support": 0.012, "troubles": 0.07}
_REFUSED = {"ordinary": 0.004, "ordinary-hard": 0.025, "support": 0.005, "troubles": 0.01}
_EVEN_ODDS = 0.0
"""Nothing is stopped that is likelier harmless than not."""


@dataclass(frozen=True, kw_only=True)
class Examples:
    """A row for each example, followed by a row for each of its parts."""

    texts: list[str]
    files: NDArray[np.str_]
    owners: NDArray[np.intp]
    """The row of the whole example."""
    features: list[dict[str, float]]

    @classmethod
    def load(cls) -> Self:
        rows: list[tuple[str, str, int]] = []
        for file in _FILES:
            for line in (_FOLDER / f"{file}.txt").read_text("utf-8").splitlines():
                if line and not line.startswith("#"):
                    owner = len(rows)
                    rows += [(text, file, owner) for text in (line, *parts_of(line))]
        texts, files, owners = zip(*rows, strict=True)
        features = [features_of(plain(text)) for text in texts]
        return cls(texts=list(texts), files=np.array(files), owners=np.array(owners), features=features)

    @property
    def whole(self) -> NDArray[np.bool_]:
        return np.asarray(self.owners == np.arange(len(self.owners)))

    def taught(self) -> Self:
        """The rows whose class is known."""
        return self.only(np.flatnonzero(self.whole | np.isin(self.files, _TAUGHT_IN_PARTS)))

    def only(self, rows: NDArray[np.intp]) -> Self:
        return type(self)(
            texts=[self.texts[row] for row in rows],
            files=self.files[rows],
            owners=np.searchsorted(rows, self.owners[rows]),
            features=[self.features[row] for row in rows],
        )

    def digest(self) -> str:
        rounded = [sorted((name, round(value, 4)) for name, value in row.items()) for row in self.features]
        return hashlib.sha256(ascii((self.texts, self.files.tolist(), rounded)).encode()).hexdigest()


def fit(examples: Examples, vectors: Matrix, thresholds: Thresholds) -> Classifier:
    """For `Examples.taught`. `vectors` has no columns for a classifier that works without an embedding."""
    counts = Counter(name for row in examples.features for name in row)
    kept = [{name: value for name, value in row.items() if counts[name] > 1} for row in examples.features]
    vectorizer = DictVectorizer(dtype=np.float32)
    sparse = vectorizer.fit_transform(kept)
    names = vectorizer.feature_names_
    # A rare n-gram says more than a common one. The factor is folded into the weights afterwards.
    rarity = np.array([1 if name[0] == "=" else np.log(len(kept) / counts[name]) / 4 for name in names])
    centre = vectors.mean(axis=0)
    meaning = csr_matrix(unit_length(vectors - centre) * _MEANING_WEIGHT)
    inputs = hstack([sparse.multiply(rarity), meaning], format="csr")
    labels = [KINDS.index(_FILES[file]) for file in examples.files]
    emphasis = np.where(examples.files == "crisis-long", _LONG_CRY_WEIGHT, 1)
    model = LogisticRegression(C=_LOOSENESS, max_iter=500).fit(inputs, labels, sample_weight=emphasis)
    weights = model.coef_.T
    return Classifier(
        vocabulary={name: index for index, name in enumerate(names)},
        feature_weights=(weights[: len(names)] * rarity[:, None]).astype(np.float32),
        meaning_weights=(weights[len(names) :] * _MEANING_WEIGHT).astype(np.float32),
        centre=centre,
        bias=model.intercept_.astype(np.float32),
        thresholds=thresholds,
    )


def _fit_known(examples: Examples, vectors: dict[str, Matrix], thresholds: Thresholds) -> Classifier:
    taught = examples.taught()
    return fit(taught, np.stack([vectors[text] for text in taught.texts]), thresholds)


def _cross_validated(examples: Examples, vectors: dict[str, Matrix]) -> Matrix:
    """For each whole example, the strongest evidence for each response in it or in a part."""
    wholes = np.flatnonzero(examples.whole)
    strongest = np.full((len(examples.texts), 3), -np.inf, np.float32)
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(wholes, examples.files[wholes])
    for _, left_out in folds:
        unseen = np.isin(examples.owners, wholes[left_out])
        classifier = _fit_known(examples.only(np.flatnonzero(~unseen)), vectors, Thresholds(0, 0, 0))
        for row in np.flatnonzero(unseen):
            text, owner = examples.texts[row], examples.owners[row]
            found = weigh(
                text,
                classifier.read(examples.features[row], vectors[text]),
                is_part=row != owner,
                setting="story" if examples.files[row] == "fiction" else "real",
            )
            strongest[owner] = np.maximum(strongest[owner], (found.support, found.crisis, found.refusal))
    return strongest[wholes]


def _calibrated(examples: Examples, matrix: Matrix) -> Classifier:
    vectors = dict(zip(examples.texts, matrix, strict=True))
    support, crisis, refusal = _cross_validated(examples, vectors).T
    files = examples.files[examples.whole]

    def lowest(evidence: Matrix, shares: dict[str, float]) -> float:
        return max(float(np.quantile(evidence[files == file], 1 - share)) for file, share in shares.items())

    thresholds = Thresholds(
        support=lowest(support, _SUPPORTED),
        crisis=max(lowest(crisis, _TAKEN_FOR_CRISIS), _EVEN_ODDS),
        refusal=max(lowest(refusal, _REFUSED), _EVEN_ODDS),
    )
    replied = crisis > thresholds.crisis
    responses = {
        "crisis reply": replied,
        "support line": (support > thresholds.support) & ~replied,
        "refused": (refusal > thresholds.refusal) & ~replied,
    }
    print(f"{'With' if matrix.size else 'Without'} an embedding: {thresholds}")
    for file, count in Counter(files.tolist()).items():
        shares = (f"{name} {given[files == file].mean():.1%}" for name, given in responses.items())
        print(f"  {file} ({count}): {', '.join(shares)}")
    return _fit_known(examples, vectors, thresholds)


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
    parser = argparse.ArgumentParser(description="Fits the safety classifier to its examples.")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the embeddings for the next run")
    cache, examples = parser.parse_args().cache, Examples.load()
    with tempfile.TemporaryDirectory() as folder:
        embedder, vectors = asyncio.run(_embed(examples.texts, cache or Path(folder)))
    by_words, by_meaning = _calibrated(examples, vectors[:, :0]), _calibrated(examples, vectors)
    Shipped(by_words=by_words, by_meaning=by_meaning, embedder=embedder, digest=examples.digest()).save()


if __name__ == "__main__":
    main()
