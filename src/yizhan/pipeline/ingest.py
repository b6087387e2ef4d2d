"""Stores what a channel received. One transaction deduplicates, stores and schedules; then the channel acknowledges."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDamaged
from yizhan.db.store import Store
from yizhan.db.tables import key_value
from yizhan.identity.tables import chats
from yizhan.jobs import work as jobs
from yizhan.pipeline import buttons, outbox
from yizhan.pipeline.build_turn import turn_of
from yizhan.pipeline.commands.tasks import stop_tasks
from yizhan.pipeline.commit import record_silence, schedule_next_turn
from yizhan.pipeline.hooks import Arrival, PipelineHooks
from yizhan.pipeline.inbox import TakeTurn, turn_key
from yizhan.pipeline.scrubbing import release_files
from yizhan.pipeline.tables import exchanges, messages, steps, traces
from yizhan.pipeline.tables.messages import Message, State
from yizhan.pipeline.tasks import asks_to_stop, unanswered
from yizhan.pipeline.turn import parse_command
from yizhan.pipeline.unanswered import Unanswered, report_unanswered

BACKLOG = Verdict("ignored", "backlog", Phrase("it was sent before Yizhan first ran"))
OWN = Verdict("ignored", "own_message", Phrase("the account's owner wrote it"))
STOPPED = Verdict("ignored", "stopped", Phrase("its sender stopped it"), counts_as="failed")
RECALLED = Verdict("ignored", "unsent", Phrase("its sender took it back"))


def notes_owner(channel: str) -> str:
    return f"channel:{channel}"


@frozen
class MessageIntake:
    store: Store
    settings: CurrentSettings
    clock: Clock
    hooks: PipelineHooks

    async def accept(self, channel: str, events: Sequence[Event], kept: Mapping[str, str] | None = None) -> None:
        if not (events or kept):
            return
        locks = {f"{channel}:{event.chat}" for event in events} | ({notes_owner(channel)} if kept else set())
        # An edit or a deletion reaches into memory, approvals and running jobs.
        all_new = all(event.kind == "message" for event in events)
        try:
            await self.store.write_in(locks if all_new else None, self.store_events, channel, events, kept)
        except DatabaseDamaged:
            await self._store_one_by_one(channel, events)
            raise

    async def _store_one_by_one(self, channel: str, events: Sequence[Event]) -> None:
        """None is acknowledged, so the platform delivers them again, and by then these are repeats."""
        stuck = set()
        for event in events:
            try:
                if event.chat not in stuck:
                    await self.store.write(self.store_events, channel, [event])
            except DatabaseDamaged:
                stuck.add(event.chat)
            to_us = (event.group is None or event.mentioned) and not (event.bot or event.own or event.backlog)
            if event.chat in stuck and to_us:
                asker = Unanswered(f"{channel}:{event.chat}", f"{channel}:{event.sender}", event.route)
                report_unanswered(self.store, asker)

    def store_events(
        self, db: Db, channel: str, events: Sequence[Event], kept: Mapping[str, str] | None = None
    ) -> None:
        now = self.clock.now()
        by_chat: dict[str, list[Event]] = {}
        for event in events:
            by_chat.setdefault(event.chat, []).append(event)
        db.together(*(partial(self._store_in_chat, db, channel, each, now) for each in by_chat.values()))
        for name, value in (kept or {}).items():
            key_value.put(db, notes_owner(channel), name, value)

    def _store_in_chat(self, db: Db, channel: str, events: Sequence[Event], now: float) -> None:
        for came in map(self._masked, events):
            chat, sender = f"{channel}:{came.chat}", f"{channel}:{came.sender}"
            event = self.hooks.addressed(db, came, chat, sender, now)
            if event.kind == "message":
                message = self._store_new(db, _with_quote(db, event, chat), chat, sender, now)
            elif event.kind == "press":
                pressed, event = event.id, buttons.as_typed(event)
                message = self._store_new(db, event, chat, sender, now, pressed) if parse_command(event.text) else None
            else:
                message = self._amend(db, event, chat, sender, now)
            if message is not None:
                for hook in self.hooks.on_arrival:
                    hook(db, Arrival(event, chat, sender, message, now))

    def _masked(self, event: Event) -> Event:
        mask = self.hooks.masked
        text, quoted = mask(event.text), mask(event.quoted)
        if (text, quoted) == (event.text, event.quoted) and not event.attachments:
            return event
        attachments = tuple(replace(each, transcript=mask(each.transcript)) for each in event.attachments)
        return replace(event, text=text, quoted=quoted, attachments=attachments)

    def _store_new(self, db: Db, event: Event, chat: str, sender: str, now: float, pressed: str = "") -> int | None:
        """None for a message that we already have."""
        at = now if event.at is None else min(event.at, now)
        command = None if event.bot or event.own or event.backlog else self.hooks.command_in(event.text)
        immediate = command is not None and command.immediate
        message = messages.add(
            db,
            chat=chat,
            key=event.id,
            role="owner" if event.own else "user",
            sender=sender,
            sender_name=event.sender_name,
            text=event.text,
            at=at,
            state="waiting",
            details=messages.details(
                attachments=event.attachments,
                route=event.route,
                mentioned=event.mentioned,
                bot=event.bot,
                quoted=event.quoted,
                immediate=immediate,
                pressed=pressed,
            ),
        )
        if message is None:
            return None
        name = event.group_name if event.group is not None else "" if event.own else event.sender_name
        chats.touch(db, chat, is_group=event.group is not None, at=at, name=name, route=event.route)
        if event.backlog or event.own:
            state = self._state_without_turn(db, messages.get(db, message), now)
            record_silence(db, chat, sender, [message], OWN if event.own else BACKLOG, now, state)
        else:
            outbox.release_held(db, chat, now)
            immediate = self._stop_if_asked(db, event, message, now) or immediate
            timing = self.settings().chat
            wait = 0 if immediate or parse_command(event.text) else timing.merge_window
            jobs.add(db, TakeTurn(chat, immediate), now, due=now + wait, latest=now + max(wait, timing.merge_limit))
        return message

    def _stop_if_asked(self, db: Db, event: Event, message_id: int, now: float) -> bool:
        """With nothing to stop, a plain "stop" is a message like any other."""
        is_command = (parse_command(event.text) or ("",))[0] == "stop"
        in_words = (event.group is None or event.mentioned) and not event.attachments and asks_to_stop(event.text)
        if event.bot or not (is_command or in_words) or (plain := messages.get(db, message_id)) is None:
            return False
        message = replace(plain, details=plain.details | messages.details(immediate=True, stops=True))
        save = partial(messages.rewrite, db, message.id, text=message.text, state=message.state)
        save(details=message.details)
        turn = turn_of(db, self.settings(), (message,), now)
        tasks = self.hooks.tasks_of(db, turn)
        if not (is_command or any(task.stop for task in tasks)):
            save(details=plain.details)
            return False
        save(details=message.details | {"report": stop_tasks(db, tasks, turn.language)})
        self._withdraw(db, message.chat, unanswered(messages.waiting(db, message.chat), message.sender), STOPPED, now)
        return True

    def _amend(self, db: Db, event: Event, chat: str, sender: str, now: float) -> int | None:
        """Apply an edit or a recall. None if it changes nothing."""
        message = messages.by_key(db, chat, event.id)
        if message is None or message.state == "recalled" or (event.kind == "edit" and event.text == message.text):
            return None
        if event.kind == "edit" and message.sender != sender:
            return None  # Matrix passes on an edit of anybody's message, and leaves this check to its clients.
        if message.state != "refused":
            exchanges.drop_since_message(db, chat, message.id)
        if event.kind == "recall":
            self._unsend(db, message, now)
        else:
            details = message.details | messages.details(mentioned=event.mentioned)
            details.pop("immediate", None)
            edited = replace(message, text=event.text, details=details)
            state = self._state_without_turn(db, edited, now) if message.state == "done" else message.state
            messages.rewrite(db, message.id, text=event.text, details=details, state=state)
            if message.state == "waiting":
                _restart_turn_on(db, chat, message.sender, now)
                schedule_next_turn(db, chat, now)
        return message.id

    def _unsend(self, db: Db, message: Message, now: float) -> None:
        if message.state == "waiting":
            self._withdraw(db, message.chat, [message], RECALLED, now)
        release_files(db, [message], now)
        messages.rewrite(db, message.id, text="", details={}, state="recalled")
        if message.state == "done":
            _cancel_unsent_reply(db, message)
            waiting = messages.waiting(db, message.chat)
            if waiting and message.id < waiting[0].id:
                # A turn under way has it in its prompt, and would store that for later turns.
                jobs.restart(db, TakeTurn(message.chat), now)

    def _withdraw(self, db: Db, chat: str, waiting: list[Message], verdict: Verdict, now: float) -> None:
        if waiting:
            sender = waiting[0].sender
            _restart_turn_on(db, chat, sender, now)
            states = {self._state_without_turn(db, message, now) for message in waiting}
            state: State = "refused" if "refused" in states else "done"
            record_silence(db, chat, sender, [message.id for message in waiting], verdict, now, state)
            steps.clear(db, turn_key(waiting[0].id))

    def _state_without_turn(self, db: Db, message: Message | None, now: float) -> State:
        """For words that get no turn, and so would reach prompts and memory without passing the filters."""
        if message is None or message.role != "user":
            return "done"
        return "refused" if self.hooks.shuts_out(db, turn_of(db, self.settings(), (message,), now)) else "done"


def _with_quote(db: Db, event: Event, chat: str) -> Event:
    earlier = messages.by_platform_id(db, chat, event.quoted_id) if event.quoted_id else None
    if earlier is None or earlier.state in ("refused", "recalled"):
        return event
    return replace(event, quoted=earlier.text or event.quoted, attachments=event.attachments or earlier.attachments)


def _cancel_unsent_reply(db: Db, recalled: Message) -> None:
    """Cancels a reply if every message that it answers was deleted. One that confirms an action is still sent."""
    trace = None if recalled.trace is None else traces.get(db, recalled.trace)
    if trace is None or not (trace.sources or trace.model_calls) or any(s["kind"] == "tool" for s in trace.steps):
        return
    said = messages.of_trace(db, trace.id)
    if all(message.state == "recalled" for message in said if message.role == "user"):
        for reply in said:
            if reply.state in ("queued", "held") and not reply.parts_sent:
                outbox.cancel_reply(db, reply, RECALLED.reason.en)


def _restart_turn_on(db: Db, chat: str, sender: str, now: float) -> None:
    """A turn is always about the oldest waiting message, and somebody else's is left alone."""
    waiting = messages.waiting(db, chat)
    if next((message for message in waiting if not message.immediate), waiting[0]).sender == sender:
        jobs.restart(db, TakeTurn(chat), now)
        jobs.move(db, TakeTurn(chat), now)
