"""A model's files: from a folder, from the cache, or else from the hub."""

import hashlib
import json
import logging
import mmap
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bots.encoders.embedder import EncoderError
from bots.util.kept import cache_folder

log = logging.getLogger(__name__)

_CONFIG = "config.json"
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_SAFETENSORS = "model.safetensors"
_PROBE_SECONDS = 8
_TRIES = 3
# Raise this when graph.py builds something else, so that old graphs and their vectors are not reused.
_GRAPH_VERSION = 1


@dataclass(frozen=True)
class _Version:
    """Which commit of a hub repository to use, and which of its weights, the first choice first."""

    revision: str | None = None
    weights: tuple[str, ...] = (*_WEIGHTS, _SAFETENSORS)


_ANY = _Version()
# The shipped weights were fitted on these. The reranker's own ONNX file is fp32, and scores differently.
_MEASURED = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": _Version(
        "233902d25c440f23af6f7d6e94d2946bac0bee0a", (_SAFETENSORS,)
    ),
    "Xenova/all-MiniLM-L6-v2": _Version("751bff37182d3f1213fa05d7196b954e230abad9", (_WEIGHTS[0],)),
}


@dataclass(frozen=True, kw_only=True)
class ModelFiles:
    """Where a local model's files are."""

    name: str
    fingerprint: str
    graph: Path
    tokenizer: Path
    config: dict[str, Any]
    pooling: dict[str, Any]


def locate(name: str, bot_folder: Path, *, prepares: bool = True) -> ModelFiles:
    """Blocks while it downloads or converts, which happens once for each model, and only if it `prepares`."""
    folder, version = bot_folder / Path(name).expanduser(), _ANY
    if not folder.is_dir():
        folder, version = _from_hub(name) if prepares else _at_hand(name)
    weights = _weights(folder, version)
    if weights is None:
        raise EncoderError(f"{folder} needs {_CONFIG}, {_TOKENIZER}, and model.onnx or {_SAFETENSORS}")
    fingerprint = _fingerprint(weights)
    return ModelFiles(
        name=name,
        fingerprint=fingerprint,
        graph=weights if weights.suffix == ".onnx" else _converted(folder, fingerprint, prepares),
        tokenizer=folder / _TOKENIZER,
        config=_read_json(folder / _CONFIG),
        pooling=_read_json(folder / _POOLING) if (folder / _POOLING).is_file() else {},
    )


def _weights(folder: Path, version: _Version) -> Path | None:
    if not all((folder / name).is_file() for name in (_CONFIG, _TOKENIZER)):
        return None
    return next((folder / name for name in version.weights if (folder / name).is_file()), None)


def _from_hub(name: str) -> tuple[Path, _Version]:
    version = _MEASURED.get(name, _ANY)
    try:
        return _cached(name, version) or _download(name, version), version
    except EncoderError as error:
        # An installation with no network keeps the copy that it has been using.
        if version is _ANY or not (other := _cached(name, _ANY)):
            raise
        log.warning("Using a cached copy of %s that is not the measured one: %s.", name, error)
        return other, _ANY


def _at_hand(name: str) -> tuple[Path, _Version]:
    version = _MEASURED.get(name, _ANY)
    if folder := _cached(name, version):
        return folder, version
    raise EncoderError("it has not been downloaded")


def _cached(name: str, version: _Version) -> Path | None:
    # The hub's client is slow to import, and where it puts a fixed revision is documented.
    if version.revision:
        usual = _hub_cache() / f"models--{name.replace('/', '--')}" / "snapshots" / version.revision
        if _weights(usual, version):
            return usual
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, _CONFIG, revision=version.revision)
    except ValueError as error:
        raise EncoderError("it is neither a folder nor a hub name such as owner/model") from error
    return Path(config).parent if isinstance(config, str) and _weights(Path(config).parent, version) else None


def _hub_cache() -> Path:
    home = os.environ.get("HF_HOME") or cache_folder().with_name("huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub"))


def _download(name: str, version: _Version) -> Path:
    import stamina
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    answered = False

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(name, file, revision=version.revision)
        except EntryNotFoundError as error:
            # A lost connection is reported as one of these too, but not as a 404.
            if _status(error) == 404 or not isinstance(error, FileNotFoundError):
                return False
            raise
        return True

    def may_pass(error: BaseException) -> bool:
        """With no network at all, the start is not held up."""
        status = _status(error)
        return answered if status is None else status == 429 or status >= 500

    try:
        for attempt in stamina.retry_context(on=may_pass, attempts=_TRIES, timeout=None, wait_initial=1):
            with attempt:
                # A download retries for a long time. This one request fails at once with no network.
                probe = hf_hub_url(name, _CONFIG, revision=version.revision)
                get_hf_file_metadata(probe, timeout=_PROBE_SECONDS)
                answered = True
                log.info("Downloading %s. This happens once.", name)
                folder = Path(hf_hub_download(name, _CONFIG, revision=version.revision)).parent
                fetch(_TOKENIZER)
                fetch(_POOLING)
                # The weights come last, so a folder that has them is complete.
                any(fetch(file) for file in version.weights)
    except Exception as error:  # Which errors a lost connection raises depends on the hub client's version.
        if status := _status(error):
            advice = "try again later" if may_pass(error) else "check the name"
            raise EncoderError(f"the hub answered {status}; {advice}") from error
        raise EncoderError(f"it could not be downloaded ({type(error).__name__})") from error
    return folder


def _status(error: BaseException) -> int | None:
    """What the hub answered, if it did. Its client wraps some answers in another error."""
    from huggingface_hub.errors import HfHubHTTPError

    answers = (each for each in (error, error.__cause__) if isinstance(each, HfHubHTTPError))
    return next((int(each.response.status_code) for each in answers), None)


def _fingerprint(weights: Path) -> str:
    """Of the size and of samples: hashing a large model whole would slow every start."""
    size = weights.stat().st_size
    digest = hashlib.sha256(f"{_GRAPH_VERSION} {size}".encode())
    if weights.name == _SAFETENSORS:
        # The graph that is built from them depends on it.
        digest.update(weights.with_name(_CONFIG).read_bytes())
    if size:
        # Each read would give up the interpreter's lock, and wait to get it back while modules are imported.
        with weights.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            starts = (size * sample // 256 for sample in range(256))
            digest.update(b"".join(data[start : start + 4096] for start in starts))
    return digest.hexdigest()[:16]


def _converted(folder: Path, fingerprint: str, prepares: bool) -> Path:
    graph = cache_folder() / "graphs" / f"{fingerprint}.onnx"
    if prepares and not graph.is_file():
        graph.parent.mkdir(parents=True, exist_ok=True)
        # Converting takes several times the model's size in memory, which a process never gives back.
        # -P keeps the current folder, which may be anyone's, off the import path.
        command = [sys.executable, "-P", "-m", "bots.encoders.graph", str(folder), str(graph)]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
            raise EncoderError(f"it could not be converted to ONNX ({cause})")
    return graph


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise EncoderError(f"{path} is not a JSON object") from error
