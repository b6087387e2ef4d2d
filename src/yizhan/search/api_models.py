"""Embedding through `/embeddings` as OpenAI has it, and reranking through `/rerank` as Cohere and Jina have it."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

import aiohttp
from pydantic import BaseModel, FiniteFloat, ValidationError

from yizhan.config.search import ModelSource
from yizhan.core.bodies import LARGEST_ANSWER, read_at_most
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.search.vector_math import logistic, unit_rows

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

A = TypeVar("A", bound=BaseModel)

REQUEST_SECONDS = 60
RETRY_PAUSES = (0.5, 2.0)
LONGEST_RETRY_AFTER = 20
LARGEST_BATCH = 32
SHORTEST_CUT = 64
PROBE = "hello"

# Some local servers answer 500 to an input that is too large.
REFUSALS = (400, 413, 422, 500)
PASSING = (429, 502, 503, 504)


class RequestRefused(Problem):
    """Perhaps only for what this request held."""


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Embedding]


class _Relevance(BaseModel):
    index: int
    relevance_score: FiniteFloat


class _Reranking(BaseModel):
    results: list[_Relevance]


@frozen
class Api:
    http: aiohttp.ClientSession
    source: ModelSource

    async def post(self, path: str, body: dict[str, object], answer: type[A]) -> A:
        status, data, wait = await self._send(path, body)
        for pause in RETRY_PAUSES:
            if status in PASSING:
                await asyncio.sleep(pause if wait is None else wait)
                status, data, wait = await self._send(path, body)
        if status != 200:
            said = " ".join(data.decode(errors="replace").split())
            said = said.replace(self._key, "[secret]") if self._key else said
            raise (RequestRefused if status in REFUSALS else Problem)(
                f"Its API answered {status}: {said[:200]}", next_step="Check `base_url`, `model` and `api_key`."
            )
        try:
            return answer.model_validate_json(data)
        except ValidationError:
            raise _misshapen(path) from None

    @property
    def _key(self) -> str:
        return self.source.api_key.get_secret_value().strip() if self.source.api_key else ""

    async def _send(self, path: str, body: dict[str, object]) -> tuple[int, bytes, int | None]:
        try:
            async with self.http.post(
                f"{(self.source.base_url or '').removesuffix(path)}{path}",
                json={"model": self.source.model, **body},
                headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
                timeout=aiohttp.ClientTimeout(total=REQUEST_SECONDS),
            ) as response:
                wait = response.headers.get("Retry-After", "")
                seconds = min(int(wait), LONGEST_RETRY_AFTER) if wait.isdecimal() else None
                return response.status, await read_at_most(response.content.iter_any(), LARGEST_ANSWER) or b"", seconds
        except aiohttp.ClientError as error:
            raise Problem(
                "Its API could not be reached ({name}).",
                next_step="Check `base_url` and the network.",
                name=type(error).__name__,
            ) from None


class ApiEmbedder:
    """Providers limit batches and texts differently and word their refusals freely, so limits are found by halving."""

    prefixes = ("", "")

    def __init__(self, api: Api, dimensions: int) -> None:
        self._api = api
        self._dimensions = dimensions
        self._batch = LARGEST_BATCH
        self.fingerprint = str(dimensions)

    @classmethod
    async def open(cls, api: Api) -> "ApiEmbedder":
        return cls(api, len((await _request(api, [PROBE]))[0]))

    async def embed(self, texts: Iterable[str]) -> "Vectors":
        ready = await asyncio.to_thread(lambda: list(texts))
        rows: list[list[float]] = []
        while len(rows) < len(ready):
            rows += (await self._by_halves(ready[len(rows) : len(rows) + self._batch]))[0]
        if any(len(row) != self._dimensions for row in rows):
            raise Problem("Its vectors have changed in length.", next_step="Everything will be embedded again.")
        return unit_rows(rows)

    async def _by_halves(self, texts: Sequence[str]) -> tuple[list[list[float]], bool]:
        """The vectors, and whether each text was acceptable as it stood."""
        try:
            return await _request(self._api, texts), True
        except RequestRefused:
            if len(texts) == 1:
                return [await self._shortened(texts[0])], False
        half = (len(texts) + 1) // 2
        first, first_sound = await self._by_halves(texts[:half])
        second, second_sound = await self._by_halves(texts[half:])
        if first_sound and second_sound:
            self._batch = min(self._batch, half)
        return first + second, first_sound and second_sound

    async def _shortened(self, text: str) -> list[float]:
        while len(text := text[: len(text) // 2]) >= SHORTEST_CUT:
            try:
                return (await _request(self._api, [text]))[0]
            except RequestRefused:
                continue
        # If this is refused as well, the fault is not the text's, and it must not be passed over.
        await _request(self._api, [PROBE])
        return [0.0] * self._dimensions


@frozen
class ApiReranker:
    api: Api

    async def relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        body = {"query": question, "documents": list(texts), "top_n": len(texts)}
        results = sorted((await self.api.post("/rerank", body, _Reranking)).results, key=lambda result: result.index)
        if [result.index for result in results] != list(range(len(texts))):
            raise _misshapen("/rerank")
        scores = [result.relevance_score for result in results]
        # Some servers return the model's raw output.
        return scores if all(0 <= score <= 1 for score in scores) else list(map(logistic, scores))


async def _request(api: Api, texts: Sequence[str]) -> list[list[float]]:
    body: dict[str, object] = {"input": list(texts), "encoding_format": "float"}
    data = (await api.post("/embeddings", body, _Embeddings)).data
    if len(data) != len(texts) or not all(item.embedding for item in data):
        raise _misshapen("/embeddings")
    return [item.embedding for item in sorted(data, key=lambda item: item.index)]


def _misshapen(path: str) -> Problem:
    return Problem(
        "Its answer is not that of a {path} API.", next_step="Check `base_url`, which often ends in /v1.", path=path
    )
