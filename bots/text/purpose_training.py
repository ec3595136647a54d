"""Fits the model of what a message is for, and reports how it does on examples that it has not seen.

Add lines to the files in examples/, then run `python -m bots.text.purpose_training`.
`--show` lists its mistakes.
"""

import argparse
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from bots.text.purpose import INTENTS, MODEL_FILE, PURPOSES, Purpose, PurposeModel, features_of, words_of

Example = tuple[str, Purpose]
Result = tuple[str, Purpose, Purpose]

_FOLDER = Path(__file__).with_name("examples")
_LOOSENESS = 30
_FOLDS = 10
# In fewer examples than this, a word is a subject rather than a way of putting things.
_COMMON = 3
# What occurs with this many of the intents, such as "please", may occur with any.
_SHARED = 2


def load_examples() -> list[Example]:
    return [
        (line, purpose)
        for purpose in PURPOSES
        for line in (_FOLDER / f"{purpose}.txt").read_text("utf-8").splitlines()
        if line and not line.startswith("#")
    ]


def digest_of(examples: Sequence[Example]) -> str:
    """Covers the features too, so that a change to either shows."""
    rows = [(purpose, sorted(features_of(words_of(text), ()))) for text, purpose in examples]
    return hashlib.sha256(ascii((examples, rows)).encode()).hexdigest()


def fit(examples: Sequence[Example]) -> PurposeModel:
    worded = [(words_of(text), purpose) for text, purpose in examples]
    uses = Counter(word for words, _ in worded for word in set(words))
    own = {
        intent: {word for words, purpose in worded if purpose == intent for word in words}
        for intent in INTENTS
    }
    intents_using = Counter(word for words in own.values() for word in words)
    shared = {word for word, count in intents_using.items() if count >= _SHARED}
    common = frozenset(word for word, count in uses.items() if count >= _COMMON or word in intents_using)
    vectorizer = DictVectorizer()
    inputs = vectorizer.fit_transform([features_of(words, common) for words, _ in worded])
    labels = [PURPOSES.index(purpose) for _, purpose in worded]
    regression = LogisticRegression(C=_LOOSENESS, max_iter=1000).fit(inputs, labels)
    return PurposeModel(
        rows={name: row for row, name in enumerate(vectorizer.feature_names_)},
        weights=regression.coef_.T.astype(np.float32),
        bias=regression.intercept_.astype(np.float32),
        common=common,
        known=frozenset(uses),
        wording={intent: frozenset(words | shared) for intent, words in own.items()},
        digest=digest_of(examples),
    )


def cross_validate(examples: Sequence[Example]) -> list[Result]:
    """Each example with its label, and what a model fitted without it takes it for."""
    results: list[Result] = []
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    for taught, held_out in folds.split(examples, [purpose for _, purpose in examples]):
        model = fit([examples[row] for row in taught])
        for text, purpose in (examples[row] for row in held_out):
            results.append((text, purpose, model.intent(text) or model.kind(text)))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    show, examples = parser.parse_args().show, load_examples()
    results = cross_validate(examples)
    print(f"{len(examples)} examples, {_FOLDS}-fold cross-validation")
    _report(results, {intent: {intent} for intent in INTENTS}, show=show)
    # An intent that is missed has no right kind.
    plain = [result for result in results if result[1] not in INTENTS]
    _report(plain, {"question or problem": {"question", "problem"}, "chatter": {"chatter"}}, show=show)
    fit(examples).save(MODEL_FILE)


def _report(results: Sequence[Result], groups: Mapping[str, set[str]], *, show: bool) -> None:
    for name, group in groups.items():
        labelled = sum(label in group for _, label, _ in results)
        taken = [(text, label) for text, label, found in results if found in group]
        right = sum(label in group for _, label in taken)
        print(f"{name:20} precision {right / len(taken):.2f}  recall {right / labelled:.2f}  of {labelled}")
        for text, label in taken if show else ():
            if label not in group:
                print(f"    {label}: {text}")


if __name__ == "__main__":
    main()
