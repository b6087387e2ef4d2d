"""Real model servers, for `make test-live`.

YIZHAN_LIVE_URL, YIZHAN_LIVE_MODEL, YIZHAN_LIVE_KEY and YIZHAN_LIVE_API name one that is already running. Without
them, Ollama and llama.cpp are started on loopback with a small model, and asked through each API that they offer.
"""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.programs import need_program

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 4096
LONGEST_START = 300
OWN_SERVER = os.environ.get("YIZHAN_LIVE_URL")
STARTED_HERE = ["ollama ollama", "ollama chat", "llama_cpp chat", "llama_cpp responses", "llama_cpp anthropic"]


@pytest.fixture(scope="session", params=["own"] if OWN_SERVER else STARTED_HERE)
def real_model(request):
    """An item for the config's `models` list."""
    settings = {"name": "real", "model": os.environ.get("YIZHAN_LIVE_MODEL", "small"), "timeout": 300}
    if OWN_SERVER:
        key, api = os.environ.get("YIZHAN_LIVE_KEY", ""), os.environ.get("YIZHAN_LIVE_API", "chat")
        return settings | {"base_url": OWN_SERVER, "api_keys": [key], "api": api}
    server, api = request.param.split()
    settings |= {"base_url": f"{request.getfixturevalue(server)}/v1", "api": api, "context_tokens": WINDOW}
    return settings | {"model": "small", "max_concurrency": 1, "extra_body": {"temperature": 0, "max_tokens": 120}}


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    from huggingface_hub import snapshot_download

    program, folder, address = need_program("ollama"), tmp_path_factory.mktemp("ollama"), _free_address()
    # Ollama follows no link out of the folder that it imports.
    snapshot_download(SMALL_MODEL, allow_patterns=["*.json", "*.safetensors"], local_dir=folder / "weights")
    # Its usual penalty keeps so small a model from repeating a passage's figure.
    (folder / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\nPARAMETER repeat_penalty 1\n")
    env = os.environ | {"OLLAMA_HOST": address, "HOME": str(folder), "OLLAMA_NO_CLOUD": "1"}
    env.pop("OLLAMA_MODELS", None)
    with _running([program, "serve"], address, folder, env):
        made = subprocess.run([program, "create", "small"], cwd=folder, env=env, capture_output=True, text=True)
        assert made.returncode == 0, made.stderr[-1000:]
        yield address


@pytest.fixture(scope="session")
def llama_cpp(ollama, tmp_path_factory):
    """Serves the GGUF file that Ollama made of the weights."""
    program, address = need_program("llama-server"), _free_address()
    env = os.environ | {"OLLAMA_HOST": ollama}
    modelfile = subprocess.check_output([need_program("ollama"), "show", "--modelfile", "small"], env=env, text=True)
    options = ["--port", address.rpartition(":")[2], "--threads", "1", "--parallel", "1", "--ctx-size", str(WINDOW)]
    command = [program, "--model", re.search(r"^FROM (.+)", modelfile, re.MULTILINE)[1], "--jinja", *options]
    with _running(command, address, tmp_path_factory.mktemp("llama-cpp"), os.environ):
        yield address


def _free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"http://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def _running(command, address, folder, env):
    log, deadline = folder / "server.log", time.monotonic() + LONGEST_START
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as server:
        try:
            while not _is_ready(address):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-3000:]}")
                time.sleep(0.3)
            yield
        finally:
            server.terminate()


def _is_ready(address):
    with suppress(OSError), build_opener(ProxyHandler({})).open(f"{address}/v1/models", timeout=5):
        return True
    return False
