"""What a person can say to memory in chat. None of it needs a model."""

from collections.abc import Sequence
from datetime import datetime

from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.model import Model
from yizhan.core.verdict import Verdict
from yizhan.core.wording import fold
from yizhan.db.store import Store
from yizhan.db.tables import blobs
from yizhan.grammar.clauses import LONGEST, Clause
from yizhan.grammar.reading import Reading
from yizhan.pipeline.edits import Plan
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.requests import ClauseReader, Situation, conclude
from yizhan.pipeline.tables import attachments
from yizhan.pipeline.turn import command_ran
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.memory import profile, reading, requests, service
from yizhan.plugins.memory.claims import IS, IS_IN
from yizhan.plugins.memory.forget_chat import CHOOSING, EVERYTHING, OFFERED, Forgetter
from yizhan.plugins.memory.forget_reading import Forget, to_forget
from yizhan.plugins.memory.graph import graph_page
from yizhan.plugins.memory.learning import Source
from yizhan.plugins.memory.retrieval import MemoryRetriever, Scope
from yizhan.plugins.memory.statements import explicit_claims
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.memory.tables.facts import Fact

MOST_LISTED = 60
MOST_FOUND = 5

NOTHING_KNOWN = Phrase('I know nothing about you yet. Tell me with "remember that…".')
NOT_TOLD = Phrase("You have not told me that.")
NOT_MATCHED = Phrase("I could not find that in what I remember. /memory shows all of it.")
YOU_TOLD_ME = Phrase("I was told:")
KNOWN = Phrase("What I know about you:")
NO_LONGER = Phrase("No longer so:")
UNTIL = Phrase("{text} (until {day})")
MORE = Phrase("These are the newest. /memory graph has them all.")
EMPTY_PROFILE = Phrase("Your profile is empty.")
HOW_TO_EDIT = Phrase("To change it, send /memory profile followed by the whole new list.")
PROFILE_SAVED = Phrase("Your profile is saved.")
NOTHING_FOUND = Phrase("I found nothing on that.")
USAGE = Phrase("Use /memory, /memory search WORDS, /memory profile, /memory graph, /remember TEXT or /forget WORDS.")

MEMORIES_LISTED = answered("memories_listed", Phrase("it asked what is remembered"))
PROFILE_SHOWN = answered("profile_shown", Phrase("it asked for the profile"))
FOUND_IN_MEMORY = answered("found_in_memory", Phrase("memory had the answer"))
GRAPH_SHOWN = answered("graph_shown", Phrase("it asked for the memory graph"))
HISTORY_SEARCHED = answered("history_searched", Phrase("history was searched"))
NOT_IN_MEMORY = Verdict("unknown", "not_in_memory", Phrase("memory has no answer"))
PROFILE_EDITED = answered("profile_edited", Phrase("the profile was edited"))


@frozen
class MemoryChat:
    store: Store
    hooks: PipelineHooks
    recall: MemoryRetriever
    model: Model

    @property
    def reader(self) -> ClauseReader[reading.Request]:
        def plan(db: Db, turn: Turn, asked: Sequence[reading.Request], situation: Situation) -> Plan | None:
            return service.plan(db, turn, asked, situation.about) if _is_from_a_person(turn) else None

        def read(clauses: Sequence[Clause]) -> Reading[reading.Request]:
            return reading.read(clauses, statements_too=not self.model.configured)

        return ClauseReader(service.FACTS, reading.CUE, read, plan)

    def matches(self, turn: Turn) -> object:
        if not _is_from_a_person(turn):
            return None
        text = turn.text
        asked: object = self._to_forget(text) or requests.asks_for_all(text) or _is_long_note(text)
        if not asked and not self.model.configured:
            asked = requests.recollected_topic(text)
        return asked or (turn.expected and turn.expected.topic in (EVERYTHING, CHOOSING, OFFERED) and len(text) < 30)

    async def look_up(self, turn: Turn) -> Outcome | None:
        return await self._answer(turn) if _is_from_a_person(turn) and not self.model.configured else None

    async def not_told(self, turn: Turn) -> Outcome | None:
        """Comes after the documents, which may know "my annual leave"."""
        asks = _is_from_a_person(turn) and not self.model.configured and requests.asks_for_own_fact(turn.text)
        return await self._unknown(turn) if asks and not turn.asker.guest else None

    async def respond(self, turn: Turn, _: object) -> Outcome | None:
        if turn.expected and (outcome := await Forgetter(self.store, self.hooks).take_answer(turn)):
            return outcome
        if _is_long_note(turn.text):
            return service.too_long(turn).outcome(turn)
        if request := self._to_forget(turn.text):
            return await Forgetter(self.store, self.hooks).forget(turn, request)
        if requests.asks_for_all(turn.text):
            return await self._list(turn)
        if self.model.configured:
            return None
        if topic := requests.recollected_topic(turn.text):
            return await self._search(turn, topic)
        return None

    async def remember(self, turn: Turn, note: str) -> Outcome:
        def keep(db: Db) -> Plan | None:
            return service.plan(db, turn, [reading.Remember(claim) for claim in explicit_claims(note)])

        if note and (plan := await self.store.read(keep)):
            return conclude(turn, {service.FACTS.name: plan})
        return Outcome(service.NOT_REMEMBERED, USAGE.say(turn.language))

    async def forget(self, turn: Turn, what: str) -> Outcome:
        outcome = await Forgetter(self.store, self.hooks).forget(turn, Forget(what, sure=True)) if what else None
        return outcome or Outcome(command_ran("forget"), USAGE.say(turn.language))

    async def command(self, turn: Turn, arguments: str) -> Outcome:
        action, rest = [*arguments.split(maxsplit=1), "", ""][:2]
        match action.lower():
            case "":
                return await self._list(turn)
            case "profile":
                return await self._profile(turn, rest)
            case "graph":
                return await self._graph(turn)
            case "search" if rest:
                return await self._search(turn, rest)
        return Outcome(command_ran("memory"), USAGE.say(turn.language))

    def _to_forget(self, text: str) -> Forget | None:
        """A model can tell better what else "delete the dentist" may mean."""
        request = to_forget(text)
        return None if request and request.guess and self.model.configured else request

    async def _unknown(self, turn: Turn) -> Outcome:
        known = await self.store.read(facts.of_people, turn.asker.identities, most=1)
        return Outcome(NOT_IN_MEMORY, (NOT_MATCHED if known else NOT_TOLD).say(turn.language))

    async def _answer(self, turn: Turn) -> Outcome | None:
        found: list[Fact] = []
        if relations := requests.relations_asked(turn.text):
            known = await self.store.read(facts.of_people, turn.asker.identities)
            found = [f for f in known if f.until is None and not f.subject and f.relation in relations]
        if not found:
            scope = Scope.of_asker(turn) if requests.mentions_self(turn.text) else Scope.of_chat(turn)
            found = await self.recall.answering(turn.text, scope)
            # 我妈的生日 has every word of 我的生日.
            found = [f for f in found if not (f.subject and f.relation not in (IS, IS_IN) and relations)]
        if not found:
            return await self._unknown(turn) if relations and requests.asks_for_a_fact(turn.text) else None
        self.recall.note_use(found, turn.now)
        return Outcome(
            FOUND_IN_MEMORY,
            f"{YOU_TOLD_ME.say(turn.language)}\n\n{profile.as_markdown(found)}",
            audiences=tuple(fact.audience for fact in found),
            rests_on=_entries(found),
        )

    async def _list(self, turn: Turn) -> Outcome:
        known = await self.store.read(facts.of_people, turn.asker.identities, most=MOST_LISTED)
        current, language = [fact for fact in known if fact.until is None], turn.language
        past = [
            UNTIL.say(language, text=escape(f.text), day=datetime.fromtimestamp(f.until, turn.asker.timezone).date())
            for f in known
            if f.until is not None
        ]
        parts = [KNOWN.say(language), profile.as_markdown(current)] if current else [NOTHING_KNOWN.say(language)]
        parts += [NO_LONGER.say(language), "\n".join(f"- {line}" for line in past)] if past else []
        parts += [MORE.say(language)] if len(known) == MOST_LISTED else []
        return _private(turn, MEMORIES_LISTED, "\n\n".join(parts), known)

    async def _profile(self, turn: Turn, markdown: str) -> Outcome:
        if markdown:
            lines, source = profile.read_lines(markdown, turn.language), _source(turn)
            saved = PROFILE_SAVED.say(turn.language)
            return Outcome(PROFILE_EDITED, saved, effects=(lambda db: profile.rewrite(db, lines, source),))
        core = await self.store.read(facts.core, turn.asker.identities)
        shown = profile.as_markdown(core) or EMPTY_PROFILE.say(turn.language)
        return _private(turn, PROFILE_SHOWN, f"{shown}\n\n{HOW_TO_EDIT.say(turn.language)}", core)

    async def _graph(self, turn: Turn) -> Outcome:
        def draw(db: Db) -> str:
            known = facts.of_people(db, turn.asker.identities)
            return graph_page(turn.asker.name, known, turn.asker.timezone, turn.language)

        ref = await self.store.write(blobs.put, (await self.store.read(draw)).encode(), turn.now)
        page = Attachment("file", ref, attachments.MEMORY_GRAPH)
        return Outcome(GRAPH_SHOWN, files=(page,), audiences=(turn.asker.audience,))

    async def _search(self, turn: Turn, words: str) -> Outcome:
        said = await self.recall.search(turn, words, MOST_FOUND)
        lines = [f"- {entry.where} {escape(' '.join(f'{entry.title}: {entry.text}'.split()))}" for entry in said]
        return Outcome(
            HISTORY_SEARCHED,
            "\n".join(lines) or NOTHING_FOUND.say(turn.language),
            audiences=tuple(entry.audience for entry in said),
            rests_on=frozenset(entry.id for entry in said),
        )


def _is_from_a_person(turn: Turn) -> bool:
    return not (turn.messages[-1].injected or turn.messages[-1].from_bot)


def _is_long_note(text: str) -> bool:
    """It is too long to be read clause by clause, so the person would not hear that it was not kept."""
    return len(text) > LONGEST and fold(text).startswith(("remember that", "please remember", "记住", "请记住"))


def _source(turn: Turn) -> Source:
    return Source(turn.asker, turn.chat, turn.messages[-1].at, turn.messages[-1].id)


def _entries(known: Sequence[Fact]) -> frozenset[int]:
    return frozenset(fact.entry for fact in known if fact.entry)


def _private(turn: Turn, verdict: Verdict, text: str, shown: Sequence[Fact]) -> Outcome:
    return Outcome(verdict, text, audiences=(turn.asker.audience,), rests_on=_entries(shown))
