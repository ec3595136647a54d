"""A model's files: from a folder, from the cache, or else from the hub."""

import hashlib
import json
import logging
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bots.encoders.embedder import EncoderError

log = logging.getLogger(__name__)

_CONFIG = "config.json"
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_SAFETENSORS = "model.safetensors"
_PROBE_SECONDS = 8
# Raise this when graph.py builds something else, so that old graphs and their vectors are not reused.
_GRAPH_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class ModelFiles:
    """Where a local model's files are."""

    name: str
    fingerprint: str
    graph: Path
    tokenizer: Path
    config: dict[str, Any]
    pooling: dict[str, Any]


def locate(name: str, bot_folder: Path) -> ModelFiles:
    """Blocks while it downloads or converts, which happens once for each model."""
    folder = bot_folder / Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name) or _download(name)
    weights = _weights(folder)
    if weights is None:
        raise EncoderError(f"{folder} needs {_CONFIG}, {_TOKENIZER}, and model.onnx or {_SAFETENSORS}")
    fingerprint = _fingerprint(weights)
    return ModelFiles(
        name=name,
        fingerprint=fingerprint,
        graph=weights if weights.suffix == ".onnx" else _converted(folder, fingerprint),
        tokenizer=folder / _TOKENIZER,
        config=_read_json(folder / _CONFIG),
        pooling=_read_json(folder / _POOLING) if (folder / _POOLING).is_file() else {},
    )


def _weights(folder: Path) -> Path | None:
    if not all((folder / name).is_file() for name in (_CONFIG, _TOKENIZER)):
        return None
    return next((folder / name for name in (*_WEIGHTS, _SAFETENSORS) if (folder / name).is_file()), None)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, _CONFIG)
    except ValueError as error:
        raise EncoderError("it is neither a folder nor a hub name such as owner/model") from error
    return Path(config).parent if isinstance(config, str) and _weights(Path(config).parent) else None


def _download(name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(name, file)
        except LocalEntryNotFoundError as error:
            # A mirror's plain 404 is reported like a lost connection.
            if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
                return False
            raise
        except EntryNotFoundError:
            return False
        return True

    try:
        # A download retries for a long time. This single request fails at once where there is no network.
        get_hf_file_metadata(hf_hub_url(name, _CONFIG), timeout=_PROBE_SECONDS)
        log.info("Downloading %s. This happens once.", name)
        folder = Path(hf_hub_download(name, _CONFIG)).parent
        fetch(_TOKENIZER)
        fetch(_POOLING)
        # The weights come last, so a folder that has them is complete.
        any(fetch(file) for file in (*_WEIGHTS, _SAFETENSORS))
    except HfHubHTTPError as error:
        raise EncoderError(f"the hub answered {error.response.status_code}; check the name") from error
    except Exception as error:  # Which errors a lost connection raises depends on the hub client's version.
        raise EncoderError(f"it could not be downloaded ({type(error).__name__})") from error
    return folder


def _fingerprint(weights: Path) -> str:
    """Of the size and of samples: hashing a large model whole would slow every start."""
    size = weights.stat().st_size
    digest = hashlib.sha256(f"{_GRAPH_VERSION} {size}".encode())
    if weights.name == _SAFETENSORS:
        # The graph that is built from them depends on it.
        digest.update(weights.with_name(_CONFIG).read_bytes())
    with weights.open("rb") as file:
        for sample in range(256):
            file.seek(size * sample // 256)
            digest.update(file.read(4096))
    return digest.hexdigest()[:16]


def _converted(folder: Path, fingerprint: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    graph = cache / "walkon" / "graphs" / f"{fingerprint}.onnx"
    if not graph.is_file():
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
