"""Builds an int8 ONNX graph from a BERT or XLM-R model's safetensors, with no PyTorch.

It runs as a program of its own, `python -m yizhan.search.onnx_conversion FOLDER`, so that the server neither holds the
full-size weights in memory nor shares the interpreter's lock with the work.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy
from safetensors import safe_open

from yizhan.search import onnx_file
from yizhan.search.model_files import CONFIG, CONVERTED, SAFETENSORS

MICROSOFT = "com.microsoft"
DATA_FILE = f"{CONVERTED}_data"
# On x86 without VNNI, products of full 8-bit weights overflow the 16 bits in which pairs of them are added.
LARGEST_WEIGHT = 63
ROWS_AT_ONCE = 16_384


class Graph:
    def __init__(self, weights: Any, config: dict[str, Any], data_file: BinaryIO) -> None:
        self.nodes: list[bytes] = []
        self.constants: list[bytes] = []
        self._data_file = data_file
        self._weights = weights
        self._config = config
        # A model with a head keeps its encoder under a prefix.
        self._stored = {name.removeprefix("bert.").removeprefix("roberta."): name for name in weights.keys()}  # noqa: SIM118

    def encoder(self, *, first_token_only: bool) -> str:
        """For one text, so there is no padding and no attention mask."""
        hidden, last = self._embeddings(), self._config["num_hidden_layers"] - 1
        for number in range(last + 1):
            hidden = self._layer(hidden, f"encoder.layer.{number}", first_token_only and number == last)
        return hidden

    def classifier(self, hidden: str) -> str:
        names = ("pooler.dense", "classifier")
        pooler, head = names if "classifier.weight" in self._stored else ("classifier.dense", "classifier.out_proj")
        first = self._node("Gather", hidden, self._constant(numpy.array(0, numpy.int64)), axis=1)
        pooled = self._node("Tanh", self._node("Gemm", first, *self._pair(pooler), transB=1))
        return self._node("Gemm", pooled, *self._pair(head), transB=1)

    def _embeddings(self) -> str:
        table, scales = self._word_table()
        rows = self._node("Cast", self._node("Gather", table, "input_ids"), to=onnx_file.ELEMENT_TYPES["float32"])
        words = self._node("Mul", rows, self._node("Gather", scales, "input_ids"))
        # RoBERTa counts positions from after its padding token.
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        every_position = self._constant(self._read("embeddings.position_embeddings.weight")[first:])
        length = self._node("Shape", "input_ids", start=1)
        positions = self._node("Slice", every_position, self._constant(numpy.array([0], numpy.int64)), length)
        kinds = self._constant(self._read("embeddings.token_type_embeddings.weight"))
        added = self._node("Add", self._node("Gather", kinds, "token_type_ids"), positions)
        return self._normalised(words, added, "embeddings.LayerNorm")

    def _word_table(self) -> tuple[str, str]:
        stored = self._weights.get_slice(self._stored["embeddings.word_embeddings.weight"])
        size = stored.get_shape()[0]
        parts = [
            _quantised(stored[start : min(size, start + ROWS_AT_ONCE)].astype(numpy.float32), 127)
            for start in range(0, size, ROWS_AT_ONCE)
        ]
        table, scales = (numpy.concatenate(each) for each in zip(*parts, strict=True))
        return self._constant(table), self._constant(scales[:, None])

    def _layer(self, hidden: str, layer: str, first_token_only: bool) -> str:
        projections = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        joined = self._linear(hidden, *projections)
        parts = [f"{joined}.{part}" for part in "qkv"]
        self.nodes.append(onnx_file.node("Split", [joined], parts, "", {"axis": 2}))
        if first_token_only:
            first = self._constant(numpy.array([0], numpy.int64))
            parts[0], hidden = (self._node("Gather", each, first, axis=1) for each in (parts[0], hidden))
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, domain=MICROSOFT, num_heads=heads)
        mixed = self._linear(attended, f"{layer}.attention.output.dense")
        hidden = self._normalised(mixed, hidden, f"{layer}.attention.output.LayerNorm")
        wide = self._node("Gelu", self._linear(hidden, f"{layer}.intermediate.dense"), domain=MICROSOFT)
        return self._normalised(self._linear(wide, f"{layer}.output.dense"), hidden, f"{layer}.output.LayerNorm")

    def _linear(self, given: str, *layers: str) -> str:
        """Several layers are laid side by side, and run as one."""
        weight, bias = (numpy.concatenate([self._read(f"{n}.{part}") for n in layers]) for part in ("weight", "bias"))
        rows, scales = _quantised(weight, LARGEST_WEIGHT)
        inputs = (self._constant(rows.T), self._constant(scales), "", self._constant(bias))
        return self._node("DynamicQuantizeMatMul", given, *inputs, domain=MICROSOFT)

    def _normalised(self, given: str, residual: str, layer: str) -> str:
        # On a CPU, ONNX Runtime's SkipLayerNormalization is several times slower than these two steps.
        added, epsilon = self._node("Add", given, residual), self._config["layer_norm_eps"]
        return self._node("LayerNormalization", added, *self._pair(layer), epsilon=epsilon)

    def _pair(self, layer: str) -> tuple[str, str]:
        return self._constant(self._read(f"{layer}.weight")), self._constant(self._read(f"{layer}.bias"))

    def _read(self, name: str) -> Any:
        return self._weights.get_tensor(self._stored[name]).astype(numpy.float32)

    def _constant(self, value: Any) -> str:
        self.constants.append(onnx_file.tensor(name := f"c{len(self.constants)}", value, self._data_file, DATA_FILE))
        return name

    def _node(self, operator: str, *inputs: str, domain: str = "", **attributes: float) -> str:
        self.nodes.append(onnx_file.node(operator, inputs, [name := f"n{len(self.nodes)}"], domain, attributes))
        return name


def _quantised(matrix: Any, largest: int) -> tuple[Any, Any]:
    """With a scale for each row."""
    scales = numpy.abs(matrix).max(axis=1).clip(min=1e-12) / largest
    return numpy.rint(matrix / scales[:, None]).astype(numpy.int8), scales.astype(numpy.float32)


def convert(folder: Path) -> None:
    config = json.loads((folder / CONFIG).read_bytes())
    classifies = any(name.endswith("ForSequenceClassification") for name in config.get("architectures", ()))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # Weights in a file of their own are mapped, not read, so the rows of words that never come up cost no memory.
        with safe_open(folder / SAFETENSORS, "numpy") as weights, Path(scratch, DATA_FILE).open("wb") as data_file:
            graph = Graph(weights, config, data_file)
            output = graph.encoder(first_token_only=classifies)
            if classifies:
                output = graph.classifier(output)
        inputs = [onnx_file.value_info(name, "int64", [1, "tokens"]) for name in ("input_ids", "token_type_ids")]
        whole = onnx_file.graph(graph.nodes, graph.constants, inputs, onnx_file.value_info(output, "float32"))
        Path(scratch, CONVERTED).write_bytes(onnx_file.model(whole, {"": 17, MICROSOFT: 1}))
        for name in (DATA_FILE, CONVERTED):
            Path(scratch, name).replace(folder / name)


if __name__ == "__main__":
    convert(Path(sys.argv[1]))
