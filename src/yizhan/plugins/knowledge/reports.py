"""What an import did."""

from dataclasses import dataclass, field

from yizhan.core.frozen import frozen
from yizhan.documents.passage import Failure, Incomplete
from yizhan.plugins.knowledge.tables.documents import MemberState


@frozen
class RestrictedCopy:
    """A document or folder that repeats a restricted one, and keeps to its readers until it is released."""

    source: str
    original: str


@frozen
class KeptDecision:
    """A member of a zip that stayed restricted, replaced or removed when the zip was read again."""

    name: str
    state: MemberState


@dataclass
class ImportReport:
    added: int = 0
    """Files that are new or have changed."""
    unchanged: int = 0
    removed: int = 0
    failures: list[Failure] = field(default_factory=list)
    quarantined: list[RestrictedCopy] = field(default_factory=list)
    left_out: list[Incomplete] = field(default_factory=list)
    kept: list[KeptDecision] = field(default_factory=list)
