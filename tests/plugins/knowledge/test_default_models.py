"""The real default embedder and reranker, on the sample handbook. The questions are model-labelled."""

from importlib.resources import files

import pytest

from tests.support.hub import REAL_MODELS
from tests.support.programs import missing
from yizhan.config.search import DEFAULT_RERANKER, EmbeddingSettings
from yizhan.core.readers import ANYONE
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.search.model_files import SENTENCEPIECE, TOKENIZER
from yizhan.search.tokenizing import open_tokenizer

pytestmark = pytest.mark.timeout(900)  # The first run downloads the models.

ANSWERED = {"my computer was stolen, who do I call": "6100", "I'm ill, do I need a note from the doctor?": "two days"}
AT_LEAST_OFFERED = {"how many vacation days do I get?": "15", "住酒店能报多少钱": "600", "哪天发薪水": "10"}
NOT_ANSWERED = ["what's the dress code", "Is there a gym?", "公司有班车吗", "write me a poem about the sea"]


@pytest.fixture
async def world(drive):
    world = drive.world
    REAL_MODELS.mkdir(exist_ok=True)
    (world.home.path / "models").symlink_to(REAL_MODELS)
    await world.configure(embedding={}, handoff={"to": "hr"})
    await drive.library.add(str(files("yizhan") / "sample"))
    await world.space.index.catch_up()
    for problem in (await world.space.index.status()).problems:
        assert "could not be downloaded" in problem
        missing(problem)
    return world


@pytest.mark.slow
async def test_everyday_words_get_the_answer_and_reach_a_models_prompt(world, tmp_path):
    answers = world.space.require(KnowledgeAnswers)
    for question, expected in (ANSWERED | AT_LEAST_OFFERED).items():
        outcome = await answers.quote(question, ANYONE, "en")
        assert expected in outcome.text, question
        assert outcome.verdict.kind == "answered" or question in AT_LEAST_OFFERED
        assert any(expected in hit.entry.text for hit in await answers.recall(question, ANYONE))
    for question in NOT_ANSWERED:
        assert (await answers.quote(question, ANYONE, "en")).verdict.kind == "unknown", question

    # SentencePiece gives the tokens that the model's own tokenizer.json does.
    for model in (EmbeddingSettings().model, DEFAULT_RERANKER):
        assert (REAL_MODELS / model / SENTENCEPIECE).is_file()
    (tmp_path / TOKENIZER).symlink_to(REAL_MODELS / DEFAULT_RERANKER / TOKENIZER)
    ours, theirs = (open_tokenizer(folder, 512) for folder in (REAL_MODELS / DEFAULT_RERANKER, tmp_path))
    for text in ("年假有多少天？", "Hotel  per night:\n1,100 yuan", "ＶＰＮ café 🙂 \U00020021"):
        assert ours(text, None) == theirs(text, None)
        assert ours("which?", text) == theirs("which?", text)


@pytest.mark.slow
async def test_a_saved_answer_is_found_by_meaning_and_outlives_an_unrelated_document(world, drive):
    drive.write("leave.md", "# Unpaid leave\nStaff may take 30 days of unpaid leave. Leave needs approval.")
    await drive.add()
    await world.ada.asks("Is there parking for staff?")
    await world.hana.asks("/answer 1 Yes, staff park in the garage on level B2.")
    await world.hana.asks("/share 1 everyone")
    await world.ada.asks("When does the shuttle bus leave?")
    await world.hana.asks("/answer 2 At 7:40 from the south gate.")
    await world.hana.asks("/share 2 everyone")
    drive.write("leave.md", "# Unpaid leave\nStaff may take 20 days of unpaid leave.")
    await drive.add()
    await world.advance(minutes=1)
    await world.space.index.catch_up()
    asked = {
        "where can I leave my car": "B2",
        "车停哪里": "B2",
        "do we have a car park": "B2",
        "what time is the company bus": "7:40",
    }
    for question, expected in asked.items():
        outcome = await world.space.require(KnowledgeAnswers).quote(question, ANYONE, "en")
        assert expected in outcome.text, question
