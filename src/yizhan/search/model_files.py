"""The files of a local model, and getting its folder ready: downloading from the model hub, and converting."""

import asyncio
import contextlib
import json
import os
import platform
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.search.locks import held

if TYPE_CHECKING:
    from aiohttp import ClientSession

CONVERTED = "model_int8.onnx"
_FOR_THIS_CPU = "qint8_arm64" if platform.machine() in ("arm64", "aarch64") else "quint8_avx2"
QUANTISED = (CONVERTED, f"onnx/model_{_FOR_THIS_CPU}.onnx", "onnx/model_quantized.onnx", "onnx/model_int8.onnx")
FULL_SIZE = ("model.onnx", "onnx/model.onnx", "model_optimized.onnx")
SAFETENSORS = "model.safetensors"
TOKENIZER = "tokenizer.json"
SENTENCEPIECE = "sentencepiece.bpe.model"
CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
LENGTH = "sentence_bert_config.json"

LOCK_POLL_SECONDS = 0.5

Report = Callable[[str], None]
"""Is told what is being done, such as "downloading, 40 of 214 MB"."""


def folder_of(model: str, models_folder: Path) -> Path:
    """A hub name is a relative path too, so files put there by hand are used like downloaded ones."""
    return models_folder / (Path(model).expanduser() if model.startswith("~/") else model)


def weights_in(folder: Path) -> Path | None:
    found = (folder / name for name in (*QUANTISED, *FULL_SIZE))
    return next(filter(os.path.isfile, found), None)


def read_json(folder: Path, name: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    return dict(json.loads((folder / name).read_bytes())) if (folder / name).is_file() else {}


async def prepare(name: str, folder: Path, http: "ClientSession", report: Report) -> None:
    """Leaves ONNX weights in the folder. Of several processes, one does the work and the others wait for it."""
    given = await asyncio.to_thread(os.path.isfile, folder / SAFETENSORS)
    if not given and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
        raise Problem(
            "There is no model in {folder}.",
            next_step="Name a folder with {full_size} or {safetensors}, or a hub model as owner/name.",
            folder=folder,
            full_size=FULL_SIZE[0],
            safetensors=SAFETENSORS,
        )
    while weights_in(folder) is None:
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(held(folder / "preparing.lock"))
            except TimeoutError:
                report("being fetched by another process")
                await asyncio.sleep(LOCK_POLL_SECONDS)
                continue
            if not given and weights_in(folder) is None:
                await _download(name, folder, http, report)
            if weights_in(folder) is None:
                report("converting to 8-bit ONNX")
                await _convert(folder)
                if not given:
                    await asyncio.to_thread((folder / SAFETENSORS).unlink)


async def _download(name: str, folder: Path, http: "ClientSession", report: Report) -> None:
    from yizhan.search.model_hub import Repository

    repository = await Repository.find(name, folder, http)
    for file in (CONFIG, TOKENIZER, SENTENCEPIECE, POOLING, PROMPTS, LENGTH):
        if file in repository.files:
            await repository.fetch(file, report)
    weights = _best_weights(repository.files, await asyncio.to_thread(read_json, folder, CONFIG))
    # The weights come last, and appear whole or not at all, so a folder that has them is complete.
    for file in (f"{weights}_data", weights):
        if file in repository.files:
            await repository.fetch(file, report)


def _best_weights(offered: Collection[str], config: dict[str, Any]) -> str:
    """Converted safetensors take a quarter of the memory that full-size ONNX does."""
    for name in (*QUANTISED, *[SAFETENSORS] * _is_convertible(config), *FULL_SIZE):
        if name in offered:
            return name
    raise Problem(
        "Its repository has neither ONNX weights nor the safetensors of a BERT or XLM-R model.",
        next_step="Name one that has {full_size}.",
        full_size=FULL_SIZE[1],
    )


def _is_convertible(config: dict[str, Any]) -> bool:
    plain = config.get("hidden_act") == "gelu" and config.get("position_embedding_type", "absolute") == "absolute"
    return plain and config.get("model_type") in ("bert", "roberta", "xlm-roberta")


async def _convert(folder: Path) -> None:
    if not _is_convertible(await asyncio.to_thread(read_json, folder, CONFIG)):
        what = Phrase(
            "{folder} is not that of a BERT or XLM-R model, so {safetensors} cannot be converted.",
            folder=folder / CONFIG,
            safetensors=SAFETENSORS,
        )
        raise Problem(what, next_step="Export the model to ONNX.")
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "yizhan.search.onnx_conversion", folder),
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        _, complaint = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        cause = complaint.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        raise Problem(
            "{folder} could not be converted ({reason:phrase}).",
            next_step="It takes 1 GB of free memory. If the file is damaged, replace it or delete the folder.",
            folder=folder / SAFETENSORS,
            reason=cause,
        )
