"""What the agent is doing for a person, for `/tasks` and `/stop`."""

from collections.abc import Iterator
from functools import partial

from yizhan.agent.awaiting_approval import cancel_held, held_turns
from yizhan.agent.citations import as_data
from yizhan.agent.progress import progress_of
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.readers import Readers
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.inbox import turn_key
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tasks import Task, unanswered
from yizhan.pipeline.turn import PendingWrite, Turn
from yizhan.search.tables import entries
from yizhan.tools.subtasks import RunSubtask, stop
from yizhan.tools.tables import subtasks

LONGEST_TITLE = 100
HOW_TO_STEER = "If this message changes one, call the tool steer_subtask with its `number` and a `message`."

REQUEST = Phrase("Your request")
SCHEDULED = Phrase("This run of your scheduled task")
HELD = Phrase("Your request that waited for approval {n}")
SUBTASK = Phrase("Subtask {n}")


def running_tasks(hooks: PipelineHooks, db: Db, turn: Turn) -> Iterator[Task]:
    """In a group, only what was asked there."""
    chat, asker = turn.chat, turn.asker
    task = partial(_task, db, turn, reviewed=any(withholds(turn) for withholds in hooks.withholds))
    waiting = unanswered(messages.waiting(db, chat.id), asker.identity)
    if first := next((each for each in waiting if each.mentioned or not chat.is_group), None):
        name = (SCHEDULED if first.injected else REQUEST).say(turn.language)
        # Whoever takes in a stop withdraws its sender's messages, whether or not they were said to us.
        yield task(name, turn_key(waiting[0].id), lambda _: None)
    for approval, run in held_turns(db, chat.id, asker.identity):
        cancel = partial(cancel_held, approval=approval, run=run, now=turn.now)
        yield task(HELD.say(turn.language, n=approval.number), run, cancel)
    for subtask in reversed(subtasks.running(db, asker.identities)):
        if subtask.chat == chat.id or not chat.is_group:
            name, run = SUBTASK.say(turn.language, n=subtask.id), RunSubtask(subtask.chat, subtask.id).key
            yield task(name, run, partial(stop, subtask=subtask, now=turn.now), subtask)


def subtasks_briefing(db: Db, turn: Turn) -> tuple[list[str], Provenance]:
    """Lines that let the model pass a message on to the subtask that it is about, and what they rest on."""
    lines, shown = [], Provenance()
    for subtask in subtasks.running(db, turn.asker.identities):
        provenance = Provenance.from_json(subtask.grounds)
        current = entries.audiences(db, sorted(provenance.entries))
        if subtask.chat == turn.chat.id and provenance.is_visible_to(turn.readers, current):
            lines.append(f"Their subtask {subtask.id} is running: {as_data(subtask.task[: 2 * LONGEST_TITLE])}")
            shown |= provenance
    return [*lines, HOW_TO_STEER] if lines else [], shown


def _task(
    db: Db,
    turn: Turn,
    name: str,
    run: str,
    cancel: PendingWrite,
    subtask: subtasks.Subtask | None = None,
    *,
    reviewed: bool,
) -> Task:
    """`reviewed`: the model's words reach this chat only through a person."""
    progress = progress_of(db, run, subtask.person if subtask else turn.asker.identity)
    provenance, title, labels = progress.provenance, name, turn.asker_readers.labels
    if subtask:
        provenance |= Provenance.from_json(subtask.grounds)
        title = f"{name}: {escape(' '.join(subtask.task.split())[:LONGEST_TITLE])}"
        labels |= chats.get(db, subtask.chat).audience
    current = entries.audiences(db, sorted(provenance.entries))
    needs = frozenset() if provenance.is_visible_to(turn.readers, current) else frozenset({turn.asker.audience})
    if reviewed or not provenance.is_visible_to(Readers(labels), current):
        return Task(name, progress.without_wording().lines(turn.language), Provenance(audiences=needs), cancel)
    kept = frozenset(each for each in provenance.audiences if turn.readers.may_see(each))
    return Task(title, progress.lines(turn.language), Provenance(provenance.entries, kept | needs), cancel)
