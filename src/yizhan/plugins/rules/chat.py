"""`/block`, `/allow` and `/unlist`, for owners."""

import re
from functools import partial

from yizhan.config.settings import CurrentSettings
from yizhan.core.readers import Person
from yizhan.pipeline.commands.dispatch import transactional
from yizhan.pipeline.turn import CommandRefused
from yizhan.plugin import Command, Db, Outcome, Phrase, Problem, Turn, answered, escape
from yizhan.plugins.rules import lists
from yizhan.privacy.known_people import space_of

MOST_SHOWN = 100

OWNERS_ONLY = Phrase("Only an owner can change these lists.")
USAGE = Phrase(
    "Write it as /block person tg:42 2h, /allow chat tg:-100 or /unlist keyword casino. The time is optional."
)
ADDED = Phrase("Added: {entry}")
REMOVED = Phrase("Removed: {entry}")
NOT_LISTED = Phrase("No command has listed that. An entry in config.yaml is removed there.")
EMPTY = Phrase("The lists are empty.")
CHANGED = answered("lists_changed", Phrase("an owner changed the block and allow lists"))

LISTS_SHOWN = answered("lists_shown", Phrase("an owner asked for the lists"))


def list_commands(settings: CurrentSettings) -> list[Command]:
    def owners(person: Person) -> bool:
        return person.owner

    block = Phrase("block a person, chat or keyword, or show the lists")
    allow = Phrase("let a person or chat in, or spare a phrase")
    unlist = Phrase("undo /block or /allow")
    return [
        transactional("block", block, partial(_add, settings, blocked=True), owners),
        transactional("allow", allow, partial(_add, settings, blocked=False), owners),
        transactional("unlist", unlist, partial(_remove, settings), owners),
    ]


def _add(settings: CurrentSettings, db: Db, turn: Turn, typed: str, *, blocked: bool) -> Outcome:
    if not typed and turn.asker.owner:
        every = lists.check_all(db, settings(), space_of(settings(), turn.chat.id), turn.now, MOST_SHOWN)
        shown = "\n".join(f"- {escape(lists.describe(each, settings(), turn.language))}" for each in every)
        text = f"{shown or EMPTY.say(turn.language)}\n\n{USAGE.say(turn.language)}"
        return Outcome(LISTS_SHOWN, text, audiences=(turn.asker.audience,))
    timed = re.search(rf"\s+(?:for\s+)?({lists.DURATION})$", typed, re.IGNORECASE)
    kind, subject = _target(turn, typed[: timed.start()] if timed else typed)
    try:
        listing = lists.new_listing(settings(), kind, subject, timed[1] if timed else None, turn.now, blocked=blocked)
    except Problem as problem:
        raise CommandRefused(escape(problem.phrase.say(turn.language))) from None
    entry = lists.describe(lists.add(db, listing, turn.now), settings(), turn.language)
    return Outcome(CHANGED, ADDED.say(turn.language, entry=escape(entry)))


def _remove(settings: CurrentSettings, db: Db, turn: Turn, typed: str) -> Outcome:
    if not (listing := lists.unlist(db, *_target(turn, typed))):
        raise CommandRefused(NOT_LISTED.say(turn.language))
    return Outcome(
        CHANGED, REMOVED.say(turn.language, entry=escape(lists.describe(listing, settings(), turn.language)))
    )


def _target(turn: Turn, typed: str) -> tuple[str, str]:
    """`chat` alone is this chat, and an id alone is on this channel."""
    if not turn.asker.owner:
        raise CommandRefused(OWNERS_ONLY.say(turn.language))
    first, _, subject = " ".join(typed.split()).partition(" ")
    kind = first.lower()
    subject = subject or (turn.chat.id if kind == "chat" else "")
    if kind not in lists.KINDS or not subject:
        raise CommandRefused(USAGE.say(turn.language))
    return kind, subject if kind == "keyword" or ":" in subject else f"{turn.chat.channel}:{subject}"
