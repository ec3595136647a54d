"""Embeddings computed in this process."""

import asyncio
import re
from collections.abc import Sequence

import numpy as np

from bots.encoders.embedder import Matrix, Vector
from bots.encoders.files import ModelFiles
from bots.encoders.network import Network, side_by_side

# What the MiniLM family was trained on, and about the size of a passage.
_MAX_TOKENS = 256
_BGE_QUERY = "Represent this sentence for searching relevant passages: "


class LocalEncoder:
    """An embedding model that runs in this process."""

    def __init__(self, files: ModelFiles) -> None:
        self._network = Network(files, max_tokens=_MAX_TOKENS)
        # Converted copies of a model often lack its pooling file, so its name has to tell.
        family = set(re.split(r"[^a-z0-9]+", f"{files.name} {files.config.get('_name_or_path')}".lower()))
        self._first_token = bool(files.pooling.get("pooling_mode_cls_token", "bge" in family))
        self._query_prefix, self._passage_prefix = _prefixes(family)
        pooling = "cls" if self._first_token else "mean"
        self.id = f"{files.fingerprint}:{pooling}:{_MAX_TOKENS}:{self._query_prefix[:5]}"

    def knows(self, word: str) -> bool:
        return self._network.knows(word)

    async def encode(self, texts: Sequence[str], *, as_queries: bool) -> Matrix:
        prefix = self._query_prefix if as_queries else self._passage_prefix
        if as_queries:
            return np.stack(await side_by_side(self._vector, [prefix + text for text in texts]))
        # Documents can wait, and leave the other cores to turns.
        return await asyncio.to_thread(lambda: np.stack([self._vector(prefix + text) for text in texts]))

    async def close(self) -> None:
        """Nothing is held open."""

    def _vector(self, text: str) -> Vector:
        states = self._network.run(text)
        if states.ndim == 1:
            return states
        return np.asarray(states[0] if self._first_token else states.mean(axis=0))


def _prefixes(family: set[str]) -> tuple[str, str]:
    if "e5" in family:
        return "query: ", "passage: "
    if {"bge", "en"} <= family:
        return _BGE_QUERY, ""
    return "", ""
