"""Text to the token ids that a local model reads."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from kitoken import Kitoken

from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.search.model_files import SENTENCEPIECE, TOKENIZER, read_json

Tokenize = Callable[[str, str | None], tuple[list[int], list[int]]]
"""From a text, or a pair of texts, to token ids and which of the two each came from."""

Template = list[tuple[str | list[int], int]]
"""The parts of a model's input, each with its type id: the text "A", the text "B", or special tokens."""

XLM_R_SAMPLE = ("Hello world 你好", [35377, 8998, 5, 124083])
START, END, UNKNOWN = 0, 2, 3


def open_tokenizer(folder: Path, most_tokens: int) -> Tokenize:
    """XLM-R's vocabulary takes 46 MiB from its SentencePiece file, once for all models, and 74 MiB each from JSON."""
    if (folder / SENTENCEPIECE).is_file() and (pieces := _xlm_r_pieces((folder / SENTENCEPIECE).read_bytes())):
        return lambda text, pair: _as_xlm_r(pieces, text, pair, most_tokens)

    definition = read_json(folder, TOKENIZER) | {"padding": None, "truncation": None}
    encoder = Kitoken.from_tokenizers(json.dumps(definition).encode())
    single, double = _templates(definition.get("post_processor"))

    def tokenize(text: str, pair: str | None) -> tuple[list[int], list[int]]:
        template = single if pair is None else double
        room = most_tokens - sum(len(part) for part, _ in template if isinstance(part, list))
        first, second = encoder.encode(text, True), encoder.encode(pair or "", True)
        # The longer text is cut first.
        first = first[: max(room // 2, room - len(second))]
        texts = {"A": first, "B": second[: room - len(first)]}
        parts = [(part if isinstance(part, list) else texts[part], kind) for part, kind in template]
        return [token for part, _ in parts for token in part], [kind for part, kind in parts for _ in part]

    return tokenize


def _templates(processor: Json | None) -> tuple[Template, Template]:
    """For one text and for a pair, from the `post_processor` of tokenizer.json."""
    match processor:
        case None | {"type": "ByteLevel"}:
            return [("A", 0)], [("A", 0), ("B", 1)]
        case {"type": "Sequence", "processors": steps}:
            return _templates(next((step for step in steps if step["type"] != "ByteLevel"), None))
        case {"type": "BertProcessing" | "RobertaProcessing" as kind, "cls": [_, start], "sep": [_, end]}:
            single: Template = [([start], 0), ("A", 0), ([end], 0)]
            if kind == "BertProcessing":
                return single, [*single, ("B", 1), ([end], 1)]
            return single, [*single, ([end], 0), ("B", 0), ([end], 0)]
        case {"type": "TemplateProcessing", "single": one, "pair": two, "special_tokens": special}:
            return _template(one, special), _template(two, special)
    raise Problem(
        "Its {file} has a kind of post-processor that is not supported.",
        next_step="Name another model.",
        file=TOKENIZER,
    )


def _template(parts: list[Json], special: Json) -> Template:
    return [
        (part["id"] if kind == "Sequence" else special[part["id"]]["ids"], part["type_id"])
        for each in parts
        for kind, part in each.items()
    ]


@cache
def _xlm_r_pieces(vocabulary: bytes) -> Kitoken | None:
    """None for another model's vocabulary, whose ids may be laid out differently."""
    pieces = Kitoken.from_sentencepiece(vocabulary)
    return pieces if pieces.encode(XLM_R_SAMPLE[0]) == XLM_R_SAMPLE[1] else None


def _as_xlm_r(pieces: Kitoken, text: str, pair: str | None, most_tokens: int) -> tuple[list[int], list[int]]:
    def ids_of(words: str) -> list[int]:
        # SentencePiece reads line ends and tabs as spaces, and Kitoken would read them as unknown.
        words = " ".join(words.split())
        # XLM-R keeps four special tokens in front, where SentencePiece has three.
        return [piece + 1 if piece else UNKNOWN for piece in pieces.encode(words)]

    body = ids_of(text) if pair is None else [*ids_of(text)[: most_tokens // 2], END, END, *ids_of(pair)]
    ids = [START, *body[: most_tokens - 2], END]
    return ids, [0] * len(ids)
