"""A folder in S3, or on a WebDAV, SMB or SFTP server."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from pydantic import Field, SecretStr

from yizhan.core.errors import describe, missing_extra
from yizhan.core.json import Json
from yizhan.documents.limits import ReadLimits
from yizhan.documents.names import FORMATS, is_ignored, suffix_of
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import SourceSettings, WebAddress, address
from yizhan.plugins.sources.interface import Restriction, SourceDocument, SourceType, Withheld
from yizhan.plugins.sources.types.drives import ANYONE, DRIVES, Drive

T = TypeVar("T")

DEEPEST = 40
_VERSION_KEYS = ("size", "e_tag", "etag", "modified", "mtime")


class FolderSettings(SourceSettings):
    url: str
    """The folder's address."""
    user: str | None = None
    """The account that reads it."""
    secret: SecretStr | None = Field(default=None, examples=[""])
    """The password of `user`, or for S3 the secret access key."""
    link: WebAddress | None = Field(default=None, examples=["https://files.example.com/handbook"])
    """The folder's web address, for citations to link to."""


class S3Settings(FolderSettings):
    url: Annotated[str, address("s3")] = Field(examples=["s3://bucket/handbook"])
    """`s3://bucket/folder`."""
    user: str | None = Field(default=None, examples=["AKIA…"])
    """The access key's id, with its secret in `secret`. Without it, the machine's own credentials are used."""
    endpoint: WebAddress | None = Field(default=None, examples=["https://minio.example.com"])
    """For another service than AWS. If it wants the bucket in the host name, as Aliyun OSS does, put it here."""
    region: str | None = Field(default=None, examples=["us-east-1"])
    """The bucket's region."""


class WebDavSettings(FolderSettings):
    url: WebAddress = Field(examples=["https://dav.example.com/handbook"])
    """`https://host/folder`."""


class SmbSettings(FolderSettings):
    url: Annotated[str, address("smb")] = Field(examples=["smb://files.example.com/share/handbook"])
    """`smb://host/share/folder`."""
    user: str = Field(examples=["yizhan@example.com"])


class SftpSettings(FolderSettings):
    url: Annotated[str, address("sftp")] = Field(examples=["sftp://files.example.com/srv/handbook"])
    """`sftp://host/folder`."""
    user: str
    key_file: str | None = None
    """A private key, in place of a password."""
    host_key: str | None = Field(default=None, examples=["SHA256:…"])
    """The server's `SHA256:` fingerprint, which the first test shows."""


class _Folder:
    def __init__(self, settings: FolderSettings, drive: Drive) -> None:
        self._drive = drive
        self._link = (settings.link or settings.url * isinstance(settings, WebDavSettings)).rstrip("/")
        self._readers: set[str] = set()

    async def documents(self) -> AsyncGenerator[SourceDocument]:
        top = self._drive.top
        if not (entries := await _call(self._drive.entries, top)):
            what = Phrase("The folder is empty, as it would be if its drive were not mounted.")
            raise Problem(what, next_step="If it is meant to be, remove the source.")
        self._readers = await _call(self._drive.readers, top, True)
        async for document in self._walk(entries, (), (), ""):
            yield document

    async def _walk(
        self, entries: list[Json], above: tuple[str, ...], inherited: tuple[Restriction, ...], closed: str
    ) -> AsyncGenerator[SourceDocument]:
        """Links are not followed. A folder that may not be listed has no documents."""
        if len(above) > DEEPEST:
            raise Problem(
                "Folders are nested over {deepest} deep in {above}.",
                next_step="Look for a loop.",
                deepest=DEEPEST,
                above=above[0],
            )
        for entry in entries:
            path = entry["name"].rstrip("/")
            names = (*above, path.rpartition("/")[2])
            is_file = entry["type"] == "file" and (suffix_of(names[-1]) or "?") in FORMATS
            if is_ignored(names[-1]) or not (is_file or entry["type"] == "directory"):
                continue
            restrictions, withheld = inherited, closed
            try:
                restrictions += await self._restriction(path, not is_file)
            except Withheld as refusal:
                withheld = str(refusal)
            if is_file:
                title, read = "/".join(names), partial(self._read, path, entry["size"] or 0)
                version = " ".join(str(entry[key]) for key in _VERSION_KEYS if entry.get(key))
                url = self._link and f"{self._link}/{quote(title)}"
                yield SourceDocument(title, title, read, version, url, "", restrictions, withheld)
                continue
            try:
                inside = await _call(self._drive.entries, path)
            except Withheld:
                continue
            async for document in self._walk(inside, names, restrictions, withheld):
                yield document

    async def _restriction(self, path: str, is_folder: bool) -> tuple[Restriction, ...]:
        """None for what is as open as the source's own folder."""
        readers = await _call(self._drive.readers, path, is_folder)
        return () if ANYONE in readers or readers >= self._readers else (Restriction(sorted(readers)),)

    async def _read(self, path: str, size: int) -> bytes:
        ReadLimits().check_size(size)
        return await _call(self._drive.read, path)


async def _call(function: Callable[..., T], *arguments: Any) -> T:
    """Each driver has errors of its own."""
    try:
        return await asyncio.to_thread(function, *arguments)
    except Problem:
        raise
    except ImportError:
        raise missing_extra(Phrase("A remote folder"), "drives") from None
    except (PermissionError, FileNotFoundError):
        raise Withheld("It is not there, or this account may not open it.", next_step="Check both.") from None
    except Exception as error:  # noqa: BLE001
        what = Phrase("The server could not be read ({reason}).", reason=" ".join(describe(error).split())[:300])
        raise Problem(what, next_step="Check the address, the user and the secret.") from None


async def documents(settings: FolderSettings, _context: Context, _cache: Path) -> AsyncGenerator[SourceDocument]:
    drive = await _call(DRIVES[settings.type], settings)
    try:
        async for document in _Folder(settings, drive).documents():
            yield document
    finally:
        await _call(drive.close)


SOURCES = (
    SourceType("s3", Phrase("S3"), S3Settings, documents),
    SourceType("webdav", Phrase("WebDAV"), WebDavSettings, documents),
    SourceType("smb", Phrase("Windows share (SMB)"), SmbSettings, documents, True),
    SourceType("sftp", Phrase("SFTP"), SftpSettings, documents, True),
)
