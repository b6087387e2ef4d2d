"""Remembers the steps of one run, so that a restart neither pays for them again nor repeats a write."""

from dataclasses import asdict
from typing import Any

from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.model import Completion, ToolCall, Usage
from yizhan.core.readers import Readers
from yizhan.core.sources import Entry
from yizhan.jobs.job import Job
from yizhan.store import entries, steps
from yizhan.store.db import Db
from yizhan.tools.tool import Result

UNKNOWN_OUTCOME = Result(
    "This call was cut off by a restart, and may or may not have taken effect. Do not repeat it: tell the user so."
)


class Journal:
    def __init__(self, run: str, job: Job[Any], records: dict[str, Json], found: dict[int, Entry]) -> None:
        self.run, self.job = run, job
        self._records, self._found = records, found

    @classmethod
    def load(cls, db: Db, run: str, job: Job[Any], readers: Readers) -> "Journal":
        """Entries are read afresh, so one that was deleted or restricted in the meantime is not shown again."""
        records = steps.of(db, run)
        ids = [entry for record in records.values() for entry in record.get("entries", ())]
        found = entries.get_many(db, ids) if ids else {}
        return cls(run, job, records, {n: entry for n, entry in found.items() if readers.may_see(entry.audience)})

    def close(self, db: Db) -> None:
        if self._records:
            steps.clear(db, self.run)

    def completion(self, name: str) -> Completion | None:
        if (record := self._records.get(name)) is None:
            return None
        calls = tuple(ToolCall(**call) for call in record["tool_calls"])
        return Completion(**{**record, "tool_calls": calls, "usage": Usage(**record["usage"])})

    def result(self, name: str) -> Result | None:
        if (record := self._records.get(name)) is None:
            return None
        return Result(
            record["text"],
            tuple(self._found[entry] for entry in record["entries"] if entry in self._found),
            None if record["audience"] is None else frozenset(record["audience"]),
            tuple(Attachment(**file) for file in record["files"]),
        )

    async def note_completion(self, name: str, completion: Completion) -> None:
        await self._note(name, asdict(completion))

    async def note_result(self, name: str, result: Result) -> None:
        record = {
            "text": result.text,
            "entries": [entry.id for entry in result.entries],
            "audience": None if result.audience is None else sorted(result.audience),
            "files": [vars(file) for file in result.files],
        }
        await self._note(name, record)

    async def _note(self, name: str, record: Json) -> None:
        await self.job.commit(steps.put, self.run, name, record)
        self._records[name] = record
