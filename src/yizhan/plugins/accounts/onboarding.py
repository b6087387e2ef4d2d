"""The first meeting, `/name` and `/timezone`. The meeting takes only what answers it: anything else ends it."""

import asyncio
from dataclasses import replace

from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.grammar.zones import zone_named
from yizhan.identity.tables import people
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.commands.conversations import typed_by_a_person
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.intents import ACKNOWLEDGE, GREETING, words_of
from yizhan.pipeline.turn import ExpectedReply, command_ran
from yizhan.plugin import Command, Outcome, Phrase, Turn, escape
from yizhan.plugins.accounts.names import LONGEST_NAME, clean_name, name_in
from yizhan.plugins.accounts.time_zone import NAME_OR_TIME_ZONE, zone_slots

ASKED_NAME = ExpectedReply("meeting:name", seconds=600)
ASKED_ZONE = ExpectedReply("meeting:zone", seconds=600)
SKIPS = ("skip", "later", "no thanks", "not now", "跳过", "跳過", "算了", "不用", "不用了", "以后再说")
DENIALS = ("no", "nope", "wrong", "不", "不对", "不是")

WELCOME = Phrase(
    "Hello, I am Yizhan. I answer questions, set reminders and keep your accounts; /help lists the commands.\n\n"
    'What should I call you? Say "skip", or just ask me something.'
)
WHICH_ZONE = Phrase(
    'Nice to meet you, {name}. Is it {time} where you are ({zone})? Say "yes", or name your city or time zone.'
)
NAME_THE_ZONE = Phrase("Which city or time zone are you in?")
READY = Phrase("All set. /name and /timezone change these at any time.")
NAME_IS = Phrase("I call you {name}. To change that, send /name and a name.")
NAME_SET = Phrase("I will call you {name}.")
NAME_TOO_LONG = Phrase("A name can have 1 to {most} characters.")
ZONE_IS = Phrase("Your time zone is {zone}, where it is {time}.")
NO_SUCH_ZONE = Phrase(
    "I do not know that time zone. Give a large city, a name such as Europe/Berlin, or an offset such as UTC+8."
)

ONBOARDING = Verdict("answered", "onboarding", Phrase("a first meeting"), counts_as="other")


@frozen
class Onboarding:
    hooks: PipelineHooks
    channels: ChannelRegistry

    @property
    def commands(self) -> list[Command]:
        return [
            Command("start", Phrase("introduce yourself"), _start),
            Command("name", Phrase("set what I call you"), _name),
            Command("timezone", Phrase("set your time zone"), _timezone),
        ]

    async def matches(self, turn: Turn) -> bool:
        topic = turn.expected and turn.expected.topic
        if topic not in (ASKED_NAME.topic, ASKED_ZONE.topic) or not typed_by_a_person(turn):
            return self._is_first_greeting(turn)
        if _is_one_of(turn, SKIPS):
            return True
        if topic == ASKED_NAME.topic:
            return name_in(turn.text) is not None
        return _is_one_of(turn, DENIALS) or await self._zone_in(turn) is not None

    async def respond(self, turn: Turn, _: object) -> Outcome | None:
        topic = turn.expected and turn.expected.topic
        if topic in (ASKED_NAME.topic, ASKED_ZONE.topic) and typed_by_a_person(turn):
            if _is_one_of(turn, SKIPS):
                return _said(turn, READY)
            return await (self._read_name(turn) if topic == ASKED_NAME.topic else self._read_zone(turn))
        return _welcome(turn)

    def _is_first_greeting(self, turn: Turn) -> bool:
        # A chat has no language until we have first answered in it.
        if turn.chat.language or turn.chat.is_group or not typed_by_a_person(turn):
            return False
        if "?" in turn.text or "？" in turn.text:
            return False
        channel = self.channels.get(turn.chat.channel)
        return not (channel and channel.limits.as_person) and self.hooks.intents().social(turn.text) == GREETING

    async def _read_name(self, turn: Turn) -> Outcome | None:
        found = name_in(turn.text)
        if found is None:
            return None
        name, stated = found
        if not stated and name.casefold() != turn.asker.name.casefold() and await self._means_more(turn, name):
            return None
        asked = _said(turn, WHICH_ZONE, name=name, **zone_slots(turn, turn.asker.timezone.key))
        return replace(_naming(turn, asked, name), expects=ASKED_ZONE)

    async def _means_more(self, turn: Turn, word: str) -> bool:
        """A word on its own, such as "parking", may be a question."""
        if self.hooks.intents().of(word):
            return True
        found = [await look_up(replace(turn, text=word, previous="")) for look_up in self.hooks.lookups]
        return any(outcome and outcome.verdict.kind == "answered" for outcome in found)

    async def _zone_in(self, turn: Turn) -> str | None:
        agreed = _is_one_of(turn, ("是", "correct", "right")) or self.hooks.intents().social(turn.text) == ACKNOWLEDGE
        return turn.asker.timezone.key if agreed else await asyncio.to_thread(zone_named, turn.text)

    async def _read_zone(self, turn: Turn) -> Outcome | None:
        if _is_one_of(turn, DENIALS):
            return replace(_said(turn, NAME_THE_ZONE), expects=ASKED_ZONE)
        zone = await self._zone_in(turn)
        if zone is None:
            return None
        outcome = _zoning(turn, zone)
        return replace(outcome, text=f"{outcome.text} {READY.say(turn.language)}")


def _welcome(turn: Turn) -> Outcome:
    verdict = ONBOARDING
    return Outcome(verdict, WELCOME.say(turn.language), expects=ASKED_NAME)


async def _start(turn: Turn, _: str) -> Outcome:
    outcome = _welcome(turn)
    if turn.chat.is_group:
        return Outcome(command_ran("start"), outcome.text.partition("\n")[0])
    return outcome


async def _name(turn: Turn, given: str) -> Outcome:
    if not given:
        return _said(turn, NAME_IS, name=turn.asker.name)
    if name := clean_name(given):
        return _naming(turn, _said(turn, NAME_SET, name=name), name)
    return _said(turn, NAME_TOO_LONG, most=str(LONGEST_NAME))


async def _timezone(turn: Turn, given: str) -> Outcome:
    if not given:
        shown = _said(turn, ZONE_IS, **zone_slots(turn, turn.asker.timezone.key))
        return replace(shown, audiences=(turn.asker.audience,))
    zone = await asyncio.to_thread(zone_named, given)
    return _zoning(turn, zone) if zone else _said(turn, NO_SUCH_ZONE)


def _naming(turn: Turn, outcome: Outcome, name: str) -> Outcome:
    return replace(outcome, effects=(lambda db: people.set_detail(db, turn.asker.identities, "name", name),))


def _zoning(turn: Turn, zone: str) -> Outcome:
    outcome = _said(turn, ZONE_IS, **zone_slots(turn, zone))
    return replace(outcome, effects=(lambda db: people.set_detail(db, turn.asker.identities, "timezone", zone),))


def _is_one_of(turn: Turn, phrases: tuple[str, ...]) -> bool:
    return words_of(turn.text) in map(words_of, phrases)


def _said(turn: Turn, phrase: Phrase, **slots: str) -> Outcome:
    text = phrase.say(turn.language, **{name: escape(value) for name, value in slots.items()})
    return Outcome(NAME_OR_TIME_ZONE, text)
