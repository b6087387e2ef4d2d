import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yizhan.core.errors import Problem
from yizhan.documents import html
from yizhan.documents.decoding import decode_text
from yizhan.documents.outline import LONGEST, Outline, width
from yizhan.documents.passage import Passage, as_markdown
from yizhan.documents.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Li paid 3.5 yuan, e.g. Monday's fare.", " It was fine!", " Was it?"],
        ['He said "Go."', " She left at 5 p.m.", " The U.S. Army stayed."],
        ["John F. Kennedy read Fig. 2 and No. 7.", " See a.example.com/x?y=1 now."],
        ["1. Open the app.", "\n2. Sign in."],
        ["The limit is 5.", " Ask first."],
        ["年假为5.5天。", "他说：“可以。”", "真的吗？！", "是的"],
        ["《你好！李焕英》是一部电影。", "他喊“快跑！”，大家就跑了。"],
        ["可以吗?", "可以!"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]


@given(st.lists(st.sampled_from(["Dr.", " ", "。", "\n", '"', "”", "3.5", "word" * 90, "字" * 700, "!", "A", "，"])))
def test_splitting_loses_nothing_and_every_passage_fits(parts):
    text = "".join(parts)
    outline = Outline()
    outline.paragraph(text)
    texts = [passage.text for passage in outline.passages()]

    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())
    assert "".join("".join(texts).split()) == "".join(text.split())
    assert all(0 < width(piece) <= LONGEST for piece in texts)


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        (
            "gbk",
            [
                "年假",
                "联通",
                "你好",
                "城市,标准\n太原,350",
                "报销流程",
                "wifi密码是Guest-5G",
                "員工請假規定",
                "朱镕基的讲话",
            ],
        ),
        ("gb18030", ["𠮷祥如意，欢迎光临"]),
        ("big5", ["年假", "請假規定", "臺北,350", "員工手冊", "密碼是Guest-5G", "出差住宿費用"]),
        ("cp932", ["こんにちは", "有給休暇", "東京,350", "パスワード", "経費の精算"]),
        ("cp949", ["연차 휴가는 십오 일 입니다"]),
        ("cp1252", ["café", "résumé", "It’s “free” – €5", "Größe für Müller"]),
        ("cp1251", ["Ежегодный отпуск составляет двадцать восемь дней. Заявление подают за две недели до начала."]),
        ("utf-8", ["年假", "café", "да", "nǐ hǎo", "😀", "α ± 5°"]),
        *(
            (name, ["Annual leave 年假: 10 days\n", "hello\n"])
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
    ],
)
def test_even_a_few_words_are_decoded_rightly(encoding, texts):
    assert [decode_text(text.encode(encoding)) for text in texts] == texts


def test_a_cut_character_does_not_change_the_encoding():
    assert (
        decode_text("员工每年享有十天带薪年假。\r\n病假另计".encode()[:-1])
        == "员工每年享有十天带薪年假。\n病假另\ufffd"
    )


def test_a_log_loses_its_colour_codes():
    assert decode_text(b"\x1b[1;31mfailed\x1b[0m") == "failed"


def test_terminal_codes_go_and_chinese_that_has_their_bytes_stays():
    assert decode_text(b"\x1b[2JTea \x1b[1;31mcosts\x1b[m 3") == "Tea costs 3"
    assert decode_text("嬛估价三元".encode("utf-16")) == "嬛估价三元"


def test_binary_data_is_not_taken_for_text():
    with pytest.raises(Problem, match="binary"):
        decode_text(bytes(range(256)) * 4)


def test_markdown_loses_its_marks_and_keeps_its_headings(read):
    text = """---
title: Handbook
---
# Leave
## Annual

You get **ten** days ~~five~~, see [the form](https://hr.example/f) and `a_b`. Use <your name>.

1. Ask
2. Wait

## Sick
## Other

| Kind | Days |
|---|---|
| Marriage | 3 |
"""
    annual = "You get ten days , see the form (https://hr.example/f) and a_b. Use <your name>.\n1. Ask\n2. Wait"
    assert read("a.MD", text) == (
        Passage(annual, "Handbook > Leave > Annual", ("Handbook", "Leave", "Annual")),
        Passage("Sick", "Sick", ("Handbook", "Leave")),
        Passage("Kind: Marriage; Days: 3", "Handbook > Leave > Other, table 1, row 2", ("Handbook", "Leave", "Other")),
    )


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize(
    ("paragraph", "columns"),
    [
        ("Staff who have served a full year get ten days of paid leave. Unused days lapse in March. " * 4, 72),
        ("员工工作满一年后，每年享有十天带薪年假。未休完的年假在次年三月底作废。" * 4, 30),
    ],
)
def test_hard_wrapped_lines_are_rejoined(read, name, paragraph, columns):
    [passage] = read(name, "\r\n".join(textwrap.wrap(paragraph, columns)))
    assert passage.text == paragraph.strip()


def test_lines_that_stand_alone_stay_apart(read):
    text = "Printer: the one on the third floor by the lifts\nWifi: Guest-5G, with the password at the desk"
    assert [passage.text for passage in read("a.txt", text)] == [text]


def test_a_paragraph_stays_whole_until_it_is_too_long(read):
    sentence = "员工每年享有十天的带薪年假，须提前申请。"
    assert [p.text for p in read("a.txt", sentence * 49)] == [sentence * 49]
    assert [p.text for p in read("a.txt", sentence * 60)] == [sentence * 30] * 2


def test_chapters_in_plain_text_are_headings(read):
    passages = read("a.txt", "第一章 总则\n本办法适用于全体员工。\n第二章 年假\n年假十天。")
    assert [(p.text, p.where) for p in passages] == [
        ("本办法适用于全体员工。", "第一章 总则"),
        ("年假十天。", "第二章 年假"),
    ]


def test_a_web_page_loses_its_furniture_and_keeps_its_content():
    page = """<meta charset=utf-8><title>Site</title><script>var a</script><div class=menu><a href=/>Home</a></div>
        <h1>食堂</h1><p>午餐
        十二点<b>开始</b>。<br>A &amp; B</p><p hidden>old</p><ul class=menu><li>面条<li>米饭</ul>loose text"""
    outline = Outline()
    html.read(page.encode("gbk"), outline)
    assert as_markdown(outline.passages()) == "# 食堂\n\n午餐十二点开始。\nA & B\n面条\n米饭\nloose text"
