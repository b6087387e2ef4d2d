"""The lines that a sensor writes: JSON-RPC 2.0, one message to a line."""

import json
import uuid
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictInt, StrictStr, ValidationError

from yizhan.channels.sensor.settings import SENDER
from yizhan.core.events import Event

NO_SUCH_METHOD, BAD_PARAMS, REFUSED = -32601, -32602, -32000
FLOW, INPUTS = "flow", "inputs"
"""The keys of an event's route that ask for a workflow."""
MOST_TRIES = 20

Label = Annotated[str, Field(min_length=1, max_length=500)]


class Line(BaseModel):
    id: StrictInt | StrictStr | None = None
    method: StrictStr | None = None
    params: Any = None
    result: Any = None
    error: Any = None


class Params(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class Save(Params):
    state: JsonValue = None

    @property
    def notes(self) -> dict[str, str]:
        return {"state": json.dumps(self.state)} if "state" in self.model_fields_set else {}


class Observe(Save):
    content: str = Field(min_length=1)
    key: Label | None = None
    sender: Label = SENDER
    sender_name: str = Field(default="", max_length=200)
    group: Label | None = None
    mentioned: bool = False

    def event(self) -> Event:
        key, group = self.key or uuid.uuid4().hex, None if self.group is None else f"#{self.group}"
        return Event(key, self.sender, self.content, group, sender_name=self.sender_name, mentioned=self.mentioned)


class LaunchTask(Save):
    graph_name: Label
    inputs: dict[str, JsonValue] = {}
    title: str = ""
    key: Label | None = None

    def event(self) -> Event:
        route = {FLOW: self.graph_name, INPUTS: json.dumps(self.inputs)}
        return Event(self.key or uuid.uuid4().hex, SENDER, self.title or self.graph_name, route=route)


class Heartbeat(Params):
    seconds: float = Field(gt=0, le=30 * 86400)


class Log(Params):
    msg: str


def read_line(text: str) -> tuple[str, Line | None]:
    """Whatever was printed astray, and the message after it. A print with no line break comes before the next one."""
    start = text.find("{")
    for _ in range(MOST_TRIES):
        if start < 0:
            break
        try:
            line = Line.model_validate(json.loads(text[start:]))
        except (ValueError, RecursionError):
            start = text.find("{", start + 1)
            continue
        if line.method or (line.id is not None and line.model_fields_set & {"result", "error"}):
            return text[:start], line
        break
    return text, None


def describe_invalid(invalid: ValidationError) -> str:
    error = invalid.errors()[0]
    return f"{'.'.join(map(str, error['loc'])) or 'params'}: {error['msg']}"


def encode(**fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"
