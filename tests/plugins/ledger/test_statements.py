"""Importing statements: what each row becomes, and that nothing is counted twice."""

from datetime import date

import openpyxl
import pytest
from typer.testing import CliRunner

from tests.support import files
from tests.support.statements import ALIPAY, BANK, CHINESE_BANK, WECHAT, as_workbook
from yizhan.cli.main import app
from yizhan.plugin import Problem
from yizhan.plugins.ledger import tables
from yizhan.plugins.ledger.statements.reader import Hints, read_statement


def rows_of(text, **hints):
    statement = read_statement("a.csv", text.encode(), Hints(**hints))
    assert not statement.unread
    return [(f"{each.day:%m-%d}", str(each.amount), each.category) for each in statement.transactions]


async def send(world, text, caption="", who=None, **fields):
    file = await world.attachment("file", text if isinstance(text, bytes) else text.encode(), "statement.csv")
    return await (who or world.ada).asks(caption, attachments=(file,), **fields)


async def amounts(world, who="sim:ada"):
    return sorted(float(each.amount) for each in await world.store.read(tables.between, [who], date.min, date.max))


def test_alipay_in_gbk_keeps_purchases_refunds_and_income_and_leaves_out_the_rest():
    statement = read_statement("a.csv", ALIPAY.replace("\n", "\r\n").encode("gbk"), Hints())
    assert [(each.item, str(each.amount), each.category) for each in statement.transactions] == [
        ("老王面馆 牛肉面", "28.00", "food"),
        ("老王面馆 牛肉面", "28.00", "food"),
        ("云朵鞋店 退款-跑鞋", "-399.00", "shopping"),
        ("云朵鞋店 跑鞋", "399.00", "shopping"),
        ("小林 转账", "1500.00", "income"),
    ]
    assert (statement.transfers, statement.unpaid, statement.unread) == (2, 1, [])


def test_wechat_reads_the_same_from_csv_and_excel():
    assert rows_of(WECHAT) == [
        ("03-01", "-20.00", "shopping"),
        ("03-01", "100.00", "shopping"),
        ("03-01", "12.50", "food"),
        ("02-27", "8.88", "income"),
    ]
    workbook = read_statement("a.xlsx", as_workbook(WECHAT), Hints())
    assert workbook == read_statement("a.csv", WECHAT.encode("utf-8-sig"), Hints())


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (CHINESE_BANK, [("02-21", "28.00", "food"), ("02-23", "300.00", "transport"), ("02-25", "12000.00", "income")]),
        ("Buchungstag;Verwendungszweck;Betrag\n03.02.26;Miete;-1.200,50\n", [("02-03", "1200.50", "other")]),
        (
            "Date,Details,Paid out,Paid in\n3 Feb 2026,Tesco,£9.10,\n4 Feb 2026,Salary,,900\n",
            [("02-03", "9.10", "shopping"), ("02-04", "900.00", "income")],
        ),
        (
            "Date,Description,Amount\n02/03/2026,Uber,18\n02/14/2026,PAYMENT - THANK YOU,-400\n",
            [("02-03", "18.00", "transport")],
        ),
        ("Date,Payee,Amount\n13/02/2026,Pharmacy,(7.25)\n", [("02-13", "7.25", "medical")]),
        ("Date,Payee,Amount\n46054,Opening balance,900\n46056,Taxi,-8\n", [("02-03", "8.00", "transport")]),
        ("Date,Payee,Amount,Type\n2026-02-13,Gym,30,Debit\n", [("02-13", "30.00", "entertainment")]),
    ],
)
def test_banks_lay_their_files_out_in_many_ways(text, rows):
    assert rows_of(text) == rows


def test_what_can_be_read_two_ways_is_asked():
    dates, signs = "Date,Payee,Amount\n03/02/2026,x,-5\n", "Date,Payee,Amount\n2026-02-03,x,5\n"
    with pytest.raises(Problem, match="03/02/2026"):
        rows_of(dates)
    with pytest.raises(Problem, match="which amounts are spending"):
        rows_of(signs)
    assert rows_of(dates, dates="month-first") == [("03-02", "5.00", "other")]
    assert rows_of(signs, spending="positive") == [("02-03", "5.00", "other")]


async def test_a_row_that_cannot_be_read_is_named_and_the_rest_are_kept(start_world):
    world = await start_world()
    reply = await send(world, BANK + "2026-02-30,x,-1,0\n2026-02-26,y,-1.234,0\n2026-02-26,z,,0\n", "import this")
    assert "rows: 8, 9, 10" in reply
    assert await amounts(world) == [-30, 4.5, 4.5, 1200, 2500]


async def test_nothing_is_counted_twice_across_downloads_wallets_banks_and_typing(start_world):
    world = await start_world()
    await world.ada.asks("昨天早饭12.5")
    assert "已有的 1 笔" in await send(world, WECHAT)
    await send(world, "\n".join(ALIPAY.splitlines()[:9]))
    await send(world, ALIPAY.encode("gbk"))
    await send(world, CHINESE_BANK, "导入")
    whole = [-399, -20, 8.88, 12.5, 28, 28, 100, 300, 399, 1500, 12000]
    assert await amounts(world) == whole

    await world.ada.asks("/ledger export csv")
    for again in (WECHAT, ALIPAY, CHINESE_BANK, world.files("ada")[-1].data):
        assert "没有新的记录" in await send(world, again, "导入")
    assert await amounts(world) == whole

    await send(world, CHINESE_BANK, "导入", world.bo)
    await send(world, ALIPAY, "", world.bo)
    assert (await amounts(world, "sim:bo")).count(28) == 2


async def test_a_typed_entry_stands_for_one_payment_only(start_world):
    world = await start_world()
    await world.ada.asks("昨天早饭12.5")
    await send(world, WECHAT)
    await send(world, WECHAT.replace("08:10", "16:45"))
    assert (await amounts(world)).count(12.5) == 2


async def test_a_sheet_that_may_be_no_statement_is_confirmed_and_an_import_is_undone_whole(start_world):
    world = await start_world()
    await world.ada.asks("lunch 9")
    assert "Shall I" in await send(world, BANK)
    assert await amounts(world) == [9]
    assert "entries: 5" in await world.ada.asks("yes")
    assert "Import removed" in await world.ada.asks("undo")
    assert await amounts(world) == [9]
    assert "entries: 5" in await send(world, BANK, "import")


async def test_a_statement_with_a_question_goes_to_the_model_and_a_group_sees_no_figures(start_world):
    world = await start_world(model=True)
    world.model.will_say("Rent.")
    assert await send(world, BANK, "what is the largest item here?") == "Rent."
    assert await amounts(world) == []
    assert "privately" in await send(world, BANK, "import this", group="team")


def test_the_command_line_imports_each_file_that_it_can(tmp_path):
    (tmp_path / "config.yaml").write_text("embedding: {model: none}")
    (tmp_path / "a.csv").write_bytes(ALIPAY.encode("gbk"))
    (tmp_path / "b.zip").write_bytes(b"PK")
    files = [str(tmp_path / name) for name in ("a.csv", "b.zip", "a.csv")]
    result = CliRunner().invoke(app, ["ledger", "import", *files, "--person", "tg:42", "--home", str(tmp_path)])
    assert result.exit_code == 1
    assert all(words in result.output for words in ("entries: 5", "Unpack it", "Nothing in that statement is new"))


def test_every_sheet_is_read_with_what_its_formats_hide():
    book = openpyxl.Workbook()
    book.active.append(["Account summary"])
    for name, months in (("March", [3]), ("April", [4]), ("All", [3, 4])):
        sheet = book.create_sheet(name)
        sheet.append(["Date", "Description", "Amount"])
        for row, month in enumerate(months, 2):
            sheet.append([date(2026, month, 2), "Cafe", -1234.56])
            sheet.cell(row, 1).number_format, sheet.cell(row, 3).number_format = "d-mmm", '"€"#,##0;[Red]"€"#,##0'
    book["April"].append(["soon", "Cafe", -1])
    statement = read_statement("a.xlsx", files.saved(book.save), Hints())
    assert [(each.day, str(each.amount), each.mark, each.category) for each in statement.transactions] == [
        (date(2026, month, 2), "1234.56", "EUR", "food") for month in (3, 4)
    ]
    assert statement.unread == ["April!3"]


def test_a_page_of_tables_that_a_bank_names_xls_is_read():
    page = "<table><tr><td colspan=2>交易日期<td>支出<td>收入<tr><td>2026-03-02<td>周一<td>12.00<td></table>"
    [only] = read_statement("a.xls", page.encode(), Hints()).transactions
    assert (only.day, only.amount) == (date(2026, 3, 2), 12)


@pytest.mark.parametrize(("out", "back"), [("", "-"), ("-", "")])
def test_an_amount_with_the_other_sign_than_its_column_is_a_reversal(out, back):
    rows = "".join(f"2026-03-02,Cafe,{amount},\n" for amount in (f"{out}5", f"{out}7", f"{back}7"))
    assert rows_of("Date,Description,Debit,Credit\n" + rows) == [
        ("03-02", amount, "food") for amount in ("5.00", "7.00", "-7.00")
    ]


def test_a_fee_in_a_column_of_its_own_is_spent_too():
    assert rows_of("Date,Description,Amount,Fee\n2026-03-02,Cafe,-3.20,0.50\n") == [("03-02", "3.70", "food")]
