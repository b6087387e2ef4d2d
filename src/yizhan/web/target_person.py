"""Whose data a request is about: the caller's own, or for an owner, anyone's."""

from dataclasses import replace
from typing import Annotated

from fastapi import HTTPException, Query
from pydantic import Field

from yizhan.core.errors import Problem
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.web.request_context import RequestContext

_ABOUT = "An identity. Only owners may name somebody else."
PersonParam = Annotated[str, Query(max_length=300, description=_ABOUT)]
PersonField = Annotated[str, Field(max_length=300, description=_ABOUT)]


def caller_in(db: Db, ctx: RequestContext) -> Person:
    """Only the main space records that an account is an owner's, and it is one in every space."""
    person = ctx.person(db)
    return replace(person, owner=person.owner or ctx.caller.ranks_as("owner"))


def resolve_person(db: Db, ctx: RequestContext, identity: str) -> Person:
    """The caller, if `identity` is empty."""
    caller = caller_in(db, ctx)
    if identity in ("", caller.identity):
        return caller
    if not ctx.caller.ranks_as("owner"):
        raise HTTPException(403, "Only an owner can see another person's data.")
    if ":" not in identity:
        raise Problem(
            "{identity!r} is not an identity.",
            next_step="Write it as <channel id>:<user id>, like tg:42.",
            identity=identity,
        )
    return person_of(db, ctx.space.settings(), identity, chats.get(db, identity).name)
