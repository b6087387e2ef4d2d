"""The block and allow lists: applying them to a turn, and changing them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from yizhan.config.settings import BUILT_IN_CHANNELS, CurrentSettings, Settings
from yizhan.core.language import Language
from yizhan.core.readers import Person
from yizhan.core.verdict import Verdict
from yizhan.identity.end_users import account_of
from yizhan.pipeline.intents import words_of
from yizhan.plugin import Db, Phrase, Problem, Turn
from yizhan.plugins.rules.config import ScreeningSettings
from yizhan.plugins.rules.list_matching import admitted, barred
from yizhan.plugins.rules.tables import blocks
from yizhan.plugins.rules.tables.blocks import Listing
from yizhan.privacy.known_people import StoreOf, as_stored, matches_somebody, space_of, unmatched
from yizhan.search.terms import normalise

KINDS = ("person", "chat", "keyword")
UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800, "分钟": 60, "小时": 3600, "天": 86400, "周": 604800}
DURATION = rf"([1-9]\d{{0,3}})\s*({'|'.join(UNITS)})"
UNMATCHED = Phrase("matches nobody so far: check the id")


@dataclass(frozen=True)
class CheckedListing(Listing):
    unmatched: bool = False
    """It names no account, and no person or chat that has written, so it has no effect yet."""


def configured(settings: Settings, now: float) -> Iterator[Listing]:
    for blocked, entries in (
        (True, settings.section(ScreeningSettings).block),
        (False, settings.section(ScreeningSettings).allow),
    ):
        for entry in entries:
            end = entry.until
            until = end.replace(tzinfo=end.tzinfo or settings.zone).timestamp() if end else None
            if until is None or now < until:
                kind = "person" if entry.person else "chat" if entry.chat else "keyword"
                yield Listing(kind, getattr(entry, kind), blocked, until)


def in_force(db: Db, settings: Settings, turn: Turn) -> list[Listing]:
    return [*configured(settings, turn.now), *blocks.about(db, _listed_as(turn).identities, turn.chat.id, turn.now)]


def _listed_as(turn: Turn) -> Person:
    """A block on an account covers its end users."""
    asker, account = turn.asker, account_of(turn.asker.identity)
    return asker if account == asker.identity else replace(asker, identities=asker.identities | {account})


def filter_lists(settings: CurrentSettings, db: Db, turn: Turn) -> Verdict | None:
    if listings := in_force(db, settings(), turn):
        return barred(listings, _listed_as(turn), turn.chat.id, turn.text, normalise, command=turn.command is not None)
    return None


def allows(settings: CurrentSettings, db: Db, turn: Turn) -> bool:
    return admitted(in_force(db, settings(), turn), turn.asker, turn.chat.id)


def new_listing(
    settings: Settings, kind: str, subject: str, duration: str | None, now: float, *, blocked: bool
) -> Listing:
    subject = subject_of(kind, subject)
    channel, _, name = subject.partition(":")
    if kind != "keyword" and not (name and (channel in BUILT_IN_CHANNELS or settings.channel(channel))):
        raise Problem(
            "{subject!r} is not a {kind} on any channel.",
            next_step="Write <channel id>:<platform id>, such as tg:42.",
            subject=subject,
            kind=kind,
        )
    if kind != "keyword" and (name == "*" or " " in name):
        raise Problem(
            "{subject!r} is not one {kind}.",
            next_step="Give one id, and any time as 30m, 2h, 7d or 1w.",
            subject=subject,
            kind=kind,
        )
    if kind == "keyword" and not words_of(subject):
        raise Problem("A keyword needs a letter or a digit.", next_step="Give a word or a phrase.")
    if duration is None:
        return Listing(kind, subject, blocked)
    if not (found := re.fullmatch(DURATION, duration.strip().lower())):
        raise Problem(
            "{duration!r} is not a length of time.", next_step="Write it as 30m, 2h, 7d or 1w.", duration=duration
        )
    return Listing(kind, subject, blocked, now + int(found[1]) * UNITS[found[2]])


def subject_of(kind: str, typed: str) -> str:
    if kind not in KINDS:
        raise Problem("There is no list of {kind!r}.", next_step="Use person, chat or keyword.", kind=kind)
    return " ".join((typed.casefold() if kind == "keyword" else typed).split())


def add(db: Db, listing: Listing, now: float) -> CheckedListing:
    if listing.kind != "keyword":
        listing = replace(listing, subject=as_stored(db, listing.subject))
    blocks.put(db, listing, now)
    return check(db, listing)


def check(db: Db, listing: Listing) -> CheckedListing:
    nobody = listing.kind != "keyword" and not matches_somebody(db, listing.subject)
    return CheckedListing(**vars(listing), unmatched=nobody)


async def check_configured(settings: Settings, now: float, store_of: StoreOf) -> list[CheckedListing]:
    every = list(configured(settings, now))
    nobody = await unmatched((each.subject for each in every if each.kind != "keyword"), settings, store_of)
    return [CheckedListing(**vars(each), unmatched=each.subject in nobody) for each in every]


def check_all(db: Db, settings: Settings, space: str, now: float, most: int) -> list[CheckedListing]:
    """Those of the config that can apply in this space, then the stored ones."""
    every = configured(settings, now)
    here = (each for each in every if each.kind == "keyword" or space_of(settings, each.subject) == space)
    return [check(db, each) for each in (*here, *blocks.page(db, now, most=most))]


def unlist(db: Db, kind: str, typed: str) -> Listing | None:
    """Removes the block if there is one, else the allowance, and returns which."""
    subject = subject_of(kind, typed)
    for written in (subject, as_stored(db, subject)):
        for blocked in (True, False):
            if blocks.remove(db, kind, written, blocked=blocked):
                return Listing(kind, written, blocked)
    return None


_LISTED = {
    (True, "person"): Phrase("block person {subject}", context="audit log"),
    (True, "chat"): Phrase("block chat {subject}", context="audit log"),
    (True, "keyword"): Phrase("block keyword {subject}", context="audit log"),
    (False, "person"): Phrase("allow person {subject}", context="audit log"),
    (False, "chat"): Phrase("allow chat {subject}", context="audit log"),
    (False, "keyword"): Phrase("allow keyword {subject}", context="audit log"),
}


def describe(listing: Listing, settings: Settings, language: Language = "en") -> str:
    ends = f" (→ {datetime.fromtimestamp(listing.until, settings.zone):%F %R})" if listing.until else ""
    doubt = f" ({UNMATCHED.say(language)})" if isinstance(listing, CheckedListing) and listing.unmatched else ""
    return _LISTED[listing.blocked, listing.kind].say(language, subject=f"{listing.subject}{ends}{doubt}")
