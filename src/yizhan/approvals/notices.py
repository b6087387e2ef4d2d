"""Tells approvers, each in their own direct chat."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from yizhan.approvals.service import may_decide
from yizhan.approvals.tables import Approval
from yizhan.config.settings import TERMINAL_CHANNEL, Settings
from yizhan.core.events import Button
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.readers import Audience, Person
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.identity.directory import accounts_by_person, members_of, person_of
from yizhan.identity.tables import chats
from yizhan.identity.tables.people import stored_owners
from yizhan.pipeline import outbox

LONGEST_QUOTED = 2000
LONGEST_EXCERPT = 80
HANDED = Phrase("I have passed your question to a colleague, and will bring you the answer.")
APPROVAL = Phrase("**Approval {n}**\n\n{shown}\n\nReply /approve {n} or /reject {n}.")
BY_KIND = {
    "draft": Phrase(
        "**Draft {n}**\n\n{shown}\n\nReply /approve {n} to send it, /approve {n} with your own text, or /reject {n}."
    ),
    "handoff": Phrase("**Question {n}**\n\n{shown}\n\nReply /answer {n} with your answer, or /close {n}."),
}
APPROVE, REJECT = Phrase("Approve"), Phrase("Reject")

log = logging.getLogger(__name__)


def notice(approval: Approval, language: Language) -> str:
    return BY_KIND.get(approval.kind, APPROVAL).say(language, n=approval.number, shown=approval.shown_in(language))


def buttons_for(approval: Approval, language: Language) -> tuple[Button, ...]:
    """A question has none, since its answer has to be written."""
    if approval.series != "approval":
        return ()
    number = approval.number
    return Button(APPROVE.say(language), f"/approve {number}"), Button(REJECT.say(language), f"/reject {number}")


def people_in(db: Db, settings: Settings, audience: Audience, *, owners: bool) -> list[Person]:
    """Each account that the audience names, in the config's order."""
    named: list[str] = []
    for kind, _, name in sorted(label.partition(":") for label in audience):
        named += members_of(db, settings, name) if kind == "group" else [name] if kind == "person" else []
    if owners:
        named += [*settings.people.owners, *stored_owners(db)]
    return [person_of(db, settings, identity) for identity in dict.fromkeys(named)]


def notify_approvers(
    db: Db,
    settings: Settings,
    approval: Approval,
    now: float,
    buttons: Callable[[Language], Sequence[Button]] | None = None,
) -> list[str]:
    """Safe to repeat. Returns who was told: nobody, if no approver may read it, and then it can only expire."""
    say, buttons = partial(notice, approval), buttons or partial(buttons_for, approval)
    told = notify_deciders(db, settings, approval, say, now, cause=f"approval:{approval.id}", buttons=buttons)
    if not told:
        log.warning(
            "Nobody could be told of the %s numbered %d. Add someone who may read it to its approvers.",
            approval.kind,
            approval.number,
        )
    return told


def notify_deciders(
    db: Db,
    settings: Settings,
    approval: Approval,
    say: Callable[[Language], str],
    now: float,
    *,
    cause: str,
    but: str = "",
    buttons: Callable[[Language], Sequence[Button]] = lambda _: (),
) -> list[str]:
    """A person with linked accounts is told on the first that can be reached. `but` is someone to leave out.

    An owner hears of a handoff only if they are named, though they may answer any.
    """
    owners = approval.owners and approval.series != "handoff"
    people = people_in(db, settings, approval.approvers, owners=owners)
    if owners and approval.asker.startswith(f"{TERMINAL_CHANNEL}:"):
        # Whoever is at the terminal is an owner whom the config need not name.
        people.append(person_of(db, settings, approval.asker))
    accounts = accounts_by_person(
        person for person in people if may_decide(person, approval) and but not in person.identities
    )
    provenance = Provenance(audiences=frozenset(approval.needs))
    for first, *others in accounts:
        language = chats.get(db, first).language or chats.get(db, approval.chat).language or settings.language
        if posted := outbox.post(
            db,
            first,
            say(language),
            now,
            cause=cause,
            buttons=buttons(language),
            provenance=provenance,
            fallbacks=others,
        ):
            # An asker's words must never enter a prompt that has an approver's tools.
            outbox.keep_out_of_prompts(db, posted)
    return [first for first, *_ in accounts]


def quotation(text: str) -> str:
    """Set apart, so that what an asker wrote cannot pass for what we say."""
    shown = text[:LONGEST_QUOTED] + "…" * (len(text) > LONGEST_QUOTED)
    return "\n".join(f"> {line}" for line in escape(shown).splitlines())


def excerpt(text: str) -> str:
    """Enough of a question to remind its asker which is meant, as Markdown."""
    short = " ".join(text.split())
    return escape(short[:LONGEST_EXCERPT] + "…" * (len(short) > LONGEST_EXCERPT))


def describe_asker(db: Db, chat_id: str, identity: str, name: str) -> str:
    chat = chats.get(db, chat_id)
    return escape(" ".join(f"{name} ({identity}){f' · {chat.name or chat.id}' * chat.is_group}".split()))
