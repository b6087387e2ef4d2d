"""People, their linked accounts, groups and owners, and the data held on each."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from yizhan.config import membership
from yizhan.config.settings import BUILT_IN_CHANNELS
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.identity import linking
from yizhan.identity.directory import members_of, memberships, person_of
from yizhan.identity.tables import chats, people, roster
from yizhan.identity.tables.chats import Chat
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.privacy import kernel_rows as personal
from yizhan.privacy import known_people
from yizhan.privacy.personal_data import PersonalDataService
from yizhan.web import config_edits
from yizhan.web.paging import Limit, Page, TextCursor, page_of
from yizhan.web.request_context import Owner, RequestContext
from yizhan.web.target_person import PersonParam, resolve_person
from yizhan.web.trimmed import Trimmed

router = APIRouter(prefix="/api/people", tags=["people"])

PAGE = ConsolePage(
    "people",
    title=Phrase("People"),
    role="owner",
    group="people",
    order=20,
)


class Somebody(BaseModel):
    identity: Trimmed = Field(min_length=1, max_length=300, examples=["tg:42"])


class Membership(Somebody):
    group: Trimmed | None = Field(max_length=100, min_length=1, description="A group's name, or null for the owners.")


@frozen
class Reason:
    """Why somebody is in a group."""

    group: str
    identity: str
    giver: str
    """`config`, or the directory or sign-on that says so."""


@frozen
class ListedPerson:
    identity: str
    name: str
    linked: list[str]
    groups: list[str]
    owner: bool
    timezone: str
    last_at: float | None
    departed: bool
    reasons: list[Reason]


@frozen
class PeopleGroups:
    owners: list[str]
    """Those in the config. The console's own are on the Accounts page."""
    groups: dict[str, list[str]]
    unmatched: list[str]
    """Those of either that name no account and nobody who has written."""
    synced: dict[str, list[str]]
    """Further members, whom a directory or single sign-on gives."""


@router.get("")
async def list_people(
    ctx: Owner, name: Annotated[str, Query(max_length=300)] = "", cursor: TextCursor = "", limit: Limit = 50
) -> Page[ListedPerson]:
    """Those with a direct chat, the last to write first. `name` is any part of a name or an identity."""
    at, _, identity = cursor.partition(" ")
    try:
        before = (float(at), identity) if cursor else None
    except ValueError:
        raise Problem("That cursor is not from this list.", next_step="Start again without one.") from None

    def read(db: Db) -> list[ListedPerson]:
        return [_listed(db, ctx, chat) for chat in roster.latest(db, before=before, most=limit + 1, named=name)]

    return page_of(await ctx.space.store.read(read), limit, lambda person: f"{person.last_at or 0} {person.identity}")


@router.get("/person")
async def show_person(ctx: Owner, person: PersonParam = "") -> ListedPerson:
    """Anyone, even if they have written only in groups."""

    def read(db: Db) -> ListedPerson:
        return _listed(db, ctx, chats.get(db, resolve_person(db, ctx, person).identity))

    return await ctx.space.store.read(read)


@router.post("/unlink", status_code=204)
async def unlink_account(ctx: Owner, who: Somebody) -> None:
    """Part this account from those that it is linked to. What it said and stored stays its own."""

    def unlink(db: Db) -> None:
        if len(people.linked(db, who.identity)) < 2:
            raise HTTPException(404, "That account is not linked to another.")
        linking.unlink(db, who.identity)

    await ctx.space.store.write(unlink)
    ctx.note(who.identity)


@router.post("/export")
async def export_person(ctx: Owner, who: Somebody) -> Response:
    """All that is held on this account and those linked to it, as JSON. It is a POST so that it is audited."""
    records = await _records_on(ctx, who.identity)
    return Response(await ctx.space.store.read(records.export, who.identity), media_type="application/json")


@router.post("/erase", status_code=204)
async def erase_person(ctx: Owner, who: Somebody) -> None:
    """Erase, for good, all that is held on this account and those linked to it."""
    await ctx.space.store.write((await _records_on(ctx, who.identity)).erase, who.identity)


@router.get("/groups")
async def list_groups(ctx: Owner) -> PeopleGroups:
    """As in `people` in config.yaml, which every space shares."""
    settings = ctx.space.settings()
    groups = {name: list(each) for name, each in settings.people.groups.items()}
    nobody = await known_people.unmatched(settings.people.identities, settings, ctx.store_of)

    def synced(db: Db) -> dict[str, list[str]]:
        return {name: [m for m in members_of(db, settings, name) if m not in listed] for name, listed in groups.items()}

    return PeopleGroups(list(settings.people.owners), groups, nobody, await ctx.space.store.read(synced))


@router.post("/groups/join", status_code=204)
async def join_group(ctx: Owner, new: Membership) -> None:
    """A group is made with its first member."""
    settings, (channel, _, user) = ctx.space.settings(), new.identity.partition(":")
    channels = [*(each.id for each in settings.channels), *BUILT_IN_CHANNELS]
    if channel not in channels or not config_edits.is_plain(user):
        hint = Phrase("Write it as <channel id>:<user id>. The channels are: {channels}.", channels=", ".join(channels))
        raise Problem(Phrase("{identity!r} is not an identity.", identity=new.identity), next_step=hint)
    if new.group and new.group not in settings.people.groups:
        config_edits.check_group_name(new.group)
    identity = await ctx.host.main.store.read(known_people.as_stored, new.identity)
    note = Phrase("{who} added to {group}" if new.group else "{who} added to the owners", context="audit log")
    ctx.note(note.filled(who=identity, group=new.group))
    await config_edits.edit(ctx, partial(membership.add_member, group=new.group, identity=identity))


@router.post("/groups/leave", status_code=204)
async def leave_group(ctx: Owner, old: Membership) -> None:
    """They lose what the group may read at once."""
    note = Phrase("{who} from {group}" if old.group else "{who} from the owners", context="audit log")
    ctx.note(note.filled(who=old.identity, group=old.group))
    await config_edits.edit(ctx, partial(membership.remove_member, group=old.group, identity=old.identity))


@router.delete("/groups/{group:path}", status_code=204)
async def remove_group(ctx: Owner, group: str) -> None:
    """Refused while another setting names it. Documents that were kept to it stay closed."""
    await config_edits.edit(ctx, partial(membership.remove_group, group=group))


async def _records_on(ctx: RequestContext, identity: str) -> PersonalDataService:
    space = ctx.space
    if ":" not in identity or not await space.store.read(personal.is_known, identity):
        raise HTTPException(404, "Nothing is held on that account in this space.")
    ctx.note(identity)
    return PersonalDataService(space.store, space.clock, space.hooks)


def _listed(db: Db, ctx: RequestContext, chat: Chat) -> ListedPerson:
    person = person_of(db, ctx.space.settings(), chat.id, chat.name)
    linked, groups = sorted(person.identities - {chat.id}), sorted(person.groups)
    reasons = [Reason(*each) for each in memberships(db, ctx.space.settings(), person)]
    return ListedPerson(
        chat.id,
        person.name,
        linked,
        groups,
        person.owner,
        person.timezone.key,
        chat.last_at or None,
        person.departed,
        reasons,
    )
