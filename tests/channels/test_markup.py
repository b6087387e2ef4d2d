import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from yizhan.channels.markup import escape_mentions, length, render, split
from yizhan.channels.markup.dialects import STYLES, write
from yizhan.channels.markup.inert import JOINER
from yizhan.channels.markup.parsing import parse
from yizhan.core.channel import Limits
from yizhan.core.markdown import escape

MARKDOWN_DIALECTS = ["markdown", "dingtalk", "feishu", "wecom"]
TELEGRAM = Limits(4096, "utf16", "telegram")
PIECES = [
    *"*_`~[]()<>|#-+=!&\\:.@ \n\t1a字😀，",
    *["**", "~~", "```", "\n\n", "\n- ", "\n> ", "\n1. ", "\n    ", "\n|a|b|\n|-|-|\n", "\n```\n", "&lt;", "&#64;"],
    *["](http://a.b/c)", "](tg://user?id=1)", "<http://a.b>", "<at id=all>", "at ", "all", "<@li>", "@all", "word"],
]
soup = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
prose = soup.map(lambda text: "\n".join(line.strip() for line in text.split("\n")).strip())
reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    ("markdown", "dialect", "shown"),
    [
        ("# Leave\n**Ten** days, `a<b`", "telegram", "<b>Leave</b>\n<b>Ten</b> days, <code>a&lt;b</code>"),
        ("**注意：**年假十天", "telegram", "<b>注意：</b>年假十天"),
        ("<b>hi</b> & bye", "telegram", "&lt;b&gt;hi&lt;/b&gt; &amp; bye"),
        ("> a\n> > b", "telegram", "<blockquote>a\nb</blockquote>"),
        ("![chart](https://a.b/c?d=1&e)", "telegram", '<a href="https://a.b/c?d=1&amp;e">chart</a>'),
        ("3. a\n3. b\n   - c", "plain", "3. a\n4. b\n   - c"),
        ("[rules](https://a.b/r), <https://a.b/年假>", "plain", "rules (https://a.b/r), https://a.b/年假"),
        ("~~ten~~ twelve", "plain", "~ten~ twelve"),
        ("[1]: https://a.b/r", "plain", "[1]: https://a.b/r"),
        ("|City|Rate|\n|-|-|\n|太原|350|", "plain", "City | Rate\n太原 | 350"),
        ("|City|Rate|\n|-|-|\n|太原|350|", "feishu", "| City | Rate |\n| --- | --- |\n| 太原 | 350 |"),
        ("|a|b|\n|-|-|\n|1|2|3|", "plain", "|a|b|\n|-|-|\n|1|2|3|"),
        ("```not a language\nx\n```", "plain", "not a language\nx"),
        ("one\ntwo [1]", "dingtalk", "one  \n  two [1]"),
        ("li@example.com https://a.b/@li a < b", "wecom", "li@example.com https://a.b/@li a < b"),
        ("```py\n@cache\ndef f(): ...\n```", "feishu", "```py\n@cache\ndef f(): ...\n```"),
    ],
)
def test_rendering(markdown, dialect, shown):
    assert render(markdown, dialect) == shown


@given(prose)
def test_escaped_text_comes_back_exactly(text):
    assert render(escape(text), "plain") == text


@given(prose, st.sampled_from(MARKDOWN_DIALECTS))
def test_escaped_text_is_only_text_to_a_markdown_reader(text, dialect):
    tokens = reader.parse(render(escape(text), dialect))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.tag for token in tokens + inline} <= {"", "p", "br"}
    assert "".join("".join(token.content for token in inline).split()).replace(JOINER, "") == "".join(text.split())


@given(soup, st.sampled_from(list(STYLES)))
def test_skipping_the_parser_changes_nothing(text, dialect):
    assert render(text, dialect) == write(parse(text), STYLES[dialect])


@given(soup, st.sampled_from(MARKDOWN_DIALECTS))
def test_nothing_in_markdown_is_live(text, dialect):
    shown = render(text, dialect)
    assert not re.search(r"<at\b|<@|@all(?![a-z0-9-]|\.[a-z])|\]\(tg:", re.sub(r"`.*`", "", shown, flags=re.DOTALL))
    assert not re.search(r"<at |<@", shown)
    assert not re.search(r'<img|href="tg:', reader.render(shown))


@given(soup)
def test_telegram_html_is_well_formed_and_mentions_nobody(text):
    root = ElementTree.fromstring(f"<p>{render(text, 'telegram')}</p>")
    for element in root.iterfind(".//*"):
        assert element.tag in ("b", "i", "s", "a", "code", "pre", "blockquote")
        assert element.get("href", "http").startswith(("http", "mailto"))
        if element.tag in ("code", "pre"):
            element.text = " "
    assert not re.search(r"(?<!\w)@\w", re.sub(r"http://\S+", "", "".join(root.itertext())), re.ASCII)


@pytest.mark.parametrize("text", ["请@所有人", "x@all", "<AT id=all>", "https://a.b/@all", "@manager01"])
def test_defusing_breaks_a_mention_and_changes_nothing_visible(text):
    assert text != escape_mentions(text) == escape_mentions(escape_mentions(text))
    assert escape_mentions(text).replace(JOINER, "") == text


def test_plain_words_need_no_parser():
    script = (
        "import sys; from yizhan.channels.markup import *; from yizhan.core.channel import Limits;"
        "render(split('Ten [1].\\n\\n年假十天', Limits(99))[0], 'telegram'); sys.exit('markdown_it' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_one_very_long_line_of_code_is_cut_into_whole_fences():
    line = "x😀<y" * 2250
    prose, *code = split(f"{'word ' * 780}\n\n```js\n{line}\n```", TELEGRAM)
    assert prose.split() == ["word"] * 780
    assert "".join(re.fullmatch(r"```js\n(.*)\n```", part)[1] for part in code) == line
    assert all(len(render(part, "telegram").encode("utf-16-le")) <= 2 * 4096 for part in code)


def test_tables_are_spread_over_messages():
    tables = [f"| name | value |\n| --- | --- |\n| n{n} | v{n} |" for n in range(7)]
    parts = split("\n\n".join(tables), Limits(9000, dialect="feishu", max_tables=3))
    assert parts == ["\n\n".join(tables[start : start + 3]) for start in (0, 3, 6)]


def test_each_part_of_a_long_table_has_its_header():
    rows = [f"| n{n} | v{n} |" for n in range(40)]
    parts = split("\n".join(["| a | b |", "|-|-|", *rows]), Limits(200, dialect="feishu"))
    assert {tuple(part.split("\n")[:2]) for part in parts} == {("| a | b |", "| --- | --- |")}
    assert [row for part in parts for row in part.split("\n")[2:]] == rows


def test_cuts_fall_between_sentences_and_keep_emphasis():
    assert split("**年假十天。病假五天。**", Limits(24, "bytes")) == ["**年假十天。**", "**病假五天。**"]


def test_an_emoji_sequence_is_not_cut():
    family = "👨‍👩‍👧"
    assert split(family * 4, Limits(12)) == [family * 2] * 2


def test_nothing_to_show_is_no_message():
    assert split(" \n\n", TELEGRAM) == split("```\n```", TELEGRAM) == []


@pytest.mark.parametrize(
    "text",
    [
        f"[a](https://a.b/{'x' * 500}) 丁",
        f"|a|b|\n|-|-|\n|{'x' * 500}|丁|",
        "> " * 100 + "丁" + "x" * 500,
        "- " * 8 + "丁" + "x" * 500,
        "*" * 500 + "丁" + "x" * 500 + "*" * 500,
        "```\n" + "`" * 2 + " " * 500 + "\n" * 500 + "x" * 500 + "丁\n```",
    ],
    ids=["address", "cell", "quotes", "lists", "emphasis", "blanks"],
)
def test_what_cannot_fit_as_it_is_arrives_as_text(text):
    shown = [render(part, "telegram") for part in split(text, Limits(60, dialect="telegram"))]
    assert all(0 < len(part) <= 60 for part in shown)
    assert ("".join(shown).count("x"), "".join(shown).count("丁")) == (500, 1)


@given(
    st.lists(soup, max_size=8),
    st.builds(
        Limits, st.integers(40, 200), st.sampled_from(["chars", "utf16", "bytes"]), st.sampled_from(list(STYLES))
    ),
)
def test_parts_fit_and_lose_nothing(fillers, limits):
    landmarks = [chr(ord("㐀") + n) for n in range(len(fillers))]
    text = "".join(f"{filler} {landmark} " for filler, landmark in zip(fillers, landmarks, strict=True))
    shown = [render(part, limits.dialect) for part in split(text, limits)]
    assert all(length(part, limits) <= limits.max_length for part in shown)
    assert list(dict.fromkeys(re.findall("[㐀-㐠]", "".join(shown)))) == landmarks
