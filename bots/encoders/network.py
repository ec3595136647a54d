"""A BERT-family network on onnxruntime."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from bots.encoders.embedder import EncoderError, Matrix
from bots.encoders.files import ModelFiles
from storage.text import storable

# Far more than the tokens that are kept, and it bounds the tokenizer's work on a huge text.
_CHARACTERS_A_TOKEN = 12


T = TypeVar("T")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = min(_CORES, 4)
_pool = ThreadPoolExecutor(_THREADS, thread_name_prefix="network")


async def side_by_side(work: Callable[[str], T], texts: Sequence[str]) -> list[T]:
    """For what a member waits for: the texts are shared out among a few threads."""
    left, done = deque(enumerate(texts)), dict[int, T]()

    def take_all() -> None:
        with suppress(IndexError):
            while True:
                place, text = left.popleft()
                done[place] = work(text)

    loop = asyncio.get_running_loop()
    try:
        await asyncio.gather(*(loop.run_in_executor(_pool, take_all) for _ in texts[:_THREADS]))
    finally:
        left.clear()
    return [done[place] for place in range(len(texts))]


@dataclass(frozen=True)
class _Loaded:
    session: onnxruntime.InferenceSession
    tokenizer: Tokenizer


# A model is in memory once, however many bots of this process use it, and goes with the last of them.
_LOADED = WeakValueDictionary[tuple[object, ...], _Loaded]()
_LOADING = threading.Lock()


def _load(files: ModelFiles, max_tokens: int) -> _Loaded:
    states = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in (files.graph, files.tokenizer)]
    key = (files.fingerprint, max_tokens, *states)
    with _LOADING:
        if loaded := _LOADED.get(key):
            return loaded
        options = onnxruntime.SessionOptions()
        # Turns run side by side already. Extra threads would only spin, and an arena never shrinks.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        _LOADED[key] = loaded = _Loaded(session, tokenizer)
        return loaded


class Network:
    """An ONNX model with its tokenizer."""

    def __init__(self, files: ModelFiles, *, max_tokens: int) -> None:
        # RoBERTa's first two positions are not for tokens.
        positions = files.config.get("max_position_embeddings", 512) - 2
        try:
            self._loaded = _load(files, min(max_tokens, positions))
        except Exception as error:  # Neither library has a narrower common class.
            raise EncoderError(f"its files could not be read ({error})") from error
        self._session, self._tokenizer = self._loaded.session, self._loaded.tokenizer
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._max_characters = max_tokens * _CHARACTERS_A_TOKEN

    def knows(self, word: str) -> bool:
        """Whether the word has a token of its own, as the common words of the model's languages do."""
        tokens = self._tokenizer.encode(storable(f" {word}"), add_special_tokens=False).tokens
        pieces = [token for token in tokens if token != "▁"]
        return len(pieces) == 1 and pieces[0] not in ("[UNK]", "<unk>")

    def run(self, text: str, pair: str | None = None) -> Matrix:
        """One text at a time: an int8 graph scales a batch as a whole, so its texts affect each other."""
        limit = self._max_characters
        encoding = self._tokenizer.encode(storable(text[:limit]), pair and storable(pair[:limit]))
        known = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        try:
            outputs = self._session.run(
                None, {name: np.array([known[name]], np.int64) for name in self._inputs}
            )
        except Exception as error:
            raise EncoderError(f"the model failed ({type(error).__name__})") from error
        return np.asarray(outputs[0][0], np.float32)
