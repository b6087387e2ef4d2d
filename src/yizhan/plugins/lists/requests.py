"""What can be asked of a list. The grammar and the model's tools both make these."""

from typing import Literal

from yizhan.core.frozen import frozen

SHOPPING, TO_DO = "shopping", "to-do"


@frozen
class ListName:
    name: str = ""
    """Folded. Empty for "the list"."""
    own: bool = False
    """It was called "my", so in a group it is not the group's."""


@frozen
class Request:
    action: Literal["add", "remove", "clear", "show"]
    where: ListName = ListName()
    items: tuple[str, ...] = ()
    named: bool = True
    """It speaks of a list, as "got the milk" does not."""
    timed: bool = False
    """An item names a time, at which nothing will ring."""
