"""Downloads from a Hugging Face model repository. The hub's own client starts over after a restart; this resumes."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from pathlib import Path

import aiohttp
from pydantic import BaseModel, ValidationError

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen

HUB = "https://huggingface.co"
SILENCE = aiohttp.ClientTimeout(sock_connect=15, sock_read=120)
CHUNK = 1 << 20
MB = 1_000_000


class _File(BaseModel):
    rfilename: str


class _Listing(BaseModel):
    siblings: list[_File]


@frozen
class Repository:
    name: str
    folder: Path
    http: aiohttp.ClientSession
    files: frozenset[str]

    @classmethod
    async def find(cls, name: str, folder: Path, http: aiohttp.ClientSession) -> "Repository":
        with _explained(folder):
            async with _request(http, "GET", f"api/models/{name}", {}) as response:
                response.raise_for_status()
                listing = _Listing.model_validate_json(await response.read())
        return cls(name, folder, http, frozenset(file.rfilename for file in listing.siblings))

    async def fetch(self, file: str, report: Callable[[str], None]) -> None:
        target, path = self.folder / file, f"{self.name}/resolve/main/{file}"
        with _explained(self.folder):
            # The commit is in the name, so that the halves of two versions are never joined.
            partial = self.folder / f"{file}.{await self._commit(path)}.partial"
            target.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("ab") as kept:
                # One byte is fetched again, since a server refuses a range that starts at the end of its file.
                start = max(0, kept.tell() - 1)
                headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
                async with _request(self.http, "GET", path, headers) as response:
                    response.raise_for_status()
                    done = start if response.status == 206 else 0
                    kept.truncate(done)
                    size = done + (response.content_length or 0)
                    async for chunk in response.content.iter_chunked(CHUNK):
                        done += await asyncio.to_thread(kept.write, chunk)
                        if done >= MB:
                            report(f"downloading {file}, {done // MB} of {max(size, done) // MB} MB")
            partial.replace(target)

    async def _commit(self, path: str) -> str:
        """The file itself is asked, since a mirror's listing can be older than its files."""
        async with _request(self.http, "HEAD", path, {}) as response:
            response.raise_for_status()
            return re.sub(r"\W", "", response.headers.get("X-Repo-Commit", ""))


def _request(
    http: aiohttp.ClientSession, method: str, path: str, headers: dict[str, str]
) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
    token = {"Authorization": f"Bearer {os.environ['HF_TOKEN']}"} if os.environ.get("HF_TOKEN") else {}
    endpoint = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    url = f"{endpoint}/{path}"
    return http.request(method, url, headers=headers | token, timeout=SILENCE, allow_redirects=method == "GET")


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError, ValidationError) as error:
        status = f"the hub answered {error.status}" if isinstance(error, aiohttp.ClientResponseError) else ""
        cause = status or str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise Problem(
            "It could not be downloaded ({reason:phrase}).",
            next_step="Check the name, set HF_ENDPOINT to a mirror, put its files in {folder}, or set `model: none`.",
            reason=cause,
            folder=folder,
        ) from error
