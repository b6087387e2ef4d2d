"""One line of `yizhan doctor`."""

from typing import Literal

from yizhan.core.frozen import frozen


@frozen
class Finding:
    subject: str
    state: Literal["ok", "note", "failed"]
    text: str
