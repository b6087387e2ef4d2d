"""Plugins that are switched off or broken."""

import os

import pytest

from yizhan.plugin import Command, Effect, Hooks, Phrase, Plugin, Problem, Responder, tool

HEAD = "from yizhan.plugin import *\n"


def broken(*_):
    raise RuntimeError("out of tea")


def command(name):
    return lambda _: Hooks(commands=[Command(name, Phrase(""), broken)])


@tool(effect=Effect.READS)
async def no_schema(call, untyped):
    """Its argument has no type."""


@pytest.fixture
def install(product, tmp_path):
    """Lays a module and its entry point out as pip does."""
    site = tmp_path / "site"
    product.env["PYTHONPATH"] = os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])])
    product.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def install(name, source):
        (info := site / f"yizhan_{name}-1.dist-info").mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Name: yizhan-{name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[yizhan.plugins]\n{name} = yizhan_{name}:PLUGIN\n")
        (site / f"yizhan_{name}.py").write_text(HEAD + source)

    return install


@pytest.mark.parametrize(
    ("plugin", "why"),
    [
        (Plugin("tea", broken), "RuntimeError: out of tea"),
        (Plugin("tea", lambda _: None), "did not return Hooks"),
        (Plugin("tea", requires=["kettle"]), "requires kettle"),
        (Plugin("tea", requires=["tea"]), "requires tea"),
        (Plugin("tea", command("help")), "command /help is taken"),
        (Plugin("tea", command("Tea time")), "Nobody could type"),
        (Plugin("tea", lambda _: Hooks(tools=[no_schema])), "untyped"),
    ],
)
async def test_a_broken_plugin_says_why_and_the_rest_run(start_world, plugin, why):
    world = await start_world(plugins=[plugin])
    assert list(world.space.failed) == ["tea"]
    assert why in world.space.failed["tea"]
    assert "32.5" in await world.ada.asks("lunch 32.5")


async def test_a_responder_that_cannot_read_a_message_is_passed_over(start_world):
    world = await start_world(plugins=[Plugin("tea", lambda _: Hooks(responders=[Responder(broken, broken)]))])
    assert await world.ada.asks("where is the kettle?")
    assert await world.dead_letters() == []


async def test_a_broken_guard_stops_the_start_until_it_is_disabled(start_world):
    guard = Plugin("tea", broken, guards_access=True)
    with pytest.raises(Problem, match=r"tea guards access.*out of tea"):
        await start_world(plugins=[guard])
    world = await start_world(plugins=[guard], config={"plugins": {"disabled": ["tea"]}})
    assert world.space.failed == {}


async def test_a_guard_is_not_switched_off_along_with_what_it_requires(start_world):
    guard = Plugin("tea", requires=["ledger"], guards_access=True)
    with pytest.raises(Problem, match=r"tea guards access.*requires ledger"):
        await start_world(plugins=[guard], config={"plugins": {"disabled": ["ledger"]}})


@pytest.mark.slow
async def test_a_guard_that_can_no_longer_be_imported_stops_the_start(product, install):
    install("tea", "PLUGIN = Plugin('tea', guards_access=True)")
    assert (await product.call("chat", "/help")).code == 0
    install("tea", "import kettle")
    refused = await product.call("chat", "/help")
    assert refused.code == 1
    assert "tea guards access" in refused.err


@pytest.mark.slow
async def test_doctor_and_the_list_tell_off_from_failed(product, install):
    install("tea", "import kettle")
    product.configure(plugins={"disabled": ["knowledge", "leger"]}, tea={"kind": "green"})

    listed = {each["name"]: each for each in (await product.call("plugin", "list", "--json")).lines[0]["plugins"]}
    states = [(listed[name]["enabled"], listed[name]["state"]) for name in ("ledger", "knowledge", "handoff", "tea")]
    assert states == [(True, "ok"), (False, "off"), (False, "off"), (True, "failed")]

    doctor = await product.call("doctor")
    assert doctor.code == 1
    assert "plugin tea: ModuleNotFoundError: No module named 'kettle'" in doctor.out
    assert "Did you mean ledger?" in doctor.out
    assert "The plugin knowledge is off" in (await product.call("kb", "search", "tea")).err


@pytest.mark.parametrize(("name", "why"), [("../up", "cannot name a plugin"), ("help", "is already")])
async def test_a_new_plugin_needs_a_free_and_usable_name(product, tmp_path, monkeypatch, name, why):
    monkeypatch.chdir(tmp_path)
    assert why in (await product.call("plugin", "new", name)).err
    assert list(tmp_path.glob("yizhan-*")) == []
