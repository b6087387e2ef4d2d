"""A kind of job for tests of the queue."""

from dataclasses import dataclass

from yizhan.jobs import work as jobs


@dataclass(frozen=True)
class Errand(jobs.JobSpec):
    kind = "errand"
    name: str
    street: str | None = None

    @property
    def lane(self):
        return self.street

    @property
    def key(self):
        return self.name
