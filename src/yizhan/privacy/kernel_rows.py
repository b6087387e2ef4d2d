"""What the kernel's own tables hold on a person."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing

from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Text,
    bindparam,
    column,
    delete,
    or_,
    select,
    text,
    type_coerce,
    update,
)

from yizhan.core.json import Json
from yizhan.core.readers import person_audience
from yizhan.db.connection import Db
from yizhan.db.database import Database
from yizhan.identity.tables import link_codes, people
from yizhan.identity.tables.chats import chats
from yizhan.jobs.tables.jobs import jobs
from yizhan.pipeline.tables import attachments
from yizhan.pipeline.tables.conversations import conversations
from yizhan.pipeline.tables.exchanges import drop_since_message, exchanges
from yizhan.pipeline.tables.expectations import expectations
from yizhan.pipeline.tables.messages import Message, messages
from yizhan.pipeline.tables.spending import spending
from yizhan.pipeline.tables.steps import steps
from yizhan.pipeline.tables.traces import traces
from yizhan.privacy import retention
from yizhan.search.tables import entries

PASSAGES_PER_SCAN = 100
LONGEST_PASSAGE = 300
UPLOAD_SECONDS = 3600
"""A file this new may be waiting for the message that will refer to it."""


_details = type_coerce(messages.c.details, Text)


def export(db: Db, who: frozenset[str]) -> Json:
    """Our replies are given only if they were sent: one that was not may be more than the person is allowed to read."""
    seen = select(messages).where(_involves(who), (messages.c.role != "assistant") | (messages.c.state == "sent"))
    said = [Message(*row) for row in db.all(seen.where(messages.c.state != "recalled").order_by(messages.c.id))]
    kinds = (traces.c.chat, traces.c.at, traces.c.verdict, traces.c.reason)
    turns = select(*kinds).where(traces.c.id.in_(select(messages.c.trace).where(messages.c.sender.in_(who))))
    titled = select(conversations.c.chat, conversations.c.number, conversations.c.title)
    used = select(spending.c.at, spending.c.purpose, spending.c.prompt_tokens, spending.c.completion_tokens)
    known = {account.identity: account for account in people.linked(db, min(who))}
    return {
        "accounts": [
            {"identity": each, "name": it.name, "timezone": it.timezone, "groups": it.granted or {}}
            if (it := known.get(each))
            else {"identity": each}
            for each in sorted(who)
        ],
        "conversations": _rows(db, titled.where(conversations.c.chat.in_(who), ~conversations.c.deleted)),
        "messages": [_exported(message) for message in said],
        "turns": _rows(db, turns.order_by(traces.c.id)),
        "model_calls": _rows(db, used.where(spending.c.person.in_(who)).order_by(spending.c.id)),
    }


def messages_to_erase(db: Db, who: frozenset[str]) -> list[Message]:
    """Their direct chats, their words in groups, our answers to those, and what we showed to others of their chats."""
    asked = select(messages.c.trace).where(messages.c.sender.in_(who))
    answers = (messages.c.role == "assistant") & messages.c.trace.in_(asked)
    only_theirs = [_details.contains(f"[{_quoted(label)}]", autoescape=True) for label in person_audience(*who)]
    query = select(messages).where(or_(_involves(who), answers, *only_theirs)).order_by(messages.c.id)
    return [Message(*row) for row in db.all(query)]


def replies_holding(db: Db, passages: Sequence[str]) -> list[Message]:
    """Our own messages, in any chat, with the start of one of these in them."""
    found: list[Message] = []
    for start in range(0, len(passages), PASSAGES_PER_SCAN):
        some = passages[start : start + PASSAGES_PER_SCAN]
        holds = or_(*(messages.c.text.contains(passage[:LONGEST_PASSAGE], autoescape=True) for passage in some))
        found += [Message(*row) for row in db.all(select(messages).where(messages.c.role == "assistant", holds))]
    return found


def erase(db: Db, who: frozenset[str], said: list[Message], *, keep: Message | None) -> None:
    """`keep` asked for this. Its row stays, so that a platform's second delivery of it is known for a repeat."""
    from yizhan.privacy import channel_notes

    gone = [message for message in said if keep is None or message.id != keep.id]
    db.run_many(delete(messages).where(messages.c.id == bindparam("gone")), ({"gone": each.id} for each in gone))
    db.run(update(messages).where(messages.c.sender.in_(who)).values(sender_name="", details={}))
    theirs = traces.c.asker.in_(who) | traces.c.chat.in_(who)
    db.run(delete(traces).where(theirs, traces.c.id != ((keep and keep.trace) or 0)))
    _erase_echoes(db, [message for message in gone if message.chat not in who])
    attachments.release(db, gone)
    _erase_entries(db, who)
    for message in gone:
        if message.role == "user" and message.state in ("waiting", "failed"):
            run = f"turn:{message.id}"
            db.run(delete(steps).where((steps.c.run == run) | steps.c.run.startswith(f"{run}:")))
    for table in (exchanges, conversations):
        db.run(delete(table).where(table.c.chat.in_(who)))
    db.run(delete(expectations).where(expectations.c.identity.in_(who)))
    db.run(delete(chats).where(chats.c.id.in_(who)))
    db.run(update(spending).where(spending.c.person.in_(who)).values(person=""))
    db.run(update(spending).where(spending.c.chat.in_(who)).values(chat=""))
    for identity in who:
        channel_notes.erase(db, identity)
    link_codes.revoke(db, who)
    people.erase(db, who)


def is_known(db: Db, identity: str) -> bool:
    wrote = select(messages.c.id).where(_involves(frozenset({identity}))).limit(1)
    noted = select(people.identities.c.identity).where(people.identities.c.identity == identity)
    return bool(db.first(noted) or db.first(wrote))


def erase_jobs(db: Db, who: frozenset[str], said: Iterable[Message]) -> None:
    """Those that name them or these messages, dead letters too. One that is running can commit nothing more."""
    ids = {message.id for message in said}
    doomed = [
        {"gone": job.id}
        for job in db.all(select(jobs.c.id, jobs.c.kind, jobs.c.payload))
        if not who.isdisjoint(map(str, job.payload.values())) or (job.kind == "send" and job.payload["message"] in ids)
    ]
    db.run_many(delete(jobs).where(jobs.c.id == bindparam("gone")), doomed)


def erase_files(db: Db, said: Iterable[Message], now: float) -> None:
    """Last of all, once their rows are gone. Nothing says whose a deleted conversation's files were, so all go."""
    readers = {account.identity for chat in {message.chat for message in said} for account in people.linked(db, chat)}
    attachments.remove_exports(db, readers | {message.chat for message in said})
    unused, seen = retention.unused_blobs(db, now - UPLOAD_SECONDS), retention.last_ids(db)
    if unused:
        retention.remove_blobs(db, unused, seen, now - UPLOAD_SECONDS)
    attachments.drop_texts_without_files(db)


def compact(database: Database) -> bool:
    """Rewrite a SQLite file, as free pages and the log keep deleted words. Blocks. False if a reader held the log."""
    if database.engine.dialect.name != "sqlite":
        return True
    with database.explaining(), closing((db := database.connect()).connection):
        db.control("PRAGMA temp_store = FILE")
        db.control("VACUUM")
        return not db.value(text("PRAGMA wal_checkpoint(TRUNCATE)").columns(*map(column, ("busy", "log", "moved"))))


def _involves(who: frozenset[str]) -> ColumnElement[bool]:
    return messages.c.chat.in_(who) | messages.c.sender.in_(who)


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _rows(db: Db, query: ClauseElement) -> list[Json]:
    return [row._asdict() for row in db.all(query)]


def _exported(message: Message) -> Json:
    return {
        "chat": message.chat,
        "conversation": message.conversation,
        "at": message.at,
        "role": message.role,
        "name": message.sender_name,
        "text": message.text,
        "files": [{"kind": f.kind, "name": f.name, "transcript": f.transcript} for f in message.attachments],
    }


def _erase_echoes(db: Db, elsewhere: list[Message]) -> None:
    """In other chats their words live on in prompts, and in the messages that quote them."""
    by_chat: dict[str, list[Message]] = {}
    for message in elsewhere:
        by_chat.setdefault(message.chat, []).append(message)
    for chat, said in by_chat.items():
        drop_since_message(db, chat, said[0].id)
        words = "\n".join(message.text for message in said)
        later = select(messages).where(messages.c.chat == chat, messages.c.id > said[0].id)
        for other in (Message(*row) for row in db.all(later.where(_details.contains('"quoted":')))):
            # A platform may quote part of a message, or put the mention that we took out before it.
            if other.quoted in words or any(m.text and other.quoted.endswith(m.text) for m in said):
                details = {name: value for name, value in other.details.items() if name != "quoted"}
                db.run(update(messages).where(messages.c.id == other.id).values(details=details))


def _erase_entries(db: Db, who: frozenset[str]) -> None:
    """Whatever only they could have been shown."""
    table, labels = entries.entries, person_audience(*who)
    named = [type_coerce(table.c.audience, Text).contains(_quoted(label), autoescape=True) for label in labels]
    rows = db.all(select(table.c.id, table.c.audience).where(or_(*named), table.c.collection != "documents"))
    entries.remove(db, [row.id for row in rows if row.audience <= labels])
