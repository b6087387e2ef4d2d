"""An action's fields are a tool's arguments, and it has a method named for each platform that offers it."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from yizhan.channels.signed_in.clis import Dws, beijing_text, iso_text
from yizhan.plugin import Problem

Id = Annotated[str, Field(pattern=r"^[^\s,]+$", max_length=500)]
Text = Annotated[str, Field(min_length=1, max_length=5000)]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    writes: ClassVar[bool] = False
    _folder: Path | None = None

    @property
    def folder(self) -> Path | None:
        """A scratch folder, for a command that reads or leaves files."""
        return self._folder

    def working_in(self, folder: Path) -> Self:
        self._folder = folder
        return self


class Write(Action):
    writes: ClassVar[bool] = True


class Search(Action):
    query: Text


class Period(Action):
    start: datetime
    end: datetime

    @property
    def span(self) -> dict[str, str]:
        return {"start": iso(self.start), "end": iso(self.end)}

    @property
    def wecom_span(self) -> dict[str, str]:
        return {"begin_time": beijing_text(self.start.timestamp()), "end_time": beijing_text(self.end.timestamp())}


def iso(moment: datetime) -> str:
    return iso_text(moment.timestamp())


def as_json(**fields: object) -> str:
    """For `--params` and `--data`. Fields that are None are left out."""
    return json.dumps({name: value for name, value in fields.items() if value is not None}, ensure_ascii=False)


async def own_user_id(dws: Dws) -> str:
    try:
        return str((await dws.call("contact user get-self"))[0]["orgEmployeeModel"]["userId"])
    except (LookupError, TypeError):
        raise Problem("dws did not say who is signed in.", next_step="Sign in with `dws auth login`.") from None
