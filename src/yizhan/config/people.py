"""`people`: owners, groups, and who is in which group chat."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ValidationInfo, model_validator

from yizhan.config.section import Identity, Section
from yizhan.core.events import UNVERIFIED
from yizhan.core.language import Phrase


class PeopleSettings(Section):
    owners: tuple[Identity, ...] = ()
    """Identities, such as `tg:42`, that are let in on every channel and may use every tool."""
    groups: dict[str, tuple[Identity, ...]] = {}
    """The identities in each group. Documents, handoffs and tools are given to groups."""
    chats: dict[Identity, tuple[str, ...]] = {}
    """For a group chat, the groups that every one of its members belongs to."""

    @property
    def identities(self) -> list[str]:
        """The owners, and the members of every group."""
        return [*self.owners, *(member for members in self.groups.values() for member in members)]

    @model_validator(mode="after")
    def _chats_name_known_groups(self) -> Self:
        for chat, names in self.chats.items():
            for name in set(names) - set(self.groups):
                raise ValueError(
                    Phrase(
                        "the chat {chat} names the group {name!r}: add that under people.groups", chat=chat, name=name
                    )
                )
        return self

    @model_validator(mode="after")
    def _nobody_unverified(self) -> Self:
        for identity in self.identities:
            if identity.endswith(UNVERIFIED):
                raise ValueError(
                    Phrase(
                        "anybody can write as {identity}: set the channel's authserv_id, and drop the ending",
                        identity=identity,
                    )
                )
        return self


def _listed_group(name: str, info: ValidationInfo) -> str:
    if info.context and name not in info.context.people.groups:
        raise ValueError(Phrase("there is no group {name!r}: add that under people.groups", name=name))
    return name


GroupName = Annotated[str, AfterValidator(_listed_group)]
"""For a plugin's section: one of `people.groups`."""


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


OneOrMany = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
MappedGroups = dict[GroupName, OneOrMany]
"""For each of `people.groups`, the groups or departments of another system that it stands for."""
