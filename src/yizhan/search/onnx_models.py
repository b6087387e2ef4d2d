"""Embedding and reranking on this machine, with ONNX Runtime."""

import asyncio
import os
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from yizhan.core.errors import Problem
from yizhan.search.model_files import CONFIG, LENGTH, POOLING, PROMPTS, TOKENIZER, read_json, weights_in
from yizhan.search.tokenizing import open_tokenizer
from yizhan.search.vector_math import logistic, unit_rows

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

T = TypeVar("T")

MOST_TOKENS = 512
POOLS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
}


class _Network:
    def __init__(self, folder: Path) -> None:
        import onnxruntime

        weights = weights_in(folder)
        if weights is None or not (folder / TOKENIZER).is_file():
            raise Problem(
                "{folder} lacks the model's files.",
                next_step="It needs its weights and {tokenizer}.",
                folder=folder,
                tokenizer=TOKENIZER,
            )
        options = onnxruntime.SessionOptions()
        # Chats keep half the cores, and an idle model keeps neither a core nor its working memory.
        options.intra_op_num_threads = max(1, min(8, (os.cpu_count() or 1) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
            trained_on = read_json(folder, LENGTH).get("max_seq_length") or MOST_TOKENS
            self._tokenize = open_tokenizer(folder, min(MOST_TOKENS, trained_on))
        except Exception as error:
            # ONNX Runtime's errors have no common base.
            raise Problem(
                "The model in {folder} could not be read ({reason:phrase}).",
                next_step="Replace its files, or delete the folder if it was downloaded.",
                folder=folder,
                reason=error,
            ) from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        # A thread of its own: a burst of questions queues here, and not in the pool that every chat shares.
        self._thread = ThreadPoolExecutor(1, "model")
        self.size = weights.stat().st_size

    async def on_its_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def run(self, text: str, pair: str | None = None) -> Any:
        """One text at a time: on a CPU, what a batch saves is spent on its padding."""
        import numpy

        ids, kinds = self._tokenize(text, pair)
        given = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": kinds}
        return self._session.run(None, {name: numpy.array([given[name]], numpy.int64) for name in self._inputs})[0][0]


class OnnxEmbedder:
    def __init__(self, folder: Path) -> None:
        self._network = _Network(folder)
        # ONNX exports often drop the files that say how a model is used, and then only its name tells.
        name = f"{folder.name} {read_json(folder, CONFIG).get('_name_or_path', '')}".lower()
        self._pooling = _pooling(read_json(folder, POOLING), name)
        self.prefixes = _prefixes(read_json(folder, PROMPTS).get("prompts") or {}, name)
        self.fingerprint = f"{self._network.size}-{self._pooling}"

    async def embed(self, texts: Iterable[str]) -> "Vectors":
        waiting, rows = iter(texts), []

        def embed_next() -> Any:
            text = next(waiting, None)
            output = None if text is None else self._network.run(text)
            return output if output is None or output.ndim == 1 else POOLS[self._pooling](output)

        # Text by text, so that a question does not wait for a whole batch of an import.
        while (row := await self._network.on_its_thread(embed_next)) is not None:
            rows.append(row)
        return unit_rows(rows)


class OnnxReranker:
    def __init__(self, folder: Path) -> None:
        self._network = _Network(folder)

    async def relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        return await self._network.on_its_thread(lambda: [self._relevance(question, text) for text in texts])

    def _relevance(self, question: str, text: str) -> float:
        output = self._network.run(question, text)
        if output.size != 1:
            raise Problem("It gives no single score for a pair of texts.", next_step="Name a cross-encoder.")
        return logistic(output.item())


def _pooling(config: dict[str, Any], name: str) -> str:
    chosen = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    said = [str(mode).partition("_")[0] for mode in (config.get("pooling_mode"), *chosen)]
    return next((mode for mode in said if mode in POOLS), "cls" if "bge" in name and not config else "mean")


def _prefixes(prompts: dict[str, str], name: str) -> tuple[str, str]:
    if not any(prompts.values()) and re.search(r"\be5\b", name):
        return "query: ", "passage: "
    return prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""
