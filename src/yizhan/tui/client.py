"""The screen. Whatever it does is said as a chat command, so it waits its turn and obeys the same rules."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Resize
from textual.widgets import Button, Footer, Input, OptionList, Static
from textual.widgets.option_list import Option

from yizhan.approvals import service as approval_service
from yizhan.config.settings import CurrentSettings
from yizhan.core.errors import Problem
from yizhan.core.events import Reply
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.store import Store
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables.messages import Message
from yizhan.tui.drawing import Drawing
from yizhan.tui.view import View, read_view

LOOK_EVERY = 0.2
"""Seconds, while a turn is under way: a tool's start is not signalled."""
NARROW = 90

ASK = Phrase("Ask a question, or /help. Ctrl-Q leaves.")
CONVERSATIONS = Phrase("Conversations", context="one's own")
TOOLS = Phrase("Tools")
APPROVAL = Phrase("Approval {n} ({waiting} waiting)")
APPROVE, REJECT = Phrase("Approve"), Phrase("Reject")
KEYS = (
    ("ctrl+n", "say('/new')", Phrase("New")),
    ("ctrl+b", "say('/branch')", Phrase("Branch")),
    ("escape", "stop", Phrase("Stop")),
)


@frozen
class Session:
    chat: str
    store: Store
    settings: CurrentSettings
    say: Callable[[str], Awaitable[None]]
    printable: Callable[[str], str]


class Client(App[None]):
    TITLE = "Yizhan"
    CSS_PATH = "client.tcss"
    ENABLE_COMMAND_PALETTE: ClassVar[bool] = False
    AUTO_FOCUS = "#line"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._language = session, session.settings().language
        self._drawing = Drawing(self._language, session.printable)
        self._changed = asyncio.Event()
        self._view = View([], [], [], [], busy=False)
        self._preview: Reply | None = None
        for key, action, name in KEYS:
            self.bind(key, action, description=name.say(self._language))

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield OptionList(id="conversations")
            with Vertical(id="chat"):
                with VerticalScroll(id="thread"):
                    yield Static(id="preview", classes="assistant")
                with Vertical(id="approval"):
                    with VerticalScroll():
                        yield Static(id="request")
                    with Horizontal():
                        yield Button(APPROVE.say(self._language), "success", id="approve", compact=True)
                        yield Button(REJECT.say(self._language), "error", id="reject", compact=True)
                yield Input(placeholder=ASK.say(self._language), id="line")
            yield Static(id="tools")
        yield Footer()

    def on_mount(self) -> None:
        self.query_one("#conversations").border_title = CONVERSATIONS.say(self._language)
        self.query_one("#tools").border_title = TOOLS.say(self._language)
        self.query_one("#thread").anchor()
        self.run_worker(self._follow())

    def on_resize(self, event: Resize) -> None:
        self.screen.set_class(event.size.width < NARROW, "narrow")

    def show_preview(self, reply: Reply) -> None:
        self._preview = reply
        self._changed.set()

    @on(Input.Submitted)
    async def _send(self, event: Input.Submitted) -> None:
        if event.value.strip() in ("/quit", "/exit"):
            self.exit()
        elif event.value.strip() and await self.action_say(event.value):
            event.input.clear()

    @on(OptionList.OptionSelected)
    async def _switch(self, event: OptionList.OptionSelected) -> None:
        self.query_one("#line").focus()
        if not any(each.current and str(each.number) == event.option.id for each in self._view.conversations):
            await self.action_say(f"/switch {event.option.id}")

    @on(Button.Pressed)
    async def _decide(self, event: Button.Pressed) -> None:
        # The focus leaves, so that a second Enter cannot decide the next request unread.
        self.query_one("#line").focus()
        if self._view.approvals:
            await self.action_say(f"/{event.button.id} {self._view.approvals[0].number}")

    async def action_say(self, text: str) -> bool:
        try:
            await self._session.say(text)
        except Problem as problem:
            self.notify(str(problem), severity="error", markup=False)
            return False
        self.query_one("#thread").anchor()
        self._changed.set()
        return True

    async def action_stop(self) -> None:
        if self._view.busy:
            await self.action_say("/stop")

    async def _follow(self) -> None:
        session = self._session
        with ExitStack() as listening:
            for topic in (POSTED, approval_service.CHANGED):
                listening.callback(session.store.signals.listen(topic, lambda _: self._changed.set()))
            while True:
                self._changed.clear()
                try:
                    await self._draw(await session.store.read(read_view, session.settings(), session.chat))
                except Problem as problem:
                    self.notify(str(problem), severity="error", markup=False)
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_EVERY if self._view.busy else None):
                        await self._changed.wait()

    async def _draw(self, view: View) -> None:
        before = self._view
        await self._draw_thread(before.messages, view.messages)
        self._view = view
        if not view.busy or any(self._preview and each.key == self._preview.key for each in view.messages):
            self._preview = None
        preview = self.query_one("#preview", Static)
        preview.display = view.busy
        preview.update(self._drawing.markdown(self._preview.text if self._preview else "…"))
        if view.conversations != before.conversations:
            listed = self.query_one(OptionList).clear_options()
            listed.add_options(
                Option(self._drawing.conversation(each), str(each.number)) for each in view.conversations
            )
            listed.highlighted = next((n for n, each in enumerate(view.conversations) if each.current), None)
        tools = self.query_one("#tools", Static)
        tools.display = bool(view.calls)
        tools.update(self._drawing.calls(view.calls))
        panel = self.query_one("#approval")
        panel.display = bool(view.approvals)
        if view.approvals:
            panel.border_title = APPROVAL.say(self._language, n=view.approvals[0].number, waiting=len(view.approvals))
            self.query_one("#request", Static).update(
                self._drawing.markdown(view.approvals[0].shown_in(self._language))
            )

    async def _draw_thread(self, shown: list[Message], wanted: list[Message]) -> None:
        """Redraws from the first message that differs."""
        pairs = zip(shown, wanted, strict=False)
        differing = (n for n, (old, new) in enumerate(pairs) if (old.id, old.text) != (new.id, new.text))
        kept, thread = next(differing, min(len(shown), len(wanted))), self.query_one("#thread")
        await thread.remove_children(list(thread.query(".message"))[kept:])
        if new := [Static(self._drawing.message(each), classes=f"message {each.role}") for each in wanted[kept:]]:
            await thread.mount_all(new, before="#preview")
