"""What is too large or too deep is refused, under a cap on memory. Documents are in `documents/test_reader.py`."""

import asyncio
import json
import pkgutil
import re
import zipfile
from functools import reduce
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from openpyxl import Workbook

from tests.support import files
from tests.support.fixed_limits import CONSTANTS
from tests.support.graphs import checked, end, graph
from tests.support.peers import endless, hangs, sends, serving
from yizhan.app.web import serve_web
from yizhan.channels import wire
from yizhan.channels.checking import storable
from yizhan.channels.feishu import frames
from yizhan.channels.markup import render
from yizhan.channels.registry import channel_type
from yizhan.config.loading import parse_settings, read_text
from yizhan.config.media import TranscriptionSettings
from yizhan.config.models import ModelSettings
from yizhan.config.search import ModelSource
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event
from yizhan.documents.limits import MIB
from yizhan.documents.sheets import ROWS_LIMITS, read_sheets
from yizhan.media.transcription import transcribe
from yizhan.plugin_system.discovery import config_sections, installed_plugins
from yizhan.plugins.skills.folder import read_skill_file
from yizhan.plugins.skills.installing import install
from yizhan.plugins.workflows.templates import variables_of
from yizhan.plugins.workflows.validation import graph_from
from yizhan.plugins.workflows.values import checked_inputs
from yizhan.search.api_models import Api, _Embeddings
from yizhan.tools.web import Service
from yizhan.web import access

pytestmark = pytest.mark.usefixtures("capped")

DEEP = "[" * 100_000
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
YAML = {
    "brackets": "a: " + "[" * 60 + "]" * 60,
    "indents": "".join(" " * n + "a:\n" for n in range(60)),
    "aliases of aliases": ALIASES,
    "aliases that an error would quote": ALIASES + "a1: *a11",
    "aliases of long text": f"s: &s {'x' * 9000}\nl: &l [{'*s,' * 400}]\nm: [{'*l,' * 400}]",
    "aliases that deepen": "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 60)),
    "an alias of itself": "a: &a [*a]",
}


def test_the_page_of_limits_agrees_with_the_source():
    def value_of(name):
        if not name.islower():
            return pkgutil.resolve_name(f"yizhan.{name}")
        if name.startswith("models[]."):
            return ModelSettings.model_fields[name.removeprefix("models[].")].default
        key, *inside = name.split(".")
        section = config_sections(installed_plugins()).get(key)
        return reduce(getattr, inside, section() if section else getattr(Settings(), key))

    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = [line[2:].split(" | ") for line in page.splitlines() if line.startswith("| ") and "| What |" not in line]
    assert len(rows) > 50
    for what, stated, *_ in rows:
        figures = re.findall(r"(\d[\d,]*)( [KM]iB)?", stated)
        values = [int(digits.replace(",", "")) * {" KiB": 1024, " MiB": MIB, "": 1}[unit] for digits, unit in figures]
        names = re.findall("`(.+?)`", stated) or CONSTANTS[what]
        assert values == [value_of(name) for name in names], what


@pytest.mark.parametrize("text", YAML.values(), ids=YAML)
def test_yaml_wherever_it_is_read(text):
    with pytest.raises(Problem, match=r"config\.yaml is too large or too deep"):
        parse_settings(text, lambda name: channel_type(name).settings, config_sections(installed_plugins()))
    with pytest.raises(Problem, match=r"a\.yaml is too large or too deep"):
        graph_from(text, "a.yaml")
    with pytest.raises(Problem, match="cannot be read as YAML"):
        read_skill_file(f"---\nname: a\ndescription: b\n{text}\n---\n".encode())


def test_a_file_with_no_end():
    with pytest.raises(Problem, match="over 1 MiB"):
        read_text(Path("/dev/zero"))
    with pytest.raises(Problem, match="larger than 20 MiB"):
        ROWS_LIMITS.read(Path("/dev/zero"))


def test_a_workflow_its_templates_and_its_inputs():
    for text in (DEEP, "[" * 60 + "]" * 60):
        with pytest.raises(Problem, match="nested too deeply"):
            graph_from(text, "a.json")
    with pytest.raises(Problem, match="nested too deeply"):
        variables_of("{{" + "(" * 2000)
    takes_any = checked(graph([end()], global_schema=["x"]))
    for value, cause in (("x" * 2_000_000, "over 2,000,000"), (json.loads("[" * 600 + "]" * 600), "nested too deeply")):
        with pytest.raises(Problem, match=cause):
            checked_inputs(takes_any, {"x": value})
    takes_a_list = checked(graph([end()], global_schema={"x": {"type": "list"}}))
    with pytest.raises(Problem, match="nested too deeply"):
        checked_inputs(takes_a_list, {"x": "[" * 600 + "]" * 600})


def test_a_rule_file_with_a_cell_in_its_far_corner():
    book = Workbook()
    book.active["A1"], book.active["XFD6000"] = "pattern", "stray"
    [rows] = read_sheets("rules.xlsx", files.saved(book.save)).values()
    assert (rows[0], len(rows), rows[-1][-1]) == (["pattern"], 6000, "stray")


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ({"SKILL.md": MIB}, "larger than 1 MiB"),
        ({"a": 30 * MIB, "b": 30 * MIB}, "50 MiB"),
        (dict.fromkeys(map(str, range(2000)), 0), "2000 files"),
    ],
    ids=["instructions", "bytes", "files"],
)
def test_a_skill(tmp_path, sizes, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, size in ({"SKILL.md": 0} | sizes).items():
            archive.writestr(name, b"---\nname: a\ndescription: b\n---\n" + b" " * size)
    with pytest.raises(Problem, match=cause):
        install(str(tmp_path / "a.zip"), tmp_path / "skills")
    assert list((tmp_path / "skills").iterdir()) == []


async def test_requests_to_the_web_server(start_world):
    world = await start_world(config={"web": {"port": 0}})
    await world.store.write(access.add, "ada", "member", world.clock.now())
    token = {"Authorization": f"Bearer {await world.store.write(access.issue, 'ada', 'token', world.clock.now(), 't')}"}
    as_json = {"Content-Type": "application/json"}

    async def without_end():
        while True:
            yield b" " * MIB

    async def pour_into(writer):
        async for chunk in without_end():
            writer.write(chunk)
            await writer.drain()

    async with serve_web(world.runtime) as host, aiohttp.ClientSession(host.address, headers=as_json) as http:
        for path, headers in (("/api/session", {}), ("/v1/chat/completions", token), ("/hooks/flows/a", {})):
            async with http.post(path, data=without_end(), headers=headers) as response:
                assert response.status == 413, path
            async with http.post(path, data=DEEP, headers=headers) as response:
                assert response.status in (400, 401, 422), path
        async with http.ws_connect("/api/live", headers=token) as socket:
            await socket.send_str("x" * 1025)
            async for _ in socket:
                pass
            assert socket.close_code == 1009
        _, writer = await asyncio.open_connection("127.0.0.1", int(host.address.rpartition(":")[2]))
        writer.write(b"GET /healthz HTTP/1.1\r\nX: ")
        with pytest.raises(ConnectionError):
            await pour_into(writer)
        writer.close()
        async with http.get("/healthz") as response:
            assert response.status == 200


async def test_a_frame_from_a_platform_that_announces_a_terabyte():
    async def announce(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        request.transport.write(b"\x82\x7f" + (2**40).to_bytes(8, "big"))
        for _ in range(60):
            request.transport.write(bytes(MIB))
        await hangs(request)

    async with (
        serving(announce) as url,
        aiohttp.ClientSession() as http,
        wire.websocket(http, url, platform="It") as socket,
    ):
        with pytest.raises(wire.NoAnswer, match="1009"):
            await wire.receive(socket, platform="It", silence=10)


def test_parts_of_feishu_events_that_are_never_finished_are_forgotten():
    def part(message, number, total=2, size=1):
        return frames.Frame(frames.DATA, 1, {"message_id": message, "seq": str(number), "sum": str(total)}, bytes(size))

    with pytest.raises(ValueError, match="too many parts"):
        frames.FrameAssembler().add(part("a", 0, total=1001))
    for others, size in ((64, 1), (3, 20 * MIB)):
        joiner = frames.FrameAssembler()
        for message in range(others + 1):
            joiner.add(part(str(message), 0, size=size))
        assert joiner.add(part(str(others), 1)) == bytes(size + 1)
        assert joiner.add(part("0", 1)) is None


@pytest.mark.parametrize("handler", [endless(), sends(DEEP.encode())], ids=["endless", "deep"])
async def test_answers_from_services(handler):
    async with serving(handler) as url, aiohttp.ClientSession() as http:
        with pytest.raises(Problem, match="could not be read"):
            await Service(http, "Search").ask(url)
        with pytest.raises(Problem, match="gave no text"):
            await transcribe(http, TranscriptionSettings(base_url=url, model="m"), b"OggS")
        with pytest.raises(Problem, match="base_url"):
            await Api(http, ModelSource(base_url=url, model="m")).post("/embeddings", {}, _Embeddings)
        with pytest.raises(Problem, match="larger than"):
            await wire.download(http, url, platform="It", max_bytes=1000)


def test_a_message_is_cut_to_size_and_one_with_an_absurd_id_is_dropped():
    huge = "x" * MIB
    kept = storable(Event("1", "ada", huge, sender_name=huge, attachments=(Attachment("file", "r", huge),) * 1000))
    assert (len(kept.text), len(kept.sender_name), len(kept.attachments)) == (100_004, 504, 100)
    assert storable(Event(huge, "ada", "hello")) is None


def test_markdown_that_is_nested_too_deeply_is_sent_as_text():
    assert render("> " * 5000 + "word", "plain").endswith("> word")
