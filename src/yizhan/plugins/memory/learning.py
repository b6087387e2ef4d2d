"""How facts come and go: repetition strengthens, a correction supersedes, and what is never used fades."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from yizhan.core.clock import DAY
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience, Person
from yizhan.identity.tables.chats import Chat
from yizhan.jobs import work as jobs
from yizhan.plugin import Db, Job
from yizhan.plugins.memory.claims import Claim
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.memory.tables.facts import Fact

FADED_AT_ONCE = 200


@frozen
class Source:
    person: Person
    chat: Chat
    at: float
    message: int | None = None

    @property
    def audience(self) -> Audience:
        """What someone says in a group is known to that group, and to them wherever they ask."""
        return self.chat.audience | self.person.audience


@frozen
class ExpireFacts(jobs.JobSpec):
    kind = "fade"

    @property
    def queue(self) -> jobs.Queue:
        return "memory"

    @property
    def key(self) -> str:
        return "facts"


def learn(
    db: Db,
    claim: Claim,
    source: Source,
    *,
    fade_days: float | None = None,
    core: bool = False,
    replaces: Sequence[Fact] = (),
) -> None:
    """`fade_days` is for an inferred fact. Without it the fact is pinned."""
    known = facts.in_slot(db, source.person.identities, claim.slot)
    if fade_days is None:
        theirs = facts.of_people(db, source.person.identities)
        known += [f for f in theirs if f not in known and (_agrees(f, claim) or claim.replaces(Claim.of(f)))]
    if source.message and any(fact.message == source.message and _agrees(fact, claim) for fact in known):
        return
    current = [fact for fact in known if fact.until is None]
    rivals = [fact for fact in (*current, *replaces) if not _agrees(fact, claim)]
    # A batch is digested some minutes late, by when the person may have corrected it.
    outdated = min((fact.since for fact in rivals if fact.since > source.at), default=None)
    if outdated is None:
        facts.supersede(db, rivals, source.at)
    core = core or (fade_days is None and claim.belongs_in_profile)
    same = next((fact for fact in current if _agrees(fact, claim) and source.audience <= fact.audience), None)
    if same:
        facts.strengthen(db, replace(_stronger(same, source.at, fade_days), core=core or same.core))
        return
    new = Fact(
        owner=source.person.identity,
        chat=source.chat.id,
        message=source.message,
        audience=source.audience,
        # A fact is forgotten together with its earlier values, which are found by their slot.
        slot=rivals[0].slot if rivals and fade_days is None else claim.slot,
        core=core,
        since=source.at,
        used=source.at,
        fades=None if fade_days is None else source.at + fade_days * DAY,
        until=outdated,
        **vars(claim),
    )
    facts.add(db, new, source.person.name)


def unlearn(db: Db, fact: Fact, person: Person) -> None:
    """What it superseded is current again, unless it has been superseded itself."""
    replaced = [old for old in facts.of_people(db, person.identities) if old.until == fact.since and old.id != fact.id]
    facts.remove(db, [fact, *replaced])
    for old in replaced:
        facts.add(db, replace(old, until=fact.until), person.name)


def note_use(db: Db, entries: Iterable[int], now: float, fade_days: float) -> None:
    """Once a day at most, so that one long conversation does not count as many uses."""
    for fact in facts.of_entries(db, list(entries)):
        if fact.fades is not None and now - fact.used >= DAY:
            facts.strengthen(db, _stronger(fact, now, fade_days))


def schedule_expiry(db: Db, now: float) -> None:
    if (due := facts.next_expiry(db)) is not None:
        jobs.add(db, ExpireFacts(), now, due=max(due, now))


async def expire_facts(job: Job[ExpireFacts], now: float) -> None:
    def remove_faded(db: Db) -> None:
        facts.remove(db, facts.expired(db, now, FADED_AT_ONCE))
        schedule_expiry(db, now)

    await job.finish(remove_faded)


def _stronger(fact: Fact, now: float, fade_days: float | None) -> Fact:
    """Retention decays as exp(-t / strength), so the time that it takes to reach a fixed floor grows with strength."""
    strength, used = fact.strength + 1, max(now, fact.used)
    fades = None if fade_days is None or fact.fades is None else used + strength * fade_days * DAY
    return replace(fact, strength=strength, used=used, fades=fades)


def _agrees(fact: Fact, claim: Claim) -> bool:
    return claim.repeats(Claim.of(fact))
