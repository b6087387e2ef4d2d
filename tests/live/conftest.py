"""A real model server, for `make test-live`.

YIZHAN_LIVE_URL, YIZHAN_LIVE_MODEL and YIZHAN_LIVE_KEY name one that is already running. Without them,
`transformers serve` is started on loopback with a small model.
"""

import http.client
import os
import socket
import subprocess
import time

import pytest

from tests.support.programs import need_program

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LONGEST_START = 600
"""Seconds. The first start downloads the model."""


@pytest.fixture(scope="session")
def real_model(tmp_path_factory):
    """An item for the config's `models` list."""
    model = os.environ.get("YIZHAN_LIVE_MODEL", SMALL_MODEL)
    settings = {"name": "real", "model": model, "timeout": 300}
    if url := os.environ.get("YIZHAN_LIVE_URL"):
        yield settings | {"base_url": url, "api_keys": [os.environ.get("YIZHAN_LIVE_KEY", "")]}
        return
    port, log = _free_port(), tmp_path_factory.mktemp("real-model") / "server.log"
    command = [need_program("transformers"), "serve", model, "--host", "127.0.0.1", "--port", str(port)]
    with (
        log.open("wb") as output,
        subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], stdout=output, stderr=output) as server,
    ):
        try:
            _wait_until_ready(server, port, log)
            repeatable = {"temperature": 0, "max_tokens": 80}
            yield settings | {"base_url": f"http://127.0.0.1:{port}/v1", "max_concurrency": 1, "extra_body": repeatable}
        finally:
            server.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _wait_until_ready(server, port, log):
    deadline = time.monotonic() + LONGEST_START
    while server.poll() is None and time.monotonic() < deadline:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
        try:
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return
        except OSError:
            pass
        finally:
            connection.close()
        time.sleep(0.5)
    pytest.fail(f"`transformers serve` did not start:\n{log.read_text(errors='replace')[-3000:]}")
