"""Embedding and reranking on this machine, with ONNX Runtime."""

import asyncio
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yizhan.core.errors import Problem
from yizhan.search.model_files import CONFIG, POOLING, TOKENIZER, weights_in

if TYPE_CHECKING:
    from yizhan.search.models import Vectors

MOST_TOKENS = 512


class _Network:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        weights = weights_in(folder)
        if weights is None or not (folder / TOKENIZER).is_file():
            raise Problem(f"{folder} lacks the model's files.", next_step=f"It needs model.onnx and {TOKENIZER}.")
        options = onnxruntime.SessionOptions()
        # Chats keep half the cores, and an idle model keeps neither a core nor its working memory.
        options.intra_op_num_threads = max(1, min(8, (os.cpu_count() or 1) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:
            # ONNX Runtime's errors have no common base.
            raise Problem(
                f"The model in {folder} could not be read ({error}).",
                next_step="Replace its files, or delete the folder if it was downloaded.",
            ) from error
        tokenizer.no_padding()
        tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer = tokenizer
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.size = weights.stat().st_size

    def run(self, text: str, pair: str | None = None) -> Any:
        """One text at a time: on a CPU, what a batch saves is spent on its padding."""
        import numpy

        encoded = self._tokenizer.encode(text, pair)
        given = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
        return self._session.run(None, {name: numpy.array([given[name]], numpy.int64) for name in self._inputs})[0][0]


class OnnxEmbedder:
    def __init__(self, folder: Path) -> None:
        self._network = _Network(folder)
        self._first_token = _pools_by_first_token(folder)
        self.fingerprint = f"{self._network.size}-{'cls' if self._first_token else 'mean'}"

    async def embed(self, texts: Iterable[str]) -> "Vectors":
        return await asyncio.to_thread(self._embed, texts)

    def _embed(self, texts: Iterable[str]) -> "Vectors":
        from yizhan.search.vector_math import unit_rows

        return unit_rows([self._pool(self._network.run(text)) for text in texts])

    def _pool(self, output: Any) -> Any:
        if output.ndim == 1:
            return output
        return output[0] if self._first_token else output.mean(axis=0)


class OnnxReranker:
    def __init__(self, folder: Path) -> None:
        self._network = _Network(folder)

    async def relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        return await asyncio.to_thread(lambda: [self._relevance(question, text) for text in texts])

    def _relevance(self, question: str, text: str) -> float:
        from yizhan.search.vector_math import logistic

        output = self._network.run(question, text)
        if output.size != 1:
            raise Problem("It gives no single score for a pair of texts.", next_step="Name a cross-encoder.")
        return logistic(output.item())


def _pools_by_first_token(folder: Path) -> bool:
    """ONNX exports often drop the file that says so, and then only the name tells a BGE model from the rest."""
    if (folder / POOLING).is_file():
        return bool(json.loads((folder / POOLING).read_bytes()).get("pooling_mode_cls_token"))
    config = json.loads((folder / CONFIG).read_bytes()) if (folder / CONFIG).is_file() else {}
    return "bge" in f"{folder.name} {config.get('_name_or_path', '')}".lower()
