"""Reminders in a conversation: everyday requests, answers to our questions, and the slash commands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.wording import fold, pattern
from yizhan.db.store import Store
from yizhan.grammar.clauses import LONGEST, split
from yizhan.grammar.reading import understand
from yizhan.grammar.times import WHEN
from yizhan.grammar.tokens import Text
from yizhan.grammar.when import When
from yizhan.identity.directory import person_of
from yizhan.pipeline.edits import Plan
from yizhan.pipeline.requests import ClauseReader, Situation, conclude, expecting, spoken_of
from yizhan.pipeline.turn import command_failed
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.reminders import formatting, reading, repository
from yizhan.plugins.reminders.changes import REMINDER_CANCELLED
from yizhan.plugins.reminders.managing import read_managing
from yizhan.plugins.reminders.records import REMINDERS
from yizhan.plugins.reminders.requests import Answer, Cancel, Change, Create, Done, Request, Show, Snooze, Target
from yizhan.plugins.reminders.service import REMINDERS_LISTED, ReminderService

REMIND = Phrase("Set a reminder: /remind tomorrow 3pm call Mum")
LIST = Phrase("List your reminders, or /reminders cancel 2")
SCHEDULE = Phrase("Have me do something later: /schedule every day at 9pm how much did I spend today")
DONE = Phrase("Finish the reminder that just rang")
SNOOZE = Phrase("Snooze the reminder that just rang: /snooze 1 hour")
NO_RING = Phrase("No such reminder of yours has rung lately.")
OWNERS_ONLY = Phrase("Only an owner can see another person's reminders.")
THEIRS = Phrase("Reminders of {who}:\n\n{lines}\n\nCancel with /reminders of {who} cancel 1, or cancel all.")
THEY_HAVE_NONE = Phrase("{who} has no reminders.")

_CUE = (
    r"提醒|[叫喊催戳]一?下?醒?我|通知我|告诉我|我说一|闹[钟铃]|计时|定时|记得|[别要]忘|取消|删|关[掉闭]|停|跳过|不[用要]|[改挪移调推延换]|提[前早]"
    r"|再|安排|日程|待办|计划|[什啥]么?事|有事|要[做干]|完|搞定|[好过吃喝做办交买打]了"
    r"|remi?n?d|alarm|timer|forget|remember|make sure|snooze|another|more min|skip|pause|cancel|delete|remove|stop"
    r"|done|finished"
    r"|did it|complete|move|change|reschedule|push|postpone|delay|make it|agenda|schedule|calendar|anything|coming up"
    r"|\b(?:wake|ping"
    r"|nudge|alert|notify|buzz|poke|tell|text|message|give) me|what(?:'?s| is) (?:on|my|planned)|what (?:do|have|am) i"
)

USAGE_SHOWN = answered("usage_shown", Phrase("a command was explained"))


def _plan(db: Db, turn: Turn, requests: Sequence[Request], situation: Situation) -> Plan | None:
    # A task that set reminders would multiply.
    if turn.messages[-1].injected and not all(isinstance(request, Show) for request in requests):
        return None
    # After a list, "tomorrow" asks for another list, and moves nothing.
    listed = situation.about and not (expecting(turn).get("changed") or turn.messages[-1].quoted or situation.answer)
    if listed and len(requests) == 1 and isinstance(only := requests[0], Change) and only.bare:
        requests = [Show(only.when)]
    service = ReminderService(db, turn, turn.key, situation.about)
    if situation.answer is None:
        return service.plan(requests)
    unclear = [n for n, request in enumerate(requests) if (plan := service.plan([request])) and plan.asks]
    place = unclear[0] if unclear else 0 if len(requests) == 1 else None
    completed = (
        None if place is None else _completed(requests[place], situation.answer, choosing=len(situation.about) > 1)
    )
    if completed is None:
        return None
    return service.plan([completed if n == place else request for n, request in enumerate(requests)])


def _completed(request: Request, answer: Answer, *, choosing: bool) -> Request | None:
    if isinstance(request, Cancel | Change | Done) and choosing and (answer.place or answer.every):
        chosen = (
            replace(request.target, every=True)
            if answer.every
            else replace(request.target, words="", place=answer.place)
        )
        return replace(request, target=replace(chosen, named=True))
    if answer.when is None or not isinstance(request, Create | Change):
        return None
    if isinstance(request, Change):
        return replace(request, when=answer.when, shift=0)
    said, new = request.when, answer.when
    if said.impossible or new.delay or new.unit:
        return replace(request, when=replace(new, warnings=new.warnings or said.warnings))
    return replace(request, when=replace(said, unread=False, doubtful=False, times_a_day=0).amended(new))


READER = ClauseReader(REMINDERS, _CUE, reading.read, _plan, reading.read_answer)


def with_agenda(agenda: Callable[[], Sequence[Callable[[Db, Turn], str]]]) -> ClauseReader[Request]:
    def plan(db: Db, turn: Turn, requests: Sequence[Request], situation: Situation) -> Plan | None:
        found = _plan(db, turn, requests, situation)
        if found and any(isinstance(request, Show) and request.agenda for request in requests):
            return replace(found, text="\n\n".join(filter(None, [found.text, *(more(db, turn) for more in agenda())])))
        return found

    return replace(READER, plan=plan)


def commands(store: Store, settings: CurrentSettings) -> list[Command]:
    async def remind(turn: Turn, text: str) -> Outcome:
        return await store.read(_remind, turn, text)

    async def schedule(turn: Turn, text: str) -> Outcome:
        return await store.read(_schedule, turn, text)

    async def listing(turn: Turn, text: str) -> Outcome:
        if named := pattern(r"of\s+(\S+:\S+)\s*(.*)").fullmatch(text):
            return await store.read(_manage_for, settings(), turn, named[1], named[2])
        return await store.read(_manage, turn, text)

    async def answer_ring(turn: Turn, text: str) -> Outcome:
        return await store.read(_answer_ring, turn, text)

    return [
        Command("remind", REMIND, remind, repeats_asker=True),
        Command("reminders", LIST, listing, repeats_asker=True),
        Command("schedule", SCHEDULE, schedule, repeats_asker=True),
        Command("done", DONE, answer_ring, repeats_asker=True),
        Command("snooze", SNOOZE, answer_ring, repeats_asker=True),
    ]


def _remind(db: Db, turn: Turn, said: str) -> Outcome:
    text = Text("remind me " + pattern(r"(?i)^(?:me\b|提醒我)").sub("", said), turn.local_time)
    if not said or len(said) > LONGEST or turn.messages[-1].injected:
        return _usage(turn, REMIND)
    understood = understand(split(text), {REMINDERS.name: reading.read})
    if understood is None and not WHEN.scan(text.whole):
        text = Text(f"remind me to {said}", turn.local_time)
        understood = understand(split(text), {REMINDERS.name: reading.read})
    plan = understood and ReminderService(db, turn, turn.key).plan(understood.readings[REMINDERS.name].requests)
    if not (understood and plan):
        return _usage(turn, REMIND)
    asked = {"text": text.said, "at": text.now.timestamp(), "by": [REMINDERS.name]}
    return conclude(turn, {REMINDERS.name: replace(plan, sure=plan.sure and understood.sure)}, asked=asked)


def _schedule(db: Db, turn: Turn, said: str) -> Outcome:
    """The time comes first, and all the rest is the task, whatever days it names."""
    text = Text(said[:LONGEST], turn.local_time)
    ends = [(end, when) for end, when in WHEN.at(text, 0) if when.is_said]
    # In 晚上9点 今天花了多少 the day belongs to the task.
    timed = [(end, when) for end, when in ends if when.has_time and text[end].is_han and not text[end].glued]
    end, when = next(iter(timed[-1:] or ends), (0, When()))
    task = said[text[end - 1].end :].lstrip(" ,:，：") if end else ""
    if not task or turn.messages[-1].injected:
        return _usage(turn, SCHEDULE)
    plan = ReminderService(db, turn, turn.key).plan([Create(task, when, is_task=True)])
    return conclude(turn, {REMINDERS.name: plan}) if plan else _usage(turn, SCHEDULE)


def _answer_ring(db: Db, turn: Turn, said: str) -> Outcome:
    """`/done` or `/snooze`, perhaps with the tag that a ring's buttons give."""
    name = turn.command[0] if turn.command else ""
    tag, _, rest = said.partition(" ") if said.startswith("#") else ("", "", said)
    request: Request | None = None if rest else Done(Target())
    if name == "snooze":
        request = read_managing(Text(f"snooze {rest}"[:LONGEST].strip(), turn.local_time).whole)
    if not isinstance(request, Snooze | Done) or turn.messages[-1].injected:
        return _usage(turn, SNOOZE if name == "snooze" else DONE)
    plan = ReminderService(db, turn, turn.key, tag=tag).answer_ring(request)
    if plan is None:
        return Outcome(command_failed(name), NO_RING.say(turn.language))
    return conclude(turn, {REMINDERS.name: plan})


def _usage(turn: Turn, usage: Phrase) -> Outcome:
    return Outcome(USAGE_SHOWN, usage.say(turn.language))


def _manage_for(db: Db, settings: Settings, turn: Turn, identity: str, request: str) -> Outcome:
    """An owner lists or cancels somebody else's."""
    language, private = turn.language, (turn.asker.audience,)
    if not turn.asker.owner:
        return Outcome(command_failed("reminders"), OWNERS_ONLY.say(language))
    pending = repository.pending(db, person_of(db, settings, identity).identities)
    which = pattern(r"(?:cancel|取消)\s*(\d+|all|全部)").fullmatch(fold(request))
    numbered = list(enumerate(pending, 1))
    chosen = [(n, each) for n, each in numbered if which and which[1] in (str(n), "all", "全部")]
    zone = turn.asker.timezone.key
    lines = "\n".join(
        f"{n}. {formatting.line(each, language, zone)} · {escape(each.chat)}" for n, each in chosen or numbered
    )
    if not chosen:
        text = (THEIRS if pending else THEY_HAVE_NONE).say(language, who=escape(identity), lines=lines)
        return Outcome(REMINDERS_LISTED, text, audiences=private)
    effects = tuple(partial(repository.cancel, key=each.key) for _, each in chosen)
    text = REMINDERS.headings[2].say(language, lines=f"\n\n{lines}")
    return Outcome(REMINDER_CANCELLED, text, audiences=private, effects=effects)


def _manage(db: Db, turn: Turn, said: str) -> Outcome:
    text = Text(said[:LONGEST], turn.local_time)
    request = Show(when) if (when := WHEN.whole(text.whole)) or not said else read_managing(text.whole)
    if isinstance(request, Cancel | Change | Done):
        request = replace(request, target=replace(request.target, named=True))
    plan = request and ReminderService(db, turn, turn.key, spoken_of(turn, REMINDERS)).plan([request])
    asked = {"text": f"{said} reminder", "at": text.now.timestamp(), "by": [REMINDERS.name]}
    return conclude(turn, {REMINDERS.name: plan}, asked=asked) if plan else _usage(turn, LIST)
