"""What a platform's stand-in does, so that one suite can test every channel.

A stand-in subclasses `Platform`, and its module in `platforms/` lists it in `STAND_INS`. It is strict: it refuses what
the real service refuses, in the service's own way, and notes in `violations` whatever a correct client never does.
It implements only the methods for what its platform has, and names the rest in `lacks`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from aiohttp import web

from yizhan.core.channel import Callback, CallbackResponse
from yizhan.core.clock import Clock

Feature = Literal[
    "groups",  # say(group=True, mention=True)
    "unaddressed",  # say(group=True, mention=False): group messages that do not mention us arrive too
    "redelivery",  # redeliver()
    "acknowledgement",  # unacknowledged, redeliver()
    "rate_limit",  # next_refusal() == "rate"
    "refusal",  # next_refusal() == "error"
    "link",  # links, links_opened, drop_link()
    "silence",  # go_silent()
    "token",  # expire_token()
    "media_in",  # say_file()
    "media_out",  # Sent.file, for each kind in the channel's `limits.files`
    "callbacks",  # forge()
    "replay",  # replay()
    "credentials",  # wrong_credentials
]


@dataclass(frozen=True)
class Sent:
    """A message that the platform took and a person can see."""

    chat: str
    """As in `Event.chat`."""
    text: str = ""
    """As it came over the wire, markup and all."""
    file: bytes | None = None


@dataclass(frozen=True)
class Surroundings:
    clock: Clock
    """The product's clock, which is not the real time. Date messages and signatures by it."""
    folder: Path
    """Scratch space, for a stand-in executable say."""
    hook: Callable[[Callback], Awaitable[CallbackResponse]]
    """Makes a request to the channel's `/hooks/<id>/`. Gives 503 while the product is down."""


class Platform:
    name: ClassVar[str]
    """The test id, such as `feishu-callback`."""
    lacks: ClassVar[frozenset[Feature]] = frozenset()
    quick: ClassVar[Mapping[str, object]] = {}
    """Module constants to patch, so that silence is noticed in about 0.3 s: {"yizhan.channels.x.link.SILENCE": 0.3}."""
    wrong_credentials: ClassVar[Mapping[str, object]] = {}
    """Config keys to replace, so that `check` must fail."""
    media_in: ClassVar[tuple[str, ...]] = ("image",)
    """The kinds that `say_file` can deliver."""
    user: ClassVar[str]
    """The `Event.sender` of whoever speaks in `say`."""
    group: ClassVar[str]
    """The `Event.group` of the one group."""

    links = 0
    """Connections or polls open now."""
    links_opened = 0
    unacknowledged = 0
    """Messages said that the platform would deliver again."""

    def __init__(self, around: Surroundings):
        self.around = around
        self.sent: list[Sent] = []
        self.violations: list[str] = []
        """Every test fails if there are any. Live markup (an @all, a mention, a CQ code) in a send is one."""
        self.buttons: dict[str, object] = {}
        """By label, whatever `press` needs of the latest button that was shown."""
        self.refusals: list[Literal["rate", "error"]] = []
        self._runners: list[web.AppRunner] = []
        self._tasks: list[asyncio.Task] = []

    async def start(self) -> dict:
        """Start serving, and return the channel's config: `type` and its own keys, without `id` or `allow`."""
        raise NotImplementedError

    async def ready(self) -> None:
        """Called after each start of the product. Dial in here if it is the platform that connects."""

    async def say(self, text: str, *, group: bool = False, mention: bool = False) -> None:
        """`user` writes a new message. Do not wait for its acknowledgement: push callbacks through `spawn`."""
        raise NotImplementedError

    async def say_file(self, kind: str, data: bytes) -> None:
        """`user` sends a file in the direct chat."""
        raise NotImplementedError

    async def press(self, label: str) -> None:
        """`user` presses one of `buttons`. Leave this out if the platform has none."""
        raise NotImplementedError

    async def say_unknown(self) -> None:
        """`user` sends, in the direct chat, a kind of message that the channel has never heard of."""
        raise NotImplementedError

    async def redeliver(self) -> None:
        """Deliver the latest message again as the platform would, even if it was acknowledged."""
        raise NotImplementedError

    async def settle(self) -> None:
        """Called before `sent` is read. Fetch replies here if the platform collects them from us."""

    async def drop_link(self) -> None:
        raise NotImplementedError

    async def go_silent(self) -> None:
        """Keep the present link open but never write to it again, not even a pong. A new link works."""
        raise NotImplementedError

    async def expire_token(self) -> None:
        """Refuse every access token issued so far, before its time."""
        raise NotImplementedError

    async def forge(self, text: str) -> list[int]:
        """Push this message with each kind of bad or missing proof, and return the HTTP statuses."""
        raise NotImplementedError

    async def replay(self, text: str) -> int:
        """Push this new message correctly signed, but a day ago, and return the HTTP status."""
        raise NotImplementedError

    def next_refusal(self) -> Literal["rate", "error"] | None:
        """Ask on each send. `rate`: give the rate-limit error. `error`: refuse for good, in HTTP 200 if it does so."""
        return self.refusals.pop(0) if self.refusals else None

    async def serve(self, app: web.Application) -> str:
        """Serve on a free loopback port until the test ends, and return `http://127.0.0.1:<port>`."""
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await runner.setup()
        self._runners.append(runner)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    def spawn(self, work) -> None:
        """Run a coroutine in the background until the test ends. If it raises, the test fails."""
        self._tasks.append(asyncio.create_task(work))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        results = await asyncio.gather(*self._tasks, return_exceptions=True)
        self.violations += [repr(result) for result in results if isinstance(result, Exception)]
        for runner in self._runners:
            await runner.cleanup()


async def until(condition: Callable[[], object], seconds: float = 10) -> None:
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)
