"""Text to the token ids that a local model reads."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from yizhan.search.model_files import SENTENCEPIECE, TOKENIZER

Tokenize = Callable[[str, str | None], tuple[list[int], list[int]]]
"""From a text, or a pair of texts, to token ids and which of the two each came from."""

XLM_R_PIECES = 250_000
START, END, UNKNOWN = 0, 2, 3


def open_tokenizer(folder: Path, most_tokens: int) -> Tokenize:
    """XLM-R's vocabulary takes 54 MiB in SentencePiece, once for both models, and 264 MiB each in `tokenizers`."""
    if (folder / SENTENCEPIECE).is_file():
        pieces = _sentencepiece((folder / SENTENCEPIECE).read_bytes())
        if len(pieces) == XLM_R_PIECES:
            return lambda text, pair: _as_xlm_r(pieces, text, pair, most_tokens)
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)

    def tokenize(text: str, pair: str | None) -> tuple[list[int], list[int]]:
        encoded = tokenizer.encode(text, pair)
        return encoded.ids, encoded.type_ids

    return tokenize


@cache
def _sentencepiece(vocabulary: bytes) -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=vocabulary)


def _as_xlm_r(pieces: Any, text: str, pair: str | None, most_tokens: int) -> tuple[list[int], list[int]]:
    def ids_of(words: str) -> list[int]:
        # XLM-R keeps four special tokens in front, where SentencePiece has three.
        return [piece + 1 if piece else UNKNOWN for piece in pieces.encode(words)]

    body = ids_of(text) if pair is None else [*ids_of(text)[: most_tokens // 2], END, END, *ids_of(pair)]
    ids = [START, *body[: most_tokens - 2], END]
    return ids, [0] * len(ids)
