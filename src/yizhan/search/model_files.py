"""A local model's folder, and fetching it from the model hub."""

import asyncio
import os
import re
import threading
from concurrent.futures import Future
from pathlib import Path

from yizhan.core.errors import Problem

WEIGHTS = ("model.onnx", "onnx/model.onnx", "model_optimized.onnx", "onnx/model_quantized.onnx")
"""In order of preference."""
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
POOLING = "1_Pooling/config.json"


def folder_of(model: str, models_folder: Path) -> Path:
    """A hub name is a relative path too, so files put there by hand are used like downloaded ones."""
    return models_folder / (Path(model).expanduser() if model.startswith("~/") else model)


def weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if os.path.isfile(folder / name)), None)  # noqa: PTH113 (never raises)


async def download(name: str, folder: Path) -> None:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
        raise Problem(
            f"There is no ONNX model in {folder}.",
            next_step=f"Name a folder with {WEIGHTS[0]} and {TOKENIZER}, or a hub model as owner/name.",
        )
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            _download(name, folder)
        except Exception as error:  # noqa: BLE001 (whoever waits is given the error)
            done.set_exception(error)
        else:
            done.set_result(None)

    # Not in an executor, whose threads would keep the process from ending until the download had.
    threading.Thread(target=run, name="model-download", daemon=True).start()
    await asyncio.wrap_future(done)


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        offered = list_repo_files(name)
        weights = next((file for file in WEIGHTS if file in offered), None)
        # The weights come last, and appear whole or not at all, so a folder that has them is complete.
        for file in (TOKENIZER, CONFIG, POOLING, f"{weights}_data", weights) if weights else ():
            if file in offered:
                hf_hub_download(name, file, local_dir=folder)
    except Exception as error:
        # The hub's client lets the errors of whichever HTTP library it uses through.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise Problem(
            f"It could not be downloaded ({cause}).",
            next_step=f"Check the name, set HF_ENDPOINT to a mirror, put its files in {folder}, or set `model: none`.",
        ) from error
    if weights is None:
        raise Problem("Its repository has no ONNX weights.", next_step=f"Name one that has {WEIGHTS[1]}.")
