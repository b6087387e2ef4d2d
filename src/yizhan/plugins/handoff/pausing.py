"""While a person has a chat, Yizhan keeps quiet there and passes on what the asker writes."""

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import describe_asker, notify_deciders, quotation
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.json import Json
from yizhan.core.language import Language
from yizhan.core.readers import Person
from yizhan.core.verdict import Verdict
from yizhan.jobs import work as jobs
from yizhan.pipeline import outbox
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Outcome, Phrase, Turn
from yizhan.plugins.handoff import repository, unanswered
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.repository import HandoffRequest
from yizhan.plugins.handoff.tables import pauses
from yizhan.plugins.handoff.tables.pauses import EVERYBODY, Pause
from yizhan.plugins.handoff.triggers import wants_a_person
from yizhan.plugins.knowledge.api import ANSWERS, DOCUMENTS, gaps

PASSED_ON = Verdict(
    "held",
    "relayed_to_staff",
    Phrase("a person has this chat, and the message was passed to them"),
)
PAUSED = Verdict("ignored", "paused", Phrase("Yizhan is paused in this chat"))
RECENT = 20
PART_OF = "handoff"
"""In a message's details: the handoff whose conversation with staff it belongs to."""

WANTS_A_PERSON = Phrase("{who} asks for a person. I will keep quiet there, and pass on what they write.\n\n{words}")
ANOTHER_TEAM = Phrase("Another team is talking with the asker. Try again later.")
MORE = Phrase(
    "**Question {n}**, {who} writes:\n\n{words}\n\nReply with /answer {n}, or give the chat back with /resume {n}."
)


def screen(db: Db, turn: Turn) -> Verdict | None:
    """Commands still work, and so do someone's scheduled tasks, which are not for staff to read."""
    if turn.command or turn.messages[0].injected:
        return None
    pause = pauses.in_force(db, turn.chat.id, turn.asker.identity, turn.now)
    if pause is None:
        return None
    return PASSED_ON if pause.handoff and turn.addressed_to_us else PAUSED


def open_request(db: Db, turn: Turn) -> Approval | None:
    """The asker's earlier request for a person in this chat, if it still waits."""
    theirs = (
        each for each in approvals.pending_in(db, turn.chat.id, repository.KIND) if each.asker == turn.asker.identity
    )
    return next((each for each in theirs if repository.request_of(each).purpose == "person"), None)


def is_anothers(db: Db, person: Person, pause: Pause | None) -> bool:
    """Whether another team is talking with the asker. To replace its pause would divert what they write."""
    handoff = approvals.get(db, pause.handoff) if pause and pause.handoff else None
    return handoff is not None and not approval_service.may_decide(person, handoff)


def mark(db: Db, message: int, details: Json) -> None:
    if found := messages.get(db, message):
        messages.rewrite(db, found.id, text=found.text, details=found.details | details, state=found.state)


def ask_for_a_person(db: Db, settings: Settings, turn: Turn, team: str, previous: Message | None) -> None:
    """In a group only the asker is left alone, so that one member cannot silence us for all."""
    chat, asker = turn.chat.id, turn.asker.identity
    if handoff := open_request(db, turn):
        _pass_on(db, settings, turn, handoff.id)
    else:
        question, since = (previous.text, previous.id) if previous else ("", None)
        words = quotation("\n".join(filter(None, [question, turn.text])))
        shown = WANTS_A_PERSON.filled(who=describe_asker(db, chat, asker, turn.asker.name), words=words).say
        request = HandoffRequest(
            "person", question[: repository.LONGEST_SHOWN], turn.language, turn.messages[-1].id, since=since, team=team
        )
        handoff = repository.open_handoff(
            db, settings, request, turn.now, cause=f"person:{turn.key}", chat=chat, asker=asker, shown=shown
        )
    pauses.put(db, Pause(chat, asker, turn.now + settings.section(HandoffSettings).pause, handoff.id))


def after_turn(db: Db, settings: Settings, hooks: PipelineHooks, turn: Turn, outcome: Outcome) -> None:
    if outcome.verdict not in (PASSED_ON, PAUSED):
        return
    chat, asker = turn.chat.id, turn.asker.identity
    pause = pauses.in_force(db, chat, asker, turn.now)
    if outcome.verdict == PASSED_ON and pause and pause.handoff:
        _pass_on(db, settings, turn, pause.handoff)
    if not turn.addressed_to_us:
        if repository.is_staff(settings, turn.asker):
            unanswered.staff_replied(db, chat, quoted=turn.messages[-1].quoted)
    elif not (hooks.intents().social(turn.text) or wants_a_person(turn.text)):
        for message in turn.messages:
            unanswered.owe(db, message.id, asker, turn.now)


def pause_now(db: Db, pause: Pause, now: float) -> None:
    """Also stops a reply that is being written, or has not left yet."""
    pauses.put(db, pause)
    waiting = messages.waiting(db, pause.chat)
    if waiting and pause.person in (EVERYBODY, waiting[0].sender):
        jobs.restart(db, TakeTurn(pause.chat), now)
    for reply in messages.latest(db, pause.chat, RECENT):
        if reply.state == "queued" and reply.reply_to and reply.trace and not reply.parts_sent:
            asked = messages.by_key(db, pause.chat, reply.reply_to)
            if asked and pause.person in (EVERYBODY, asked.sender):
                outbox.cancel_reply(db, reply, PAUSED.reason.en)
                unanswered.owe(db, reply.id, asked.sender, now)


def passed_on_start(handoff: Approval, language: Language) -> str:
    """How each message begins that passes its asker's words to staff."""
    return MORE.say(language, n=handoff.number, who="\0", words="").partition("\0")[0]


def previous_question(db: Db, turn: Turn) -> Message | None:
    """Only one that was put to the documents. A note or an expense just before the request is not for staff."""
    recent = reversed(messages.latest(db, turn.chat.id, RECENT, before=turn.messages[0].id))
    previous = next((m for m in recent if m.sender == turn.asker.identity and m.text == turn.previous), None)
    trace = traces.get(db, previous.trace) if turn.previous and previous and previous.trace else None
    if previous is None or trace is None:
        return None
    cited = any(source.get("parent", [""])[0] in (DOCUMENTS, ANSWERS) for source in trace.sources)
    is_gap = trace.verdict == "unknown" or gaps.handoff_of(db, previous.id) is not None
    return previous if cited or is_gap else None


def _pass_on(db: Db, settings: Settings, turn: Turn, handoff_id: int) -> None:
    if handoff := approvals.get(db, handoff_id):
        attached = [f"[{file.transcript or file.name or file.kind}]" for m in turn.messages for file in m.attachments]
        who = describe_asker(db, turn.chat.id, turn.asker.identity, turn.asker.name)
        slots = {"n": handoff.number, "who": who, "words": quotation("\n".join([turn.text, *attached]).strip())}
        notify_deciders(
            db, settings, handoff, lambda language: MORE.say(language, **slots), turn.now, cause=f"more:{turn.key}"
        )
        for message in turn.messages:
            mark(db, message.id, {PART_OF: handoff.id})
        repository.announce(db, settings, handoff, "message", turn.now, [message.id for message in turn.messages])
