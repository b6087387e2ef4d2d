"""People's own skills. Every function runs inside the caller's transaction, and returns what to tell them."""

import re
from dataclasses import replace
from typing import ClassVar

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import notify_approvers
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.pipeline import outbox
from yizhan.plugin import Db, JobSpec, Phrase, Turn, escape
from yizhan.plugins.skills import tables
from yizhan.plugins.skills.format import LONGEST_DESCRIPTION, is_name, keep
from yizhan.plugins.skills.tables import INSTALLED, Skill
from yizhan.tools.access import named

MOST_EACH = 50
LONGEST_INSTRUCTIONS = 8000

BAD_NAME = Phrase("A name is lower-case letters, digits and hyphens, as in weekly-report.")
BAD_LENGTH = Phrase(
    "Say when to use it, in up to {description} characters, and give its instructions, in up to {instructions}."
)
TOO_MANY = Phrase("You have {most} skills. Delete one first.")
NOT_YOURS = Phrase("You have no skill called {name}. /skill lists them.")
SAVED = Phrase("{name} is saved, for you alone. /skill publish {name} shares it.")
TAKEN = Phrase("A published skill is already called {name}. Save yours under another name.")
PUBLISHED = Phrase("{name} is published, for everyone.")
NOT_PUBLISHED = Phrase("{name} was not published: it was not approved, or has changed since.")
WAITING = Phrase("{name} will be published once it is approved (number {n}).")
NO_APPROVER = Phrase("Publishing needs approval, and there is no owner to give it.")
REQUEST = Phrase("{who} would publish the skill **{name}**, which I would then follow in everyone's chats:\n\n{text}")
CHANGED = {
    "enable": Phrase("{name} is enabled."),
    "disable": Phrase("{name} is disabled."),
    "delete": Phrase("{name} is deleted."),
}


class Declined(Exception):
    """Its text is the reply."""


@frozen
class Publish(JobSpec):
    kind: ClassVar[str] = "publish_skill"
    approval: int


def save(db: Db, turn: Turn, written: Skill) -> str:
    """An edit makes it private again, since what was approved was the text as it stood."""
    language, theirs = turn.language, tables.by_authors(db, turn.asker.identities)
    if not is_name(written.name):
        raise Declined(BAD_NAME.say(language))
    if not (
        0 < len(written.description) <= LONGEST_DESCRIPTION and 0 < len(written.instructions) <= LONGEST_INSTRUCTIONS
    ):
        raise Declined(BAD_LENGTH.say(language, description=LONGEST_DESCRIPTION, instructions=LONGEST_INSTRUCTIONS))
    held = next((skill for skill in theirs if skill.name == written.name), None)
    if held is None and len(theirs) >= MOST_EACH:
        raise Declined(TOO_MANY.say(language, most=MOST_EACH))
    keep(db, replace(written, author=held.author if held else turn.asker.identity, published=False), turn.now)
    return SAVED.say(language, name=written.name)


def change(db: Db, turn: Turn, name: str, action: str) -> str:
    """Owners may also switch anyone's published skill off and on."""
    skill = _own(db, turn, name, or_published=turn.asker.owner and action != "delete")
    if action == "delete":
        tables.remove(db, skill)
    else:
        # It is unpublished too, or its author could simply undo what the owner did.
        overruled = action == "disable" and skill.author not in (INSTALLED, *turn.asker.identities)
        keep(db, replace(skill, enabled=action == "enable", published=skill.published and not overruled), turn.now)
    return CHANGED[action].say(turn.language, name=escape(name))


def publish(db: Db, settings: Settings, turn: Turn, name: str) -> str:
    """A published skill steers everyone's turns, an owner's too. So anyone else's must be approved first."""
    skill, asker = _own(db, turn, name), turn.asker
    if _is_taken(db, skill):
        raise Declined(TAKEN.say(turn.language, name=name))
    if asker.owner:
        keep(db, replace(skill, published=True, enabled=True), turn.now)
        return PUBLISHED.say(turn.language, name=name)
    text = as_written(skill)
    for earlier in approvals.asked_by(db, asker.identities):
        if (earlier.kind, earlier.state, earlier.arguments.get("name")) == ("skill", "pending", name):
            if earlier.arguments["text"] == text:
                return WAITING.say(turn.language, name=name, n=earlier.number)
            approval_service.withdraw(db, earlier.id, turn.now)
    request = approval_service.ApprovalRequest(
        "skill",
        f"skill:{skill.id}:{turn.key}",
        turn.chat.id,
        asker.identity,
        REQUEST.filled(who=escape(f"{asker.name} ({asker.identity})"), name=name, text=text).say,
        {"author": skill.author, "name": name, "text": text, "language": turn.language},
        named(settings.tools.approvers),
    )
    approval = approval_service.open_approval(db, settings, request, Publish, turn.now)
    if not notify_approvers(db, settings, approval, turn.now):
        approval_service.withdraw(db, approval.id, turn.now)
        return NO_APPROVER.say(turn.language)
    return WAITING.say(turn.language, name=name, n=approval.number)


def settle_publishing(db: Db, work: Publish, now: float) -> None:
    approval = approvals.get(db, work.approval)
    if approval is None or approval.state == "withdrawn":
        return
    asked, told = approval.arguments, NOT_PUBLISHED
    skill = tables.get(db, asked["author"], asked["name"])
    if approval.state == "approved" and skill and as_written(skill) == asked["text"]:
        told = TAKEN if _is_taken(db, skill) else PUBLISHED
        if told is PUBLISHED:
            keep(db, replace(skill, published=True, enabled=True), now)
    language: Language = asked["language"]
    outbox.post(db, approval.asker, told.say(language, name=asked["name"]), now, cause=f"skill:{approval.id}")


def as_written(skill: Skill) -> str:
    """All that decides when it is used and what it does, in a code block, with invisible characters spelt out."""
    triggers = [f"{key}: {', '.join(words)}" for key in ("keywords", "intents") if (words := getattr(skill, key))]
    ranking = ["composable"] * skill.composable + [f"weight: {skill.weight:g}"] * (skill.weight != 1)
    text = "\n".join([skill.description, *triggers, *ranking, "", skill.instructions])
    text = "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _own(db: Db, turn: Turn, name: str, *, or_published: bool = False) -> Skill:
    for skill in tables.visible_to(db, turn.asker.identities):
        if skill.name == name and (or_published or skill.author in turn.asker.identities):
            return skill
    raise Declined(NOT_YOURS.say(turn.language, name=escape(name[:80])))


def _is_taken(db: Db, skill: Skill) -> bool:
    return any(other.name == skill.name and other.id != skill.id for other in tables.visible_to(db, ()))
