"""A person's profile is their core facts, read and edited as a Markdown list."""

import re
from collections.abc import Sequence

from yizhan.core.language import Language
from yizhan.plugin import Db, Phrase, Problem, escape
from yizhan.plugins.memory.learning import Source, learn
from yizhan.plugins.memory.statements import explicit_claims
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.memory.tables.facts import Fact, key_of

LONGEST_PROFILE = 1500
TOO_LONG = Phrase(
    "A profile can have {most} characters, and this has {size}. Shorten it, and keep the rest with /remember."
)


def as_markdown(known: Sequence[Fact]) -> str:
    return "\n".join(f"- {escape(text)}" for text in dict.fromkeys(fact.text for fact in known))


def read_lines(markdown: str, language: Language) -> list[str]:
    """Each line that is not a heading is one fact."""
    lines = [line.strip() for line in markdown.splitlines() if not re.match(r"\s*#+\s", line)]
    texts = [re.sub(r"\\([^\w\s]|_)", r"\1", re.sub(r"^(?:[-*+•]|\d+[.)])(?:\s+|$)", "", line)) for line in lines]
    size = sum(map(len, texts))
    if size > LONGEST_PROFILE:
        raise Problem(TOO_LONG.say(language, most=LONGEST_PROFILE, size=size))
    return list(filter(None, texts))


def rewrite(db: Db, lines: Sequence[str], source: Source) -> None:
    """Lines that are unchanged keep their facts, and those left out become dated history."""
    before, wanted = facts.core(db, source.person.identities), {key_of(line) for line in lines}
    kept = {key_of(fact.text) for fact in before} & wanted
    facts.supersede(db, [fact for fact in before if key_of(fact.text) not in wanted], source.at)
    for line in lines:
        for claim in explicit_claims(line) if key_of(line) not in kept else ():
            learn(db, claim, source, core=True)
