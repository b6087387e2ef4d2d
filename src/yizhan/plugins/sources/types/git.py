"""The documents on one branch of a git repository. Only its latest commit is fetched, and nothing is checked out."""

import asyncio
import os
import re
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from pydantic import Field, SecretStr, field_validator
from yarl import URL

from yizhan.core.frozen import frozen
from yizhan.core.validation import explained
from yizhan.documents.limits import ReadLimits
from yizhan.documents.names import FORMATS, is_ignored, suffix_of
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import SourceSettings, WebAddress
from yizhan.plugins.sources.interface import SourceDocument, SourceType

SECONDS = 900
_NOT_DOCUMENTS = (None, "json_text", "ocr", "archive")
"""In a repository, these formats are code and its assets."""
_ADDRESS = re.compile(r"(?:https?://[^@/]+|ssh://(?:\w[\w.-]*@)?\w[^@/]*|file://)/.+|\w[\w.-]*@\w[\w.-]*:.+")
_FILE = re.compile(r"(?<![^\0])100\d+ blob (\w+) +(\d+)\t([^\0]+)")
"""The other modes are links and submodules."""
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$YIZHAN_GIT_USER" "$YIZHAN_GIT_SECRET"; }; f'


class GitSettings(SourceSettings):
    url: str = Field(examples=["https://github.com/example/handbook.git"])
    """The repository. Over SSH, the keys and known hosts of the account that runs Yizhan are used."""
    branch: str = Field(
        default="HEAD",
        pattern=explained(r"^\w[^\s:*]*$", Phrase("write a branch's name, such as main")),
        examples=["main"],
    )
    """By default, the repository's own."""
    folder: str = Field(default="", examples=["docs"])
    """Only this folder is read."""
    user: str = "git"
    """For HTTPS, if the host needs one."""
    secret: SecretStr | None = Field(default=None, examples=["glpat-…"])
    """For HTTPS, a token."""
    link: WebAddress | None = Field(default=None, examples=["https://git.example.com/handbook/src/main"])
    """The web address of the branch's files, for a host that is not laid out as GitHub, GitLab or Gitee."""

    @field_validator("url")
    @classmethod
    def _is_a_repository(cls, url: str) -> str:
        if not _ADDRESS.fullmatch(url):
            raise ValueError(Phrase("write an https:// or ssh:// address, or git@host:path, with no password in it"))
        return url

    @property
    def web_page(self) -> str:
        """Where GitHub, GitLab and Gitee show the branch's files."""
        site = re.sub(r"^(?:ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/|[^@/]+@([^:/]+):)", r"https://\1\2/", self.url)
        guess = f"{site.rstrip('/').removesuffix('.git')}/blob/{quote(self.branch)}"
        return (self.link or guess * site.startswith("http")).rstrip("/")


@frozen
class _Clone:
    settings: GitSettings
    folder: Path

    async def fetch(self) -> None:
        try:
            await self.run("init", "--bare", "--quiet")
            refspec = f"+{self.settings.branch}:refs/synced"
            await self.run("fetch", "--quiet", "--depth=1", "--no-tags", "--", self.settings.url, refspec)
        except Problem:
            # A fetch that was cut off leaves locks, which would fail every later one.
            await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)
            raise

    async def read(self, blob: str, size: int) -> bytes:
        ReadLimits().check_size(size)
        data = await self.run("cat-file", "blob", blob)
        if data.startswith(b"version https://git-lfs."):
            raise Problem("It is kept in Git LFS, which is not fetched.", next_step="Commit the file itself.")
        return data

    async def run(self, *words: str) -> bytes:
        try:
            process = await asyncio.create_subprocess_exec(
                "git", *words, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=self._environment(), start_new_session=True
            )
        except FileNotFoundError:
            raise Problem("git is not installed.", next_step="Install it on the server.") from None
        try:
            output, errors = await asyncio.wait_for(process.communicate(), SECONDS)
        except TimeoutError:
            raise Problem("git took over {seconds} seconds.", next_step="Check the network.", seconds=SECONDS) from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.terminate()
                await process.wait()
        if process.returncode:
            said = " ".join(errors.decode(errors="replace").split())[-300:]
            raise Problem(
                "git failed: {said}.", next_step="Check the address, the branch and the secret.", said=said.rstrip(".")
            )
        return output

    def _environment(self) -> dict[str, str]:
        """The secret is given only to the repository's own host, and is on no command line and in no file."""
        settings, config = self.settings, {"gc.autoDetach": "false"}
        if settings.secret and settings.url.startswith("http"):
            config |= {"credential.helper": "", f"credential.{URL(settings.url).origin()}.helper": _HELPER}
        environment = {
            "GIT_DIR": str(self.folder),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_ALLOW_PROTOCOL": "http:https:ssh:file",
            "GIT_CONFIG_COUNT": str(len(config)),
            "YIZHAN_GIT_USER": settings.user,
            "YIZHAN_GIT_SECRET": settings.password,
        }
        for number, (key, value) in enumerate(config.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return os.environ | environment


async def documents(settings: GitSettings, _: Context, cache: Path) -> AsyncGenerator[SourceDocument]:
    clone, folder = _Clone(settings, cache / "git"), PurePosixPath(settings.folder.strip("/"))
    await clone.fetch()
    listed = (await clone.run("ls-tree", "-r", "-l", "-z", "refs/synced")).decode(errors="replace")
    files = [each for each in _FILE.findall(listed) if PurePosixPath(each[-1]).is_relative_to(folder)]
    if settings.folder and not files:
        raise Problem("The branch has no folder {folder!r}.", next_step="Check its name.", folder=settings.folder)
    for blob, size, path in files:
        title = PurePosixPath(path).relative_to(folder).as_posix()
        is_document = FORMATS.get(suffix_of(title) or "?") not in _NOT_DOCUMENTS or PurePosixPath(path).name == "README"
        if is_document and not is_ignored(title):
            url = settings.web_page and f"{settings.web_page}/{quote(path)}"
            yield SourceDocument(title, title, partial(clone.read, blob, int(size)), blob, url)


SOURCE = SourceType("git", Phrase("Git repository"), GitSettings, documents)
