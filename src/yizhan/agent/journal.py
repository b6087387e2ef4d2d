"""Remembers the steps of one run, so that it goes on from there after a restart or an approval."""

import hashlib
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count, takewhile
from typing import Any

from yizhan.core.json import Json
from yizhan.core.model import Completion, ToolCall, Usage
from yizhan.core.profile import Profile
from yizhan.core.readers import Readers
from yizhan.core.sources import Entry, Provenance
from yizhan.db.connection import Db
from yizhan.db.locks import within_chat
from yizhan.jobs.job import Job
from yizhan.pipeline.tables import steps
from yizhan.search.tables import entries
from yizhan.tools.records import profile_from, profile_record, result_from, result_record
from yizhan.tools.tool import Result

PARKED = "parked"


class Journal:
    def __init__(self, run: str, job: Job[Any], records: dict[str, Json], found: dict[int, Entry]) -> None:
        self.run, self.job = run, job
        self._records, self._found = records, found
        self._at_start = frozenset(records)

    @classmethod
    def load(cls, db: Db, run: str, job: Job[Any], readers: Readers) -> "Journal":
        """Entries are read afresh, so one that was deleted or restricted in the meantime is not shown again."""
        records = steps.of(db, run)
        ids = [entry for record in records.values() for entry in record.get("entries", ())]
        found = entries.get_many(db, ids) if ids else {}
        return cls(run, job, records, {n: entry for n, entry in found.items() if readers.may_see(entry.audience)})

    @within_chat
    def close(self, db: Db) -> None:
        if self._records:
            steps.clear(db, self.run)

    @property
    def profile(self) -> Profile | None:
        """The one that the run began with."""
        return profile_from(self._records["0"]["profile"]) if "0" in self._records else None

    @property
    def rounds_traced(self) -> int:
        """Those whose cost is in the trace of the turn that was held."""
        return int(self._records.get(PARKED, {}).get("rounds", 0))

    @property
    def began(self) -> float:
        return float(self._records.get("0", {}).get("at", self.job.row.created))

    @property
    def last_step_at(self) -> float:
        return float(max([self.began, *(record.get("at", 0) for record in self._records.values())]))

    def notes(self, rounds: int) -> Json | None:
        """Those made after this many rounds, unless they may repeat an entry that can no longer be shown."""
        record = self._records.get(f"notes:{rounds}")
        return record if record and all(entry in self._found for entry in record["entries"]) else None

    def completion(self, name: str) -> tuple[Completion, Provenance] | None:
        """With all that the model had been shown when it wrote this."""
        if (record := self._records.get(name)) is None:
            return None
        said = record["completion"]
        calls = tuple(ToolCall(**call) for call in said["tool_calls"])
        completion = Completion(**{**said, "tool_calls": calls, "usage": Usage(**said["usage"])})
        return completion, Provenance.from_json(record["grounds"])

    def result(self, name: str) -> Result | None:
        return result_from(self._records[name], self._found) if name in self._records else None

    def is_superseded(self, name: str, question: str) -> bool:
        """Whether this call had yet to begin when the question was changed. Writes run in order, so it can be told."""
        round_, _, place = name.partition(".")
        waited = place != "0" and f"{round_}.{int(place) - 1}" not in self._at_start
        return waited and self._records[round_]["question"] != _digest(question)

    async def note_completion(
        self, name: str, completion: Completion, profile: Profile, provenance: Provenance, question: str, now: float
    ) -> None:
        record = {"completion": asdict(completion), "profile": profile_record(profile), "grounds": provenance.to_json()}
        await self._note(name, record | {"question": _digest(question), "at": now})

    async def note_result(self, name: str, result: Result, now: float) -> None:
        await self._note(name, result_record(result) | {"at": now})

    async def note_notes(self, rounds: int, record: Json, shown: list[int]) -> None:
        await self._note(f"notes:{rounds}", record | {"entries": shown})

    async def _note(self, name: str, record: Json) -> None:
        await self.job.commit_in([self.run], steps.put, self.run, name, record)
        self._records[name] = record


def recorded_rounds(db: Db, run: str) -> Iterator[tuple[Provenance, list[ToolCall]]]:
    """For each round, what the model had been shown, and those of its calls that have succeeded."""
    records = steps.of(db, run)
    for name in takewhile(records.__contains__, map(str, count())):
        results = (records.get(f"{name}.{place}", {"failed": True}) for place in count())
        made = zip(records[name]["completion"]["tool_calls"], results, strict=False)
        yield (
            Provenance.from_json(records[name]["grounds"]),
            [ToolCall(**call) for call, it in made if not it["failed"]],
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
