"""An edit changes what it was asked to, and keeps every comment."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from yizhan.app.runtime import load_config
from yizhan.config.editing import edit_config, set_keys
from yizhan.config.home import Home
from yizhan.config.loading import parse_yaml
from yizhan.core.secrets import Secrets

CONFIG = """\
# Heading

models:   # in order
  # The paid one
  - name: main
    base_url: "https://example.com"
    model: 'a'

# Who is who
people:
  owners: ["tg:1"]  # the boss
  groups:
    hr:
      - tg:2   # Hana
      # On leave:
      - tg:3   # Bo
    # Not yet: it

agent:
  prompt: |
    Be brief.

    # This is text
  # About rounds
  max_rounds: 3

# About rules
rules:
  - match: exact
    pattern: a
    reply: b
# The end
"""
EDITS = [
    {"models.0": None},
    {"people.groups.hr.1": None},
    {"people.groups": None},
    {"people.groups.it": ["tg:9"]},
    {"agent.prompt": "One\n# This is text too\n\n"},
    {"agent.max_rounds": None},
    {"agent": None},
    {"rules.0": None},
    {"rules.0.reply": "x " * 200},
    {"chat.merge_window": 2},
]


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    home.create()

    def run(text, *edits):
        home.config_file.write_bytes(text.encode())
        config = load_config(home, Secrets())
        for values in edits:
            edit_config(config, lambda document, values=values: set_keys(document, values))
        return home.config_file.read_text()

    return run


def comment_lines(text):
    return [line.strip() for line in text.splitlines() if line.strip().startswith("#") and "is text" not in line]


@settings(phases=[Phase.generate])
@given(
    edits=st.sets(st.sampled_from(range(len(EDITS))), max_size=4).map(sorted),
    line_end=st.sampled_from(["\n", "\r\n"]),
    indent=st.sampled_from(["  ", "    "]),
)
@pytest.mark.slow
def test_edits_give_the_values_asked_for_and_keep_the_comments_in_order(edited, edits, line_end, indent):
    text = CONFIG if indent == "  " else CONFIG.replace("\n  ", "\n    ")
    wanted, possible = parse_yaml(text, "wanted"), []
    for values in (EDITS[number] for number in edits):
        if wanted["rules"] or "rules.0.reply" not in values:
            set_keys(wanted, values)
            possible.append(values)

    written = edited(text.replace("\n", line_end), {}, *possible)

    assert parse_yaml(written, "written") == wanted
    assert comment_lines(written) == comment_lines(text)
    assert "# the boss" in written and "# in order" in written
    assert ("# Hana" in written) == ("tg:2" in written)


def test_an_added_key_goes_above_the_next_sections_comment_and_the_rest_is_as_it_was(edited):
    written = edited(CONFIG, {"models.0.vision": True})
    assert written == CONFIG.replace("    model: 'a'\n", "    model: 'a'\n    vision: true\n")


def test_a_file_of_nothing_but_comments_keeps_them_on_top(edited):
    assert edited("# One\n# Two", {"language": "zh"}) == "# One\n# Two\nlanguage: zh\n"


def test_a_comment_in_a_bracketed_list_is_kept(edited):
    text = 'people:\n  owners: [\n    "tg:1",  # Ada\n    # Gone: tg:5\n    "tg:2"  # Bo\n  ]\n'
    written = edited(text, {"language": "zh"})
    assert all(comment in written for comment in ("# Ada", "# Gone: tg:5", "# Bo"))


@pytest.mark.parametrize("gone", range(3))
def test_removing_an_item_leaves_the_comments_of_those_like_it(edited, gone):
    items = [f"  - match: exact  # {n}a\n    pattern: p{n}\n    reply: same  # {n}b\n" for n in range(3)]
    written = edited("rules:\n" + "".join(items), {f"rules.{gone}": None})
    assert written == "rules:\n" + "".join(item for n, item in enumerate(items) if n != gone)


def test_a_changed_value_keeps_its_comment(edited):
    text = "language: en  # for now\nagent:\n  prompt: |  # short\n    Use # freely.\n"
    assert edited(text, {"language": "zh"}) == text.replace(": en", ": zh")
