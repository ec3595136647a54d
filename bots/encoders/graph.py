"""Builds an int8 ONNX graph from BERT, RoBERTa or XLM-RoBERTa weights. Run as `graph FOLDER TARGET`."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
_GELUS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}
_OPSET = 20
_IR_VERSION = 9


class GraphBuilder:
    """For one unpadded text, so there is no attention mask. Each method returns the name of its result."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = {_plain_name(name): tensor for name, tensor in weights.items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        states = self._embeddings()
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(states, f"encoder.layer.{number}")
        output, shape = self._head(states)
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _embeddings(self) -> str:
        # RoBERTa counts positions from just past its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        table = self._weights["embeddings.position_embeddings.weight"][first:].astype(np.float32)
        length = self._node("Shape", "input_ids", start=1)
        positions = self._node("Slice", self._constant(table), self._constant([0]), length)
        words = self._look_up("embeddings.word_embeddings.weight", "input_ids")
        segments = self._look_up("embeddings.token_type_embeddings.weight", "token_type_ids")
        return self._add_and_normalise(self._node("Add", words, positions), segments, "embeddings.LayerNorm")

    def _layer(self, states: str, name: str) -> str:
        attended = self._linear(
            self._attention(states, f"{name}.attention.self"), f"{name}.attention.output.dense"
        )
        states = self._add_and_normalise(attended, states, f"{name}.attention.output.LayerNorm")
        widened = self._linear(states, f"{name}.intermediate.dense")
        activated = self._node("Gelu", widened, approximate=_GELUS[self._config["hidden_act"]])
        narrowed = self._linear(activated, f"{name}.output.dense")
        return self._add_and_normalise(narrowed, states, f"{name}.output.LayerNorm")

    def _attention(self, states: str, name: str) -> str:
        heads = self._config["num_attention_heads"]
        width = self._config["hidden_size"] // heads

        def by_head(part: str, order: list[int], scale: float = 1) -> str:
            projected = self._linear(states, f"{name}.{part}", scale)
            split = self._node("Reshape", projected, self._constant([1, -1, heads, width]))
            return self._node("Transpose", split, perm=order)

        queries = by_head("query", [0, 2, 1, 3], width**-0.5)
        shares = self._node("Softmax", self._node("MatMul", queries, by_head("key", [0, 2, 3, 1])))
        mixed = self._node("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        by_token = self._node("Transpose", mixed, perm=[0, 2, 1, 3])
        return self._node("Reshape", by_token, self._constant([1, -1, heads * width]))

    def _head(self, states: str) -> tuple[str, list[int | str]]:
        """A cross-encoder's scores, or else the state of each token."""
        for pooler, classifier in (
            ("pooler.dense", "classifier"),
            ("classifier.dense", "classifier.out_proj"),
        ):
            if f"{pooler}.weight" in self._weights and f"{classifier}.weight" in self._weights:
                first_token = self._node("Gather", states, self._constant(0), axis=1)
                pooled = self._node("Tanh", self._linear(first_token, pooler))
                return self._linear(pooled, classifier), [1, "labels"]
        return states, [1, "tokens", self._config["hidden_size"]]

    def _look_up(self, name: str, ids: str) -> str:
        table, scales = _to_int8(self._weights[name].astype(np.float32), axis=1, limit=127)
        rows = self._node("Cast", self._node("Gather", self._constant(table), ids), to=TensorProto.FLOAT)
        return self._node("Mul", rows, self._node("Gather", self._constant(scales), ids))

    def _linear(self, states: str, name: str, scale: float = 1) -> str:
        weight, bias = (
            self._weights[f"{name}.{part}"].astype(np.float32) * scale for part in ("weight", "bias")
        )
        # Seven bits: with eight, the sums overflow on x86 processors that lack VNNI.
        matrix, scales = _to_int8(weight.T, axis=0, limit=63)
        operands = (self._constant(matrix), self._constant(scales[0]), "", self._constant(bias))
        return self._node("DynamicQuantizeMatMul", states, *operands, domain="com.microsoft")

    def _add_and_normalise(self, states: str, residual: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.{part}"].astype(np.float32) for part in ("weight", "bias"))
        total = self._node("Add", states, residual)
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._node(
            "LayerNormalization", total, self._constant(gain), self._constant(bias), epsilon=epsilon
        )

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
        return name


def _to_int8(matrix: NDArray[Any], *, axis: int, limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), 1e-12) / limit
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)


def _plain_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") not in _FAMILIES or config.get("hidden_act") not in _GELUS:
        sys.exit(f"a model of type {config.get('model_type')} needs an ONNX file of its own")
    model = GraphBuilder(config, load_file(folder / "model.safetensors")).model()
    # Several processes may convert at once, and none must see half a file.
    with TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        onnx.save(model, draft)
        draft.replace(target)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
