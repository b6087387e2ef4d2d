"""Exports and erases everything held on a person: each plugin's part, then the kernel's."""

import hashlib
import json
from functools import partial

from yizhan.agent.awaiting_approval import delete_journals
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import notice
from yizhan.core.catalogues import languages
from yizhan.core.clock import Clock
from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.db.tables import blobs, erasures
from yizhan.db.tables.erasures import Erasures
from yizhan.identity.end_users import end_users_of
from yizhan.identity.tables import people
from yizhan.jobs import work as jobs
from yizhan.jobs.job import AnyJobHandler, JobHandler
from yizhan.pipeline import outbox, scrubbing
from yizhan.pipeline.commands.delete_message import delete_message
from yizhan.pipeline.commands.dispatch import CONFIRMATIONS, DIRECT_ONLY, transactional
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import attachments, expectations, messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Command, ExpectedReply, Outcome, Turn, command_ran
from yizhan.privacy import kernel_rows as personal
from yizhan.privacy import plugin_rows

ASKED = ExpectedReply("erase", seconds=300)

EXPORTED = Phrase("Here is everything I hold on you.")
SURE = Phrase(
    "This erases all that I hold on {accounts}: messages, files and everything else kept for you, from backups too. "
    "It cannot be undone. For a copy, first send /export and save the file in a place of your own. "
    "To go ahead, send `/erase confirm` within 5 minutes."
)
ERASED = Phrase("I have erased everything I held on you.")


@frozen
class ErasePerson(jobs.JobSpec):
    kind = "erase"
    message: int
    """The one that confirmed it."""
    language: Language
    at_terminal: str = ""
    """The chat, if it is a terminal's: that runs its own work, as there may be no server."""

    @property
    def queue(self) -> jobs.Queue:
        return "terminal" if self.at_terminal else "worker"

    @property
    def lane(self) -> str | None:
        return TakeTurn(self.at_terminal).lane if self.at_terminal else None


@frozen
class PersonalDataService:
    store: Store
    clock: Clock
    hooks: PipelineHooks

    @property
    def export_command(self) -> Command:
        return Command("export", Phrase("get a copy of all I hold on you"), self._export)

    @property
    def erase_command(self) -> Command:
        return transactional("erase", Phrase("erase all I hold on you"), _ask_to_erase)

    @property
    def handlers(self) -> list[AnyJobHandler]:
        return [JobHandler(ErasePerson, lambda job: job.finish(self._erase_as_asked, job.work))]

    def export(self, db: Db, identity: str) -> bytes:
        """JSON, for this account and those linked to it."""
        who = _accounts(db, identity)
        held = personal.export(db, who) | {part.name: part.export(db, who) for part in self.hooks.personal_data}
        held |= plugin_rows.export(db, who, self.hooks.data_hooks)
        return json.dumps(held, ensure_ascii=False, indent=1, default=str).encode(errors="replace")

    def erase(self, db: Db, identity: str, keep: Message | None = None) -> frozenset[str]:
        """Returns the accounts erased. Jobs then scrub the files, and erase them from the home's copies."""
        who = _accounts(db, identity)
        self.apply(db, erasures.dated(db, who, self.clock.now()), keep)
        return who

    def apply(self, db: Db, wanted: Erasures, keep: Message | None = None) -> None:
        """Exactly these accounts: in an old copy they may be linked to one that was not erased."""
        who, now = frozenset(wanted), self.clock.now()
        # Whatever they asked of staff was copied into the chats of those who could decide it.
        asked = approvals.asked_by(db, who)
        notices = [notice(each, language) for each in asked for language in languages()]
        copies = [message for own in self.hooks.data_hooks if own.copies for message in own.copies(db, who)]
        delete_journals(db, asked)
        for part in self.hooks.personal_data:
            part.erase(db, who)
        plugin_rows.erase(db, who, self.hooks.data_hooks)
        found = [*personal.messages_to_erase(db, who), *personal.replies_holding(db, notices), *copies]
        said = sorted(found, key=lambda message: message.id)
        for chat in who:
            jobs.cancel(db, TakeTurn(chat))
        for chat in {message.chat for message in said} - who:
            # A turn under way there has read their words, and would store them again with its prompt.
            jobs.restart(db, TakeTurn(chat), now)
        delete_message(db, [message for message in said if message.chat not in who], self.hooks, now)
        plugin_rows.forget(db, said, self.hooks.data_hooks)
        personal.erase_jobs(db, who, said)
        personal.erase(db, who, said, keep=keep)
        personal.erase_files(db, said, now)
        erasures.record(db, wanted)
        scrubbing.schedule_scrub(db, now)
        jobs.add(db, scrubbing.EraseFromCopies(), now)

    async def _export(self, turn: Turn, _: str) -> Outcome:
        data = await self.store.read(self.export, turn.asker.identity)
        return Outcome(
            command_ran("export"),
            EXPORTED.say(turn.language),
            files=(Attachment("file", blobs.REF_PREFIX + hashlib.sha256(data).hexdigest(), attachments.EXPORT),),
            audiences=(turn.asker.audience,),
            effects=(partial(blobs.put, data=data, now=turn.now),),
        )

    def _erase_as_asked(self, db: Db, work: ErasePerson) -> None:
        if asked := messages.get(db, work.message):
            self.erase(db, asked.sender, keep=asked)
            done = ERASED.say(work.language)
            outbox.post(db, asked.chat, done, self.clock.now(), cause=f"erased:{asked.id}", answering=asked)


def _accounts(db: Db, identity: str) -> frozenset[str]:
    linked = frozenset({identity, *(account.identity for account in people.linked(db, identity))})
    return linked | end_users_of(db, linked)


def _ask_to_erase(db: Db, turn: Turn, typed: str) -> Outcome:
    verdict, me = command_ran("erase"), turn.asker.identity
    if turn.chat.is_group:
        return Outcome(verdict, DIRECT_ONLY.say(turn.language))
    expected = expectations.get(db, me, turn.chat.id, turn.now)
    if typed.casefold() in CONFIRMATIONS and expected and expected[0] == ASKED.topic:
        at_terminal = turn.chat.id if TakeTurn(turn.chat.id).queue == "terminal" else ""
        jobs.add(db, ErasePerson(turn.messages[0].id, turn.language, at_terminal), turn.now)
        return Outcome(verdict)
    return Outcome(
        verdict, SURE.say(turn.language, accounts=escape(", ".join(sorted(turn.asker.identities)))), expects=ASKED
    )
