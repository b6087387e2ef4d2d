"""Reminders in a conversation: everyday requests, answers to our questions, and the slash commands."""

from dataclasses import replace
from datetime import date
from functools import partial

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.json import Json
from yizhan.core.wording import fold, pattern, trim
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.pipeline.turn import command_failed
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.reminders import formatting, grammar, repository
from yizhan.plugins.reminders.grammar import Cancel, Change, Create, Request, Target
from yizhan.plugins.reminders.request_parser import ParsedReminder, parse_reminders
from yizhan.plugins.reminders.service import CANCELLED, TOPIC, ReminderService
from yizhan.plugins.reminders.time_phrases import only_time, time_phrases
from yizhan.plugins.reminders.when import TimeSpec

REMIND = Phrase("Set a reminder: /remind tomorrow 3pm call Mum", "设置提醒：/remind 明天下午3点 开会")
REMINDERS = Phrase("List your reminders, or /reminders cancel 2", "查看提醒，或 /reminders cancel 2 取消")
SCHEDULE = Phrase(
    "Have me do something later: /schedule every day at 9pm how much did I spend today",
    "定时让我做事：/schedule 每天晚上9点 今天花了多少",
)
OWNERS_ONLY = Phrase("Only an owner can see another person's reminders.", "只有管理员可以查看别人的提醒。")
THEIRS = Phrase(
    "Reminders of {who}:\n\n{lines}\n\nCancel with /reminders of {who} cancel 1, or cancel all.",
    "{who} 的提醒：\n\n{lines}\n\n取消：/reminders of {who} cancel 1，或 cancel all。",
)
THEY_HAVE_NONE = Phrase("{who} has no reminders.", "{who} 没有待办的提醒。")
DROPPED = Phrase("All right, nothing was changed.", "好的，没有做任何改动。")

USAGE_SHOWN = answered("usage_shown", Phrase("a command was explained", "说明了命令的用法"))
REMINDER_CANCELLED = answered("reminder_cancelled", Phrase("a reminder was cancelled", "取消了提醒"))
REQUEST_DROPPED = answered("request_dropped", Phrase("a request was dropped", "请求已取消"))
REMINDERS_LISTED = answered("reminders_listed", Phrase("reminders were listed", "列出了提醒"))


def matches(turn: Turn) -> tuple[Request | None, str] | None:
    """The request and the words that made it. A request of None drops the one that we had asked about."""
    expected, today, text = _expected(turn), turn.local_time.date(), turn.text
    if not (grammar.might_concern(text) or (expected and len(text) < 100)):
        return None
    # Words in a picture or a file are not a request, and a task that set reminders would multiply.
    if any(message.injected or any(each.kind != "voice" for each in message.attachments) for message in turn.messages):
        return None
    if earlier := expected.get("asked") or expected.get("choosing"):
        if pattern(r"(?:算了|不用了?|取消|不要了|cancel|never ?mind|forget it|no)[.。! ]*").fullmatch(fold(text)):
            return None, ""
        if completed := _completed(earlier, text, today):
            return completed, earlier
    if expected.get("assumed") and (when := only_time(text, today)) and not when.impossible:
        return Change(Target(), when), ""
    if expected.get("keys") and (added := _added_warning(text, today)):
        return Change(Target(), added), ""
    if expected.get("new") and pattern(r"(?:undo|撤销|撤回|取消|cancel)[.。! ]*").fullmatch(fold(text)):
        return Cancel(Target()), ""
    request = grammar.read(text, today)
    return (request, "") if request else None


async def respond(store: Store, turn: Turn, match: tuple[Request | None, str]) -> Outcome | None:
    request, earlier = match
    if request is None:
        return Outcome(REQUEST_DROPPED, DROPPED.say(turn.language))
    keys = _expected(turn).get("keys", ())
    return await store.read(lambda db: ReminderService(db, turn, turn.key, earlier or turn.text, keys).handle(request))


def _expected(turn: Turn) -> Json:
    return turn.expected.data if turn.expected and turn.expected.topic == TOPIC else {}


def _added_warning(text: str, today: date) -> TimeSpec | None:
    drafts = parse_reminders(text, today)
    return (
        drafts[0].when
        if drafts and drafts[0].when.warnings and not (drafts[0].when.is_said or drafts[0].subject)
        else None
    )


def _completed(earlier: str, answer: str, today: date) -> Request | None:
    request = grammar.read(earlier, today)
    if isinstance(request, Cancel | Change):
        chosen = grammar.read_target(answer)
        return replace(request, target=replace(chosen, named=True)) if chosen.place else None
    repeated = parse_reminders(answer, today)
    when = repeated[0].when if repeated and not repeated[0].subject else only_time(answer, today)
    if not isinstance(request, Create) or when is None:
        return None
    said = request.drafts[0].when
    if not (said.impossible or said.unread or when.delay or when.unit):
        said = replace(said, weekdays=()) if when.dates else replace(said, dates=()) if when.has_day else said
        when = replace(said, **{name: value for name, value in vars(when).items() if value})
    return Create((ParsedReminder(request.drafts[0].subject, when),))


def commands(store: Store, settings: CurrentSettings) -> list[Command]:
    async def remind(turn: Turn, text: str) -> Outcome:
        return await store.read(_remind, turn, text[: grammar.LONGEST])

    async def schedule(turn: Turn, text: str) -> Outcome:
        return await store.read(_schedule, turn, text)

    async def listing(turn: Turn, text: str) -> Outcome:
        if named := pattern(r"of\s+(\S+:\S+)\s*(.*)").fullmatch(text):
            return await store.read(_manage_for, settings(), turn, named[1], named[2])
        return await store.read(_manage, turn, text)

    return [
        Command("remind", REMIND, remind, repeats_asker=True),
        Command("reminders", REMINDERS, listing, repeats_asker=True),
        Command("schedule", SCHEDULE, schedule, repeats_asker=True),
    ]


def _remind(db: Db, turn: Turn, text: str) -> Outcome:
    worded = "remind me " + trim(text, r"me\b|提醒我", "。")
    drafts = parse_reminders(worded, turn.local_time.date()) if text else []
    if not drafts or turn.messages[-1].injected:
        return _usage(turn, REMIND)
    return ReminderService(db, turn, turn.key, worded).create(drafts)


def _schedule(db: Db, turn: Turn, text: str) -> Outcome:
    """The time comes first, and all the rest is the task, whatever days it names."""
    phrases = time_phrases(fold(text[: grammar.LONGEST]), turn.local_time.date())
    task = text[phrases[0].end :].lstrip(" ,:，：") if phrases and phrases[0].start == 0 else ""
    if not task or turn.messages[-1].injected:
        return _usage(turn, SCHEDULE)
    return ReminderService(db, turn, turn.key, text).create([ParsedReminder(task, phrases[0].when)], is_task=True)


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
    text = CANCELLED.say(language, lines=f"\n\n{lines}")
    return Outcome(REMINDER_CANCELLED, text, audiences=private, effects=effects)


def _manage(db: Db, turn: Turn, text: str) -> Outcome:
    recent = turn.expected.data.get("keys", ()) if turn.expected and turn.expected.topic == TOPIC else ()
    desk = ReminderService(db, turn, turn.key, text, recent)
    if not text:
        return desk.show(TimeSpec())
    request = grammar.read(text[: grammar.LONGEST], turn.local_time.date())
    if isinstance(request, Cancel | Change):
        request = replace(request, target=replace(request.target, named=True))
    outcome = desk.handle(request) if request and not isinstance(request, Create) else None
    return outcome or _usage(turn, REMINDERS)
