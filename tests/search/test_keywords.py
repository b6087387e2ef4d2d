import pytest

from yizhan.core.readers import ANYONE, EVERYONE, OPERATOR, Readers, groups_audience
from yizhan.search.tables import entries

HR = groups_audience(["hr"])


@pytest.fixture(params=["unwritten", "written"])
def settle(request, shelf):
    """Entries must be found alike before and after they reach the index files."""

    async def settle():
        if request.param == "written":
            await shelf.index.catch_up()

    return settle


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Employees are reimbursed monthly.", "reimbursing an employee"),
        ("员工每年有十天年假。", "年假有几天"),
        ("員工報銷需要發票。", "报销发票"),
        ("员工报销需要发票。", "報銷發票"),
        ("连接ＶＰＮ之后再登录", "vpn"),
        ("Le café est gratuit.", "CAFE"),
        ("パスワードを変更する", "パスワード"),
        ("비밀번호를 변경하세요", "비밀번호"),
    ],
)
async def test_a_passage_is_found_however_it_is_written(shelf, settle, text, question):
    await shelf.add("Parking is free.", text, "停车免费。")
    await settle()
    assert await shelf.find(question) == [text]


async def test_readers_are_filtered_before_ranking(shelf, settle):
    await shelf.add(*["pay pay bands"] * 300, audience=HR)
    await shelf.add("pay bands", audience=frozenset())
    await shelf.add("The day on which we pay is the fifth of each month.")
    await settle()
    assert await shelf.find("pay bands", ANYONE, k=1) == ["The day on which we pay is the fifth of each month."]
    assert await shelf.find("pay bands", Readers(frozenset())) == []
    assert len(await shelf.find("pay bands", Readers(EVERYONE | HR), k=400)) == 301
    assert len(await shelf.find("pay bands", OPERATOR, k=400)) == 302


async def test_a_search_keeps_to_its_collections_parents_and_times(shelf, settle):
    for day in (1, 2, 3):
        await shelf.add(f"lunch {day}", parent=f"chat{day}", at=day, collection="history")
    await shelf.add("lunch menu")
    await settle()

    async def find(**filters):
        return sorted(await shelf.find("lunch", collections=("history",), **filters))

    assert await find(parents=("chat1", "chat3")) == ["lunch 1", "lunch 3"]
    assert await find(parents=()) == []
    assert await find(since=2) == ["lunch 2", "lunch 3"]
    assert await find(since=2, until=2) == ["lunch 2"]
    assert len(await shelf.find("lunch", collections=("history", "documents", "facts"))) == 4


async def test_replaced_text_neither_returns_nor_takes_a_place(shelf, settle):
    await shelf.add("wifi wifi: Old-5G")
    await settle()
    assert await shelf.find("wifi") == ["wifi wifi: Old-5G"]
    await shelf.store.write(entries.remove_parent, "documents", "handbook")
    await shelf.add("The wifi for guests is New-5G")
    assert await shelf.find("wifi", k=1) == ["The wifi for guests is New-5G"]
    await settle()
    assert await shelf.find("wifi", k=1) == ["The wifi for guests is New-5G"]


async def test_context_is_searched_but_not_returned(shelf, settle):
    await shelf.add("Ten days.", context="Leave > Paternity")
    await settle()
    assert await shelf.find("paternity") == ["Ten days."]


async def test_synonyms_find_each_other_at_full_score(shelf, settle):
    shelf.configure(search={"synonyms": [["PTO", "annual leave", "年假"]]})
    await shelf.add("Annual leave is ten days.", "Parking is free.")
    await settle()
    assert await shelf.hits("my PTO") == await shelf.hits("年假") == await shelf.hits("annual leave") != []


async def test_scores_hardly_move_when_entries_reach_the_files(shelf):
    await shelf.add(*(f"rule {n} is about {'parking ' * (n % 3)}and lunch" for n in range(60)))
    await shelf.index.catch_up()
    await shelf.add("rule sixty is about parking and lunch")
    before = {hit.entry.id: hit.score for hit in await shelf.hits("parking lunch sixty", k=99)}
    await shelf.index.catch_up()
    assert {hit.entry.id: hit.score for hit in await shelf.hits("parking lunch sixty", k=99)} == pytest.approx(
        before, 0.02
    )


async def test_rare_terms_weigh_more(shelf, settle):
    await shelf.add("staff lunch", "staff parking")
    await settle()
    weights = await shelf.index.weights("documents", ["staff", "lunch", "absent"])
    assert 0 < weights["staff"] < weights["lunch"] < weights["absent"]


@pytest.mark.parametrize("text", ["", " ?! ", 'terms:* OR "', "\0\ud800", "word " * 50_000, "😀"], ids=range(6))
async def test_odd_questions_find_nothing(shelf, settle, text):
    await shelf.add("Parking is free.", "")
    await settle()
    assert await shelf.find(text, k=10**12) == []
    assert await shelf.find("parking", k=10**12) == ["Parking is free."]
