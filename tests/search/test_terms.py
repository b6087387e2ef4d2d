import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yizhan.search.terms import entry_terms, phrasings, question_terms, terms


@pytest.mark.parametrize(
    ("polite", "plain"),
    [
        ("Hi there, could you please tell me the wifi password? Thanks!", "wifi password"),
        ("Sorry to bother you, but I was wondering when payday is", "payday"),
        ("你好，请问一下年假有几天呢？谢谢！", "年假有几天"),
        ("麻烦帮我查一下报销流程", "报销流程"),
        ("不好意思打扰一下，我想问下VPN怎么连", "VPN怎么连"),
        ("請問報銷流程是什麼？", "报销流程"),
    ],
)
def test_filler_adds_no_terms(polite, plain):
    assert set(question_terms(polite)) == set(question_terms(plain))


@pytest.mark.parametrize(
    ("question", "term"),
    [
        ("请问怎么请假", "请假"),
        ("申请问题找谁", "申请"),
        ("申请教育补贴", "教育"),
        ("IT contact", "it"),
        ("The Who", "who"),
    ],
)
def test_words_that_only_look_like_filler_stay(question, term):
    assert term in question_terms(question)


def test_synonyms_replace_whole_words_only():
    synonyms = [("PTO", "annual leave", "年假")]
    assert [question_terms(one)[0] for one in phrasings("my pto?", synonyms)] == ["pto", "annual", "年假"]
    assert phrasings("my laptop", synonyms) == ["my laptop"]


@given(st.text(st.characters(), max_size=40) | st.text("请问年假 ａＢ\0\ud800'é々ー한", max_size=20))
def test_any_text_has_terms_that_the_index_can_hold(text):
    for term in (*entry_terms(text), *question_terms(text)):
        assert term.split() == [term]
    assert set(terms(text)) <= set(entry_terms(text))


def test_heavy_libraries_load_only_when_needed(tmp_path):
    script = f"""
import asyncio, sys
from pathlib import Path
from tests.support.shelf import Shelf
from yizhan.db.store import Store

def loaded():
    print(sorted({{"tantivy", "rjieba", "opencc", "numpy", "simsimd", "onnxruntime"}} & set(sys.modules)))

async def main(home):
    shelf = Shelf(await Store.open(home), home, None)
    shelf.configure(embedding={{"model": "an/embedder"}})
    await shelf.find("年假")
    await shelf.index.catch_up()
    loaded()
    shelf.configure()
    await shelf.add("The café opens at nine.")
    assert await shelf.find("café")
    loaded()

asyncio.run(main(Path({str(tmp_path)!r})))
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.stdout.splitlines() == ["[]", "['tantivy']"], ran.stderr
