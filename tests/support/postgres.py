"""A real PostgreSQL with pgvector, on loopback, from YIZHAN_TEST_POSTGRES (its bin folder) or else the PATH."""

import itertools
import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def find_programs():
    """None unless it is version 15 or later, which can make a database that sorts by ICU."""
    if (found := shutil.which("initdb", path=os.environ.get("YIZHAN_TEST_POSTGRES"))) is None:
        return None
    version = re.search(r"\d+", subprocess.check_output([found, "--version"], text=True))[0]
    return Path(found).resolve().parent if int(version) >= 15 else None


class PostgresServer:
    def __init__(self, programs, *, durable=False):
        """Unless `durable` it never syncs, which loses nothing so long as the machine stays up."""
        self._programs, self._durable = programs, durable
        self._numbers = itertools.count(1)
        self._folder = Path(tempfile.mkdtemp(prefix="yizhan-postgres-"))
        self._as_user = {"cwd": self._folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        # A language's collation, as most servers have, so that nothing passes by sorting as C does.
        options = [
            "-U",
            "yizhan",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--locale-provider=icu",
            "--icu-locale=en",
        ]
        command = [self._programs / "initdb", "-D", "data", "--no-sync", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_user)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        import psycopg

        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        settings += [] if self._durable else ["fsync=off", "full_page_writes=off"]
        command = [self._programs / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]
        with (self._folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stderr=log, **self._as_user)
        while True:
            try:
                return self.execute("SELECT 1")
            except psycopg.OperationalError:
                assert self.process.poll() is None, (self._folder / "log").read_text()
                time.sleep(0.05)

    def crash(self):
        """With no checkpoint, so that the next start has to recover."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, name="postgres"):
        return f"postgresql://yizhan@127.0.0.1:{self.port}/{name}"

    def new_database(self, template="template1"):
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def execute(self, sql, url=None):
        import psycopg

        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None
