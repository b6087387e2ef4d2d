"""Our token ids are those of Hugging Face's own library, for each family of tokenizer."""

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.support.programs import missing
from yizhan.search.tokenizing import open_tokenizer

TEXTS = ["How many days\n\nof leave?", "年假有多少天？", "Café ＡＢＣ１２３ 😀 naïve\tПривет", "one more word" * 30, ""]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "also"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", []),
        ("sentence-transformers/all-mpnet-base-v2", []),
        ("FacebookAI/roberta-base", []),
        ("FacebookAI/xlm-roberta-base", ["sentencepiece.bpe.model"]),
    ],
)
def test_texts_and_pairs_get_the_ids_of_the_makers_library(model, also, tmp_path):
    try:
        file, *_ = [hf_hub_download(model, name, local_dir=tmp_path) for name in ("tokenizer.json", *also)]
    except OSError as error:
        missing(f"{model} could not be downloaded: {error}")
    ours, theirs = open_tokenizer(tmp_path, 48), Tokenizer.from_file(file)
    theirs.no_padding()
    theirs.enable_truncation(48)

    for text, pair in [*((text, None) for text in TEXTS), *((TEXTS[0], text) for text in TEXTS)]:
        expected = theirs.encode(text, pair)
        assert ours(text, pair) == (expected.ids, expected.type_ids), (text, pair)
