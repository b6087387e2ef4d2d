import json

import pytest
from openpyxl import Workbook
from pydantic import ValidationError

from yizhan.core.errors import Problem
from yizhan.documents.sheets import read_sheets
from yizhan.plugins.rules.config import RuleSettings
from yizhan.plugins.rules.keywords import RuleMatcher
from yizhan.plugins.rules.rule_sheet import rules_in
from yizhan.plugins.rules.service import report
from yizhan.search.terms import normalise


@pytest.mark.parametrize(
    ("match", "pattern", "text", "matches"),
    [
        ("exact", "wifi", " ＷｉＦｉ？ ", True),
        ("exact", "wifi", "wifi is down", False),
        ("exact", "c++", "c", False),
        ("contains", "报销", "怎麼報銷", True),
        ("contains", "VPN  client", "my vpn\nclient broke", True),
        ("regex", "印表機.*（壞）", "印表机又(坏)了", True),
        ("regex", r"^ROOM\D\d+$", "ｒｏｏｍ １２", True),
        ("regex", "(a+)+$", "a" * 30_000 + "!", False),
        ("fuzzy", "reset password", "pasword reset please", True),
        ("fuzzy", "wifi password", "Wi-Fi pass word?", True),
        ("fuzzy", "reset password", "reset printer", False),
        ("fuzzy", "room 10234", "room 10235", False),
        ("fuzzy", "打印机怎么连", "请问怎么连接打印机", True),
        ("fuzzy", "年假有多少天", "病假有多少天", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_matching(match, pattern, text, matches):
    book = RuleMatcher([RuleSettings(match=match, pattern=pattern, reply="x")], normalise)
    assert (book.find(text) is not None) == matches


def test_a_pattern_that_cannot_be_run_is_refused_with_the_config():
    with pytest.raises(ValidationError, match="look-arounds"):
        RuleSettings(match="regex", pattern="(?=a)", reply="x")


async def test_a_rule_answers_word_for_word_with_no_model_call_and_is_counted(start_world):
    rules = [
        {"pattern": "wifi", "reply": "Ask IT"},
        {"match": "exact", "pattern": "wifi", "reply": "Guest-5G, *a_b*"},
    ]
    world = await start_world(model=True, config={"rules": rules})

    assert await world.ada.asks("WiFi") == "Guest-5G, *a_b*"
    assert "keyword rule" in await world.ada.asks("/why")
    await world.configure(rules=[rules[0], rules[1] | {"reply": "Guest-6G"}])
    assert await world.ada.asks("wifi") == "Guest-6G"

    assert not world.model.requests
    assert [rule.hits for rule in await world.store.read(report, world.space.settings())] == [0, 2]


async def test_an_import_reaches_a_running_server_and_can_be_removed(world, product, tmp_path):
    sheet = tmp_path / "faq.csv"
    sheet.write_bytes("常见问题\n\n关键词;回复;匹配方式;启用\n班车;7:40 南门;包含;是\n食堂;二楼;;否\n".encode("gbk"))
    product.env["YIZHAN_HOME"] = str(world.home.path)
    assert "南门" not in await world.ada.asks("班车几点")

    assert (await product.call("rules", "import", sheet)).out == "Rules imported: 1.\n"
    assert await world.ada.asks("班车几点") == "7:40 南门"
    (listed,) = json.loads((await product.call("rules", "list", "--json")).out)["rules"]
    assert (listed["source"], listed["hits"]) == ("faq.csv", 1)

    await product.call("rules", "remove", "faq.csv")
    assert "南门" not in await world.ada.asks("班车几点")


async def test_an_import_names_the_sheets_that_it_left_out(product, tmp_path):
    book = Workbook()
    for sheet, pattern in ((book.active, "wifi"), (book.create_sheet("Drafts"), "vpn")):
        sheet.append(["pattern", "reply"])
        sheet.append([pattern, "Ask IT"])
    book.save(tmp_path / "faq.xlsx")

    done = await product.call("rules", "import", tmp_path / "faq.xlsx")
    assert done.out == "Rules imported: 1.\nOnly the first sheet is read. Left out: Drafts.\n"


@pytest.mark.parametrize(
    ("sheet", "complaint"),
    [
        ("wifi,Guest\nvpn,Ask", "header row"),
        ("pattern,reply\nwifi,Guest\nvpn,", "Row 3: the reply is empty"),
        ("pattern,reply\nwifi,Guest\nvpn,Ask IT, floor 2", "Row 3: it has more cells"),
        ("pattern,reply\nwifi,A\nWIFI,B", "Row 3: row 2 gives"),
        ("match,pattern,reply\nsimilar,wifi,A", "Row 2: 'similar'"),
        ("match,pattern,reply\nregex,(wifi,A", "Row 2: the pattern is not"),
    ],
)
def test_a_bad_sheet_names_its_row(sheet, complaint):
    with pytest.raises(Problem, match=complaint):
        rules_in(read_sheets("rules.csv", sheet.encode()), normalise)
