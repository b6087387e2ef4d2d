"""The manual's config examples load, its commands exist, and its links lead somewhere."""

import re
import textwrap
from pathlib import Path

import pytest
from typer.main import get_command

from scripts.manual import config_keys
from yizhan.channels.registry import channel_type
from yizhan.cli.main import app
from yizhan.config.loading import parse_settings, parse_yaml
from yizhan.plugin_system.discovery import config_sections, installed_plugins

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
NOT_CONFIG = {"nodes", "services", "scrape_configs"}
"""Keys that mark a workflow, or another program's file."""


class AnyVariable(dict):
    """Gives each variable a value of the shape that its platform checks for."""

    def get(self, name, default=None):
        if "DATABASE" in name:
            return "postgresql://yizhan@localhost/yizhan"
        return "123456:abcdef" if "TELEGRAM" in name or "TG" in name else "a" * 43


def relative(page):
    return str(page.relative_to(ROOT))


def examples():
    for page in PAGES:
        blocks = re.findall(r"```ya?ml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        for number, block in enumerate(map(textwrap.dedent, blocks), 1):
            if NOT_CONFIG.isdisjoint(parse_yaml(block, page.name)):
                yield pytest.param(block, id=f"{relative(page)}-{number}")


@pytest.mark.parametrize("text", list(examples()))
def test_a_config_example_loads(text):
    parse_settings(
        text, lambda name: channel_type(name).settings, config_sections(installed_plugins()), environ=AnyVariable()
    )


def command_lines():
    for page in PAGES:
        for line in re.findall(
            r"(?:^|[`(]|\$ |\| |sudo )yizhan ([a-z][^`)#|>\n]*)", page.read_text("utf-8"), re.MULTILINE
        ):
            yield line.split()


def test_a_command_that_is_shown_has_those_subcommands_and_options():
    root, wrong, lines = get_command(app), [], list(command_lines())
    context = root.context_class(root)
    for words in lines:
        command, rest = root, list(words)
        while command and rest and hasattr(command, "list_commands") and re.fullmatch("[a-z]+", rest[0]):
            command = command.get_command(context, rest.pop(0))
        options = {name for each in command.params for name in each.opts} if command else set()
        # A lower-case word after a command that takes files is a subcommand that has gone.
        takes_files = command and any(each.name in ("file", "files") for each in command.params)
        stray = takes_files and rest and re.fullmatch("[a-z]+", rest[0])
        if not command or stray or not {word for word in rest if word.startswith("--")} <= options:
            wrong.append(" ".join(words))
    assert len(lines) > 100
    assert wrong == []


def test_links_lead_to_files_and_headings():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_config_key_says_what_it_means():
    """Write its meaning as the field's docstring."""
    keys = [(heading, key) for heading, keys in config_keys.tables().items() for key in keys]
    assert {"chat.merge_window", "mcpServers.NAME.oauth.clientId", "notice.page"} <= {key.name for _, key in keys}
    assert [f"{heading}: {key.name}" for heading, key in keys if not key.meaning] == []


@pytest.mark.parametrize("chinese", [ROOT / "README.zh-CN.md", *sorted(ROOT.glob("docs/zh/**/*.md"))], ids=relative)
def test_a_chinese_page_has_the_commands_and_config_of_the_english_one(chinese):
    def blocks(page):
        found = re.findall(r"```.*?```", page.read_text(encoding="utf-8"), re.DOTALL)
        return [re.sub(r'yizhan chat ".*"', "yizhan chat QUESTION", textwrap.dedent(block)) for block in found]

    assert blocks(chinese) == blocks(ROOT / relative(chinese).replace("zh/", "").replace(".zh-CN", ""))
