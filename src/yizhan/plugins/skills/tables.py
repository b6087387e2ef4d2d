"""Skills: those that people wrote in chat, and those parsed from the skills folder."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Boolean, Column, Double, Index, Text, bindparam, delete, insert, or_, select, update

from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE, Audience, person_audience
from yizhan.db.columns import Id, JsonText
from yizhan.db.connection import Row
from yizhan.plugin import Db, table
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

COLLECTION = "skills"
"""Their instructions, as a model is shown them."""
CARDS = "skill_cards"
"""Their names and descriptions, which are all that is searched. In both, an entry's parent is the skill's id."""
INSTALLED = ""
"""The author of a skill from the folder."""

skills = table(
    "skills",
    Column("id", Id, primary_key=True),
    Column("author", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("instructions", Text, nullable=False),
    Column("keywords", JsonText, nullable=False),
    Column("intents", JsonText, nullable=False),
    Column("composable", Boolean, nullable=False),
    Column("weight", Double, nullable=False),
    Column("scripts", JsonText, nullable=False),
    Column("published", Boolean, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Index(None, "author", "name", unique=True),
    Index(None, "published", "name"),
    person="author",
    rewind="kept",
    setup=True,
    entry_parents={COLLECTION: "{id}", CARDS: "{id}"},
)


@frozen
class Skill:
    name: str
    description: str = ""
    instructions: str = ""
    keywords: tuple[str, ...] = ()
    intents: tuple[str, ...] = ()
    composable: bool = False
    weight: float = 1.0
    scripts: tuple[str, ...] = ()
    """Names of files in its `scripts` folder."""
    author: str = INSTALLED
    published: bool = False
    enabled: bool = True
    fingerprint: str = ""
    """Changes when its folder does."""
    problem: str = ""
    """Why its folder could not be read."""
    id: int = 0

    @property
    def audience(self) -> Audience:
        return EVERYONE if self.published else person_audience(self.author)

    @property
    def in_use(self) -> bool:
        return self.enabled and not self.problem

    @property
    def card(self) -> str:
        return "\n".join([self.name.replace("-", " "), self.description, *self.keywords])


_ADD = insert(skills).returning(skills.c.id)
_NAMED = select(skills).where(skills.c.author == bindparam("author"), skills.c.name == bindparam("name"))
_ANY = select(entries.collections.c.size).where(entries.collections.c.name == bindparam("collection"))


def put(db: Db, skill: Skill, shown: str, now: float) -> Skill:
    """Adds or replaces it. Its entries are made anew, so what was shown before leaves every prompt."""
    values = {name: value for name, value in vars(skill).items() if name != "id"}
    if held := get(db, skill.author, skill.name):
        _withdraw(db, held)
        db.run(update(skills).where(skills.c.id == held.id).values(values))
    skill = replace(skill, id=held.id if held else db.value(_ADD, **values))
    for collection, text in ((COLLECTION, shown), (CARDS, skill.card)) if skill.in_use else ():
        entries.add(db, collection, str(skill.id), [NewEntry(skill.name, "", text, skill.audience, now)])
    return skill


def remove(db: Db, skill: Skill) -> None:
    _withdraw(db, skill)
    db.run(delete(skills).where(skills.c.id == skill.id))


def get(db: Db, author: str, name: str) -> Skill | None:
    row = db.first(_NAMED, author=author, name=name)
    return _skill(row) if row else None


def any_in_use(db: Db) -> bool:
    return bool(db.value(_ANY, collection=CARDS))


def by_authors(db: Db, authors: Iterable[str]) -> list[Skill]:
    return [_skill(row) for row in db.all(select(skills).where(skills.c.author.in_(sorted(authors))))]


def visible_to(db: Db, authors: Iterable[str]) -> list[Skill]:
    """Their own and every published one, by name. Of two with one name, their own comes first."""
    theirs = sorted(authors)
    found = map(_skill, db.all(select(skills).where(or_(skills.c.author.in_(theirs), skills.c.published))))
    return sorted(found, key=lambda skill: (skill.name, skill.author not in theirs, skill.id))


def page(db: Db, *, after: int = 0, limit: int = 50) -> list[Skill]:
    """Everyone's, oldest first. `after` is a skill's id."""
    return [_skill(row) for row in db.all(select(skills).where(skills.c.id > after).order_by(skills.c.id).limit(limit))]


def _withdraw(db: Db, skill: Skill) -> None:
    for collection in (COLLECTION, CARDS):
        entries.remove_parent(db, collection, str(skill.id))


def _skill(row: Row) -> Skill:
    values = row._asdict()
    return Skill(**values | {name: tuple(values[name]) for name in ("keywords", "intents", "scripts")})
