"""What can be checked of the deployment files without Docker or systemd."""

import asyncio
import json
import re
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from yizhan.cli.run import Role

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_the_image_copies_only_files_that_exist_and_are_let_through():
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copies = re.findall(r"^COPY (?:--chown\S+ )?(?!--)(.*) \S+$", DOCKERFILE, re.MULTILINE)
    assert sorted(" ".join(copies).split()) == sorted(allowed)
    assert all((ROOT / name).exists() for name in allowed)


def test_the_cluster_has_every_role_and_publishes_only_on_loopback():
    services = YAML(typ="safe").load(ROOT / "deploy/compose.cluster.yaml")["services"].values()
    assert {service["command"][-1] for service in services if "build" in service} == set(Role)
    assert all(port.startswith("127.0.0.1:") for service in services for port in service.get("ports", ()))


@pytest.mark.slow
async def test_the_images_config_starts_a_server_that_passes_its_health_check(product):
    config = (ROOT / "deploy/config.yaml").read_text().replace("0.0.0.0, port: 8080", "127.0.0.1, port: 0")
    (product.home / "config.yaml").write_text(config)
    product.env.pop("DATABASE_URL", None)
    server = await product.serve()
    port = (await server.logs(r"web server is at http://127.0.0.1:(\d+)"))[1]
    _, *check = json.loads(re.search(r"^ +CMD (.*)", DOCKERFILE, re.MULTILINE)[1].replace("8080", port))

    async def healthy():
        return await (await asyncio.create_subprocess_exec(sys.executable, *check)).wait() == 0

    assert await healthy()
    await server.kill()
    assert not await healthy()
