"""`office`: the workspace programs that act as their signed-in person."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from yizhan.config.home import MAIN_SPACE
from yizhan.config.section import Name
from yizhan.plugin import Phrase, Section

Platform = Literal["dingtalk", "feishu", "wecom"]
Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_=+-]+$")]


class SyncedSource(Section):
    platform: Literal["dingtalk", "feishu"]
    """Whose wiki it is."""
    wiki: Token | None = None
    """The id of a wiki space. Give this or `document`."""
    document: Token | None = None
    """The id of one document, which goes to `audience` whatever the wiki says."""
    audience: tuple[str, ...] = Field(min_length=1)
    """Names from `people.groups`, or `everyone`. A wiki's restricted pages are withheld from them."""
    space: Name = MAIN_SPACE
    """The space whose knowledge base it joins."""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.wiki is None) == (self.document is None):
            raise ValueError(Phrase("give either wiki, the id of a wiki space, or document, the id of one document"))
        return self


class OfficeSettings(Section):
    programs: dict[Platform, Annotated[str, Field(min_length=1)]] = {}
    """The name or path of each platform's program."""
    users: tuple[str, ...] = ()
    """Who may use the tools besides the owners: identities, and names from `people.groups`. They act as you."""
    sync: tuple[SyncedSource, ...] = ()
    """Wikis and documents to keep in the knowledge base."""
    sync_hours: float = Field(default=6, ge=0.1)
    """The time between syncs."""

    @model_validator(mode="after")
    def _sources_can_be_synced(self) -> Self:
        places = [(each.platform, each.wiki or each.document, each.space) for each in self.sync]
        for place in places:
            if place[0] not in self.programs:
                raise ValueError(
                    Phrase(
                        "sync names {place}: add it to programs, as in {{dingtalk: dws, feishu: lark-cli}}",
                        place=place[0],
                    )
                )
            if places.count(place) > 1:
                raise ValueError(
                    Phrase("sync lists {place} twice: list it once, with all of its audience", place=place[1])
                )
        return self
