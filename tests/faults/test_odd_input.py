"""Input that once got past a parser as a crash or a wrong value."""

import json
from zoneinfo import ZoneInfo

import pytest

from yizhan.config.loading import ConfigError, parse_yaml
from yizhan.core.errors import Problem
from yizhan.pipeline.tables import messages
from yizhan.plugins.memory.importing import import_history
from yizhan.plugins.skills.format import parse
from yizhan.plugins.workflows.templates import variables_of

ESCAPE, DIRECTIVE = 'a: "\\U99999999"', "a: b\n%YAML 1.3\n--- "


@pytest.mark.parametrize("text", [ESCAPE, DIRECTIVE, "a: !!bool maybe", "a: !!int ''", "a: !!omap b", "? [[a]]\n: b"])
def test_yaml_that_trips_the_library(text):
    with pytest.raises(ConfigError, match=r"a\.yaml is not YAML"):
        parse_yaml(text, "a.yaml")


@pytest.mark.parametrize("text", [ESCAPE, DIRECTIVE + "c"])
def test_the_same_in_a_skill(text):
    with pytest.raises(Problem, match="cannot be read as YAML"):
        parse(f"---\n{text}\n---\n")


@pytest.mark.parametrize(
    ("expression", "cause"),
    [("1.５", "number"), ("9" * 5000, "number"), ("a" + ".b" * 3000, "too deeply")],
    ids=["a wide digit", "a long number", "a long chain"],
)
def test_a_template_that_trips_the_library(expression, cause):
    with pytest.raises(Problem, match=cause):
        variables_of("{{ " + expression + " }}")


async def test_imported_ids_written_as_decimals_are_the_same_ids(world):
    line = json.dumps({"id": 7.0, "chat": "tg:1", "sender": 42.0, "text": "hello", "at": 1772416800})
    await import_history(world.store, world.space.index, line, ZoneInfo("UTC"), str)
    assert (await world.store.read(messages.by_key, "tg:1", "7")).sender == "tg:42"
