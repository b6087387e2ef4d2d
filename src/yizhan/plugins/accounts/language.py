"""`/language`, for someone who wants one language whatever they write in."""

from functools import partial

from yizhan.core.catalogues import languages
from yizhan.core.cldr import cldr
from yizhan.identity.tables import people
from yizhan.pipeline.turn import command_failed, command_ran
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, escape

AUTOMATIC = "auto"
CHOSEN = Phrase("I will write to you in {name}. /language auto undoes this.")
FOLLOWS = Phrase("I will follow the language that you write in.")
CHOICES = Phrase("Write /language and one of: {choices}. With auto, I follow the language that you write in.")


def _choose(turn: Turn, language: str | None, db: Db) -> None:
    people.set_detail(db, turn.asker.identities, "language", language)


async def _run(turn: Turn, typed: str) -> Outcome:
    names = {each: cldr("languages").get(each, each) for each in languages()}
    typed = typed.strip().casefold()
    if typed == AUTOMATIC:
        return Outcome(command_ran("language"), FOLLOWS.say(turn.language), effects=(partial(_choose, turn, None),))
    for language, name in names.items():
        if typed in (language.casefold(), name.casefold()):
            said = CHOSEN.say(language, name=escape(name))
            return Outcome(command_ran("language"), said, effects=(partial(_choose, turn, language),))
    choices = ", ".join(f"{language} ({name})" for language, name in names.items())
    verdict = command_failed("language") if typed else command_ran("language")
    return Outcome(verdict, CHOICES.say(turn.language, choices=escape(choices)))


COMMAND = Command("language", Phrase("choose my language"), _run)
