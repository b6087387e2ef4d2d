"""Turns what the directories say into groups, links and leavers. Each function is one whole change."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from yizhan.config.settings import WEB_CHANNEL
from yizhan.identity import linking
from yizhan.identity.tables import accounts, people
from yizhan.plugin import Db, Phrase, Problem
from yizhan.plugins.directory import tables
from yizhan.plugins.directory.listing import Member
from yizhan.plugins.directory.tables import MAILTO, Handle
from yizhan.web import access

GIVER = "directory "
FEW_LEAVERS, SHARE_THAT_MAY_LEAVE = 3, 0.2


class NeedsConfirming(Problem):
    """A directory that has lost sight of people looks just like one whose people have left."""


@dataclass
class _Person:
    """The members, of any directories, that share an identity or an email."""

    rows: list[Handle] = field(default_factory=list)
    identities: set[str] = field(default_factory=set)


def apply_listing(
    db: Db, directory: str, members: Mapping[str, Member], groups: Mapping[str, set[str]], *, confirmed: bool
) -> None:
    stored = tables.every_handle(db)
    old = {row for row in stored if row.directory == directory}
    before = {row.member for row in old if row.present}
    left = before - members.keys()
    if left and not confirmed and (not members or len(left) > max(FEW_LEAVERS, SHARE_THAT_MAY_LEAVE * len(before))):
        what = Phrase(
            "{count} of {total} people are no longer listed, so nothing was changed.",
            count=len(left),
            total=len(before),
        )
        how = Phrase("on the Directory page or with `yizhan directory sync --confirm {directory}`", directory=directory)
        raise NeedsConfirming(what, next_step=Phrase("If they have really left, confirm it {how:phrase}.", how=how))
    for row in old:
        if not row.present and row.member in members and not _left_elsewhere(row, stored):
            people.set_departed(db, [row.handle], False)
    gone = _shut_out(db, directory, left, stored)
    new = _rows(directory, members, groups) | gone | {r for r in old if not r.present and r.member not in members}
    _part(db, {row for row in old if row.present}, new, left)
    tables.remove(db, old - new)
    tables.add(db, new - old)
    reconcile(db)


def forget_others(db: Db, configured: Collection[str]) -> None:
    """A directory that is taken out of the config takes its groups along. Its leavers stay shut out."""
    if stale := [row for row in tables.every_handle(db) if row.directory not in configured and row.present]:
        tables.remove(db, stale)
        reconcile(db)


def let_back_in(db: Db, identity: str) -> None:
    if not people.has_departed(db, identity):
        raise Problem(
            "{identity} is not shut out.", next_step="The Directory page lists those who are.", identity=identity
        )
    theirs = {identity, *(account.identity for account in people.linked(db, identity))}
    people.set_departed(db, theirs, False)
    tables.remove(db, [row for row in tables.every_handle(db) if not row.present and row.handle in theirs])
    reconcile(db)


def reconcile(db: Db) -> None:
    """Links each person's accounts, and gives them the groups of every directory that lists the person."""
    wanted: dict[tuple[str, str], set[str]] = defaultdict(set)
    for person in _people(db, tables.every_handle(db)):
        _link(db, sorted(person.identities))
        for row in person.rows:
            for identity in person.identities if row.groups else ():
                wanted[identity, GIVER + row.directory].update(row.groups)
    held = {
        (account.identity, giver): set(groups)
        for account in people.with_grants(db)
        for giver, groups in (account.granted or {}).items()
        if giver.startswith(GIVER)
    }
    for identity, giver in {*held, *wanted}:
        if held.get((identity, giver)) != wanted.get((identity, giver)):
            people.grant(db, identity, giver, sorted(wanted.get((identity, giver), ())))


def _rows(directory: str, members: Mapping[str, Member], groups: Mapping[str, set[str]]) -> set[Handle]:
    rows = {
        Handle(directory, key, handle, tuple(sorted(groups[key])), True)
        for key, member in members.items()
        for handle in (*member.identities, *(MAILTO + email.strip().lower() for email in member.emails))
    }
    # An address that two people share, such as a team's, says nothing of who somebody is.
    holders = Counter(row.handle for row in rows)
    return {row for row in rows if holders[row.handle] == 1}


def _shut_out(db: Db, directory: str, left: Collection[str], stored: Iterable[Handle]) -> set[Handle]:
    gone = set()
    for person in _people(db, stored) if left else ():
        for member in {row.member for row in person.rows if row.directory == directory and row.member in left}:
            theirs = person.identities | {a.identity for each in person.identities for a in people.linked(db, each)}
            access.shut_out(db, theirs)
            gone |= {Handle(directory, member, identity, (), False) for identity in theirs}
    return gone


def _left_elsewhere(row: Handle, stored: Iterable[Handle]) -> bool:
    return any(
        not other.present and other.handle == row.handle and other.directory != row.directory for other in stored
    )


def _part(db: Db, old: Iterable[Handle], new: Iterable[Handle], left: Collection[str]) -> None:
    """What a member no longer has may pass to somebody else, who must not become the same person."""
    kept = {(row.member, row.handle) for row in new if row.present}
    for row in old:
        if (row.member, row.handle) in kept:
            continue
        if row.handle.startswith(MAILTO):
            accounts.forget_emails(db, [row.handle.removeprefix(MAILTO)])
        elif row.member not in left:
            linking.unlink(db, row.handle)


def _people(db: Db, rows: Iterable[Handle]) -> list[_Person]:
    """A leaver's accounts join nobody, even if their name is given to a newcomer."""
    departed = set(people.departed(db))
    of_console = {access.identity_of(each.name): each for each in accounts.page(db)}
    by_email = {MAILTO + each.email: identity for identity, each in of_console.items() if each.email}

    def is_vouched_for(handle: str) -> bool:
        # The name of an account with no password may have been chosen by its user, at a sign-on provider.
        by_name = not handle.startswith(f"{WEB_CHANNEL}:") or bool(handle in of_console and of_console[handle].password)
        return by_name and handle not in departed

    by_member: dict[tuple[str, str], list[Handle]] = defaultdict(list)
    by_handle: dict[str, list[Handle]] = defaultdict(list)
    for row in rows:
        if row.present and is_vouched_for(row.handle):
            by_member[row.directory, row.member].append(row)
            by_handle[row.handle].append(row)
    found = []
    while by_member:
        person = _Person(by_member.popitem()[1])
        # The list grows as other directories' members are found to share a handle.
        for row in person.rows:
            for other in by_handle.pop(row.handle, ()):
                person.rows += by_member.pop((other.directory, other.member), ())
        named = {by_email.get(row.handle, row.handle) for row in person.rows}
        person.identities = {each for each in named if not each.startswith(MAILTO)} - departed
        found.append(person)
    return found


def _link(db: Db, identities: list[str]) -> None:
    if len(identities) > 1:
        linked = {account.identity for account in people.linked(db, identities[0])}
        for other in identities[1:]:
            if other not in linked:
                people.link(db, identities[0], other)
