"""A strict stand-in for an embeddings and rerank API, on loopback.

async with EmbeddingServer(largest_batch=10) as server:
    config = {"embedding": server.settings()}

A text's vector is the sum of its words' vectors, and the words of one of `alike`'s lists share theirs.
"""

import asyncio
import hashlib
import re

from aiohttp import web

KEY = "sk-embedding-test-key"
ALIKE = [["car", "automobile"], ["holiday", "vacation"], ["doctor", "physician"]]


class EmbeddingServer:
    def __init__(self, *, largest_batch=64, longest_text=8000, dimensions=256, alike=ALIKE):
        self.largest_batch, self.longest_text, self.dimensions = largest_batch, longest_text, dimensions
        self.same = {word: words[0] for words in alike for word in words}
        self.embedded = []
        """Every text that was accepted."""
        self.reranked = []
        self.refusals = 0
        self.banned = None
        """A word that gets a request refused."""
        self.status = None
        """Answer everything with this, when set."""
        self.fail_next = []
        self.answering = asyncio.Event()
        """Clear it to hold requests up."""
        self.answering.set()
        self.waiting = 0
        self.relevance = lambda query, text: len(set(self.words(query)) & set(self.words(text))) / (len(text) + 1)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/v1/embeddings", self._embeddings)
        app.router.add_post("/v1/rerank", self._rerank)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.base_url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        self.answering.set()
        await self._runner.cleanup()

    def settings(self, model="stand-in"):
        return {"model": model, "base_url": self.base_url, "api_key": KEY}

    def words(self, text):
        return [self.same.get(word, word) for word in re.findall(r"[a-z0-9]+|[\u3400-\u9fff]", text.lower())]

    def vector(self, model, text):
        rows = [hashlib.shake_128(f"{model} {word}".encode()).digest(self.dimensions) for word in self.words(text)]
        return [sum(column) - 127.5 * len(rows) for column in zip(*rows, strict=True)] or [1.0] * self.dimensions

    async def _embeddings(self, request):
        body = await self._body(request, {"model", "input"}, {"encoding_format"})
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        if not 0 < len(texts) <= self.largest_batch:
            self._refuse(400, f"batch size is invalid, it should not be larger than {self.largest_batch}")
        if not all(isinstance(text, str) and 0 < len(text) <= self.longest_text for text in texts):
            self._refuse(400, f"Range of input length should be [1, {self.longest_text}]")
        if self.banned and any(self.banned in text for text in texts):
            self._refuse(400, "Input data may contain inappropriate content.")
        self.embedded += texts
        data = [{"index": n, "embedding": self.vector(body["model"], text)} for n, text in enumerate(texts)]
        # Only `index` says which vector is which.
        return web.json_response({"object": "list", "model": body["model"], "data": data[::-1]})

    async def _rerank(self, request):
        body = await self._body(request, {"model", "query", "documents"}, {"top_n"})
        if not body["documents"] or not all(body["documents"]):
            self._refuse(400, "documents must not be empty")
        self.reranked += body["documents"]
        results = [
            {"index": n, "relevance_score": self.relevance(body["query"], text)}
            for n, text in enumerate(body["documents"])
        ]
        results.sort(key=lambda result: -result["relevance_score"])
        return web.json_response({"results": results[: body.get("top_n", 3)]})

    async def _body(self, request, required, optional):
        body = await request.json()
        self.waiting += 1
        await self.answering.wait()
        self.waiting -= 1
        if (given := request.headers.get("Authorization")) != f"Bearer {KEY}":
            self._refuse(401, f"Incorrect API key provided: {given}")
        if status := self.status or (self.fail_next and self.fail_next.pop(0)):
            self._refuse(status, "The server could not answer.")
        if not required <= body.keys() <= required | optional:
            self._refuse(400, f"Missing or unknown fields: {sorted(body.keys() ^ required)}")
        return body

    def _refuse(self, status, message):
        self.refusals += 1
        refusal = web.HTTPBadRequest(text=f'{{"error": {{"message": "{message}"}}}}', headers={"Retry-After": "0"})
        refusal.set_status(status)
        raise refusal
