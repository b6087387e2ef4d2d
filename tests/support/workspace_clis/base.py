"""What the stand-in programs share: the executable, strict parsing, and one person's chats."""

import asyncio
import json
import marshal
import sys
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path

BEIJING = timezone(timedelta(hours=8))


class Failure(Exception):
    """`kind` is usage, signed_out, rate, refused or crash. Each program reports them in its own way."""

    def __init__(self, kind, message=""):
        self.kind, self.message = kind, message or kind


def command(words, required="", optional=""):
    """The method is given the flags by name, with underscores for dashes. Any other flag is a usage error."""

    def mark(method):
        method.spec = (words, set(required.split()), set(optional.split()))
        return method

    return mark


@dataclass
class Room:
    id: str
    partner: str | None = None
    outside: bool = False
    """The platform's searches do not describe this chat."""
    unread: bool = False


@dataclass
class Said:
    id: str
    room: Room
    author: str
    text: str
    at: float
    mentions_owner: bool = False
    media: tuple | None = None
    """Kind, name and bytes."""
    edited: bool = False
    recalled: bool = False
    listed: bool = True
    """False until the platform's search has caught up with it."""
    key: str | None = None
    by_program: bool = False
    garbled: bool = False


@dataclass
class Call:
    words: str
    flags: dict = field(default_factory=dict)
    folder: Path = Path()
    zone: str | None = None


class WorkspaceCli:
    name = ""
    owner, owner_name = "", "Wang Fang"
    page = 50

    def __init__(self, clock):
        self.clock = clock
        self.rooms, self.said, self.calls = {}, [], []
        self.misuses = []
        """Calls that the real program would reject as usage errors."""
        self.failures = {}
        """By command: the kinds of failure that its next calls meet. `hang` never answers."""
        self.signed_in = True
        self.running = 0
        self._commands = {
            method.spec[0]: getattr(self, name)
            for name in dir(type(self))
            if hasattr(method := getattr(type(self), name), "spec")
        }

    async def start(self, folder):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        port = self._server.sockets[0].getsockname()[1]
        self.path = Path(folder) / self.name
        relay = Path(__file__).with_name("relay.py").read_text()
        self.path.write_text(f"#!{sys.executable} -IS\nPORT = {port}\n{relay}")
        self.path.chmod(0o755)
        return self

    async def stop(self):
        self._server.close()

    def direct(self, partner, *, outside=False):
        return self.rooms.setdefault(self.direct_id(partner), Room(self.direct_id(partner), partner, outside))

    def group(self, room):
        return self.rooms.setdefault(room, Room(room))

    def say(self, room, author, text="", *, ago=0, **more):
        said = Said(f"om_{len(self.said) + 1}", room, author, text, self.clock.now() - ago, **more)
        self.said.append(said)
        room.unread = author != self.owner
        return said

    @property
    def sent(self):
        return [said for said in self.said if said.by_program]

    def called(self, words):
        return [call for call in self.calls if call.words == words]

    def direct_id(self, partner):
        raise NotImplementedError

    def flags_of(self, flags):
        """A command's own flags, once those that every command takes are checked and removed."""
        raise NotImplementedError

    def succeed(self, result):
        """The exit code, standard output and standard error."""
        raise NotImplementedError

    def fail(self, failure):
        raise NotImplementedError

    def deliver(self, room, text, key=None):
        if not text:
            raise Failure("usage", "the text is empty")
        earlier = next((said for said in self.said if key and said.key == key), None)
        return earlier or self.say(room, self.owner, text, key=key, by_program=True)

    def known(self, room):
        if room not in self.rooms:
            raise Failure("refused", "no such chat")
        return self.rooms[room]

    def between(self, start, end, room=None):
        wanted = (said for said in self.said if said.listed and start <= int(said.at) <= end)
        return sorted((said for said in wanted if room in (None, said.room)), key=lambda said: said.at)

    def paged(self, rows, cursor):
        first = int(cursor or 0)
        more = first + self.page < len(rows)
        return rows[first : first + self.page], more, str(first + self.page) if more else ""

    def media_of(self, message):
        media = next((said.media for said in self.said if said.id == message), None)
        if media is None:
            raise Failure("refused", "no such resource")
        return media

    async def _serve(self, reader, writer):
        self.running += 1
        try:
            size = int.from_bytes(await reader.readexactly(4), "big")
            argv, folder, zone = marshal.loads(await reader.readexactly(size))
            self.call = Call(" ".join(word for word in argv if not word.startswith("-")), {}, Path(folder), zone)
            self.calls.append(self.call)
            failure = (self.failures.get(self.call.words) or [None]).pop(0)
            if failure == "hang":
                await reader.read()
            else:
                code, stdout, stderr = self._answer(argv, failure)
                writer.write(marshal.dumps((code, _printed(stdout), _printed(stderr))))
        except (asyncio.IncompleteReadError, ConnectionError):
            pass  # the executable was killed
        finally:
            self.running -= 1
            writer.close()

    def _answer(self, argv, failure):
        try:
            method = self._parse(argv)
            if failure or not self.signed_in:
                raise Failure(failure or "signed_out")
            flags = {name.replace("-", "_"): value for name, value in self.call.flags.items()}
            return self.succeed(method(**flags))
        except Failure as error:
            if error.kind == "usage":
                self.misuses.append(f"{self.call.words}: {error.message}")
            return (139, "", "panic: runtime error") if error.kind == "crash" else self.fail(error)

    def _parse(self, argv):
        if self.call.words not in self._commands:
            raise Failure("usage", "unknown command")
        flags = {}
        for word in argv[len(self.call.words.split()) :]:
            name, equals, value = word.removeprefix("--").partition("=")
            if not word.startswith("--") or name in flags:
                raise Failure("usage", f"unexpected {word!r}")
            if name != "resource-id" and (value.startswith("@") or value == "-"):
                raise Failure("usage", f"--{name} would be read from a file")
            flags[name] = value if equals else True
        self.call.flags = self.flags_of(flags)
        method = self._commands[self.call.words]
        _, required, optional = method.spec
        if wrong := (required - self.call.flags.keys()) | (self.call.flags.keys() - required - optional):
            raise Failure("usage", f"missing or unknown: {sorted(wrong)}")
        return method


def one_of(*values):
    if sum(value is not None for value in values) != 1:
        raise Failure("usage", "give exactly one target")


def beijing(text):
    try:
        return datetime.strptime(text, "%Y-%m-%d %H:%M:%S").replace(tzinfo=BEIJING).timestamp()
    except ValueError as error:
        raise Failure("usage", str(error)) from None


def iso(text):
    if "T" not in text or datetime.fromisoformat(text).tzinfo is None:
        raise Failure("usage", "not an ISO time with an offset")
    return datetime.fromisoformat(text).timestamp()


def shown(at):
    return f"{datetime.fromtimestamp(at, BEIJING):%Y-%m-%d %H:%M:%S}"


def _printed(value):
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) + "\n").encode()
