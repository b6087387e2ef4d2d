"""What remembering would do. A record is one claim of one message, so that the log of changes holds no words."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.json import Json
from yizhan.grammar.days import DAY
from yizhan.grammar.tokens import Text
from yizhan.pipeline.edits import Edit, Plan, Records, combined
from yizhan.plugin import Db, Phrase, Turn, answered, escape
from yizhan.plugins.memory.claims import Claim
from yizhan.plugins.memory.learning import Source, learn, unlearn
from yizhan.plugins.memory.reading import Amend, Remember, Request
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.memory.tables.facts import Fact

LONGEST_NOTE = 1000

NOTE_TOO_LONG = Phrase("That is too long to remember as one note. Keep it under {most} characters.")
REPLACES = Phrase("That replaces: {old}")

REMEMBERED = answered("remembered", Phrase("it asked to remember something"))
NOT_REMEMBERED = answered("not_remembered", Phrase("it could not be remembered"))


def _key(message: int, text: str) -> str:
    return f"{message}:{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:3]}"


def _fact(db: Db, turn: Turn, key: str) -> Fact | None:
    message = int(key.partition(":")[0])
    theirs = (fact for fact in facts.of_message(db, message) if fact.owner in turn.asker.identities)
    return next((fact for fact in theirs if _key(message, fact.text) == key), None)


def _get(db: Db, turn: Turn, key: str) -> Json | None:
    fact = _fact(db, turn, key)
    return {"claim": vars(Claim.of(fact)), "chat": fact.chat, "replaces": []} if fact else None


def _put(db: Db, turn: Turn, key: str, row: Json | None) -> None:
    if row is not None:
        old = [fact for fact in facts.of_people(db, turn.asker.identities) if fact.id in row["replaces"]]
        source = Source(turn.asker, turn.chat, turn.messages[-1].at, int(key.partition(":")[0]))
        learn(db, Claim(**row["claim"]), source, replaces=old)
    elif fact := _fact(db, turn, key):
        unlearn(db, fact, turn.asker)


FACTS = Records(
    "memory",
    Phrase("memory"),
    (
        Phrase("I will remember that: {lines}"),
        Phrase("I now remember: {lines}"),
        Phrase("No longer remembered: {lines}"),
    ),
    line=lambda row, _: escape(row["claim"]["text"]),
    # The words stay in later prompts as earlier talk, and must keep them from being sent outside.
    audiences=lambda row, turn: (turn.chat.audience if row["chat"] == turn.chat.id else turn.asker.audience,),
    get=_get,
    put=_put,
)


def plan(db: Db, turn: Turn, requests: Sequence[Request], about: Sequence[str] = ()) -> Plan | None:
    """None if a remark turns out to correct nothing."""
    if sum(len(each.claim.text) for each in requests if isinstance(each, Remember)) > LONGEST_NOTE:
        return too_long(turn)
    known = [fact for fact in facts.of_people(db, turn.asker.identities) if fact.until is None]
    spoken = [fact for key in about if (fact := _fact(db, turn, key))]
    plans = [_plan(turn, request, known, spoken) for request in requests]
    return None if None in plans else combined([each for each in plans if each])


def correcting(turn: Turn, claims: Sequence[Claim], old: Sequence[Fact]) -> Plan:
    """These take the place of `old`, however differently they are worded."""
    return combined([_keeping(turn, claim, () if n else old) for n, claim in enumerate(claims)])


def too_long(turn: Turn) -> Plan:
    return Plan(NOT_REMEMBERED, text=NOTE_TOO_LONG.say(turn.language, most=LONGEST_NOTE))


def _plan(turn: Turn, request: Request, known: Sequence[Fact], spoken: Sequence[Fact]) -> Plan | None:
    if isinstance(request, Amend):
        return _amend(turn, spoken[0], request) if len(spoken) == 1 else None
    claim = request.claim
    old = [fact for fact in known if claim.replaces(Claim.of(fact), corrects=request.corrects)]
    if isinstance(request, Remember):
        return _keeping(turn, claim, old)
    if not old:
        return None
    was = Claim.of(old[-1])
    if claim.denies(was) or not claim.relation:
        return _keeping(turn, claim, old)
    # "My password is wrong" and 车位是满的 give no new value.
    if not request.corrects and (claim.kind != was.kind or claim.kind == "other"):
        return None
    alike = claim.kind == was.kind and (request.corrects or (claim.kind != "name" and _is_bare(claim, was)))
    return replace(_keeping(turn, _revalued(was, claim), old), sure=alike and len(old) == 1)


def _is_bare(claim: Claim, was: Claim) -> bool:
    """Its value has no more words than the old one, as "214 metres away" has beside "214"."""
    new, old = (len(re.findall(r"[a-zA-Z]{2,}|[^\x00-\x7f]", each.object)) for each in (claim, was))
    return claim.kind == "place" or new <= old


def _revalued(was: Claim, claim: Claim) -> Claim:
    """In the old words, so that whatever question found the old fact finds this one."""
    before, found, after = was.text.rpartition(was.object)
    return replace(was, text=before + claim.object + after, object=claim.object) if found else claim


def _amend(turn: Turn, fact: Fact, amend: Amend) -> Plan | None:
    # "4C" takes the place of "4B", but not of "214".
    ending = "[A-Za-z]+" if amend.value[-1].isalpha() else ""
    figures = re.findall(rf"[A-Za-z]*\d+(?:[.,:]\d+)*{ending}", fact.text)
    if amend.is_day:
        figures = [found.span.said for found in DAY.scan(Text(fact.text, turn.local_time).whole)]
    if len(figures) != 1:
        return None
    text, new = (said.replace(figures[0], amend.value) for said in (fact.text, fact.object))
    return _keeping(turn, replace(Claim.of(fact), text=text, object=new), [fact])


def _keeping(turn: Turn, claim: Claim, old: Sequence[Fact]) -> Plan:
    row = {"claim": vars(claim), "chat": turn.chat.id, "replaces": [fact.id for fact in old]}
    shown = [fact for fact in old if turn.readers.may_see(fact.audience)]
    note = "\n\n".join(REPLACES.say(turn.language, old=escape(fact.text)) for fact in shown)
    edit = Edit(FACTS, _key(turn.messages[-1].id, claim.text), None, row)
    return Plan(REMEMBERED, (edit,), note, audiences=tuple(fact.audience for fact in shown))
