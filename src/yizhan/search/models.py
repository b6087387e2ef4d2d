"""The embedder and the reranker: loaded when first wanted, and done without while they cannot be had."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from yizhan.config.search import NO_MODEL, ModelSource
from yizhan.core.errors import describe
from yizhan.search import model_files

if TYPE_CHECKING:
    from aiohttp import ClientSession

    from yizhan.search.vector_math import Vectors

M = TypeVar("M")
T = TypeVar("T")

FIRST_PAUSE_SECONDS = 15.0
LONGEST_PAUSE_SECONDS = 900.0
PROGRESS_SECONDS = 5.0
API_SECONDS = 5.0
"""How long a turn waits for a model behind an API."""
LOCAL_SECONDS = 60.0
"""A model on this machine is slow only while the machine is busy, so a turn gives it this long."""

log = logging.getLogger(__name__)


class Embedder(Protocol):
    @property
    def fingerprint(self) -> str:
        """Differs when another model has been put behind the same name, as far as can be told."""

    @property
    def prefixes(self) -> tuple[str, str]:
        """What it was trained to find before a question, and before a passage."""

    async def embed(self, texts: Iterable[str]) -> "Vectors":
        """A row of length 1 for each text, or of zeros for one that the model refuses.

        `texts` is gone through off the event loop, so it may be a generator that works to prepare them.
        """


class Reranker(Protocol):
    async def relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        """From 0 to 1, for each text."""


async def open_embedder(source: ModelSource, folder: Path, http: "ClientSession") -> Embedder:
    from yizhan.search.api_models import Api, ApiEmbedder
    from yizhan.search.onnx_models import OnnxEmbedder

    if source.base_url:
        return await ApiEmbedder.open(Api(http, source))
    return await asyncio.to_thread(OnnxEmbedder, folder)


async def open_reranker(source: ModelSource, folder: Path, http: "ClientSession") -> Reranker:
    from yizhan.search.api_models import Api, ApiReranker
    from yizhan.search.onnx_models import OnnxReranker

    if source.base_url:
        return ApiReranker(Api(http, source))
    return await asyncio.to_thread(OnnxReranker, folder)


@dataclass
class _Attempt(Generic[M]):
    source: ModelSource
    model: M | None = None
    loading: "asyncio.Task[None] | None" = None
    problem: str | None = None
    activity: str = ""
    pause: float = 0.0
    retry_at: float = 0.0
    log_at: float = 0.0


class OptionalModel(Generic[M]):
    """Whichever model the config names at the moment. Its failures are supervised here and reach no caller."""

    def __init__(
        self,
        role: str,
        source: Callable[[], ModelSource],
        open_model: Callable[[ModelSource, Path], Awaitable[M]],
        models_folder: Path,
        http: "ClientSession",
        on_loaded: Callable[[], None] = lambda: None,
    ) -> None:
        self._role = role
        self._source = source
        self._open_model = open_model
        self._models_folder = models_folder
        self._http = http
        self._on_loaded = on_loaded
        self._attempt: _Attempt[M] | None = None

    @property
    def source(self) -> ModelSource | None:
        return source if (source := self._source()).model != NO_MODEL else None

    @property
    def loaded(self) -> M | None:
        return attempt.model if (attempt := self._current()) else None

    @property
    def problem(self) -> str | None:
        """Why search is doing without it, as a whole sentence for the operator."""
        attempt = self._current()
        if attempt is None:
            return None
        name = f"The {self._role} {attempt.source.model}"
        if attempt.activity:
            return f"{name}: {attempt.activity}."
        if attempt.problem:
            return f"{name} is not in use. {attempt.problem}"
        if attempt.model is None and self._is_missing(attempt):
            return f"{name} is not downloaded. The server or `yizhan kb add` fetches it, and logs why if it cannot."
        return None

    @property
    def retry_in(self) -> float | None:
        """Seconds until a model that has failed may be tried again. None when it may be tried now."""
        attempt = self._current()
        return left if attempt and (left := attempt.retry_at - time.monotonic()) > 0 else None

    async def ready(self) -> M | None:
        """Waits for it to be downloaded and loaded."""
        attempt = self._current()
        return await self._loaded_within(attempt, None) if attempt else None

    async def fetch(self) -> None:
        """Downloads it if need be, and takes no memory for it until it is used."""
        attempt = self._current()
        if attempt and attempt.model is None and self._is_missing(attempt) and self.retry_in is None:
            await asyncio.wait([self._loading(attempt, keep=False)])

    async def use(self, work: Callable[[M], Awaitable[T]], *, in_background: bool = False) -> T | None:
        """None when there is no model, or it fails. Only work in the background waits for a download."""
        attempt = self._current()
        patience = None if in_background else API_SECONDS if attempt and attempt.source.base_url else LOCAL_SECONDS
        if attempt is None or (model := await self._loaded_within(attempt, patience)) is None:
            return None
        try:
            async with asyncio.timeout(patience):
                result = await work(model)
        except Exception as error:  # noqa: BLE001 (search carries on without the model)
            self._failed(attempt, error)
            return None
        if attempt.problem:
            log.info("The %s %s works again.", self._role, attempt.source.model)
            attempt.problem, attempt.pause = None, 0.0
        return result

    def close(self) -> None:
        if self._attempt and self._attempt.loading:
            self._attempt.loading.cancel()
        self._attempt = None

    def _current(self) -> _Attempt[M] | None:
        source = self.source
        if self._attempt is None or (self._attempt.source is not source and self._attempt.source != source):
            self.close()
            self._attempt = _Attempt(source) if source else None
        return self._attempt

    async def _loaded_within(self, attempt: _Attempt[M], patience: float | None) -> M | None:
        if time.monotonic() < attempt.retry_at:
            return None
        if attempt.model:
            return attempt.model
        if patience is None:
            await self.fetch()
            if self.retry_in is not None:
                return None
        worth_waiting = patience is None or not (self._is_missing(attempt) or attempt.problem)
        loading = self._loading(attempt, keep=True)
        if worth_waiting:
            await asyncio.wait([loading], timeout=patience)
        return attempt.model

    def _is_missing(self, attempt: _Attempt[M]) -> bool:
        folder = model_files.folder_of(attempt.source.model, self._models_folder)
        return not attempt.source.base_url and model_files.weights_in(folder) is None

    def _loading(self, attempt: _Attempt[M], *, keep: bool) -> "asyncio.Task[None]":
        if attempt.loading is None or attempt.loading.done():
            attempt.loading = asyncio.create_task(self._load(attempt, keep=keep))
        return attempt.loading

    async def _load(self, attempt: _Attempt[M], *, keep: bool) -> None:
        name = attempt.source.model
        folder = model_files.folder_of(name, self._models_folder)
        try:
            if self._is_missing(attempt):
                await model_files.prepare(name, folder, self._http, partial(self._report, attempt))
                log.info("The %s %s is ready.", self._role, name)
            if keep and attempt.model is None:
                attempt.model = await self._open_model(attempt.source, folder)
        except Exception as error:  # noqa: BLE001 (search carries on without the model)
            self._failed(attempt, error)
        else:
            self._on_loaded()
        finally:
            attempt.activity = ""

    def _report(self, attempt: _Attempt[M], activity: str) -> None:
        attempt.activity = activity
        if time.monotonic() >= attempt.log_at:
            attempt.log_at = time.monotonic() + PROGRESS_SECONDS
            log.info("%s Keywords answer meanwhile.", self.problem)

    def _failed(self, attempt: _Attempt[M], error: Exception) -> None:
        if time.monotonic() < attempt.retry_at:
            return  # Calls that were made together fail together, and count as one.
        problem = "It did not answer in time." if isinstance(error, TimeoutError) else describe(error)
        if attempt.problem is None:
            log.warning("Searching without the %s %s for now. %s", self._role, attempt.source.model, problem)
        if attempt.source.base_url:
            attempt.model = None  # What comes back may be another model.
        attempt.problem = problem
        attempt.pause = min(LONGEST_PAUSE_SECONDS, max(FIRST_PAUSE_SECONDS, 2 * attempt.pause))
        attempt.retry_at = time.monotonic() + attempt.pause
