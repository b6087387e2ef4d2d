"""Every message has its translation. `python -m yizhan.cli.catalogues` adds and drops the entries."""

import json
import re
from string import Formatter

import pytest

from yizhan.cli import catalogues as tool
from yizhan.core.catalogues import catalogue
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.stored_text import CONTEXT


def test_every_message_is_translated_with_its_slots_and_no_entry_is_unused():
    found = {folder.name: tool.faults(tool.messages(folder), tool.read(folder, "zh")) for folder in tool.packages()}
    assert {name: faults for name, faults in found.items() if faults} == {}


def test_a_message_in_two_packages_has_one_translation():
    entries = (entry for folder in tool.packages() for entry in tool.read(folder, "zh").items())
    assert [key for key, text in entries if text and text != catalogue("zh")[key]] == []


def test_the_tool_adds_keeps_and_drops_entries_and_finds_wrong_slots(tmp_path):
    (tmp_path / "locales").mkdir()
    (tmp_path / "locales/zh.json").write_text(json.dumps({"Gone.": "没了。", "Lent {title}.": "已借出{book}。"}))
    (tmp_path / "chat.py").write_text(
        'LENT, OPEN = Phrase("Lent {title}."), Phrase("Ajar", context="a door")\n'
        'raise Problem("No shelf." if x else "No book.", next_step="Reload the list.")\n'
        'raise ToolError("For the model.")\n'
    )
    left = tool.update(tmp_path, tool.messages(tmp_path), "zh")
    assert tool.read(tmp_path, "zh") == {
        "Ajar ## a door": "",
        "Lent {title}.": "已借出{book}。",
        "No book.": "",
        "No shelf.": "",
        "Reload the list.": "请刷新列表。",
    }
    assert len(left) == 4
    assert left[-1].endswith("other slots: 'Lent {title}.'")


def test_stored_english_reads_as_its_message_would_have():
    """For each refusal, which is a sentence of several words."""
    differ, tried = [], 0
    for key in catalogue("zh"):
        if CONTEXT in key or not key.endswith(".") or len(key.split()) < 5 or key != key.strip() or "${" in key:
            continue
        names = dict.fromkeys(name for _, name, _, _ in Formatter().parse(key) if name)
        if not all(name.isidentifier() for name in names) or "}{" in key or ":%" in key:
            continue
        phrase, tried = Phrase(key).filled(**{name: n for n, name in enumerate(names, 71)}), tried + 1
        if Phrase(phrase.en).say("zh") != phrase.say("zh"):
            differ.append(key)
    assert tried > 900
    assert differ == []


def test_a_stored_problem_is_found_with_its_next_step_and_the_message_inside_it():
    inner = Problem("There is no account {name!r}.", next_step="Reload the list.", name="a. {b}")
    stored = str(Problem("Row {number}: {reason:phrase}", number=3, reason=inner))
    assert stored == "Row 3: There is no account 'a. {b}'. Reload the list."
    assert Phrase(stored).say("zh") == "第 3 行：没有“a. {b}”这个账号。请刷新列表。"


def test_a_slot_of_somebodys_own_words_is_never_translated():
    assert Phrase("There is no account 'Reload the list.'.").say("zh") == "没有“Reload the list.”这个账号。"


@pytest.mark.parametrize("text", ["", "KeyError: {x}", "It is new. Nobody ## translated it.", "a: b.", ". " * 5000])
def test_a_text_that_is_no_message_stays_as_it_is(text):
    assert Phrase(text).say("zh") == Phrase(text).en == text


@pytest.mark.parametrize(
    "found",
    [
        "@bot (Message Content Intent is off: in servers it hears only mentions)",
        "@bot (Message Content Intent is off: in servers it hears only mentions) "
        "(it is in no server yet: add it at https://example.com )",
        "a@example.com (`authserv_id` is mx1; the newest mail's Authentication-Results names mx2)",
        "the connection to example.com failed: TimeoutError",
        "the connection to example.com through the proxy failed: TimeoutError",
        "Notion answered HTTP 401: unauthorized.",
        "WeCom robot 12",
        "WeCom robot 12 (the secret is tried only on connecting, which would evict a running robot)",
    ],
)
def test_what_a_check_found_is_translated_whole(found):
    assert not re.search(r"\b(is|the|robot|answered)\b", Phrase(found).say("zh"))
