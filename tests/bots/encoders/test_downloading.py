import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import stamina
from huggingface_hub import constants, hf_hub_download
from safetensors.numpy import save_file

from bots.config.search import SearchSettings
from bots.encoders.embedder import EncoderError
from bots.encoders.files import locate
from tests.bots.encoders.test_loading import WIDTH, write_model
from tests.harness import helpdesk

RERANKER = SearchSettings().reranker
LATEST = "f" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves one folder as every repository, at every revision."""

    def do_HEAD(self):
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        file, faults = self.server.folder / name, self.server.faults.get(name)
        status = faults.pop(0) if faults else 200 if file.is_file() else 404
        body = file.read_bytes() if status == 200 else b""
        self.server.asked.append((revision, name))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", LATEST if revision == "main" else revision)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    write_model(tmp_path / "served")
    (tmp_path / "served/onnx").mkdir()
    (tmp_path / "served/onnx/model.onnx").write_text("fp32")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server,
        stamina.set_testing(True, attempts=9, cap=True),
    ):
        server.folder, server.faults, server.asked = tmp_path / "served", {}, []
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "graph-cache"))
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def cache_the_fp32_file():
    for name in ("config.json", "tokenizer.json", "onnx/model.onnx"):
        hf_hub_download(RERANKER, name)


def test_the_default_reranker_is_built_from_safetensors_at_a_fixed_revision(hub, tmp_path):
    cache_the_fp32_file()
    hub.asked.clear()

    assert locate(RERANKER, tmp_path).graph.parent.name == "graphs"
    [revision] = {revision for revision, _ in hub.asked}
    assert len(revision) == 40
    assert revision != LATEST


def test_a_later_start_asks_the_hub_nothing(hub, tmp_path):
    locate(RERANKER, tmp_path)
    hub.asked.clear()

    locate(RERANKER, tmp_path)

    assert hub.asked == []


def test_an_earlier_copy_serves_while_the_hub_is_down(hub, tmp_path, caplog):
    cache_the_fp32_file()
    hub.faults["config.json"] = [503] * 9

    assert locate(RERANKER, tmp_path).graph.read_text() == "fp32"
    assert "not the measured one" in caplog.text


def test_a_passing_fault_is_tried_again(hub, tmp_path):
    hub.faults["config.json"] = [503, 429]

    assert locate("acme/model", tmp_path).graph.read_text() == "fp32"


@pytest.mark.parametrize(("status", "tries", "advice"), [(404, 1, "check the name"), (503, 3, "again later")])
def test_a_lasting_fault_is_named(hub, tmp_path, status, tries, advice):
    hub.faults["config.json"] = [status] * 9

    with pytest.raises(EncoderError, match=advice):
        locate("acme/model", tmp_path)
    # The hub's library may also ask for something that is no file, once in a process.
    assert [name for _, name in hub.asked if name] == ["config.json"] * tries


async def test_a_reload_takes_up_a_model_that_could_not_be_had(hub, start_bot):
    head = {"pooler.dense": WIDTH, "classifier": 1}
    weights = write_model(hub.folder)
    for name, rows in head.items():
        weights[f"{name}.weight"] = np.ones((rows, WIDTH), np.float32)
        weights[f"{name}.bias"] = np.zeros(rows, np.float32)
    save_file(weights, hub.folder / "model.safetensors")
    hub.faults["config.json"] = [503] * 3
    bot = await start_bot(helpdesk(search={"embedder": "off"}))
    # Only a model's vocabulary can tell that a word is misspelt.
    assert not bot.core.directory.snapshot.finder.models.misspelt("gren")

    await bot.command("/walkon-admin reload")

    assert bot.core.directory.snapshot.finder.models.misspelt("gren")
