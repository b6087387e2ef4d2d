"""What the reranker's score decides. Its scores are scripted, through a stand-in API."""

import pytest

from tests.support.embedder import EmbeddingServer
from yizhan.core.readers import ANYONE, OPERATOR, groups_audience
from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.spans import spans_of

RULES = (
    "# Leave\n## Annual\nAnnual leave is 15 days.\n## Sick\nSick leave is 10 days.\n## Study\nStudy leave is unpaid."
)


@pytest.fixture
async def scores(drive):
    """A word, and the score of each text that has it."""
    by_word = {}
    async with EmbeddingServer() as api:
        api.relevance = lambda _, text: next((score for word, score in by_word.items() if word in text), 0.0001)
        await drive.world.configure(search={"reranker": api.settings()}, handoff={"to": "hr"})
        drive.write("leave.md", RULES)
        await drive.add()
        drive.api = api
        yield by_word


async def quoted(drive, question, language="en"):
    return (await drive.world.space.require(KnowledgeAnswers).quote(question, OPERATOR, language)).text


async def test_a_high_score_is_an_answer_and_a_close_rival_is_quoted_too(drive, scores):
    scores.update({"Sick": 0.95, "Study": 0.1})
    reply = await drive.world.ada.asks("leave when I have the flu")
    assert reply == "Sick leave is 10 days.\n\nSource: leave.md · Sick"
    scores["Study"] = 0.9
    assert "unpaid" in await drive.world.ada.asks("leave when I have a cold")


async def test_a_middling_score_is_offered_and_handed_to_staff(drive, scores):
    scores.update({"Sick": 0.2, "Study": 0.1})
    reply = await drive.world.ada.asks("is there leave for a wedding?")
    assert reply.startswith("I am not sure; these may help")
    assert "10 days" in reply and "leave.md · Study" in reply and "15 days" not in reply
    assert "wedding" in drive.world.hana.received[-1]


async def test_a_weak_score_is_offered_only_with_a_word_in_common_or_a_clear_lead(drive, scores):
    await drive.world.configure(embedding=drive.api.settings())
    await drive.world.space.index.catch_up()
    scores.update({"Annual": 0.05, "Sick": 0.05, "Study": 0.05})
    assert (await quoted(drive, "is the canteen open?")).startswith("I don't know")
    assert "may help" in await quoted(drive, "is there leave for a wedding?")
    scores.update({"Annual": 0.001, "Sick": 0.1, "Study": 0.001})
    reply = await quoted(drive, "is flu covered?")
    assert "may help" in reply and "10 days" in reply and "15 days" not in reply


async def test_a_rival_that_lacks_the_subject_which_the_best_passage_names_is_left_out(drive, scores):
    scores.update({"Sick": 0.95, "Annual": 0.9})
    assert "15 days" not in await quoted(drive, "how many sick days?")


@pytest.fixture
async def bilingual(drive, scores):
    drive.api.same |= {"病": "sick", "假": "leave", "天": "days", "年": "annual"}
    await drive.world.configure(embedding=drive.api.settings())

    async def add(text, audience=None):
        drive.write("假期.md", text)
        await drive.add("假期.md", audience)
        await drive.world.space.index.catch_up()

    return add


@pytest.mark.parametrize(("english", "chinese"), [(0.95, 0.9), (0.9, 0.95), (0.99, 0.3), (0.3, 0.99)])
async def test_a_passage_that_is_in_two_languages_is_quoted_once_in_the_askers(
    drive, scores, bilingual, english, chinese
):
    await bilingual("# 病假\n病假有10天。\n# 工资\n每月10日发薪。")
    scores.update({"Sick": english, "病假有": chinese, "发薪": 0.2})
    assert await quoted(drive, "病假有几天", "zh") == "病假有10天。\n\n来源：假期.md · 病假"
    assert await quoted(drive, "how many sick days?") == "Sick leave is 10 days.\n\nSource: leave.md · Sick"


@pytest.mark.parametrize(
    ("text", "audience"),
    [
        ("# 病假\n病假有12天。", None),
        ("# 病假\n病假须有证明。", None),
        ("# 病假\n病假有10天。", groups_audience(["hr"])),
    ],
)
async def test_an_answer_is_not_exchanged_for_other_figures_or_fewer_readers(drive, scores, bilingual, text, audience):
    await bilingual(text, audience)
    scores.update({"Sick": 0.99, "病假": 0.8})
    assert (await quoted(drive, "病假有几天", "zh")).startswith("Sick leave is 10 days.")


async def test_an_answer_is_not_exchanged_for_a_passage_that_only_shares_a_figure(drive, scores, bilingual):
    await bilingual("# 工资\n每月10日发薪。")
    scores.update({"Sick": 0.99, "发薪": 0.4})
    assert await quoted(drive, "病假有几天", "zh") == "Sick leave is 10 days.\n\n来源：leave.md · Sick"


async def test_a_low_score_is_not_an_answer_whatever_words_are_shared(drive, scores):
    reply = await drive.world.ada.asks("How many days of annual leave?")
    assert reply.startswith("I don't know") and "15" not in reply


async def test_keywords_answer_while_the_reranker_is_down(drive, scores):
    drive.api.status = 404
    assert "15 days" in await drive.world.ada.asks("How many days of annual leave?")
    assert "by keywords" in await drive.world.ada.asks("/why")
    assert "404" in (await drive.world.space.index.status()).problems[0]


async def test_a_restricted_passage_is_neither_sent_to_the_reranker_nor_added_to_a_public_answer(drive, scores):
    drive.write("pay.md", "Directors get 40 days of leave.")
    await drive.add("pay.md", groups_audience(["hr"]))
    scores.update({"Annual": 0.99, "Directors": 0.95})
    await drive.world.ada.asks("days of leave")
    assert not any("Directors" in text for text in drive.api.reranked)
    assert (
        "40 days" not in (await drive.world.space.require(KnowledgeAnswers).quote("days of leave", OPERATOR, "en")).text
    )


async def test_a_models_prompt_does_not_wait_for_the_reranker(drive, scores):
    assert await drive.world.space.require(KnowledgeAnswers).recall("annual leave", ANYONE)
    assert drive.api.reranked == []


async def test_only_the_lines_that_answer_are_quoted_from_a_long_passage(drive, scores):
    filler = "The building has a long history. " * 20
    drive.write("site.txt", f"{filler}The door code is 4912. {filler}")
    await drive.add()
    scores["4912"] = 0.9
    reply = await drive.world.ada.asks("how do I open the door")
    assert "4912" in reply and len(reply) < 500


def test_a_span_inside_a_list_keeps_its_lead_in():
    items = [f"（{n}）第{n}种情形，须经部门负责人书面同意后报人力资源部备案；" for n in range(1, 20)]
    spans = spans_of("\n".join(["有下列情形之一的，不享受年假：", *items]))
    assert len(spans) > 2 and all(span.startswith("有下列情形之一的") for span in spans)
    assert all(sum(item in span for span in spans) == 1 for item in items)


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "articles",
    [
        ["第一条 每日工作八小时。", "第二条 违反的，依照本法处理：\n（一）警告；", "第三条 本办法自公布之日起施行。"],
        ["Article 1 Hours are nine to six.", "Article 2. Leave is 15 days.\nArticle 1 applies to it."],
    ],
)
def test_a_passage_never_joins_two_articles(articles, between):
    passages = passages_of("rules.md", between.join(articles).encode(), ReadLimits())
    assert [passage.text.split() for passage in passages] == [article.split() for article in articles]


async def test_a_home_with_no_documents_says_what_it_can_do(world):
    reply = await world.ada.asks("what is the capital of Peru?")
    assert "document" not in reply + await world.ada.asks("/why") and "/help" in reply


@pytest.mark.parametrize("words", ["That's wrong", "不对", "no, that is not right. It is 20 days", "你说错了！"])
async def test_saying_that_an_answer_is_wrong_is_feedback_and_staff_get_the_question(drive, scores, words):
    from yizhan.plugins.handoff.tables import feedback

    scores["Annual"] = 0.9
    await drive.world.ada.asks("how long is my holiday?")
    assert "15 days" not in await drive.world.ada.asks(words)
    assert [each.good for each in await drive.world.store.read(feedback.given_by, frozenset({"sim:ada"}))] == [False]
    [notice] = drive.world.hana.received
    assert "how long is my holiday" in notice


@pytest.mark.parametrize("words", ["wrong password on the portal", "不对，那病假有几天？", "工资不对怎么办"])
async def test_a_question_with_such_a_word_in_it_is_a_question(drive, scores, words):
    await drive.world.ada.asks("how long is annual leave?")
    reply = await drive.world.ada.asks(words)
    assert "noted" not in reply and "已记下" not in reply
