"""fsspec's file systems, with what each needs besides: credentials, permissions and closing. Everything here blocks."""

import base64
import errno
import hashlib
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

from yarl import URL

from yizhan.core.json import Json
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.sources.interface import Withheld

SECONDS = 60
ANYONE = "anyone"


class Drive:
    """What is forbidden raises PermissionError, and what is gone FileNotFoundError."""

    top: str
    _files: Any

    def entries(self, path: str) -> list[Json]:
        return sorted(self._files.ls(path, detail=True), key=lambda entry: entry["name"])

    def read(self, path: str) -> bytes:
        return bytes(self._files.cat_file(path))

    def readers(self, path: str, is_folder: bool) -> set[str]:
        """The ids of the groups and people who may read it."""
        return {ANYONE}

    def close(self) -> None:
        pass


class S3(Drive):
    def __init__(self, settings: Any) -> None:
        from obstore.fsspec import FsspecStore

        bucket, _, prefix = settings.url.removeprefix("s3://").partition("/")
        endpoint = URL(settings.endpoint or "")
        config: Any = {
            "access_key_id": settings.user,
            "secret_access_key": settings.password,
            "region": settings.region,
            "endpoint": settings.endpoint and settings.endpoint.rstrip("/"),
            "virtual_hosted_style_request": (endpoint.host or "").startswith(f"{bucket}."),
        }
        self.top = f"{bucket}/{prefix}".rstrip("/")
        self._files = FsspecStore(  # type: ignore[call-overload]
            "s3",
            config={name: value for name, value in config.items() if value},
            client_options={"allow_http": endpoint.scheme == "http", "timeout": "10m"},
            retry_config={"max_retries": 4},
            skip_instance_cache=True,
        )


class WebDav(Drive):
    def __init__(self, settings: Any) -> None:
        from webdav4.client import Client
        from webdav4.fsspec import WebdavFileSystem

        class QuotingClient(Client):  # type: ignore[misc]
            def join_url(self, path: str, add_trailing_slash: bool = False) -> Any:
                """The driver's own fails on a name with # or ? in it."""
                joined = f"{self.base_url.path.rstrip('/')}/{path.strip('/')}".rstrip("/")
                return self.base_url.copy_with(path=quote(joined + "/" * (add_trailing_slash or not joined)))

        auth = (settings.user, settings.password) if settings.user else None
        self.top, client = "", QuotingClient(settings.url, auth=auth, timeout=SECONDS)
        self._files = WebdavFileSystem(settings.url, client=client, skip_instance_cache=True)

    def entries(self, path: str) -> list[Json]:
        with self._forbidden():
            return super().entries(path)

    def read(self, path: str) -> bytes:
        with self._forbidden():
            return super().read(path)

    def close(self) -> None:
        self._files.client.http.close()

    @contextmanager
    def _forbidden(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if getattr(getattr(error, "response", None), "status_code", None) == 403:
                raise PermissionError from None
            raise


class Sftp(Drive):
    def __init__(self, settings: Any) -> None:
        from fsspec.implementations.sftp import SFTPFileSystem
        from paramiko import MissingHostKeyPolicy

        class Pinned(MissingHostKeyPolicy):  # type: ignore[misc]
            def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
                digest = base64.b64encode(hashlib.sha256(key.asbytes()).digest()).decode().rstrip("=")
                if settings.host_key != f"SHA256:{digest}":
                    client.close()
                    what = Phrase(
                        "The server's key is SHA256:{digest}, which is not the one given, so nothing was sent.",
                        digest=digest,
                    )
                    raise Problem(what, next_step="If that is its true fingerprint, give it as host_key.")

        url = URL(settings.url)
        self.top = url.path
        self._files = SFTPFileSystem(
            url.host,
            port=url.port or 22,
            username=settings.user,
            password=settings.password or None,
            key_filename=settings.key_file,
            look_for_keys=False,
            allow_agent=False,
            host_key_policy=Pinned(),
            timeout=SECONDS,
            skip_instance_cache=True,
        )
        self._files.ftp.get_channel().settimeout(SECONDS)

    def readers(self, path: str, is_folder: bool) -> set[str]:
        found = self._files.ftp.stat(path)
        if found.st_mode & stat.S_IROTH:
            return {ANYONE}
        return {f"gid {found.st_gid}" if found.st_mode & stat.S_IRGRP else f"uid {found.st_uid}"}

    def close(self) -> None:
        self._files.client.close()


class Smb(Drive):
    _EVERYBODY = frozenset({"S-1-1-0", "S-1-5-11"})
    """Everyone, and Authenticated Users."""
    _READ = 0x1 | 0x10000000 | 0x80000000
    """FILE_READ_DATA, GENERIC_ALL and GENERIC_READ."""
    _ALLOW, _INHERIT_ONLY = 0, 0x08
    _ACCESS_DENIED = 0xC0000022

    def __init__(self, settings: Any) -> None:
        from fsspec.implementations.smb import SMBFileSystem

        url = URL(settings.url)
        self.top, self._host, self._port = url.path.rstrip("/"), url.host, url.port or 445
        # The driver's shared connections would let one source read with the account of another.
        self._session = {"username": settings.user, "password": settings.password, "connection_cache": {}}
        self._files = SMBFileSystem(
            url.host, self._port, share_access="rwd", register_session_retries=-1, skip_instance_cache=True
        )

    def entries(self, path: str) -> list[Json]:
        with self._errors():
            names = sorted(self._files.ls(path, detail=False, **self._session))
        entries = []
        for name in names:
            with suppress(PermissionError, FileNotFoundError), self._errors():
                entries.append(self._files.info(name, follow_symlinks=False, **self._session))
        return entries

    def read(self, path: str) -> bytes:
        with self._errors(), self._files.open(path, "rb", **self._session) as file:
            return bytes(file.read())

    def readers(self, path: str, is_folder: bool) -> set[str]:
        with self._errors():
            rules = self._access_list(path, is_folder)
        if rules is None:
            return {ANYONE}
        readers = set()
        for rule in rules:
            if isinstance(rule, bytes):
                raise Withheld("Its permissions have a condition, which cannot be mapped.")
            if rule["mask"].get_value() & self._READ and not rule["ace_flags"].get_value() & self._INHERIT_ONLY:
                if rule["ace_type"].get_value() != self._ALLOW:
                    raise Withheld("Its permissions deny somebody, which cannot be mapped.")
                readers.add(str(rule["sid"].get_value()))
        return {ANYONE} if readers & self._EVERYBODY else readers

    def close(self) -> None:
        from smbclient import reset_connection_cache

        reset_connection_cache(fail_on_error=False, connection_cache=self._session["connection_cache"])

    def _access_list(self, path: str, is_folder: bool) -> Any:
        """None where there is none, which lets anybody in."""
        from smbclient import open_file
        from smbprotocol.open import InfoType, SMB2QueryInfoRequest, SMB2QueryInfoResponse
        from smbprotocol.security_descriptor import SMB2CreateSDBuffer

        read_control, dacl = 0x20000, 0x4
        address = f"//{self._host}{path}".replace("/", "\\")
        options: Any = {"share_access": "rwd", "desired_access": read_control, "port": self._port, **self._session}
        with open_file(address, "rb", buffering=0, file_type="dir" if is_folder else "file", **options) as file:
            request, tree = SMB2QueryInfoRequest(), file.fd.tree_connect
            request["info_type"], request["file_id"] = InfoType.SMB2_0_INFO_SECURITY, file.fd.file_id
            request["additional_information"], request["output_buffer_length"] = dacl, 65535
            sent = file.fd.connection.send(request, sid=tree.session.session_id, tid=tree.tree_connect_id)
            response, descriptor = SMB2QueryInfoResponse(), SMB2CreateSDBuffer()
            response.unpack(file.fd.connection.receive(sent, timeout=SECONDS)["data"].get_value())
        descriptor.unpack(response["buffer"].get_value())
        found = descriptor.get_dacl()
        return None if found is None else found["aces"].get_value()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if getattr(error, "ntstatus", None) == self._ACCESS_DENIED:
                raise PermissionError from None
            if error.errno == errno.ENOENT:
                raise FileNotFoundError from None
            raise


DRIVES: dict[str, Callable[[Any], Drive]] = {"s3": S3, "webdav": WebDav, "sftp": Sftp, "smb": Smb}
