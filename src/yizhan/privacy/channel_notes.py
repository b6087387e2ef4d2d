"""What channels have noted about a person. It goes by the notes' form, so it needs none of a channel's code.

A note is theirs if it is named `KIND:ID`, `KIND:ID:NUMBER` or `KIND ID`, or if their id is its whole value or that of
its only JSON field. From a JSON list, the records that hold their id are taken out.
"""

import json
import re
from urllib.parse import unquote

from sqlalchemy import or_, select

from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.db.tables.key_value import notes
from yizhan.pipeline.ingest import notes_owner


def erase(db: Db, identity: str) -> None:
    channel, _, user = identity.partition(":")
    owner = notes_owner(channel)
    named = re.compile(rf"[^:]+:{re.escape(user)}(:\d+)?|.+ {re.escape(user)}")
    for (name,) in db.all(select(notes.c.name).where(notes.c.owner == owner)):
        if named.fullmatch(name) or named.fullmatch(unquote(name)):
            key_value.remove(db, owner, name)
    mentions = or_(notes.c.value == user, notes.c.value.contains(json.dumps(user), autoescape=True))
    for name, value in db.all(select(notes.c.name, notes.c.value).where(notes.c.owner == owner, mentions)):
        held = _parsed(value)
        if user in (value, held) or (isinstance(held, dict) and list(held.values()) == [user]):
            key_value.remove(db, owner, name)
        elif (rest := _without(held, user)) != held:
            key_value.put(db, owner, name, json.dumps(rest))


def _parsed(value: str) -> object:
    try:
        return json.loads(value)
    except ValueError:
        return value


def _without(held: object, user: str) -> object:
    if isinstance(held, dict):
        return {name: _without(each, user) for name, each in held.items()}
    if isinstance(held, list):
        return [each for each in held if not (isinstance(each, list | dict) and json.dumps(user) in json.dumps(each))]
    return held
