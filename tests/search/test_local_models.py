"""ONNX models: a real one from the hub, and tiny ones built here whose outputs are known."""

import json

import numpy
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.hub import HubServer
from tests.support.programs import missing
from yizhan.config.settings import Settings

WORDS = ["[CLS]", "[SEP]", "[UNK]", "car", "automobile", "lunch", "leave", "days"]


def save_model(folder, table, *, summed=False, weights="model.onnx"):
    """Gives each token its row of the table, or with `summed` the sum of those rows."""
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["rows"])]
    nodes += [helper.make_node("ReduceSum", ["rows"], ["sum"], axes=[1], keepdims=0)] if summed else []
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])]
    outputs = [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, [numpy_helper.from_array(numpy.float32(table), "table")])
    folder.mkdir(parents=True)
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": n, "content": word, "special": True} | plain for n, word in enumerate(WORDS[:3])],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 1]},
        "model": {
            "type": "WordPiece",
            "vocab": {word: n for n, word in enumerate(WORDS)},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 11)]), folder / weights)
    return str(folder)


def save_embedder(folder, **options):
    table = numpy.eye(len(WORDS))
    table[WORDS.index("automobile")] = table[WORDS.index("car")]
    return save_model(folder, table, **options)


@pytest.mark.slow
async def test_a_hub_model_is_fetched_and_finds_a_paraphrase(shelf):
    shelf.configure(embedding={"model": "Xenova/all-MiniLM-L6-v2"})
    await shelf.add("Employees receive ten days of paid vacation.", "The printer is on floor two. " * 200)
    await shelf.index.catch_up()
    for problem in (await shelf.index.status()).problems:
        assert "could not be downloaded" in problem
        missing(problem)
    await shelf.restart()
    assert await shelf.find("holiday allowance", k=1) == ["Employees receive ten days of paid vacation."]


@pytest.mark.parametrize(
    ("name", "pooling", "cosine"),
    [("minilm", None, 2 / 3), ("bge-small-zh-v1.5", None, 1), ("mine", True, 1), ("bge-like", False, 2 / 3)],
)
async def test_pooling_follows_the_model(shelf, tmp_path, name, pooling, cosine):
    shelf.configure(embedding={"model": save_embedder(tmp_path / name, weights="model_optimized.onnx")})
    if pooling is not None:
        (tmp_path / name / "1_Pooling").mkdir()
        (tmp_path / name / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": pooling}))
    assert await shelf.index.similarities("car", ["lunch"]) == pytest.approx([cosine])


@pytest.fixture
async def hub(tmp_path, monkeypatch):
    async with HubServer(tmp_path / "hub") as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


async def test_a_download_delays_no_search(shelf, hub):
    save_embedder(hub.root / "slow/model")
    hub.answering.clear()
    shelf.configure(embedding={"model": "slow/model"})
    await shelf.add("car", "lunch")
    assert await shelf.find("lunch") == ["lunch"]
    assert await shelf.find("automobile") == []
    assert "slow/model" in (await shelf.index.status()).problems[0]
    hub.answering.set()
    await shelf.index.catch_up()
    assert await shelf.find("automobile", k=1) == ["car"]
    assert (await shelf.index.status()).problems == ()


async def test_a_download_resumes_after_a_restart_and_prefers_quantised_weights(shelf, hub, caplog):
    caplog.set_level("INFO")
    table = numpy.pad(numpy.eye(len(WORDS)), [(0, 100_000), (0, 0)])
    folder = hub.root / "big/model"
    save_model(folder, table)
    (folder / "onnx").mkdir()
    (folder / "onnx/model_quantized.onnx").write_bytes((folder / "model.onnx").read_bytes())
    hub.cut_after = 2_000_000
    hub.may_cut = lambda: " of 3 MB" in caplog.text
    shelf.configure(embedding={"model": "big/model"})
    await shelf.add("car")
    await shelf.index.catch_up()
    assert "could not be downloaded" in (await shelf.index.status()).problems[0]

    await shelf.restart()
    await shelf.index.catch_up()
    assert hub.fetched[-1][0] == "onnx/model_quantized.onnx" and hub.fetched[-1][1] > 1_000_000
    kept = shelf.home / "models/big/model/onnx/model_quantized.onnx"
    assert kept.read_bytes() == (folder / "model.onnx").read_bytes()


@pytest.mark.parametrize(("config", "fetches"), [({"embedding": {"model": "none"}}, False), ({}, True)])
async def test_no_embedding_model_means_no_download_at_all(shelf, hub, config, fetches):
    shelf.settings = Settings.model_validate(config)
    await shelf.add("car")
    await shelf.index.catch_up()
    assert await shelf.find("car") == ["car"]
    problems = (await shelf.index.status()).problems
    assert [("401" in problem) for problem in problems] == [True, True] * fetches


@pytest.mark.slow
async def test_converted_safetensors_agree_with_the_makers_own_onnx(shelf):
    texts, found = ["Employees receive ten days of paid vacation.", "The printer is on floor two."], []
    for model in ("sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"):
        shelf.configure(embedding={"model": model})
        if await shelf.index.embedder.ready() is None:
            missing(shelf.index.embedder.problem)
        found.append(await shelf.index.similarities("holiday allowance", texts))
    assert found[0] == pytest.approx(found[1], abs=0.04) and found[0][0] > found[0][1] + 0.3


@pytest.mark.parametrize(
    ("name", "prompts", "prefixes"),
    [("e5-small-v2", {}, ("query: ", "passage: ")), ("mine", {"query": "Find: "}, ("Find: ", "")), ("v", {}, ("", ""))],
)
async def test_prefixes_follow_the_model(shelf, tmp_path, name, prompts, prefixes):
    shelf.configure(embedding={"model": save_embedder(tmp_path / name)})
    (tmp_path / name / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    assert (await shelf.index.embedder.ready()).prefixes == prefixes


@pytest.mark.parametrize(
    ("lost", "said"), [("model.onnx", "no model in"), ("tokenizer.json", "lacks"), (None, "could not be read")]
)
async def test_a_model_that_cannot_be_had_is_mentioned_once(shelf, tmp_path, caplog, lost, said):
    shelf.configure(embedding={"model": save_embedder(tmp_path / "broken")})
    (tmp_path / "broken" / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    if lost:
        (tmp_path / "broken" / lost).unlink()
    await shelf.add("lunch")
    for _ in range(2):
        await shelf.index.catch_up()
        assert await shelf.find("lunch") == ["lunch"]
    assert caplog.text.count("Searching without") == caplog.text.count(said) == 1


async def test_a_cross_encoder_reranks(shelf, tmp_path):
    model = save_model(tmp_path / "reranker", [[3.0 if word == "days" else 0.0] for word in WORDS], summed=True)
    shelf.configure(search={"reranker": {"model": model}})
    scores = await shelf.index.reranker.use(lambda it: it.relevance("leave", ["leave", "ten days of leave"]))
    assert scores == pytest.approx([0.5, 0.95], abs=0.01)
