"""One line of `yizhan doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "note", "failed"]
    text: str
