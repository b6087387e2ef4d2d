"""Who has a question: claiming it, assigning it, and passing it to another team. The caller owns the transaction."""

from dataclasses import replace
from functools import partial
from uuid import uuid4

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import notice, notify_deciders, people_in
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.language import Language
from yizhan.core.readers import Audience, Person, groups_audience
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.plugin import Db, Phrase, Problem, escape
from yizhan.plugins.handoff import repository
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.repository import request_of, team_of

NOT_OPEN = Phrase("Question {n} is no longer open.")
HAS_IT = Phrase("{name} has question {n} already. To take it over, assign it to yourself: /assign {n} me")
WHICH_PERSON = Phrase("Name one of its team: {choices}.")
WHICH_TEAM = Phrase("Name another team: {choices}.")
NO_OTHER_TEAM = Phrase("There is no other team. An owner can add one in the console, under Helpdesk.")
EMPTY_TEAM = Phrase("Nobody is in {team}, so the question stays where it is.")
ASSIGNED = Phrase("{name} has question {n} now.")
RELEASED = Phrase("Nobody has question {n} now.")
YOURS = Phrase("{name} has assigned this to you.")
PASSED = Phrase("Question {n} is with {team} now.")
PASSED_TO_YOU = Phrase("{name} has passed this to {team}.")

_ME, _NOBODY = ("me", "我"), ("nobody", "无人")


class Refused(Problem):
    """Nothing was changed. Its slots are plain text."""

    def __init__(self, phrase: Phrase, **slots: object) -> None:
        super().__init__(phrase.filled(**slots))
        self.markdown = phrase.filled(**{name: escape(str(value)) for name, value in slots.items()})


def assignee_of(db: Db, settings: Settings, handoff: Approval) -> Person | None:
    """Somebody who has left its team has it no longer."""
    identity = request_of(handoff).assignee
    person = _person(db, settings, identity) if identity else None
    return person if person and approval_service.may_decide(person, handoff) else None


def candidates(db: Db, settings: Settings, handoff: Approval) -> list[Person]:
    """Those who may read it, each once however many accounts they have."""
    people: dict[frozenset[str], Person] = {}
    for each in people_in(db, settings, handoff.approvers, owners=False):
        people.setdefault(each.identities, _person(db, settings, each.identity))
    return list(people.values())


def other_teams(settings: Settings, handoff: Approval) -> list[str]:
    return [team for team in settings.section(HandoffSettings).team_names if team != team_of(handoff)]


def claim(db: Db, settings: Settings, handoff: Approval, by: Person, now: float) -> Phrase:
    """Of two who claim at once, the second is told who was first. Like the next two, it returns what to tell `by`."""
    _check_open(handoff, now)
    if (holder := assignee_of(db, settings, handoff)) and holder.identity not in by.identities:
        raise Refused(HAS_IT, name=holder.name, n=handoff.number)
    return assign(db, settings, handoff, by, "me", now)


def assign(db: Db, settings: Settings, handoff: Approval, by: Person, whom: str, now: float) -> Phrase:
    """`whom` is a name, an identity, `me` or `nobody`."""
    _check_open(handoff, now)
    person, before = _named(db, settings, handoff, by, whom), assignee_of(db, settings, handoff)
    said = (ASSIGNED if person else RELEASED).filled(name=escape(person.name) if person else "", n=handoff.number)
    if (person and person.identities) == (before and before.identities):
        return said
    handoff = _change(db, handoff, assignee=person.identity if person else "")
    cause = f"assigned:{uuid4().hex}"
    if person and person.identity not in by.identities:
        # Under the same cause as below, so that they get this message alone.
        show(db, settings, handoff, person.audience, YOURS.filled(name=escape(by.name)), now, cause=cause)
    buttons = partial(repository.claim_buttons, handoff)
    notify_deciders(db, settings, handoff, said.say, now, cause=cause, but=by.identity, buttons=buttons)
    repository.announce(db, settings, handoff, "assigned", now)
    return said


def pass_on(db: Db, settings: Settings, handoff: Approval, by: Person, name: str, now: float) -> Phrase:
    """The old team can no longer read or answer it. The time that its asker was promised stays."""
    _check_open(handoff, now)
    choices = other_teams(settings, handoff)
    team = name if name in choices else next((each for each in choices if each.casefold() == name.casefold()), None)
    if team is None:
        raise Refused(WHICH_TEAM if choices else NO_OTHER_TEAM, choices=", ".join(choices))
    readers, request = groups_audience([team]), request_of(handoff)
    if not people_in(db, settings, readers, owners=False):
        raise Refused(EMPTY_TEAM, team=team)
    approvals.set_approvers(db, handoff.id, readers)
    due = request.due or repository.due_time(settings, team, request, now)
    passed = _change(db, replace(handoff, approvers=readers), team=team, among_teams=True, assignee="", due=due)
    said, cause = PASSED.filled(n=handoff.number, team=escape(team)), f"passed:{uuid4().hex}"
    show(db, settings, passed, readers, PASSED_TO_YOU.filled(name=escape(by.name), team=escape(team)), now, cause=cause)
    notify_deciders(db, settings, handoff, said.say, now, cause=cause, but=by.identity)
    repository.watch_target(db, settings, passed, now)
    was_sent = repository.is_sent_out(settings, handoff)
    repository.announce(db, settings, handoff if was_sent else passed, "passed" if was_sent else "opened", now)
    return said


def show(
    db: Db, settings: Settings, handoff: Approval, to: Audience, heading: Phrase, now: float, *, cause: str
) -> list[str]:
    """Sends the question again, to people whom the caller knows may read it. Returns who was told."""

    def say(language: Language) -> str:
        # Erasing the asker finds these messages by the notice in them.
        return f"{heading.say(language)}\n\n{notice(handoff, language)}"

    buttons = partial(repository.claim_buttons, handoff)
    return notify_deciders(db, settings, replace(handoff, approvers=to), say, now, cause=cause, buttons=buttons)


def _check_open(handoff: Approval, now: float) -> None:
    if handoff.state != "pending" or now >= handoff.expires:
        raise Refused(NOT_OPEN, n=handoff.number)


def _change(db: Db, handoff: Approval, **changes: object) -> Approval:
    arguments = vars(request_of(handoff)) | changes
    approvals.set_arguments(db, handoff.id, arguments)
    db.signal(approval_service.CHANGED, str(handoff.id))
    return replace(handoff, arguments=arguments)


def _person(db: Db, settings: Settings, identity: str) -> Person:
    return person_of(db, settings, identity, chats.get(db, identity).name)


def _named(db: Db, settings: Settings, handoff: Approval, by: Person, whom: str) -> Person | None:
    wanted = whom.removeprefix("@").casefold()
    if wanted in (*_ME, *_NOBODY):
        return by if wanted in _ME else None
    people = candidates(db, settings, handoff)
    found = [each for each in people if whom in each.identities or wanted == each.name.casefold()]
    if len(found) != 1:
        choices = [*(f"{each.name} ({each.identity})" for each in found or people), "me", "nobody"]
        raise Refused(WHICH_PERSON, choices=", ".join(choices))
    return found[0]
